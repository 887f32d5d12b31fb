#include "model/finding.h"

const char *verdict_name(Verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_RUNS] = "runs",       [VERDICT_JIT] = "jit",
        [VERDICT_UNKNOWN] = "unknown", [VERDICT_CPU_ONLY] = "cpu-only",
        [VERDICT_PARTIAL] = "partial", [VERDICT_FAILS] = "fails",
    };
    return names[verdict];
}

const char *severity_name(Severity severity)
{
    static const char *const names[] = {
        [SEVERITY_NOTE] = "note",
        [SEVERITY_WARNING] = "warning",
        [SEVERITY_ERROR] = "error",
    };
    return names[severity];
}

bool package_is_uncounted(const Judgement *judgement, const PackageVerdict *line)
{
    return line->verdict > (line->is_dependency ? VERDICT_RUNS : judgement->verdict);
}

Verdict worst_verdict(const Judgements *judgements)
{
    Verdict worst = VERDICT_RUNS;
    EACH (judgement, judgements)
        worst = MAX(worst, judgement->verdict);
    return worst;
}

void floor_raise(Floor *floor, Floor other)
{
    if (version_compare(other.version, floor->version) > 0)
        *floor = other;
}
