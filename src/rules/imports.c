// Reports the lines of Python that raise at import, and the Python that could not be read.
#include "base/python_packaging.h"
#include "rules/rules.h"
#include "tables/module_suppliers.h"

static const char *user_text(Arena *arena, const ImportFault *fault)
{
    return fault->user   ? package_label(arena, fault->user)
           : fault->file ? fault->file
                         : "the program";
}

static const char *message_of(Arena *arena, const ImportFault *fault)
{
    const char *user = user_text(arena, fault);
    if (fault->kind == IMPORT_UNREAD)
        return str_format(arena, "the source of %s, in %s, could not be read", fault->module, user);
    if (fault->kind == IMPORT_RAISES)
        return str_format(arena, "%s raises %s in %s%s%s", user,
                          *fault->name ? fault->name : "an exception", fault->module,
                          fault->python ? ", under Python " : "",
                          fault->python ? fault->python : "");
    if (fault->kind == IMPORT_OLD_PROTOC)
        return str_format(arena, "%s has code from protoc 3.18 or older, which %s refuses", user,
                          fault->provider ? package_label(arena, fault->provider) : "protobuf");
    const char *use = fault->kind == IMPORT_NO_MODULE
                          ? str_format(arena, "imports %s", fault->module)
                      : fault->kind == IMPORT_NO_NAME
                          ? str_format(arena, "imports %s from %s", fault->name, fault->module)
                          : str_format(arena, "uses %s.%s", fault->module, fault->name);
    if (fault->python)
        return str_format(arena, "%s %s, which Python %s lacks", user, use, fault->python);
    if (!fault->provider)
        return str_format(arena, "%s %s, which is not installed", user, use);
    if (fault->provider == fault->user)
        return str_format(arena, "%s %s, which its own files lack", user, use);
    return str_format(arena, "%s %s, which %s lacks", user, use,
                      package_label(arena, fault->provider));
}

static const char *symptom_of(Arena *arena, const ImportFault *fault)
{
    if (fault->kind == IMPORT_NO_MODULE)
        return str_format(arena, "\"ModuleNotFoundError: No module named '%s'\"", fault->module);
    if (fault->kind == IMPORT_NO_NAME)
        return str_format(arena, "\"ImportError: cannot import name '%s' from '%s'\"", fault->name,
                          fault->module);
    if (fault->kind == IMPORT_OLD_PROTOC)
        return "\"TypeError: Descriptors cannot be created directly\"";
    return fault->kind == IMPORT_NO_ATTRIBUTE
               ? str_format(arena, "\"AttributeError: ... has no attribute '%s'\"", fault->name)
               : NULL;
}

static bool breaks_requirement(Arena *arena, const ImportFault *fault)
{
    PythonRequirement requirement;
    return fault->requirement && fault->provider->version &&
           python_requirement_parse(arena, fault->requirement, &requirement) &&
           python_version_satisfies(fault->provider->version, requirement.specifiers) == ANSWER_NO;
}

// Never advise installing the module's own name unless a requirement or the table gives it, since
// anyone may have registered that name on PyPI.
static const Fix *fix_for_absent_package(Arena *arena, const ImportFault *fault)
{
    const char *supplier = module_supplier(arena, fault->module);
    // The table's bound holds too: later releases of setuptools have no pkg_resources.
    const char *bound = supplier ? strchr(supplier, '<') : NULL;
    if (fault->requirement)
        supplier =
            str_format(arena, "%s%s%s", fault->requirement,
                       bound && strpbrk(fault->requirement, "<>=") ? "," : "", bound ? bound : "");
    if (supplier)
        return fix_install_one(arena, fault->user ? fault->user->installer : INSTALLER_PIP,
                               supplier);
    if (fault->python && fault->user)
        return fix_move(arena, fault->user, MOVE_NEWER, NULL);
    return fix_advice(arena, "install the package that has the module %s", fault->module);
}

static const Fix *fix_of(Arena *arena, const ImportFault *fault)
{
    const Package *user = fault->user, *provider = fault->provider;
    if (fault->kind == IMPORT_OLD_PROTOC)
        return fix_or(
            arena,
            fix_install_one(arena, provider ? provider->installer : INSTALLER_PIP, "protobuf<3.21"),
            fix_set_variable(arena, PROTOBUF_BACKEND, "python"));
    if (fault->python && fault->name && user)
        return fix_or(arena, fix_move(arena, user, MOVE_EITHER_WAY, NULL),
                      fix_advice(arena, "use another release of Python"));
    if (fault->kind == IMPORT_RAISES)
        return fix_or(arena, fix_advice(arena, "do what the message on that line says"),
                      user ? fix_move(arena, user, MOVE_EITHER_WAY, NULL) : NULL);
    if (!provider)
        return fix_for_absent_package(arena, fault);
    if (provider == user)
        return fix_or(arena, fix_reinstall(arena, user),
                      fix_move(arena, user, MOVE_EITHER_WAY, NULL));
    if (breaks_requirement(arena, fault))
        return fix_install_one(arena, provider->installer, fault->requirement);
    return fix_or(arena, fix_move(arena, provider, MOVE_EITHER_WAY, user),
                  user ? fix_move(arena, user, MOVE_EITHER_WAY, provider) : NULL);
}

