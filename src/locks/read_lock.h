// Reads a project, or a list of packages, with the readers for its kind.
#pragma once

#include "locks/lock.h"

// The kind is LOCK_NONE if the path, which may be a project's folder or "-", is something else.
// An error names the file, and the line or the package.
const Error *lock_open(Arena *arena, const Host *host, const char *path,
                       const ProjectChoice *choice, Lock *lock);
// For requirements that were typed, one to a line.
const Error *lock_of_lines(Arena *arena, const Strings *lines, Lock *lock);
// For a text that is known to be a lock in TOML.
const Error *lock_of_toml(Arena *arena, const char *text, Lock *lock);
// The packages that an installer would take in that environment, each once. Adds to `notes`.
const Error *lock_packages(Arena *arena, const Lock *lock, const MarkerEnvironment *environment,
                           LockedPackages *packages, Strings *notes);
// An override whose marker does not hold removes a package, as in "torch; sys_platform == 'never'".
bool is_overridden_away(Arena *arena, const Lock *lock, const MarkerEnvironment *environment,
                        const char *name);
// Applies the lock's constraints and overrides to a package. An error if they rule its pin out.
const Error *apply_bounds(Arena *arena, const Lock *lock, const MarkerEnvironment *environment,
                          LockedPackage *package);
// Whether, judging by names alone, the lock installs a package that leads to GPU code on any Linux.
bool lock_has_gpu_package(Arena *arena, const Lock *lock);
// Adds the indexes that the installer's variables name.
void obey_index_variables(Arena *arena, const Host *host, Lock *lock);
// The value of a variable such as PIP_INDEX_URL. For pip's kinds of list, pip.conf supplies those
// of pip's that are not set. NULL if there is none.
const char *index_setting(Arena *arena, const Host *host, const Lock *lock, const char *variable);
