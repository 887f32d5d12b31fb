// The Loading rules: turns the simulated loader's faults into findings.
#include "rules/rules.h"

#include <string.h>

#include "base/map.h"
#include "base/path.h"
#include "rules/fault_group.h"

static bool is_glibc_version(const LoadFault *fault)
{
    return fault->kind == FAULT_VERSION && str_starts(fault->detail, "GLIBC_");
}

static bool applies(const RuleContext *context, const LoadFault *fault)
{
    if (fault->kind == FAULT_STUB) // unless the machine's probe has reported the stub already
        return !is_amd_context(context) &&
               (!context->machine->is_live || context->machine->state.status != DRIVER_IS_STUB);
    return !is_glibc_version(fault) ||
           !context->machine->glibc.count; // a stated glibc replaces this system's
}

static const char *owner_key(const Binary *binary)
{
    return binary->package ? binary->package->name : binary->path;
}

static const char *cause_of(Arena *arena, const LoadFault *fault)
{
    switch (fault->kind) {
    case FAULT_MISSING:
        return missing_cause(arena, fault);
    case FAULT_DAMAGED:
        return fault->bad_file->path;
    case FAULT_WRONG_CPU:
        return owner_key(fault->bad_file);
    case FAULT_CUDNN_MIXED:
    case FAULT_NEEDS_PRELOAD:
        return fault->detail;
    default:
        return fault->culprit ? fault->culprit->binary->path : owner_key(fault->requester->binary);
    }
}

static void report_damaged(const FaultGroup *group)
{
    const Binary *file = group->first->bad_file;
    Finding *finding =
        report_group(group, RULE_FILE_DAMAGED, file,
                     str_format(group->context->arena, "%s: %s", file->name, group->first->detail));
    const Fix *advice = path_advice(group) ? path_advice(group)
                                           : fix_reinstall(group->context->arena, file->package);
    finding->fix = advice ? advice : finding->fix;
}

static const char *wrong_cpu_message(Arena *arena, const Binary *file, const char *wanted)
{
    return str_format(arena, "%s is built for %s, not for %s", path_name(file->name),
                      file->cpu ? cpu_name(file->cpu) : "another CPU", wanted);
}

static void report_wrong_cpu(const FaultGroup *group)
{
    const Binary *file = group->first->bad_file;
    Finding *finding =
        report_group(group, RULE_WRONG_CPU, file,
                     wrong_cpu_message(group->context->arena, file, group->first->detail));
    if (fix_reinstall(group->context->arena, file->package))
        finding->fix = fix_reinstall(group->context->arena, file->package);
}

static void report_version(const FaultGroup *group)
{
    Arena *arena = group->context->arena;
    FaultGroup worst = *group;
    EACH (fault, &group->faults) // only the highest version is reported
        if (strverscmp((*fault)->detail, worst.first->detail) > 0)
            worst.first = *fault;
    const LoadFault *fault = worst.first;
    Finding *finding = report_group(&worst, RULE_SYMBOL_VERSION_MISSING, fault->requester->binary,
                                    str_format(arena, "%s needs version %s, which this %s lacks",
                                               asker_of(&worst), fault->detail, fault->name));
    add_culprit(&worst, finding);
    finding->symptom =
        str_format(arena, "\"version `%s' not found\", when it loads", fault->detail);
    if (path_advice(group))
        finding->fix = path_advice(group);
    else if (is_glibc_version(fault))
        finding->fix = fix_advice(
            arena, "use a build for an older system, or build it on this one; glibc cannot be "
                   "upgraded alone");
    else
        finding->fix = newer_library_advice(group, fault->culprit->binary);
}

static bool is_symbol_of(const Package *package, const char *symbol)
{
    EACH (part, &package_profile(package)->symbols)
        if (package->build.framework && strstr(symbol, *part))
            return true;
    return false;
}

// The installed framework that should have had the symbol, or NULL.
static const Package *framework_of_symbol(const FaultGroup *group)
{
    EACH (package, &group->inventory->packages)
        if (is_symbol_of(*package, group->first->detail) &&
            *package != group->first->requester->binary->package)
            return *package;
    return NULL;
}

static const Fix *mismatch_advice(const FaultGroup *group)
{
    Arena *arena = group->context->arena;
    const Package *framework = framework_of_symbol(group);
    if (!framework)
        return fix_advice(
            arena,
            "install the releases of its libraries that %s was built against, or build it again",
            asker_of(group));
    bool has_old_strings = strstr(group->first->detail, "std::string") != NULL;
    const Package *package = group->first->requester->binary->package;
    const Fix *fix = package && package->version
                         ? fix_move(arena, package, MOVE_EITHER_WAY, framework)
                         : fix_advice(arena, "install or make a build of %s for %s",
                                      asker_of(group), package_label(arena, framework));
    return has_old_strings
               ? fix_with_remark(arena, fix,
                                 "this one uses the old C++ ABI (_GLIBCXX_USE_CXX11_ABI=0)")
               : fix;
}

