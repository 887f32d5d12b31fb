#include "tables/suppliers.h"

#include <string.h>

#include "base/text.h"
#include "tables/cuda_releases.h"
#include "tables/tables.h"

enum { FIRST_MAJOR = 11, UNSUFFIXED_FROM = 13 }; // of those that have wheels

typedef struct {
    const char *stem; // a glob
    const char *pip, *conda;
    bool is_separate; // released apart from the toolkit, so its wheel always names the CUDA major
    unsigned first_cuda;     // that has a wheel, if that is later than the others'
    unsigned first_soname;   // from this one on, each is a major release of one package
    const char *wheel;       // its whole name, with %u for the CUDA major, if it is not nvidia-*
    const char *folder;      // in site-packages, if it is not below nvidia
    const char *last_wheels; // the specifier of those that still have it
} Supplier;

// Sources: docs/evidence.md.
static const Supplier suppliers[] = {
    {"libcudart", "cuda-runtime", "cuda-cudart"},
    {"libcublas?(Lt)", "cublas", "libcublas"},
    {"libcufft", "cufft", "libcufft"},
    {"libcurand", "curand", "libcurand"},
    {"libcusolver", "cusolver", "libcusolver"},
    {"libcusparse", "cusparse", "libcusparse"},
    {"libcupti", "cuda-cupti", "cuda-cupti"},
    {"libnvrtc", "cuda-nvrtc", "cuda-nvrtc"},
    {"libnvJitLink", "nvjitlink", "libnvjitlink"},
    {"libnvjpeg", "nvjpeg", "libnvjpeg"},
    {"libcufile", "cufile", "libcufile"},
    {"libnpp[cis]*", "npp", "libnpp"},
    {"libnvToolsExt", "nvtx", "cuda-nvtx", true, .last_wheels = "<12.9"},
    {"libcudnn?(_*)", "cudnn", "cudnn", true, .first_soname = 8},
    {"libnccl", "nccl", "nccl", true},
    {"libcusparseLt", "cusparselt", "cusparselt", true, .first_cuda = 12},
    {"libnvshmem_host", "nvshmem", "libnvshmem3", true},
    {"libcutensor?(Mg)", NULL, "cutensor", true, 0, 1, "cutensor-cu%u", "cutensor/lib"},
    {"lib@(nvinfer|nvinfer_plugin|nvonnxparser)", NULL, NULL, true, 0, 10, "tensorrt-cu%u-libs",
     "tensorrt_libs"},
};

enum { NEWEST_CUDNN = 9 };

// One library, as some file asks for it.
typedef struct {
    const Supplier *row; // NULL if no package is known
    unsigned number;     // of its soname
    unsigned major;      // of CUDA; 0 if there is no way to tell
} Wanted;

// The asker's CUDA major if it has this soname, and otherwise the one major that does; or 0.
static unsigned major_of(Arena *arena, const Supplier *row, const char *soname, Version cuda)
{
    const char *stem = str_slice(arena, soname, strcspn(soname, "."));
    unsigned found = 0, count = 0;
    for (unsigned major = FIRST_MAJOR; major <= cuda_release_newest()->cuda.part[0]; major++) {
        // A library that the table of sonames lacks is numbered as CUDA is.
        const char *own = soname_for_cuda(arena, stem, (Version)V1(major));
        if (!row->is_separate &&
            !str_equal(own ? own : str_format(arena, "%s.so.%u", stem, major), soname))
            continue;
        if (major == cuda.part[0])
            return major;
        found = major;
        count++;
    }
    return count == 1 ? found : 0;
}

static Wanted wanted_by(Arena *arena, const char *soname, Version cuda)
{
    const char *digits = strstr(soname, ".so.");
    const char *stem = str_slice(arena, soname, strcspn(soname, "."));
    EACH_ROW (row, suppliers)
        if (digits && safe_fnmatch(row->stem, stem, FNM_EXTMATCH) == 0)
            return (Wanted){row, version_scan(digits + strlen(".so."), NULL).part[0],
                            major_of(arena, row, soname, cuda)};
    return (Wanted){0};
}

static bool needs_pin(Wanted wanted)
{
    return wanted.row->first_soname &&
           !(str_equal(wanted.row->pip, "cudnn") && wanted.number == NEWEST_CUDNN);
}

// The package is pinned to its CUDA major, or conda would take the newest.
static const char *conda_package(Arena *arena, Wanted wanted)
{
    const Supplier *row = wanted.row;
    if (!row->conda || (wanted.major == FIRST_MAJOR && (!row->is_separate || row->last_wheels)))
        return row->conda ? "cudatoolkit=11" : NULL;
    const char *name =
        needs_pin(wanted) ? str_format(arena, "%s=%u", row->conda, wanted.number) : row->conda;
    return wanted.major ? str_format(arena, "%s cuda-version=%u", name, wanted.major) : name;
}

