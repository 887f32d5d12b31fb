// Turns a Blame into the sentence that a finding shows.
#include "base/path.h"
#include "rules/blame.h"
#include "tables/tables.h"

static const char *label_of(Arena *arena, const Package *package, const char *otherwise)
{
    return package ? package_label(arena, package) : otherwise;
}

static const char *absent_module_message(Arena *arena, const Blame *blame, const char *user)
{
    if (blame->is_in_build)
        return str_format(arena, "the build of %s imports %s, which its environment lacks", user,
                          blame->module);
    if (blame->provider && blame->provider == blame->user)
        return str_format(arena, "%s lacks its own module %s", user, blame->module);
    if (blame->provider)
        return str_format(arena, "%s imports %s, which %s lacks", user, blame->module,
                          package_label(arena, blame->provider));
    return str_format(arena, "%s imports %s, which is not installed", user, blame->module);
}

static const char *absent_name_message(Arena *arena, const Blame *blame, const char *user)
{
    const char *name =
        blame->module ? str_format(arena, "%s.%s", blame->module, blame->name) : blame->name;
    const char *provider = label_of(
        arena, blame->provider, blame->is_about_python ? "this Python" : "the installed release");
    if (blame->is_call)
        return str_format(arena, "%s calls %s() with arguments that %s does not take", user, name,
                          provider);
    if (blame->provider && blame->provider == blame->user)
        return str_format(arena, "%s lacks its own name %s", user, name);
    return str_format(arena, "%s uses %s, a name that %s lacks", user, name, provider);
}

static const char *crash_message(Arena *arena, const Blame *blame)
{
    const char *file = blame->place ? path_name(blame->place) : NULL;
    Text text = {.arena = arena};
    text_add(&text, "%s %s", label_of(arena, blame->provider, "the program"), blame->name);
    if (file)
        text_add(&text, " in %s", file);
    if (blame->user)
        text_add(&text, ", called by %s", package_label(arena, blame->user));
    text_add(&text, " (%s)", blame->note);
    return text_string(&text);
}

static const char *import_message(Arena *arena, const Blame *blame, const char *provider)
{
    if (blame->is_about_python)
        return str_format(arena, "%s does not work with Python %s", provider, blame->name);
    return str_format(arena, "%s %s", provider,
                      blame->is_call ? "could not do a small computation on the GPU"
                                     : "raises an error when it is imported");
}

static const char *either_message(Arena *arena, const Blame *blame, const char *provider)
{
    if (!blame->user)
        return str_format(
            arena, "%s met an error on the GPU's side, whose cause is not in the files", provider);
    return str_format(arena,
                      "%s raised the error when %s called it; either these releases do not go "
                      "together, or the program's input is wrong",
                      provider, package_label(arena, blame->user));
}

static const char *known_error_message(Arena *arena, const Blame *blame)
{
    const char *summary = rule_text(blame->rule)->summary;
    if (is_machines_fault(blame->rule))
        return summary;
    return str_format(
        arena, "%s %s: %s",
        label_of(arena, blame->provider ? blame->provider : blame->user, "the program"),
        blame->is_in_build ? "did not build" : "failed", summary);
}

const char *blame_message(Arena *arena, const Blame *blame)
{
    const char *user = label_of(arena, blame->user, "the program"),
               *provider = label_of(arena, blame->provider, "the program"),
               // The error came with no traceback.
                   *asker = blame->user || blame->place ? user : "some code";
    switch (blame->kind) {
    case BLAME_PROGRAM:
        return blame->provider ? "a library refused what the program asked of it; nothing points "
                                 "to the installation"
                               : "the program's own code raised the error";
    case BLAME_CIRCUMSTANCE:
        return blame->note;
    case BLAME_EITHER:
        return either_message(arena, blame, provider);
    case BLAME_IMPORT:
        return import_message(arena, blame, provider);
    case BLAME_KNOWN_ERROR:
        return known_error_message(arena, blame);
    case BLAME_ABSENT_MODULE:
        return absent_module_message(arena, blame, asker);
    case BLAME_ABSENT_NAME:
        return absent_name_message(arena, blame, asker);
    case BLAME_ABSENT_PROGRAM:
        return str_format(arena, "%s starts %s, which is absent", user, blame->name);
    case BLAME_CLASH:
        return str_format(arena, "%s does not work with %s", user, provider);
    case BLAME_CRASH:
        return crash_message(arena, blame);
    case BLAME_BUILD:
        return str_format(arena, "%s did not build", user);
    case BLAME_VARIABLE:
        return str_format(arena, "%s refuses %s in the variable %s", provider, blame->note,
                          blame->name);
    default:
        return NULL;
    }
}
