// Chooses which of a checkout's files say what it installs.
#include <string.h>

#include "base/json.h"
#include "base/path.h"
#include "base/python_packaging.h"
#include "io/folder.h"
#include "locks/detect.h"
#include "locks/project.h"
#include "locks/read_lock.h"
#include "scan/locate.h"
#include "tables/python_packages.h"

#define OTHER_TOOLS_FILES "pdm.lock Pipfile.lock Pipfile conda-lock.yml pixi.toml"

// The first of these names that is a file there, or NULL.
static const char *first_file(Arena *arena, const char *folder, const char *names)
{
    Strings list = str_split(arena, names, " ");
    EACH (name, &list) {
        const char *path = path_tidy(arena, path_join(arena, folder, *name));
        if (kind_at(arena, path) == NODE_FILE)
            return path;
    }
    return NULL;
}

// An environment, an unpacked system or a folder of installed packages is judged by its files.
static bool holds_installed_software(Arena *arena, const char *folder)
{
    const Host disk = {0};
    Environment environment;
    const char *real = host_real_path(arena, &disk, host_inner_path(arena, &disk, folder));
    return !real || environment_locate(arena, &disk, real, &environment) ||
           has_folder_at(arena, path_join(arena, folder, "usr/lib")) ||
           host_list(arena, &disk, real, "*.dist-info").count;
}

// The uv.lock of the workspace that the folder is a member of, or NULL.
static const char *workspace_lock(Arena *arena, const char *folder, const char **member)
{
    enum { MAX_LEVELS = 3 };
    const char *real = real_path(arena, folder), *above = real;
    for (int level = 0; real && level < MAX_LEVELS && strlen(above) > 1; level++) {
        above = path_folder(arena, above);
        const char *path = first_file(arena, above, "uv.lock");
        Project root;
        if (!path || open_project(&(Reading){arena}, above, &root))
            continue;
        Strings members = workspace_members(arena, &root);
        *member = strings_contain(&members, real) ? path_below(above, real) : NULL;
        return *member ? path : NULL;
    }
    return NULL;
}

static bool offers_gpu_package(const Lock *lock)
{
    EACH (offer, &lock->offers)
        if (offer->gpu_packages.count)
            return true;
    return false;
}

// Whether `there`, from the main list, excludes the other list's line for the same package.
static bool overrules(const LockedPackage *there, const LockedPackage *package)
{
    return there->version || there->has_source || there->is_conda || package->has_source ||
           python_version_satisfies(package->version, there->specifiers) == ANSWER_NO;
}

static void absorb_packages(Arena *arena, Lock *lock, const Lock *other, Map *own)
{
    EACH (package, &lock->packages)
        if (python_marker_holds(arena, package->marker, &(MarkerEnvironment){0}) != ANSWER_NO)
            map_put(arena, own, package->name, arena_copy(arena, package, sizeof *package));
    EACH (package, &other->packages) {
        const LockedPackage *there = map_get(own, package->name);
        if (!there || !overrules(there, package)) {
            PUSH(arena, &lock->packages, *package);
            continue;
        }
        if ((package->extras.count || package->index) && !there->is_conda)
            PUSH(arena, &lock->packages,
                 {package->name, .specifiers = "", .marker = package->marker,
                  .place = package->place, .extras = package->extras, .index = package->index});
        if (is_gpu_package(package->name) && !there->is_conda &&
            (package->has_source || !there->version ||
             python_version_satisfies(there->version, package->specifiers) == ANSWER_NO))
            PUSH(arena, &lock->notes,
                 str_format(arena, "%s has %s, which gave way to %s", other->name,
                            locked_requirement(arena, package), locked_requirement(arena, there)));
    }
}

