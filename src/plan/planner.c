#include "plan/planner.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "plan/draft.h"
#include "plan/graph.h"
#include "plan/import_check.h"

Planner *planner_create(PackageGraph *graph, const Loader *loader, bool counts_every_file)
{
    Planner *planner = NEW(loader->arena, Planner);
    *planner = (Planner){loader->arena, graph, .uses = gpu_uses_create(graph, loader),
                         .cpu = loader->cpu, .counts_every_file = counts_every_file};
    planner->resolver = graph ? name_resolver_create(graph) : NULL;
    return planner;
}

Plan empty_plan(const PackageGraph *graph)
{
    Plan plan = {graph->arena, graph->environment->interpreter,
                 .wheel_folders = graph->wheel_folders, .library_folders = graph->library_folders};
    EACH (installed, &graph->frameworks)
        PUSH(plan.arena, &plan.frameworks, plan_framework_import(graph, installed));
    return plan;
}

// What has been decided of one package.
typedef struct {
    PackageNode *node;
    bool is_asked_for, counts, has_plan;
    bool counts_at_import; // false if it counts only as an application imports it later
    bool is_root;          // asked for directly, and not through a metapackage
    bool reaches_gpu;      // for an asked-for package: it, or one that it relies on, uses a GPU
    PlannedImport import;
} Choice;

typedef struct {
    Planner *planner;
    VEC(Choice) choices; // in the order of the graph's nodes
    bool is_surveyed;    // every package's files have been surveyed
} Chooser;

static Choice *choice_of(const Chooser *chooser, const PackageNode *node)
{
    return &chooser->choices.items[node->index];
}

static void plan_once(Chooser *chooser, Choice *choice)
{
    if (choice->node->is_judged)
        return;
    choice->node->is_judged = true;
    if (!chooser->is_surveyed)
        survey_packages(chooser->planner->graph, &(PackageNodes){&choice->node, 1, 1});
    choice->has_plan =
        plan_package(chooser->planner, choice->node, choice->is_asked_for, &choice->import);
}

static bool uses_gpu(const Choice *choice)
{
    EACH (request, &choice->import.requests)
        if (request->uses_gpu)
            return true;
    return choice->node->framework;
}

// The packages that this package is sure to import, or cannot work without.
static PackageNodes relied_on_by(const Chooser *chooser, const Choice *choice)
{
    Planner *planner = chooser->planner;
    const PackageNode *node = choice->node;
    PackageNodes nodes = {0};
    if (node->may_lead_to_native_code || choice->has_plan)
        APPEND(planner->arena, &nodes, &import_trace_of(planner, node)->imported);
    if (choice->is_root)
        APPEND(planner->arena, &nodes, &sure_imports_of(planner->resolver, node)->packages);
    EACH (framework, &choice->import.inherited)
        PUSH(planner->arena, &nodes, graph_node_of(planner->graph, (*framework)->package));
    EACH (other, &node->required_without_extras)
        if (choice->is_asked_for && (*other)->framework)
            PUSH(planner->arena, &nodes, *other);
    EACH (glob, &package_profile(node->package)->needs)
        EACH (other, &planner->graph->nodes)
            if (safe_fnmatch(*glob, (*other)->key, FNM_EXTMATCH) == 0)
                PUSH(planner->arena, &nodes, *other);
    return nodes;
}

// Counts a package and all that it relies on. Returns whether any of these uses a GPU.
static bool count_package(Chooser *chooser, Choice *first)
{
    Arena *arena = chooser->planner->arena;
    SCRATCH(scratch, arena);
    VEC(Choice *) due = {0};
    Map seen = {0};
    PUSH(scratch, &due, first);
    bool reaches_gpu = false;
    for (size_t i = 0; i < due.count; i++) {
        Choice *choice = due.items[i];
        bool is_new = !choice->counts || choice == first;
        choice->counts = true;
        plan_once(chooser, choice);
        reaches_gpu |= uses_gpu(choice);
        PackageNodes others =
            is_new || !reaches_gpu ? relied_on_by(chooser, choice) : (PackageNodes){0};
        EACH (other, &others)
            if (!(*other)->is_shadowed && map_add(scratch, &seen, str_address(scratch, *other)))
                PUSH(scratch, &due, choice_of(chooser, *other));
    }
    return reaches_gpu;
}

