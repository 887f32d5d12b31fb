// The readers of each kind of list, and what they share. An error names the file and the line.
#pragma once

#include "locks/requirements.h"

enum { LOCK_MAX_FILES = 1000 };

// The state of reading one input, across all the files that it leads to.
typedef struct {
    Arena *arena;
    const Host *host; // for its variables; may be NULL
    Strings open;     // the identities of the files that are being read
    size_t files, bytes, packages, words;
    const Lock *given; // a pyproject.toml that came through a pipe, or under another name
} Reading;

typedef enum { ROLE_REQUIREMENT, ROLE_CONSTRAINT, ROLE_OVERRIDE } Role;

// Where a requirement stands.
typedef struct {
    const char *path;
    Role role;
    size_t line; // 0 if it is not known
    // Parsed TOML and YAML keep no line numbers, so an error gives the first line of `text` that
    // holds `wanted`.
    const char *text, *wanted;
} Place;

// readers.c

// As lock_read_text(), within the limits on all of an input's files.
const Error *read_more_text(Reading *reading, const char *path, const char **text);

Place place_of_text(const char *path, const char *text, const char *wanted);
const Error *error_at(Arena *arena, const Place *place, const Error *error);
const Error *add_package(Reading *reading, Lock *lock, const Place *place, LockedPackage package);
const Error *add_requirement(Reading *reading, Lock *lock, const Place *place, const char *text);
// `option` is pip's: --index-url, --extra-index-url or --find-links.
void add_index(Arena *arena, Lock *lock, const char *option, const char *url);
// `backend` is uv's, such as "cu126" or "auto"; it may be NULL.
void add_torch_backend(Arena *arena, Lock *lock, const char *backend);

// requirements_file.c

// As a shell splits them, but with no escapes.
Strings split_words(Arena *arena, const char *text);
// One logical line: a requirement, or options.
const Error *read_requirements_line(Reading *reading, Lock *lock, const Place *place,
                                    const char *line);
// Joins continued lines, and drops the comment. Moves `text` past them, and counts them.
const char *next_requirements_line(Arena *arena, const char **text, size_t *count);
const Error *read_requirements_text(Reading *reading, Lock *lock, Place place, const char *text);
const Error *read_requirements_file(Reading *reading, Lock *lock, const char *path, Role role);

// pasted_list.c

bool is_pasted_list(Arena *arena, const char *text);
// What pip, uv, conda or collect_env printed, with whatever surrounds it.
const Error *read_pasted_list(Reading *reading, Lock *lock);

// pasted_prose.c

// What follows "pip install" or "Successfully installed" in a line that is one of those; or NULL.
const char *installed_words(const char *line);
// Reads a line that is not a row: adds what it installs, and refuses it if it may hide a GPU
// package. Packages in `listed` are skipped, since their own rows say more.
const Error *read_pasted_prose(Reading *reading, Lock *lock, const Place *place, const char *line,
                               const Map *listed);

// conda_lists.c

// From a match specification, or the URL of a package's file. False if the text is neither.
bool parse_conda_package(Arena *arena, const char *text, LockedPackage *package);
const Error *add_conda_package(Reading *reading, Lock *lock, const Place *place,
                               LockedPackage package);
const Error *read_conda_environment(Reading *reading, Lock *lock);
const Error *read_pixi_lock(Reading *reading, Lock *lock);

// conda_builds.c

// Decides for each conda package whether it uses a GPU, and which CUDA it declares.
void settle_conda_packages(Arena *arena, LockedPackages *packages);

// toml_locks.c and uv_lock.c. An error names the package.

const Error *read_locked_wheel(Arena *arena, const char *folder, const char *place,
                               const json_t *item, LockedWheel *wheel);
// `place` is where the package says that it comes from, for a wheel that gives only its name.
const Error *read_locked_package(Arena *arena, const char *folder, const char *place,
                                 const json_t *item, LockedPackage *package);
// An error unless `table` has this list, and each item a name.
const Error *check_locked_names(Arena *arena, const json_t *table, const char *key);
const Error *read_pylock(Arena *arena, Lock *lock);
const Error *read_uv_lock(Arena *arena, Lock *lock);
// The packages that `uv sync` would install: the project's, and those of its chosen extras and
// groups.
const Error *uv_lock_packages(Arena *arena, const Lock *lock, const MarkerEnvironment *environment,
                              LockedPackages *packages);

// poetry.c

const Error *read_poetry_lock(Reading *reading, Lock *lock);

// project.c

// Adds an extra or a group that the project defines, and says whether it was chosen.
bool add_offer(Arena *arena, Lock *lock, bool is_group, const char *name,
               const LockedPackages *packages);
// Adds the requirements of each local project in the lock, as `-e .[gpu]` does. The lock's choice
// of extras and groups applies to the project in `root`, which may be NULL.
const Error *add_project_requirements(Reading *reading, Lock *lock, const char *root);

// project_folder.c

// Leaves the kind LOCK_NONE if the folder is no project.
const Error *read_project_folder(Reading *reading, const char *folder, const ProjectChoice *choice,
                                 Lock *lock);

// lock_file.c

// If the text is no list, sets the kind to LOCK_NONE and returns an error.
const Error *read_lock_file(Reading *reading, const char *path, const ProjectChoice *choice,
                            Lock *lock);

// checkout.c

// Lists such as requirements/cuda.txt, the likeliest first. With `goes_deep`, in subfolders too.
Strings other_lists(Arena *arena, const char *folder, bool goes_deep);

typedef struct {
    bool has_binaries, has_cuda_source;
} FolderContents;

// The search stops at the first binary.
FolderContents folder_contents(Arena *arena, const char *folder);

typedef struct {
    const char *module, *package;
    const char *extra; // may be NULL
    bool is_main;      // the others count only in a project that has no other GPU package
} GpuImport;

// The framework that a checkout's Python imports most, and a file that shows it; or NULL.
const GpuImport *imported_framework(Arena *arena, const char *folder, const char **file);

#define EACH_JSON(item, list)                                                                      \
    for (size_t item##_at = 0; ((item) = json_array_get(list, item##_at)); item##_at++)

// `key` and `value` must be declared, as a string and a json_t.
#define EACH_MEMBER(key, value, table) json_object_foreach ((json_t *)(table), key, value)

// The member at a dotted path, such as "tool.uv.sources". NULL if there is none.
const json_t *json_at(const json_t *table, const char *path);