// Merges another list into `lock`. Where `lock` has already fixed a release, that release wins.
static void absorb(Arena *arena, Lock *lock, const Lock *other)
{
    Map own = {0};
    absorb_packages(arena, lock, other, &own);
    EACH (override, &other->overrides)
        if (!map_get(&own, override->name))
            PUSH(arena, &lock->overrides, *override);
    APPEND(arena, &lock->offers, &other->offers);
    APPEND(arena, &lock->files, &other->files);
    EACH (gap, &other->gaps)
        strings_add_new(arena, &lock->gaps, *gap);
    EACH (bound, &other->bounds)
        if (!map_get(&own, bound->name))
            PUSH(arena, &lock->bounds, *bound);
    lock->requires_python = lock->requires_python || lock->python.count ? lock->requires_python
                                                                        : other->requires_python;
    lock->torch_index = lock->torch_index ? lock->torch_index : other->torch_index;
    if (!lock->index_options.count) {
        lock->indexes = other->indexes;
        lock->index_options = other->index_options;
        lock->skips_pypi = other->skips_pypi;
    }
}

enum { PLAIN, PROJECT, CONDA, USUAL_COUNT };

// Reads the first of `paths` that has packages, or with `needs_gpu` a GPU package. An unreadable
// list is skipped here, and note_lists_not_read() names it later.
static bool read_other_list(Reading *reading, const Strings *paths, const ProjectChoice *choice,
                            bool needs_gpu, Lock *lock)
{
    EACH (path, paths) {
        Lock other = {0};
        Reading own = {reading->arena, reading->host, .bytes = reading->bytes};
        const Error *error = read_lock_file(&own, *path, choice, &other);
        reading->bytes = own.bytes;
        if (!error &&
            (needs_gpu ? lock_has_gpu_package(reading->arena, &other) || offers_gpu_package(&other)
                       : other.packages.count > 0)) {
            *lock = other;
            return true;
        }
    }
    return false;
}

// Whether the list pins or caps a GPU package.
static bool holds_gpu_package_back(const Lock *lock)
{
    EACH (package, &lock->packages)
        if (is_gpu_package(package->name) && !package->is_project &&
            (package->version ||
             (package->specifiers && *package->specifiers &&
              (*package->specifiers != '>' || strchr(package->specifiers, '<')))))
            return true;
    return false;
}

// Reads the usual files, and sets `best` to the one to follow. Once a file has a GPU package, an
// error in a later file only leaves a gap.
static const Error *read_usual_lists(Reading *reading, const char *folder,
                                     const ProjectChoice *choice, Lock *usual, Lock **best)
{
    static const char *const names[] = {[PLAIN] = "requirements.lock requirements.txt",
                                        [PROJECT] = "pyproject.toml setup.cfg setup.py",
                                        [CONDA] = "environment.yml environment.yaml"};
    Arena *arena = reading->arena;
    bool has_choice = choice->extras.count || choice->groups.count;
    for (int i = 0; i < USUAL_COUNT; i++) {
        const char *path = first_file(arena, folder, names[i]);
        const Error *error = path ? read_lock_file(reading, path, choice, &usual[i]) : NULL;
        if (error && (!*best || (i == PROJECT && has_choice)))
            return error;
        if (error && i == PROJECT)
            PUSH(arena, &(*best)->gaps, error->message);
        if (error)
            usual[i] = (Lock){0};
        *best = !*best && lock_has_gpu_package(arena, &usual[i]) ? &usual[i] : *best;
    }
    // Prefer the conda file if only it pins the GPU packages: Stable Diffusion's setup.py takes any
    // torch, and its environment.yaml says which. Prefer it too if it includes the other file.
    if (*best && ((!holds_gpu_package_back(*best) && holds_gpu_package_back(&usual[CONDA])) ||
                  strings_contain(&usual[CONDA].files, (*best)->name)))
        *best = &usual[CONDA];
    // Only the project has extras and groups, so prefer it when one is chosen or has the GPU
    // packages.
    const Lock *project = &usual[PROJECT];
    if (project->offers.count &&
        (has_choice || (!*best && !project->gaps.count && offers_gpu_package(project))))
        *best = &usual[PROJECT];
    return NULL;
}

// A monorepo's top pyproject.toml often has only tools, and its project lies further down.
static bool describes_project(const Lock *usual)
{
    EACH (package, &usual[PROJECT].packages)
        if (package->is_project)
            return true;
    return usual[PLAIN].packages.count || usual[CONDA].packages.count || usual[PROJECT].gaps.count;
}

