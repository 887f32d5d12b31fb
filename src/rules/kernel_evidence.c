#include "rules/kernel_evidence.h"

enum { MAX_NAMED_KERNELS = 100, MAX_DESCRIBED_SETS = 4 };

const char *describe_targets(const Trial *trial, const Fates *fates)
{
    Targets targets = {0};
    bool has_ptx = false;
    EACH (fate, fates) {
        EACH (form, &fate->set->forms) {
            targets_add(trial->arena, &targets, form->target);
            has_ptx |= form->target.kind == CODE_PTX;
        }
    }
    return str_format(trial->arena, "%s%s", targets_text(trial->arena, &targets),
                      has_ptx || is_amd_trial(trial) ? "" : ", no PTX");
}

void add_lost_kernels(const Trial *trial, Finding *finding, const Binary *binary, const Fates *lost)
{
    if (trial->brief)
        return;
    for (size_t i = 0; i < MIN(lost->count, MAX_DESCRIBED_SETS); i++) {
        Fates one = {&lost->items[i], 1, 1};
        add_evidence(trial, finding, "has",
                     str_format(trial->arena, "%s (%s)", describe_targets(trial, &one),
                                str_counted(trial->arena, count_containers(&one), "container")));
    }
    EACH (fate, lost)
        trial->facts->name_kernels(trial->facts->context, binary, fate->set, MAX_NAMED_KERNELS,
                                   &finding->kernels);
}

const char *share_of_containers(const Trial *trial, const Fates *some, const Fates *all)
{
    if (some->count == all->count)
        return "its kernels";
    return str_format(trial->arena, "%zu of its %zu containers of kernels", count_containers(some),
                      count_containers(all));
}
