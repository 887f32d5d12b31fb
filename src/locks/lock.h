// A list of packages: a pylock.toml, a uv.lock, a requirements file, or what pip prints.
#pragma once

#include <jansson.h>

#include "base/python_marker.h"
#include "io/host.h"
#include "model/lock.h"

typedef enum { LOCK_NONE, LOCK_REQUIREMENTS, LOCK_INSTALLED, LOCK_PYLOCK, LOCK_UV } LockKind;

enum { LOCK_MAX_PACKAGES = 10000 };

// What --extra and --group add to a project's own dependencies and default groups.
typedef struct {
    Strings extras, groups;
} ProjectChoice;

typedef struct {
    LockKind kind;
    const char *name;   // that messages give it
    const char *folder; // that its relative paths start from
    const char *text;
    const json_t *table;     // of a TOML file
    LockedPackages packages; // of the other kinds, whatever their markers
    bool is_whole;           // it lists every dependency
    bool is_report;          // collect_env's, which describes a machine too
    Version python;          // that it names; may be not known
    const char *requires_python;
    const char *framework_version, *framework_cuda; // as a report's heading has them; may be NULL

    ProjectChoice choice;
    LockedPackages bounds;    // constraints: they bind a package, and do not ask for it
    LockedPackages overrides; // uv's: they replace what any package requires
    Strings indexes;          // the URLs that are searched, in order, beside or in place of PyPI
    bool skips_pypi;          // in place of it

    Strings requirements;  // as lines for a resolver
    Strings constraints;   // the same
    Strings index_options; // lines such as "--index-url URL", which may hold credentials
    Strings notes;
} Lock;
