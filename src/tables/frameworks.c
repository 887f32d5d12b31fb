#include "tables/frameworks.h"

#include <string.h>

#include "base/safe_fnmatch.h"

// Sources: each project's __init__.py, and the builds in docs/environments.md.

static const ImportStep torch_steps[] = {
    {"torch/lib/libtorch_global_deps.so", NULL, NEED_ESSENTIAL, .global = true, .if_present = true},
    {"torch/_C.*so", NULL, NEED_ESSENTIAL, .if_present = true},
    {"torch/lib/libtorch_cuda.so", NULL, NEED_ESSENTIAL, .if_present = true},
    {"torch/lib/libtorch_hip.so", NULL, NEED_ESSENTIAL, .if_present = true},
    {"libtorch_cuda_linalg.so", "libtorch_cpu.so", NEED_FEATURE, .if_present = true},
    {"libcaffe2_nvrtc.so", "libtorch_cpu.so", NEED_FEATURE, .if_present = true},
    {0},
};

// TensorFlow registers no GPU unless all of these open.
#define TENSORFLOW "libtensorflow_framework.so*"
static const ImportStep tensorflow_steps[] = {
    {"tensorflow/python/_pywrap_tensorflow_internal.so", NULL, NEED_ESSENTIAL, .if_present = true},
    {"tensorflow/libtensorflow_framework.so.[0-9]", NULL, NEED_ESSENTIAL, .if_present = true},
    {"libcudart", TENSORFLOW, NEED_ESSENTIAL},
    {"libcublas", TENSORFLOW, NEED_ESSENTIAL},
    {"libcublasLt", TENSORFLOW, NEED_ESSENTIAL},
    {"libcufft", TENSORFLOW, NEED_ESSENTIAL},
    {"libcusolver", TENSORFLOW, NEED_ESSENTIAL},
    {"libcusparse", TENSORFLOW, NEED_ESSENTIAL},
    {"libcudnn", TENSORFLOW, NEED_ESSENTIAL},
    {0},
};

// JAX asks each of these for its version, and falls back to the CPU if one does not answer.
#define XLA "xla_cuda_plugin.so"
static const ImportStep jax_steps[] = {
    {"jax_plugins/xla_cuda*/" XLA, NULL, NEED_ESSENTIAL},
    {"libcudart", XLA, NEED_ESSENTIAL},
    {"libcublas", XLA, NEED_ESSENTIAL},
    {"libcupti", XLA, NEED_ESSENTIAL},
    {"libcusparse", XLA, NEED_ESSENTIAL},
    {"libcusolver", XLA, NEED_ESSENTIAL},
    {"libcufft", XLA, NEED_ESSENTIAL},
    {"libcudnn", XLA, NEED_ESSENTIAL},
    {"libnccl", XLA, NEED_OPTIONAL},
    {0},
};

#define CUDA_PROVIDER "libonnxruntime_providers_cuda.so"
#define ROCM_PROVIDERS "onnxruntime/capi/libonnxruntime_providers_@(rocm|migraphx).so"
static const ImportStep onnxruntime_steps[] = {
    {"onnxruntime/capi/onnxruntime_pybind11_state*.so", NULL, NEED_ESSENTIAL, .if_present = true},
    {"onnxruntime/capi/libonnxruntime_providers_shared.so", NULL, NEED_ESSENTIAL, true, true},
    {"onnxruntime/capi/" CUDA_PROVIDER, NULL, NEED_ESSENTIAL, .only_for = VENDOR_NVIDIA},
    {ROCM_PROVIDERS, NULL, NEED_ESSENTIAL, .only_for = VENDOR_AMD},
    {"libcudnn", CUDA_PROVIDER, NEED_OPTIONAL},
    {0},
};

static const ImportStep cupy_steps[] = {
    {"cupy/_core/core.*so", NULL, NEED_ESSENTIAL},
    {"cupy_backends/cuda/api/runtime.*so", NULL, NEED_ESSENTIAL, false, true, VENDOR_AMD},
    {"libnvrtc", "core.*so", NEED_OPTIONAL}, // it also looks in places that we cannot know
    {0},
};

static const ImportStep paddle_steps[] = {
    {"paddle/base/libpaddle.so", NULL, NEED_ESSENTIAL, .if_present = true},
    {"paddle/fluid/libpaddle.so", NULL, NEED_ESSENTIAL, .if_present = true},
    {0},
};

static const ImportStep no_steps[] = {{0}};

