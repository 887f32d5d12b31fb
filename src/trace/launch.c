// Starts the command and waits for it, so that it behaves as if a shell had started it.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "io/program.h"
#include "trace/trace.h"

enum { CANNOT_RUN = 126, NOT_FOUND = 127, KILLED_BY = 128 };
// A command that ends this soon after a signal is taken to have ended because of it.
enum { STOPPING_MS = 2000 };

typedef struct {
    const Launch *launch;
    char *const *words, *const *variables;
    const Keeper *keeper;
    Watch *watch;
    sigset_t forwarded, mask_before;
    struct sigaction on_child_before;
    int signals; // a signalfd; -1 if none are forwarded
    int ended;   // an eventfd
    pid_t id;
    uint64_t interrupted_ms; // when the last signal came that asks the command to end
} Child;

// The signals are blocked rather than handled, so the command still inherits which were ignored.
static void take_signals(Child *child)
{
    static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,  SIGUSR2,
                                  SIGALRM, SIGABRT, SIGXCPU, SIGPWR,  SIGWINCH, SIGURG};
    sigemptyset(&child->forwarded);
    sigaction(SIGCHLD, NULL, &child->on_child_before);
    if (child->launch->forwards_signals) {
        EACH_ROW (number, numbers)
            sigaddset(&child->forwarded, *number);
        for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
            sigaddset(&child->forwarded, number);
        signal(SIGCHLD, SIG_DFL); // if SIGCHLD is ignored, the exit status is lost
        child->signals = signalfd(-1, &child->forwarded, SFD_CLOEXEC | SFD_NONBLOCK);
    }
    pthread_sigmask(SIG_BLOCK, child->signals < 0 ? NULL : &child->forwarded, &child->mask_before);
}

static void give_signals_back(const Child *child)
{
    if (child->launch->forwards_signals)
        sigaction(SIGCHLD, &child->on_child_before, NULL);
    pthread_sigmask(SIG_SETMASK, &child->mask_before, NULL);
}

static _Noreturn void become_command(const Child *child, int failure_pipe)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); // whoever kills gpuvet means to kill the command
    watch_connect(child->watch);
    give_signals_back(child);
    environ = (char **)child->variables; // whose PATH is searched
    execvp(child->words[0], child->words);
    int failure = errno;
    _exit(write(failure_pipe, &failure, sizeof failure) < 0 || failure != ENOENT ? CANNOT_RUN
                                                                                 : NOT_FOUND);
}

// Returns an errno, of fork() if the child has no id, and otherwise of exec().
static int start(Child *child)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    child->id = fork();
    if (child->id == 0)
        become_command(child, ends[1]);
    int failure = child->id < 0 ? errno : 0;
    close(ends[1]);
    while (read(ends[0], &failure, sizeof failure) < 0 && errno == EINTR)
        continue;
    close(ends[0]);
    watch_start(child->watch);
    return failure;
}

// A pipe's other end sees it close only when every holder has closed it. Standard error stays, for
// the report. Descriptors that gpuvet opened itself close on exec, which tells them apart.
static void give_up_streams(void)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int descriptor = 0; nothing >= 0 && descriptor < USUAL_DESCRIPTOR_LIMIT; descriptor++)
        if (descriptor != STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0)
            dup2(nothing, descriptor);
    close(nothing);
}

// Leaves the child unreaped, so that its id stays safe to signal.
static void *await_end(void *context)
{
    const Child *child = context;
    siginfo_t details;
    while (waitid(P_PID, (id_t)child->id, &details, WEXITED | WNOWAIT) < 0 && errno == EINTR)
        continue;
    eventfd_write(child->ended, 1);
    return NULL;
}

