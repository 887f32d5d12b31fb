#include "report/places.h"

#include "base/text.h"

const char *gpu_text(Arena *arena, const Judgement *judgement)
{
    const MachineGroup *group = judgement->machine;
    if (group->has_no_gpu)
        return group->gpus_are_untold ? "an unknown GPU" : "a machine with no usable GPU";
    return gpu_label(arena, &judgement->gpu);
}

const char *short_gpu_name(Arena *arena, const Judgement *judgement)
{
    static const char left_out[] =
        "@(NVIDIA|GeForce|Tesla|AMD|Instinct|Radeon|Generation|+([0-9])GB|HBM*|SXM*|PCIE)";
    if (judgement->machine->has_no_gpu)
        return judgement->machine->gpus_are_untold ? "GPU?" : "no GPU";
    Strings words = str_split(arena, judgement->gpu.name ? judgement->gpu.name : "", " -"),
            kept = {0};
    EACH (word, &words)
        if (!glob_matches(left_out, *word))
            PUSH(arena, &kept, *word);
    return kept.count ? str_join(arena, &kept, " ") : gpu_text(arena, judgement);
}

size_t count_members(const Judgement *judgement)
{
    return MAX(judgement->machine->members.count, 1);
}

bool has_several_machines(const Judgements *judgements)
{
    EACH (judgement, judgements)
        if (count_members(judgement) > 1 || judgement->machine != judgements->items[0].machine)
            return true;
    return false;
}

const char *group_name(Arena *arena, const Judgement *judgement)
{
    const char *name = judgement->machine->name;
    if (!name || count_members(judgement) == 1)
        return name;
    return str_format(arena, "%s and %zu like it", name, count_members(judgement) - 1);
}

const char *place_title(Arena *arena, const Judgement *judgement)
{
    Text title = {.arena = arena};
    text_add(&title, "%s", gpu_text(arena, judgement));
    if (judgement->driver.cuda.count)
        text_add(&title, ", %s", driver_label(arena, &judgement->driver));
    if (judgement->machine->name)
        text_add(&title, ", on %s", group_name(arena, judgement));
    return text_string(&title);
}
