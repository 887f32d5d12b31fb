// Turns blame into a finding, with its fix.
#include "base/python_packaging.h"
#include "rules/failure.h"
#include "tables/module_suppliers.h"
#include "tables/suppliers.h"
#include "tables/tables.h"

// The requirement of `user` on the package `name`, without its marker. NULL if there is none.
static const char *requirement_on(Arena *arena, const Package *user, const char *name,
                                  PythonRequirement *parsed)
{
    const char *found = NULL;
    for (size_t i = 0; user && !user->is_conda_record && i < user->requirements.count; i++) {
        PythonRequirement each;
        if (!python_requirement_parse(arena, user->requirements.items[i], &each) || each.url ||
            !str_equal(package_key(arena, each.name), package_key(arena, name)) ||
            (found && each.marker))
            continue;
        *parsed = each;
        found = str_format(arena, "%s%s", each.name, each.specifiers);
    }
    return found;
}

static const Fix *broken_pin(Arena *arena, const Package *user, const Package *provider)
{
    PythonRequirement pin;
    const char *text = requirement_on(arena, user, provider->name, &pin);
    if (!text || python_version_satisfies(provider->version, pin.specifiers) != ANSWER_NO)
        return NULL;
    return fix_install_one(arena, provider->installer, text);
}

static const Fix *fix_between(Arena *arena, const Package *user, const Package *provider)
{
    if (user && user == provider)
        return fix_or(arena, fix_reinstall(arena, user),
                      fix_move(arena, user, MOVE_EITHER_WAY, NULL));
    if (!user || !provider)
        return user || provider ? fix_move(arena, user ? user : provider, MOVE_EITHER_WAY, NULL)
                                : NULL;
    const Fix *pin = broken_pin(arena, user, provider);
    const Fix *move_provider = pin ? pin : fix_move(arena, provider, MOVE_EITHER_WAY, user),
              *move_user = fix_move(arena, user, MOVE_EITHER_WAY, provider);
    // Many packages are built for one release of the framework, so offer to change the framework
    // last.
    return provider->build.framework ? fix_or(arena, move_user, move_provider)
                                     : fix_or(arena, move_provider, move_user);
}

static const Fix *fix_clash(Arena *arena, const Blame *blame)
{
    const Package *provider = blame->provider;
    if (blame->direction)
        return fix_move(arena, provider, blame->direction, NULL);
    const Fix *fix = fix_between(arena, blame->user, provider);
    bool is_for_numpy_1 = provider && str_equal(provider->name, "numpy") &&
                          python_version_release(provider->version).part[0] == 2 &&
                          (strstr(blame->line, "multiarray") || strstr(blame->line, "ARRAY_API") ||
                           strstr(blame->line, "size changed"));
    return is_for_numpy_1
               ? fix_or(arena, fix_install_one(arena, provider->installer, "numpy<2"),
                        fix_move(arena, blame->user ? blame->user : provider, MOVE_NEWER, provider))
               : fix;
}

static const Fix *fix_absent_module(Arena *arena, const Inventory *inventory, const Blame *blame)
{
    if (blame->is_in_build)
        return fix_advice(arena, "install %s first, and give the installer --no-build-isolation",
                          blame->module);
    const char *known = module_supplier(arena, blame->module);
    if (blame->provider) {
        // A supplier with an upper bound in the table names the releases that still have the
        // module.
        const Fix *older = known && strchr(known, '<')
                               ? fix_install_one(arena, blame->provider->installer, known)
                               : NULL;
        return older ? older : fix_between(arena, blame->user, blame->provider);
    }
    PythonRequirement own;
    const char *top = str_slice(arena, blame->module, strcspn(blame->module, "."));
    const char *required = requirement_on(arena, blame->user, known ? known : top, &own);
    if (required || known)
        return fix_install_one(arena, blame->user ? blame->user->installer : inventory->installer,
                               required ? required : known);
    return fix_advice(arena, "install the package that has the module %s; its name may differ",
                      top);
}

static const Fix *fix_known_error(Arena *arena, const Inventory *inventory, const Blame *blame)
{
    const char *supplier =
        blame->library && blame->rule == RULE_LIBRARY_MISSING && inventory->is_environment
            ? supplier_of(arena, blame->library, (Version){0}, inventory->installer)
            : NULL;
    if (!supplier)
        return fix_from_text(arena, rule_text(blame->rule)->fix);
    Strings specs = str_split(arena, supplier, " ");
    return fix_install(arena, inventory->installer, &specs);
}

