// The CUDA level at which each function of libcuda arrived.
#pragma once

#include "base/version.h"

// Not known for a function that every driver in the tables has, and for any other name.
Version driver_symbol_level(const char *symbol);
