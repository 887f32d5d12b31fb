// Chooses the winners among the copies, and says why each other copy lost.
#include "find/steps.h"
#include "tables/components.h"

typedef struct {
    Arena *arena;
    const FindRequest *request;
    Discovery *discovery;
} Choice;

// A set of winners, built around one CUDA and one cuDNN.
typedef struct {
    Stack stack;
    const Install *winners[COMPONENT_COUNT];
} Set;

static const char *fault_of(const Choice *choice, const Install *install)
{
    const FindRequest *request = choice->request;
    const ComponentInfo *info = component_info(install->component);
    EACH (condition, &request->conditions)
        if (condition->component == install->component &&
            !condition_holds(condition, install->version))
            return str_format(choice->arena, "%s%s was asked for",
                              install->version.count < condition->version.count
                                  ? "its exact version does not show, and "
                                  : "",
                              condition->text);
    if (request->as_tensorflow && *info->headers && !install->include_dir)
        return install->remark ? install->remark : "has no headers";
    return NULL;
}

static bool goes_before(const Choice *choice, const Install *a, const Install *b)
{
    Stack asked = choice->request->stack;
    int newer = version_compare(a->version, b->version);
    if (a->is_preferred != b->is_preferred)
        return a->is_preferred;
    // Asked for CUDA 12.4, take that before 12.9, though both fit.
    bool a_is_asked = version_compare_shared(a->version, asked.cuda) == 0;
    if (a->component == COMPONENT_CUDA &&
        a_is_asked != (version_compare_shared(b->version, asked.cuda) == 0))
        return a_is_asked;
    if (newer && (asked.cuda.count || asked.cudnn.count) && a->component != COMPONENT_DRIVER)
        return newer > 0;
    return a->rank != b->rank ? a->rank < b->rank : newer > 0;
}

// An insertion sort, which keeps equals in the order in which they were found.
static void sort_copies(const Choice *choice, Installs *copies)
{
    for (size_t i = 1; i < copies->count; i++)
        for (size_t at = i; at && goes_before(choice, copies->items[at], copies->items[at - 1]);
             at--) {
            Install *earlier = copies->items[at - 1];
            copies->items[at - 1] = copies->items[at];
            copies->items[at] = earlier;
        }
}

static bool fits(const Install *install, Stack stack)
{
    return !install->fault && !first_misfit(&install->dependencies, stack);
}

// A part of the toolkit comes from the chosen CUDA's own install if that has it.
static const Install *best_fit(const Choice *choice, Component component, const Set *set)
{
    const Install *cuda = set->winners[COMPONENT_CUDA], *best = NULL;
    bool stays_home =
        cuda && component_info(component)->in_toolkit &&
        (choice->request->named[COMPONENT_CUDA] || !choice->request->stack.cuda.count);
    EACH (copy, &choice->discovery->copies[component]) {
        if (!fits(*copy, set->stack))
            continue;
        if (!stays_home || (*copy)->is_preferred || str_equal((*copy)->home, cuda->home))
            return *copy;
        best = best ? best : *copy;
    }
    return best;
}

static Set build_set(const Choice *choice, const Install *cuda, Version cuda_version,
                     const Install *cudnn)
{
    Set set = {{cuda_version, cudnn ? cudnn->version : choice->request->stack.cudnn},
               {[COMPONENT_CUDA] = cuda, [COMPONENT_CUDNN] = cudnn}};
    EACH_COMPONENT (component)
        if (component != COMPONENT_CUDA && component != COMPONENT_CUDNN)
            set.winners[component] = best_fit(choice, component, &set);
    return set;
}

// The first copy that could win, whatever the others are.
static const Install *first_viable(const Choice *choice, Component component)
{
    EACH (copy, &choice->discovery->copies[component])
        if (fits(*copy, choice->request->stack))
            return *copy;
    return NULL;
}

