// Lays packages over an environment as installing them would, with nothing written to it.
#pragma once

#include "archive/archive.h"
#include "scan/environment.h"

// The environment's host has `tree` as its overlay. A release that is there already goes first.
const Error *overlay_package(const Environment *environment, Tree *tree, const Archive *archive);
// Hides the files of the package with that normalised name. `stays_away`: nothing takes its place.
void remove_package(const Environment *environment, Tree *tree, const char *key, bool stays_away);
// Only puts a wheel's files where an installer would. The environment must have a site folder.
void place_wheel(const Environment *environment, Tree *tree, const Listing *members);