static void report_symbols(const FaultGroup *group)
{
    const RuleContext *context = group->context;
    Arena *arena = context->arena;
    const LoadFault *fault = group->first;
    Map distinct = {0};
    EACH (each, &group->faults)
        EACH (symbol, &(*each)->symbols)
            map_add(arena, &distinct, *symbol);
    const char *what = distinct.count > 1
                           ? str_format(arena, "%s and %s", fault->detail,
                                        str_counted(arena, distinct.count - 1, "other symbol"))
                           : fault->detail;
    const Binary *blamed = fault->culprit ? fault->culprit->binary : fault->requester->binary;
    const char *message =
        fault->culprit ? str_format(arena, "%s needs %s, which %s lacks", asker_of(group), what,
                                    blamed->library.name ? subject_of(context, blamed)
                                                         : path_name(blamed->name))
                       : str_format(arena, "%s needs %s, which no library that loads has",
                                    asker_of(group), what);
    Finding *finding = report_group(group, RULE_SYMBOL_MISSING, blamed, message);
    finding->symptom =
        str_format(arena, "\"undefined symbol: %s\", when it loads", fault->symbols.items[0]);
    if (fault->culprit)
        add_culprit(group, finding);
    const Package *framework = fault->culprit ? NULL : framework_of_symbol(group);
    if (framework && group->need == NEED_ESSENTIAL) {
        add_evidence(context, finding, "lacks", what);
        finding->message =
            str_format(arena, "%s is built for another %s, and %s is installed", asker_of(group),
                       framework->name, package_label(arena, framework));
    }
    if (group->need == NEED_UNSEEN)
        finding->severity = SEVERITY_NOTE;
    finding->fix = path_advice(group) ? path_advice(group)
                   : fault->culprit   ? newer_library_advice(group, blamed)
                                      : mismatch_advice(group);
    if (!path_advice(group))
        blame_overlap(context, finding, fault);
}

static void report_stub(const FaultGroup *group)
{
    const LoadedFile *stub = group->first->culprit;
    // A build machine often has the stub on its search path. When another machine is judged, that
    // is only a warning, unless an RPATH or an image takes the stub along.
    bool is_only_on_this_machine = !group->context->machine->is_live && stub->via != VIA_RPATH &&
                                   stub->via != VIA_RUNPATH &&
                                   !(group->inventory->archive_info.kind == ARCHIVE_KIND_IMAGE &&
                                     stub->via == VIA_LIBRARY_PATH);
    Finding *finding =
        report(group->context, group->outcome, RULE_DRIVER_STUB,
               is_only_on_this_machine ? VERDICT_RUNS : VERDICT_FAILS, stub->binary,
               "%s is the toolkit's stub, and %s in place of the driver", stub->path,
               is_only_on_this_machine ? "with this machine's search path it would load" : "loads");
    add_culprit(group, finding);
    if (path_advice(group))
        finding->fix = path_advice(group);
}

static void report_cudnn(const FaultGroup *group)
{
    Arena *arena = group->context->arena;
    const LoadFault *fault = group->first;
    const Binary *file = fault->culprit->binary;
    const char *found = version_text(arena, file->library.version);
    bool is_mixed = fault->kind == FAULT_CUDNN_MIXED;
    const char *message =
        is_mixed ? str_format(arena, "%s is from cuDNN %s, but the other parts are from %s",
                              path_name(file->name), found, fault->detail)
                 : str_format(arena, "%s was built with cuDNN %s, but cuDNN %s loads",
                              asker_of(group), fault->detail, found);
    Finding *finding =
        report_group(group, is_mixed ? RULE_CUDNN_MIXED : RULE_CUDNN_TOO_OLD, file, message);
    add_culprit(group, finding);
    if (path_advice(group))
        finding->fix = path_advice(group);
    else if (is_mixed && !file->package)
        finding->fix =
            fix_advice(arena, "remove the other cuDNN in %s, or install one that has this part too",
                       path_folder(arena, fault->culprit->path));
    else if (file->package && file->package->version)
        finding->fix = is_mixed ? fix_reinstall(group->context->arena, file->package)
                                : newer_library_advice(group, file);
}

static void report_mixed(const FaultGroup *group)
{
    const RuleContext *context = group->context;
    const Binary *first = group->first->requester->binary, *second = group->first->culprit->binary;
    Finding *finding =
        report_group(group, RULE_LIBRARY_MIXED, second,
                     str_format(context->arena, "%s loads %s, which is from another release",
                                subject_of(context, first), subject_of(context, second)));
    add_culprit(group, finding);
    const Fix *fix =
        path_advice(group) ? path_advice(group) : fix_reinstall(context->arena, first->package);
    finding->fix = fix ? fix : finding->fix;
}

