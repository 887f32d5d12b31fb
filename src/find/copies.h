// Lists the copies of the components that each place holds.
#pragma once

#include "find/places.h"

enum { MAX_COPIES = 128 }; // of each component

// Adds them to the discovery, in the order of the places.
void gather_copies(Finder *finder, const Places *places, ComponentSet wanted);
