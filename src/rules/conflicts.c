// Rules for packages that disagree with each other, and for the failures that profiles record.
#include "rules/conflicts.h"

#include <string.h>

#include "base/path.h"
#include "rules/compilers.h"
#include "rules/rules.h"
#include "tables/libraries.h"

enum { MAX_NAMED = 6 };

static const char *installed_text(Arena *arena, const Conflict *conflict)
{
    if (!conflict->other)
        return "it is not installed";
    return str_format(arena, "%s is installed", package_label(arena, conflict->other));
}

// "torch 2.8.0" for an exact pin, and otherwise "torch>=2.8".
static const char *wanted_text(Arena *arena, const Conflict *conflict, bool as_release)
{
    const char *wanted = conflict->wanted;
    if (!as_release || !str_starts(wanted, "==") || strchr(wanted, ','))
        return str_format(arena, "%s%s", conflict->name, wanted);
    size_t length = strlen(wanted) - (str_ends(wanted, ".*") ? 4 : 2);
    return str_format(arena, "%s %.*s", conflict->name, (int)length, wanted + 2);
}

static const char *message_of(Arena *arena, const Package *package, const Conflict *conflict)
{
    const char *subject = package_label(arena, package);
    if (conflict->kind == CONFLICT_CUDA && conflict->other)
        return str_format(arena, "%s is built for CUDA %s, and %s for CUDA %s", subject,
                          conflict->wanted, package_label(arena, conflict->other),
                          version_text(arena, conflict->other->build.cuda));
    switch (conflict->kind) {
    case CONFLICT_NUMPY:
        return str_format(arena, "%s is built for NumPy 1, and %s", subject,
                          installed_text(arena, conflict));
    case CONFLICT_NO_VARIANT:
        return str_format(arena, "%s has no build for %s", subject, conflict->wanted);
    default:
        return str_format(arena, "%s %s %s, and %s", subject,
                          conflict->is_built_for ? "is built for" : "requires",
                          wanted_text(arena, conflict, conflict->is_built_for),
                          installed_text(arena, conflict));
    }
}

static const Fix *suggestion_for(Arena *arena, const Package *package, const Conflict *conflict)
{
    if (conflict->kind == CONFLICT_VERSION && !conflict->other)
        return fix_nothing(
            arena,
            str_format(
                arena,
                "nothing, if the other CUDA's build of %s serves; the two have the same files",
                conflict->name));
    if (conflict->kind == CONFLICT_CUDA)
        return fix_advice(arena, "install %s from the index that %s came from", package->name,
                          conflict->name);
    if (conflict->kind == CONFLICT_NO_VARIANT)
        return fix_new(arena,
                       (Fix){FIX_MOVE, str_format(arena, "has a build for %s", conflict->wanted),
                             package->installer, .package = package, .suits = conflict->other});
    return fix_move(arena, package, MOVE_EITHER_WAY, conflict->other);
}

// Installing does not replace a copy on PYTHONPATH, which Python would still import. So the fix
// first takes that copy off the path.
static const Fix *fix_of(Arena *arena, const Package *package, const Conflict *conflict)
{
    if (!conflict->mend.count)
        return suggestion_for(arena, package, conflict);
    const Fix *install = fix_install(arena, package->installer, &conflict->mend);
    const Package *moved =
        conflict->other && !conflict->other->build.framework ? conflict->other : package;
    return str_equal(moved->found_through, ON_PYTHON_PATH)
               ? fix_then(
                     arena,
                     fix_advice(arena, "take the folder that holds %s off PYTHONPATH", moved->name),
                     install)
               : install;
}

static void describe(const RuleContext *context, const Package *package, const Conflict *conflict,
                     Finding *finding)
{
    Arena *arena = context->arena;
    finding->message = message_of(arena, package, conflict);
    finding->fix = fix_of(arena, package, conflict);
    finding->package = package;
    if (conflict->offered.count)
        add_evidence(context, finding, "has", str_join(arena, &conflict->offered, ", "));
}

static void report_conflict(const RuleContext *context, const EntryPoint *entry,
                            const Conflict *conflict, Outcome *outcome)
{
    Finding *finding =
        report(context, outcome,
               conflict->kind == CONFLICT_NO_VARIANT ? RULE_NO_VARIANT : RULE_PACKAGE_MISMATCH,
               conflict->is_undecided ? VERDICT_UNKNOWN : VERDICT_FAILS,
               conflict->file ? conflict->file : entry->request->binary, "%s", "");
    bool is_of_file = conflict->kind == CONFLICT_NUMPY && conflict->file && conflict->file->package;
    describe(context, is_of_file ? conflict->file->package : entry->request->package, conflict,
             finding);
    if (conflict->is_undecided)
        add_evidence(context, finding, "why",
                     "C++ types change between minor releases, which can crash the import although "
                     "no symbol is missing");
    if (conflict->kind == CONFLICT_NUMPY)
        finding->symptom =
            "\"A module that was compiled using NumPy 1.x cannot be run in NumPy 2\"";
    else if (conflict->kind != CONFLICT_NO_VARIANT || conflict->symptom)
        finding->symptom = conflict->symptom;
    limit_to_need(context->arena, finding, conflict->need, conflict->feature);
}

