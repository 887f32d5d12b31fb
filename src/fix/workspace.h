// What `gpuvet fix` keeps in an environment: a lock, and a copy for trials. Both are in the
// environment's own STATE_FOLDER, since hard links need the same file system.
#pragma once

#include "fix/mirror.h"

typedef struct {
    Arena *arena;
    const Host *host;
    const char *prefix; // of the environment, with no links in it
    const char *state;  // the STATE_FOLDER there
    Mirror copy;
} Workspace;

// Only a venv or a conda environment may be copied or changed, never a system's own Python.
bool is_private_environment(Arena *arena, const char *folder);
// Takes the lock, which lasts as long as the arena. `typed` is the path as the user gave it.
const Error *workspace_open(Arena *arena, const Host *host, const char *typed,
                            Workspace *workspace);
// Makes the copy, or takes it back to the environment's state.
const Error *workspace_reset(Arena *arena, Workspace *workspace);

// The command and the variables, with the copy's path in place of the environment's. The copy is
// the active environment there.
Strings workspace_command(Arena *arena, const Workspace *workspace, const Strings *command);
Strings workspace_variables(Arena *arena, const Workspace *workspace, const Strings *variables);
// Maps the copy's path back to the environment's, in a trial's findings. NULL stays NULL.
const char *workspace_map_back(Arena *arena, const Workspace *workspace, const char *text);

// A list of "NAME=VALUE", with one set, or unset if `value` is NULL.
Strings variables_with(Arena *arena, const Strings *variables, const char *name, const char *value);
