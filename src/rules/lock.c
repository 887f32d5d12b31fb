#include "rules/lock.h"

#include "model/lock.h"
#include "rules/declared.h"

enum { MAX_NAMED = 6 };

static void report_unread_wheels(const RuleContext *context, const LockInfo *lock, Outcome *outcome)
{
    Arena *arena = context->arena;
    Strings names = {0};
    uint64_t bytes = 0;
    size_t without_size = 0;
    EACH (item, &lock->unknown) {
        const LockedPackage *package = *item;
        if (package->why_unknown)
            continue;
        PUSH(arena, &names, locked_label(arena, package));
        bytes += package->wheel ? MIN(package->wheel->size, UINT64_MAX >> 16) : 0;
        without_size += !package->wheel || !package->wheel->size;
    }
    if (!names.count)
        return;
    Finding *finding =
        report(context, outcome, RULE_WHEEL_UNKNOWN, VERDICT_UNKNOWN, NULL,
               "%s may use a GPU, and %s not been read", str_join_some(arena, &names, MAX_NAMED),
               names.count == 1 ? "has" : "have");
    finding->symptom = NULL;
    const char *size = bytes ? str_format(arena, " (%s%.1f MB)", without_size ? "more than " : "",
                                          MAX((double)bytes / 1e6, 0.1))
                             : " (the list gives no sizes)";
    finding->fix = fix_advice(arena, "give --download, to fetch %s%s and keep the facts",
                              str_counted(arena, names.count, "wheel"), size);
    if (names.count > MAX_NAMED)
        add_evidence(context, finding, "all", str_join(arena, &names, ", "));
}

void judge_lock(const RuleContext *context, const Inventory *inventory, Outcome *outcome)
{
    const LockInfo *lock = inventory->archive_info.lock;
    if (!lock)
        return;
    Arena *arena = context->arena;
    judge_declared_builds(context, inventory, outcome);
    report_unread_wheels(context, lock, outcome);
    EACH (package, &lock->unknown) {
        if (!(*package)->why_unknown)
            continue;
        Finding *finding = report(context, outcome, RULE_WHEEL_UNKNOWN, VERDICT_UNKNOWN, NULL,
                                  "%s %s, and may use a GPU", locked_label(arena, *package),
                                  (*package)->why_unknown);
        PUSH(arena, &finding->files, (*package)->name); // for a waiver to match
        finding->symptom = NULL;
        finding->fix =
            fix_advice(context->arena, "check its wheel, or the environment once it is installed");
    }
    if (!lock->vendor_libraries.count || lock->unknown.count)
        return;
    Finding *finding = report(context, outcome, RULE_LIBRARY_MISSING, VERDICT_UNKNOWN, NULL,
                              "no wheel brings %s, and a lock cannot tell what the system has",
                              str_join_some(arena, &lock->vendor_libraries, MAX_NAMED));
    finding->fix = fix_advice(
        context->arena, "add the vendor's wheels to the lock, or check the installed environment");
}
