// Finds the packages at fault for one exception, from its message and its frames.
#include <ctype.h>

#include "base/path.h"
#include "base/span.h"
#include "rules/blame.h"
#include "rules/diagnosis.h"
#include "tables/runtime_errors.h"

#define ABOUT_VERSIONS                                                                             \
    "*@(version|requires|required|needs|compatible|upgrade|downgrade|mismatch|at least|or later|"  \
    "or newer|or higher|>=|==|built for|built with|compiled with|compiled against)*"
#define CHANGED_INTERFACE                                                                          \
    "*@(was removed|been removed|no longer |is deprecated|been deprecated|been renamed|has been "  \
    "moved|"                                                                                       \
    "Weights only load failed|Descriptors cannot |instantiate abstract class|expected at "         \
    "most*argument)*"
#define OTHER_PYTHON                                                                               \
    "@(SyntaxError|*unsupported operand type* for [|]|*'@(type|ABCMeta)' object is not "           \
    "subscriptable|"                                                                               \
    "*mutable default|*global flags not at the start|*_evaluate[(][)] missing)*"
#define GPU_STACK_ERROR                                                                            \
    "*@(CUDA error|CUDA_ERROR|cudaError|HIP error|NCCL|_STATUS_|RuntimeError: INTERNAL|Triton "    \
    "Error|"                                                                                       \
    "InductorError|BackendCompilerFailed|Compil*Error|CompileException)*"

// An installed package, other than `skipped`, that the text names. A name followed by a version, as
// in "NumPy 1.24", is preferred.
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
        if (!word.length || is_in_path ||
            glob_matches("@(pip|python|conda|uv|cuda|build|wheel)", name))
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

// A package whose name and installed version stand in one word of the line, not counting a path's
// folders. DGL fails to find "libgraphbolt_pytorch_2.5.1.so", which points to torch 2.5.1.
static const Package *release_named_in(Owners *owners, const char *line, const Package *skipped)
{
    Strings words = str_split(owners->arena, line, " \t'\"");
    EACH (package, &owners->inventory->packages) {
        const char *version = (*package)->version;
        if (*package == skipped || !version)
            continue;
        const char *glob = str_format(owners->arena, "*%s?([-_=])%.*s?([!0-9]*)", (*package)->name,
                                      (int)strcspn(version, "+"), version);
        EACH (word, &words)
            if (glob_matches(glob, path_name(*word)))
                return *package;
    }
    return NULL;
}

// Finds the two packages of a version clash. If the message names another package, the raiser
// cannot work with that one. Otherwise the raiser's caller cannot work with the raiser.
static Blame blame_clash(const Raised *raised, Blame blame)
{
    const Frame *inner = frame_outside(raised, NULL, false);
    const Package *raiser = owner_of_frame(raised, inner);
    const char *text = blame.line ? blame.line : raised->exception->message;
    blame.kind = BLAME_CLASH;
    blame.rule = RULE_PACKAGE_MISMATCH;
    blame.provider = strstr(text, "ARRAY_API") ? package_if_installed(raised->owners, "numpy")
                                               : package_named_in(raised->owners, text, raiser);
    Blame framed = blame_by_frames(raised, blame);
    // The named package may be the caller itself, as in torch's "operator torchvision::nms does not
    // exist". The frames then give the right pair.
    return blame.provider && blame.provider != framed.user ? blame_with_user(raised, blame, inner)
                                                           : framed;
}

// The first or last name of a shared library in the line, or NULL. In "a.so: undefined symbol" the
// first name is the file that needs the symbol. With "cannot open" the last name is the absent
// file.
static const char *library_in(Arena *arena, const char *line, bool takes_last)
{
    Strings words = str_split(arena, line, " \t:,;'\"`(){}[]");
    const char *found = NULL;
    EACH (word, &words)
        if (glob_matches("*.so*(.+([0-9]))?(.)", *word) && (!found || takes_last))
            found = str_slice(arena, *word, strlen(*word) - str_ends(*word, "."));
    return found;
}

