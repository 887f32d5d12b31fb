// Makes the offline plan the fix of `check`'s findings, and rewords fixes for a list of packages.
#include "fix/fix.h"

static const char *caveats_of(Arena *arena, const FixPlan *plan)
{
    Strings caveats = {0}, pins = {0};
    EACH (pin, &plan->broken_pins)
        PUSH(arena, &pins, str_format(arena, "%s of %s", pin->requirement, pin->user));
    if (pins.count)
        PUSH(arena, &caveats,
             str_format(arena, "that breaks the pin %s", str_join_some(arena, &pins, 2)));
    if (plan->unmended.count)
        PUSH(arena, &caveats,
             str_format(arena, "it leaves this: %s", plan->unmended.items[0].message));
    return caveats.count ? str_join(arena, &caveats, "; ") : NULL;
}

// The alternatives of a fix that the search cannot try, and that are kept beside the plan: a newer
// driver, or advice such as to import torch first.
static const Fix *ways_beyond_search(Arena *arena, const Fix *fix)
{
    const Fix *kept = NULL;
    EACH_WAY (way, fix) {
        Fix alone = *way;
        alone.otherwise = NULL;
        bool follows_typed_fix = fix->kind != FIX_DRIVER && fix->kind != FIX_ADVICE;
        if (way->kind == FIX_DRIVER || (way->kind == FIX_ADVICE && follows_typed_fix))
            kept = fix_or(arena, kept, fix_new(arena, alone));
    }
    return kept;
}

void give_plan_as_fix(const Problem *problem, const FixPlan *plan, Judgements *judgements)
{
    Arena *arena = problem->arena;
    if (recipe_is_empty(&plan->recipe))
        return;
    Fix whole = {FIX_PLAN, .plan = arena_copy(arena, plan, sizeof *plan),
                 .remark = caveats_of(arena, plan)};
    EACH (judgement, judgements) {
        EACH (finding, &judgement->findings) {
            const char *key = fault_key(arena, problem, finding);
            if (!key || !has_fault(&plan->mended, key))
                continue;
            whole.otherwise = ways_beyond_search(arena, finding->fix);
            finding->fix = fix_new(arena, whole);
        }
    }
}

static bool has_any_fault(Arena *arena, const Examiner *examiner, const Judgements *judgements)
{
    EACH (judgement, judgements)
        EACH (finding, &judgement->findings)
            if (fault_key(arena, &(Problem){.fails_on_jit = examiner->fails_on_jit}, finding))
                return true;
    return false;
}

static const Error *advise_plan(Arena *arena, const Examiner *examiner, Judgements *judgements)
{
    const Inventory *inventory = judgements->items[0].inventory;
    if (!inventory->world || !examiner->scan.follows_loader || !inventory->packages.count ||
        !has_any_fault(arena, examiner, judgements) || is_for_windows(inventory) ||
        (!inventory->archive_info.lock &&
         (!inventory->is_environment || inventory->archive_info.kind)))
        return NULL;

    Problem problem = problem_of(arena, examiner, inventory);
    FixPlan plan;
    TRY(plan_offline(&problem, facts_lab(&problem, examiner, inventory), judgements, &plan));
    give_plan_as_fix(&problem, &plan, judgements);
    return NULL;
}

static const Fix *marked_for_list(Arena *arena, const Fix *fix)
{
    if (!fix)
        return NULL;
    Fix marked = *fix;
    marked.is_for_list = true;
    marked.then = marked_for_list(arena, fix->then);
    marked.otherwise = marked_for_list(arena, fix->otherwise);
    return fix_new(arena, marked);
}

static void word_for_list(Arena *arena, Judgements *judgements)
{
    EACH (judgement, judgements)
        if (judgement->inventory->archive_info.lock)
            EACH (finding, &judgement->findings)
                finding->fix = marked_for_list(arena, finding->fix);
}

const Error *advise_plans(Arena *arena, const Examiner *examiner, Judgements *judgements)
{
    for (size_t start = 0, end; start < judgements->count; start = end) {
        Judgement *first = &judgements->items[start];
        for (end = start;
             end < judgements->count && judgements->items[end].inventory == first->inventory;)
            end++;
        TRY(advise_plan(arena, examiner, &(Judgements){first, end - start}));
    }
    word_for_list(arena, judgements);
    return NULL;
}
