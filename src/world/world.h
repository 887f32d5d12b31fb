// A world is what a question is about: files at paths, and variables. It is a small value, so a
// change makes a new one and leaves the old one as it was.
#pragma once

#include "archive/archive.h"
#include "facts/saved.h"
#include "formats/wheel_tags.h"
#include "io/host.h"
#include "profiles/profiles.h"
#include "scan/environment.h"

typedef struct {
    const char *name, *version; // the version may be NULL
    const SavedPackage *facts;  // of its wheel; NULL if that was not read
    bool lacks_gpu_code;        // known to be pure Python, although it was not read
    bool is_requested;          // by the user, even if another package requires it too
    bool is_brought_along;      // only an unread package requires this one, so it does not count
} WorldPackage;

typedef struct World {
    const char *name; // as reports show it
    Host host;        // its files and variables
    const char *top;  // the inner path of the file, folder or environment that is asked about
    ArchiveInfo archive_info;
    Unknowns unknowns;
    VEC(WorldPackage) placed; // by world_install() and world_replace()

    // Only world_empty() sets these two, since its world has no files that would tell them.
    const char *site_folder;
    Installer installer;
} World;

// `path` is as the user typed it, and an error names it. An archive's files can be read until
// `spool_owner` goes. `cpu` chooses among the platforms of an image, and may be CPU_NONE.
const Error *world_open(Arena *arena, Arena *spool_owner, const Host *host, const char *path,
                        Cpu cpu, World *world);
// The environment at `into`, with the wheels or conda packages at `paths` installed.
const Error *world_open_into(Arena *arena, Arena *spool_owner, const Host *host,
                             const Strings *paths, const char *into, World *world);
// An environment with no package in it, on a system of which nothing is known.
World world_empty(Arena *arena, const char *name, const PythonPlatform *platform,
                  Installer installer);
// Adds a package in place, so the world must come from world_empty() and not be shared yet.
void world_install(Arena *arena, World *world, const WorldPackage *package);
// A copy that world_replace() may change.
World world_fork(Arena *arena, const World *world);
// Puts `package` in place of any that has that name, in a world that world_fork() gave. A NULL
// package only removes. A world with no environment stays as it is.
void world_replace(Arena *arena, World *world, const char *name, const WorldPackage *package);
// A NULL value unsets it.
World world_set_variable(Arena *arena, const World *world, const char *name, const char *value);
// Finds the environment that an inner path is, or is in. False if there is none.
bool world_locate(Arena *arena, const World *world, const char *path, Environment *environment);

typedef struct {
    Archive archive;
    const SavedPackage *saved; // NULL unless the path is a facts file
} OpenInput;

// As archive_open(), for a path that may also hold saved facts.
const Error *open_input(Arena *arena, Arena *owner, const Host *host, const char *path, Cpu cpu,
                        OpenInput *input);

// overlay.c

// Installs a wheel or conda package into `tree`, the overlay of the environment's host. Any
// installed release is removed first.
const Error *overlay_package(const Environment *environment, Tree *tree, const Archive *archive);
// Hides the files of the package with that normalised name. `stays_away`: nothing takes its place.
void remove_package(const Environment *environment, Tree *tree, const char *key, bool stays_away);
// Only puts a wheel's files where an installer would. The environment must have a site folder.
void place_wheel(const Environment *environment, Tree *tree, const Listing *members);

// save_facts.c

// `path` is as the user typed it, and an error names it. The profiles name the records to keep.
const Error *read_all_facts(Arena *arena, const Host *host, const Profiles *profiles,
                            const char *path, SavedPackage *package);

// kept_text.c

// By a file's name in its package. NULL if nothing of it is kept.
const char *kept_text(Arena *arena, const Profiles *profiles, const char *name, Source bytes);
