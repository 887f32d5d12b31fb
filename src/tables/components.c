#include "tables/components.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "tables/tables.h"

#define VER_MACROS(name) name "_VER_MAJOR " name "_VER_MINOR " name "_VER_PATCH"
#define RUNTIME_PACKAGES "@(nvidia_cuda_runtime|cuda_cudart)"
#define TOOLKIT_PATH "CUDA_TOOLKIT_PATH"

// Sources: docs/evidence.md.
static const ComponentInfo components[COMPONENT_COUNT] = {
    [COMPONENT_CUDA] = {"cuda", "CUDA", "libcudart", "cuda.h", "CUDA_VERSION", RUNTIME_PACKAGES,
                        TOOLKIT_PATH, true, true, .tensorflow_digits = 2},
    [COMPONENT_CUDART] = {"cudart", "CUDA runtime", "libcudart", "cuda_runtime_api.h",
                          "CUDART_VERSION", RUNTIME_PACKAGES, TOOLKIT_PATH, true,
                          .has_cuda_version = true},
    [COMPONENT_NVCC] = {"nvcc", "nvcc", "", "", "", "?(nvidia_)cuda_nvcc?(_tools)", TOOLKIT_PATH,
                        true, .has_cuda_version = true},
    [COMPONENT_CUBLAS] = {"cublas", "cuBLAS", "libcublas", "cublas_api.h", VER_MACROS("CUBLAS"),
                          "@(nvidia_|lib)cublas", TOOLKIT_PATH, true, false, 3, V2(10, 1)},
    [COMPONENT_CUBLASLT] = {"cublaslt", "cuBLASLt", "libcublasLt", "cublas_api.h",
                            VER_MACROS("CUBLAS"), "@(nvidia_|lib)cublas", TOOLKIT_PATH,
                            .in_toolkit = true},
    [COMPONENT_CUFFT] = {"cufft", "cuFFT", "libcufft", "cufft.h", VER_MACROS("CUFFT"),
                         "@(nvidia_|lib)cufft", TOOLKIT_PATH, true, false, 3, V1(11)},
    [COMPONENT_CURAND] = {"curand", "cuRAND", "libcurand", "curand.h", VER_MACROS("CURAND"),
                          "@(nvidia_|lib)curand", TOOLKIT_PATH, true, false, 3, V1(11)},
    [COMPONENT_CUSOLVER] = {"cusolver", "cuSOLVER", "libcusolver", "cusolver_common.h",
                            VER_MACROS("CUSOLVER"), "@(nvidia_|lib)cusolver", TOOLKIT_PATH, true,
                            false, 3, V1(11)},
    [COMPONENT_CUSPARSE] = {"cusparse", "cuSPARSE", "libcusparse", "cusparse.h",
                            VER_MACROS("CUSPARSE"), "@(nvidia_|lib)cusparse", TOOLKIT_PATH, true,
                            false, 3, V1(11)},
    [COMPONENT_CUPTI] = {"cupti", "CUPTI", "libcupti", "cupti.h", "", "?(nvidia_)cuda_cupti",
                         TOOLKIT_PATH, true, .has_cuda_version = true},
    [COMPONENT_NVRTC] = {"nvrtc", "NVRTC", "libnvrtc", "nvrtc.h", "", "?(nvidia_)cuda_nvrtc",
                         TOOLKIT_PATH, true, .has_cuda_version = true},
    [COMPONENT_NVJITLINK] = {"nvjitlink", "nvJitLink", "libnvJitLink", "nvJitLink.h", "",
                             "@(nvidia_|lib)nvjitlink", TOOLKIT_PATH, true,
                             .has_cuda_version = true},
    [COMPONENT_CUDNN] = {"cudnn", "cuDNN", "libcudnn",
                         "cudnn_version.h cudnn_version_v*.h cudnn.h cudnn_v*.h",
                         "CUDNN_MAJOR CUDNN_MINOR CUDNN_PATCHLEVEL", "?(nvidia_|lib)cudnn",
                         "CUDNN_INSTALL_PATH", .tensorflow_digits = 1},
    [COMPONENT_NCCL] = {"nccl", "NCCL", "libnccl", "nccl.h", "NCCL_MAJOR NCCL_MINOR NCCL_PATCH",
                        "?(nvidia_)nccl", "NCCL_INSTALL_PATH", .tensorflow_digits = 1},
    [COMPONENT_TENSORRT] = {"tensorrt", "TensorRT", "libnvinfer libnvinfer_lean",
                            "NvInferVersion.h NvInfer.h",
                            "NV_TENSORRT_MAJOR NV_TENSORRT_MINOR NV_TENSORRT_PATCH",
                            "?(nvidia_)tensorrt?(_lean)?(_libs)", "TENSORRT_INSTALL_PATH",
                            .tensorflow_digits = 3},
    [COMPONENT_DRIVER] = {"driver", "driver", "libcuda", "", "", .packages = ""},
    [COMPONENT_ROCM] = {"rocm", "ROCm", "libamdhip64", "hip/hip_runtime_api.h",
                        "ROCM_VERSION_MAJOR ROCM_VERSION_MINOR ROCM_VERSION_PATCH",
                        "@(rocm_sdk_core|hip_runtime_amd)", .path_variable = "ROCM_PATH"},
};

