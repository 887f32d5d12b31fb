// Judges again with the driver that a fix names, so that the advice is known to work.
#include "rules/judge.h"
#include "tables/archs.h"
#include "tables/cuda_releases.h"
#include "tables/tables.h"

static bool fails_verdict(const Finding *finding)
{
    return !finding->ignored && finding->effect > VERDICT_JIT;
}

// The finding that asks for the newest driver, among those that fail the verdict. NULL if none
// asks.
static const Finding *most_demanding(const Findings *findings)
{
    const Finding *most = NULL;
    EACH (finding, findings)
        if (fails_verdict(finding) && fix_driver(finding->fix).count &&
            (!most || version_compare(fix_driver(finding->fix), fix_driver(most->fix)) > 0))
            most = finding;
    return most;
}

static Judgement judge_with(Arena *arena, const Policy *policy, const Judgement *judgement,
                            Version driver)
{
    Machine *machine = arena_copy(arena, judgement->machine, sizeof *machine);
    machine->driver = driver_of_version(driver);
    machine->driver.jit = judgement->machine->driver.jit;
    machine->driver_is_minimum = false;
    Policy trial = *policy; // a copy, so that the trial does not mark the user's waivers as used
    trial.waivers = (Waivers){0};
    APPEND(arena, &trial.waivers, &policy->waivers);
    return judge(arena, &trial, judgement->inventory, machine, judgement->place);
}

// An error that appears only with the newer driver, and that no driver ends. NULL if there is none.
static const Finding *new_error(const Judgement *before, const Judgement *after)
{
    bool had_rule[RULE_COUNT] = {0};
    EACH (finding, &before->findings)
        had_rule[finding->rule] |= fails_verdict(finding) && !fix_driver(finding->fix).count;
    EACH (finding, &after->findings)
        if (fails_verdict(finding) && finding->severity == SEVERITY_ERROR &&
            !had_rule[finding->rule])
            return finding;
    return NULL;
}

// The cuda-compat package that would do instead of a new driver. An image would have to be rebuilt
// with it, so none is offered there.
static const CompatPackage *compat_for(const Judgement *judgement, Version needed)
{
    if (!machine_takes_compat(judgement->machine, &judgement->gpu) ||
        judgement->inventory->archive_info.kind == ARCHIVE_KIND_IMAGE)
        return NULL;
    EACH (entry, &judgement->inventory->entry_points)
        if (entry->request->binary->is_windows && entry->request->need == NEED_ESSENTIAL)
            return NULL;
    return compat_package_for(judgement->driver.version.part[0], needed,
                              arch_info(judgement->gpu.arch)->last_branch);
}

typedef struct {
    Version driver;
    const char *why;       // the message of the finding that asks for it
    const char *remaining; // the message of an error that remains with that driver; may be NULL
} Advice;

static Advice find_driver(Arena *arena, const Policy *policy, const Judgement *judgement,
                          const Finding *first)
{
    Advice advice = {0};
    for (const Finding *next = first;
         next && version_compare(fix_driver(next->fix), advice.driver) > 0;) {
        advice = (Advice){fix_driver(next->fix), next->message};
        Judgement after = judge_with(arena, policy, judgement, advice.driver);
        const Finding *remaining = new_error(judgement, &after);
        advice.remaining = remaining ? remaining->message : NULL;
        next = most_demanding(&after.findings);
    }
    return advice;
}

void complete_driver_advice(Arena *arena, const Policy *policy, Judgement *judgement)
{
    const Finding *first = most_demanding(&judgement->findings);
    if (!first)
        return;
    Advice advice = find_driver(arena, policy, judgement, first);
    const CompatPackage *compat = compat_for(judgement, advice.driver);
    EACH (finding, &judgement->findings) {
        Version asked = fix_driver(finding->fix);
        int order = version_compare(asked, advice.driver);
        if (!asked.count || order > 0)
            continue;
        if (order < 0)
            PUSH(arena, &finding->evidence, {"next", advice.why});
        if (advice.remaining)
            PUSH(arena, &finding->evidence, {"then", advice.remaining});
        finding->fix = fix_new(arena, (Fix){FIX_DRIVER, .version = advice.driver,
                                            .compat = compat ? compat->cuda : (Version){0},
                                            .otherwise = finding->fix->otherwise});
    }
}
