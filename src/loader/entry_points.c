#include "loader/entry_points.h"

#include <string.h>

#include "base/path.h"
#include "loader/framework_import.h"
#include "loader/package_files.h"
#include "loader/python_text.h"
#include "scan/installed.h"
#include "scan/variants.h"
#include "tables/libraries.h"

Plan plan_for_environment(Environment *environment)
{
    Arena *arena = environment->arena;
    Plan plan = {arena, environment->interpreter, read_frameworks(environment),
                 .is_plain_folder = false};
    Map seen = {0};
    EACH (file, &environment->site_files) {
        const char *folder = path_folder(arena, file->path);
        if (!str_starts(path_name(file->path), "lib") || !map_add(arena, &seen, folder))
            continue;
        PUSH(arena, &plan.library_folders, folder);
        if (is_wheel_library_folder(path_below(file->folder, file->path)))
            PUSH(arena, &plan.wheel_folders, folder);
    }
    return plan;
}

static bool links_gpu_framework(const Plan *plan, const CachedFile *file)
{
    EACH (needed, &file->links.needed)
        if (is_framework_gpu_library(*needed))
            return true;
    EACH (installed, &plan->frameworks)
        if (!installed->package->build.is_cpu_only && links_framework(file, installed->framework))
            return true;
    return false;
}

PlannedEntry plan_file(const Plan *plan, Environment *environment, const CachedFile *file)
{
    const Package *package = file->binary.package;
    const PythonText *text = python_text_for(environment, file->inner_path);
    return (PlannedEntry){
        .entry = {&file->binary, package, shows_gpu_use(file) || links_gpu_framework(plan, file)},
        .path = file->inner_path,
        .need = NEED_ESSENTIAL,
        .imports = frameworks_before(plan, file, text),
        .python_text = text,
    };
}

typedef struct {
    Plan *plan;
    Environment *environment;
    Rehearsal rehearsal;
    const char *scope;
    Map reached; // paths of the files that some entry loads
} Chooser;

static bool in_scope(const Chooser *chooser, const char *path)
{
    return !chooser->scope || path_below(chooser->scope, path);
}

// Loads it for the quick facts alone, and tells whether anything that it needs uses a GPU.
static bool reaches_gpu(Chooser *chooser, const PlannedEntry *planned)
{
    Arena *arena = chooser->plan->arena;
    SCRATCH(scratch, arena);
    const CachedFile *own = cached_file_of(planned->entry.binary);
    EntryPoint entry = rehearse_entry(&chooser->rehearsal, planned);
    bool found = planned->entry.uses_gpu;
    EACH (root, &entry.roots) {
        LoadedFiles closure = load_closure(scratch, *root);
        EACH (file, &closure)
            found |= (*file)->binary && shows_gpu_use(cached_file_of((*file)->binary));
    }
    EACH (file, &entry.loaded)
        if ((*file)->binary && (*file)->binary != planned->entry.binary)
            map_add(arena, &chooser->reached, (*file)->binary->path);
    // What a damaged file would have used is not known, but its package's record may tell.
    return found || (own->error && requires_gpu_package(arena, planned->entry.package));
}

static void add_entry(Chooser *chooser, PlannedEntry planned)
{
    planned.entry.uses_gpu = true; // its package does
    planned.entry.variant = variant_of(chooser->plan->arena, planned.entry.binary);
    planned.entry.is_optional = is_optional_module(planned.entry.binary->name);
    if (planned.entry.is_optional)
        planned.need = NEED_OPTIONAL;
    PUSH(chooser->plan->arena, &chooser->plan->entries, planned);
}

static PlannedEntry planned_for(const Chooser *chooser, const CachedFile *file)
{
    return plan_file(chooser->plan, chooser->environment, file);
}

// Its import is one entry. Its other modules are loaded only when their features are used.
static void add_framework(Chooser *chooser, const PackageFiles *files,
                          const InstalledFramework *installed)
{
    Plan *plan = chooser->plan;
    const char *path = framework_main_file(plan->arena, chooser->environment->host, installed);
    const CachedFile *main_file =
        path ? file_cache_get(chooser->rehearsal.loader->files, path) : NULL;
    if (!main_file || !in_scope(chooser, path))
        return;
    PlannedEntry import = {.entry = {&main_file->binary, installed->package, .uses_gpu = true},
                           .imports = 1U << (installed - plan->frameworks.items)};
    PUSH(plan->arena, &plan->entries, import);
    reaches_gpu(chooser, &import);
    EACH (module, &files->modules) {
        if (*module == main_file || !shows_gpu_use(*module) ||
            map_get(&chooser->reached, (*module)->binary.path))
            continue;
        PlannedEntry planned = planned_for(chooser, *module);
        planned.need = NEED_OPTIONAL;
        add_entry(chooser, planned);
    }
}

// A module that should be at `path`, and is not.
static void add_absent_module(Chooser *chooser, const Package *package, const char *path)
{
    Arena *arena = chooser->plan->arena;
    CachedFile *absent = NEW(arena, CachedFile);
    absent->binary = (Binary){.path = path,
                              .name = environment_shown_name(chooser->environment, path),
                              .package = package};
    absent->inner_path = path;
    add_entry(chooser, planned_for(chooser, absent));
}

