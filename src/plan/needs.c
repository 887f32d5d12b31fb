// Decides how much a package needs each of its files, where its Python alone does not show that.
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "plan/draft.h"

static bool is_for_another_cpu(const Request *request, Cpu cpu)
{
    const Binary *binary = request->binary;
    return cached_file_of(binary)->is_foreign || (binary->cpu && binary->cpu != cpu);
}

static void drop_other_cpus(Cpu cpu, Requests *requests)
{
    bool has_own = false;
    EACH (request, requests)
        has_own |= request->uses_gpu && !is_for_another_cpu(request, cpu);
    if (has_own)
        KEEP_IF(request, requests,
                request->need == NEED_ESSENTIAL || !is_for_another_cpu(request, cpu));
}

static const FileRule *rule_for(const Profile *profile, const Binary *binary)
{
    const char *in_site = strstr(binary->name, "site-packages/"); // as a conda package has it
    const char *name = in_site ? in_site + strlen("site-packages/") : binary->name;
    EACH (rule, &profile->files)
        if (safe_fnmatch(rule->files, name, FNM_EXTMATCH) == 0)
            return rule;
    return NULL;
}

void apply_file_rules(const Profile *profile, Requests *requests)
{
    EACH (request, requests) {
        const FileRule *rule = rule_for(profile, request->binary);
        if (!rule)
            continue;
        request->rule = rule;
        request->need =
            rule->need == NEED_UNSEEN && rule->from_arch ? NEED_FEATURE : (Need)rule->need;
        request->feature = rule->feature;
        request->is_optional = rule->need == NEED_UNSEEN;
    }
}

static const CachedFile *kernels_of(GpuUses *uses, const Request *request)
{
    return request->is_inherited ? NULL
                                 : gpu_use_of(uses, cached_file_of(request->binary))->kernels;
}

// A module with only `a` or `f` targets is used on those GPUs alone, if the package has general
// code beside it or catches its failure. vllm's FlashMLA module is one.
static void mark_picked_by_gpu(GpuUses *uses, Requests *requests)
{
    CachedFiles files = {0};
    EACH (request, requests)
        if (kernels_of(uses, request))
            PUSH(uses->graph->arena, &files, (CachedFile *)kernels_of(uses, request));
    file_cache_scan_all(uses->graph->files, &files);
    bool has_general_code = false;
    EACH (file, &files)
        has_general_code |= !binary_is_for_chosen_gpus(&(*file)->binary);
    EACH (request, requests)
        if ((has_general_code || request->is_caught) && !request->variant.group && !request->rule &&
            binary_is_for_chosen_gpus(request->binary))
            request->is_optional = true;
}

void mark_files_picked_by_gpu(const Profile *profile, Requests *requests)
{
    bool has_general_code = false;
    EACH (request, requests)
        has_general_code |=
            request->binary->code_sets.count && !binary_is_for_chosen_gpus(request->binary);
    EACH (request, requests) {
        const FileRule *rule = rule_for(profile, request->binary);
        request->is_optional = rule ? rule->need == NEED_UNSEEN
                                    : has_general_code && !request->variant.group &&
                                          binary_is_for_chosen_gpus(request->binary);
    }
}

// A file of higher rank is likelier to hold the package's main kernels.
static int rank_of(const Request *request)
{
    if (request->action)
        return 4;
    if (request->need == NEED_OPTIONAL)
        return request->is_caught ? 2 : 3;
    return is_run_as_program(request) ? 0 : 1;
}

static uint64_t weight_of(GpuUses *uses, const Request *request)
{
    const CachedFile *kernels = kernels_of(uses, request);
    return kernels ? kernels->binary.size : request->binary->size;
}