// Whether a complete set must have this component: it was named or, with nothing named, a usable
// copy is installed.
static bool is_due(const Choice *choice, Component component)
{
    return request_names_any(choice->request) ? choice->request->named[component]
                                              : first_viable(choice, component) != NULL;
}

typedef struct {
    bool due[COMPONENT_COUNT];
    const Install *set_by_user[COMPONENT_COUNT]; // the first in order, if a setting names it
    Set best;
    size_t lowest_cost;
} Contest;

// Scores a set. A missing component is worst, then having no CUDA, then overruling a setting. Among
// equal costs the earlier set wins.
static void enter(Contest *contest, Set set)
{
    enum { OVERRULED = 1, NO_CUDA = COMPONENT_COUNT, GAP = 2 * COMPONENT_COUNT };
    size_t cost = set.winners[COMPONENT_CUDA] ? 0 : NO_CUDA;
    EACH_COMPONENT (component) {
        const Install *winner = set.winners[component], *named = contest->set_by_user[component];
        if (contest->due[component])
            cost += !winner ? GAP : named && named->rank != winner->rank ? OVERRULED : 0;
        // A toolkit library from another release fits, but one from the chosen CUDA's own install
        // is better.
        const Install *cuda = set.winners[COMPONENT_CUDA];
        if (contest->due[component] && winner && cuda && component_info(component)->in_toolkit &&
            !winner->is_preferred)
            cost += str_equal(winner->home, cuda->home) ? 0 : OVERRULED;
    }
    if (cost < contest->lowest_cost) {
        contest->best = set;
        contest->lowest_cost = cost;
    }
}

static void try_cuda(const Choice *choice, Contest *contest, const Install *cuda, Version version)
{
    Stack stack = {version, choice->request->stack.cudnn};
    EACH (cudnn, &choice->discovery->copies[COMPONENT_CUDNN])
        if (contest->lowest_cost && fits(*cudnn, stack))
            enter(contest, build_set(choice, cuda, version, *cudnn));
    if (contest->lowest_cost)
        enter(contest, build_set(choice, cuda, version, NULL));
}

// With no CUDA installed that suits them, the libraries must still agree with each other.
static void try_without_cuda(const Choice *choice, Contest *contest)
{
    Version asked = choice->request->stack.cuda;
    EACH_COMPONENT (component)
        EACH (copy, &choice->discovery->copies[component]) {
            Version built_for = tied_version(&(*copy)->dependencies, COMPONENT_CUDA);
            if (!asked.count && contest->due[component] && !(*copy)->fault && built_for.count)
                try_cuda(choice, contest, NULL, built_for);
        }
    if (asked.count || contest->lowest_cost == SIZE_MAX)
        try_cuda(choice, contest, NULL, asked);
}

static Set best_set(const Choice *choice)
{
    Contest contest = {.lowest_cost = SIZE_MAX};
    EACH_COMPONENT (component) {
        const Install *first = first_viable(choice, component);
        bool follows_cuda = component != COMPONENT_CUDA && component_info(component)->in_toolkit;
        contest.due[component] = is_due(choice, component);
        contest.set_by_user[component] =
            first && first->is_explicit && !follows_cuda ? first : NULL;
    }
    EACH (cuda, &choice->discovery->copies[COMPONENT_CUDA]) {
        if (!fits(*cuda, choice->request->stack))
            continue;
        try_cuda(choice, &contest, *cuda, (*cuda)->version);
        // With nothing named, keep the CUDA that a setting chose, even if some library does not fit
        // it.
        if ((*cuda)->is_explicit && !request_names_any(choice->request))
            break;
    }
    if (!contest.due[COMPONENT_CUDA] || contest.lowest_cost == SIZE_MAX)
        try_without_cuda(choice, &contest);
    return contest.best;
}

