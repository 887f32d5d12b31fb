#include "loader/package_files.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/path.h"
#include "loader/framework_import.h"
#include "scan/installed.h"

enum { MAX_NEARBY_SOURCES = 500 };

// "_C.abi3.so", "core.cpython-312-x86_64-linux-gnu.so", or a plain "_versions.so".
static bool is_named_like_a_module(const char *path)
{
    return fnmatch("@(*.@(cpython-*|abi3*|pypy*)|_*).so", path_name(path), FNM_EXTMATCH) == 0;
}

typedef struct {
    Arena *arena;
    VEC(PackageFiles *) packages;
    Map by_package;
    Map seen; // a file may have several names
} Sorter;

static PackageFiles *files_of(Sorter *sorter, const Package *package)
{
    const char *key = str_format(sorter->arena, "%p", (const void *)package);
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
        PUSH(arena, is_named_like_a_module(path) ? &files->modules : &files->libraries, file);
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
        PUSH(sorter->arena, &files->other_libraries, path);
        return;
    }
    CachedFile *file = str_ends(path, ".pth") ? NULL : file_cache_get(cache, path);
    if (file && !file->error && file->binary.kind == BINARY_PROGRAM &&
        map_add(sorter->arena, &sorter->seen, file->binary.path))
        PUSH(sorter->arena, &files->programs, file);
}

PackagesFiles sort_package_files(Environment *environment, FileCache *files, const char *scope)
{
    Sorter sorter = {.arena = environment->arena};
    EACH (file, &environment->site_files)
        if (!scope || path_below(scope, file->path))
            sort_site_file(&sorter, environment, files, file->path);
    EACH (path, &environment->claimed)
        if (!scope && !map_get(&environment->site_file_at, *path))
            sort_claimed_file(&sorter, environment, files, *path);
    PackagesFiles all = {0};
    EACH (package, &sorter.packages)
        PUSH(sorter.arena, &all, **package);
    return all;
}

const char *python_text_for(Environment *environment, const char *path)
{
    const SiteFile *file = map_get(&environment->site_file_at, path);
    if (!file)
        return "";
    const char *top = site_file_top(environment->arena, file);
    const char *text = map_get(&environment->init_texts, top);
    if (!text) {
        text = read_python_source(environment->arena, environment->host,
                                  path_join(environment->arena, top, "__init__.py"));
        map_put(environment->arena, &environment->init_texts, top, text);
    }
    return text;
}

static bool has_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = length ? strstr(text, word) : NULL; at; at = strstr(at + 1, word))
        if ((at == text || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')) &&
            !(isalnum((unsigned char)at[length]) || at[length] == '_'))
            return true;
    return false;
}

bool text_names_file(Arena *arena, const char *python_text, const char *path)
{
    const char *name = path_name(path);
    return has_word(python_text, str_slice(arena, name, strcspn(name, ".")));
}

bool is_named_nearby(Environment *environment, const char *path)
{
    SCRATCH(scratch, environment->arena);
    const SiteFile *file = map_get(&environment->site_file_at, path);
    for (const char *folder = path_folder(scratch, path); file && path_below(file->folder, folder);
         folder = path_folder(scratch, folder)) {
        Strings sources = host_list(scratch, environment->host, folder, "*.py");
        for (size_t i = 0; i < MIN(sources.count, MAX_NEARBY_SOURCES); i++) {
            SCRATCH(inner, scratch);
            if (text_names_file(
                    inner, read_python_source(inner, environment->host, sources.items[i]), path))
                return true;
        }
    }
    return false;
}

bool links_framework(const CachedFile *file, const Framework *framework)
{
    EACH (needed, &file->links.needed)
        if (framework->libraries && fnmatch(framework->libraries, *needed, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

// Being required is not enough: that does not say that it is imported first.
FrameworkSet frameworks_before(const Plan *plan, const CachedFile *file, const char *python_text)
{
    SCRATCH(scratch, plan->arena);
    FrameworkSet set = 0;
    for (size_t i = 0; i < plan->frameworks.count; i++) {
        const Framework *framework = plan->frameworks.items[i].framework;
        if (file->binary.package == plan->frameworks.items[i].package ||
            links_framework(file, framework) ||
            has_word(python_text, str_format(scratch, "import %s", framework->module)))
            set |= 1U << i;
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
