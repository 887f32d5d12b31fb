// Chooses, among all that a failed command raised and printed, the error that caused the failure.
#include "rules/blame.h"

#include <ctype.h>
#include <signal.h>

#include "base/path.h"
#include "base/text.h"
#include "rules/phrases.h"
#include "tables/runtime_errors.h"

#define COMPILER_ERROR                                                                             \
    "*@(:+([0-9]): ?(fatal )error|[(]+([0-9])[)]: ?(catastrophic )error|nvcc fatal|ptxas fatal|"   \
    "ptxas error|nvlink error|: undefined reference to|ld: cannot find|CMake Error|"               \
    "cc1plus: error|Killed signal terminated program)*"
// The messages that native code prints before it aborts. FATAL_LOG is the format of Abseil and XLA.
#define ABORT_MESSAGE                                                                              \
    "@(*@(what[(][)]:|terminate called|Assertion|LLVM ERROR|Check failed|[Ff]atal|free[(][)]|"     \
    "double free|corrupted|malloc[(][)]|OMP: Error|panicked)*|" FATAL_LOG ")"
#define FATAL_LOG "F[0-9][0-9][0-9][0-9]*:+([0-9])] *|*: F *:+([0-9])] *"
#define RUNTIME_FILE                                                                               \
    "@(libc[.-]*|libm[.-]*|ld-*|libdl*|libpthread*|libstdc[+][+]*|libc[+][+]*|libgcc_s*|libffi*|"  \
    "libgomp*|"                                                                                    \
    "libpython*|python*|_ctypes*|linux-vdso*|auditor.so)"

enum { MAX_TRIED = 16, MAX_SEARCHED_BYTES = 256 << 10 };

// The first line that matches, or the last. NULL if none does.
static const char *find_line(Arena *arena, const char *text, const char *glob, bool takes_last)
{
    const char *found = NULL;
    for (const char *at = text; *at && (!found || takes_last); at = str_next_line(at)) {
        SCRATCH(scratch, arena);
        if (safe_fnmatch(glob, plain_line(scratch, at), FNM_EXTMATCH) == 0)
            found = at;
    }
    return found ? line_around(arena, text, found) : NULL;
}

// When a package's metadata cannot be built, pip names the package as "╰─> flash-attn" or as "╰─>
// from file:///tmp/flash_attn-2.8.0.tar.gz".
static const char *package_whose_metadata_failed(Arena *arena, const char *text)
{
    const char *at = strstr(text, "error while generating package metadata");
    at = at ? str_next_line(at) : "";
    at = strpbrk(str_slice(arena, at, strcspn(at, "\r\n")), ">");
    if (!at || strstr(at, "See above"))
        return NULL;
    char *name = str_copy(arena, strchr(at, '/') ? path_name(at) : at + 1);
    for (char *dash = name; (dash = strchr(dash, '-')); dash++)
        if (isdigit((unsigned char)dash[1])) {
            *dash = '\0';
            break;
        }
    return name_after(arena, name, "");
}

// The package that pip or uv says it failed to build. NULL if the text has no such message.
static const Package *package_being_built(Owners *owners, const char *text)
{
    static const char *const leads[] = {"Failed building wheel for", "Failed to build `",
                                        "Failed building editable for", "Failed to build '",
                                        "Failed to download and build"};
    const char *name = NULL, *last = NULL;
    EACH_ROW (lead, leads)
        name = name ? name : name_after(owners->arena, text, *lead);
    name = name ? name : package_whose_metadata_failed(owners->arena, text);
    for (const char *at = text; !name && (at = strstr(at, "Collecting ")); at++)
        last = at;
    if (last && strstr(last, "did not run successfully"))
        name = name_after(owners->arena, last, "Collecting");
    if (!name)
        return NULL;
    const char *pin = strstr(text, str_format(owners->arena, "%s==", name));
    Package built = {name, pin ? name_after(owners->arena, pin, "==") : NULL,
                     owners->inventory->installer};
    return arena_copy(owners->arena, &built, sizeof built);
}

