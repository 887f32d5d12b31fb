// Lowers a finding's effect by how surely its file loads, and by whether its package counts.
#include "rules/rules.h"

static void add_reason(Arena *arena, Finding *finding, const char *reason)
{
    finding->message = str_format(arena, "%s; %s", finding->message, reason);
}

static void make_harmless(Finding *finding, Severity most)
{
    finding->effect = VERDICT_RUNS;
    finding->severity = MIN(finding->severity, most);
    finding->no_known_driver_helps = false;
}

void limit_to_need(Arena *arena, Finding *finding, Need need, const char *feature)
{
    bool was_error = finding->severity == SEVERITY_ERROR;
    if (need == NEED_ESSENTIAL)
        return;
    if (need == NEED_FEATURE)
        finding->effect = MIN(finding->effect, VERDICT_PARTIAL);
    else
        make_harmless(finding, need == NEED_OPTIONAL ? SEVERITY_WARNING : SEVERITY_NOTE);
    if (was_error && feature)
        add_reason(arena, finding, str_format(arena, "that is needed for %s", feature));
    else if (was_error)
        add_reason(arena, finding,
                   need == NEED_UNSEEN ? "nothing was seen to load that"
                                       : "only some features need that");
}

// Whether the finding asks nothing of a user who did not ask for the package. Nobody rebuilds
// vllm's nccl-extensions for one module that needs a newer GPU.
static bool is_minor_in_dependency(const Finding *finding)
{
    return finding->rule == RULE_COMPILER_UNREAD || finding->rule == RULE_NEEDS_JIT ||
           (finding->rule == RULE_NO_KERNEL_IMAGE && finding->effect != VERDICT_FAILS);
}

void limit_to_dependency(Arena *arena, Finding *finding, const Package *package)
{
    if (finding->severity == SEVERITY_ERROR)
        add_reason(
            arena, finding,
            str_format(arena, "nothing that was asked for is sure to import %s", package->name));
    make_harmless(finding, is_minor_in_dependency(finding) ? SEVERITY_NOTE : SEVERITY_WARNING);
}

void limit_to_note(Finding *finding)
{
    make_harmless(finding, SEVERITY_NOTE);
    static const Fix nothing = {FIX_NOTHING,
                                "nothing; its package uses this module only where it can"};
    finding->fix = &nothing;
}
