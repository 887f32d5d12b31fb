#include "rules/vendor.h"

#include "base/path.h"

// A module for neither vendor's GPUs takes the vendor of the framework that it imports.
static Vendors imported_vendors(const EntryPoint *entry, const Binary **witness)
{
    Vendors vendors = 0;
    EACH (file, &entry->loaded) {
        const Binary *binary = (*file)->binary;
        if (binary && binary->vendors && binary->package && binary->package->build.framework) {
            *witness = binary;
            vendors |= binary->vendors;
        }
    }
    return vendors;
}

VendorMatch vendor_match_of(const RuleContext *context, const EntryPoint *entry)
{
    VendorMatch match = {SIDE_NEITHER};
    if (!context->gpu.arch && !context->gpu.is_amd)
        return match;
    Vendor own = gpu_vendor(&context->gpu);
    Vendors vendors = entry_vendors(entry, &match.witness);
    Vendors imported = vendors ? 0 : imported_vendors(entry, &match.witness);
    if (vendors)
        match.side = vendors & own ? SIDE_OWN : SIDE_OTHER;
    else if (imported)
        match.side = imported & own ? SIDE_NEITHER : SIDE_OTHER;
    else if (own == VENDOR_AMD && package_profile(entry->request->package)->serves_both_vendors)
        match.side = SIDE_OWN;
    else if (own == VENDOR_AMD && entry->request->binary->uses_gpu_library &&
             entry->request->binary->named_libraries.count)
        match.side = SIDE_DOUBTED;
    return match;
}

static void add_targets_evidence(const RuleContext *context, const Binary *binary, Finding *finding)
{
    Targets targets = {0};
    EACH (set, &binary->code_sets)
        EACH (form, &set->forms)
            targets_add(context->arena, &targets, form->target);
    if (targets.count)
        add_evidence(context, finding, "has", targets_text(context->arena, &targets));
}

static Gpus gpus_of(Arena *arena, const Gpus *gpus, Vendor vendor)
{
    Gpus own = {0};
    EACH (gpu, gpus)
        if (gpu_vendor(gpu) == vendor)
            PUSH(arena, &own, *gpu);
    return own;
}

static const char *advice_on_nvidia(const RuleContext *context)
{
    Arena *arena = context->arena;
    Gpus hidden = gpus_of(arena, &context->machine->hidden, VENDOR_AMD);
    if (!hidden.count || context->machine->gpus_are_named)
        return "install its CUDA build";
    return str_format(arena,
                      "install its CUDA build; or, to use the hidden %s, see that the process may "
                      "open /dev/kfd, and that no *_VISIBLE_DEVICES variable leaves it out",
                      gpus_label(arena, &hidden));
}

void report_other_vendor(const RuleContext *context, VendorMatch match, bool is_spare,
                         Outcome *outcome)
{
    bool on_amd = is_amd_context(context), is_doubted = match.side == SIDE_DOUBTED;
    const Binary *binary = match.witness;
    const char *what = is_doubted ? "opens NVIDIA's libraries by name, and shows no use of AMD's"
                       : on_amd   ? "is built for CUDA, which runs only on NVIDIA's GPUs"
                                  : "is built for ROCm, which runs only on AMD's GPUs";
    Verdict effect = is_spare ? VERDICT_RUNS : is_doubted ? VERDICT_UNKNOWN : VERDICT_FAILS;
    Finding *finding = report(context, outcome, RULE_NO_KERNEL_IMAGE, effect, binary, "%s %s%s",
                              is_spare ? path_name(binary->name) : subject_of(context, binary),
                              what, is_spare ? ", so it was not judged" : "");
    finding->cause = str_format(context->arena, "vendor %d %s", match.side,
                                binary->package && !is_spare ? binary->package->name : "");
    finding->is_about_vendor = finding->no_known_driver_helps = !is_spare;
    finding->symptom = on_amd ? "\"Found no NVIDIA driver\", or the work stays on the CPU"
                              : "\"No HIP GPUs are available\", or the work stays on the CPU";
    finding->fix =
        fix_from_text(context->arena, is_doubted ? "see whether its documentation promises ROCm"
                                      : on_amd   ? "install its ROCm build"
                                                 : advice_on_nvidia(context));
    if (is_spare) {
        finding->severity = SEVERITY_NOTE;
        finding->fix =
            fix_nothing(context->arena, "nothing, unless the program needs it on this GPU");
    }
    if (!context->brief)
        add_targets_evidence(context, binary, finding);
}

enum { WRONG_VENDOR = VERDICT_FAILS + 1 };

// A judgement's rank, where higher is worse and the wrong vendor is worst.
static int badness_of(const Judgement *judgement)
{
    EACH (finding, &judgement->findings)
        if (finding->is_about_vendor)
            return WRONG_VENDOR;
    return (int)judgement->verdict;
}

static bool driver_is_at_fault(const Machine *group)
{
    return group->state.status != DRIVER_WORKS && group->state.status != DRIVER_FINDS_NO_GPU;
}

const Machine *machine_for_input(Arena *arena, const Machine *group, const Inventory *inventory)
{
    bool sees_only_amd = !group->has_no_gpu && gpus_vendors(&group->gpus) == VENDOR_AMD;
    bool hides_amd = group->has_no_gpu && gpus_vendors(&group->hidden) & VENDOR_AMD;
    if (!(sees_only_amd || hides_amd) || group->gpus_are_named ||
        inventory_vendors(inventory) != VENDOR_NVIDIA)
        return group;
    Gpus hidden = gpus_of(arena, &group->hidden, VENDOR_NVIDIA);
    if (sees_only_amd && !hidden.count && !driver_is_at_fault(group))
        return group;
    Machine *without = arena_copy(arena, group, sizeof *group);
    without->gpus = (Gpus){NEW(arena, Gpu), 1, 1};
    without->has_no_gpu = true;
    without->hidden = hidden;
    if (!hidden.count) // the variable hides only AMD's GPUs, so do not blame it
        without->state.visible_devices = NULL;
    return without;
}

// The vendor whose results are dropped on a machine with both, or 0. Beside an NVIDIA GPU, AMD's is
// usually built into the CPU, so a pass there must not hide a fault on NVIDIA's.
static Vendors vendor_to_drop(const Judgement *results, size_t count)
{
    Vendors wanted = inventory_vendors(results->inventory);
    if (wanted != (VENDOR_NVIDIA | VENDOR_AMD))
        return wanted == VENDOR_AMD ? VENDOR_NVIDIA : VENDOR_AMD;
    int worst[VENDOR_AMD + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        int *known = &worst[gpu_vendor(&results[i].gpu)];
        *known = MAX(*known, badness_of(&results[i]));
    }
    if (worst[VENDOR_AMD] > worst[VENDOR_NVIDIA])
        return VENDOR_AMD;
    return worst[VENDOR_AMD] < WRONG_VENDOR && worst[VENDOR_NVIDIA] == WRONG_VENDOR ? VENDOR_NVIDIA
                                                                                    : 0;
}

void keep_better_vendor(Judgements *judgements, size_t first)
{
    const Machine *machine = judgements->items[first].machine;
    if (machine->gpus_are_named || gpus_vendors(&machine->gpus) != (VENDOR_NVIDIA | VENDOR_AMD))
        return;
    Vendors dropped = vendor_to_drop(judgements->items + first, judgements->count - first);
    size_t kept = first;
    for (size_t i = first; i < judgements->count; i++)
        if (gpu_vendor(&judgements->items[i].gpu) != dropped)
            judgements->items[kept++] = judgements->items[i];
    judgements->count = kept;
}
