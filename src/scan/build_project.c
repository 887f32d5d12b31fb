#include "scan/build_project.h"

#include "base/path.h"
#include "base/text.h"
#include "formats/formats.h"
#include "io/files.h"
#include "io/host.h"

enum { MAX_SCRIPT_BYTES = 4 << 20, INCLUDES_BYTES = 16 << 10 };

static const char *without_comments(Arena *arena, const char *script)
{
    Text code = {.arena = arena};
    for (const char *line = script; line && *line; line = str_next_line(line)) {
        text_add_bytes(&code, line, strcspn(line, "#\n"));
        text_add_bytes(&code, "\n", 1);
    }
    return text_string(&code);
}

static const char *read_script(Arena *arena, const Host *host, const char *folder, const char *name)
{
    return without_comments(
        arena, host_read_text(arena, host, path_join(arena, folder, name), MAX_SCRIPT_BYTES));
}

BuildProject build_project_read(Arena *arena, const Host *host, const char *top)
{
    Strings children = host_list(arena, host, top, "*");
    if (children.count == 1 && host_has_folder(arena, host, children.items[0]))
        top = children.items[0]; // an sdist's only folder
    const char *script = "setup.py", *code = read_script(arena, host, top, script);
    BuildProject project = {true, BUILDER_TORCH};
    if (strstr(code, "CUDAExtension")) {
        bool gives_targets = strstr(code, "-gencode") || strstr(code, "-arch");
        bool names_list = strstr(code, "TORCH_CUDA_ARCH_LIST") != NULL;
        project.chooses_targets = gives_targets || names_list;
        project.ignores_list = gives_targets && !names_list;
    } else if (host_has_file(arena, host, path_join(arena, top, "CMakeLists.txt"))) {
        project.builder = BUILDER_CMAKE;
        script = "CMakeLists.txt";
    } else {
        Strings makefiles = host_list(arena, host, top, "@(GNUm|[Mm])akefile");
        project.builder = BUILDER_NVCC;
        project.names_builder = makefiles.count || host_list(arena, host, top, "*.cu").count;
        script = makefiles.count ? path_name(makefiles.items[0]) : "Makefile";
    }
    read_script_targets(arena, script, read_script(arena, host, top, script), &project);
    return project;
}

// PyCUDA's sdist is C++ that includes cuda.h.
static bool includes_cuda(Arena *arena, const Host *host, const char *outer)
{
    SCRATCH(scratch, arena);
    Source file;
    const char *text = outer_open(scratch, scratch, host, outer, &file)
                           ? NULL
                           : source_load(scratch, file, 0, MIN(file.size, INCLUDES_BYTES));
    for (const char *line = text; line && *line; line = str_next_line(line)) {
        const char *name = line + strspn(line, " \t");
        if (*name != '#' || !str_starts(name += 1 + strspn(name + 1, " \t"), "include"))
            continue;
        name += strlen("include");
        name += strspn(name, " \t<\"");
        if (str_starts(name, "cuda.h") || str_starts(name, "cuda_runtime"))
            return true;
    }
    return false;
}

const char *find_cuda_source(Arena *arena, const Host *host, const char *top)
{
    SCRATCH(scratch, arena);
    WalkFilter filter = {.skipped = "@(.*|site-packages|node_modules)"};
    const char *outer = host_outer_path(scratch, host, top);
    Nodes nodes;
    if (!outer || outer_walk(scratch, host, outer, filter, &nodes))
        return NULL;
    for (int by_content = 0; by_content <= 1; by_content++) {
        const char *glob = by_content ? "*.@(c|cc|cpp|cxx|h|hpp)" : "*.@(cu|cuh)";
        EACH (node, &nodes)
            if (node->kind == NODE_FILE &&
                safe_fnmatch(glob, path_name(node->path), FNM_EXTMATCH) == 0 &&
                (!by_content || includes_cuda(scratch, host, node->path)))
                return str_copy(arena, path_below(outer, node->path));
    }
    return NULL;
}

// The text from `name` up to the first `end`, or "".
static const char *block_of(Arena *arena, const char *code, const char *name, const char *end)
{
    const char *start = strstr(code, name);
    start = start ? start + strlen(name) : "";
    return str_slice(arena, start, strcspn(start, end));
}

// Each row is like '12.4': ((7, 0), (17, 0)). The last pair is the first clang that torch refuses.
static ClangLimits read_clang_limits(Arena *arena, const char *table)
{
    ClangLimits limits = {0};
    Strings rows = str_split(arena, table, "\n");
    EACH (row, &rows) {
        const char *refused = strrchr(*row, '(');
        Version cuda = version_scan(*row + strspn(*row, " '\""), NULL);
        unsigned major = refused ? version_scan(refused + 1, NULL).part[0] : 0;
        if (cuda.count && major)
            PUSH(arena, &limits, {cuda, major - 1});
    }
    return limits;
}

TorchBuilder torch_builder_read(FileCache *files, const char *site_folder)
{
    Arena *arena = files->arena;
    const char *code = read_script(arena, files->host, site_folder, "torch/utils/cpp_extension.py");
    TorchBuilder builder = {
        .lowest_gcc = strstr(code, "-std=c++20") ? 10 : 0,
        .clang_limits =
            read_clang_limits(arena, block_of(arena, code, "\nCUDA_CLANG_VERSIONS", "}")),
    };
    Strings names = str_split(arena, block_of(arena, code, "supported_arches = [", "]"), " ,'\"\n");
    EACH (name, &names)
        arch_list_parse(arena, *name, DIALECT_PYTORCH, &builder.targets);
    return builder;
}
