// Reads what is installed in an environment.
#pragma once

#include "scan/environment.h"

// Fills in the environment's packages, their claims, its site files, and what could not be read.
void environment_read(Environment *environment);
// Gives a binary its shown name and its owners. `context` is the Environment.
void environment_label(void *context, const char *inner_path, Binary *binary);
// NULL if the file is in no package's record and not in site-packages.
Package *environment_owner(Environment *environment, const char *path);
// The claimed paths whose file names agree with `name` up to the first dot, in order.
Strings environment_claimed_like(const Environment *environment, const char *name);
// The package of that name, which is made if there is none. `version` may be NULL.
Package *environment_package(Environment *environment, const char *name, const char *version);
// The path relative to site-packages or to the prefix, if it is in either.
const char *environment_shown_name(const Environment *environment, const char *path);
