#include "tables/libraries.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "tables/archs.h"
#include "tables/cuda_releases.h"
#include "tables/dll_names.h"

#define TOOLKIT_BANNER "Cuda compilation tools, release "
#define CUDNN_CHECKS                                                                               \
    "cudnnGetVersion cudnnOpsVersionCheck cudnnCnnVersionCheck cudnnAdvVersionCheck "              \
    "cudnnOpsTrainVersionCheck cudnnCnnInferVersionCheck cudnnCnnTrainVersionCheck "               \
    "cudnnAdvInferVersionCheck cudnnAdvTrainVersionCheck"
#define CUDNN_CORE "libcudnn_graph libcudnn_ops_infer"
#define TENSORRT_CORE "libnvinfer libnvinfer_lean"

// The first row that matches wins. Sources: docs/evidence.md.
static const LibraryInfo libraries[] = {
    {"libcuda", "driver", "the CUDA driver", PROBE_TEXT, "libnvidia-gpucomp.so.", NULL, false,
     "cu"},
    {"libcudart", "cudart", "the CUDA runtime", PROBE_CUDA_VERSION, NULL, NULL, true, "cuda"},
    {"libcublas", "cublas", "cuBLAS", PROBE_GETTER, "cublasGetVersion_v2", "libcublasLt", true,
     "cublas"},
    {"libcublasLt", "cublaslt", "cuBLASLt", PROBE_GETTER, "cublasLtGetVersion", NULL, true, NULL},
    {"libnvblas", "nvblas", "NVBLAS", .companions = "libcublasLt"},
    {"libcufft", "cufft", "cuFFT", PROBE_GETTER, "cufftGetVersion", .api_prefix = "cufft"},
    {"libcufftw", "cufftw", "cuFFTW", .companions = "libcufft"},
    {"libcurand", "curand", "cuRAND", PROBE_GETTER, "curandGetVersion", .api_prefix = "curand"},
    {"libcusolver", "cusolver", "cuSOLVER", PROBE_GETTER, "cusolverGetVersion",
     .api_prefix = "cusolver"},
    {"libcusolverMg", "cusolvermg", "cuSOLVERMg", .companions = "libcusolver"},
    {"libcusparse", "cusparse", "cuSPARSE", PROBE_GETTER, "cusparseGetVersion",
     .api_prefix = "cusparse"},
    {"libcupti", "cupti", "CUPTI", .api_prefix = "cupti"},
    {"libnvrtc", "nvrtc", "NVRTC", PROBE_TEXT, TOOLKIT_BANNER, NULL, true, "nvrtc"},
    {"libnvrtc.alt", "nvrtc", "NVRTC", PROBE_TEXT, TOOLKIT_BANNER, NULL, true, NULL},
    {"libnvrtc-builtins*", "nvrtc-builtins", "NVRTC's built-ins", .probe = PROBE_NONE},
    {"libnvJitLink", "nvjitlink", "nvJitLink", PROBE_TEXT, TOOLKIT_BANNER, NULL, true, NULL},
    {"libcudnn", "cudnn", "cuDNN", PROBE_GETTER, "cudnnGetVersion", CUDNN_CORE, false, "cudnn"},
    {"libcudnn_*", "cudnn", "cuDNN", PROBE_GETTER, CUDNN_CHECKS, CUDNN_CORE, false, NULL},
    {"libnccl", "nccl", "NCCL", PROBE_GETTER, "ncclGetVersion", .api_prefix = "nccl"},
    {"libnvinfer*", "tensorrt", "TensorRT", PROBE_GETTER, "getInferLibVersion",
     .companions = TENSORRT_CORE},
    {"libnvonnxparser", "tensorrt", "TensorRT", .companions = TENSORRT_CORE},
    {"libnvparsers", "tensorrt", "TensorRT", .companions = TENSORRT_CORE},
    {"libcusparseLt", "cusparselt", "cuSPARSELt", .probe = PROBE_NONE},
    {"libcutensor*", "cutensor", "cuTENSOR", .probe = PROBE_NONE},
    {"libcudss*", "cudss", "cuDSS", .probe = PROBE_NONE},
    {"libcufile*", "cufile", "cuFile", .probe = PROBE_NONE},
    {"libcufftMp", "cufftmp", "cuFFTMp", .probe = PROBE_NONE},
    {"libcustatevec", "custatevec", "cuStateVec", .probe = PROBE_NONE},
    {"libcudadevrt", "cudadevrt", "the CUDA device runtime", .probe = PROBE_NONE},
    {"libnvshmem_*", "nvshmem", "NVSHMEM", .probe = PROBE_NONE},
    {"libnvjpeg*", "nvjpeg", "nvJPEG", .probe = PROBE_NONE},
    {"libnvcomp", "nvcomp", "nvCOMP", .probe = PROBE_NONE},
    {"libnvgraph", "nvgraph", "nvGRAPH", .probe = PROBE_NONE},
    {"libnpp[cis]*", "npp", "NPP", .probe = PROBE_NONE},
    {"libnvperf_*", "nvperf", "the Nsight Perf SDK", .probe = PROBE_NONE},
};