static const Framework rows[] = {
    {"torch", "torch/version.py", "cuda", .gpu_keys = "cuda hip xpu",
     .libraries = "lib@(c10|torch|shm)*.so", torch_steps, WHEELS_AS_FALLBACK, "torch/__init__.py",
     "_preload_cuda_deps",
     .cudnn_check = {"include/caffe2/core/macros.h", "CUDNN_VERSION", "libtorch_cpu.so",
                     "PYTORCH_SKIP_CUDNN_COMPATIBILITY_CHECK"},
     .gpu_advice =
         "reinstall torch from a CUDA index; https://pytorch.org/get-started gives the command",
     .rocm_keys = "hip"},
    {"tensorflow", "tensorflow/python/platform/build_info.py", "cuda_version", "cudnn_version",
     "is_cuda_build is_rocm_build", .libraries = "libtensorflow_*", tensorflow_steps,
     .gpu_advice = "install 'tensorflow[and-cuda]' in its place", .rocm_keys = "is_rocm_build"},
    {"jax_plugins", .gpu_files = "jax_plugins/xla_cuda*", .steps = jax_steps, WHEELS_FIRST,
     "jax_plugins/xla_cuda*/__init__.py", "_load_nvidia_libraries"},
    {"jaxlib", "jaxlib/version.py", .gpu_files = "jax_plugins/* jaxlib/cuda", .steps = no_steps,
     .gpu_advice = "install 'jax[cuda12]' or 'jax[cuda13]'"},
    {"onnxruntime", "onnxruntime/capi/build_and_package_info.py", "cuda_version",
     .gpu_files = "onnxruntime/capi/" CUDA_PROVIDER " " ROCM_PROVIDERS, .steps = onnxruntime_steps,
     WHEELS_AS_FALLBACK, "onnxruntime/__init__.py", "def preload_dlls",
     "onnxruntime.preload_dlls()", .gpu_advice = "uninstall it, and install onnxruntime-gpu",
     .rocm_files = ROCM_PROVIDERS},
    {"cupy", "cupy/.data/_wheel.json", "cuda", .gpu_files = "cupy/_core", .steps = cupy_steps,
     WHEELS_FIRST, "cupy/@(__init__|_environment).py", "pathfinder"},
    {"paddle", "paddle/version/__init__.py", "cuda_version", "cudnn_version", "cuda_version",
     .libraries = "lib@(paddle|phi*).so", paddle_steps, WHEELS_AS_FALLBACK, "paddle/__init__.py",
     "nvidia", .gpu_advice = "uninstall it, and install paddlepaddle-gpu"},
};

Frameworks frameworks(void)
{
    return (Frameworks){rows, COUNT(rows), 0};
}

const Framework *framework_named(const char *module)
{
    EACH_ROW (row, rows)
        if (str_equal(row->module, module))
            return row;
    return NULL;
}

bool is_framework_gpu_library(const char *soname)
{
    return safe_fnmatch("lib@(c10|torch)_@(cuda|hip)*.so", soname, FNM_EXTMATCH) == 0;
}

const char *library_opened_late_by(const char *file_name)
{
    static const struct {
        const char *opener, *stem;
    } openers[] = {{"libctranslate2", "libcublas"}};
    EACH_ROW (row, openers)
        if (str_starts(file_name, row->opener))
            return row->stem;
    return NULL;
}

bool is_optional_module(const char *path)
{
    static const char *const globs[] = {
        "vllm/vllm_flash_attn/*",  "vllm/_flashmla*",      "xformers/_C_flashattention*",
        "xformers/flash_attn_3/*", "torchaudio/lib/*sox*", "torio/lib/*ffmpeg*",
        "torchaudio/lib/*ffmpeg*", "torchcodec/*[0-9].so", "jax_rocm*_plugin/_prng.so",
    };
    EACH_ROW (glob, globs)
        if (safe_fnmatch(*glob, path, 0) == 0)
            return true;
    return false;
}

bool is_wheel_library_folder(const char *path)
{
    return safe_fnmatch("@(nvidia/*|cusparselt|cutensor|_rocm_sdk_*)/lib/*", path,
                        FNM_EXTMATCH | FNM_PATHNAME) == 0;
}

bool is_vendor_package(const char *key)
{
    return safe_fnmatch(
               "@(nvidia-*|cuda-*|cudatoolkit*|cudnn|nccl|cutensor*|libcu@(blas|dnn|dss|fft|file|"
               "rand|solver|sparse)*|libn@(pp|v)*|nsight-*|tensorrt*-libs|rocm-sdk-*|rocm-@(core|"
               "comgr|llvm|device-libs)|hip-runtime-*|rocr-runtime)",
               key, FNM_EXTMATCH) == 0;
}

bool text_preloads(const char *python_text, const char *soname)
{
    // Calls that load a whole family of libraries: RAPIDS, cuda-pathfinder, TensorRT and ROCm.
    static const char *const loaders[] = {".load_library()", "load_nvidia_dynamic_lib",
                                          "import tensorrt_libs", "rocm_sdk.initialize_process"};
    EACH_ROW (loader, loaders)
        if (strstr(python_text, *loader))
            return true;
    if (!strstr(python_text, "CDLL") && !strstr(python_text, "LoadLibrary"))
        return false;
    return memmem(python_text, strlen(python_text), soname, strcspn(soname, ".")) ||
           (strstr(python_text, "nvidia") &&
            safe_fnmatch("lib@(cu|nv|nccl)*", soname, FNM_EXTMATCH) == 0);
}
