#include <ctype.h>

#include "base/path.h"
#include "formats/formats.h"
#include "io/files.h"
#include "io/host.h"
#include "io/search.h"
#include "scan/origin.h"
#include "scan/readers.h"
#include "scan/toolchain.h"
#include "tables/tables.h"

enum { MAX_HEADER_BYTES = 4 << 20, MAX_SETTINGS_BYTES = 64 << 10, MACRO_BYTES = 32 << 10 };

typedef struct {
    Arena *arena;
    FileCache *files;
    const NvccCall *call;
    NvccParts *parts;
    Version release;
    Map settings;          // of nvcc.profile
    Strings path;          // where nvcc looks for programs
    const char *cuda_math; // the text of crt/math_functions.h, once it is needed
} Reader;

static bool has_file(const Reader *reader, const char *path)
{
    return host_has_file(reader->arena, reader->files->host, path);
}

// NULL for NULL. A file that cannot be read is noted, and gives NULL too.
static const char *read_text(Reader *reader, const char *path, size_t most)
{
    const char *text = path ? host_read_text(reader->arena, reader->files->host, path, most) : NULL;
    if (path && !text && !reader->parts->unread)
        reader->parts->unread = path;
    return text;
}

static const char *setting(const Reader *reader, const char *name)
{
    const char *value = map_get(&reader->settings, name);
    value = value ? value : host_variable(reader->files->host, name);
    return value ? value : "";
}

static const char *expand(const Reader *reader, const char *value)
{
    Text text = {.arena = reader->arena};
    for (const char *open;
         (open = strstr(value, "$(")) && strchr(open, ')') && text.length < MAX_SETTINGS_BYTES;) {
        const char *close = strchr(open, ')');
        text_add(&text, "%.*s%s", (int)(open - value), value,
                 setting(reader, str_slice(reader->arena, open + 2, (size_t)(close - open - 2))));
        value = close + 1;
    }
    text_add(&text, "%s", value);
    return text_string(&text);
}

// In nvcc.profile, += puts a value in front, =+ puts it behind, and ?= sets one that is not set.
static void apply_setting(Reader *reader, const char *line)
{
    Arena *arena = reader->arena;
    const char *sign = strchr(line, '=');
    if (!sign || sign == line || *line == '#')
        return;
    const char *name = str_trim(arena, str_slice(arena, line, strcspn(line, "+?=")));
    const char *old = setting(reader, name);
    const char *value = expand(reader, str_trim(arena, sign + 1 + (sign[1] == '+')));
    if (sign[-1] == '+' || sign[1] == '+')
        value = sign[1] == '+' ? str_format(arena, "%s%s", old, value)
                               : str_format(arena, "%s%s", value, old);
    if ((sign[-1] != '?' || !*old) && strlen(value) < MAX_SETTINGS_BYTES)
        map_put(arena, &reader->settings, name, value);
}

// nvcc reads nvcc.profile beside the path that it was started by, so a link to nvcc finds none.
static void read_settings(Reader *reader, const char *nvcc)
{
    Arena *arena = reader->arena;
    const char *here = path_folder(arena, nvcc), *profile = path_join(arena, here, "nvcc.profile");
    const CachedFile *file = file_cache_get(reader->files, nvcc);
    Strings targets =
        host_glob(arena, reader->files->host, path_folder(arena, here),
                  file && file->binary.cpu == CPU_AARCH64 ? "targets/@(aarch64|sbsa)-linux"
                                                          : "targets/x86_64-linux");
    const char *const given[][2] = {
        {"_HERE_", here},
        {"_THERE_", here},
        {"_SPACE_", " "},
        {"_NVVM_BRANCH_", "nvvm"},
        {"_TARGET_DIR_",
         targets.count ? path_join(arena, "targets", path_name(*targets.items)) : ""},
        {"_TARGET_SIZE_", targets.count ? "" : "64"},
        {"PATH", str_join(arena, &reader->call->path, ":")},
    };
    EACH_ROW (pair, given)
        map_put(arena, &reader->settings, (*pair)[0], (*pair)[1]);
    const char *text =
        read_text(reader, has_file(reader, profile) ? profile : NULL, MAX_SETTINGS_BYTES);
    Strings lines = str_split(arena, text ? text : "", "\r\n");
    EACH (line, &lines)
        apply_setting(reader, *line);
    reader->path = str_split(arena, setting(reader, "PATH"), ":");
}