// Their sonames are numbered apart from their releases, so no version is read.
#define AMD(stem, name, title)                                                                     \
    {                                                                                              \
        stem, name, title, .is_amd = true                                                          \
    }
static const LibraryInfo amd_libraries[] = {
    AMD("libamdhip64", "hip", "the HIP runtime"),
    AMD("libhiprtc*", "hiprtc", "hipRTC"),
    AMD("libhsa-runtime64", "hsa", "the HSA runtime"),
    AMD("libamd_comgr*", "comgr", "AMD's code object manager"),
    AMD("librocblas", "rocblas", "rocBLAS"),
    AMD("libhipblas", "hipblas", "hipBLAS"),
    AMD("libhipblaslt", "hipblaslt", "hipBLASLt"),
    AMD("librocfft*", "rocfft", "rocFFT"),
    AMD("libhipfft*", "hipfft", "hipFFT"),
    AMD("librocrand", "rocrand", "rocRAND"),
    AMD("libhiprand", "hiprand", "hipRAND"),
    AMD("librocsolver", "rocsolver", "rocSOLVER"),
    AMD("libhipsolver", "hipsolver", "hipSOLVER"),
    AMD("librocsparse", "rocsparse", "rocSPARSE"),
    AMD("libhipsparse", "hipsparse", "hipSPARSE"),
    AMD("libhipsparselt", "hipsparselt", "hipSPARSELt"),
    AMD("libhiptensor", "hiptensor", "hipTensor"),
    AMD("libMIOpen*", "miopen", "MIOpen"),
    AMD("libmigraphx*", "migraphx", "MIGraphX"),
    AMD("librccl", "rccl", "RCCL"),
    AMD("librocshmem", "rocshmem", "rocSHMEM"),
    AMD("libaotriton*", "aotriton", "AOTriton"),
    AMD("libroctracer64", "roctracer", "ROCTracer"),
    AMD("librocprofiler*", "rocprofiler", "ROCProfiler"),
};

#define CUDNN_SYMPTOM "\"CUDNN_STATUS_ARCH_MISMATCH\" or \"CUDNN_STATUS_EXECUTION_FAILED\""
#define TENSORRT_SYMPTOM "\"Target GPU SM ... is not supported by this TensorRT release\""
#define CUDNN_LAST "use cuDNN 9.10.2, the last release for Maxwell, Pascal and Volta"

// The first row that matches wins.
static const GpuRefusal refusals[] = {
    {"cudnn", V2(9, 11), V2(9, 11), 70, 70, true, CUDNN_LAST, CUDNN_SYMPTOM},
    {"cudnn", V2(9, 11), {0}, 50, 72, false, CUDNN_LAST, CUDNN_SYMPTOM},
    {"cudnn", V1(9), {0}, 30, 37, false, "use cuDNN 8 for CUDA 11 or older", CUDNN_SYMPTOM},
    {"tensorrt",
     V2(8, 6),
     {0},
     30,
     53,
     false,
     "use TensorRT 8.5, the last release for Kepler and Maxwell",
     TENSORRT_SYMPTOM},
    {"tensorrt",
     V1(10),
     {0},
     60,
     62,
     false,
     "use TensorRT 8.6, the last release for Pascal",
     TENSORRT_SYMPTOM},
    {"tensorrt",
     V2(10, 5),
     {0},
     70,
     72,
     false,
     "use TensorRT 10.4, the last release for Volta",
     TENSORRT_SYMPTOM},
    {"tensorrt", V1(1), V2(10, 7), 100, 299, false, "use TensorRT 10.8 or later", TENSORRT_SYMPTOM},
    {"tensorrt", V1(1), V2(7, 0), 80, 99, false, "use a later TensorRT", TENSORRT_SYMPTOM},
    // github.com/pytorch/pytorch/issues/88038 and 89556
    {"cufft", V1(10), V2(10, 8), 89, 89, false, "use the cuFFT of CUDA 11.8 or later",
     "\"CUFFT_INTERNAL_ERROR\"", .feature = "Fourier transforms"},
    // github.com/pytorch/pytorch/issues/152017 and InternLM/lmdeploy/issues/3342
    {"cublas", V2(12, 1), V2(12, 1), 90, 90, false, "use cuBLAS 12.4.5 or later",
     "\"Floating point exception\"", .feature = "matrix products of some shapes", .product = "H20"},
};

