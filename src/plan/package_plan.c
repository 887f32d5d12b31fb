// Plans one package: which of its files are judged, and what is lost with each.
// docs/environments.md gives the reasons.
#include "plan/draft.h"
#include "plan/imports.h"
#include "plan/read_ahead.h"
#include "plan/tools.h"
#include "scan/installed.h"
#include "tables/libraries.h"

static bool requires_role(const PackageNode *node, int role)
{
    EACH (other, &node->required)
        if (package_profile((*other)->package)->role == role)
            return true;
    return false;
}

static bool opens_nvidia_library(const Actions *actions)
{
    EACH (action, actions)
        if (action->kind == ACTION_DLOPEN && library_vendor(action->path) == VENDOR_NVIDIA)
            return true;
    return false;
}

// A package that also works on the CPU uses a GPU where its CUDA compiler has been installed.
static bool finds_cuda_compiler(const Draft *draft)
{
    Planner *planner = draft->planner;
    if (!draft->is_asked_for || !package_profile(draft->node->package)->tools.count)
        return false;
    Places places = {planner->graph, &planner->uses->loader, planner->graph->cuda};
    ToolUses uses = find_tools(&places, draft->node, &(EntryPoints){0}, false);
    EACH (use, &uses)
        if (use->compiler.kind && use->rule.need == NEED_ESSENTIAL)
            return true;
    return false;
}

static bool uses_gpu_later(const Draft *draft)
{
    const ImportTrace *later = later_uses_of(draft->planner, draft->node);
    return later->launches_kernels ||
           (draft->node->modules.count && opens_nvidia_library(&later->actions));
}

// Whether the package's Python reaches the driver with no GPU file of its own, as Numba's does.
static bool uses_gpu_from_python(const Draft *draft)
{
    const PackageNode *node = draft->node;
    const Profile *profile = package_profile(node->package);
    Planner *planner = draft->planner;
    Places places = {planner->graph, &planner->uses->loader, planner->graph->cuda};
    if (lacks_optional_compiler(&places, node))
        return false;
    return profile->uses_gpu || finds_cuda_compiler(draft) ||
           (node->top_level_modules.count && requires_role(node, ROLE_DRIVER_BINDING)) ||
           (node->modules.count && opens_nvidia_library(&draft->import->actions)) ||
           (draft->follows_later_uses && uses_gpu_later(draft));
}

// This request carries the findings about the package as a whole. A package that reaches the GPU
// from Python alone does so through NVIDIA's driver, unless its profile says otherwise.
static void add_whole_package(Draft *draft, bool uses_gpu, bool has_gpu_files)
{
    const PackageNode *node = draft->node;
    CachedFile *file =
        draft_placeholder(draft, node->main_module ? node->main_module : node->package->name);
    if (uses_gpu && !has_gpu_files && !package_profile(node->package)->serves_both_vendors)
        file->binary.vendors = VENDOR_NVIDIA;
    PUSH(draft->planner->arena, &draft->import->requests,
         {&file->binary, node->package, uses_gpu, NEED_ESSENTIAL, .is_whole_package = true});
}

// A framework's import is one request, which its profile describes. Its other modules are optional.
static bool plan_framework(Draft *draft)
{
    const PackageNode *node = draft->node;
    if (node->package->build.is_cpu_only)
        return false;
    Strings stepped = plan_framework_import(draft->planner->graph, node->framework).files;
    if (add_module_of_another_python(draft, &stepped))
        return true;
    draft->import->own = node->framework;
    PUSH(draft->planner->arena, &draft->import->before, node->framework);
    EACH (module, &node->modules) {
        Request *request =
            shows_gpu_use(*module) && !strings_contain(&stepped, (*module)->inner_path)
                ? draft_add_request(draft, *module, NULL)
                : NULL;
        if (request)
            request->need = NEED_OPTIONAL;
    }
    apply_file_rules(package_profile(node->package), &draft->import->requests);
    if (stepped.count)
        add_whole_package(draft, true, true);
    return true;
}

static bool any_uses_gpu(const Requests *requests)
{
    EACH (request, requests)
        if (request->uses_gpu && !request->is_inherited)
            return true;
    return false;
}

// A framework's extension that the import loads under a condition, but with no handler, is there to
// be used. torch-harmonics loads its own if a helper says that it was built.
static bool is_unguarded_extension(const Draft *draft, const Request *request)
{
    const Action *action = request->action;
    return draft->is_asked_for && action && action->kind == ACTION_IMPORT && !action->is_caught &&
           !action->is_in_function && !action->is_secondary && !request->variant.group &&
           gpu_use_of(draft->planner->uses, cached_file_of(request->binary))->framework;
}

// A file that another package's plan judges, if it uses a GPU or links a framework.
static bool is_judged_elsewhere(const Draft *draft, const Request *request)
{
    return request->is_inherited &&
           (request->uses_gpu ||
            gpu_use_of(draft->planner->uses, cached_file_of(request->binary))->framework);
}

