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

// Sets that differ only in compression or PTX version share a line.
static void describe_sets(const Trial *trial, Finding *finding, const Fates *fates)
{
    const char *targets[MAX_DESCRIBED_SETS] = {0};
    size_t containers[MAX_DESCRIBED_SETS] = {0};
    EACH (fate, fates) {
        const char *own = describe_targets(trial, &(Fates){fate, 1, 1});
        size_t line = 0;
        while (line < MAX_DESCRIBED_SETS && targets[line] && !str_equal(targets[line], own))
            line++;
        if (line < MAX_DESCRIBED_SETS) {
            targets[line] = own;
            containers[line] += fate->set->containers.count;
        }
    }
    for (size_t line = 0; line < MAX_DESCRIBED_SETS && targets[line]; line++)
        add_evidence(trial, finding, "has",
                     str_format(trial->arena, "%s (%s)", targets[line],
                                str_counted(trial->arena, containers[line], "container")));
}

void add_lost_kernels(const Trial *trial, Finding *finding, const Binary *binary, const Fates *lost)
{
    if (trial->brief)
        return;
    describe_sets(trial, finding, lost);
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