static void drop_suffix(char *stem, const char *pattern, size_t length)
{
    size_t stem_length = strlen(stem);
    if (stem_length > length && safe_fnmatch(pattern, stem + stem_length - length, 0) == 0)
        stem[stem_length - length] = '\0';
}

static LibraryName dll_name(const char *file_name)
{
    char stem[64];
    LibraryName name = {NULL, dll_stem(file_name, stem, sizeof stem)};
    // Without a version, a name such as NppShell.dll could be anyone's.
    bool may_be_nvidias = name.version.count || strncasecmp(stem, "libnpp", strlen("libnpp")) != 0;
    EACH_ROW (info, libraries)
        if (may_be_nvidias && !name.info && safe_fnmatch(info->stem, stem, FNM_CASEFOLD) == 0)
            name.info = info;
    EACH_ROW (info, amd_libraries)
        if (!name.info && safe_fnmatch(info->stem, stem, FNM_CASEFOLD) == 0)
            name.info = info;
    return name;
}

LibraryName library_name(const char *file_name)
{
    if (is_dll_name(file_name))
        return dll_name(file_name);
    LibraryName name = {0};
    const char *end = strstr(file_name, ".so");
    if (end && end[3] == '.')
        name.version = version_scan(end + 4, NULL);
    else if (!end && str_ends(file_name, ".a"))
        end = file_name + strlen(file_name) - 2;
    char stem[64] = "";
    if (!end || (size_t)(end - file_name) >= sizeof stem)
        return name;
    memcpy(stem, file_name, (size_t)(end - file_name));
    drop_suffix(stem, "[-.][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]", 9);
    drop_suffix(stem, "_static", 7);
    EACH_ROW (info, libraries) // fnmatch() is slow, and no row has a wildcard so early
        if (!name.info && strncmp(info->stem, stem, 6) == 0 &&
            safe_fnmatch(info->stem, stem, 0) == 0)
            name.info = info;
    bool may_be_amds = str_starts(stem, "lib") && strspn(stem + strlen("lib"), "ahmMr");
    EACH_ROW (info, amd_libraries)
        if (may_be_amds && !name.info && safe_fnmatch(info->stem, stem, 0) == 0)
            name.info = info;
    return name;
}

bool is_framework_gpu_library(const char *soname)
{
    return safe_fnmatch("?(lib)@(c10|torch)_@(cuda|hip)*.@(so|dll)", soname, FNM_EXTMATCH) == 0;
}

Vendors library_vendor(const char *soname)
{
    const LibraryInfo *info = library_name(soname).info;
    if (info)
        return info->is_amd ? VENDOR_AMD : VENDOR_NVIDIA;
    if (!is_framework_gpu_library(soname))
        return 0;
    return strstr(soname, "_hip") ? VENDOR_AMD : VENDOR_NVIDIA;
}

Vendors function_vendor(const char *symbol)
{
    const char *name = symbol + (symbol[0] == '_' && symbol[1] == '_' ? 2 : 0);
    if (name[0] == 'h' && str_starts(name, "hip") && isupper((unsigned char)name[3]))
        return VENDOR_AMD;
    const LibraryInfo *info = library_of_function(symbol);
    return info && !str_equal(info->name, "nccl") ? VENDOR_NVIDIA : 0; // RCCL has NCCL's names
}

bool comes_with_rocm(const char *soname)
{
    return library_vendor(soname) == VENDOR_AMD ||
           safe_fnmatch("lib@(rocm[-_]*|amd_smi|roctx64).so*", soname, FNM_EXTMATCH) == 0;
}

bool is_library_kernel_file(const char *path)
{
    return strstr(path, "library/") &&
           safe_fnmatch("?(*/)@(rocblas|hipblaslt|hipsparselt)/*", path, FNM_EXTMATCH) == 0;
}

Version library_name_cuda(LibraryName name)
{
    if (!name.info || !name.info->soname_gives_cuda)
        return (Version){0};
    // Every CUDA 11 has libcudart.so.11.0, and CUDA 10.1 and 10.2 share libcublas.so.10.
    if (name.version.part[0] >= 11)
        return version_cut(name.version, 1);
    return name.version.count == 1 ? (Version)V2(name.version.part[0], 1)
                                   : version_cut(name.version, 2);
}