static const Error *read_unlocked(Reading *reading, const char *folder, const ProjectChoice *choice,
                                  Lock *lock)
{
    Arena *arena = reading->arena;
    Lock usual[USUAL_COUNT] = {0}, *best = NULL;
    TRY(read_usual_lists(reading, folder, choice, usual, &best));
    Strings others = best ? (Strings){0} : other_lists(arena, folder, !describes_project(usual));
    if (!read_other_list(reading, &others, choice, true, lock)) {
        EACH_ROW (each, usual)
            best = !best && (each->packages.count || each->gaps.count) ? each : best;
        if (best)
            *lock = *best;
        else
            read_other_list(reading, &others, choice, false, lock);
    }
    for (int i = PLAIN; i <= PROJECT && lock->kind && !lock->is_whole; i++)
        if (usual[i].kind && &usual[i] != best && !strings_contain(&lock->files, usual[i].name))
            absorb(arena, lock, &usual[i]);
    return NULL;
}

static bool brings_framework(Arena *arena, const Lock *lock)
{
    EACH (package, &lock->packages) {
        Strings implied = implied_requirements(arena, package->name);
        if (!package->is_project &&
            (glob_matches("@(torch|jax|tensorflow*)", package->name) ||
             strings_contain(&implied, "torch") || strings_contain(&implied, "jax")))
            return true;
    }
    return lock->is_whole;
}

// Many projects, such as detectron2 and nanoGPT, leave their framework for the user to install.
static void add_imported_framework(Arena *arena, const char *folder, Lock *lock)
{
    const char *file;
    const GpuImport *imported =
        brings_framework(arena, lock) ? NULL : imported_framework(arena, folder, &file);
    if (!imported ||
        (!imported->is_main && (lock_has_gpu_package(arena, lock) || offers_gpu_package(lock))))
        return;
    const char *name = imported->package;
    EACH (offer, &lock->offers)
        if (strings_contain(&offer->gpu_packages, name) && !lock_has_gpu_package(arena, lock))
            return; // the report will name that extra instead
    if (!lock->kind) {
        *lock = (Lock){LOCK_REQUIREMENTS, folder, folder, "", .choice = lock->choice};
        PUSH(arena, &lock->gaps,
             "the project lists no requirements, so its other packages are not known");
    }
    LockedPackage package = {name, .specifiers = "", .place = file, .is_direct = true};
    if (imported->extra)
        PUSH(arena, &package.extras, imported->extra);
    PUSH(arena, &lock->packages, package);
    PUSH(arena, &lock->notes,
         str_format(arena, "%s was added, since %s imports it and nothing lists it",
                    requirement_line_of(arena, &package), file));
}

// Notes a gap if the lock lacks a GPU package that pyproject.toml asks for. `uv sync` would then
// lock afresh, and Poetry would refuse to install.
static void doubt_stale_lock(Reading *reading, const char *folder, Lock *lock)
{
    Arena *arena = reading->arena;
    const char *path = first_file(arena, folder, "pyproject.toml");
    Lock declared = {0};
    LockedPackages wanted;
    MarkerEnvironment here = {V3(3, 12, 0), "x86_64"};
    if (!path || (lock->kind != LOCK_UV && lock->kind != LOCK_POETRY) ||
        read_lock_file(reading, path, &lock->choice, &declared) ||
        lock_packages(arena, &declared, &here, &wanted, &(Strings){0}))
        return;
    const json_t *item;
    Map asked = {0}, met = {0};
    EACH (package, &wanted)
        map_put(arena, &asked, package->name, package);
    EACH_JSON (item, json_object_get(lock->table, "package")) {
        const LockedPackage *package =
            map_get(&asked, python_name_normalise(arena, json_text_at(item, "name")));
        if (package && python_version_satisfies(json_text_at(item, "version"),
                                                package->specifiers) != ANSWER_NO)
            map_add(arena, &met, package->name);
    }
    EACH (package, &wanted) {
        // A lock leaves out what is only for a Python that the project does not allow.
        bool is_met = map_get(&met, package->name) || package->is_project ||
                      (package->marker && strstr(package->marker, "python")) ||
                      !leads_to_gpu_code(package->name, &package->extras);
        if (!is_met)
            PUSH(arena, &lock->gaps,
                 str_format(arena, "%s is out of date: %s asks for %s, which it lacks", lock->name,
                            path, locked_requirement(arena, package)));
    }
}