Blame blame_known_error(Owners *owners, const char *text, bool takes_warnings)
{
    Diagnosis diagnosis = diagnose(owners->arena, text);
    // For these rules a traceback or a stack says more than one line can, so other code blames
    // them.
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

static Blame blame_by_known_errors(const Raised *raised)
{
    const Exception *exception = raised->exception;
    Blame known = blame_known_error(raised->owners, exception->line, true);
    if (!is_definite(&known))
        known = blame_known_error(
            raised->owners,
            str_format(raised->arena, "%s: %s", exception->type, exception->message), true);
    if (!known.kind)
        return known;
    Blame clash =
        known.rule == RULE_PACKAGE_MISMATCH && !known.library ? blame_clash(raised, known) : known;
    if (clash.kind == BLAME_CLASH && clash.provider && clash.user)
        return clash;
    Blame blame = blame_by_frames(raised, known);
    // Prefer the owner of the library that the error names. The innermost frame is often a
    // framework that loads the library for its caller, as torch.ops.load_library() does.
    blame.provider = known.provider ? known.provider : blame.provider;
    return blame;
}

// For a message that says what to install, such as "pip install accelerate" or "pip install
// --upgrade transformers".
static Blame blame_by_install_hint(const Raised *raised)
{
    const Frame *frame = frame_outside(raised, NULL, false);
    const Package *raiser = owner_of_frame(raised, frame);
    for (const char *at = raised->exception->message; raiser && (at = strstr(at, "pip install "));
         at++) {
        const char *option = name_after(raised->arena, at, "pip install");
        bool upgrades = str_equal(option, "-U") || str_equal(option, "--upgrade");
        const char *name = upgrades ? name_after(raised->arena, at, option) : option;
        if (!name || !isalpha((unsigned char)*name) || str_equal(name, "git"))
            continue;
        const Package *package = package_if_installed(raised->owners, name);
        if (!package)
            return blame_with_user(
                raised, (Blame){BLAME_ABSENT_MODULE, RULE_MODULE_MISSING, .module = name}, frame);
        if (upgrades)
            return blame_with_user(
                raised,
                (Blame){BLAME_CLASH, RULE_PACKAGE_MISMATCH, package, .direction = MOVE_NEWER},
                frame_outside(raised, package, false));
    }
    return (Blame){0};
}

// For a program that `subprocess` could not find, such as Triton's C compiler or Whisper's FFmpeg.
static Blame blame_absent_program(const Raised *raised)
{
    const Exception *exception = raised->exception;
    const Frame *frame = frame_outside(raised, NULL, false);
    const char *name = strstr(exception->line, "directory: ");
    if (!frame || !name ||
        !str_starts(exception->frames.items[exception->frames.count - 1].function,
                    "_execute_child"))
        return (Blame){0};
    name += strlen("directory: ");
    bool compiles = glob_matches("*@(build|compil|jit|extension)*", path_name(frame->path));
    Blame blame = {BLAME_ABSENT_PROGRAM, compiles ? RULE_COMPILER_MISSING : RULE_PROGRAM_FAILED,
                   .name = name};
    return blame_with_user(raised, blame, frame);
}

// Recognises source that needs a newer Python, or that a newer Python forbids, as with the
// dataclasses of Hydra 1.0. The release is taken from the file's path.
static Blame blame_python_release(const Raised *raised, Blame blame)
{
    const char *folder = blame.place ? strstr(blame.place, "/python3.") : NULL;
    if (!folder || !glob_matches(OTHER_PYTHON, raised->exception->line))
        return blame;
    folder += strlen("/python");
    blame.name = str_slice(raised->arena, folder, strcspn(folder, "/"));
    blame.is_about_python = true;
    return blame;
}

// The last resort, when the message names no cause: judges by which packages own the frames.
static Blame blame_by_frame_owners(const Raised *raised)
{
    Blame blame = blame_by_frames(
        raised, (Blame){raised->exception->frames.count ? BLAME_PROGRAM : BLAME_NOTHING,
                        RULE_PROGRAM_FAILED});
    const Frame *importing = import_frame(raised);
    if (!blame.provider)
        return blame;
    if (importing && owner_of_frame(raised, importing) == blame.provider) {
        blame.kind = BLAME_IMPORT;
        return blame_python_release(
            raised, blame_with_user(raised, blame, frame_outside(raised, NULL, false)));
    }
    if (importing || (blame.user && glob_matches(CHANGED_INTERFACE, raised->exception->line))) {
        blame.kind = BLAME_CLASH;
        blame.rule = RULE_PACKAGE_MISMATCH;
        return importing ? blame_with_user(raised, blame, importing) : blame;
    }
    // Frameworks and NumPy raise for bad shapes and types, however many packages passed the data
    // along. So an error of theirs does not suggest a clash with the caller.
    bool checks_data =
        blame.provider->build.framework || glob_matches("numpy", blame.provider->name);
    if ((blame.user && !checks_data) || glob_matches(GPU_STACK_ERROR, raised->exception->line))
        blame.kind = BLAME_EITHER;
    return blame;
}

static Blame blame_one(Owners *owners, const Exception *exception)
{
    const Raised *raised = &(Raised){owners->arena, owners, exception};
    const Package *raiser = owner_of_frame(raised, frame_outside(raised, NULL, false));
    if (raiser && str_equal(raiser->name, "pip")) // pip's own traceback only wraps the cause
        return (Blame){0};
    Blame lacking = blame_lacking_name(raised), known = blame_by_known_errors(raised);
    bool is_own_part = lacking.provider && lacking.provider == lacking.user;
    if (lacking.kind && !(is_own_part && is_definite(&known)))
        return lacking;
    if (is_definite(&known))
        return known;
    const Circumstance *circumstance = circumstance_in(exception->line);
    if (circumstance)
        return blame_with_user(raised,
                               (Blame){BLAME_CIRCUMSTANCE, RULE_PROGRAM_FAILED,
                                       .note = circumstance->cause, .advice = circumstance->advice},
                               frame_outside(raised, NULL, false));
    Blame asked = blame_absent_program(raised);
    asked = asked.kind ? asked : blame_by_install_hint(raised);
    if (asked.kind)
        return asked;
    if (raiser && glob_matches(ABOUT_VERSIONS, exception->message) &&
        glob_matches("*[0-9].[0-9]*", exception->message) &&
        package_named_in(owners, exception->message, raiser))
        return blame_clash(raised, (Blame){0});
    const Package *named =
        raiser && import_frame(raised) ? release_named_in(owners, exception->line, raiser) : NULL;
    if (named)
        return blame_with_user(raised, (Blame){BLAME_CLASH, RULE_PACKAGE_MISMATCH, named},
                               frame_outside(raised, NULL, false));
    return known.kind && (raiser || !exception->frames.count) ? known
                                                              : blame_by_frame_owners(raised);
}

bool is_original_error(const Exception *exception)
{
    return glob_matches(
               "@(Value|Key|Index|Name|Type|ZeroDivision|FileNotFound|Syntax|Indentation|Attribute|"
               "UnboundLocal|Recursion|Unicode*|JSONDecode|Permission|IsADirectory)Error",
               exception->type) ||
           glob_matches("RuntimeError: *@(shape|size of tensor|sizes of|size "
                        "mismatch|dimension|dtype|same device|scalar type)*",
                        exception->line);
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
                 : is_original_error(exception) && later.kind == BLAME_PROGRAM);
        const Package *asked_for = later.asked_for ? later.asked_for : blame.asked_for;
        if (is_new_fault ||
            (!is_definite(&blame) && (is_definite(&later) || later.kind > blame.kind)))
            blame = later;
        blame.asked_for = asked_for;
    }
    blame.is_original_error = is_original_error(&exceptions->items[last]);
    return blame;
}