const LibraryInfo *library_of_function(const char *symbol)
{
    EACH_ROW (info, libraries)
        if (info->api_prefix && symbol[0] == info->api_prefix[0] &&
            str_starts(symbol, info->api_prefix) &&
            isupper((unsigned char)symbol[strlen(info->api_prefix)]))
            return info;
    return NULL;
}

bool driver_library_has(const char *soname, const char *symbol)
{
    const char *functions = str_starts(soname, "libcuda.")        ? "cu[A-Z]*"
                            : str_starts(soname, "libnvidia-ml.") ? "nvml*"
                                                                  : "@(cuvid|[Nn]v|optix)*";
    return safe_fnmatch(functions, symbol, FNM_EXTMATCH) == 0;
}

bool is_driver_library(const char *soname)
{
    if (is_dll_name(soname))
        return glob_matches("nv@(cuda|cuvid|ml|optix|api64|EncodeAPI64|cudart_hybrid64).dll",
                            soname);
    return safe_fnmatch("lib@(cuda|nvcuvid|nvoptix|nvidia-*).so*", soname, FNM_EXTMATCH) == 0;
}

KernelRole library_kernel_role(const char *library)
{
    if (library && safe_fnmatch("@(cupti|nvperf|cufile|cudadevrt)", library, FNM_EXTMATCH) == 0)
        return KERNELS_INCIDENTAL;
    if (library && safe_fnmatch("@(cusparselt|nvshmem|cudss|cutensor)", library, FNM_EXTMATCH) == 0)
        return KERNELS_ONE_FEATURE;
    // These AMD libraries compile missing kernels at run time.
    if (library &&
        safe_fnmatch("@(hip|hiprtc|hsa|comgr|rocfft|miopen|migraphx|roctracer|rocprofiler)",
                     library, FNM_EXTMATCH) == 0)
        return KERNELS_INCIDENTAL;
    if (library && safe_fnmatch("@(hipblaslt|hipsparselt|hiptensor|rccl|rocshmem|aotriton)",
                                library, FNM_EXTMATCH) == 0)
        return KERNELS_ONE_FEATURE;
    return KERNELS_ESSENTIAL;
}

Version library_version_unpack(uint32_t packed, Version soname_version)
{
    enum { HIGHEST_PATCH = 31 }; // keeps out buffer sizes: 8192 is not cuDNN 8.1.92
    uint32_t major = soname_version.part[0];
    // Up to CUDA 10.0, the toolkit's libraries had its version, in their sonames too.
    Version cuda = cuda_version_unpack(packed);
    if (soname_version.count == 2 && version_compare(cuda, soname_version) == 0)
        return cuda;
    // Most libraries moved the major from the thousands to the ten thousands at some release.
    uint32_t scale = packed / 10000 == major ? 10000 : 1000;
    if (!major || packed / scale != major || packed % 100 > HIGHEST_PATCH)
        return (Version){0};
    return (Version)V3(major, packed % scale / 100, packed % 100);
}

Version cuda_version_unpack(uint32_t packed)
{
    Version cuda = version_of_packed_cuda(packed);
    Version newest = cuda_release_newest()->cuda;
    bool could_be_later = version_compare(cuda, newest) > 0 && cuda.part[1] < 10 &&
                          cuda.part[0] <= newest.part[0] + 1;
    return packed % 10 == 0 && (cuda_release_find(cuda) || could_be_later) ? cuda : (Version){0};
}

// A partly known version is within the range only if every release that it may stand for is.
static bool within(Version version, Version first, Version last)
{
    int to_last = version_compare_shared(version, last);
    return version_compare(version, first) >= 0 &&
           (!last.count || to_last < 0 || (to_last == 0 && version.count >= last.count));
}

const GpuRefusal *library_refusal(const char *library, Version version, Arch arch,
                                  const char *product)
{
    arch = arch_canonical(arch);
    EACH_ROW (refusal, refusals)
        if (str_equal(refusal->library, library) && arch >= refusal->lowest &&
            arch <= refusal->highest && within(version, refusal->first, refusal->last) &&
            (!refusal->product || str_equal(refusal->product, product)))
            return refusal;
    return NULL;
}

// NVIDIA ships each pair in one package, and the first calls private functions of the second.
bool are_released_together(const char *library, const char *needed)
{
    static const char *const pairs[][2] = {{"cublas", "cublaslt"}};
    EACH_ROW (pair, pairs)
        if (str_equal((*pair)[0], library) && str_equal((*pair)[1], needed))
            return true;
    return false;
}
