#include "base/path.h"
#include "io/files.h"
#include "io/host.h"
#include "io/search.h"
#include "scan/toolchain.h"

enum { MAX_SCRIPT_BYTES = 4096, MAX_WRAPPERS = 4 };

// NULL unless the script's only command is `exec /some/program "$@"`.
static const char *program_of_script(Arena *arena, const char *script)
{
    const char *program = NULL;
    Strings lines = str_split(arena, script, "\r\n");
    EACH (line, &lines) {
        Strings words = str_split(arena, *line, " \t\"'");
        if (!words.count || *words.items[0] == '#')
            continue;
        size_t first = str_equal(words.items[0], "exec");
        if (program || words.count != first + 2 || *words.items[first] != '/' ||
            !str_equal(words.items[first + 1], "$@"))
            return NULL;
        program = words.items[first];
    }
    return program;
}

const char *wrapped_program(FileCache *files, const char *path)
{
    for (int depth = 0; depth < MAX_WRAPPERS; depth++) {
        const char *script = host_read_text(files->arena, files->host, path, MAX_SCRIPT_BYTES);
        const char *program =
            script && str_starts(script, "#!") ? program_of_script(files->arena, script) : NULL;
        if (!program)
            break;
        path = program;
    }
    return path;
}

static bool is_compiler_cache(FileCache *files, const char *path)
{
    const char *real = host_real_path(files->arena, files->host, path);
    return real && str_ends(path_name(real), "ccache") && !str_ends(path, "ccache");
}

const char *program_in(FileCache *files, const Strings *folders, const char *name)
{
    EACH (folder, folders) {
        const char *path = path_join(files->arena, *folder, name);
        if (**folder == '/' && host_has_file(files->arena, files->host, path) &&
            !is_compiler_cache(files, path))
            return path;
    }
    return NULL;
}

// 12 for "x86_64-linux-gnu-gcc-12". 0 if the name has no number at its end.
static unsigned major_in_name(const char *path)
{
    const char *dash = strrchr(path_name(path), '-');
    return dash ? version_parse(dash + 1).part[0] : 0;
}

// gcc's driver holds its release as a string of its own: "14.2.1", or "14.2.1 20240912".
static bool holds_release(FileCache *files, Source program, unsigned major)
{
    SCRATCH(scratch, files->arena);
    const char *start = str_format(scratch, "%c%u.", 0, major);
    Needle needle = {start, 1 + strlen(start + 1)};
    for (Search search = search_begin(scratch, program, &needle, 1); search_next(&search);) {
        char text[32];
        const char *end;
        source_peek_text(program, search.found_at + 1, text, sizeof text);
        if (version_scan(text, &end).count == 3 && (!*end || *end == ' '))
            return true;
    }
    return false;
}

// A compiler keeps its own headers in a folder that is named for its release. Fedora and Arch have
// such folders for several releases, and then the program's bytes decide.
static unsigned major_of_folders(FileCache *files, Source program, const Strings *folders)
{
    unsigned only = 0, held = 0;
    bool are_several = false;
    EACH (folder, folders) {
        unsigned major = version_scan(path_name(*folder), NULL).part[0];
        are_several |= only && only != major;
        only = major;
    }
    if (!are_several)
        return only;
    EACH (folder, folders) {
        unsigned major = version_scan(path_name(*folder), NULL).part[0];
        if (major == held || !holds_release(files, program, major))
            continue;
        if (held)
            return 0;
        held = major;
    }
    return held;
}

static bool has_cxx(FileCache *files, const Strings *folders, unsigned major)
{
    bool has_folder = false;
    EACH (folder, folders) {
        if (version_scan(path_name(*folder), NULL).part[0] != major)
            continue;
        has_folder = true;
        if (host_has_file(files->arena, files->host, path_join(files->arena, *folder, "cc1plus")))
            return true;
    }
    return !has_folder; // a layout that is not known is no evidence
}

// conda's compilers bring a C library of their own.
static const char *math_header_of(FileCache *files, const char *prefix)
{
    Strings own = host_glob(files->arena, files->host, prefix,
                            "*-linux-gnu/sysroot/usr/include/bits/mathcalls.h");
    static const char *const usual[] = {"/usr/include/bits/mathcalls.h",
                                        "/usr/include/x86_64-linux-gnu/bits/mathcalls.h",
                                        "/usr/include/aarch64-linux-gnu/bits/mathcalls.h"};
    EACH_ROW (header, usual)
        PUSH(files->arena, &own, *header);
    EACH (header, &own)
        if (host_has_file(files->arena, files->host, *header))
            return *header;
    return NULL;
}

HostCompiler host_compiler_read(FileCache *files, const char *path)
{
    Arena *arena = files->arena;
    SCRATCH(scratch, arena);
    HostCompiler host = {.path = path};
    const char *real = host_real_path(arena, files->host, wrapped_program(files, path));
    const char *outer = real ? host_outer_path(scratch, files->host, real) : NULL;
    Source program;
    char magic[5];
    if (!outer || outer_open(scratch, scratch, files->host, outer, &program) ||
        !str_equal(source_peek_text(program, 0, magic, sizeof magic), "\177ELF"))
        return host;
    const char *name = path_name(real), *prefix = path_folder(arena, path_folder(arena, real));
    bool is_clang = strstr(name, "clang") != NULL;
    bool is_gcc = strstr(name, "gcc") || strstr(name, "g++") || str_equal(name, "c++") ||
                  str_ends(name, "-c++");
    if (!is_clang && !is_gcc)
        return host;
    Strings folders = host_glob(arena, files->host, prefix,
                                is_clang ? "lib?(64)/clang/[0-9]*" : "lib?(64|exec)/gcc/*/[0-9]*");
    host.major =
        major_in_name(real) ? major_in_name(real) : major_of_folders(files, program, &folders);
    host.name = !host.major ? NULL : is_clang ? "clang" : "gcc";
    host.lacks_cxx = !is_clang && !has_cxx(files, &folders, host.major);
    host.math_header = math_header_of(files, prefix);
    return host;
}

Strings host_compilers_in(FileCache *files, const Strings *folders)
{
    Arena *arena = files->arena;
    Strings all = host_glob(arena, files->host, "/opt/rh", "*toolset-*/root/usr/bin/g++");
    Strings paths = {0};
    EACH (folder, folders) {
        Strings here = **folder == '/' ? host_list(arena, files->host, *folder,
                                                   "?(*-conda-linux-gnu-)@(g|clang)++?(-[0-9]*)")
                                       : (Strings){0};
        APPEND(arena, &paths, &here);
    }
    APPEND(arena, &paths, &all);
    return paths;
}
