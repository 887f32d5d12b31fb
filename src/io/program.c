#include "io/program.h"

#include <errno.h>
#include <linux/memfd.h>
#include <poll.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "io/interrupt.h"

enum { STREAMS = 3, MAX_OUTPUT_BYTES = 64 << 20 };

const char *program_on_path(Arena *arena, const Host *host, const char *name)
{
    const char *path = host_variable(host, "PATH");
    Strings folders = str_split(arena, path ? path : "/usr/local/bin:/usr/bin:/bin", ":");
    EACH (folder, &folders) {
        const char *program = path_join(arena, *folder, name);
        if (**folder == '/' && is_file(program) && access(program, X_OK) == 0)
            return program;
    }
    return NULL;
}

static void close_descriptor(void *descriptor)
{
    close(*(int *)descriptor);
}

static const Error *memory_file(Arena *arena, Arena *owner, const char *text, int *descriptor)
{
    int *kept = NEW(owner, int);
    // glibc 2.17 has no function for this call.
    *descriptor = *kept = (int)syscall(SYS_memfd_create, "gpuvet", MFD_CLOEXEC);
    if (*kept < 0)
        return error_from_errno(arena, errno);
    arena_defer(owner, close_descriptor, kept);
    bool is_written = pwrite(*kept, text, strlen(text), 0) == (ssize_t)strlen(text);
    return is_written ? NULL : error_from_errno(arena, errno);
}

const Error *program_input(Arena *arena, Arena *owner, const char *text, const char **path)
{
    int descriptor;
    TRY(memory_file(arena, owner, text, &descriptor));
    *path = str_format(owner, "/proc/%d/fd/%d", getpid(), descriptor);
    return NULL;
}

void add_words(Arena *arena, Strings *command, const char *words)
{
    Strings list = str_split(arena, words, " ");
    APPEND(arena, command, &list);
}

char *const *ended_with_null(Arena *arena, const Strings *list)
{
    const char **words = NEW_ARRAY(arena, const char *, list->count + 1);
    for (size_t i = 0; i < list->count; i++)
        words[i] = list->items[i];
    return (char *const *)words;
}

// Returns an errno.
static int start(char *const *words, char *const *settings, const int *streams, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    for (int i = 0; i < STREAMS && !failure; i++)
        failure = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    posix_spawnattr_t attributes;
    sigset_t none; // the child must not inherit the signals that this process holds
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    failure =
        failure ? failure : posix_spawn(child, words[0], &actions, &attributes, words, settings);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

// Returns the child's status. A held signal does not interrupt waitpid(), so this polls.
static int wait_for(pid_t child)
{
    enum { POLL_MS = 4, POLLS_BEFORE_KILL = 500 };
    int status = -1;
    for (unsigned polls = 0; waitpid(child, &status, WNOHANG) == 0; poll(NULL, 0, POLL_MS))
        if (is_interrupted() && polls++ % POLLS_BEFORE_KILL == 0)
            kill(child, polls == 1 ? SIGTERM : SIGKILL);
    return status;
}

static const char *text_of(Arena *arena, int descriptor)
{
    off_t size = lseek(descriptor, 0, SEEK_END);
    size_t most = (size_t)MIN(MAX(size, 0), MAX_OUTPUT_BYTES);
    char *text = arena_array(arena, most + 1, 1);
    return pread(descriptor, text, most, 0) < 0 ? "" : text;
}

const Error *program_run(Arena *arena, const Strings *command, const Strings *environment,
                         const char *input, ProgramRun *run)
{
    SCRATCH(scratch, arena);
    int streams[STREAMS];
    for (int i = 0; i < STREAMS; i++)
        TRY(memory_file(arena, scratch, i == STDIN_FILENO ? input : "", &streams[i]));
    pid_t child = 0;
    int failure = start(ended_with_null(scratch, command), ended_with_null(scratch, environment),
                        streams, &child);
    if (failure)
        return error_about(arena, command->items[0], error_from_errno(arena, failure));
    int status = wait_for(child);
    if (is_interrupted())
        return error_new(arena, ERROR_UNREADABLE, "was interrupted");
    *run = (ProgramRun){status == 0, text_of(arena, streams[STDOUT_FILENO]),
                        text_of(arena, streams[STDERR_FILENO])};
    return NULL;
}
