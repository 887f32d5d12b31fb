// Records which files were on the stack when a process crashed, and then lets it die as it would
// have. A signal that the program handles itself is left alone.
#include <fcntl.h>
#include <signal.h>
#include <ucontext.h>

#include "tracer.h"

enum { MAX_FILES = 16, SCANNED_WORDS = 8192, CHUNK_WORDS = 64, HAS_RESTORER = 0x04000000 };

// As the kernel takes it.
typedef struct {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    unsigned long mask;
} Action;

static const struct link_map *first_map;

#ifdef __aarch64__
#define PROGRAM_COUNTER(context) ((context)->uc_mcontext.pc)
#define STACK_POINTER(context) ((context)->uc_mcontext.sp)
#define RETURN_FROM_HANDLER "mov x8, 139\nsvc 0"

static bool is_call(const unsigned char before[8]) // BL or BLR
{
    return (before[7] & 0xFC) == 0x94 || (before[7] == 0xD6 && before[6] == 0x3F);
}
#else
#define PROGRAM_COUNTER(context) ((uintptr_t)(context)->uc_mcontext.gregs[REG_RIP])
#define STACK_POINTER(context) ((uintptr_t)(context)->uc_mcontext.gregs[REG_RSP])
#define RETURN_FROM_HANDLER "mov $15, %eax\nsyscall"

static bool is_call(const unsigned char before[8]) // E8, or FF /2 in 2 to 7 bytes
{
    for (int length = 2; length <= 7; length++)
        if (before[8 - length] == 0xFF && (before[9 - length] & 0x38) == 0x10)
            return true;
    return before[3] == 0xE8;
}
#endif

__asm__(".pushsection .text\n.balign 4\n.hidden "
        "return_from_handler\nreturn_from_handler:\n" RETURN_FROM_HANDLER "\n.popsection");
void return_from_handler(void) __attribute__((visibility("hidden")));

// A file's code lies between its base and its dynamic section.
static const struct link_map *file_at(uintptr_t address)
{
    for (const struct link_map *map = first_map; map; map = map->l_next)
        if (address >= map->l_addr && address < (uintptr_t)map->l_ld)
            return map;
    return NULL;
}

typedef struct {
    long memory; // /proc/self/mem, through which a bad address is an error and no second crash
    long process;
    char signal[4];
    const struct link_map *files[MAX_FILES];
    int count;
} Walk;

static void add_frame(Walk *walk, const struct link_map *file)
{
    char bytes[1024]; // a signal's own stack may be small
    for (int i = 0; i < walk->count; i++)
        file = walk->files[i] == file ? NULL : file;
    if (!file || walk->count == MAX_FILES)
        return;
    walk->files[walk->count++] = file;
    Buffer events = BUFFER_OF(bytes);
    add_event(&events, EVENT_FRAME, walk->process, file->l_name, walk->signal);
    write_events(&events);
}

// No unwinder is safe here. A word on the stack that points just past a call is taken for a frame.
static void scan_stack(Walk *walk, uintptr_t top)
{
    uintptr_t words[CHUNK_WORDS];
    for (size_t done = 0; done < SCANNED_WORDS; done += CHUNK_WORDS) {
        long size = SYSTEM(pread64, walk->memory, words, sizeof words, top + done * sizeof *words);
        for (long i = 0; i < size / (long)sizeof *words; i++) {
            const struct link_map *file = file_at(words[i]); // NOLINT(clang-analyzer-core.*)
            unsigned char before[8] = {0};
            if (file && SYSTEM(pread64, walk->memory, before, 8, words[i] - 8) == 8 &&
                is_call(before))
                add_frame(walk, file);
        }
    }
}

static void on_crash(int number, siginfo_t *details, void *untyped)
{
    const ucontext_t *context = untyped;
    Action by_default = {0};
    SYSTEM(rt_sigaction, number, &by_default, 0, sizeof by_default.mask);
    Walk walk = {.process = SYSTEM(getpid, 0, 0, 0, 0)};
    bool is_from_outside = details && details->si_code <= 0 && details->si_pid != walk.process;
    if (context && !is_from_outside) {
        walk.memory = SYSTEM(openat, AT_FDCWD, "/proc/self/mem", O_RDONLY | O_CLOEXEC, 0);
        append_number(&BUFFER_OF(walk.signal), (unsigned long)number);
        add_frame(&walk, file_at(PROGRAM_COUNTER(context)));
        scan_stack(&walk, STACK_POINTER(context));
        SYSTEM(close, walk.memory, 0, 0, 0);
    }
    // The signal is blocked until this returns, so a core dump shows the place of the crash.
    SYSTEM(tgkill, walk.process, SYSTEM(gettid, 0, 0, 0, 0), number, 0);
}

void watch_for_crashes(const struct link_map *program)
{
    static const char signals[] = {SIGSEGV, SIGABRT, SIGILL, SIGBUS, SIGFPE};
    first_map = program;
    for (size_t i = 0; i < sizeof signals; i++) {
        Action action = {0};
        if (SYSTEM(rt_sigaction, signals[i], 0, &action, sizeof action.mask) != 0 || action.handler)
            continue;
        action = (Action){on_crash, SA_SIGINFO | SA_ONSTACK | HAS_RESTORER, return_from_handler, 0};
        SYSTEM(rt_sigaction, signals[i], &action, 0, sizeof action.mask);
    }
}
