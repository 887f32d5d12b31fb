// Finds the packages at fault for one exception, from its message and its frames.
#include <ctype.h>

#include "base/path.h"
#include "base/safe_fnmatch.h"
#include "base/span.h"
#include "rules/blame.h"
#include "rules/diagnosis.h"
#include "rules/phrases.h"
#include "tables/runtime_errors.h"

#define WORD_CHARACTERS LETTERS DIGITS "_-"

// Functions that only hand on their caller's request, as torch's Module.__call__ and the lazy
// modules of transformers do.
#define PASSES_THROUGH                                                                             \
    "@(?(*.)__getattr*__|?(*.)__call__|*_call_impl|*wrap*|inner|decorat*|_fn|new_forward|"         \
    "_get_module|import_module)"
#define WRONG_ARGUMENTS                                                                            \
    "*[(][)]@( got an unexpected| got multiple values| takes *argument| missing *required|"        \
    ": incompatible *arguments)*"
#define ABOUT_VERSIONS                                                                             \
    "*@(version|requires|required|needs|compatible|upgrade|downgrade|mismatch|at least|or later|"  \
    "or newer|or higher|>=|==|built for|built with|compiled with|compiled against)*"
#define CHANGED_INTERFACE \
    "*@(was removed|been removed|no longer |is deprecated|been deprecated|been renamed|has been moved|" \
    "Weights only load failed|Descriptors cannot |instantiate abstract class|expected at most*argument)*"
#define OTHER_PYTHON \
    "@(SyntaxError|*unsupported operand type* for [|]|*'@(type|ABCMeta)' object is not subscriptable|" \
    "*mutable default|*global flags not at the start|*_evaluate[(][)] missing)*"
#define GPU_STACK_ERROR \
    "*@(CUDA error|CUDA_ERROR|cudaError|HIP error|NCCL|_STATUS_|RuntimeError: INTERNAL|Triton Error|" \
    "InductorError|BackendCompilerFailed|Compil*Error|CompileException)*"

typedef struct {
    Arena *arena;
    Owners *owners;
    const Exception *exception;
} Case;

