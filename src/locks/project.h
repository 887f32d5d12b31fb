// What a project declares in pyproject.toml, setup.cfg or setup.py.
#pragma once

#include "locks/readers.h"

// One list of a project: its dependencies, an extra, or a group.
typedef struct {
    const char *name; // normalised; NULL for its dependencies
    bool is_group, is_default;
    Lock part;
    Strings includes; // other groups
    Strings taken;    // the markers under which it has been added; "" for none
} Section;

typedef struct {
    const char *folder, *name; // the name may be NULL
    const char *requires_python;
    const char *path, *text; // of its pyproject.toml; NULL if it has none
    const json_t *table;
    Map sources;  // [tool.uv.sources], by normalised name
    Map *members; // the folders of its workspace, by name; filled when they are first wanted
    VEC(Section *) sections;
    bool has_dependencies; // a file has stated the dependencies, even if as an empty list
} Project;

// NULL if there is none. `name` is normalised.
Section *find_section(const Project *project, const char *name, bool is_group);
// Made if it is not there yet.
Section *project_section(Arena *arena, Project *project, const char *name, bool is_group);
// Reads only its pyproject.toml's text and table, if it has one.
const Error *open_project(Reading *reading, const char *folder, Project *project);
// Whether its [project] lists this key as dynamic.
bool project_has_dynamic(const Project *project, const char *key);
const Error *read_pyproject(Reading *reading, Project *project);
const Error *read_poetry_table(Reading *reading, Project *project);
const Error *read_setup_cfg(Reading *reading, Project *project, const char *path, const char *text);
const Error *read_setup_py(Reading *reading, Project *project, const char *path, const char *text);

// [tool.uv]'s indexes, constraints and overrides, for the whole lock.
const Error *read_uv_settings(Reading *reading, const Project *project, Lock *lock);
// Adds a package of a section as [tool.uv.sources] has it, in the project or else in `root`.
const Error *add_with_uv_sources(Reading *reading, const Project *project, const Project *root,
                                 const Section *section, LockedPackage package, Lock *lock);
// The folders of its workspace's members.
Strings workspace_members(Arena *arena, const Project *root);
// An error if two of the chosen extras and groups are in one set of uv's `conflicts`.
const Error *check_conflicts(Arena *arena, const json_t *conflicts, const Strings *extras,
                             const Strings *groups);
// Whether uv's default-groups, which may be NULL, includes this group.
bool is_default_group(Arena *arena, const json_t *setting, const char *group);
