// What a package loses with each of its files, where its Python alone does not show it.
#include "plan/draft.h"

#include <string.h>

#include "base/path.h"
#include "base/safe_fnmatch.h"

static bool is_for_another_cpu(const PlannedEntry *planned, Cpu cpu)
{
    const Binary *binary = planned->entry.binary;
    return cached_file_of(binary)->is_foreign || (binary->cpu && binary->cpu != cpu);
}

static void drop_other_cpus(Cpu cpu, PlannedEntries *entries)
{
    bool has_own = false;
    EACH (planned, entries)
        has_own |= planned->entry.uses_gpu && !is_for_another_cpu(planned, cpu);
    size_t kept = 0;
    EACH (planned, entries)
        if (!has_own || planned->entry.need == NEED_ESSENTIAL || !is_for_another_cpu(planned, cpu))
            entries->items[kept++] = *planned;
    entries->count = kept;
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

void apply_file_rules(const Profile *profile, PlannedEntries *entries)
{
    EACH (planned, entries) {
        EntryPoint *entry = &planned->entry;
        const FileRule *rule = rule_for(profile, entry->binary);
        if (!rule)
            continue;
        entry->rule = rule;
        entry->need =
            rule->need == NEED_UNSEEN && rule->from_arch ? NEED_FEATURE : (Need)rule->need;
        entry->feature = rule->feature;
        entry->is_optional = rule->need == NEED_UNSEEN;
        planned->is_settled = true;
    }
}

static const CachedFile *kernels_of(GpuUses *uses, const PlannedEntry *planned)
{
    return planned->entry.is_inherited
               ? NULL
               : gpu_use_of(uses, cached_file_of(planned->entry.binary))->kernels;
}

// A module with only `a` or `f` targets is used on those GPUs alone, if the package has general
// code beside it or catches its failure. vllm's FlashMLA module is one.
static void mark_picked_by_gpu(GpuUses *uses, PlannedEntries *entries)
{
    CachedFiles files = {0};
    EACH (planned, entries)
        if (kernels_of(uses, planned))
            PUSH(uses->graph->arena, &files, (CachedFile *)kernels_of(uses, planned));
    file_cache_scan_all(uses->graph->files, &files);
    bool has_general_code = false;
    EACH (file, &files)
        has_general_code |= !binary_is_for_chosen_gpus(&(*file)->binary);
    EACH (planned, entries)
        if ((has_general_code || planned->is_caught) && !planned->entry.variant.group &&
            !planned->is_settled && binary_is_for_chosen_gpus(planned->entry.binary))
            planned->entry.is_optional = true;
}

void mark_files_picked_by_gpu(const Profile *profile, EntryPoints *entries)
{
    bool has_general_code = false;
    EACH (entry, entries)
        has_general_code |=
            entry->binary->code_sets.count && !binary_is_for_chosen_gpus(entry->binary);
    EACH (entry, entries) {
        const FileRule *rule = rule_for(profile, entry->binary);
        entry->is_optional = rule ? rule->need == NEED_UNSEEN
                                  : has_general_code && !entry->variant.group &&
                                        binary_is_for_chosen_gpus(entry->binary);
    }
}

// A file of higher rank is likelier to hold the package's main kernels.
static int rank_of(const PlannedEntry *planned)
{
    if (planned->action)
        return 4;
    if (planned->entry.need == NEED_OPTIONAL)
        return planned->is_caught ? 2 : 3;
    return entry_is_program(planned) ? 0 : 1;
}

static uint64_t weight_of(GpuUses *uses, const PlannedEntry *planned)
{
    const CachedFile *kernels = kernels_of(uses, planned);
    return kernels ? kernels->binary.size : planned->entry.binary->size;
}

// Marks the files with kernels or, if none has any, those that use a GPU. If Python names some
// files, a library that it does not name is left out.
static void mark_kernel_holders(GpuUses *uses, PlannedEntries *entries)
{
    bool has_named = false, has_primary = false, has_library = false, has_kernels = false;
    EACH (planned, entries) {
        const EntryPoint *entry = &planned->entry;
        bool counts = entry->uses_gpu && !entry->is_inherited;
        has_named |= counts && entry->need != NEED_UNSEEN;
        has_primary |= !entry->is_inherited && entry->need != NEED_UNSEEN && !planned->is_secondary;
        has_library |= counts && !entry_is_program(planned);
    }
    EACH (planned, entries) {
        EntryPoint *entry = &planned->entry;
        bool is_module =
            is_named_like_a_module(entry->binary->name) || entry->binary->is_python_module;
        bool is_stray = entry->need == NEED_UNSEEN &&
                        (entry_is_program(planned) ? has_library : has_named && !is_module);
        is_stray |= planned->is_secondary && has_primary;
        // A package that tries every file that matches a pattern, under a handler, needs none of
        // them.
        bool is_add_on = planned->is_caught && planned->action && planned->action->is_by_pattern &&
                         !entry->variant.group;
        entry->holds_kernels = entry->uses_gpu && !entry->is_inherited && !is_stray && !is_add_on;
        // No Python file names these plug-ins, so none is known to load, even one that has kernels.
        has_kernels |= entry->holds_kernels && kernels_of(uses, planned) &&
                       (is_module || entry->need != NEED_UNSEEN || entry->variant.group);
    }
    EACH (planned, entries)
        planned->entry.holds_kernels &=
            !planned->entry.is_optional && (!has_kernels || kernels_of(uses, planned));
}

static const PlannedEntry *find_main(GpuUses *uses, const PlannedEntries *entries)
{
    const PlannedEntry *main = NULL;
    EACH (planned, entries) {
        if (!planned->entry.holds_kernels)
            continue;
        if (planned->entry.need == NEED_ESSENTIAL)
            return NULL;
        int order = main ? rank_of(planned) - rank_of(main) : 1;
        if (!planned->is_settled &&
            (order > 0 || (order == 0 && weight_of(uses, planned) > weight_of(uses, main))))
            main = planned;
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
static void mark_main(GpuUses *uses, const PackageNode *node, PlannedEntries *entries)
{
    const PlannedEntry *main = find_main(uses, entries);
    if (!main)
        return;
    bool has_unguarded = false;
    EACH (planned, entries)
        has_unguarded |= planned->action && !planned->is_caught && !planned->is_secondary &&
                         planned->entry.uses_gpu && !planned->entry.is_inherited;
    bool is_on_request = !main->action && (main->is_caught || main->is_lazy);
    bool may_fail =
        (main->is_caught && has_unguarded) || (is_on_request && requires_framework(node));
    bool is_guarded = may_fail || main->is_caught || main->entry.need == NEED_UNSEEN;
    bool is_only_a_feature = has_unguarded && !main->action;
    const char *group = main->entry.variant.group;
    EACH (planned, entries) {
        EntryPoint *entry = &planned->entry;
        if (planned != main && !(group && str_equal(group, entry->variant.group)))
            continue;
        entry->is_main = !is_only_a_feature;
        entry->may_fail_to_load = may_fail;
        entry->need = MAX(entry->need, is_guarded ? NEED_OPTIONAL : NEED_FEATURE);
    }
}

// The module NAME opens libNAME.so from its native code, for the feature that it stands for.
static void mark_bound_libraries(GpuUses *uses, PlannedEntries *entries)
{
    Arena *arena = uses->graph->arena;
    Map modules = {0};
    EACH (planned, entries)
        if (planned->entry.need != NEED_UNSEEN && !planned->is_caught)
            map_put(arena, &modules, path_stem(arena, planned->entry.binary->name), planned);
    EACH (planned, entries) {
        const char *stem = path_stem(arena, planned->entry.binary->name);
        const PlannedEntry *module =
            str_starts(stem, "lib") ? map_get(&modules, stem + strlen("lib")) : NULL;
        if (!module || planned->entry.need != NEED_UNSEEN || planned->is_settled ||
            !kernels_of(uses, planned))
            continue;
        planned->entry.need = NEED_FEATURE;
        planned->entry.feature = str_format(arena, "the module %s", stem + strlen("lib"));
    }
}

// Code that picks one build, or tries each in turn and then raises, cannot do without them all.
static void mark_last_resorts(PlannedEntries *entries)
{
    EACH (planned, entries)
        if (must_load_one(planned) && planned->entry.variant.group && !planned->is_settled)
            planned->entry.need = NEED_ESSENTIAL;
}

void decide_needs(GpuUses *uses, Cpu cpu, const PackageNode *node, PlannedEntries *entries)
{
    drop_other_cpus(cpu, entries);
    apply_file_rules(package_profile(node->package), entries);
    mark_last_resorts(entries);
    mark_bound_libraries(uses, entries);
    mark_picked_by_gpu(uses, entries);
    mark_kernel_holders(uses, entries);
    EACH (planned, entries) // each program is run for itself
        if (planned->entry.holds_kernels && entry_is_program(planned))
            planned->entry.need = NEED_ESSENTIAL;
    mark_main(uses, node, entries);
}