// Marks the files with kernels or, if none has any, those that use a GPU. If Python names some
// files, a library that it does not name is left out.
static void mark_kernel_holders(GpuUses *uses, Requests *requests)
{
    bool has_named = false, has_primary = false, has_library = false, has_kernels = false;
    EACH (request, requests) {
        bool counts = request->uses_gpu && !request->is_inherited;
        has_named |= counts && request->need != NEED_UNSEEN;
        has_primary |=
            !request->is_inherited && request->need != NEED_UNSEEN && !request->is_secondary;
        has_library |= counts && !is_run_as_program(request);
    }
    EACH (request, requests) {
        bool is_module =
            is_named_like_a_module(request->binary->name) || request->binary->is_python_module;
        bool is_stray = request->need == NEED_UNSEEN &&
                        (is_run_as_program(request) ? has_library : has_named && !is_module);
        is_stray |= request->is_secondary && has_primary;
        // A package that tries every file that matches a pattern, under a handler, needs none of
        // them.
        bool is_add_on = request->is_caught && request->action && request->action->is_by_pattern &&
                         !request->variant.group;
        request->holds_kernels =
            request->uses_gpu && !request->is_inherited && !is_stray && !is_add_on;
        // No Python file names these plug-ins, so none is known to load, even one that has kernels.
        has_kernels |= request->holds_kernels && kernels_of(uses, request) &&
                       (is_module || request->need != NEED_UNSEEN || request->variant.group);
    }
    EACH (request, requests)
        request->holds_kernels &=
            !request->is_optional && (!has_kernels || kernels_of(uses, request));
}

static const Request *find_main(GpuUses *uses, const Requests *requests)
{
    const Request *main = NULL;
    EACH (request, requests) {
        if (!request->holds_kernels)
            continue;
        if (request->need == NEED_ESSENTIAL)
            return NULL;
        int order = main ? rank_of(request) - rank_of(main) : 1;
        if (!request->rule &&
            (order > 0 || (order == 0 && weight_of(uses, request) > weight_of(uses, main))))
            main = request;
    }
    return main;
}

static bool requires_framework(const PackageNode *node)
{
    EACH (other, &node->required_without_extras)
        if ((*other)->framework)
            return true;
    return false;
}

// The main file may fail to load if the import loads another GPU file with no handler, or if the
// package works through a framework and loads the main file only on request.
static void mark_main(GpuUses *uses, const PackageNode *node, Requests *requests)
{
    const Request *main = find_main(uses, requests);
    if (!main)
        return;
    bool has_unguarded = false;
    EACH (request, requests)
        has_unguarded |= request->action && !request->is_caught && !request->is_secondary &&
                         request->uses_gpu && !request->is_inherited;
    bool is_on_request = !main->action && (main->is_caught || main->is_lazy);
    bool may_fail =
        (main->is_caught && has_unguarded) || (is_on_request && requires_framework(node));
    bool is_guarded = may_fail || main->is_caught || main->need == NEED_UNSEEN;
    bool is_only_a_feature = has_unguarded && !main->action;
    const char *group = main->variant.group;
    EACH (request, requests) {
        if (request != main && !(group && str_equal(group, request->variant.group)))
            continue;
        request->is_main = !is_only_a_feature;
        request->may_fail_to_load = may_fail;
        request->need = MAX(request->need, is_guarded ? NEED_OPTIONAL : NEED_FEATURE);
    }
}

// The native module NAME is taken to open libNAME.so, which is then needed for that one feature.
static void mark_bound_libraries(GpuUses *uses, Requests *requests)
{
    Arena *arena = uses->graph->arena;
    Map modules = {0};
    EACH (request, requests)
        if (request->need != NEED_UNSEEN && !request->is_caught)
            map_put(arena, &modules, path_stem(arena, request->binary->name), request);
    EACH (request, requests) {
        const char *stem = path_stem(arena, request->binary->name);
        const Request *module =
            str_starts(stem, "lib") ? map_get(&modules, stem + strlen("lib")) : NULL;
        if (!module || request->need != NEED_UNSEEN || request->rule || !kernels_of(uses, request))
            continue;
        request->need = NEED_FEATURE;
        request->feature = str_format(arena, "the module %s", stem + strlen("lib"));
    }
}

// If the code picks one build, or tries each and then raises, one of the builds must load.
static void mark_last_resorts(Requests *requests)
{
    EACH (request, requests)
        if (must_load_one(request) && request->variant.group && !request->rule)
            request->need = NEED_ESSENTIAL;
}

void decide_needs(GpuUses *uses, Cpu cpu, const PackageNode *node, Requests *requests)
{
    drop_other_cpus(cpu, requests);
    apply_file_rules(package_profile(node->package), requests);
    mark_last_resorts(requests);
    mark_bound_libraries(uses, requests);
    mark_picked_by_gpu(uses, requests);
    mark_kernel_holders(uses, requests);
    EACH (request, requests) // a program with kernels runs on its own, so it must work
        if (request->holds_kernels && is_run_as_program(request))
            request->need = NEED_ESSENTIAL;
    mark_main(uses, node, requests);
}
