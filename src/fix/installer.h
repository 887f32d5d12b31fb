// Looks up releases, resolves and installs through the user's own uv, pip or conda, since those
// know the indexes and logins. uv and pip may take only wheels, so they run no package's code.
#pragma once

#include "fix/planning.h"
#include "fix/workspace.h"
#include "tables/tables.h"

typedef struct {
    Arena *arena;
    const Host *host;
    const char *prefix; // of the environment that they act on
    bool is_copy;
    Supervision supervision;
    bool has_broken_lease;  // an installer was stopped for writing to a shared file
    Map listings;           // the releases of each name, from pip or conda
    bool has_safe_settings; // check_settings() has passed
} Installers;

// The environment's own installer if it is there, and otherwise the other of uv and pip.
Installer usable_installer(const Installers *installers, Installer installer);
const Error *installer_find_release(Installers *installers, const ReleaseQuery *query,
                                    Release *release);
// What one install command would add or move; `from` is left NULL. `constraints` are lines such as
// "torch==2.8.0". It is no error if no releases meet the requirements.
const Error *installer_dry_run(Installers *installers, const PlanCommand *command,
                               const Strings *constraints, PackageChanges *changes,
                               bool *is_possible);
// `changes` names the packages that a project's tool must take as wheels.
const Error *installer_run(Installers *installers, const PlanCommand *command,
                           const PackageChanges *changes);
// A full disk would fail every other trial too, so it ends the search.
bool is_lack_of_space(const Error *error);
