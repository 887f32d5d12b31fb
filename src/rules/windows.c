// Reports what cannot be decided about Windows files.
#include "rules/rules.h"

enum { MAX_NAMED_DLLS = 4 };

static void judge_dll_searches(const RuleContext *context, const Requirements *searches,
                               Outcome *outcome)
{
    Strings names = {0};
    EACH (search, searches)
        PUSH(context->arena, &names, search->library);
    if (!names.count)
        return;
    const Binary *user = searches->items[0].user;
    Finding *finding = report(context, outcome, RULE_LIBRARY_MISSING, VERDICT_UNKNOWN, user,
                              "cannot tell whether Windows will find %s, or which copy",
                              str_join_some(context->arena, &names, MAX_NAMED_DLLS));
    finding->symptom = "\"DLL load failed\", if it does not";
    finding->fix = fix_advice(
        context->arena,
        "pass --no-deps to judge the files alone, or check a folder that has the DLLs too");
}

// Under WSL the GPU and the driver are those of Windows.
static void judge_system(const RuleContext *context, const Inventory *inventory, Outcome *outcome)
{
    const Machine *machine = context->machine;
    if (!machine->is_live || machine->gpus_are_named || machine->platform == PLATFORM_WSL)
        return;
    EACH (entry, &inventory->entry_points) {
        if (!entry->request->binary->is_windows || entry->request->need != NEED_ESSENTIAL)
            continue;
        Finding *finding =
            report(context, outcome, RULE_WRONG_CPU, VERDICT_UNKNOWN, entry->request->binary,
                   "%s is built for Windows, and this machine runs Linux",
                   subject_of(context, entry->request->binary));
        finding->symptom = NULL;
        finding->fix = fix_advice(
            context->arena,
            "install its Linux build; or name the Windows machine with --gpu and --driver");
        return;
    }
}

void judge_windows_files(const RuleContext *context, const Inventory *inventory, Outcome *outcome)
{
    judge_dll_searches(context, &inventory->dll_searches, outcome);
    judge_system(context, inventory, outcome);
}
