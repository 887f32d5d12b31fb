#include "loader/package_files.h"

#include <string.h>

#include "base/path.h"
#include "base/safe_fnmatch.h"
#include "loader/python_text.h"
#include "scan/installed.h"

// "_C.abi3.so", "core.cpython-312-x86_64-linux-gnu.so", or a plain "_versions.so".
static bool is_named_like_a_module(const char *path)
{
    return safe_fnmatch("@(*.@(cpython-*|abi3*|pypy*)|_*).so", path_name(path), FNM_EXTMATCH) == 0;
}

const char *python_tag(Arena *arena, const Environment *environment)
{
    const char *folder = environment->site_folders.count
                             ? path_name(path_folder(arena, environment->site_folders.items[0]))
                             : "";
    return str_starts(folder, "python3.")
               ? str_format(arena, ".cpython-3%s-", folder + strlen("python3."))
               : NULL;
}

static bool is_for_another_python(const char *tag, const char *path)
{
    return tag && strstr(path_name(path), ".cpython-") && !strstr(path_name(path), tag);
}

typedef struct {
    Arena *arena;
    const char *tag;
    VEC(PackageFiles *) packages;
    Map by_package;
    Map seen; // a file may have several names
} Sorter;

static PackageFiles *files_of(Sorter *sorter, const Package *package)
{
    const char *key = str_address(sorter->arena, package);
    PackageFiles *files = map_get(&sorter->by_package, key);
    if (!files) {
        files = NEW(sorter->arena, PackageFiles);
        files->package = package;
        map_put(sorter->arena, &sorter->by_package, key, files);
        PUSH(sorter->arena, &sorter->packages, files);
    }
    return files;
}

static void sort_site_file(Sorter *sorter, Environment *environment, FileCache *cache,
                           const char *path)
{
    Arena *arena = sorter->arena;
    CachedFile *file = file_cache_get(cache, path);
    PackageFiles *files = files_of(sorter, environment_owner(environment, path));
    if (!file) {
        const Error *error = error_new(arena, ERROR_UNREADABLE, "is not a regular file");
        PUSH(arena, &environment->unread,
             {path, environment_shown_name(environment, path), error,
              !host_real_path(arena, environment->host, path), true});
    } else if (map_add(arena, &sorter->seen, file->binary.path)) {
        bool is_module = is_named_like_a_module(path) || file->binary.is_python_module;
        PUSH(arena,
             is_for_another_python(sorter->tag, path) ? &files->for_other_pythons
             : is_module                              ? &files->modules
                                                      : &files->libraries,
             file);
        if (file->error && !file->is_foreign)
            PUSH(arena, &environment->unread,
                 {file->binary.path, file->binary.name, file->error, false, true});
    }
}

static void sort_claimed_file(Sorter *sorter, Environment *environment, FileCache *cache,
                              const char *path)
{
    PackageFiles *files = files_of(sorter, environment_owner(environment, path));
    if (strstr(path_name(path), ".so")) {
        bool is_lost = is_named_like_a_module(path) && strstr(path, "-packages/") &&
                       !is_for_another_python(sorter->tag, path) &&
                       !host_has_file(sorter->arena, environment->host, path);
        PUSH(sorter->arena, is_lost ? &files->lost_modules : &files->other_libraries, path);
        return;
    }
    CachedFile *file = str_ends(path, ".pth") ? NULL : file_cache_get(cache, path);
    if (file && !file->error && file->binary.kind == BINARY_PROGRAM &&
        map_add(sorter->arena, &sorter->seen, file->binary.path))
        PUSH(sorter->arena, &files->programs, file);
}

// A static runtime or a dlopen() of the driver shows only in a file's data. What frameworks and
// NVIDIA's libraries use is known without that.
static void survey_site_files(Environment *environment, FileCache *cache, const char *scope)
{
    CachedFiles files = {0};
    Map seen = {0};
    EACH (site_file, &environment->site_files) {
        CachedFile *file = !scope || path_below(scope, site_file->path)
                               ? file_cache_get(cache, site_file->path)
                               : NULL;
        if (file && !shows_gpu_use(file) &&
            !(file->binary.package && file->binary.package->build.framework) &&
            map_add(environment->arena, &seen, file->binary.path))
            PUSH(environment->arena, &files, file);
    }
    file_cache_survey_all(cache, &files);
}

PackagesFiles sort_package_files(Environment *environment, FileCache *files, const char *scope)
{
    Sorter sorter = {environment->arena, python_tag(environment->arena, environment), .seen = {0}};
    survey_site_files(environment, files, scope);
    EACH (file, &environment->site_files)
        if (!scope || path_below(scope, file->path))
            sort_site_file(&sorter, environment, files, file->path);
    EACH (path, &environment->claimed)
        if ((!scope || path_below(scope, *path)) && !map_get(&environment->site_file_at, *path))
            sort_claimed_file(&sorter, environment, files, *path);
    PackagesFiles all = {0};
    EACH (package, &sorter.packages)
        PUSH(sorter.arena, &all, **package);
    return all;
}

bool links_framework(const CachedFile *file, const Framework *framework)
{
    EACH (needed, &file->links.needed)
        if (framework->libraries && safe_fnmatch(framework->libraries, *needed, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

static bool requires(Arena *arena, const Package *package, const char *name)
{
    for (size_t i = 0; package && i < package->requirements.count; i++)
        if (!strstr(package->requirements.items[i], "extra") &&
            str_equal(package_key(arena, package->requirements.items[i]), name))
            return true;
    return false;
}

FrameworkSet frameworks_before(const Plan *plan, const CachedFile *file,
                               const PythonText *python_text)
{
    SCRATCH(scratch, plan->arena);
    FrameworkSet set = 0;
    EACH (installed, &plan->frameworks) {
        const Framework *framework = installed->framework;
        // Only a framework that extensions link is counted on to have loaded anything.
        bool is_imported =
            framework->libraries && (requires(scratch, file->binary.package, framework->module) ||
                                     text_imports(python_text, framework->module));
        if (is_imported || file->binary.package == installed->package ||
            links_framework(file, framework))
            set |= 1U << (installed - plan->frameworks.items);
    }
    return set;
}

bool requires_gpu_package(Arena *arena, const Package *package)
{
    SCRATCH(scratch, arena);
    for (size_t i = 0; package && i < package->requirements.count; i++) {
        const char *requirement = package->requirements.items[i],
                   *key = package_key(scratch, requirement);
        if (!strstr(requirement, "extra") && (is_vendor_package(key) || framework_named(key)))
            return true;
    }
    return false;
}