static const char *wheel_package(Arena *arena, Wanted wanted)
{
    const Supplier *row = wanted.row;
    if (!wanted.major || wanted.major < row->first_cuda || wanted.number < row->first_soname ||
        (row->last_wheels && wanted.major >= UNSUFFIXED_FROM))
        return NULL;
    const char *name = row->wheel ? str_format(arena, row->wheel, wanted.major)
                       : wanted.major >= UNSUFFIXED_FROM && !row->is_separate
                           ? str_format(arena, "nvidia-%s", row->pip)
                           : str_format(arena, "nvidia-%s-cu%u", row->pip, wanted.major);
    if (needs_pin(wanted))
        return str_format(arena, "%s==%u.*", name, wanted.number);
    return row->last_wheels ? str_format(arena, "%s%s", name, row->last_wheels) : name;
}

const char *supplier_of(Arena *arena, const char *soname, Version cuda, Installer installer)
{
    Wanted wanted = wanted_by(arena, soname, cuda);
    if (!wanted.row)
        return NULL;
    bool is_conda = installer == INSTALLER_CONDA || installer == INSTALLER_PIXI;
    return is_conda ? conda_package(arena, wanted) : wheel_package(arena, wanted);
}

const char *supplier_wheel_folder(Arena *arena, const char *soname, Version cuda)
{
    Wanted wanted = wanted_by(arena, soname, cuda);
    if (wanted.row->folder)
        return wanted.row->folder;
    if (wanted.major >= UNSUFFIXED_FROM && !wanted.row->is_separate)
        return str_format(arena, "nvidia/cu%u/lib", wanted.major);
    Strings words = str_split(arena, wanted.row->pip, "-");
    return str_format(arena, "nvidia/%s/lib", str_join(arena, &words, "_"));
}

static const char *command(Arena *arena, const char *start, const Strings *packages)
{
    Text text = {.arena = arena};
    text_add(&text, "%s", start);
    EACH (package, packages) // a name from a file must not become an option
        text_add(&text, **package == '-' ? " -- %s" : " %s", str_shell_word(arena, *package));
    return text.chars;
}

static const struct {
    const char *install, *reinstall, *uninstall, *upgrade;
} commands[] = {
    [INSTALLER_PIP] = {"pip install", "pip install --force-reinstall --no-deps", "pip uninstall -y",
                       "pip install --upgrade"},
    [INSTALLER_UV] = {"uv pip install", "uv pip install --reinstall --no-deps", "uv pip uninstall",
                      "uv pip install --upgrade"},
    [INSTALLER_CONDA] = {"conda install -c conda-forge",
                         "conda install -c conda-forge --force-reinstall", "conda remove",
                         "conda update -c conda-forge"},
    [INSTALLER_PIXI] = {"pixi add", "pixi reinstall", "pixi remove", "pixi update"},
};

const char *install_command(Arena *arena, Installer installer, const Strings *packages, bool again)
{
    return command(arena, again ? commands[installer].reinstall : commands[installer].install,
                   packages);
}

const char *upgrade_package_command(Arena *arena, Installer installer, const char *package)
{
    return command(arena, commands[installer].upgrade, &(Strings){&package, 1, 1});
}

const char *uninstall_command(Arena *arena, Installer installer, const Strings *packages)
{
    return command(arena, commands[installer].uninstall, packages);
}

CudnnParts cudnn_parts(unsigned major)
{
    static const CudnnPart of_8[] = {
        {"libcudnn_ops_infer"}, {"libcudnn_ops_train"}, {"libcudnn_cnn_infer"},
        {"libcudnn_cnn_train"}, {"libcudnn_adv_infer"}, {"libcudnn_adv_train"},
    };
    static const CudnnPart of_9[] = {
        {"libcudnn_graph"},
        {"libcudnn_ops"},
        {"libcudnn_cnn"},
        {"libcudnn_adv"},
        {"libcudnn_engines_precompiled"},
        {"libcudnn_engines_runtime_compiled"},
        {"libcudnn_heuristic"},
        {"libcudnn_engines_tensor_ir", true},
        {"libcudnn_ext", true},
    };
    if (major == 8)
        return (CudnnParts){of_8, COUNT(of_8), 0};
    return (CudnnParts){of_9, major == 9 ? COUNT(of_9) : 0, 0};
}
