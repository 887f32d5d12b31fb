#include "plan/tools.h"

#include <string.h>

#include "base/path.h"
#include "base/safe_fnmatch.h"
#include "loader/symbols.h"
#include "tables/host_compilers.h"

enum { MAX_HEADER_BYTES = 1 << 20 };

static bool is_nvrtc(const LoadedFile *file)
{
    return file && file->binary && str_equal(file->binary->library.name, "nvrtc");
}

// NVRTC opens them by name, and a package that preloads NVRTC takes them from beside it.
static bool finds_builtins(const Places *places, CachedFile *nvrtc, const ToolUse *use)
{
    Arena *arena = places->graph->arena;
    const char *name = use->compiler.builtins;
    LoadedFile asker = {.path = use->path, .binary = &nvrtc->binary};
    return !name ||
           file_cache_get(places->graph->files,
                          path_join(arena, path_folder(arena, use->path), name)) ||
           loader_search(places->loader, name, &asker, NULL).file;
}

// From "gcc-12" behind a link, or else from the folder of its own libraries.
static unsigned major_of(const Environment *environment, const char *real, bool is_clang)
{
    Arena *arena = environment->arena;
    const char *dash = strrchr(path_name(real), '-');
    Version version = dash ? version_parse(dash + 1) : (Version){0};
    Strings folders =
        host_glob(arena, environment->host, path_folder(arena, path_folder(arena, real)),
                  is_clang ? "lib?(64)/clang/[0-9]*" : "lib/gcc/*/[0-9]*");
    if (!version.count && folders.count == 1)
        version = version_scan(path_name(folders.items[0]), NULL);
    return version.part[0];
}

// The toolkit's own header knows best.
static unsigned highest_accepted(const Environment *environment, const ToolUse *nvcc, bool is_clang)
{
    static const char test[] = "\n#if __GNUC__ > ";
    Arena *arena = environment->arena;
    HostCompilerLimits limits = host_compiler_limits(nvcc->compiler.version);
    const char *header =
        host_read_text(arena, environment->host,
                       path_join(arena, path_folder(arena, path_folder(arena, nvcc->path)),
                                 "include/crt/host_config.h"),
                       MAX_HEADER_BYTES);
    const char *line = header && !is_clang ? strstr(header, test) : NULL;
    return line       ? version_scan(line + strlen(test), NULL).part[0]
           : is_clang ? limits.clang
                      : limits.gcc;
}

static HostCompiler find_host_compiler(const Places *places, const ToolUse *nvcc)
{
    // torch passes CC to nvcc as -ccbin, which outranks NVCC_CCBIN.
    static const char *list[] = {"{CC}", "{NVCC_CCBIN}", "gcc"};
    const Environment *environment = places->graph->environment;
    const char *flags[] = {host_variable(environment->host, "NVCC_APPEND_FLAGS"),
                           host_variable(environment->host, "NVCC_PREPEND_FLAGS")};
    EACH_ROW (value, flags)
        if (*value && (strstr(*value, "allow-unsupported-compiler") || strstr(*value, "ccbin")))
            return (HostCompiler){0};
    Sought sought = seek_in_places(places, &(Strings){list, COUNT(list), 0}, true);
    const char *real =
        sought.path ? host_real_path(environment->arena, environment->host, sought.path) : NULL;
    if (!real)
        return (HostCompiler){0};
    bool is_clang = strstr(path_name(real), "clang") != NULL;
    HostCompiler host = {sought.path, is_clang ? "clang" : "gcc",
                         major_of(environment, real, is_clang),
                         highest_accepted(environment, nvcc, is_clang),
                         !sought.variable && is_systems_file(environment, sought.path)};
    return host.major && host.highest_accepted ? host : (HostCompiler){0};
}

static void read_tool(const Places *places, ToolUse *use)
{
    const PackageGraph *graph = places->graph;
    use->is_systems = !use->variable && is_systems_file(graph->environment, use->path);
    CachedFile *file = use->rule.compiler ? file_cache_get(graph->files, use->path) : NULL;
    if (!file)
        return;
    use->package = file->binary.package;
    use->compiler = *file_cache_compiler(graph->files, file);
    use->lacks_builtins = !finds_builtins(places, file, use);
    if (use->compiler.kind == COMPILER_NVCC)
        use->host = find_host_compiler(places, use);
}

static const LoadedFile *loaded_nvrtc(const EntryPoints *entries)
{
    EACH (entry, entries)
        EACH (file, &entry->loaded)
            if (is_nvrtc(*file))
                return *file;
    return NULL;
}

static bool is_installed(const PackageGraph *graph, const char *glob)
{
    EACH (node, &graph->nodes)
        if (glob && safe_fnmatch(glob, (*node)->key, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

static const Package *framework_to_match(const PackageGraph *graph, const ToolRule *rule)
{
    const char *skip =
        rule->skip_variable ? host_variable(graph->environment->host, rule->skip_variable) : NULL;
    EACH (installed, &graph->frameworks)
        if (str_equal(installed->package->build.framework, rule->matches) && !(skip && *skip))
            return installed->package;
    return NULL;
}

ToolUses find_tools(const Places *places, const PackageNode *node, const EntryPoints *entries,
                    bool only_its_own)
{
    ToolUses uses = {0};
    EACH (rule, &package_profile(node->package)->tools) {
        if (is_installed(places->graph, rule->unless_installed))
            continue;
        Sought sought = seek_in_places(places, &rule->places, rule->variables_decide);
        const LoadedFile *nvrtc = rule->places.count ? NULL : loaded_nvrtc(entries);
        ToolUse use = {*rule, nvrtc ? nvrtc->path : sought.path, sought.variable,
                       .framework = framework_to_match(places->graph, rule)};
        if (use.path)
            read_tool(places, &use);
        if (only_its_own ? use.package == node->package
                         : use.path || (sought.was_sought && !rule->if_present))
            PUSH(places->graph->arena, &uses, use);
    }
    return uses;
}

// NULL unless it links NVRTC and compiles with it.
static const LoadedFile *nvrtc_called_by(const LoadedFile *file)
{
    EACH (edge, &file->edges)
        if (is_nvrtc(edge->file) && symbols_import(symbols_of(file), "nvrtcCompileProgram"))
            return edge->file;
    return NULL;
}

ToolUses find_nvrtc_use(const Places *places, const EntryPoint *entry, bool has_kernels)
{
    ToolUses uses = {0};
    EACH (file, &entry->loaded) {
        const Binary *binary = (*file)->binary;
        bool is_others = !binary || binary->library.name ||
                         (binary->package && binary->package->build.framework);
        const LoadedFile *nvrtc = is_others ? NULL : nvrtc_called_by(*file);
        if (!nvrtc)
            continue;
        bool takes_ptx = symbols_import(symbols_of(*file), "nvrtcGetPTX"),
             takes_cubin = symbols_import(symbols_of(*file), "nvrtcGetCUBIN");
        ToolUse use = {{"NVRTC", COMPILER_NVRTC,
                        .need = has_kernels ? NEED_OPTIONAL : NEED_ESSENTIAL,
                        .feature = "the kernels that it compiles as it runs",
                        .writes = takes_ptx == takes_cubin ? WRITES_EITHER
                                  : takes_ptx              ? WRITES_PTX
                                                           : WRITES_CUBIN},
                       nvrtc->path};
        read_tool(places, &use);
        PUSH(places->graph->arena, &uses, use);
        break;
    }
    return uses;
}
