#include "world/prediction.h"

#include "base/path.h"
#include "base/python_packaging.h"
#include "base/text.h"
#include "load/load.h"
#include "plan/graph.h"
#include "plan/planner.h"
#include "scan/installed.h"
#include "tables/module_suppliers.h"

// A lone program or library may bring its libraries in a folder beside its own.
static const char *own_folder(Arena *arena, const World *world)
{
    if (world->archive_info.kind || host_has_folder(arena, &world->host, world->top))
        return world->top;
    const char *folder = path_folder(arena, world->top), *prefix = path_folder(arena, folder);
    bool has_prefix = safe_fnmatch("@(bin|lib|lib64)", path_name(folder), FNM_EXTMATCH) == 0 &&
                      safe_fnmatch("/?(usr?(/local))", prefix, FNM_EXTMATCH) != 0;
    return has_prefix ? prefix : folder;
}

Prediction prediction_begin(Arena *arena, const ScanOptions *options, const World *world,
                            const char *path, Inventory *inventory)
{
    FileCache *files = NEW(arena, FileCache);
    *files = (FileCache){.arena = arena, .host = &world->host};
    files->is_isolated = options->is_isolated;
    files->earlier = options->earlier ? options->earlier->files : NULL;
    PUSH(arena, &files->own_folders, options->is_isolated ? own_folder(arena, world) : path);
    return (Prediction){arena, *options, world, path, inventory, files, .plan.arena = arena};
}

static void add_placed_packages(const World *world, Environment *environment)
{
    EACH (placed, &world->placed) {
        Package *package = environment_package(environment, placed->name, placed->version);
        package->is_unread = !placed->facts;
        package->may_hide_gpu_code = !placed->facts && !placed->lacks_gpu_code;
        package->is_requested |= placed->is_requested;
        package->is_brought_along = placed->is_brought_along;
        environment->is_partial |= package->is_unread;
    }
}

static bool is_supplier_placed(Arena *arena, const World *world, const ImportFault *fault,
                               const char *module)
{
    const char *supplier = fault->requirement ? fault->requirement : module_supplier(arena, module);
    const char *key = package_key(arena, supplier ? supplier : module);
    EACH (placed, &world->placed)
        if (str_equal(package_key(arena, placed->name), key))
            return true;
    return false;
}

// An unread package could hold any module. But a module that the earlier world lacked stays absent
// until its own package is placed, or a plan that installs NumPy would also mend a lack of SciPy.
static Strings modules_still_absent(Arena *arena, const World *world, const Inventory *earlier)
{
    Strings modules = {0};
    EACH (fault, &earlier->import_faults) {
        // `from google import protobuf` seeks a module too.
        const char *module = fault->kind == IMPORT_NO_MODULE ? fault->module
                             : fault->kind == IMPORT_NO_NAME && !fault->provider
                                 ? str_format(arena, "%s.%s", fault->module, fault->name)
                                 : NULL;
        if (module && !is_supplier_placed(arena, world, fault, module))
            PUSH(arena, &modules, module);
    }
    return modules;
}

bool read_environment(Prediction *prediction)
{
    const World *world = prediction->world;
    Environment *environment = NEW(prediction->arena, Environment);
    if (!world_locate(prediction->arena, world, prediction->path, environment))
        return false;
    environment->profiles = prediction->options.profiles;
    const Inventory *earlier = prediction->options.earlier;
    environment->earlier_modules = earlier ? earlier->modules : NULL;
    environment->is_partial = !prediction->options.follows_loader;
    environment_read(environment);
    add_placed_packages(world, environment);
    if (earlier)
        environment->absent_modules = modules_still_absent(prediction->arena, world, earlier);
    prediction->environment = environment;
    if (environment->prefix)
        PUSH(prediction->arena, &prediction->files->own_folders, environment->prefix);
    EACH (folder, &environment->search_path)
        PUSH(prediction->arena, &prediction->files->own_folders, folder->path);
    prediction->files->label = environment_label;
    prediction->files->label_context = environment;
    prediction->inventory->installer = environment->installer;
    const char *python = environment->interpreter;
    const CachedFile *file = python ? file_cache_get(prediction->files, python) : NULL;
    if (file && file->error) // the interpreter may be a wrapper script
        environment->interpreter = NULL;
    prediction->graph = graph_create(environment, prediction->files);
    prediction->inventory->files = prediction->files;
    prediction->inventory->modules = prediction->graph->modules;
    prediction->plan = empty_plan(prediction->graph);
    return true;
}