const Layout install_layout = {
    .libraries = "lib64 lib lib/*-linux-gnu targets/*/lib extras/CUPTI/lib* . compat cuda-compat "
                 "lib/*-linux-gnu/tegra lib/*-linux-gnu/nvidia lib/*-linux-gnu/nvidia/current",
    .headers = "include include/cuda include/*-linux-gnu targets/*/include extras/CUPTI/include "
               "include/cuda/CUPTI .",
    .programs = "bin .",
    .libdevice = "nvvm/libdevice share/cuda lib/nvidia-cuda-toolkit/libdevice",
    .site_packages = ". lib/python3*/*-packages lib64/python3*/site-packages",
    .wheels = "nvidia/* tensorrt tensorrt_*libs _rocm_sdk_core",
    .wrapped_nvcc = "lib/nvidia-cuda-toolkit/bin/nvcc",
};

const char *const usual_prefixes[] = {
    "/usr/local/cuda",
    "/usr/local/cuda?*",
    "/opt/cuda",
    "/opt/cuda?*",
    "/usr/lib/wsl",
    "/usr",
    "/usr/local",
    "/usr/local/cudnn*",
    "/usr/local/nccl*",
    "/usr/local/[Tt]ensor[Rr][Tt]*",
    "/opt/cudnn*",
    "/opt/nccl*",
    "/opt/[Tt]ensor[Rr][Tt]*",
    "/opt/nvidia/hpc_sdk",
    NULL,
};

const ComponentInfo *component_info(Component component)
{
    return &components[component];
}

Component component_named(const char *name)
{
    EACH_COMPONENT (component)
        if (strcasecmp(components[component].name, name) == 0)
            return component;
    return COMPONENT_COUNT;
}

Version component_soname_cuda(Component component, Version soname_version, Version *last)
{
    if (component == COMPONENT_COUNT || !components[component].in_toolkit ||
        components[component].has_cuda_version)
        return (Version){0};
    MajorRange range = majors_with_soname(components[component].stems, soname_version.part[0]);
    if (range.last > range.first)
        *last = (Version)V1(range.last);
    return range.first ? (Version)V1(range.first) : (Version){0};
}

bool is_library_file(const char *file_name, const char *stem)
{
    return str_starts(file_name, stem) &&
           safe_fnmatch("?(-+([0-9a-f])).so*([.0-9])", file_name + strlen(stem), FNM_EXTMATCH) == 0;
}

bool may_be_component_file(const char *file_name)
{
    return str_starts(file_name, "libcu") || str_starts(file_name, "libnv") ||
           str_starts(file_name, "libnccl") || str_starts(file_name, "libamdhip64");
}

const char *component_variable(Arena *arena, Component component)
{
    char *name = str_copy(arena, components[component].name);
    for (char *letter = name; *letter; letter++)
        *letter = (char)(*letter - 'a' + 'A');
    return name;
}