// An ignored signal does not count: under nohup, the command keeps working after a hang-up.
static bool asks_to_end(int number)
{
    struct sigaction action;
    return (number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM) &&
           sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

// Ctrl-C reaches the command directly. A second copy would end many programs before they had saved
// their work.
static void forward_signals(Child *child, Ending *ending)
{
    for (struct signalfd_siginfo got; read(child->signals, &got, sizeof got) == sizeof got;) {
        int number = (int)got.ssi_signo;
        if (!keeper_got_signal(child->keeper, number) || getpgid(child->id) != getpgrp())
            kill(child->id, number);
        if (asks_to_end(number)) {
            ending->interruption = number;
            child->interrupted_ms = now_ms();
        }
    }
}

static void take_status(int status, Ending *ending)
{
    ending->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    ending->status = ending->signal ? KILLED_BY + ending->signal : WEXITSTATUS(status);
}

static void wait_for(Child *child, Ending *ending)
{
    pthread_t waiter;
    child->ended = eventfd(0, EFD_CLOEXEC);
    if (child->ended >= 0 && pthread_create(&waiter, NULL, await_end, child) == 0) {
        struct pollfd waited[] = {{child->ended, POLLIN}, {child->signals, POLLIN}};
        while (!waited[0].revents) {
            poll(waited, COUNT(waited), -1);
            forward_signals(child, ending);
        }
        pthread_join(waiter, NULL);
    } else {
        await_end(child);
    }
    close(child->ended);
    int status = W_EXITCODE(CANNOT_RUN, 0);
    waitpid(child->id, &status, 0);
    take_status(status, ending);
    ending->has_outlived_interruption =
        ending->interruption && now_ms() - child->interrupted_ms > STOPPING_MS;
}

static const char *find_program(Arena *arena, const Host *host, const char *name)
{
    const char *path = host_variable(host, "PATH");
    Strings folders = str_split(arena,
                                strchr(name, '/') ? "."
                                : path            ? path
                                                  : "/bin:/usr/bin",
                                ":");
    EACH (folder, &folders) {
        const char *program = *name == '/' ? name : path_join(arena, *folder, name);
        if (is_file(program) && access(program, X_OK) == 0)
            return path_tidy(arena, host_inner_path(arena, host, program));
    }
    return NULL;
}

static const char *start_error(Arena *arena, const Run *run, int failure)
{
    const char *name = run->command.items[0], *why = strerror(failure);
    if (failure == ENOENT && run->program)
        why = "the interpreter that it names is absent";
    else if (failure == ENOENT && !strchr(name, '/'))
        why = "command not found";
    else if (is_folder(name) && strchr(name, '/'))
        why = strerror(EISDIR);
    return str_format(arena, "%s: %s", name, why);
}

static const Error *run_untouched(Arena *arena, const Launch *launch, const Strings *variables,
                                  const Keeper *keeper, Run *run)
{
    SCRATCH(scratch, arena);
    Child child = {
        launch,  ended_with_null(scratch, &launch->command), ended_with_null(scratch, variables),
        keeper,  watch_create(scratch, &launch->command),    .signals = -1,
        .id = -1};
    take_signals(&child); // nothing is allocated until the signals are restored
    int failure = start(&child);
    if (child.id > 0 && launch->gives_up_streams)
        give_up_streams();
    if (child.id > 0)
        wait_for(&child, &run->ending);
    close(child.signals);
    give_signals_back(&child);
    if (child.id < 0)
        return error_about(arena, launch->command.items[0], error_from_errno(arena, failure));
    run->ending.start_error = failure ? start_error(arena, run, failure) : NULL;
    run->output = watch_finish(arena, child.watch);
    return NULL;
}

static const Error *run_supervised(Arena *arena, const Launch *launch, const Strings *variables,
                                   Run *run)
{
    SupervisedRun done;
    TRY(supervised_run(arena, &launch->command, variables, launch->supervision, &done));
    run->ending =
        (Ending){.timed_out = done.is_timed_out, .has_broken_lease = done.has_broken_lease};
    take_status(done.status, &run->ending);
    run->output = done.errors;
    return NULL;
}

const Error *trace_command(Arena *arena, const Launch *launch, Run *run)
{
    SCRATCH(scratch, arena);
    *run = (Run){launch->command, find_program(arena, launch->host, launch->command.items[0]),
                 .record.python_output = "", .variables = launch->host->environment};
    const char *tracer = NULL, *record = NULL;
    const Error *untraced = create_record(arena, scratch, launch->host, &record);
    untraced = untraced ? untraced : install_tracer(arena, launch->host, &tracer);
    Strings variables = untraced ? launch->host->environment
                                 : tracing_variables(scratch, launch->host, tracer, record);
    const Keeper *keeper = keeper_start(scratch, record);
    TRY(launch->supervision ? run_supervised(arena, launch, &variables, run)
                            : run_untouched(arena, launch, &variables, keeper, run));
    if (untraced)
        PUSH(arena, &run->unseen,
             str_format(arena,
                        "what the command loaded and raised, since tracing could not start: %s",
                        untraced->message));
    else
        collect_record(arena, record, run);
    return NULL;
}
