// Exceptions which say that a module, a name or a parameter is not there.
#include "base/span.h"
#include "rules/blame.h"
#include "tables/module_suppliers.h"

#define WRONG_ARGUMENTS                                                                            \
    "*[(][)]@( got an unexpected| got multiple values| takes *argument| missing *required|"        \
    ": incompatible *arguments)*"

static Blame blame_absent_module(const Raised *raised, const char *module)
{
    const char *dot = strrchr(module, '.');
    const Package *provider =
        dot ? owner_of_module(raised->owners,
                              str_slice(raised->arena, module, (size_t)(dot - module)))
            : NULL;
    const char *supplier = provider ? NULL : module_supplier(raised->arena, module);
    if (supplier && strchr(supplier, '<') && raised->owners->inventory->packages.count)
        provider = package_if_installed(raised->owners, // this release has dropped it
                                        str_slice(raised->arena, supplier, strcspn(supplier, "<")));
    return blame_with_user(
        raised, (Blame){BLAME_ABSENT_MODULE, RULE_MODULE_MISSING, provider, .module = module},
        frame_outside(raised, NULL, true));
}

// The file that defines the module: from "cannot import name 'x' from 'm' (/path/m.py)", or else
// from the tracer. NULL if neither says.
static const char *module_file(const Raised *raised)
{
    const char *line = raised->exception->line, *start = strstr(line, " (/");
    if (start)
        return str_slice(raised->arena, start + 2, strcspn(start + 2, ")"));
    return raised->exception->definitions.count ? raised->exception->definitions.items[0] : NULL;
}

static Blame blame_module_name(const Raised *raised, const char *module, const char *name)
{
    const char *file = module_file(raised);
    const Package *provider = file     ? owner_of_file(raised->owners, file)
                              : module ? owner_of_module(raised->owners, module)
                                       : NULL;
    // A namespace package has no file and no owner, so a name that it lacks is an absent module.
    const char *whole = str_format(raised->arena, "%s.%s", module ? module : "", name);
    if (module && !file && !provider &&
        (module_supplier(raised->arena, whole) || is_namespace(raised->owners, module)))
        return blame_absent_module(raised, whole);
    Blame blame = {BLAME_ABSENT_NAME, RULE_NAME_MISSING, provider, .module = module, .name = name};
    blame = blame_with_user(raised, blame, frame_outside(raised, NULL, true));
    blame.is_about_python = file && is_standard_library_file(file);
    if (!file || provider || blame.is_about_python)
        return blame;
    blame = (Blame){BLAME_PROGRAM, RULE_PROGRAM_FAILED, .line = blame.line, .place = blame.place};
    if (module && (owner_of_frame(raised, frame_outside(raised, NULL, true)) ||
                   owner_of_module(raised->owners, module))) {
        blame.kind = BLAME_CIRCUMSTANCE;
        blame.note = str_format(raised->arena, "%s is imported in place of the installed module %s",
                                file, module);
        blame.advice = "rename that file or folder, or run the program from another folder";
    }
    return blame;
}

// Finds the package that lacks `name` from the line of code that a pasted traceback quotes. In
// "base.make(1)" it is the owner of `base`.
static const Package *package_in_code(const Raised *raised, const char *name)
{
    const Exception *exception = raised->exception;
    const char *code =
        exception->frames.count ? exception->frames.items[exception->frames.count - 1].code : "";
    const char *end =
                   strstr(code, str_format(raised->arena, ".%.*s", (int)strcspn(name, "."), name)),
               *start = end;
    while (start && start > code && strchr(LETTERS DIGITS "_.", start[-1]))
        start--;
    return start != end ? owner_of_module(raised->owners,
                                          str_slice(raised->arena, start, (size_t)(end - start)))
                        : NULL;
}

// Finds the package that lacks `name` from an import in the last frame's file, such as "from base
// import Model". The import may span several lines.
static const Package *package_in_imports(const Raised *raised, const char *name)
{
    Arena *arena = raised->arena;
    const Frame *frame = frame_outside(raised, NULL, false);
    const char *source = frame && raised->owners->read_source
                             ? raised->owners->read_source(arena, frame->path)
                             : NULL;
    const char *wanted = str_slice(arena, name, strcspn(name, "."));
    for (const char *line = source; line && *line; line = str_next_line(line)) {
        const char *start = line + strspn(line, " \t");
        if (!str_starts(start, "from "))
            continue;
        size_t length = strcspn(start, "(\n");
        length += start[length] == '(' ? strcspn(start + length, ")") : 0;
        Strings words = str_split(arena, str_slice(arena, start, length), " \t\r\n,(");
        if (words.count > 3 &&
            strings_contain(&(Strings){words.items + 3, words.count - 3}, wanted))
            return owner_of_module(raised->owners, words.items[1]);
        line = start + length - 1;
    }
    return NULL;
}