static bool matches(const char *glob, const char *text)
{
    return safe_fnmatch(glob, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

const char *name_after(Arena *arena, const char *text, const char *lead)
{
    const char *at = strcasestr(text, lead);
    if (!at)
        return NULL;
    at += strlen(lead);
    while (*at && (strchr(" \t\r\n'\"`\\", *at) || (unsigned char)*at > 127))
        at++;
    size_t length = strspn(at, WORD_CHARACTERS ".");
    while (length && at[length - 1] == '.')
        length--;
    return length ? str_slice(arena, at, length) : NULL;
}

// The innermost frame that is not Python's own, nor of `skipped`. NULL if there is none.
static const Frame *frame_outside(const Case *it, const Package *skipped, bool skips_wrappers)
{
    const Exception *exception = it->exception;
    for (size_t i = exception->frames.count; i-- > 0;) {
        const Frame *frame = &exception->frames.items[i];
        bool is_generated = i && frame->path[0] == '<';
        if (is_generated || is_pythons_own_file(frame->path))
            continue;
        const Package *owner = owner_of_file(it->owners, frame->path);
        if (!owner ||
            (owner != skipped && !(skips_wrappers && matches(PASSES_THROUGH, frame->function))))
            return frame;
    }
    return NULL;
}

static const Package *owner_of_frame(const Case *it, const Frame *frame)
{
    return frame ? owner_of_file(it->owners, frame->path) : NULL;
}

static Blame with_user(const Case *it, Blame blame, const Frame *frame)
{
    blame.user = owner_of_frame(it, frame);
    blame.place = frame ? str_format(it->arena, "%s:%u", frame->path, frame->line) : NULL;
    blame.line = blame.line ? blame.line : it->exception->line;
    EACH (each, &it->exception->frames)
        blame.asked_for = blame.asked_for ? blame.asked_for : owner_of_frame(it, each);
    return blame;
}

// The provider is the innermost frame's package.
static Blame by_frames(const Case *it, Blame blame)
{
    blame.provider = owner_of_frame(it, frame_outside(it, NULL, false));
    return with_user(it, blame, frame_outside(it, blame.provider, blame.provider != NULL));
}

// The innermost package that was being imported, or NULL.
static const Frame *import_frame(const Case *it)
{
    const Frame *found = NULL;
    bool is_main = true; // the outermost package may be run with `python -m`
    EACH (frame, &it->exception->frames) {
        if (is_pythons_own_file(frame->path))
            continue;
        // The file of a SyntaxError has no function.
        if (!is_main && matches("?(<module>)", frame->function) && owner_of_frame(it, frame))
            found = frame;
        is_main = false;
    }
    return found;
}

static Blame blame_absent_module(const Case *it, const char *module)
{
    const char *dot = strrchr(module, '.');
    const Package *provider =
        dot ? owner_of_module(it->owners, str_slice(it->arena, module, (size_t)(dot - module)))
            : NULL;
    return with_user(it,
                     (Blame){BLAME_ABSENT_MODULE, RULE_MODULE_MISSING, provider, .module = module},
                     frame_outside(it, NULL, true));
}

// "cannot import name 'x' from 'm' (/path/m.py)"
static const char *module_file(const Case *it)
{
    const char *line = it->exception->line, *start = strstr(line, " (/");
    if (start)
        return str_slice(it->arena, start + 2, strcspn(start + 2, ")"));
    return it->exception->definitions.count ? it->exception->definitions.items[0] : NULL;
}

static Blame blame_module_name(const Case *it, const char *module, const char *name)
{
    const char *file = module_file(it);
    const Package *provider = file     ? owner_of_file(it->owners, file)
                              : module ? owner_of_module(it->owners, module)
                                       : NULL;
    Blame blame = {BLAME_ABSENT_NAME, RULE_NAME_MISSING, provider, .module = module, .name = name};
    blame = with_user(it, blame, frame_outside(it, NULL, true));
    blame.is_pythons = file && is_pythons_own_file(file);
    if (!file || provider || blame.is_pythons)
        return blame;
    blame = (Blame){BLAME_PROGRAM, RULE_PROGRAM_FAILED, .line = blame.line, .place = blame.place};
    if (module && (owner_of_frame(it, frame_outside(it, NULL, true)) ||
                   owner_of_module(it->owners, module))) {
        blame.kind = BLAME_CIRCUMSTANCE;
        blame.note = str_format(it->arena, "%s is imported in place of the installed module %s",
                                file, module);
        blame.advice = "rename that file or folder, or run the program from another folder";
    }
    return blame;
}

// In a pasted traceback, only the quoted call tells: "base.make(1)".
static const Package *package_in_code(const Case *it, const char *name)
{
    const Exception *exception = it->exception;
    const char *code =
        exception->frames.count ? exception->frames.items[exception->frames.count - 1].code : "";
    const char *end = strstr(code, str_format(it->arena, ".%.*s", (int)strcspn(name, "."), name)),
               *start = end;
    while (start && start > code && strchr(LETTERS DIGITS "_.", start[-1]))
        start--;
    return start != end
               ? owner_of_module(it->owners, str_slice(it->arena, start, (size_t)(end - start)))
               : NULL;
}

// For a class's attribute or a function's arguments. A class may have lost the name through a base
// in another package; but every model has a framework's class among its bases, to no effect.
static Blame blame_member(const Case *it, const char *name, bool is_call)
{
    const Strings *files = &it->exception->definitions;
    const Frame *frame = frame_outside(it, NULL, true);
    const Package *asker = owner_of_frame(it, frame);
    const Package *provider =
        files->count ? owner_of_file(it->owners, files->items[0]) : package_in_code(it, name);
    if (files->count && !provider && !is_pythons_own_file(files->items[0]))
        return with_user(it, (Blame){BLAME_PROGRAM, RULE_PROGRAM_FAILED}, frame);
    for (size_t i = 1; i < files->count && provider == asker && !is_call; i++) {
        const Package *base = owner_of_file(it->owners, files->items[i]);
        provider = base && !base->build.framework ? base : provider;
    }
    if (!provider && !files->count && owner_of_frame(it, frame_outside(it, NULL, false)) != asker)
        provider = is_call ? NULL : owner_of_frame(it, frame_outside(it, NULL, false));
    if (provider && provider == asker)
        frame = frame_outside(it, provider, true);
    Blame blame = {BLAME_ABSENT_NAME, RULE_NAME_MISSING, provider, .name = name,
                   .is_call = is_call};
    blame = with_user(it, blame, frame);
    return blame.provider || blame.user ? blame : (Blame){0};
}

static Blame blame_attribute(const Case *it, const char *first_line)
{
    const char *name = name_after(it->arena, first_line, "has no attribute");
    const char *module =
        matches("*module *has no attribute*", first_line) && !strstr(first_line, "object")
            ? name_after(it->arena, first_line, "module ")
            : NULL;
    const char *owner = name_after(it->arena, first_line,
                                   str_starts(first_line, "type object") ? "type object" : "");
    if (!name || strstr(first_line, "_OpNamespace"))
        return (Blame){0};
    if (module)
        return blame_module_name(it, module, name);
    if (!owner ||
        matches("@(NoneType|list|tuple|dict|str|int|float|bool|bytes|set|function)", owner))
        return (Blame){0};
    return blame_member(it, str_format(it->arena, "%s.%s", owner, name), false);
}

// What the message says of a name that is not there. BLAME_NOTHING if it says no such thing.
static Blame blame_lacking_name(const Case *it)
{
    Arena *arena = it->arena;
    const Exception *exception = it->exception;
    const char *text = exception->message, *first = str_slice(arena, text, strcspn(text, "\n")),
               *name;
    if ((name = name_after(arena, text, "No module named")) ||
        (name = name_after(arena, first, "No package metadata was found for")))
        return blame_absent_module(it, name);
    if ((name = name_after(arena, text, "cannot import name"))) {
        const char *rest = strcasestr(text, "cannot import name");
        return blame_module_name(
            it,
            name_after(arena, rest, strstr(first, "partially initialized") ? " module " : " from "),
            name);
    }
    if (str_equal(exception->type, "TypeError") && matches(WRONG_ARGUMENTS, first))
        return blame_member(it, str_slice(arena, first, strcspn(first, "(")), true);
    if (!str_equal(exception->type, "AttributeError"))
        return (Blame){0};
    Blame blame = blame_attribute(it, first);
    if (blame.kind || !matches("* @(was|has been) removed*", first) ||
        !(name = name_after(arena, first, "")))
        return blame;
    blame =
        by_frames(it, (Blame){BLAME_ABSENT_NAME, RULE_NAME_MISSING, .name = name}); // JAX, NumPy
    blame.provider = blame.provider ? blame.provider : owner_of_module(it->owners, name);
    return blame;
}

// An installed package other than `skipped`. One that a number follows wins, as in "NumPy 1.24".
static const Package *package_named_in(Owners *owners, const char *text, const Package *skipped)
{
    enum { NEAR = 24, MAX_WORDS = 200 };
    const Package *first = NULL;
    Span rest = span_of(text);
    for (size_t words = 0; rest.length && words < MAX_WORDS; words++) {
        span_take_until(&rest, WORD_CHARACTERS);
        Span word = span_take_all(&rest, WORD_CHARACTERS);
        const char *name =
            str_lower(owners->arena, str_slice(owners->arena, word.chars, word.length));
        name = str_equal(name, "pytorch") ? "torch" : name;
        bool is_in_path = *rest.chars == '/' || (word.chars > text && word.chars[-1] == '/');
        if (!word.length || is_in_path || matches("@(pip|python|conda|uv|cuda|build|wheel)", name))
            continue;
        const Package *package = package_if_installed(owners, name);
        package = package ? package : map_get(&owners->by_path, name);
        if (!package || package == skipped)
            continue;
        if (strcspn(rest.chars, DIGITS) < MIN(NEAR, rest.length))
            return package;
        first = first ? first : package;
    }
    return first;
}

// The package that raised it names the one that it cannot work with, or else was called by it.
static Blame blame_clash(const Case *it, Blame blame)
{
    const Frame *inner = frame_outside(it, NULL, false);
    const Package *raiser = owner_of_frame(it, inner);
    const char *text = blame.line ? blame.line : it->exception->message;
    blame.kind = BLAME_CLASH;
    blame.rule = RULE_PACKAGE_MISMATCH;
    blame.provider = strstr(text, "ARRAY_API") ? package_if_installed(it->owners, "numpy")
                                               : package_named_in(it->owners, text, raiser);
    Blame framed = by_frames(it, blame);
    // "operator torchvision::nms does not exist" names the caller.
    return blame.provider && blame.provider != framed.user ? with_user(it, blame, inner) : framed;
}

// The first name of a shared library in the line, or NULL. With "a.so: undefined symbol" that is
// the file that asks, and with "cannot open" the one that is absent.
static const char *library_in(Arena *arena, const char *line, bool takes_last)
{
    Strings words = str_split(arena, line, " \t:,;'\"`(){}[]");
    const char *found = NULL;
    EACH (word, &words)
        if (matches("*.so*(.+([0-9]))?(.)", *word) && (!found || takes_last))
            found = str_slice(arena, *word, strlen(*word) - str_ends(*word, "."));
    return found;
}

Blame blame_known_error(Owners *owners, const char *text, bool takes_warnings)
{
    Diagnosis diagnosis = diagnose(owners->arena, text);
    // Frames and stacks tell more of these than a line does.
    static const Rule blamed_elsewhere[] = {RULE_MODULE_MISSING, RULE_NAME_MISSING, RULE_CRASH,
                                            RULE_BUILD_FAILED};
    EACH_ROW (rule, blamed_elsewhere)
        if (diagnosis.rules.count && diagnosis.rules.items[0] == *rule)
            return (Blame){0};
    if (!diagnosis.rules.count || (diagnosis.is_warning && !takes_warnings))
        return (Blame){0};
    Blame blame = {BLAME_KNOWN_ERROR, diagnosis.rules.items[0], .line = diagnosis.line,
                   .note = diagnosis.note, .is_hint = !diagnosis.is_sure};
    EACH (rule, &diagnosis.rules)
        blame.rules |= 1ULL << *rule;
    blame.library = library_in(owners->arena, blame.line, blame.rule == RULE_LIBRARY_MISSING);
    const char *file = library_in(owners->arena, blame.line, false);
    blame.provider = file && *file == '/' ? owner_of_file(owners, file) : NULL;
    return blame;
}

static Blame blame_by_tables(const Case *it)
{
    const Exception *exception = it->exception;
    Blame known = blame_known_error(it->owners, exception->line, true);
    if (!is_definite(&known))
        known = blame_known_error(
            it->owners, str_format(it->arena, "%s: %s", exception->type, exception->message), true);
    if (!known.kind)
        return known;
    Blame clash =
        known.rule == RULE_PACKAGE_MISMATCH && !known.library ? blame_clash(it, known) : known;
    if (clash.kind == BLAME_CLASH && clash.provider && clash.user)
        return clash;
    Blame blame = by_frames(it, known);
    // A framework loads libraries for its callers: torch.ops.load_library().
    blame.provider = known.provider ? known.provider : blame.provider;
    return blame;
}

// "This needs accelerate: pip install accelerate", or "pip install --upgrade transformers"
static Blame blame_asked_install(const Case *it)
{
    const Frame *frame = frame_outside(it, NULL, false);
    const Package *raiser = owner_of_frame(it, frame);
    for (const char *at = it->exception->message; raiser && (at = strstr(at, "pip install ")); at++) {
        const char *option = name_after(it->arena, at, "pip install");
        bool upgrades = str_equal(option, "-U") || str_equal(option, "--upgrade");
        const char *name = upgrades ? name_after(it->arena, at, option) : option;
        if (!name || !isalpha((unsigned char)*name) || str_equal(name, "git"))
            continue;
        const Package *package = package_if_installed(it->owners, name);
        if (!package)
            return with_user(it, (Blame){BLAME_ABSENT_MODULE, RULE_MODULE_MISSING, .module = name}, frame);
        if (upgrades)
            return with_user(it, (Blame){BLAME_CLASH, RULE_PACKAGE_MISMATCH, package, .direction = MOVE_NEWER},
                             frame_outside(it, package, false));
    }
    return (Blame){0};
}

// Triton starts a C compiler, and Whisper starts FFmpeg.
static Blame blame_absent_program(const Case *it)
{
    const Exception *exception = it->exception;
    const Frame *frame = frame_outside(it, NULL, false);
    const char *name = strstr(exception->line, "directory: ");
    if (!frame || !name ||
        !str_starts(exception->frames.items[exception->frames.count - 1].function,
                    "_execute_child"))
        return (Blame){0};
    name += strlen("directory: ");
    bool compiles = matches("*@(build|compil|jit|extension)*", path_name(frame->path));
    Blame blame = {BLAME_ABSENT_PROGRAM, compiles ? RULE_COMPILER_MISSING : RULE_PROGRAM_FAILED,
                   .name = name};
    return with_user(it, blame, frame);
}

// The source is for a newer Python, or does what a newer one forbids, as Hydra 1.0's dataclasses do.
static Blame blame_python_release(const Case *it, Blame blame)
{
    const char *folder = blame.place ? strstr(blame.place, "/python3.") : NULL;
    if (!folder || !matches(OTHER_PYTHON, it->exception->line))
        return blame;
    folder += strlen("/python");
    blame.name = str_slice(it->arena, folder, strcspn(folder, "/"));
    blame.is_pythons = true;
    return blame;
}

// An exception whose message names no cause.
static Blame blame_by_place(const Case *it)
{
    Blame blame = by_frames(it, (Blame){it->exception->frames.count ? BLAME_PROGRAM : BLAME_NOTHING, RULE_PROGRAM_FAILED});
    const Frame *importing = import_frame(it);
    if (!blame.provider)
        return blame;
    if (importing && owner_of_frame(it, importing) == blame.provider) {
        blame.kind = BLAME_IMPORT;
        return blame_python_release(it, with_user(it, blame, frame_outside(it, NULL, false)));
    }
    if (importing || (blame.user && matches(CHANGED_INTERFACE, it->exception->line))) {
        blame.kind = BLAME_CLASH;
        blame.rule = RULE_PACKAGE_MISMATCH;
        return importing ? with_user(it, blame, importing) : blame;
    }
    // Bad shapes and types are found by the framework, however many packages hand them on.
    bool checks_data = blame.provider->build.framework || matches("numpy", blame.provider->name);
    if ((blame.user && !checks_data) || matches(GPU_STACK_ERROR, it->exception->line))
        blame.kind = BLAME_EITHER;
    return blame;
}

static Blame blame_one(Owners *owners, const Exception *exception)
{
    const Case *it = &(Case){owners->arena, owners, exception};
    Blame lacking = blame_lacking_name(it), known = blame_by_tables(it);
    bool is_own_part = lacking.provider && lacking.provider == lacking.user;
    if (lacking.kind && !(is_own_part && is_definite(&known)))
        return lacking;
    if (is_definite(&known))
        return known;
    const Circumstance *circumstance = circumstance_in(exception->line);
    if (circumstance)
        return with_user(it,
                         (Blame){BLAME_CIRCUMSTANCE, RULE_PROGRAM_FAILED,
                                 .note = circumstance->cause, .advice = circumstance->advice},
                         frame_outside(it, NULL, false));
    Blame asked = blame_absent_program(it);
    asked = asked.kind ? asked : blame_asked_install(it);
    if (asked.kind)
        return asked;
    const Package *raiser = owner_of_frame(it, frame_outside(it, NULL, false));
    if (raiser && matches(ABOUT_VERSIONS, exception->message) &&
        matches("*[0-9].[0-9]*", exception->message) &&
        package_named_in(owners, exception->message, raiser))
        return blame_clash(it, (Blame){0});
    return known.kind && (raiser || !exception->frames.count) ? known : blame_by_place(it);
}

bool stands_alone(const Exception *exception)
{
    return matches(
        "@(Value|Key|Index|Name|Type|ZeroDivision|FileNotFound|Syntax|Indentation|Attribute|"
        "UnboundLocal|Recursion|Unicode*|JSONDecode|Permission|IsADirectory)Error",
        exception->type);
}

Blame blame_exception(Owners *owners, const Exceptions *exceptions, size_t last)
{
    enum { MAX_CHAIN = 8 };
    size_t first = last;
    while (first && last - first < MAX_CHAIN && exceptions->items[first].link)
        first--;
    Blame blame = blame_one(owners, &exceptions->items[first]);
    for (size_t i = first + 1; i <= last; i++) {
        const Exception *exception = &exceptions->items[i];
        Blame later = blame_one(owners, exception);
        bool is_new_fault =
            exception->link == LINK_CONTEXT &&
            (is_definite(&later)
                 ? later.kind != BLAME_ABSENT_MODULE || strstr(exception->line, "No module")
                 : stands_alone(exception) && later.kind == BLAME_PROGRAM);
        const Package *asked_for = later.asked_for ? later.asked_for : blame.asked_for;
        if (is_new_fault ||
            (!is_definite(&blame) && (is_definite(&later) || later.kind > blame.kind)))
            blame = later;
        blame.asked_for = asked_for;
    }
    blame.stands_alone = stands_alone(&exceptions->items[last]);
    return blame;
}