// A package that reaches no GPU, such as a metapackage, passes the request on to its requirements.
static void ask_for(Chooser *chooser, PackageNodes nodes)
{
    Planner *planner = chooser->planner;
    EACH (node, &nodes)
        choice_of(chooser, *node)->is_asked_for = choice_of(chooser, *node)->is_root = true;
    for (size_t i = 0; i < nodes.count; i++) {
        const PackageNode *node = nodes.items[i];
        Choice *asked = choice_of(chooser, node);
        if ((asked->reaches_gpu = count_package(chooser, asked)))
            continue;
        EACH (other, &node->required) {
            Choice *choice = choice_of(chooser, *other);
            if (choice->is_asked_for || is_for_another_cuda(planner->graph, *other))
                continue;
            choice->is_asked_for = true;
            PUSH(planner->arena, &nodes, *other);
        }
    }
}

static bool imports_unguarded(Planner *planner, const PackageNode *node, const PackageNode *other)
{
    return has_node(&later_uses_of(planner, node)->unguarded, other);
}

// An application may require a package only to switch on an extra of one that it imports, as
// whisperx requires torchvision for transformers.
static bool application_needs(Planner *planner, const PackageNode *node, const PackageNode *other)
{
    if (imports_unguarded(planner, node, other))
        return true;
    EACH (user, &other->users)
        if (has_node(&(*user)->optional, other) && !has_node(&(*user)->required, other) &&
            imports_unguarded(planner, node, *user) && imports_unguarded(planner, *user, other))
            return true;
    return false;
}

// Each GPU package that a root requires, and imports anywhere with no handler, counts too.
static void count_needs_of_applications(Chooser *chooser)
{
    EACH (choice, &chooser->choices)
        choice->counts_at_import = choice->counts;
    EACH (application, &chooser->choices) {
        const PackageNode *node = application->node;
        EACH (other, &node->required) {
            Choice *choice = choice_of(chooser, *other);
            if (!application->is_root || choice->counts || (*other)->is_shadowed ||
                !((*other)->is_judged ? uses_gpu(choice) : (*other)->may_lead_to_native_code) ||
                !application_needs(chooser->planner, node, *other))
                continue;
            plan_once(chooser, choice);
            if (uses_gpu(choice))
                count_package(chooser, choice);
        }
    }
}

// If the user named a folder inside a package, only the files in that folder are judged.
static void keep_requests_in(const char *scope, Choice *choice)
{
    Requests *requests = &choice->import.requests;
    if (choice->node->main_module && path_is_within(scope, choice->node->main_module))
        return;
    KEEP_IF(request, requests, request->path && path_is_within(scope, request->path));
    choice->has_plan = requests->count || choice->import.own;
}

static bool any_uses_gpu(const Chooser *chooser)
{
    EACH (choice, &chooser->choices)
        if (uses_gpu(choice))
            return true;
    return false;
}

// Before an environment is called CPU-only, look for Python that drives the GPU by itself.
static void read_roots_in_full(Chooser *chooser)
{
    EACH (choice, &chooser->choices) {
        PackageNode *node = choice->node;
        if (!choice->is_asked_for || node->is_required || choice->has_plan ||
            belongs_to_system(chooser->planner->graph, node))
            continue;
        node->is_read_in_full = node->may_lead_to_native_code = true;
        node->is_judged = false;
        plan_once(chooser, choice);
    }
}

// If no Python leads to a GPU, conda's libraries with kernels are judged. The program that opens
// such a plug-in is taken to give it the libraries beside it, as ollama does for its runner.
static void add_last_resorts(const Planner *planner, const PackageNodes *nodes, Plan *plan)
{
    Arena *arena = plan->arena;
    Map seen = {0};
    EACH (node, nodes) {
        if (package_profile((*node)->package)->role || (*node)->framework)
            continue;
        PlannedImport import = {(*node)->package};
        Preloads *beside = NEW(arena, Preloads);
        EACH (path, &(*node)->other_libraries) {
            const CachedFile *file = file_cache_get(planner->graph->files, *path);
            if (!file || !file->has_fatbin || !map_add(arena, &seen, file->binary.path))
                continue;
            PUSH(arena, &import.requests,
                 {&file->binary, import.package, true, NEED_ESSENTIAL, .path = *path,
                  .may_come_later = true});
            strings_add_new(arena, &beside->folders, path_folder(arena, *path));
        }
        PUSH(arena, &import.actions, {ACTION_PRELOAD, .preloads = beside});
        if (import.requests.count)
            PUSH(arena, &plan->imports, import);
    }
}