// The key by which findings merge. One clash between two packages may show as many missing names.
static const char *cause_of(Arena *arena, const ImportFault *fault)
{
    if (!fault->provider && fault->kind != IMPORT_UNREAD && fault->kind != IMPORT_RAISES)
        return fault->module;
    return str_format(arena, "%s %s", user_text(arena, fault),
                      fault->provider ? fault->provider->name : "");
}

Finding *report_import_fault(const RuleContext *context, const ImportFault *fault, Outcome *outcome)
{
    Arena *arena = context->arena;
    bool is_unread = fault->kind == IMPORT_UNREAD;
    Rule rule = is_unread ? RULE_PYTHON_UNREAD
                : fault->kind == IMPORT_RAISES || fault->kind == IMPORT_OLD_PROTOC
                    ? RULE_IMPORT_RAISES
                : fault->name ? RULE_NAME_MISSING
                              : RULE_MODULE_MISSING;
    Verdict effect = (is_unread || fault->is_undecided) && fault->need == NEED_ESSENTIAL
                         ? VERDICT_UNKNOWN
                     : fault->need == NEED_ESSENTIAL ? VERDICT_FAILS
                     : fault->need == NEED_FEATURE   ? VERDICT_PARTIAL
                                                     : VERDICT_RUNS;
    Finding *finding = report(context, outcome, rule, effect, NULL, "%s", message_of(arena, fault));
    finding->import_fault = fault;
    finding->package = fault->user;
    finding->found_for = fault->imported_for;
    finding->path = fault->path;
    finding->cause = cause_of(arena, fault);
    finding->symptom = symptom_of(arena, fault);
    finding->is_unread = is_unread && effect == VERDICT_UNKNOWN;
    if (!is_unread)
        finding->fix = fix_of(arena, fault);
    if (fault->need == NEED_UNSEEN)
        finding->severity = SEVERITY_NOTE;
    if (fault->entry && effect == VERDICT_RUNS && !is_unread)
        finding->message = str_format(arena, "%s; that stops only some modules, such as %s",
                                      finding->message, fault->entry);
    if (fault->is_undecided && effect == VERDICT_UNKNOWN)
        finding->message = str_format(
            arena, "%s; the import is likely to reach that line, and `gpuvet run` can tell",
            finding->message);
    if (fault->file)
        PUSH(arena, &finding->files, fault->file);
    if (fault->file && fault->line)
        add_evidence(context, finding, "named at",
                     str_format(arena, "%s:%u", fault->file, fault->line));
    if (fault->entry && effect != VERDICT_RUNS)
        add_evidence(context, finding, "run by", str_format(arena, "import %s", fault->entry));
    return finding;
}

static void lower_verdict(Arena *arena, PackageVerdicts *packages, const Package *package,
                          Verdict verdict)
{
    EACH (line, packages) {
        if (line->package == package) {
            line->is_dependency &= verdict <= line->verdict; // an import fault always counts
            line->verdict = MAX(line->verdict, verdict);
            return;
        }
    }
    if (verdict != VERDICT_RUNS)
        PUSH(arena, packages, {package, verdict});
}

// Whether the same line has a more serious fault through another package, so this one adds nothing.
static bool repeats_worse_fault(const ImportFaults *faults, const ImportFault *fault)
{
    EACH (other, faults)
        if (other->need > fault->need && other->line == fault->line &&
            str_equal(other->path, fault->path))
            return true;
    return false;
}

void judge_imports(const RuleContext *context, const Inventory *inventory, Outcome *outcome,
                   PackageVerdicts *packages)
{
    EACH (fault, &inventory->import_faults) {
        if (fault->need < NEED_FEATURE && repeats_worse_fault(&inventory->import_faults, fault))
            continue;
        Finding *finding = report_import_fault(context, fault, outcome);
        Verdict verdict = apply_waivers(context->waivers, &(Findings){finding, 1, 1});
        if (fault->imported_for)
            lower_verdict(context->arena, packages, fault->imported_for, verdict);
    }
}