// Many working environments break a pin, so all of a package's broken pins are one warning. Pins on
// vendors' libraries come last, as they are many and the loader checks those libraries anyway.
static void report_pins(const RuleContext *context, const EntryPoint *entry, const Conflicts *pins,
                        Outcome *outcome)
{
    Arena *arena = context->arena;
    Strings others = {0}, mend = {0};
    bool mends_all = true;
    EACH (pin, pins) {
        if (pin > pins->items)
            PUSH(arena, &others,
                 str_format(arena, "%s (%s)", wanted_text(arena, pin, false),
                            pin->other && pin->other->version ? pin->other->version : "absent"));
        mends_all &= pin->mend.count > 0;
        EACH (item, &pin->mend)
            strings_add_new(arena, &mend, *item);
    }
    Finding *finding = report(context, outcome, RULE_PACKAGE_MISMATCH, VERDICT_RUNS,
                              entry->request->binary, "%s", "");
    describe(context, entry->request->package, pins->items, finding);
    finding->symptom = NULL;
    if (mends_all)
        finding->fix = fix_install(arena, entry->request->package->installer, &mend);
    if (others.count)
        add_evidence(context, finding, "also", str_join_some(arena, &others, MAX_NAMED));
}

static bool is_pin(const Conflict *conflict)
{
    return conflict->kind == CONFLICT_VERSION && conflict->need == NEED_OPTIONAL;
}

void judge_conflicts(const RuleContext *context, const EntryPoint *entry, const Conflict *reported,
                     Outcome *outcome)
{
    Conflicts pins = {0};
    for (int last = 0; last <= 1; last++) {
        EACH (conflict, &entry->conflicts) {
            bool is_vendor_package = !conflict->other || package_profile(conflict->other)->role;
            // Skip the conflict that was already reported as the cause of a load fault.
            if (is_vendor_package != last || (reported && reported->other == conflict->other))
                continue;
            if (is_pin(conflict))
                PUSH(context->arena, &pins, *conflict);
            else if (conflict->need != NEED_UNSEEN)
                report_conflict(context, entry, conflict, outcome);
        }
    }
    if (pins.count)
        report_pins(context, entry, &pins, outcome);
}

bool conflict_explains(const Conflict *conflict, const LoadFault *fault)
{
    if (fault->kind == FAULT_SYMBOL)
        return !fault->culprit || fault->culprit->binary->package == conflict->other;
    return fault->kind == FAULT_MISSING && !fault->lost_by &&
           library_vendor(path_name(fault->name));
}

void blame_conflict(const RuleContext *context, const EntryPoint *entry, Outcome *outcome)
{
    if (!outcome->findings.count)
        return;
    Finding *finding = outcome->findings.items;
    outcome->findings.count = 1;
    finding->evidence = (__typeof__(finding->evidence)){0};
    if (finding->rule != RULE_SYMBOL_MISSING) // for that rule the symptom already says it
        add_evidence(context, finding, "so", finding->message);
    describe(context, entry->request->package, entry->built_for, finding);
    finding->cause = str_format(context->arena, "%s for %s", entry->request->package->name,
                                entry->built_for->name);
}

static bool has_machine_code(const Inventory *inventory, const Package *package, Arch arch)
{
    EACH (entry, &inventory->entry_points)
        EACH (file, &entry->loaded)
            if ((*file)->binary && (*file)->binary->package == package)
                EACH (set, &(*file)->binary->code_sets)
                    EACH (form, &set->forms)
                        if (form->target.kind == CODE_CUBIN &&
                            arch_major(form->target.arch) == arch_major(arch))
                            return true;
    return false;
}

static bool failure_applies(const RuleContext *context, const Inventory *inventory,
                            const EntryPoint *entry, const KnownFailure *failure)
{
    Arch arch = context->gpu.arch;
    return context->arch && arch_is_within(arch, failure->from_arch, failure->below_arch) &&
           !(failure->unless_built_for_it &&
             has_machine_code(inventory, entry->request->package, arch)) &&
           (!failure->with_tool ||
            uses_tool_there(context, inventory, entry, failure->with_tool)) &&
           (!failure->from_driver ||
            version_compare(context->driver.version, version_parse(failure->from_driver)) >= 0);
}

void judge_known_failures(const RuleContext *context, const Inventory *inventory,
                          const EntryPoint *entry, Outcome *outcome)
{
    Arena *arena = context->arena;
    const Package *package = entry->request->package;
    EACH (failure, &package_profile(package)->known_failures) {
        if (!failure_applies(context, inventory, entry, failure))
            continue;
        const char *where = failure->from_driver
                                ? str_format(arena, "from driver %s on", failure->from_driver)
                                : str_format(arena, "on %s", arch_name(arena, context->gpu.arch));
        Finding *finding =
            report(context, outcome, RULE_KNOWN_FAILURE, VERDICT_FAILS, entry->request->binary,
                   "%s, %s %s", where, package_label(arena, package), failure->message);
        finding->symptom = failure->symptom;
        const Fix *mend =
            failure->newer_mends
                ? fix_move(arena, package, MOVE_NEWER, NULL)
                : profile_install_fix(context, package->installer, &failure->install, (Version){0});
        finding->fix = fix_or(arena, mend, fix_from_text(arena, failure->fix));
        finding->no_known_driver_helps = !failure->from_driver;
        add_evidence(context, finding, "source", failure->source);
        // When any driver is allowed, the user can avoid this failure with an older driver.
        bool is_avoidable = failure->from_driver && !context->machine->driver.cuda.count;
        limit_to_need(arena, finding, is_avoidable ? NEED_OPTIONAL : (Need)failure->need,
                      failure->feature);
    }
}
