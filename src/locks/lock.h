// A list of packages: a lock, a project's declared requirements, or what an installer printed.
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/python_packaging.h"
#include "base/text.h"
#include "io/folder.h"
#include "io/host.h"
#include "model/lock.h"

typedef enum {
    LOCK_NONE,
    LOCK_REQUIREMENTS,
    LOCK_INSTALLED, // what pip, conda or collect_env printed
    LOCK_PYLOCK,
    LOCK_UV,
    LOCK_POETRY,
    LOCK_PIXI,
    LOCK_PROJECT, // pyproject.toml, setup.cfg and setup.py
    LOCK_CONDA_ENVIRONMENT,
} LockKind;

enum { LOCK_MAX_PACKAGES = 10000 };

// What --extra and --group add to a project's own dependencies and default groups.
typedef struct {
    Strings extras, groups;
} ProjectChoice;

typedef struct {
    LockKind kind;
    const char *name;   // for messages
    const char *folder; // the base of its relative paths
    const char *text;
    const json_t *table;     // of a TOML lock
    LockedPackages packages; // whatever their markers; a uv.lock has them only in `table`
    bool is_whole;           // it lists every dependency
    bool is_report;          // it is collect_env's output, which describes a machine too
    bool has_binaries;       // its folder holds binaries, which are judged too
    bool has_cuda_source;    // its folder holds .cu files
    Version python;          // the Python that it names; may be not known
    bool is_free_threaded;
    const char *requires_python;
    const char *framework_version, *framework_cuda; // as a report's heading has them; may be NULL

    ProjectChoice choice; // normalised
    Offers offers;
    // An extra or group that is shown unasked, as a plain install has no GPU package.
    const Offer *previewed;
    Strings default_groups;
    const char *member; // of a workspace's uv.lock: the folder of the project; NULL for the root

    LockedPackages bounds;    // constraints: they limit a package's release, and do not install it
    LockedPackages overrides; // uv's: they replace what any package requires
    Strings indexes;          // the URLs that are searched, in order, beside or in place of PyPI
    bool skips_pypi;          // `indexes` replace PyPI
    const char
        *torch_index;  // of uv's torch-backend, which serves only PyTorch's packages; may be NULL
    Strings no_binary; // the packages to build from source; ":all:" for all

    Strings requirements;  // as lines for a resolver
    Strings constraints;   // as lines for a resolver
    Strings index_options; // lines such as "--index-url URL", which may hold credentials

    Strings files; // that were read
    Strings gaps;  // why it may install more than `packages`
    Strings notes;
} Lock;

// The default groups, and those that were chosen.
static inline Strings lock_groups(Arena *arena, const Lock *lock)
{
    Strings groups = {0};
    EACH (group, &lock->default_groups)
        PUSH(arena, &groups, *group);
    EACH (group, &lock->choice.groups)
        PUSH(arena, &groups, *group);
    return groups;
}

// Unlike is_file() and is_folder(), these record a failed system call, so that an I/O error is not
// mistaken for an absent list.
static inline bool has_file_at(Arena *arena, const char *path)
{
    return kind_at(arena, path) == NODE_FILE;
}

static inline bool has_folder_at(Arena *arena, const char *path)
{
    return kind_at(arena, path) == NODE_FOLDER;
}

// lock_text.c: reads the text of a list of packages from a file or a pipe.

enum { LOCK_MAX_BYTES = 64 << 20 };

// As `<(pip freeze)` gives.
bool is_shell_pipe(const char *path);
// The text of a file, in whatever way it was saved.
const Error *lock_read_text(Arena *arena, const char *path, const char **text);

// credentials.c

// The same text, with no user, password or query in any URL.
const char *without_credentials(Arena *arena, const char *text);