static Blame more_specific_blame(Blame first, Blame second)
{
    bool says_more = is_definite(&second) || second.kind > first.kind;
    if (is_definite(&first) || !says_more)
        return first;
    // A line of output names no package, so take the packages from the exception that it led to.
    if (!second.provider && !second.user && second.kind >= BLAME_KNOWN_ERROR) {
        bool is_build = second.kind == BLAME_BUILD;
        second.provider = is_build ? NULL : first.provider;
        second.user = is_build && !first.user && first.provider && !first.provider->build.framework
                          ? first.provider
                          : first.user;
    }
    second.asked_for = second.asked_for ? second.asked_for : first.asked_for;
    return second;
}

// Tries the exceptions from last to first, since a launcher's own exception only says that a worker
// failed. Sets `is_settled` if the cause is certain enough that the output need not be searched.
static Blame blame_exceptions(Owners *owners, const Exceptions *exceptions, bool *is_settled)
{
    Blame blame = {0};
    for (size_t i = exceptions->count, tried = 0; i-- > 0 && tried < MAX_TRIED && !*is_settled;
         tried++) {
        const Exception *exception = &exceptions->items[i];
        Blame earlier = blame_exception(owners, exceptions, i);
        *is_settled = is_definite(&earlier) || (is_original_error(exception) && earlier.kind);
        bool says_more = *is_settled ? is_definite(&earlier) || blame.kind != BLAME_IMPORT
                                     : earlier.kind >= blame.kind || blame.kind == BLAME_EITHER;
        if (earlier.kind && says_more)
            blame = earlier;
        while (i && exceptions->items[i].link)
            i--;
    }
    return blame;
}

// Looks for a cause outside Python's exceptions, in the messages of native code and compilers.
static Blame blame_lines(Owners *owners, const char *text)
{
    Arena *arena = owners->arena;
    Blame blame = blame_known_error(owners, text, false);
    const char *line = is_definite(&blame) ? NULL : find_line(arena, text, COMPILER_ERROR, false);
    const Circumstance *circumstance =
        is_definite(&blame) ? NULL : circumstance_in(line ? line : text);
    if (circumstance)
        return (Blame){BLAME_CIRCUMSTANCE, RULE_PROGRAM_FAILED,
                       .line = line_around(arena, text, strcasestr(text, circumstance->phrase)),
                       .note = circumstance->cause, .advice = circumstance->advice};
    return line ? (Blame){BLAME_BUILD, RULE_BUILD_FAILED, .line = line} : blame;
}

// If an installer was building a package when the error came, blames that package's build.
static Blame attribute_to_build(Owners *owners, const char *text, Blame blame)
{
    const Package *built = package_being_built(owners, text);
    if (!built || blame.kind == BLAME_CIRCUMSTANCE)
        return blame;
    if (!is_definite(&blame) && blame.kind != BLAME_KNOWN_ERROR)
        blame = (Blame){BLAME_BUILD, RULE_BUILD_FAILED, .line = blame.line};
    blame.is_in_build = true;
    blame.user = blame.asked_for = built;
    if (blame.kind == BLAME_KNOWN_ERROR || blame.kind == BLAME_BUILD)
        blame.provider = NULL;
    return blame;
}

Blame blame_text(Owners *owners, const char *text)
{
    Exceptions exceptions = read_exceptions(owners->arena, text);
    bool is_settled = false;
    Blame blame = blame_exceptions(owners, &exceptions, &is_settled);
    return attribute_to_build(
        owners, text, is_settled ? blame : more_specific_blame(blame, blame_lines(owners, text)));
}

