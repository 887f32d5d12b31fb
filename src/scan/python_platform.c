// What an installer would learn by running an environment's Python, read from its files instead.
#include "scan/locate.h"

#include <limits.h>

#include "base/path.h"
#include "formats/elf.h"
#include "io/files.h"
#include "io/search.h"

static bool open_inner(Arena *arena, const Host *host, const char *inner, Source *file)
{
    const char *outer = inner ? host_outer_path(arena, host, inner) : NULL;
    return outer && !outer_open(arena, arena, host, outer, file);
}

// Reads the release from the banner in libc, since not every release adds a symbol version.
static Version glibc_beside(Arena *arena, const Host *host, const char *loader)
{
    static const Needle banner = NEEDLE("release version ");
    const char *real = host_real_path(arena, host, loader);
    Source libc;
    if (!real ||
        !open_inner(arena, host, path_join(arena, path_folder(arena, real), "libc.so.6"), &libc))
        return (Version){0};
    Search search = search_begin(arena, libc, &banner, 1);
    char digits[16] = "";
    if (search_next(&search))
        source_peek_text(libc, search.found_at + banner.length, digits, sizeof digits);
    return version_cut(version_scan(digits, NULL), 2);
}

// Sets the CPU and the kind of C library. Returns the interpreter's loader, or "".
static const char *read_interpreter(Arena *arena, const Environment *environment,
                                    PythonPlatform *platform)
{
    Source file;
    Elf elf;
    if (!open_inner(arena, environment->host, environment->interpreter, &file) ||
        elf_open(arena, file, &elf))
        return "";
    platform->cpu = elf.header.e_machine == EM_X86_64    ? CPU_X86_64
                    : elf.header.e_machine == EM_AARCH64 ? CPU_AARCH64
                                                         : CPU_NONE;
    const Elf64_Phdr *segment = elf_segment_of_type(&elf, PT_INTERP);
    char loader[PATH_MAX] = "";
    if (segment)
        source_peek_text(elf_segment_bytes(&elf, segment), 0, loader, sizeof loader);
    if (str_starts(path_name(loader), "ld-musl"))
        platform->libc = LIBC_MUSL;
    else if (str_starts(path_name(loader), "ld-linux"))
        platform->libc = LIBC_GLIBC;
    return str_copy(arena, loader);
}

// NULL for musl, whose Pythons have used both "-gnu" and "-musl".
const char *module_platform_of(const Environment *environment)
{
    SCRATCH(scratch, environment->arena);
    PythonPlatform platform = {0};
    read_interpreter(scratch, environment, &platform);
    if (platform.libc != LIBC_GLIBC || platform.cpu == CPU_NONE)
        return NULL;
    return platform.cpu == CPU_X86_64 ? "x86_64-linux-gnu" : "aarch64-linux-gnu";
}

PythonPlatform python_platform_of(const Environment *environment)
{
    PythonPlatform platform = {0};
    const char *rest = "",
               *folder =
                   path_name(path_folder(environment->arena, environment->site_folders.items[0]));
    if (str_starts(folder, "python3."))
        platform.python = version_scan(folder + sizeof "python" - 1, &rest);
    platform.is_free_threaded = str_equal(rest, "t");
    SCRATCH(scratch, environment->arena);
    const char *loader = read_interpreter(scratch, environment, &platform);
    if (platform.libc == LIBC_GLIBC)
        platform.glibc = glibc_beside(scratch, environment->host, loader);
    return platform;
}