// A package that uses no GPU matters only if its import fails. Returns whether one of its own files
// can make the import fail.
static bool keep_only_sure_requests(const Draft *draft)
{
    Requests *requests = &draft->import->requests;
    size_t kept = 0;
    bool has_own = false;
    EACH (request, requests) {
        if (!is_judged_elsewhere(draft, request) &&
            (request->need == NEED_ESSENTIAL || is_unguarded_extension(draft, request))) {
            request->uses_gpu = false;
            has_own |= !request->is_inherited;
            request->need = MAX(request->need, NEED_FEATURE);
            requests->items[kept++] = *request;
        }
    }
    requests->count = kept;
    return has_own;
}

// Decided from the native files, so that the Python of most packages need not be read.
static bool may_bear_on_gpu(const Draft *draft)
{
    const PackageNode *node = draft->node;
    if (node->python_record && !node->native_files.count && !node->programs.count)
        return false;
    bool may = node->is_read_in_full || node->lost_modules.count || uses_gpu_from_python(draft) ||
               package_profile(node->package)->enforces.count;
    EACH (file, &node->all_files)
        may |= (draft_file_uses_gpu(draft, *file, true) && !is_vendors_library(*file)) ||
               gpu_use_of(draft->planner->uses, *file)->framework;
    EACH (module, &node->modules)
        may |= (*module)->error != NULL;
    return may;
}

void read_python_ahead(Planner *planner, const PackageNodes *nodes)
{
    PackageNodes due = {0};
    EACH (node, nodes)
        if (!(*node)->framework && may_bear_on_gpu(&(Draft){planner, *node, &(PlannedImport){0}}))
            PUSH(planner->arena, &due, *node);
    read_imported_modules(planner->resolver, &due);
}

bool plan_package(Planner *planner, PackageNode *node, bool is_asked_for, PlannedImport *import)
{
    *import = (PlannedImport){node->package};
    Draft draft = {planner, node, import, .is_asked_for = is_asked_for};
    if (node->framework)
        return plan_framework(&draft);
    note_compiling(planner->resolver, node);
    if (!may_bear_on_gpu(&draft))
        return false;
    import->actions = import_trace_of(planner, node)->actions;
    add_imported_files(&draft);
    draft.follows_later_uses = node->is_read_in_full || has_files_left(&draft);
    if (has_files_left(&draft))
        add_later_files(&draft);
    add_unnamed_files(&draft);
    bool has_gpu_files = any_uses_gpu(&import->requests);
    select_variants(planner->graph, node, import);
    decide_needs(planner->uses, planner->cpu, node, &import->requests);
    order_frameworks(&draft);
    has_gpu_files &= any_uses_gpu(&import->requests) || import->conflicts.count;
    bool uses_gpu = has_gpu_files || uses_gpu_from_python(&draft);
    if (uses_gpu) {
        EACH (request, &import->requests) // every file of a GPU package is judged for the GPU
            request->uses_gpu |= !request->is_inherited;
    } else {
        import->inherited.count = 0;
        if (!keep_only_sure_requests(&draft) && !import->conflicts.count &&
            !package_profile(node->package)->enforces.count)
            return false;
    }
    EACH (request, &import->requests)
        if (planner->counts_every_file && request->holds_kernels)
            request->need = NEED_ESSENTIAL;
    add_whole_package(&draft, uses_gpu, has_gpu_files);
    prepare_later_loads(&draft);
    return true;
}

bool plan_application(Planner *planner, PackageNode *node, bool follows_import,
                      PlannedImport *import)
{
    *import = (PlannedImport){node->package};
    Draft draft = {planner, node, import, .is_asked_for = true};
    if (follows_import) {
        import->actions = import_trace_of(planner, node)->actions;
        add_imported_files(&draft);
        keep_only_sure_requests(&draft);
    }
    bool has_files = import->requests.count;
    if (has_files) {
        order_frameworks(&draft);
        import->inherited.count = 0;
        prepare_later_loads(&draft);
    } else {
        import->actions = (Actions){0};
    }
    add_whole_package(&draft, false, false);
    return has_files || node->breaks_a_pin;
}

PlannedImport plan_single_file(Planner *planner, Request request)
{
    const CachedFile *file = cached_file_of(request.binary);
    PackageNode nobody = {.key = ""};
    PackageNode *owner = graph_node_of(planner->graph, file->binary.package);
    PlannedImport import = {file->binary.package};
    Draft draft = {planner, owner ? owner : &nobody, &import, .is_asked_for = true};
    if (owner && owner->framework) {
        PUSH(planner->arena, &import.before, owner->framework);
    } else if (owner) {
        import.actions = import_trace_of(planner, owner)->actions;
        draft.follows_later_uses = true;
    }
    request.may_come_later = true;
    EACH (action, &import.actions) {
        if (action->is_certain && str_equal(action->path, file->inner_path)) {
            request.action = action;
            request.may_come_later = false;
        }
    }
    PUSH(planner->arena, &import.requests, request);
    order_frameworks(&draft);
    if (!request.uses_gpu)
        import.inherited.count = 0;
    if (owner)
        prepare_later_loads(&draft);
    return import;
}