// For a class's missing attribute, or a function's wrong arguments. The attribute may have been
// inherited from a base class in another package. Frameworks' base classes are skipped, because
// nearly every model has one.
static Blame blame_member(const Raised *raised, const char *name, bool is_call)
{
    const Strings *files = &raised->exception->definitions;
    const Frame *frame = frame_outside(raised, NULL, true);
    const Package *asker = owner_of_frame(raised, frame);
    const Package *provider = files->count ? owner_of_file(raised->owners, files->items[0])
                                           : package_in_code(raised, name);
    provider = provider || files->count ? provider : package_in_imports(raised, name);
    if (files->count && !provider && !is_standard_library_file(files->items[0]))
        return blame_with_user(raised, (Blame){BLAME_PROGRAM, RULE_PROGRAM_FAILED}, frame);
    for (size_t i = 1; i < files->count && provider == asker && !is_call; i++) {
        const Package *base = owner_of_file(raised->owners, files->items[i]);
        provider = base && !base->build.framework ? base : provider;
    }
    if (!provider && !files->count &&
        owner_of_frame(raised, frame_outside(raised, NULL, false)) != asker)
        provider = is_call ? NULL : owner_of_frame(raised, frame_outside(raised, NULL, false));
    if (provider && provider == asker)
        frame = frame_outside(raised, provider, true);
    Blame blame = {BLAME_ABSENT_NAME, RULE_NAME_MISSING, provider, .name = name,
                   .is_call = is_call};
    blame = blame_with_user(raised, blame, frame);
    return blame.provider || blame.user ? blame : (Blame){0};
}

static Blame blame_attribute(const Raised *raised, const char *first_line)
{
    const char *name = name_after(raised->arena, first_line, "has no attribute");
    const char *module =
        glob_matches("*module *has no attribute*", first_line) && !strstr(first_line, "object")
            ? name_after(raised->arena, first_line, "module ")
            : NULL;
    const char *owner = name_after(raised->arena, first_line,
                                   str_starts(first_line, "type object") ? "type object" : "");
    if (!name || strstr(first_line, "_OpNamespace"))
        return (Blame){0};
    if (module)
        return blame_module_name(raised, module, name);
    if (!owner ||
        glob_matches("@(NoneType|list|tuple|dict|str|int|float|bool|bytes|set|function)", owner))
        return (Blame){0};
    return blame_member(raised, str_format(raised->arena, "%s.%s", owner, name), false);
}

Blame blame_lacking_name(const Raised *raised)
{
    Arena *arena = raised->arena;
    const Exception *exception = raised->exception;
    const char *text = exception->message, *first = str_slice(arena, text, strcspn(text, "\n")),
               *name;
    if ((name = name_after(arena, text, "No module named")) ||
        (name = name_after(arena, first, "No package metadata was found for")))
        return blame_absent_module(raised, name);
    if ((name = name_after(arena, text, "cannot import name"))) {
        const char *rest = strcasestr(text, "cannot import name");
        return blame_module_name(
            raised,
            name_after(arena, rest, strstr(first, "partially initialized") ? " module " : " from "),
            name);
    }
    if (str_equal(exception->type, "TypeError") && glob_matches(WRONG_ARGUMENTS, first))
        return blame_member(raised, str_slice(arena, first, strcspn(first, "(")), true);
    if (!str_equal(exception->type, "AttributeError"))
        return (Blame){0};
    Blame blame = blame_attribute(raised, first);
    // JAX and NumPy say that a name "was removed".
    if (blame.kind || !glob_matches("* @(was|has been) removed*", first) ||
        !(name = name_after(arena, first, "")))
        return blame;
    blame = blame_by_frames(raised, (Blame){BLAME_ABSENT_NAME, RULE_NAME_MISSING, .name = name});
    blame.provider = blame.provider ? blame.provider : owner_of_module(raised->owners, name);
    return blame;
}
