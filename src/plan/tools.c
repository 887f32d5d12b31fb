#include "plan/tools.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "loader/process.h"
#include "tables/libraries.h"

static bool is_nvrtc(const LoadedFile *file)
{
    return file && file->binary && str_equal(file->binary->library.name, "nvrtc");
}

// NVRTC opens libnvrtc-builtins by name. A package that preloads NVRTC also preloads the builtins
// from the same folder.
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

static void read_nvcc(const Places *places, NvccCall call, ToolUse *use)
{
    const PackageGraph *graph = places->graph;
    call.path = program_folders(graph->environment);
    call.host_variable = use->rule.host_variable ? use->rule.host_variable : "CC";
    call.reads_programs = use->rule.need >= NEED_FEATURE; // too slow for every install of torch
    NvccParts *parts = nvcc_parts_read(graph->files, use->path, use->compiler.version, &call);
    parts->host.belongs_to_system =
        parts->host.path && is_systems_file(graph->environment, parts->host.path);
    use->nvcc = parts;
}

static void read_tool(const Places *places, NvccCall call, ToolUse *use)
{
    const PackageGraph *graph = places->graph;
    use->belongs_to_system = is_systems_file(graph->environment, use->path);
    if (use->rule.read_by && str_starts(path_name(use->path), "cuda_"))
        use->header_release =
            cuda_headers_release(graph->files, path_folder(graph->arena, use->path));
    if (!use->rule.compiler)
        return;
    use->path = wrapped_program(graph->files, use->path);
    CachedFile *file = file_cache_get(graph->files, use->path);
    if (file) {
        use->package = file->binary.package;
        use->compiler = *file_cache_compiler(graph->files, file);
        use->lacks_builtins = !finds_builtins(places, file, use);
    }
    use->is_unread = !use->compiler.version.count;
    if (use->compiler.kind == COMPILER_NVCC)
        read_nvcc(places, call, use);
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
    EACH (installed, &graph->frameworks)
        if (str_equal(installed->package->build.framework, rule->matches) &&
            !files_variable_is_set(graph->files, rule->skip_variable))
            return installed->package;
    return NULL;
}

// CuPy 13 passes over a runtime wheel that is not of its NVRTC's release, and looks further.
static Sought seek_header(Places places, const ToolRule *rule, const ToolUse *reader)
{
    const PackageGraph *graph = places.graph;
    Version compiler = reader->compiler.version;
    places.nvcc = reader->compiler.kind == COMPILER_NVCC ? reader->path : NULL;
    Sought sought = {0};
    for (size_t i = 0; i < rule->places.count && !sought.path && !sought.variable; i++) {
        sought = seek_in_places(&places, &(Strings){rule->places.items + i, 1, 1},
                                rule->variables_decide);
        if (sought.path && rule->wheel_has_same_minor &&
            str_starts(rule->places.items[i], "{site}") &&
            version_compare_shared(
                cuda_headers_release(graph->files, path_folder(graph->arena, sought.path)),
                compiler) != 0)
            sought.path = NULL;
    }
    sought.was_sought = true;
    return sought;
}

ToolUses find_tools_of(const Places *places, const ToolRules *rules, const EntryPoints *entries,
                       NvccCall call)
{
    const PackageGraph *graph = places->graph;
    ToolUses uses = {0};
    EACH (rule, rules) {
        const ToolUse *reader = found_tool(&uses, rule->read_by);
        Version cuda = reader ? reader->compiler.version : places->cuda;
        if (is_installed(graph, rule->unless_installed) ||
            (rule->if_variable && !files_variable_is_set(graph->files, rule->if_variable)) ||
            (rule->read_by && !reader) ||
            (rule->needed_from && version_compare(cuda, version_parse(rule->needed_from)) < 0))
            continue;
        Sought sought = reader ? seek_header(*places, rule, reader)
                               : seek_in_places(places, &rule->places, rule->variables_decide);
        const LoadedFile *nvrtc = rule->places.count ? NULL : loaded_nvrtc(entries);
        ToolUse use = {*rule, nvrtc ? nvrtc->path : sought.path, sought.variable,
                       .framework = framework_to_match(graph, rule), .cuda = cuda};
        if (use.path)
            read_tool(places, call, &use);
        if (use.path || (sought.was_sought && !rule->if_present))
            PUSH(graph->arena, &uses, use);
    }
    return uses;
}