static Blame blame_crash(Owners *owners, const Run *run, const char *text)
{
    const Crash *crash = &run->record.crash;
    int number = crash->signal ? crash->signal : run->ending.signal;
    Blame blame = {BLAME_CRASH, RULE_CRASH, .name = number == SIGABRT ? "aborts" : "crashes",
                   .library = crash->failed_library, .note = strsignal(number)};
    blame.line = find_line(owners->arena, text, ABORT_MESSAGE, true);
    EACH (path, &crash->stack) {
        const Package *owner = owner_of_file(owners, *path);
        if (safe_fnmatch(RUNTIME_FILE, path_name(*path), FNM_EXTMATCH) == 0 || blame.user)
            continue;
        blame.place = blame.place ? blame.place : *path;
        if (owner && owner != blame.provider)
            *(blame.provider ? &blame.user : &blame.provider) = owner;
    }
    // With Python's faulthandler on, the tracer records no stack. Read faulthandler's dump instead,
    // which lists the innermost frame first.
    const char *dump = crash->stack.count ? NULL : strstr(text, "Current thread ");
    const char *file = dump ? strstr(dump, "File \"") : NULL;
    if (file) {
        blame.place = str_slice(owners->arena, file + 6, strcspn(file + 6, "\""));
        blame.provider = owner_of_file(owners, blame.place);
    }
    if (number == SIGILL)
        blame.advice = "use a build for this CPU; this one has instructions that it lacks";
    return blame;
}

static bool is_crash_signal(int number)
{
    return number == SIGSEGV || number == SIGABRT || number == SIGILL || number == SIGBUS ||
           number == SIGFPE;
}

static const char *last_bytes(const char *text, size_t count)
{
    size_t length = strlen(text);
    return text + length - MIN(length, count);
}

static const char *output_of(const Run *run)
{
    return last_bytes(run->output ? run->output : run->record.python_output, MAX_SEARCHED_BYTES);
}

// Healthy programs print exceptions too. So a caught exception can be the cause only if its process
// raised nothing later, and the exception is near the end of the output.
static bool may_be_cause(const Run *run, const RecordedException *recorded,
                         const Exception *exception)
{
    enum { OUTPUT_TAIL_BYTES = 8 << 10 };
    const Record *record = &run->record;
    if (recorded->fate != FATE_LOGGED)
        return recorded->fate >= FATE_WORKER;
    for (const RecordedException *later = recorded + 1;
         later < record->exceptions.items + record->exceptions.count; later++)
        if (later->process == recorded->process && later->fate >= FATE_LOGGED)
            return false;
    const char *text = output_of(run);
    return !strstr(text, exception->line) ||
           strstr(last_bytes(text, OUTPUT_TAIL_BYTES), exception->line);
}

// The exceptions that may be the cause, sorted by Fate and then by time.
static Exceptions recorded_exceptions(Arena *arena, const Run *run, Fate least, Fate most)
{
    Exceptions all = {0};
    for (Fate fate = least; fate <= most; fate++)
        EACH (recorded, &run->record.exceptions) {
            Exceptions chain =
                read_exceptions(arena, recorded->fate == fate ? recorded->traceback : "");
            if (chain.count && may_be_cause(run, recorded, &chain.items[chain.count - 1]))
                APPEND(arena, &all, &chain);
        }
    return all;
}

Blame blame_workers(Owners *owners, const Run *run)
{
    Exceptions exceptions = recorded_exceptions(owners->arena, run, FATE_WORKER, FATE_WORKER);
    Blame blame = blame_exceptions(owners, &exceptions, &(bool){false});
    return is_definite(&blame) && (blame.user || blame.kind == BLAME_KNOWN_ERROR) ? blame
                                                                                  : (Blame){0};
}

static Blame blame_kill(const Ending *ending)
{
    if (ending->timed_out)
        return (Blame){BLAME_CIRCUMSTANCE, RULE_PROGRAM_FAILED,
                       .note = "the command did not end in time"};
    return (Blame){BLAME_CIRCUMSTANCE, RULE_PROGRAM_FAILED,
                   .note = "the command was killed, most often for want of memory",
                   .advice = "look for \"Out of memory\" in `dmesg`, or at the job's limits"};
}