// Returns whether there is a GPU module that was built only for another version of Python.
static bool add_mismatched_modules(Chooser *chooser, const PackageFiles *files)
{
    Arena *arena = chooser->plan->arena;
    Strings added = {0};
    EACH (other, &files->for_other_pythons) {
        const char *path = (*other)->inner_path, *name = path_name(path);
        const char *stem = str_slice(arena, path, (size_t)(name - path) + strcspn(name, ".") + 1);
        bool has_twin = strings_contain(&added, stem);
        EACH (module, &files->modules)
            has_twin |= str_starts((*module)->inner_path, stem);
        const char *platform = strchr(strstr(name, ".cpython-") + strlen(".cpython-"), '-');
        if (has_twin || !platform || !shows_gpu_use(*other))
            continue;
        PUSH(arena, &added, stem);
        add_absent_module(chooser, files->package,
                          str_format(arena, "%s%s%s", stem,
                                     python_tag(arena, chooser->environment) + 1, platform + 1));
    }
    return added.count;
}

// Beside the modules that a package is sure to import, others are often for formats or services
// that may be absent.
static Need need_of(const Chooser *chooser, const CachedFile *module, bool has_sure_module)
{
    Naming naming = naming_of(chooser->environment, module->inner_path);
    bool is_main = module->has_fatbin || naming == NAMED_PLAINLY;
    return is_main || !has_sure_module ? NEED_ESSENTIAL : NEED_OPTIONAL;
}

// Returns whether the package uses a GPU through its modules.
static bool add_modules(Chooser *chooser, const PackageFiles *files)
{
    bool uses_gpu = false, has_gpu_module = false, has_sure_gpu_module = false;
    EACH (module, &files->modules) {
        PlannedEntry planned = planned_for(chooser, *module);
        uses_gpu |= reaches_gpu(chooser, &planned);
        has_gpu_module |= shows_gpu_use(*module);
        has_sure_gpu_module |=
            shows_gpu_use(*module) && need_of(chooser, *module, true) == NEED_ESSENTIAL;
    }
    for (size_t i = 0; uses_gpu && i < files->modules.count; i++) {
        const CachedFile *module = files->modules.items[i];
        PlannedEntry planned = planned_for(chooser, module);
        planned.need =
            need_of(chooser, module, shows_gpu_use(module) ? has_sure_gpu_module : has_gpu_module);
        add_entry(chooser, planned);
    }
    return add_mismatched_modules(chooser, files) || uses_gpu;
}

// A library that no module needs is opened with ctypes, or by nothing.
static void add_opened_libraries(Chooser *chooser, const PackageFiles *files, bool has_gpu_module)
{
    Arena *arena = chooser->plan->arena;
    VEC(PlannedEntry) candidates = {0};
    EACH (library, &files->libraries) {
        const char *soname = (*library)->links.soname;
        if (map_get(&chooser->reached, (*library)->binary.path) ||
            (soname && library_name(soname).info))
            continue;
        PlannedEntry planned = planned_for(chooser, *library);
        if (reaches_gpu(chooser, &planned))
            PUSH(arena, &candidates, planned);
    }
    size_t before = chooser->plan->entries.count;
    for (int guessing = 0; guessing <= !has_gpu_module && chooser->plan->entries.count == before;
         guessing++) {
        EACH (planned, &candidates) {
            const Binary *binary = planned->entry.binary;
            if (!map_get(&chooser->reached, binary->path) &&
                (guessing || variant_of(arena, binary).group ||
                 naming_of(chooser->environment, planned->path) != NAMED_NOWHERE))
                add_entry(chooser, *planned);
        }
    }
}

static void add_programs(Chooser *chooser, const PackageFiles *files)
{
    EACH (program, &files->programs) {
        PlannedEntry planned = planned_for(chooser, *program);
        if (reaches_gpu(chooser, &planned))
            add_entry(chooser, planned);
    }
}

static void add_package(Chooser *chooser, const PackageFiles *files)
{
    Arena *arena = chooser->plan->arena;
    const Package *package = files->package;
    size_t before = chooser->plan->entries.count;
    EACH (installed, &chooser->plan->frameworks)
        if (installed->package == package && !package->build.is_cpu_only)
            add_framework(chooser, files, installed);
    bool has_gpu_module = !package->build.framework && add_modules(chooser, files);
    if (!package->build.framework && !is_vendor_package(package_key(arena, package->name))) {
        add_opened_libraries(chooser, files, has_gpu_module);
        add_programs(chooser, files);
    }
    if (chooser->plan->entries.count > before || requires_gpu_package(arena, package))
        EACH (path, &files->lost_modules)
            add_absent_module(chooser, package, *path);
}

// Before an environment is called CPU-only, look at conda's libraries and plug-ins.
static void add_last_resorts(Chooser *chooser, const PackagesFiles *all)
{
    Arena *arena = chooser->plan->arena;
    Map seen = {0};
    EACH (files, all) {
        if (is_vendor_package(package_key(arena, files->package->name)) ||
            files->package->build.framework)
            continue;
        EACH (path, &files->other_libraries) {
            const CachedFile *library = file_cache_get(chooser->rehearsal.loader->files, *path);
            if (library && library->has_fatbin && map_add(arena, &seen, library->binary.path))
                add_entry(chooser, planned_for(chooser, library));
        }
    }
}

void plan_add_packages(Plan *plan, Environment *environment, Loader *loader, const char *scope)
{
    Chooser chooser = {plan, environment, {plan, loader, {0}}, scope, {0}};
    PackagesFiles all = sort_package_files(environment, loader->files, scope);
    // Frameworks first, so that what they load is known to be reached.
    for (int others = 0; others <= 1; others++)
        EACH (files, &all)
            if ((files->package->build.framework == NULL) == others)
                add_package(&chooser, files);
    if (!plan->entries.count)
        add_last_resorts(&chooser, &all);
}