// The words of a command line. Double quotes keep spaces, as in nvcc.profile.
static Strings words_of(Arena *arena, const char *line)
{
    Strings words = {0};
    for (line += strspn(line, " \t"); *line; line += strspn(line, " \t")) {
        Text word = {.arena = arena};
        for (bool is_quoted = false; *line && (is_quoted || !isblank((unsigned char)*line)); line++)
            if (*line == '"')
                is_quoted = !is_quoted;
            else
                text_add_bytes(&word, line, 1);
        PUSH(arena, &words, text_string(&word));
    }
    return words;
}

// The values of an option in a setting or variable: "-I/x", "-ccbin=g++" or "-ccbin g++".
static void add_option_values(const Reader *reader, const char *name, const char *option,
                              Strings *values)
{
    Strings words = words_of(reader->arena, name ? setting(reader, name) : "");
    for (size_t i = 0; i < words.count; i++) {
        const char *rest =
            str_starts(words.items[i], option) ? words.items[i] + strlen(option) : NULL;
        if (rest && *rest)
            PUSH(reader->arena, values, rest + (*rest == '='));
        else if (rest && i + 1 < words.count)
            PUSH(reader->arena, values, words.items[++i]);
    }
}

// The folders that an option names anywhere on nvcc's command line, and then those of `others`.
static Strings search_folders(const Reader *reader, const char *option, const char *own_setting,
                              const char *others)
{
    Strings folders = {0};
    const char *const names[] = {"NVCC_PREPEND_FLAGS", reader->call->flags_variable,
                                 "NVCC_APPEND_FLAGS", own_setting};
    EACH_ROW (name, names)
        add_option_values(reader, *name, option, &folders);
    Strings rest = str_split(reader->arena, expand(reader, others), ":");
    APPEND(reader->arena, &folders, &rest);
    return folders;
}

static const char *file_in(const Reader *reader, const Strings *folders, const char *name)
{
    EACH (folder, folders)
        if (has_file(reader, path_join(reader->arena, *folder, name)))
            return path_join(reader->arena, *folder, name);
    return NULL;
}

static const char *required(Reader *reader, const char *path, const char *name)
{
    if (!path && !reader->parts->absent)
        reader->parts->absent = name;
    return path;
}

static bool open_inner(Arena *owner, FileCache *files, const char *path, Source *source)
{
    const char *outer = host_outer_path(owner, files->host, path);
    return outer && !outer_open(owner, owner, files->host, outer, source);
}

static ToolkitPart read_program(Reader *reader, const Strings *folders, const char *name)
{
    SCRATCH(scratch, reader->arena);
    ToolkitPart part = {required(reader, file_in(reader, folders, name), name)};
    Source bytes;
    if (!part.path || !reader->call->reads_programs)
        return part;
    if (open_inner(scratch, reader->files, wrapped_program(reader->files, part.path), &bytes))
        part.version = compiler_release(scratch, bytes);
    if (!part.version.count && !reader->parts->unread)
        reader->parts->unread = part.path;
    return part;
}

Version cuda_headers_release(FileCache *files, const char *folder)
{
    SCRATCH(scratch, files->arena);
    Source header;
    uint32_t packed;
    if (!open_inner(scratch, files, path_join(scratch, folder, "cuda_runtime_api.h"), &header))
        return (Version){0};
    Map macros = c_header_macros(scratch, header, MACRO_BYTES);
    return c_header_number(&macros, "CUDART_VERSION", &packed) ? version_of_packed_cuda(packed)
                                                               : (Version){0};
}

