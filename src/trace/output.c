// Captures the command's standard error. A file is read afterwards. A pipe is replaced with
// another, whose bytes are passed on. A terminal or a socket is left alone, since a pager or a
// shell would not work on a stand-in. The exception is a build's terminal, as there is no other way
// to get its compilers' errors.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "trace/trace.h"

enum { CHUNK = 64 << 10 };

struct Watch {
    bool is_file;
    off_t file_start;
    bool takes_stdout; // standard output shares the pipe, so the order of the two must be kept
    int read_end, write_end, stop;
    pthread_t thread;
    bool is_running;
    char *ring; // the last MAX_OUTPUT_TAIL bytes
    size_t total;
};

static void close_once(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static bool pass_on(const char *bytes, size_t size)
{
    while (size) {
        ssize_t written = write(STDERR_FILENO, bytes, size);
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            return false;
        if (written < 0)
            poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, -1);
        bytes += MAX(written, 0);
        size -= (size_t)MAX(written, 0);
    }
    return true;
}

// Returns how many bytes it moved. After 0 the pipe is closed, so a writer gets SIGPIPE.
static size_t relay_some(Watch *watch)
{
    size_t at = watch->total % MAX_OUTPUT_TAIL;
    ssize_t size = read(watch->read_end, watch->ring + at, MIN(CHUNK, MAX_OUTPUT_TAIL - at));
    watch->total += (size_t)MAX(size, 0);
    if (size > 0 && pass_on(watch->ring + at, (size_t)size))
        return (size_t)size;
    close_once(&watch->read_end);
    return 0;
}

static void *relay(void *context)
{
    Watch *watch = context;
    struct pollfd waited[] = {{watch->read_end, POLLIN}, {STDERR_FILENO, 0}, {watch->stop, POLLIN}};
    while (watch->read_end >= 0 && !waited[2].revents) {
        if (poll(waited, COUNT(waited), -1) < 0)
            continue;
        if (waited[0].revents)
            relay_some(watch);
        else if (waited[1].revents) // the reader has gone
            close_once(&watch->read_end);
    }
    // Only what is there now, since a daemon may write for ever.
    for (size_t moved = 0;
         moved < MAX_OUTPUT_TAIL && watch->read_end >= 0 && poll(waited, 1, 0) > 0;)
        moved += relay_some(watch);
    return NULL;
}

static void stop_relay(Watch *watch)
{
    if (watch->is_running && eventfd_write(watch->stop, 1) == 0)
        pthread_join(watch->thread, NULL);
    watch->is_running = false;
}

static void release(void *resource)
{
    Watch *watch = resource;
    stop_relay(watch);
    close_once(&watch->read_end);
    close_once(&watch->write_end);
    close_once(&watch->stop);
}

static bool open_pipe(Watch *watch)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    watch->read_end = ends[0];
    watch->write_end = ends[1];
    return true;
}

// Opens a terminal of the real one's size. Only the real one translates line feeds.
static bool open_terminal(Watch *watch)
{
    char name[64];
    struct termios modes;
    struct winsize size;
    watch->read_end = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (watch->read_end < 0 || unlockpt(watch->read_end) ||
        ptsname_r(watch->read_end, name, sizeof name) || tcgetattr(STDERR_FILENO, &modes) ||
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size))
        return false;
    watch->write_end = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
    modes.c_oflag &= ~(tcflag_t)OPOST;
    return !tcsetattr(watch->write_end, TCSANOW, &modes) &&
           !ioctl(watch->write_end, TIOCSWINSZ, &size);
}

static bool is_build(Arena *arena, const Strings *command)
{
    const char *words = str_format(
        arena, "%s %s ", path_name(command->items[0]),
        str_join(arena, &(Strings){command->items + 1, MIN(command->count - 1, 2)}, " "));
    return safe_fnmatch("@(uv @(pip|sync|add|build)|pip*([0-9.])|python*([0-9.]) @(-m pip|-m "
                        "build|setup.py)|"
                        "@(poetry|pdm|pixi) @(install|add)|nvcc|hipcc|cmake|ninja) *",
                        words, FNM_EXTMATCH) == 0;
}

static void start_relay(Watch *watch)
{
    watch->stop = eventfd(0, EFD_CLOEXEC);
    if (watch->stop < 0)
        return;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    watch->is_running = pthread_create(&watch->thread, NULL, relay, watch) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

Watch *watch_create(Arena *owner, const Strings *command)
{
    Watch *watch = NEW(owner, Watch);
    *watch = (Watch){
        .read_end = -1, .write_end = -1, .stop = -1, .ring = arena_buffer(owner, MAX_OUTPUT_TAIL)};
    arena_defer(owner, release, watch);
    struct stat errors = {0}, output = {0};
    fstat(STDERR_FILENO, &errors);
    fstat(STDOUT_FILENO, &output);
    watch->is_file = S_ISREG(errors.st_mode);
    watch->file_start = errors.st_size;
    watch->takes_stdout = output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
    if (S_ISFIFO(errors.st_mode)
            ? open_pipe(watch)
            : isatty(STDERR_FILENO) && is_build(owner, command) && open_terminal(watch))
        start_relay(watch);
    return watch;
}

void watch_connect(const Watch *watch)
{
    if (watch->is_running)
        dup2(watch->write_end, STDERR_FILENO);
    if (watch->is_running && watch->takes_stdout)
        dup2(watch->write_end, STDOUT_FILENO);
}

void watch_start(Watch *watch)
{
    close_once(&watch->write_end);
}

// A process that outlives the command still has the pipe, and would die at its next write. So a
// relay process keeps passing its bytes on until it ends.
static void relay_for_daemons(Watch *watch)
{
    struct pollfd pipe = {watch->read_end, POLLIN};
    if (watch->read_end < 0 || (poll(&pipe, 1, 0) > 0 && pipe.revents == POLLHUP))
        return;
    pid_t child = fork();
    if (child == 0 && fork() == 0) {
        setsid();
        close_all_but(watch->read_end, STDERR_FILENO);
        while (relay_some(watch))
            continue;
    }
    if (child == 0)
        _exit(0);
    if (child > 0)
        waitpid(child, NULL, 0);
}

static bool read_file(Watch *watch)
{
    int file = open("/proc/self/fd/2", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    off_t end = lseek(file, 0, SEEK_END);
    off_t start = MAX(end < watch->file_start ? 0 : watch->file_start, end - MAX_OUTPUT_TAIL);
    ssize_t size = pread(file, watch->ring, MAX_OUTPUT_TAIL, start);
    close(file);
    watch->total = (size_t)MAX(size, 0);
    return size >= 0;
}

const char *watch_finish(Arena *arena, Watch *watch)
{
    bool was_relayed = watch->is_running;
    stop_relay(watch);
    if (was_relayed)
        relay_for_daemons(watch);
    if (!was_relayed && !(watch->is_file && read_file(watch)))
        return NULL;
    size_t size = MIN(watch->total, MAX_OUTPUT_TAIL);
    char *text = arena_buffer(arena, size + 1);
    for (size_t i = 0; i < size; i++) {
        char byte = watch->ring[(watch->total - size + i) % MAX_OUTPUT_TAIL];
        text[i] = (char)(byte ? byte : ' ');
    }
    text[size] = '\0';
    return text;
}