// conda-forge begins a build string with "cpu" where the recipe has GPU builds too. Only the
// outermost such package is named, as pytorch is and libtorch is not.
static bool is_condas_cpu_build(const PackageNode *node)
{
    if (!node->package->is_cpu_variant)
        return false;
    EACH (user, &node->users)
        if ((*user)->package->is_cpu_variant || (*user)->framework)
            return false;
    return true;
}

// A package that uses no GPU, although its profile, name or build string shows that it has GPU
// builds.
static bool is_cpu_only_build(const Choice *choice)
{
    const PackageNode *node = choice->node;
    const Package *package = node->package;
    if (links_other_api(node)) // as torch's builds for Intel's GPUs do
        return false;
    if (node->framework)
        return package->build.is_cpu_only;
    if (is_condas_cpu_build(node) && !node->python_record)
        return !uses_gpu(choice);
    bool has_gpu_builds = package_profile(package)->gpu_advice || str_ends(node->key, "-cpu") ||
                          (package->version && strstr(package->version, "+cpu"));
    EACH (file, &node->native_files)
        has_gpu_builds &= !(*file)->error;
    return has_gpu_builds && node->native_files.count && !uses_gpu(choice);
}

static bool leads_to_gpu(Arena *scratch, const Chooser *chooser, const PackageNode *first)
{
    Map seen = {0};
    VEC(const PackageNode *) due = {0};
    PUSH(scratch, &due, first);
    for (size_t i = 0; i < due.count; i++) {
        const Choice *choice = choice_of(chooser, due.items[i]);
        if (choice->reaches_gpu || uses_gpu(choice) || is_cpu_only_build(choice))
            return true;
        const PackageNodes *lists[] = {&choice->node->required, &first->optional};
        for (size_t list = 0; list < (i ? 1 : COUNT(lists)); list++)
            EACH (other, lists[list])
                if (map_add(scratch, &seen, (*other)->key))
                    PUSH(scratch, &due, *other);
    }
    return false;
}

// What `run` imports if it has no command. Tools that have nothing to do with a GPU are left out.
static void add_top_modules(const Chooser *chooser, const Scope *scope, Plan *plan)
{
    const PackageGraph *graph = chooser->planner->graph;
    bool takes_all = scope->packages.count || !any_uses_gpu(chooser);
    EACH (choice, &chooser->choices) {
        SCRATCH(scratch, plan->arena);
        const Profile *profile = package_profile(choice->node->package);
        bool is_tried = choice->is_root ? takes_all || leads_to_gpu(scratch, chooser, choice->node)
                                        : (choice->is_asked_for && uses_gpu(choice)) ||
                                              (choice->counts && profile->computation.count);
        if (is_tried && choice->node->main_module && profile->role != ROLE_VENDOR_LIBRARIES)
            PUSH(plan->arena, &plan->top_modules,
                 {choice->node->package, main_module_name(graph, choice->node)});
    }
}

static void add_imports(const Chooser *chooser, Plan *plan, Packages *cpu_builds)
{
    bool has_gpu_package = false;
    EACH (choice, &chooser->choices)
        has_gpu_package |= choice->counts && uses_gpu(choice);
    EACH (choice, &chooser->choices) {
        // If nothing else uses a GPU, the verdict is that of the dependencies that do.
        PlannedImport *import = &choice->import;
        import->is_dependency =
            (!choice->counts && has_gpu_package) || choice->node->package->is_brought_along;
        import->is_needed_later = choice->counts && !choice->counts_at_import;
        EACH (request, &import->requests) {
            request->is_dependency = import->is_dependency;
            request->is_needed_later = import->is_needed_later;
        }
        if (choice->has_plan)
            PUSH(plan->arena, &plan->imports, choice->import);
        if (choice->node->is_judged && is_cpu_only_build(choice))
            PUSH(plan->arena, cpu_builds, choice->node->package);
    }
}