static const char *misfit_reason(const Choice *choice, const Tie *tie, Stack chosen)
{
    Arena *arena = choice->arena;
    bool was_asked = !tie_fits(tie, choice->request->stack);
    Version wanted = stack_version(was_asked ? choice->request->stack : chosen, tie->component);
    EACH (condition, &choice->request->conditions)
        if (condition->component == tie->component && !condition->below && !condition->above &&
            version_compare_shared(condition->version, tie->version) != 0) {
            wanted = condition->version;
            was_asked = true;
        }
    return str_format(arena, "built for %s %s, and %s was %s",
                      component_info(tie->component)->title, tie_text(arena, tie),
                      version_text(arena, wanted), was_asked ? "asked for" : "chosen");
}

static const char *reason_of(const Choice *choice, const Set *set, const Install *install,
                             bool is_before_winner)
{
    Component component = install->component;
    Stack stack = component == COMPONENT_CUDA ? choice->request->stack : set->stack;
    if (component == COMPONENT_CUDNN)
        stack.cudnn = choice->request->stack.cudnn;
    const Tie *misfit = first_misfit(&install->dependencies, stack);
    if (install->fault)
        return install->fault;
    if (misfit)
        return misfit_reason(choice, misfit, stack);
    if (!is_before_winner)
        return "another copy comes first";
    return component == COMPONENT_CUDA || component == COMPONENT_CUDNN
               ? "the other winners do not fit it"
               : "the chosen CUDA has its own";
}

static void note_gap(const Choice *choice, const Set *set, Component component)
{
    Arena *arena = choice->arena;
    Discovery *discovery = choice->discovery;
    const char *title = component_info(component)->title;
    const char *message = str_format(
        arena, discovery->copies[component].count ? "no copy of %s fits" : "%s was not found",
        title);
    if (choice->request->named[component])
        PUSH(arena, &discovery->misses, {component, message});
    if (first_viable(choice, component) && is_due(choice, component))
        PUSH(arena, &discovery->conflicts,
             str_format(arena, "%s the rest of the set%s%s", message,
                        set->stack.cuda.count ? ", which is for CUDA " : "",
                        set->stack.cuda.count ? version_text(arena, set->stack.cuda) : ""));
}

// Tells the user when a setting was overruled.
static void note_overruled(const Choice *choice, const Set *set, Component component)
{
    const Install *first = first_viable(choice, component), *winner = set->winners[component];
    bool follows_cuda = component != COMPONENT_CUDA && component_info(component)->in_toolkit;
    if (first && first->is_explicit && !follows_cuda && first->rank != winner->rank &&
        is_due(choice, component))
        PUSH(choice->arena, &choice->discovery->conflicts,
             str_format(choice->arena, "your settings name the %s in %s, but %s",
                        component_info(component)->title, first->home, first->reason));
}

void choose_winners(Arena *arena, const FindRequest *request, Discovery *discovery)
{
    Choice choice = {arena, request, discovery};
    EACH_COMPONENT (component) {
        sort_copies(&choice, &discovery->copies[component]);
        EACH (copy, &discovery->copies[component])
            (*copy)->fault = (*copy)->fault ? (*copy)->fault : fault_of(&choice, *copy);
    }
    Set set = best_set(&choice);
    EACH_COMPONENT (component) {
        bool is_before_winner = true;
        discovery->winners[component] = set.winners[component];
        EACH (copy, &discovery->copies[component]) {
            is_before_winner &= *copy != set.winners[component];
            if (*copy != set.winners[component])
                (*copy)->reason = reason_of(&choice, &set, *copy, is_before_winner);
        }
        if (!set.winners[component])
            note_gap(&choice, &set, component);
        else
            note_overruled(&choice, &set, component);
    }
    if (!set.winners[COMPONENT_CUDA] && discovery->copies[COMPONENT_CUDA].count &&
        !request->named[COMPONENT_CUDA] && !request->stack.cuda.count && set.stack.cuda.count)
        PUSH(arena, &discovery->conflicts,
             str_format(arena, "the winners are built for CUDA %s, which was not found",
                        version_text(arena, set.stack.cuda)));
}
