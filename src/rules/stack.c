// Whether a library goes with a given CUDA and cuDNN.
#include "base/path.h"
#include "rules/judge.h"
#include "tables/components.h"

static void add_finding(Arena *arena, StackCheck *check, const char *file, Finding finding)
{
    finding.rule = RULE_LIBRARY_MISSING;
    finding.severity = finding.effect == VERDICT_FAILS ? SEVERITY_ERROR : SEVERITY_WARNING;
    finding.path = file;
    PUSH(arena, &finding.files, file);
    PUSH(arena, &check->findings, finding);
}

static void add_misfit(Arena *arena, StackCheck *check, const Tie *tie)
{
    const char *title = component_info(tie->component)->title;
    const char *own = tie_text(arena, tie);
    const char *asked = version_text(arena, stack_version(check->stack, tie->component));
    Finding finding = {
        .effect = VERDICT_FAILS,
        .message = str_format(arena, "%s is built for %s %s, and %s was asked for",
                              path_name(tie->file), title, own, asked),
        .fix =
            fix_advice(arena, "use a build for %s %s, or install %s %s", title, asked, title, own),
    };
    if (tie->soname) {
        PUSH(arena, &finding.evidence, {"links", tie->soname});
        finding.symptom =
            str_format(arena, "\"%s: cannot open shared object file: No such file or directory\"",
                       tie->soname);
    }
    add_finding(arena, check, tie->file, finding);
}

static void add_doubts(Arena *arena, StackCheck *check)
{
    const CudaDependencies *dependencies = &check->dependencies;
    if (dependencies->unread.count)
        add_finding(
            arena, check, check->input,
            (Finding){.effect = VERDICT_UNKNOWN,
                      .message = str_format(
                          arena, "what %s links is not known, because it is missing or damaged",
                          str_join_some(arena, &dependencies->unread, 3)),
                      .fix =
                          fix_advice(arena, "put its folder on LD_LIBRARY_PATH, and check again")});
    EACH (link, &dependencies->unversioned)
        if (stack_version(check->stack, link->component).count)
            add_finding(
                arena, check, link->file,
                (Finding){.effect = VERDICT_UNKNOWN,
                          .message = str_format(arena, "%s links %s, and nothing shows its version",
                                                path_name(link->file), link->soname),
                          .fix = fix_advice(
                              arena, "put the copy that it was built with on LD_LIBRARY_PATH, and "
                                     "check again")});
    if (dependencies->unknown_runtime && check->stack.cuda.count)
        add_finding(arena, check, dependencies->unknown_runtime,
                    (Finding){.effect = VERDICT_UNKNOWN,
                              .message = "the version of its static CUDA runtime does not show",
                              .fix = fix_advice(arena, "look up which CUDA it was built with")});
}

StackCheck judge_stack(Arena *arena, const char *input, const CudaDependencies *dependencies,
                       Stack stack, const Waivers *waivers)
{
    StackCheck check = {input, stack, *dependencies, .verdict = VERDICT_RUNS};
    bool is_reported[COMPONENT_COUNT] = {0};
    EACH (tie, &dependencies->known)
        if (!tie_fits(tie, stack) && !is_reported[tie->component]) {
            is_reported[tie->component] = true;
            add_misfit(arena, &check, tie);
        }
    if (dependencies->is_for_rocm)
        add_finding(arena, &check, input,
                    (Finding){.effect = VERDICT_FAILS,
                              .message = str_format(arena, "%s is built for ROCm, not for CUDA",
                                                    path_name(input)),
                              .fix = fix_advice(arena, "use its CUDA build")});
    if (apply_waivers(waivers, &check.findings) == VERDICT_RUNS)
        add_doubts(arena, &check);
    check.verdict = apply_waivers(waivers, &check.findings);
    return check;
}

void add_stack_findings(Arena *arena, const StackChecks *checks, Judgements *judgements)
{
    EACH (judgement, judgements) {
        const StackCheck *own = NULL;
        EACH (check, checks)
            own = str_equal(check->input, judgement->inventory->input) ? check : own;
        if (!own)
            continue;
        Findings both = {0};
        for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
            const Findings *lists[] = {&own->findings, &judgement->findings};
            EACH_ROW (list, lists)
                EACH (finding, *list)
                    if ((int)finding->severity == severity)
                        PUSH(arena, &both, *finding);
        }
        judgement->findings = both;
        judgement->verdict = MAX(judgement->verdict, own->verdict);
    }
}
