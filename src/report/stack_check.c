// `check --for`, as text and as JSON with the keys of `check`.
#include "report/finding.h"
#include "report/report.h"

static const char *stack_label(Arena *arena, Stack stack)
{
    Strings parts = {0};
    if (stack.cuda.count)
        PUSH(arena, &parts, str_format(arena, "CUDA %s", version_text(arena, stack.cuda)));
    if (stack.cudnn.count)
        PUSH(arena, &parts, str_format(arena, "cuDNN %s", version_text(arena, stack.cudnn)));
    return str_join(arena, &parts, " and ");
}

void write_stack_checks(Page *page, const StackChecks *checks)
{
    EACH (check, checks) {
        bool is_free = check->verdict == VERDICT_RUNS && !check->dependencies.known.count;
        page_verdict(page, check->verdict);
        page_line(page, " with %s: %s%s", stack_label(page->arena, check->stack), check->input,
                  is_free ? " (nothing ties it to a CUDA or cuDNN)" : "");
    }
    EACH (check, checks)
        EACH (finding, &check->findings)
            write_finding(page, finding, checks->count > 1 ? check->input : NULL);
}

void put_stack_checks(Json document, const StackChecks *checks)
{
    static const char *const machine_keys[] = {"machine", "driver", "cuda", "min_driver"};
    Verdict worst = VERDICT_RUNS;
    EACH (check, checks)
        worst = MAX(worst, check->verdict);
    put_string(document, "verdict", verdict_name(worst));
    Json results = put_list(document, "results");
    EACH (check, checks) {
        Json result = put_object(results, NULL);
        put_string(result, "input", check->input);
        EACH_ROW (key, machine_keys)
            put_string(result, *key, NULL);
        Json gpu = put_object(result, "gpu");
        put_string(gpu, "name", NULL);
        put_string(gpu, "arch", NULL);
        put_string(result, "verdict", verdict_name(check->verdict));
        put_list(result, "packages");
        put_list(result, "requirements");
        put_findings(result, &check->findings);
    }
}