// A limit in host_config.h: the number after the last `test`, such as "__GNUC__ >", before the
// text of its #error. 0 if a user has removed that check.
static unsigned limit_in(const char *header, const char *test, const char *error)
{
    const char *end = strstr(header, error), *last = NULL;
    for (const char *at = header; end && (at = strstr(at, test)) && at < end; at++)
        last = at;
    return last ? version_scan(last + strlen(test), NULL).part[0] : 0;
}

static bool has_flag(const Reader *reader, const char *flag)
{
    const char *const names[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
                                 reader->call->flags_variable};
    EACH_ROW (name, names)
        if (*name && strstr(setting(reader, *name), flag))
            return true;
    return false;
}

static void read_host_limits(Reader *reader, const char *path)
{
    NvccParts *parts = reader->parts;
    const char *header = read_text(reader, path, MAX_HEADER_BYTES);
    HostCompilerLimits limits = host_compiler_limits(reader->release);
    if (header && strstr(header, "__GNUC__")) {
        unsigned first_refused =
            limit_in(header, "__clang_major__ >= ", "\n#error -- unsupported clang version");
        limits.gcc = limit_in(header, "#if __GNUC__ > ", "\n#error -- unsupported GNU version");
        limits.clang = first_refused ? first_refused - 1 : 0;
    } else if (header && !parts->unread) {
        parts->unread = path;
    }
    if (has_flag(reader, "allow-unsupported-compiler"))
        limits = (HostCompilerLimits){0};
    EACH (own, &reader->call->clang_limits)
        if (version_compare_shared(own->cuda, reader->release) == 0)
            limits.clang = limits.clang ? MIN(limits.clang, own->highest) : own->highest;
    parts->highest_gcc = limits.gcc;
    parts->highest_clang = limits.clang;
    parts->lowest_gcc = reader->call->lowest_gcc;
}

static void read_headers(Reader *reader)
{
    NvccParts *parts = reader->parts;
    const Strings *folders = &parts->include_folders;
    parts->include_folders = search_folders(
        reader, "-I", "INCLUDES", "$(CPATH):$(CPLUS_INCLUDE_PATH):/usr/local/include:/usr/include");
    const char *runtime =
        required(reader, file_in(reader, folders, "cuda_runtime.h"), "cuda_runtime.h");
    read_host_limits(reader, required(reader, file_in(reader, folders, "crt/host_config.h"),
                                      "crt/host_config.h"));
    if (!runtime)
        return;
    const char *folder = path_folder(reader->arena, runtime);
    parts->headers = (ToolkitPart){folder, cuda_headers_release(reader->files, folder)};
    if (!parts->headers.version.count && !parts->unread)
        parts->unread = path_join(reader->arena, folder, "cuda_runtime_api.h");
    parts->headers_check_release =
        file_in(reader, folders, "cccl/cuda/std/__cccl/cuda_toolkit.h") &&
        !has_flag(reader, "CCCL_DISABLE_CTK_COMPATIBILITY_CHECK");
}

// glibc 2.41 added cospi, and 2.42 rsqrt. glibc declares them noexcept, and C++ refuses a CUDA
// header that declares them without. Users patch that header, so its text decides and not its
// release.
static const char *clashing_function(Reader *reader, const char *math_header)
{
    static const char *const functions[] = {"cospi", "rsqrt"};
    const char *libc = read_text(reader, math_header, MAX_HEADER_BYTES);
    EACH_ROW (function, functions) {
        if (!libc || !strstr(libc, str_format(reader->arena, " (%s,", *function)))
            continue;
        if (!reader->cuda_math)
            reader->cuda_math = read_text(
                reader, file_in(reader, &reader->parts->include_folders, "crt/math_functions.h"),
                MAX_HEADER_BYTES);
        if (reader->cuda_math &&
            strstr(reader->cuda_math, str_format(reader->arena, "  %s(double x);", *function)))
            return *function;
    }
    return NULL;
}