// A broken package that has nothing to do with a GPU, such as a linter, gives only a warning.
static bool is_bystander(const Choice *choice, const Scope *scope)
{
    return !scope->packages.count && !scope->is_part && !choice->reaches_gpu && !uses_gpu(choice) &&
           !choice->node->may_lead_to_native_code;
}

static void add_applications(const Chooser *chooser, const Scope *scope, Plan *plan)
{
    EACH (choice, &chooser->choices) {
        bool follows_import =
            !is_bystander(choice, scope) && !choice->node->package->is_brought_along;
        PlannedImport import;
        if (choice->is_root && !choice->has_plan &&
            plan_application(chooser->planner, choice->node, follows_import, &import))
            PUSH(plan->arena, &plan->imports, import);
    }
}

// Checks the imports of the roots and of the GPU packages that count. Other packages are checked
// only as far as these import them.
static void add_import_faults(const Chooser *chooser, const Scope *scope, Plan *plan)
{
    EACH (choice, &chooser->choices) {
        const PackageNode *node = choice->node;
        bool is_part = scope->is_part && !scope->packages.count && choice->is_root &&
                       !(node->main_module && path_is_within(scope->path, node->main_module));
        if (is_part || node->package->is_brought_along ||
            !(choice->is_root || (choice->counts && uses_gpu(choice))))
            continue;
        ImportFaults *faults = &plan->import_faults;
        size_t first = faults->count;
        check_imports(chooser->planner->resolver, node, choice->is_root && choice->reaches_gpu,
                      faults);
        for (size_t next = first; is_bystander(choice, scope) && next < faults->count; next++)
            faults->items[next].need =
                faults->items[next].kind == IMPORT_UNREAD ? NEED_UNSEEN : NEED_OPTIONAL;
    }
}

// Another API matters only where no package uses CUDA or ROCm.
static OtherGpuApi find_other_api(const Chooser *chooser)
{
    EACH (choice, &chooser->choices)
        if (uses_gpu(choice) && !choice->node->package->build.is_cpu_only)
            return (OtherGpuApi){0};
    OtherGpuApi api = {0};
    EACH (choice, &chooser->choices)
        if (choice->counts && !api.title)
            api = other_api_of_package(chooser->planner, choice->node, choice->is_root);
    return api;
}

PackageNodes read_packages(Planner *planner, const Scope *scope)
{
    PackageNodes nodes = nodes_in_scope(planner, scope);
    survey_packages(planner->graph, &nodes);
    EACH (node, &nodes) // so that each library is known to be linked before its package is planned
        EACH (module, &(*node)->modules)
            gpu_use_of(planner->uses, *module);
    return nodes;
}

void plan_environment(Planner *planner, const Scope *scope, PackageNodes nodes, Plan *plan,
                      Packages *cpu_builds)
{
    Arena *arena = planner->arena;
    Chooser chooser = {planner};
    EACH (node, &planner->graph->nodes)
        PUSH(arena, &chooser.choices, {*node});
    read_python_ahead(planner, &nodes);
    bool is_whole = !scope->packages.count && !scope->is_part;
    chooser.is_surveyed = is_whole && !scope->path;
    ask_for(&chooser, is_whole ? roots_among(arena, &nodes) : nodes);
    EACH (node, &nodes) {
        plan_once(&chooser, choice_of(&chooser, *node));
        if (scope->is_part && !scope->packages.count)
            keep_requests_in(scope->path, choice_of(&chooser, *node));
    }
    count_needs_of_applications(&chooser);
    if (!any_uses_gpu(&chooser))
        read_roots_in_full(&chooser);
    add_imports(&chooser, plan, cpu_builds);
    add_top_modules(&chooser, scope, plan);
    if (!cpu_builds->count)
        plan->other_api = find_other_api(&chooser);
    add_import_faults(&chooser, scope, plan);
    if (!plan->imports.count)
        add_last_resorts(planner, &nodes, plan);
    if (!scope->is_part)
        add_applications(&chooser, scope, plan);
}
