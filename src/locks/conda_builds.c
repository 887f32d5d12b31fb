// What conda's packages declare of CUDA, in their build strings and their dependencies.
#include <string.h>

#include "base/conda_spec.h"
#include "base/span.h"
#include "facts/catalogue.h"
#include "locks/readers.h"
#include "tables/python_packages.h"

// "cuda130_mkl_py312", "py3.10_cuda12.1_cudnn8.9.2_0", "py310_cu118", "cuda12_py312"
static Version cuda_of_build(const char *build)
{
    for (const char *at = build; at && (at = strstr(at, "cu")); at++) {
        Version version = version_scan(at + (str_starts(at, "cuda") ? 4 : 2), NULL);
        uint32_t number = version.part[0];
        if (version.count)
            return version.count == 1 && number >= 80 ? (Version)V2(number / 10, number % 10)
                                                      : version_cut(version, 2);
    }
    return (Version){0};
}

static bool sets_cuda(const char *name)
{
    return glob_matches(
        "@(cuda|cuda-version|cudatoolkit|cuda-toolkit|pytorch-cuda|cuda-cudart|cuda-runtime)",
        name);
}

// The CUDA release of bounds such as "11.8.*" or ">=12.9,<13". Unknown if they allow several
// majors.
static Version cuda_of_bounds(const char *bounds)
{
    if (!bounds || strchr("<!*", *bounds) || strchr(bounds, '|'))
        return (Version){0};
    Version lowest = version_cut(version_scan(bounds + strspn(bounds, ">=~"), NULL), 2);
    const char *below = strchr(bounds, '<');
    Version limit = below ? version_scan(below + 1, NULL) : (Version){0};
    if (*bounds != '>')
        return lowest;
    if (!limit.count || version_compare(limit, (Version)V1(lowest.part[0] + 1)) > 0)
        return (Version){0};
    return limit.part[0] == lowest.part[0] && limit.part[1] == lowest.part[1] + 1
               ? lowest
               : version_cut(lowest, 1);
}

static bool depends_on_cuda(Arena *arena, const LockedPackage *package, Version *cuda)
{
    bool does = false;
    EACH (line, &package->depends) {
        CondaSpec spec;
        if (!conda_spec_parse(arena, *line, &spec) || !is_conda_cuda_part(spec.name))
            continue;
        does = true;
        if (!cuda->count && sets_cuda(spec.name))
            *cuda = cuda_of_bounds(spec.version);
    }
    return does;
}

// conda's channels put "cuda" in the build string of a GPU build. A build string that starts with
// "pyh" or "py_" has no compiled code.
static bool may_use_gpu(const LockedPackage *package)
{
    const char *name = package->name, *build = package->build;
    if (build && !strchr(build, '*'))
        return glob_matches("*@(cuda|gpu|rocm)*", build) ||
               (is_gpu_package(name) && !glob_matches("py@(h|_)*", build));
    return is_gpu_package(name) || (build && strstr(build, "cuda"));
}

static bool is_known_tool(const char *name)
{
    return is_known_without_gpu_code(name) ||
           glob_matches("@(python|python-abi|cpuonly|pytorch-mutex|git|git-lfs|make|g[cx][cx]*|*-"
                        "compiler|compilers|mkl*|blas|openblas|"
                        "ffmpeg|sox|libsndfile|openssl|ca-certificates|zlib|xz|sqlite|readline|tk|"
                        "ncurses|jpeg|libpng|nodejs|rust|curl)",
                        name);
}

static void declare(Arena *arena, LockedPackage *package, Vendors vendor, Version cuda)
{
    package->source = FACTS_UNKNOWN;
    package->why_unknown = "is a conda package that is not installed yet";
    if (!vendor || cuda.count)
        package->declared = arena_copy(arena, &(DeclaredBuild){vendor, cuda, .may_have_ptx = true},
                                       sizeof(DeclaredBuild));
}

void settle_conda_packages(Arena *arena, LockedPackages *packages)
{
    LockedPackage *toolkit = NULL; // the package that says which CUDA the environment has
    bool is_cpu_only = false, has_user = false;
    EACH (package, packages) {
        is_cpu_only |= package->is_conda && str_equal(package->name, "cpuonly");
        if (package->is_conda && sets_cuda(package->name) &&
            (!toolkit || !cuda_of_bounds(toolkit->specifiers).count))
            toolkit = package;
    }
    Version common = toolkit ? cuda_of_bounds(toolkit->specifiers) : (Version){0};
    EACH (package, packages) {
        has_user |= !package->is_conda && is_gpu_package(package->name);
        if (!package->is_conda)
            continue;
        package->source = FACTS_NOT_NEEDED;
        if (is_conda_cuda_part(package->name) || str_equal(package->name, "pytorch-mutex"))
            continue;
        Version cuda = cuda_of_build(package->build);
        bool uses_gpu =
            depends_on_cuda(arena, package, &cuda) || cuda.count || may_use_gpu(package);
        bool is_cpu_build = package->build ? glob_matches("?(*_)cpu*", package->build)
                                           : is_cpu_only && str_starts(package->name, "torch");
        if (is_cpu_build && glob_matches("@(torch|jaxlib|tensorflow)", package->name))
            declare(arena, package, 0, (Version){0});
        else if (uses_gpu && !is_cpu_build)
            declare(arena, package, VENDOR_NVIDIA, cuda.count ? cuda : common);
        else if (!package->build && !is_cpu_build && !is_known_tool(package->name))
            declare(arena, package, VENDOR_NVIDIA, (Version){0});
        has_user |= uses_gpu;
    }
    // If no listed package is known to use CUDA, judge the toolkit itself, in place of whatever
    // will use it.
    if (toolkit && !has_user)
        declare(arena, toolkit, VENDOR_NVIDIA, common);
}