// Looks for what the record lacks: the exceptions of untraced processes, and the messages of native
// code. A line that the record has too was judged already, and is skipped.
static Blame blame_output(Owners *owners, const Run *run)
{
    const char *text = output_of(run);
    Blame printed = blame_text(owners, text);
    EACH (recorded, &run->record.exceptions)
        if (printed.line && !printed.is_in_build && strstr(recorded->traceback, printed.line))
            printed = blame_lines(owners, text);
    EACH (recorded, &run->record.exceptions)
        if (printed.line && recorded->fate == FATE_WARNING &&
            strstr(recorded->traceback, printed.line))
            return (Blame){0};
    return printed;
}

static Blame blame_command(Owners *owners, const Run *run)
{
    const char *text = output_of(run);
    Exceptions exceptions = recorded_exceptions(owners->arena, run, FATE_LOGGED, FATE_FATAL);
    bool is_settled = false, has_fatal = false, has_crashed = is_crash_signal(run->ending.signal);
    EACH (exception, &run->record.exceptions)
        has_fatal |= exception->fate == FATE_FATAL;
    Blame raised = blame_exceptions(owners, &exceptions, &is_settled);
    if (run->ending.signal == SIGKILL) // SGLang kills itself when a worker fails
        return is_definite(&raised) ? raised : blame_kill(&run->ending);
    if (is_settled && has_fatal && !has_crashed)
        return attribute_to_build(owners, text, raised);
    if (has_crashed || run->record.crash.signal) {
        Blame crash = blame_crash(owners, run, text), printed = blame_lines(owners, text);
        printed.provider = printed.provider ? printed.provider : crash.provider;
        return is_definite(&printed) && printed.rule != RULE_FILE_DAMAGED ? printed : crash;
    }
    if (is_definite(&raised))
        return attribute_to_build(owners, text, raised);
    Blame printed = blame_output(owners, run);
    return printed.is_in_build ? printed : more_specific_blame(raised, printed);
}

// If the error names an environment variable and quotes a word of its value, blames that word. XLA
// prints "Unknown flag in XLA_FLAGS: --xla_gpu_gone=true".
static Blame blame_variable(Arena *arena, const Run *run, Blame blame)
{
    enum { MIN_WORD = 4 }; // skips the "1" of torch's hint "CUDA_LAUNCH_BLOCKING=1"
    const char *line =
        blame.line ? blame.line : find_line(arena, output_of(run), "@(" FATAL_LOG ")", true);
    Strings quoted = str_split(arena, line ? line : "", " \t'\"`");
    EACH (variable, &run->variables) {
        const char *name = str_slice(arena, *variable, strcspn(*variable, "="));
        if (!line || !strchr(name + (*name == '_'), '_') || !strstr(line, name) ||
            !strchr(*variable, '='))
            continue;
        Strings words = str_split(arena, *variable + strlen(name) + 1, " "), kept = {0},
                refused = {0};
        EACH (word, &words) {
            bool is_refused =
                strlen(*word) >= MIN_WORD && **word != '/' && strings_contain(&quoted, *word);
            strings_add_new(arena, is_refused ? &refused : &kept, *word);
        }
        if (refused.count)
            return (Blame){BLAME_VARIABLE,
                           RULE_PROGRAM_FAILED,
                           blame.provider,
                           .name = name,
                           .line = line,
                           .note = str_join(arena, &refused, " "),
                           .value = kept.count ? str_join(arena, &kept, " ") : NULL};
    }
    return blame;
}

Blame blame_run(Owners *owners, const Run *run)
{
    Blame blame = blame_command(owners, run);
    if (blame.kind == BLAME_CRASH || (!is_definite(&blame) && (blame.provider || !blame.kind)))
        blame = blame_variable(owners->arena, run, blame);
    if (!run->module || is_definite(&blame) || blame.kind >= BLAME_IMPORT)
        return blame;
    // The command is gpuvet's own trial import, so the fault cannot be in the user's program.
    return (Blame){BLAME_IMPORT, RULE_PROGRAM_FAILED, owner_of_module(owners, run->module),
                   .line = blame.line, .is_call = run->has_computation};
}
