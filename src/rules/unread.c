// Findings for the files of a folder that could not be read.
#include "rules/rules.h"

#include "rules/lock.h"

static Verdict effect_of(const Inventory *inventory, const UnreadFile *file)
{
    if (file->is_unused)
        return VERDICT_RUNS;
    if (file->error->code == ERROR_DAMAGED || file->error->code == ERROR_UNKNOWN_KIND)
        return VERDICT_FAILS;
    if (file->is_image)
        return VERDICT_UNKNOWN;
    // If other GPU code was read, a file for another system or a dangling link leaves the verdict
    // alone.
    bool is_harmless = file->is_dangling_link || file->error->code == ERROR_UNSUPPORTED;
    return is_harmless && inventory->entry_points.count ? VERDICT_RUNS : VERDICT_UNKNOWN;
}

static bool is_a_load_fault(const Inventory *inventory, const UnreadFile *file)
{
    EACH (entry, &inventory->entry_points)
        EACH (fault, &entry->faults)
            if ((*fault)->kind == FAULT_DAMAGED &&
                (str_equal((*fault)->bad_file->name, file->name) ||
                 str_equal((*fault)->bad_file->path, file->path)) &&
                (file->is_unused || entry->request->need == NEED_ESSENTIAL))
                return true;
    return false;
}

static Finding *report_unknown(const RuleContext *context, Outcome *outcome, const char *message,
                               const char *fix)
{
    Finding *finding =
        report(context, outcome, RULE_FILE_DAMAGED, VERDICT_UNKNOWN, NULL, "%s", message);
    finding->is_unread = true;
    finding->symptom = NULL;
    finding->fix = fix_from_text(context->arena, fix);
    return finding;
}

static void report_file(const RuleContext *context, const UnreadFile *file, Verdict effect,
                        Outcome *outcome)
{
    Arena *arena = context->arena;
    Finding *finding =
        report(context, outcome, RULE_FILE_DAMAGED, effect, NULL, "%s: %s", file->name,
               file->is_dangling_link ? "is a link that leads nowhere" : file->error->message);
    finding->path = file->path;
    finding->is_unread = effect == VERDICT_UNKNOWN;
    PUSH(arena, &finding->files, file->name);
    if (effect == VERDICT_FAILS)
        return;
    finding->symptom = NULL;
    finding->fix =
        fix_advice(context->arena,
                   "it was not judged; if the program needs it, make it readable and check again");
    if (file->is_packed) {
        finding->cause = "packed";
        finding->fix = fix_advice(arena, "it was not judged; name it: gpuvet check %s",
                                  str_shell_word(arena, file->path));
    } else if (file->is_unsaved) {
        finding->fix = fix_advice(arena, "save the folder's facts again, with `gpuvet facts`");
    } else if (file->error->code == ERROR_UNSUPPORTED) {
        finding->cause = "unsupported";
        finding->fix = fix_nothing(
            context->arena, "it was not judged; nothing, unless the program needs it on Linux");
    }
}

void judge_unread_files(const RuleContext *context, const Inventory *inventory, Outcome *outcome)
{
    if (inventory->failure) {
        report_unknown(context, outcome, inventory->failure->message,
                       "nothing was judged; check again when the file system answers");
        return;
    }
    judge_lock(context, inventory, outcome);
    EACH (file, &inventory->unread)
        if (!is_a_load_fault(inventory, file))
            report_file(context, file, effect_of(inventory, file), outcome);
}

void list_unread_files(const RuleContext *context, const Inventory *inventory, Outcome *outcome)
{
    judge_unread_files(context, inventory, outcome);
    EACH (file, &inventory->unread)
        if (!inventory->failure && is_a_load_fault(inventory, file))
            report_file(context, file, VERDICT_FAILS, outcome);
}

static bool is_read(const EntryPoint *entry)
{
    EACH (fault, &entry->faults)
        if ((*fault)->kind == FAULT_DAMAGED && (*fault)->bad_file == entry->request->binary)
            return false;
    return !entry->request->is_whole_package;
}

bool judge_waived_damage(const RuleContext *context, const Inventory *inventory, Outcome *outcome)
{
    bool is_waived = false;
    EACH (finding, &outcome->findings)
        is_waived |= finding->rule == RULE_FILE_DAMAGED && finding->ignored &&
                     finding->effect != VERDICT_RUNS;
    EACH (entry, &inventory->entry_points)
        is_waived &= !entry->request->uses_gpu || !is_read(entry);
    if (is_waived)
        report_unknown(
            context, outcome,
            str_format(context->arena, "no GPU file of %s could be read", inventory->input),
            "replace the damaged files, and check again");
    return is_waived;
}
