// With any auditor, glibc sizes the static thread-local storage before it loads the libraries that
// a program links. A library that needs much of it, such as jemalloc or rustc's driver, then fails
// with "cannot allocate memory in static TLS block". None of the program has run by then, so it can
// be started again.
#include <fcntl.h>

#include "tracer.h"

#define TUNABLES "GLIBC_TUNABLES="
#define TLS_TUNABLE "glibc.rtld.optional_static_tls="

// glibc reserves SPARE_TLS bytes for libraries that are opened later. A quarter of that may be used
// up here.
enum { SPARE_TLS = 1664, DEFAULT_OPTIONAL_TLS = 512, MAX_VARIABLES = 8192 };

static bool uses_static_tls(const struct link_map *library)
{
#ifdef __aarch64__ // where older linkers do not set the flag
    return library->l_ld != NULL;
#else
    for (const ElfW(Dyn) *tag = library->l_ld; tag && tag->d_tag; tag++)
        if (tag->d_tag == DT_FLAGS)
            return tag->d_un.d_val & DF_STATIC_TLS;
    return false;
#endif
}

size_t static_tls_of(const struct link_map *library)
{
    if (!uses_static_tls(library))
        return 0;
    long file = SYSTEM(openat, AT_FDCWD, library->l_name, O_RDONLY | O_CLOEXEC, 0);
    if (file < 0)
        return 0;
    ElfW(Ehdr) header = {0};
    ElfW(Phdr) segment = {0};
    size_t size = 0;
    SYSTEM(pread64, file, &header, sizeof header, 0);
    for (size_t i = 0; i < header.e_phnum && !size; i++)
        if (SYSTEM(pread64, file, &segment, sizeof segment, header.e_phoff + i * sizeof segment) >
                0 &&
            segment.p_type == PT_TLS)
            size = segment.p_memsz + segment.p_align;
    SYSTEM(close, file, 0, 0, 0);
    return size;
}

// The last setting counts, as in glibc.
static size_t optional_tls(char *const *variables)
{
    size_t size = DEFAULT_OPTIONAL_TLS;
    for (; *variables; variables++)
        for (const char *at = after(*variables, TUNABLES); at && *at; at++) {
            const char *digits = after(at, TLS_TUNABLE);
            for (size = digits ? 0 : size; digits && *digits >= '0' && *digits <= '9'; digits++)
                size = 10 * size + (size_t)(*digits - '0');
        }
    return size;
}

bool has_room_for_tls(char *const *variables, size_t size)
{
    return size <= SPARE_TLS / 4 || size + DEFAULT_OPTIONAL_TLS <= optional_tls(variables);
}

void restart(char *const *arguments, char *const *variables, size_t more_room)
{
    char *changed[MAX_VARIABLES + 2];
    char tunables[MAX_PATH], program[MAX_PATH];
    Buffer setting = BUFFER_OF(tunables);
    append(&setting, TUNABLES);
    size_t count = 0;
    for (; *variables; variables++) {
        const char *value = after(*variables, more_room ? TUNABLES : "LD_AUDIT=");
        if (count == MAX_VARIABLES)
            return;
        if (!value)
            changed[count++] = *variables;
        append(&setting, value ? value : "");
        append(&setting, value && *value ? ":" : "");
    }
    append(&setting, TLS_TUNABLE);
    append_number(&setting, more_room + DEFAULT_OPTIONAL_TLS);
    changed[count] = more_room ? tunables : NULL;
    changed[count + 1] = NULL;
    long length = SYSTEM(readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1);
    if (length <= 0 || setting.length + 1 >= setting.capacity)
        return;
    program[length] = '\0';
    SYSTEM(execve, program, arguments, changed, 0);
}
