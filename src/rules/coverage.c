#include "rules/coverage.h"
#include "rules/fit.h"
#include "tables/amd_archs.h"

// How a library's containers are spread over GPUs. This does not depend on the GPU being judged.
// The baseline is the containers whose cubins serve the most GPUs.
typedef struct {
    bool dispatches;       // no single GPU loads every container, so the library picks by GPU
    bool spans_majors;     // some container has cubins of two generations
    size_t widest;         // how many GPUs the cubins of its baseline containers serve
    unsigned newest_major; // of the baseline's cubins
} CodeShape;

CodeSetFits code_set_fits(Arena *arena, const CodeSets *sets, GpuTarget gpu_target)
{
    CodeSetFits set_fits = {0};
    EACH (set, sets)
        if (code_set_vendor(set) == arch_vendor(gpu_target.amd.arch))
            PUSH(arena, &set_fits, {set, choose_form(set, gpu_target)});
    return set_fits;
}

size_t count_containers(const CodeSetFits *set_fits)
{
    size_t count = 0;
    EACH (set_fit, set_fits)
        count += set_fit->set->containers.count;
    return count;
}

static bool begins_above(const CodeSet *set, Arch gpu)
{
    EACH (form, &set->forms)
        if (arch_canonical(form->target.arch) <= gpu)
            return false;
    return true;
}

// 0 if there are no cubins.
static unsigned newest_cubin_major(const CodeSet *set)
{
    unsigned newest = 0;
    EACH (form, &set->forms)
        if (form->target.kind == CODE_CUBIN)
            newest = MAX(newest, arch_major(form->target.arch));
    return newest;
}

static bool spans_majors(const CodeSet *set)
{
    // Forms are sorted, with the oldest cubin first.
    return newest_cubin_major(set) > arch_major(set->forms.items[0].target.arch);
}

bool is_plainly_for_other_gpus(const CodeSet *set, Arch gpu)
{
    if (arch_vendor(gpu) == VENDOR_AMD) { // forms are sorted, so the first and last suffice
        Arch first = set->forms.items[0].target.arch;
        Arch last = set->forms.items[set->forms.count - 1].target.arch;
        return arch_major(first) == arch_major(last) && arch_major(first) != arch_major(gpu);
    }
    return is_for_chosen_gpus(set) || (begins_above(set, gpu) && !spans_majors(set));
}

static bool reaches_major(const CodeSet *set, unsigned major)
{
    EACH (form, &set->forms)
        if (arch_major(form->target.arch) >= major ||
            (form->target.kind == CODE_PTX && !form->target.suffix))
            return true;
    return false;
}

// How many archs the set's cubins serve. Jetsons are not counted, so that a stray sm_87 cubin does
// not make a container the baseline.
static size_t count_archs_served(const CodeSet *set)
{
    size_t served = 0;
    ArchInfos archs = arch_infos();
    EACH (arch, &archs) {
        Choice choice = choose_form(set, (GpuTarget){.arch = arch});
        served +=
            !arch->tegra && choice.fits == ANSWER_YES && choice.form->target.kind == CODE_CUBIN;
    }
    return served;
}

static bool one_gpu_loads_all(const CodeSetFits *set_fits)
{
    ArchInfos archs = arch_infos();
    EACH (arch, &archs) {
        size_t loaded = 0;
        while (loaded < set_fits->count &&
               choose_form(set_fits->items[loaded].set, (GpuTarget){.arch = arch}).fits)
            loaded++;
        if (loaded == set_fits->count)
            return true;
    }
    return false;
}

static CodeShape shape_of(const CodeSetFits *set_fits)
{
    CodeShape shape = {.dispatches = !one_gpu_loads_all(set_fits)};
    EACH (set_fit, set_fits) {
        size_t served = count_archs_served(set_fit->set);
        if (served > shape.widest)
            shape.newest_major = 0;
        if (served >= shape.widest) {
            shape.widest = served;
            shape.newest_major = MAX(shape.newest_major, newest_cubin_major(set_fit->set));
        }
        shape.spans_majors |= spans_majors(set_fit->set);
    }
    return shape;
}

// Judges the gaps outside the baseline, in a library that does not pick its kernels by GPU.
static Coverage judge_gaps(const RuleContext *context, const CodeSetFits *lost, size_t total,
                           const CodeShape *shape)
{
    CodeSetFits unexplained = {0};
    bool is_general_code = false;
    EACH (set_fit, lost) {
        bool is_newer_feature = begins_above(set_fit->set, context->arch->arch) &&
                                reaches_major(set_fit->set, shape->newest_major);
        if (is_newer_feature || is_for_chosen_gpus(set_fit->set))
            continue;
        PUSH(context->arena, &unexplained, *set_fit);
        is_general_code |= spans_majors(set_fit->set);
    }
    bool is_fault = is_general_code || count_containers(&unexplained) * 2 > total;
    return is_fault ? (Coverage){COVER_PARTIAL, unexplained} : (Coverage){.cover = COVER_ENOUGH};
}