ToolUses find_tools(const Places *places, const PackageNode *node, const EntryPoints *entries,
                    bool only_its_own)
{
    ToolUses uses =
        find_tools_of(places, &package_profile(node->package)->tools, entries, (NvccCall){0});
    ToolUses kept = {0};
    EACH (use, &uses)
        if (!only_its_own || use->package == node->package)
            PUSH(places->graph->arena, &kept, *use);
    return kept;
}

bool lacks_optional_compiler(const Places *places, const PackageNode *node)
{
    const ToolRule *rule = optional_compiler_of(node->package);
    if (!rule || is_installed(places->graph, rule->unless_installed) ||
        places->graph->environment->is_partial)
        return false;
    Sought sought = seek_in_places(places, &rule->places, rule->variables_decide);
    return sought.was_sought && !sought.path;
}

// NULL unless it links NVRTC and compiles with it.
static const LoadedFile *nvrtc_called_by(const LoadedFile *file)
{
    EACH (edge, &file->edges)
        if (is_nvrtc(edge->file) && symbols_import(symbols_of(file), "nvrtcCompileProgram"))
            return edge->file;
    return NULL;
}

static ToolRule nvrtc_rule(Need need)
{
    return (ToolRule){"NVRTC", COMPILER_NVRTC, .need = (int)need,
                      .feature = "the kernels that it compiles as it runs", .wheel = "cuda-nvrtc"};
}

static ToolUses linked_nvrtc(const Places *places, const LoadedFile *file, bool has_kernels)
{
    ToolUses uses = {0};
    const LoadedFile *nvrtc = nvrtc_called_by(file);
    if (!nvrtc)
        return uses;
    bool takes_ptx = symbols_import(symbols_of(file), "nvrtcGetPTX"),
         takes_cubin = symbols_import(symbols_of(file), "nvrtcGetCUBIN");
    ToolUse use = {nvrtc_rule(has_kernels ? NEED_OPTIONAL : NEED_ESSENTIAL), nvrtc->path};
    use.rule.writes = takes_ptx == takes_cubin ? WRITES_EITHER
                      : takes_ptx              ? WRITES_PTX
                                               : WRITES_CUBIN;
    read_tool(places, (NvccCall){0}, &use);
    PUSH(places->graph->arena, &uses, use);
    return uses;
}

// vesin tries libnvrtc.so.11 to .so.14, and also takes one that a framework has loaded from a
// wheel. It works on the CPU without any, so a fault is a warning.
static ToolUses opened_nvrtc(const Places *places, const LoadedFile *file)
{
    Arena *arena = places->graph->arena;
    ToolRule rule = nvrtc_rule(NEED_OPTIONAL);
    rule.belongs_to = TOOL_OF_SYSTEM;
    rule.in_toolkit = true;
    rule.fix = "put the lib folder of a CUDA toolkit on LD_LIBRARY_PATH";
    rule.wheel = places->graph->frameworks.count ? rule.wheel : NULL;
    EACH (name, &file->binary->named_libraries)
        if (str_equal(library_name(*name).info->name, "nvrtc") &&
            !strings_contain(&file->binary->needed, *name))
            PUSH(arena, &rule.places, *name);
    if (!rule.places.count || !symbols_import(symbols_of(file), "dlopen"))
        return (ToolUses){0};
    const char *own = loader_search(places->loader, rule.places.items[0], file, NULL).place.path;
    for (size_t i = 1; !own && i < rule.places.count; i++)
        own = loader_search(places->loader, rule.places.items[i], file, NULL).place.path;
    rule.places.count = 0;
    if (places->graph->frameworks.count)
        PUSH(arena, &rule.places, "{site}/nvidia/*/lib/libnvrtc.so.*");
    ToolUse use = {rule, own ? own : seek_in_places(places, &rule.places, false).path,
                   .cuda = places->cuda};
    if (use.path)
        read_tool(places, (NvccCall){0}, &use);
    return (ToolUses){arena_copy(arena, &use, sizeof use), 1, 1};
}

ToolUses find_nvrtc_use(const Places *places, const EntryPoint *entry, bool has_kernels)
{
    ToolUses uses = {0};
    EACH (file, &entry->loaded) {
        const Binary *binary = (*file)->binary;
        if (uses.count || !binary || binary->library.name ||
            (binary->package && binary->package->build.framework))
            continue;
        uses = linked_nvrtc(places, *file, has_kernels);
        if (!uses.count && !has_kernels && binary->package == entry->request->package &&
            !package_profile(entry->request->package)->role)
            uses = opened_nvrtc(places, *file);
    }
    return uses;
}
