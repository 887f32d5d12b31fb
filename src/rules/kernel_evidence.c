#include "rules/kernel_evidence.h"

#include "model/kernels.h"

enum { MAX_NAMED_KERNELS = 100, MAX_DESCRIBED_SETS = 4 };

const char *describe_targets(const RuleContext *context, const CodeSetFits *set_fits)
{
    Targets targets = {0};
    bool has_ptx = false;
    EACH (set_fit, set_fits) {
        EACH (form, &set_fit->set->forms) {
            targets_add(context->arena, &targets, form->target);
            has_ptx |= form->target.kind == CODE_PTX;
        }
    }
    return str_format(context->arena, "%s%s", targets_text(context->arena, &targets),
                      has_ptx || is_amd_context(context) ? "" : ", no PTX");
}

// Sets that differ only in compression or PTX version share a line.
static void describe_sets(const RuleContext *context, Finding *finding, const CodeSetFits *set_fits)
{
    const char *targets[MAX_DESCRIBED_SETS] = {0};
    size_t containers[MAX_DESCRIBED_SETS] = {0};
    EACH (set_fit, set_fits) {
        const char *own = describe_targets(context, &(CodeSetFits){set_fit, 1, 1});
        size_t line = 0;
        while (line < MAX_DESCRIBED_SETS && targets[line] && !str_equal(targets[line], own))
            line++;
        if (line < MAX_DESCRIBED_SETS) {
            targets[line] = own;
            containers[line] += set_fit->set->containers.count;
        }
    }
    for (size_t line = 0; line < MAX_DESCRIBED_SETS && targets[line]; line++)
        add_evidence(context, finding, "has",
                     str_format(context->arena, "%s (%s)", targets[line],
                                str_counted(context->arena, containers[line], "container")));
}

void add_lost_kernels(const RuleContext *context, Finding *finding, const Binary *binary,
                      const CodeSetFits *lost)
{
    if (context->brief)
        return;
    describe_sets(context, finding, lost);
    // Give each set a share of the names, or the first set would use up the limit.
    size_t so_far = 0, all = count_containers(lost);
    EACH (set_fit, lost) {
        so_far += set_fit->set->containers.count;
        context->facts->name_kernels(context->facts->context, binary, set_fit->set,
                                     MAX_NAMED_KERNELS * so_far / all, &finding->kernels);
    }
}

const char *name_of_kernels(const RuleContext *context, const Finding *finding)
{
    Strings families = kernel_families(context->arena, &finding->kernels);
    if (families.count < 2)
        return families.count ? str_format(context->arena, "%s kernels", families.items[0]) : NULL;
    return str_format(context->arena, "%s and %s kernels", families.items[0],
                      families.count == 2 ? families.items[1] : "other");
}

const char *share_of_containers(const RuleContext *context, const CodeSetFits *some,
                                const CodeSetFits *all)
{
    if (some->count == all->count)
        return "its kernels";
    return str_format(context->arena, "%zu of its %zu containers of kernels",
                      count_containers(some), count_containers(all));
}