const Fix *fix_for_blame(Arena *arena, const Inventory *inventory, const Blame *blame)
{
    if (blame->advice)
        return fix_from_text(arena, blame->advice);
    switch (blame->kind) {
    case BLAME_ABSENT_MODULE:
        return fix_absent_module(arena, inventory, blame);
    case BLAME_ABSENT_NAME:
        if (blame->is_in_build && blame->provider)
            return fix_advice(arena,
                              "install a wheel or a newer release of it, or build it beside an "
                              "older %s with --no-build-isolation",
                              blame->provider->name);
        if (!blame->user && blame->place)
            return fix_or(arena, fix_advice(arena, "correct the program"),
                          fix_between(arena, NULL, blame->provider));
        return fix_between(arena, blame->user, blame->provider);
    case BLAME_ABSENT_PROGRAM:
        return blame->rule == RULE_COMPILER_MISSING
                   ? fix_from_text(arena, rule_text(blame->rule)->fix)
                   : fix_advice(arena, "install %s, or put its folder on PATH", blame->name);
    case BLAME_CRASH:
        return blame->provider ? fix_between(arena, blame->user, blame->provider)
                               : fix_from_text(arena, rule_text(RULE_CRASH)->fix);
    case BLAME_CLASH:
        return fix_clash(arena, blame);
    case BLAME_EITHER:
    case BLAME_IMPORT:
        if (blame->is_about_python)
            return fix_or(arena, fix_move(arena, blame->provider, MOVE_EITHER_WAY, NULL),
                          fix_advice(arena, "use another release of Python"));
        return fix_between(arena, blame->user == blame->provider ? NULL : blame->user,
                           blame->provider);
    case BLAME_KNOWN_ERROR:
        return fix_known_error(arena, inventory, blame);
    case BLAME_BUILD:
        return fix_from_text(
            arena, blame->user ? rule_text(RULE_BUILD_FAILED)->fix
                               : "correct the source, or use the toolkit that it was written for");
    case BLAME_VARIABLE:
        return fix_set_variable(arena, blame->name, blame->value);
    default:
        return NULL;
    }
}

// The package that the user must change. NULL if no package is at fault.
static const Package *blamed_package(const Blame *blame)
{
    if (blame->kind < BLAME_EITHER || is_machines_fault(blame->rule))
        return NULL;
    if (blame->kind == BLAME_ABSENT_MODULE || blame->kind == BLAME_ABSENT_NAME)
        return blame->user;
    bool is_providers = blame->kind == BLAME_IMPORT || blame->kind == BLAME_KNOWN_ERROR;
    return (is_providers && blame->provider) || !blame->user ? blame->provider : blame->user;
}

static const char *unexplained_message(Arena *arena, const Run *run)
{
    return str_format(arena, "nothing that the command raised%s points to a package",
                      run->output ? " or printed" : "");
}

const char *short_error(Arena *arena, const char *line)
{
    enum { MAX_LENGTH = 250 };
    const char *end = strlen(line) > MAX_LENGTH ? strchr(line + MAX_LENGTH, ' ') : NULL;
    return end ? str_format(arena, "%.*s ...", (int)(end - line), line) : line;
}

static void add_blame_evidence(Arena *arena, const Failure *failure, Finding *finding)
{
    const Blame *blame = &failure->blame;
    if (blame->line)
        PUSH(arena, &finding->evidence, {"error", short_error(arena, blame->line)});
    if (blame->place)
        PUSH(arena, &finding->evidence, {"at", blame->place});
    if (blame->kind == BLAME_PROGRAM && blame->provider)
        PUSH(arena, &finding->evidence, {"found by", package_label(arena, blame->provider)});
    if (blame->kind == BLAME_KNOWN_ERROR && blame->note)
        PUSH(arena, &finding->evidence, {"note", blame->note});
    if (blame->kind == BLAME_KNOWN_ERROR && finding->package && blame->user &&
        blame->user != finding->package)
        PUSH(arena, &finding->evidence, {"used by", package_label(arena, blame->user)});
    if (blame->asked_for && finding->package && blame->asked_for != blame->user &&
        blame->asked_for != blame->provider)
        PUSH(arena, &finding->evidence, {"under", package_label(arena, blame->asked_for)});
}

Finding finding_of_blame(Arena *arena, const Inventory *inventory, const Failure *failure)
{
    const Blame *blame = &failure->blame;
    bool is_programs = blame->kind < BLAME_EITHER ||
                       (blame->kind == BLAME_ABSENT_NAME && !blame->user && blame->place);
    bool is_undecided = blame->kind == BLAME_EITHER || (is_programs && failure->run->module);
    Verdict effect = is_undecided ? VERDICT_UNKNOWN : is_programs ? VERDICT_RUNS : VERDICT_FAILS;
    Finding finding = {
        blame->kind ? blame->rule : RULE_PROGRAM_FAILED,
        effect == VERDICT_FAILS ? SEVERITY_ERROR : SEVERITY_WARNING,
        effect,
        .package = blamed_package(blame),
        .message =
            blame->kind ? blame_message(arena, blame) : unexplained_message(arena, failure->run),
        .fix = fix_for_blame(arena, inventory, blame),
        .is_failure = true,
        .is_observed = true,
    };
    finding.found_for = finding.package ? blame->asked_for : NULL;
    finding.path = blame->place;
    if (!blame->kind && !failure->run->output)
        finding.fix =
            fix_advice(arena, "if it printed an error, run it again with `2>&1 | cat` after it, "
                              "since gpuvet does not read what goes to a terminal");
    if (blame->kind == BLAME_ABSENT_MODULE && !blame->is_in_build)
        finding.import_fault =
            arena_copy(arena,
                       &(ImportFault){IMPORT_NO_MODULE, blame->module, NULL, blame->user,
                                      blame->provider, .need = NEED_ESSENTIAL},
                       sizeof(ImportFault));
    add_blame_evidence(arena, failure, &finding);
    return finding;
}
