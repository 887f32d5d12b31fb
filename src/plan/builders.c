// The tools that nvcc, CMake and torch's extension builder take, each found as that builder finds
// it.
#include "plan/tools.h"

#define PLACES(...)                                                                                \
    {                                                                                              \
        (const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__}))                      \
    }
#define NVCC(...)                                                                                  \
    "nvcc", COMPILER_NVCC, PLACES(__VA_ARGS__), NEED_ESSENTIAL,                                    \
        .writes = WRITES_CUBIN, .belongs_to = TOOL_OF_SYSTEM, .in_toolkit = true

static const ToolRule plain_nvcc[] = {
    {NVCC("nvcc"), .toolkit_variable = "PATH", .host_variable = "", .links_runtime = true,
     .symptom = "\"nvcc: command not found\""},
};

// Source: CMakeDetermineCUDACompiler.cmake. CMake does not look in /usr/local/cuda.
static const ToolRule cmake[] = {
    {NVCC("{CUDACXX}", "nvcc", "{CUDA_PATH}/bin/nvcc"), .toolkit_variable = "CUDACXX",
     .host_variable = "CUDAHOSTCXX", .variables_decide = true, .links_runtime = true,
     .symptom = "\"No CMAKE_CUDA_COMPILER could be found\""},
};

// Source: torch/utils/cpp_extension.py.
static const ToolRule torch_builder[] = {
    {NVCC("{PYTORCH_NVCC}", "{CUDA_HOME}/bin/nvcc", "{CUDA_PATH}/bin/nvcc", "nvcc",
          "/usr/local/cuda/bin/nvcc"),
     .variables_decide = true, .toolkit_variable = "CUDA_HOME", .matches = "torch",
     .symptom = "\"CUDA_HOME environment variable is not set\""},
    {"libcudart.so",
     .places = PLACES("{nvcc_home}/lib?(64)/libcudart.so", "{LIBRARY_PATH}/libcudart.so",
                      "/usr/lib/*-linux-gnu/libcudart.so"),
     NEED_ESSENTIAL, .symptom = "\"cannot find -lcudart\"", .read_by = "nvcc",
     .fix = "make a link of that name to the runtime in the toolkit's lib folder",
     .belongs_to = TOOL_OF_SYSTEM, .in_toolkit = true},
    {"a C++ compiler", .places = PLACES("{CXX}", "c++"), NEED_ESSENTIAL,
     .fix = "set CXX to a C++ compiler", .belongs_to = TOOL_OF_SYSTEM, .variables_decide = true,
     .system_package = "g++"},
    {"Python.h",
     .places =
         PLACES("{python_include}/Python.h", "{CPATH}/Python.h", "{CPLUS_INCLUDE_PATH}/Python.h"),
     NEED_ESSENTIAL, .symptom = "\"Python.h: No such file or directory\"",
     .system_package = "python3-dev"},
    {"cusparse.h",
     .places =
         PLACES("{nvcc_home}/include/cusparse.h", "{nvcc_home}/targets/*/include/cusparse.h",
                "{CPATH}/cusparse.h", "{CPLUS_INCLUDE_PATH}/cusparse.h", "/usr/include/cusparse.h"),
     NEED_OPTIONAL, "code that includes ATen/cuda/CUDAContext.h",
     "\"cusparse.h: No such file or directory\"",
     "install the headers of CUDA's libraries; conda-forge's are in cuda-libraries-dev",
     .belongs_to = TOOL_OF_SYSTEM, .in_toolkit = true, .read_by = "nvcc"},
};

static const ToolRule ninja = {"ninja",
                               .places = PLACES("ninja"),
                               NEED_ESSENTIAL,
                               .symptom = "\"Ninja is required to load C++ extensions\"",
                               .belongs_to = TOOL_OF_SYSTEM,
                               .install = PLACES("ninja")};

static const struct {
    const char *name, *flags_variable, *list_variable;
    Dialect dialect;
    const ToolRule *tools;
    size_t tool_count;
} builders[] = {
    [BUILDER_NVCC] = {"nvcc", NULL, NULL, DIALECT_NVCC, plain_nvcc, COUNT(plain_nvcc)},
    [BUILDER_CMAKE] = {"CMake", "CUDAFLAGS", "CUDAARCHS", DIALECT_CMAKE, cmake, COUNT(cmake)},
    [BUILDER_TORCH] = {"torch.utils.cpp_extension", NULL, "TORCH_CUDA_ARCH_LIST", DIALECT_PYTORCH,
                       torch_builder, COUNT(torch_builder)},
};

static ToolRules tools_of(Arena *arena, Builder builder)
{
    ToolRules rules = {0};
    for (size_t i = 0; i < builders[builder].tool_count; i++)
        PUSH(arena, &rules, builders[builder].tools[i]);
    return rules;
}

// Unlike a setup.py, load() needs ninja, and does not compare nvcc's release with torch's.
ToolRules torch_load_tools(Arena *arena)
{
    ToolRules rules = tools_of(arena, BUILDER_TORCH);
    rules.items[0].matches = NULL;
    PUSH(arena, &rules, ninja);
    return rules;
}

EntryPoint plan_build(const Places *places, Builder builder, const BuildProject *project)
{
    const PackageGraph *graph = places->graph;
    Arena *arena = graph->arena;
    const char *name = builders[builder].name;
    const InstalledFramework *torch = builder == BUILDER_TORCH ? graph->frameworks.items : NULL;
    TorchBuilder own = torch ? torch_builder_read(graph->files, torch->folder) : (TorchBuilder){0};
    NvccCall call = {.flags_variable = builders[builder].flags_variable,
                     .lowest_gcc = own.lowest_gcc,
                     .clang_limits = own.clang_limits};
    ToolRules rules = tools_of(arena, builder);
    ToolUses tools = find_tools_of(places, &rules, &(EntryPoints){0}, call);

    TargetList *list = target_list_read(graph->files, builders[builder].list_variable,
                                        builders[builder].dialect, own.targets, project);
    list->is_needed = builder == BUILDER_TORCH && !project->chooses_targets;
    tools.items[0].targets = list;

    Package *package = arena_copy(arena, &(Package){name}, sizeof *package);
    CachedFile *stand_in = NEW(arena, CachedFile);
    stand_in->binary =
        (Binary){.path = name, .name = name, .package = package, .vendors = VENDOR_NVIDIA};
    Request request = {&stand_in->binary, package, true, NEED_ESSENTIAL, .is_whole_package = true};
    return (EntryPoint){arena_copy(arena, &request, sizeof request), .tools = tools};
}