// An unread framework or vendor's wheel may hold any GPU library. If the system is unknown and the
// environment has no vendor's library, a toolkit on that system may supply them.
static void add_unknown_libraries(const PackageGraph *graph, Loader *loader)
{
    bool has_vendors = false, has_unread = false;
    EACH (node, &graph->nodes) {
        const Profile *profile = package_profile((*node)->package);
        bool is_vendors = profile->role == ROLE_VENDOR_LIBRARIES;
        has_unread |= (*node)->package->may_hide_gpu_code && (is_vendors || profile->module);
        EACH (library, &(*node)->libraries) {
            has_vendors |= is_vendors && is_vendors_library(*library);
            if ((*library)->links.soname)
                map_add(graph->arena, &loader->held, (*library)->links.soname);
        }
    }
    EACH (file, &graph->environment->site_files)
        map_add(graph->arena, &loader->held, path_name(file->path));
    loader->unknowns.framework_libraries |= has_unread;
    loader->unknowns.vendor_libraries |= has_unread || (loader->unknowns.system && !has_vendors);
}

// For the interpreter's CPU, or `otherwise` if there is no interpreter.
static Loader loader_for(const Prediction *prediction, Cpu otherwise)
{
    const ScanOptions *options = &prediction->options;
    const char *python = prediction->plan.interpreter;
    const CachedFile *file = python ? file_cache_get(prediction->files, python) : NULL;
    Loader loader = loader_create(prediction->files, file ? file->binary.cpu : otherwise);
    loader.profiles = options->profiles;
    loader.unknowns = prediction->world->unknowns;
    loader.unknowns.dependencies = !options->follows_loader;
    loader.unknowns.library_path |= !options->follows_loader;
    loader.leaves_out_dependencies = !options->follows_loader && !options->lists_every_file;
    if (prediction->graph)
        add_unknown_libraries(prediction->graph, &loader);
    return loader;
}

// A first pass finds the files, so that all cores can read them before the second binds symbols.
static CachedFiles unscanned_files_of(Arena *arena, const Plan *plan, Loader loader)
{
    loader.arena = arena;
    EntryPoints entries = simulate_plan(plan, &loader).entries;
    CachedFiles files = {0};
    EACH (entry, &entries)
        EACH (file, &entry->loaded)
            if ((*file)->binary && !cached_file_of((*file)->binary)->is_scanned)
                PUSH(arena, &files, cached_file_of((*file)->binary));
    return files;
}

static void scan_what_loads(const Prediction *prediction, const Loader *loader)
{
    SCRATCH(scratch, prediction->arena);
    CachedFiles files = unscanned_files_of(scratch, &prediction->plan, *loader);
    file_cache_scan_all(prediction->files, &files);
}

// Carries out the plan, and looks for remedies for its faults.
static void load_plan(Prediction *prediction, Loader *loader)
{
    EACH (file, &prediction->inventory->unread)
        loader->unknowns.closed_folder |=
            file->is_folder && !file->is_unused && file->error->code == ERROR_UNREADABLE;
    const Run *run = prediction->options.run;
    const Observation *seen =
        run ? plan_observed(run, prediction->graph, loader, &prediction->plan) : NULL;
    scan_what_loads(prediction, loader);
    loader->checks_symbols = true;
    Simulated simulated = simulate_plan(&prediction->plan, loader);
    if (seen) {
        simulated.entries = reconcile_entries(seen, &simulated.entries);
        prediction->inventory->opened_packages = observed_packages(seen);
    }
    if (prediction->graph)
        add_surroundings(prediction->graph, loader, loader->unknowns.dependencies,
                         &simulated.entries);
    find_remedies(&prediction->plan, loader, prediction->graph, &simulated.entries);
    prediction->inventory->top_modules = prediction->plan.top_modules;
    prediction->inventory->other_api = prediction->plan.other_api;
    prediction->inventory->interpreter = prediction->plan.interpreter;
    prediction->inventory->import_faults = prediction->plan.import_faults;
    prediction->inventory->glibc = simulated.glibc;
    prediction->inventory->entry_points = simulated.entries;
}

// The files that the frameworks load. Empty unless the whole environment is judged.
static CachedFiles files_of_frameworks(Arena *arena, const Prediction *prediction,
                                       const Loader *loader, const Scope *scope)
{
    Plan plan = prediction->plan; // which has no imports yet
    EACH (framework, &prediction->graph->frameworks)
        if (!scope->path && !scope->packages.count && !framework->package->build.is_cpu_only)
            PUSH(arena, &plan.imports, {framework->package, .own = framework});
    return plan.imports.count ? unscanned_files_of(arena, &plan, *loader) : (CachedFiles){0};
}

typedef struct {
    Prediction *prediction;
    Planner *planner;
    const Scope *scope;
    PackageNodes nodes;
} Planning;

static void make_plan(void *context)
{
    const Planning *planning = context;
    plan_environment(planning->planner, planning->scope, planning->nodes,
                     &planning->prediction->plan, &planning->prediction->inventory->cpu_builds);
}