static void report_too_old(const FaultGroup *group)
{
    const RuleContext *context = group->context;
    const LoadFault *fault = group->first;
    const Binary *file = fault->culprit->binary;
    Finding *finding = report_group(
        group, RULE_LIBRARY_TOO_OLD, file,
        str_format(context->arena, "%s insists on %s %s or later, and %s loads", asker_of(group),
                   file->library.title, fault->detail, subject_of(context, file)));
    add_culprit(group, finding);
    finding->fix = path_advice(group) ? path_advice(group) : newer_library_advice(group, file);
}

void judge_load_faults(const RuleContext *context, const Inventory *inventory,
                       const LoadFaults *faults, Outcome *outcome)
{
    static void (*const reporters[])(const FaultGroup *) = {
        [FAULT_MISSING] = report_missing,
        [FAULT_DAMAGED] = report_damaged,
        [FAULT_WRONG_CPU] = report_wrong_cpu,
        [FAULT_VERSION] = report_version,
        [FAULT_SYMBOL] = report_symbols,
        [FAULT_STUB] = report_stub,
        [FAULT_CUDNN_MIXED] = report_cudnn,
        [FAULT_CUDNN_OLD] = report_cudnn,
        [FAULT_LIBRARY_MIXED] = report_mixed,
        [FAULT_TOO_OLD] = report_too_old,
        [FAULT_NEEDS_PRELOAD] = report_needs_preload,
    };
    Arena *arena = context->arena;
    VEC(FaultGroup *) groups = {0};
    Map by_cause = {0};
    EACH (fault, faults) {
        if (!applies(context, *fault) || is_in_unread_framework(inventory, *fault))
            continue;
        // Group by package too, since a waiver may name one package. merge_by_cause() joins them
        // later.
        const Binary *user = user_of((*fault)->requester);
        const char *cause = str_format(arena, "%d %d %s", (*fault)->kind,
                                       (*fault)->need <= NEED_OPTIONAL, cause_of(arena, *fault));
        const char *key =
            str_format(arena, "%s\n%s", cause, user && user->package ? user->package->name : "");
        FaultGroup *group = map_get(&by_cause, key);
        if (!group) {
            group = NEW(arena, FaultGroup);
            *group = (FaultGroup){context, inventory, .first = *fault, .outcome = outcome,
                                  .cause = cause};
            map_put(arena, &by_cause, key, group);
            PUSH(arena, &groups, group);
        }
        group->need = MAX(group->need, (*fault)->need);
        PUSH(arena, &group->faults, *fault);
    }
    EACH (group, &groups) {
        reporters[(*group)->first->kind](*group);
        Finding *finding = &outcome->findings.items[outcome->findings.count - 1];
        finding->cause = finding->cause ? finding->cause : (*group)->cause;
        EACH (fault, &(*group)->faults)
            finding->is_observed |= (*fault)->is_observed;
    }
}

void judge_platform(const RuleContext *context, const Binary *binary, Outcome *outcome)
{
    Arena *arena = context->arena;
    if (context->machine->cpu && binary->cpu && binary->cpu != context->machine->cpu) {
        report(context, outcome, RULE_WRONG_CPU, VERDICT_FAILS, binary, "%s",
               wrong_cpu_message(arena, binary, cpu_name(context->machine->cpu)))
            ->cause = "";
    } else if (context->machine->glibc.count &&
               version_compare(binary->glibc, context->machine->glibc) > 0) {
        const char *needed = version_text(arena, binary->glibc);
        Finding *finding =
            report(context, outcome, RULE_SYMBOL_VERSION_MISSING, VERDICT_FAILS, binary,
                   "%s needs glibc %s, and the machine has %s", subject_of(context, binary), needed,
                   version_text(arena, context->machine->glibc));
        finding->cause = "glibc";
        finding->weight = (size_t)binary->glibc.part[0] << 16 | binary->glibc.part[1];
        finding->symptom =
            str_format(arena, "\"version `GLIBC_%s' not found\", when it loads", needed);
        finding->fix =
            fix_advice(context->arena, "use a build for an older system, or build it on that one");
    }
}

void judge_executable_stack(const RuleContext *context, const Inventory *inventory,
                            const Binary *binary, Outcome *outcome)
{
    Version glibc = context->machine->glibc.count ? context->machine->glibc : inventory->glibc;
    if (!binary->wants_executable_stack || binary->kind != BINARY_SHARED_LIBRARY ||
        version_compare(glibc, (Version)V2(2, 41)) < 0)
        return;
    Finding *finding = report(context, outcome, RULE_EXECUTABLE_STACK, VERDICT_FAILS, binary,
                              "%s asks for an executable stack, which glibc refuses from 2.41 on",
                              path_name(binary->name));
    finding->fix = fix_advice(context->arena,
                              "install a later build, or run `patchelf --clear-execstack` on %s",
                              str_shell_word(context->arena, binary->name));
}
