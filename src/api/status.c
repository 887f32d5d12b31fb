// Verdicts as numbers, and what passes. Both are read from a result's document.
#include "api/call.h"
#include "model/check_report.h"

_Static_assert(GPUVET_VERDICT_FAILS == GPUVET_VERDICT_RUNS + VERDICT_FAILS, "the same order");

const char *gpuvet_verdict_name(gpuvet_verdict verdict)
{
    if (verdict < GPUVET_VERDICT_RUNS || verdict > GPUVET_VERDICT_FAILS)
        return NULL;
    return verdict_name((Verdict)(verdict - GPUVET_VERDICT_RUNS));
}

gpuvet_verdict gpuvet_value_verdict(const gpuvet_value *value)
{
    const gpuvet_value *member = gpuvet_value_member(value, "verdict");
    const char *name = gpuvet_value_string(member ? member : value);
    for (gpuvet_verdict verdict = GPUVET_VERDICT_RUNS; verdict <= GPUVET_VERDICT_FAILS; verdict++)
        if (str_equal(name, gpuvet_verdict_name(verdict)))
            return verdict;
    return GPUVET_VERDICT_NONE;
}

gpuvet_verdict gpuvet_result_verdict(const gpuvet_result *result)
{
    return gpuvet_value_verdict(gpuvet_result_root(result));
}

// A failure outranks an unknown result, even if the failure is only `jit` under --fail-on.
static gpuvet_status status_of_results(const gpuvet_value *results, bool fails_on_jit)
{
    gpuvet_status status = GPUVET_STATUS_PASSES;
    for (size_t i = 0; i < gpuvet_value_count(results); i++) {
        gpuvet_verdict verdict = gpuvet_value_verdict(gpuvet_value_item(results, i));
        if (verdict == GPUVET_VERDICT_UNKNOWN)
            status = GPUVET_STATUS_UNKNOWN;
        else if (!verdict_passes((Verdict)(verdict - GPUVET_VERDICT_RUNS), fails_on_jit))
            return GPUVET_STATUS_FAILS;
    }
    return status;
}

static bool has_problem(const gpuvet_value *root)
{
    const gpuvet_value *device = gpuvet_value_item(gpuvet_value_member(root, "devices"), 0);
    const gpuvet_value *picks = gpuvet_value_member(root, "picks");
    return gpuvet_value_integer(gpuvet_value_member(root, "status")) ||
           (picks && !gpuvet_value_count(picks)) ||
           gpuvet_value_integer(gpuvet_value_member(root, "support_lost")) ||
           gpuvet_value_count(gpuvet_value_member(root, "missing")) ||
           gpuvet_value_count(gpuvet_value_member(root, "differences")) ||
           str_equal(gpuvet_value_string(gpuvet_value_member(device, "type")), "UNKNOWN");
}

gpuvet_status gpuvet_result_status(const gpuvet_result *result)
{
    const gpuvet_value *root = gpuvet_result_root(result);
    if (!root)
        return GPUVET_STATUS_ERROR;
    const char *outcome = gpuvet_value_string(gpuvet_value_member(root, "outcome"));
    if (has_problem(root) || str_equal(outcome, "no-plan"))
        return GPUVET_STATUS_FAILS;
    if (gpuvet_value_count(gpuvet_value_member(root, "undecided")) || str_equal(outcome, "unknown"))
        return GPUVET_STATUS_UNKNOWN;
    return status_of_results(gpuvet_value_member(root, "results"), result->fails_on_jit);
}
