// The functions that glibc's loader calls; see rtld-audit(7). The loader holds its lock meanwhile.
// There are no hooks for symbols, which would slow every call between libraries.
#include <fcntl.h>
#include <sys/mman.h>

#include "tracer.h"

#define EXPORTED __attribute__((visibility("default")))

enum { EVENT_BYTES = 256 << 10, FIRST_WITH_TLS_TUNABLE = 2 };

// The only variables whose values are recorded. The rules read each.
static const char recorded_variables[][24] = {
    "LD_LIBRARY_PATH=", "LD_PRELOAD=", "CUDA_HOME=", "CUDA_PATH=", "CUDA_VISIBLE_DEVICES="};

static struct {
    char **arguments, **variables;
    unsigned interface_version;
    const struct link_map *program;
    bool has_started;  // all the libraries that the program links are mapped
    bool is_exiting;   // so that libraries are closed without having failed
    bool is_mapping;   // so an EVENT_MAPPED is due
    bool is_watching;  // for crashes
    size_t static_tls; // of the libraries that the program links
    long announced;    // the process whose EVENT_PROGRAM or EVENT_FORK has been added
    Buffer events;
} state;

__attribute__((constructor)) static void take_arguments(int count, char **arguments,
                                                        char **variables)
{
    (void)count;
    state.arguments = arguments;
    state.variables = variables;
}

static void add(EventKind kind, const char *first, const char *second)
{
    if (!state.events.chars)
        return;
    if (state.events.length > MAX_PATH)
        write_events(&state.events);
    add_event(&state.events, kind, state.announced, first, second);
}

static void announce_program(void)
{
    char path[MAX_PATH];
    long length = SYSTEM(readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1);
    path[length < 0 ? 0 : length] = '\0';
    add(EVENT_PROGRAM, path, "");
    for (char **variable = state.variables; *variable; variable++)
        for (size_t i = 0; i < sizeof recorded_variables / sizeof *recorded_variables; i++)
            if (after(*variable, recorded_variables[i]))
                add(EVENT_VARIABLE, *variable, "");
}

// Call it before the first event of each callback.
static void announce(void)
{
    long earlier = state.announced;
    state.announced = SYSTEM(getpid, 0, 0, 0, 0);
    if (!earlier) {
        long room =
            SYSTEM(mmap, 0, EVENT_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
        state.events = (Buffer){room < 0 ? NULL : (char *)room, 0, EVENT_BYTES}; // NOLINT
        announce_program();
    } else if (earlier != state.announced) {
        char digits[24];
        append_number(&BUFFER_OF(digits), (unsigned long)earlier);
        add(EVENT_FORK, digits, "");
    }
}

// Makes a relative path absolute, since gpuvet reads the record from another working folder.
static void add_with_path(EventKind kind, const char *name, const char *second)
{
    bool has_folder = false;
    for (const char *at = name; *at; at++)
        has_folder |= *at == '/';
    char path[MAX_PATH];
    long length =
        has_folder && *name != '/' && *name != '$' ? SYSTEM(getcwd, path, sizeof path, 0, 0) : 0;
    if (length > 0) {
        Buffer whole = {path, (size_t)length - 1, sizeof path};
        append(&whole, "/");
        append(&whole, name);
    }
    announce();
    add(kind, length > 0 ? path : name, second);
}

static const struct link_map *map_of(const uintptr_t *cookie)
{
    return (const struct link_map *)*cookie; // NOLINT(performance-no-int-to-ptr)
}

// Most children are small tools that link only the C library, and nothing is recorded for them.
static bool is_in_every_program(const char *name)
{
    const char *last = name;
    for (; *name; name++)
        last = *name == '/' ? name + 1 : last;
    return !*last || after(last, "libc.so.6") || after(last, "ld-linux") ||
           after(last, "linux-vdso");
}

EXPORTED unsigned la_version(unsigned version)
{
    state.interface_version = version;
    state.is_exiting = !state.variables || !find_record(state.variables);
    return 1; // every glibc takes the first version, which has all that is used here
}

EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    if (flag != LA_SER_ORIG || state.is_exiting || is_in_every_program(name))
        return (char *)name;
    add_with_path(state.has_started ? EVENT_REQUEST : EVENT_LINK, name, map_of(cookie)->l_name);
    write_events(&state.events); // no callback follows if the search fails
    state.is_mapping |= !state.has_started;
    // Install the crash handlers only now, since Rust's and Python's runtimes inspect handlers at
    // start-up.
    if (state.has_started && !state.is_watching) {
        state.is_watching = true;
        watch_for_crashes(state.program);
    }
    return (char *)name;
}

static void make_room_for_tls(const struct link_map *library)
{
    state.static_tls += static_tls_of(library);
    if (has_room_for_tls(state.variables, state.static_tls))
        return;
    bool can_ask = state.interface_version >= FIRST_WITH_TLS_TUNABLE;
    add(EVENT_RESTART, can_ask ? "" : "unaudited", "");
    write_events(&state.events);
    restart(state.arguments, state.variables, can_ask ? state.static_tls : 0);
}

EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie) // NOLINT
{
    (void)namespace, (void)cookie;
    state.program = state.program ? state.program : map;
    if (state.is_exiting || is_in_every_program(map->l_name))
        return 0;
    add_with_path(EVENT_OPEN, map->l_name, "");
    state.is_mapping = true;
    if (!state.has_started)
        make_room_for_tls(map);
    return 0;
}

EXPORTED void la_activity(uintptr_t *cookie, unsigned flag) // NOLINT
{
    (void)cookie;
    if (flag != LA_ACT_CONSISTENT)
        return;
    state.has_started = true;
    if (state.is_mapping) {
        add(EVENT_MAPPED, "", "");
        write_events(&state.events);
    }
    state.is_mapping = false;
}

// At exit the program is closed first, and then every library.
EXPORTED unsigned la_objclose(uintptr_t *cookie) // NOLINT
{
    const struct link_map *map = map_of(cookie);
    state.is_exiting |= map == state.program;
    if (state.is_exiting || is_in_every_program(map->l_name))
        return 0;
    add_with_path(EVENT_CLOSE, map->l_name, "");
    write_events(&state.events);
    state.is_mapping = false;
    return 0;
}