// A lock may hold only a project's tools, while requirements.txt has its GPU stack.
static const Error *read_locked(Reading *reading, const char *folder, const char *path,
                                const ProjectChoice *choice, Lock *lock)
{
    Arena *arena = reading->arena;
    TRY(read_lock_file(reading, path, choice, lock));
    Lock unlocked = {.choice = *choice};
    if (!offers_gpu_package(lock) && !lock_has_gpu_package(arena, lock) &&
        first_file(arena, folder, "requirements.txt environment.yml environment.yaml") &&
        !read_unlocked(reading, folder, choice, &unlocked) &&
        lock_has_gpu_package(arena, &unlocked))
        *lock = unlocked;
    else
        doubt_stale_lock(reading, folder, lock);
    return NULL;
}

// Notes a file that is not read, such as pdm.lock. It may hold the GPU packages, or pin the
// releases that the list leaves open.
static void doubt_other_tools(Arena *arena, const char *folder, Lock *lock)
{
    const char *path = first_file(arena, folder, OTHER_TOOLS_FILES);
    if (!path || lock->is_whole)
        return;
    PUSH(arena, holds_gpu_package_back(lock) ? &lock->notes : &lock->gaps,
         str_format(arena, "%s was not read: it %s", path, advice_for_file(path, "")));
}

static void note_lists_not_read(Arena *arena, const char *folder, Lock *lock)
{
    enum { MAX_NAMED = 3 };
    const char *top = path_tidy(arena, folder);
    bool is_below = !str_equal(path_tidy(arena, lock->folder), top);
    Strings lists = other_lists(arena, folder, is_below), left = {0};
    EACH (path, &lists)
        if (!strings_contain(&lock->files, *path) &&
            !(glob_matches("@(pyproject.toml|setup.py)", path_name(*path)) &&
              (str_equal(path_folder(arena, *path), top) ||
               str_equal(path_folder(arena, *path), lock->folder))))
            PUSH(arena, &left, path_below(top, *path) ? path_below(top, *path) : *path);
    if (left.count)
        PUSH(arena, &lock->notes,
             str_format(arena, "not read: %s", str_join_some(arena, &left, MAX_NAMED)));
}

const Error *read_project_folder(Reading *reading, const char *folder, const ProjectChoice *choice,
                                 Lock *lock)
{
    Arena *arena = reading->arena;
    *lock = (Lock){.choice = *choice};
    if (holds_installed_software(arena, folder))
        return NULL;
    const char *locked = first_file(arena, folder, "pylock.toml uv.lock poetry.lock pixi.lock");
    if (!locked && first_file(arena, folder, "pyproject.toml"))
        locked = workspace_lock(arena, folder, &lock->member);
    const char *unread = first_file(arena, folder, OTHER_TOOLS_FILES " Dockerfile");
    bool is_checkout =
        locked || file_identity(arena, path_join(arena, folder, ".git")) ||
        first_file(arena, folder,
                   "requirements.txt pyproject.toml setup.py environment.yml environment.yaml");
    FolderContents contents = folder_contents(arena, folder);
    bool has_binaries = contents.has_binaries;
    if (has_binaries && !is_checkout)
        return NULL;
    TRY(locked ? read_locked(reading, folder, locked, choice, lock)
               : read_unlocked(reading, folder, choice, lock));
    if (lock->kind || is_checkout)
        add_imported_framework(arena, folder, lock);
    if (!lock->kind && unread && !has_binaries)
        return read_lock_file(reading, unread, choice, lock);
    lock->has_binaries = has_binaries;
    lock->has_cuda_source = contents.has_cuda_source;
    if (!lock->kind)
        return NULL;
    doubt_other_tools(arena, folder, lock);
    note_lists_not_read(arena, folder, lock);
    return NULL;
}