static HostCompiler read_host(Reader *reader, const char *path)
{
    HostCompiler host = path ? host_compiler_read(reader->files, path) : (HostCompiler){0};
    host.clashing_function = clashing_function(reader, host.math_header);
    return host;
}

// NULL unless the variable holds a -ccbin.
static const char *ccbin_in(const Reader *reader, const char *variable)
{
    Strings values = {0};
    add_option_values(reader, variable, "--compiler-bindir", &values);
    add_option_values(reader, variable, "-ccbin", &values);
    return values.count ? values.items[values.count - 1] : NULL;
}

static const char *first_word(const Reader *reader, const char *variable)
{
    Strings words = words_of(reader->arena, variable ? setting(reader, variable) : "");
    return words.count ? words.items[0] : NULL;
}

// The last -ccbin on the command line wins. NVCC_CCBIN counts only where there is none.
static HostCompiler find_host(Reader *reader)
{
    const NvccCall *call = reader->call;
    const char *const choices[][2] = {
        {"NVCC_APPEND_FLAGS", ccbin_in(reader, "NVCC_APPEND_FLAGS")},
        {call->flags_variable, ccbin_in(reader, call->flags_variable)},
        {call->host_variable, first_word(reader, call->host_variable)},
        {"NVCC_PREPEND_FLAGS", ccbin_in(reader, "NVCC_PREPEND_FLAGS")},
        {"NVCC_CCBIN",
         nvcc_reads_ccbin_variable(reader->release) ? first_word(reader, "NVCC_CCBIN") : NULL},
        {NULL, "gcc"},
    };
    size_t chosen = 0;
    while (!choices[chosen][1])
        chosen++;
    const char *name = choices[chosen][1];
    const char *path = !strchr(name, '/')       ? program_in(reader->files, &reader->path, name)
                       : has_file(reader, name) ? name
                                                : file_in(reader, &(Strings){&name, 1, 1}, "gcc");
    HostCompiler host = read_host(reader, path);
    host.variable = choices[chosen][0];
    return host;
}

// The newest gcc that suits, or else the newest clang. Few CUDA projects are tested with clang.
static HostCompiler find_better_host(Reader *reader)
{
    HostCompiler best = {0};
    const char *unread = reader->parts->unread;
    Strings paths = host_compilers_in(reader->files, &reader->path);
    EACH (path, &paths) {
        HostCompiler host = read_host(reader, path_collapse(reader->arena, *path));
        bool is_better = str_equal(host.name, best.name) ? host.major > best.major
                                                         : !str_equal(best.name, "gcc");
        if (is_better && host_compiler_fault(reader->parts, &host) == HOST_SUITS)
            best = host;
    }
    reader->parts->unread = unread; // the build does not depend on these files
    return best;
}

NvccParts *nvcc_parts_read(FileCache *files, const char *nvcc, Version release,
                           const NvccCall *call)
{
    Arena *arena = files->arena;
    NvccParts *parts = NEW(arena, NvccParts);
    Reader reader = {arena, files, call, parts, release, .settings = {0}};
    read_settings(&reader, nvcc);
    const char *cicc_folder = setting(&reader, "CICC_PATH");
    parts->cicc =
        read_program(&reader, *cicc_folder ? &(Strings){&cicc_folder, 1, 1} : &reader.path, "cicc");
    parts->ptxas = read_program(&reader, &reader.path, "ptxas");
    read_headers(&reader);
    Strings libraries = search_folders(
        &reader, "-L", "LIBRARIES",
        "$(LIBRARY_PATH):/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu:/usr/lib64:/usr/lib");
    parts->has_static_runtime = file_in(&reader, &libraries, "libcudart_static.a") != NULL;
    parts->appended_flags = setting(&reader, "NVCC_APPEND_FLAGS");
    parts->host = find_host(&reader);
    if (host_compiler_fault(parts, &parts->host) != HOST_SUITS)
        parts->better_host = find_better_host(&reader);
    return parts;
}