static Coverage judge_by_shape(const RuleContext *context, const CodeSetFits *set_fits,
                               const CodeSetFits *lost)
{
    CodeShape shape = shape_of(set_fits);
    if (shape.dispatches && !shape.spans_majors)
        return (Coverage){.cover = COVER_ENOUGH};
    size_t baseline = 0, total = count_containers(set_fits);
    CodeSetFits lost_baseline = {0};
    EACH (set_fit, set_fits)
        baseline += count_archs_served(set_fit->set) == shape.widest;
    EACH (set_fit, lost)
        if (count_archs_served(set_fit->set) == shape.widest)
            PUSH(context->arena, &lost_baseline, *set_fit);
    if (lost_baseline.count == baseline && count_containers(lost) * 2 >= total)
        return (Coverage){COVER_NONE, lost_baseline};
    if (lost_baseline.count)
        return (Coverage){COVER_PARTIAL, lost_baseline};
    if (shape.dispatches)
        return (Coverage){.cover = COVER_ENOUGH};
    return judge_gaps(context, lost, total, &shape);
}

// The AMD processors that a set has code for, one bit for each row of the table.
static uint64_t processors_of(const CodeSet *set)
{
    uint64_t served = 0;
    AmdArchs archs = amd_archs();
    EACH (arch, &archs)
        EACH (form, &set->forms)
            if (form->target.kind == CODE_GFX &&
                amd_processor_fits(form->target, arch->arch) == ANSWER_YES)
                served |= UINT64_C(1) << (arch - archs.items);
    return served;
}

// AMD's processors have no order of age, so only the baseline and the share of lost containers can
// decide. A lost set that shares no processor with the sets that load is taken to be their
// counterpart for other GPUs.
static Coverage judge_by_amd_shape(const RuleContext *context, const CodeSetFits *set_fits,
                                   Answer least)
{
    uint64_t loading = 0;
    int widest = 0, widest_loading = 0;
    EACH (set_fit, set_fits) {
        uint64_t served = processors_of(set_fit->set);
        widest = MAX(widest, __builtin_popcountll(served));
        if (set_fit->choice.fits >= least) {
            loading |= served;
            widest_loading = MAX(widest_loading, __builtin_popcountll(served));
        }
    }
    CodeSetFits gaps = {0}, lost_baseline = {0};
    EACH (set_fit, set_fits) {
        uint64_t served = set_fit->choice.fits < least ? processors_of(set_fit->set) : 0;
        bool is_baseline = __builtin_popcountll(served) == widest;
        if (!(served & loading) && !(is_baseline && widest > 2 * widest_loading))
            continue;
        PUSH(context->arena, &gaps, *set_fit);
        if (is_baseline)
            PUSH(context->arena, &lost_baseline, *set_fit);
    }
    if (count_containers(&gaps) * 2 > count_containers(set_fits))
        return (Coverage){widest > widest_loading ? COVER_NONE : COVER_PARTIAL, gaps};
    return (Coverage){lost_baseline.count ? COVER_PARTIAL : COVER_ENOUGH, lost_baseline};
}

Coverage coverage_of(const RuleContext *context, const CodeSetFits *set_fits, Answer least,
                     bool strict)
{
    CodeSetFits lost = {0}, lost_general_code = {0};
    EACH (set_fit, set_fits) {
        if (set_fit->choice.fits >= least)
            continue;
        PUSH(context->arena, &lost, *set_fit);
        if (is_amd_context(context) ||
            (!is_for_chosen_gpus(set_fit->set) && !begins_above(set_fit->set, context->arch->arch)))
            PUSH(context->arena, &lost_general_code, *set_fit);
    }
    if (lost.count == 0)
        return (Coverage){.cover = COVER_ENOUGH};
    if (lost.count == set_fits->count)
        return (Coverage){COVER_NONE, lost};
    Coverage coverage = is_amd_context(context) ? judge_by_amd_shape(context, set_fits, least)
                                                : judge_by_shape(context, set_fits, &lost);
    if (strict && lost_general_code.count && coverage.cover != COVER_NONE)
        return (Coverage){COVER_PARTIAL, lost_general_code};
    return coverage;
}