// Following the Python keeps one core busy, so the others read the largest libraries meanwhile.
static void plan_packages(Prediction *prediction, const Loader *loader, const Scope *scope)
{
    SCRATCH(scratch, prediction->arena);
    Planner *planner =
        planner_create(prediction->graph, loader, prediction->options.counts_every_file);
    Planning planning = {prediction, planner, scope, read_packages(planner, scope)};
    CachedFiles files = files_of_frameworks(scratch, prediction, loader, scope);
    file_cache_scan_beside(prediction->files, &files, make_plan, &planning);
    if (!loader->unknowns.library_path)
        return;
    Strings *folders = &prediction->plan.fallback_folders;
    APPEND(prediction->arena, folders, &prediction->plan.library_folders);
    if (prediction->environment->prefix)
        PUSH(prediction->arena, folders,
             path_join(prediction->arena, prediction->environment->prefix, "lib"));
}

static Cpu cpu_of_first_module(const Prediction *prediction)
{
    EACH (site_file, &prediction->environment->site_files) {
        const CachedFile *file = file_cache_get(prediction->files, site_file->path);
        if (file && file->binary.cpu)
            return file->binary.cpu;
    }
    return NATIVE_CPU;
}

// When only part of an environment is judged, unread files elsewhere in it do not count.
static void take_unread_files(const Prediction *prediction, const Scope *scope)
{
    if (prediction->inventory->archive_info.kind) // each file of an archive has been read
        return;
    add_denied_files(prediction);
    prediction->inventory->unread = (UnreadFiles){0};
    EACH (file, &prediction->environment->unread) {
        const PackageNode *owner = graph_owner(prediction->graph, file->path, NULL);
        bool is_elsewhere = scope->is_part && !path_is_within(scope->path, file->path) &&
                            !path_below(file->path, scope->path);
        bool is_anothers = scope->packages.count && owner && !owner->is_judged;
        if (!is_elsewhere && !is_anothers)
            PUSH(prediction->arena, &prediction->inventory->unread, *file);
    }
}

bool load_packages(Prediction *prediction, const Scope *scope)
{
    Loader loader = loader_for(prediction, cpu_of_first_module(prediction));
    plan_packages(prediction, &loader, scope);
    if (scope->is_part && !prediction->plan.imports.count &&
        !prediction->inventory->cpu_builds.count)
        return false;
    take_unread_files(prediction, scope);
    load_plan(prediction, &loader);
    take_unread_files(prediction, scope); // loading may have met more
    return true;
}

void adopt_binaries(const Prediction *prediction)
{
    const Inventory *inventory = prediction->inventory;
    EACH (binary, &inventory->binaries)
        if (binary_is_loadable(*binary))
            file_cache_adopt(prediction->files,
                             inventory->is_folder
                                 ? path_join(prediction->arena, prediction->path, (*binary)->name)
                                 : prediction->path,
                             *binary);
}

// An image may hold stray files for another CPU, so the first requested file decides.
static Cpu cpu_of_loose_files(const Inventory *inventory)
{
    Cpu cpu = inventory->entry_points.count ? inventory->entry_points.items[0].request->binary->cpu
                                            : CPU_NONE;
    EACH (binary, &inventory->binaries)
        cpu = cpu || !binary_is_loadable(*binary) ? cpu : (*binary)->cpu;
    return cpu;
}

// Files for another CPU are judged without loading, unless the system has a C library for that CPU.
void load_loose_files(Prediction *prediction, LoosePlace place)
{
    Inventory *inventory = prediction->inventory;
    bool counts_every_file = prediction->options.counts_every_file;
    Requests requests = request_loose_files(prediction->arena, inventory, place, counts_every_file);
    add_unloaded_entries(prediction->arena, &requests, &inventory->entry_points);
    mark_unread_dlls_unused(inventory);
    if (place != LOOSE_IN_SYSTEM && !inventory->other_api.title && !inventory_uses_gpu(inventory))
        inventory->other_api = prediction->plan.other_api = other_api_of_loose_files(inventory);
    if (!prediction->options.follows_loader || !requests.count)
        return;
    list_dll_searches(prediction->arena, inventory);
    Cpu cpu = cpu_of_loose_files(inventory);
    if (!cpu || is_for_windows(inventory))
        return;
    adopt_binaries(prediction);
    Loader loader = loader_for(prediction, cpu);
    if (loader.cpu != NATIVE_CPU && !loader_search(&loader, "libc.so.6", NULL, NULL).file)
        return;
    Planner *planner = planner_create(prediction->graph, &loader, counts_every_file);
    plan_loose_files(planner, inventory, prediction->path, &requests, &prediction->plan);
    load_plan(prediction, &loader);
}
