#include "tables/runtime_errors.h"

#include <string.h>

#define DLL_NOTE                                                                                   \
    "Windows does not say which DLL it lacks: it is often one that the named file needs, such as " \
    "cuDNN, cuBLAS or the Visual C++ runtime. Python finds those through os.add_dll_directory(), " \
    "not PATH."

#define NOT_FOUND                                                                                  \
    "not found;not be found;is missing;No such file;not installed;failed to load;cannot be loaded"
#define CANNOT_FIND                                                                                \
    "not find;can't find;couldn't find;unable to find;failed to find;not locate;unable to locate;" \
    "failed to load;unable to load;not load;can't load;error loading;failed to open;unable to "    \
    "open"
#define COMPILERS "ptxas;nvcc;nvlink;libdevice;nvvm;^ninja;^cl.exe;hipcc;C compiler;host compiler"
#define LIBRARIES                                                                                  \
    "cudnn;cublas;cusparse;cusolver;cufft;curand;cudart;nvrtc;nvJitLink;^nccl;nvinfer;cutensor;"   \
    "nvshmem;CUDA runtime;CUDA librar;amdhip"
#define PACKAGES                                                                                   \
    "torch;triton;jax;xformers;flash_attn;flashinfer;numba;cupy;vllm;deepspeed;bitsandbytes;"      \
    "nvidia"

// Each program's own words, cut to the part that stays the same from release to release.
static const RuntimeError errors[] = {
    // Run-time compilers
    {"compiler-lacks-gpu",
     "is not defined for option 'gpu-name'|is not defined for option 'gpu-architecture'|"
     "invalid value for --gpu-architecture|Unsupported gpu architecture|Unknown CUDA arch|"
     "ptxas does not support CC|ptxas too old|too old to be supported by the triton|"
     "Triton only supports devices of CUDA Capability|SM 12.x requires CUDA|"
     "FlashInfer requires GPUs with|FlashInfer requires sm|No supported CUDA architectures found|"
     "GPU compute capability*is not supported|No supported GPU compute capabilities found|"
     "is not a recognized processor for this target|computeCapability not supported|"
     "PTX .version*does not support .target|SM version specified by .target is higher|"
     "-arch=compute_*is an unsupported option|NVJITLINK_ERROR_UNRECOGNIZED_ARCH|"
     "ptxas*which*does not support*compute capability"},
    {"compiler-mismatch", "may need newer version of nvJitLink",
     .note = "The nvJitLink that loads is older than the NVVM or NVRTC whose output it links."},
    {"compiler-mismatch",
     "mismatches the version that was used to compile|unsupported GNU version|"
     "does not match the version torch was compiled with|unsupported clang version|"
     "CUDAMismatchException|unsupported Microsoft Visual Studio version|"
     "Cuda extensions are being compiled with a version of Cuda that does not match|"
     "is greater than the maximum required version by CUDA|"
     "is less than the minimum required version by CUDA|"
     "has a minor version mismatch with the version that was used to compile|"
     "CUDA compiler and CUDA toolkit headers are incompatible|"
     "build PyTorch with a too old version of GCC|only supported on CUDA*nvcc -V"},
    {"compiler-missing",
     "Failed to find C compiler|Error checking compiler version|No working C++ compiler found|"
     "InvalidCxxCompiler|Python.h: No such file|'Python.h' file not found|"
     "Cannot open include file: 'Python.h'|Compiler: cl is not found|"
     "No such file or directory: gcc$|No such file or directory: cc$|"
     "No such file or directory: g++$|No such file or directory: c++$|"
     "Command '['which', 'c++']' returned|cannot execute 'cc1plus'|error trying to exec 'cc1plus'|"
     "nvcc fatal*Cannot find compiler|Failed to preprocess host compiler properties|"
     "^gcc: command not found|^gcc: not found|^g++: not found|^c++: not found|"
     "^g++: command not found|command 'gcc' failed: No such file",
     .note = "The machine lacks a host compiler or Python's headers. On Debian and Ubuntu they are "
             "in build-essential and python3-dev."},
    {"compiler-missing", "libcuda.so cannot found|cannot find -lcuda|unable to find library -lcuda",
     .note = "The linker wants libcuda.so or a library of the toolkit by its name without a "
             "version, which containers often lack."},
    {"compiler-missing",
     "failed to open libnvrtc-builtins|failed to open nvrtc-builtins|BUILTIN_OPERATION_FAILURE|"
     "libdevice not found|libdevice is required by|Can't find libdevice|Missing libdevice "
     "file|libdevice.10.bc*not found|"
     "libNVVM cannot be found|NvvmSupportError|libnvvm.so*cannot open shared|Cannot find ptxas|"
     "No PTX compilation provider|Couldn't find a suitable version of ptxas|"
     "Couldn't find a suitable version of nvlink|Couldn't invoke ptxas|Failed to launch ptxas|"
     "Couldn't get ptxas*version|Can't find ptxas binary|Cannot find a working triton|"
     "TritonMissing|CUDA_HOME environment variable is not set|CUDA_HOME does not exist|"
     "CUDA_HOME is not set|Could not find nvcc|nvcc was not found|nvcc: not found|"
     "nvcc: command not found|nvcc: No such file|No such file or directory*nvcc'|"
     "Ninja is required to load|due to ninja not being installed|ninja: command not found|"
     "No such file or directory: 'ninja'|Failed to auto-detect CUDA root|"
     "Failed to find CUDA headers|open source file \"cu|open source file \"vector_types.h|"
     "open source file \"nv/|open source file \"crt/|fatal error: cuda*.h: No such file|"
     "fatal error:~^cublas;^cusparse;^cusolver;^curand;^cufft;^cudnn;^nccl~.h: No such file|"
     "fatal error: nv/target|fatal error: crt/|fatal error: thrust/|fatal error: cub/|"
     "fatal error: nvrtc.h|No CUDA runtime is found, using CUDA_HOME=None"},

    // Device code
    {"no-kernel-image kernels-missing",
     "no kernel image|no binary for GPU|is not compatible with the current PyTorch|"
     "named symbol not found|invalid device function|PyTorch no longer supports this GPU|"
     "Minimum and Maximum cuda capability supported by this version of PyTorch|"
     "The minimum cuda capability supported by this library|Mismatched GPU Architecture|"
     "is not compatible with Paddle installation|The minimum required Cuda capability is|"
     "has no device code compatible with CUDA arch|was not compiled for SM|"
     "This program was not compiled for|only supports Ampere GPUs or newer|"
     "your GPU has capability*too old|your GPU has capability*too new|"
     "does not include kernels for this GPU|No compiled cutlass*for CUDA device capability",
     .cuda_codes = {209, 98}},
    {"kernels-missing",
     "not supported for the current GPU|is only supported on CUDA>=|only supported on GPUs with "
     "compute capability|"
     "requires*current device is SM|requires*current GPU compute capability",
     .note = "The program itself refuses this feature on this GPU, which gpuvet may not see."},
    {"no-kernel-image",
     "unable to find code object|no compatible code objects|HSA_STATUS_ERROR_INVALID_ISA|"
     "invalid code object|hipErrorInvalidKernelFile|HIP error: device kernel image is invalid|"
     "hipErrorInvalidImage"},
    {"needs-jit", "was not built with CUDA kernel binaries compatible with compute capability"},
    {"library-dropped-gpu",
     "rocBLAS error: Cannot read|TensileLibrary.dat|TensileLibrary_lazy|"
     "Could not initialize Tensile|not supported by this TensorRT release|"
     "CUDNN_STATUS_ARCH_MISMATCH|NOT_SUPPORTED_ARCH_MISMATCH|Unsupported SM: 0x|"
     "cuDNN version*is not compatible with devices with SM|"
     "hipBLASLt on an unsupported architecture"},
    {"no-kernel-image", "STATUS_ARCH_MISMATCH"},

    // The driver
    {"ptx-too-new",
     "unsupported toolchain|UNSUPPORTED_PTX_VERSION|Unsupported .version*current version is|"
     "older than the ptxas CUDA version|older than the PTX compiler version",
     .cuda_codes = {222}},
    {"ptx-too-new no-kernel-image", "PTX JIT compilation failed|ERROR_INVALID_PTX",
     .cuda_codes = {218}},
    {"compression-too-new driver-too-old",
     "kernel image is invalid|ERROR_INVALID_IMAGE|ErrorInvalidKernelImage", .cuda_codes = {200}},
    {"driver-too-old",
     "driver version is insufficient|INSUFFICIENT_DRIVER|driver on your system is too old|"
     "driver too old|CallRequiresNewerDriver|not supported in the installed CUDA driver|"
     "Insufficient driver version|was built for NVIDIA Driver Release",
     .cuda_codes = {35, 36}},
    {"driver-stub", "stub library|stub version of nvml", .cuda_codes = {34}},
    {"driver-mismatch",
     "Driver/library version mismatch|unsupported display driver|SYSTEM_DRIVER_MISMATCH|"
     "forward compatibility was attempted|COMPAT_NOT_SUPPORTED_ON_DEVICE|NVRM: API mismatch|"
     "kernel version*does not match DSO version|LibRmVersionMismatch|RM has detected an NVML/RM",
     .cuda_codes = {803, 804}},
    {"driver-lacks-gpu",
     "is not supported by the NVIDIA*driver|supported through the NVIDIA*Legacy drivers|"
     "requires use of the NVIDIA open kernel modules"},
    {"no-gpu",
     "no ROCm-capable device|No HIP GPUs are available|No AMD GPUs were found|"
     "Unable to open /dev/kfd|ROCk module is NOT loaded|hipErrorNoDevice|"
     "could not select device driver|unresolvable CDI devices|"
     "unknown or invalid runtime name: nvidia|"
     "The NVIDIA Driver was not detected|0 active drivers|Driver Not Loaded|"
     "NVML Shared Library Not Found|Failed to initialize NVML|libnvidia-ml.so*cannot open|"
     "CUDA driver library cannot be found|couldn't find libnvidia-ml"},
    {"driver-mismatch", "system not yet initialized|ERROR_SYSTEM_NOT_READY|ErrorSystemNotReady",
     .note = "The GPUs are there. On a machine with NVSwitch this usually means that the fabric "
             "manager is not running, or is not of the driver's version: see `systemctl status "
             "nvidia-fabricmanager`.",
     .cuda_codes = {802}},
    {"no-gpu driver-lacks-gpu",
     "no CUDA-capable device|ERROR_NO_DEVICE|No CUDA GPUs are available|No devices were found|"
     "Found no NVIDIA driver|communicate with the NVIDIA driver|libcuda.so.1: cannot open|"
     "libcuda.so: cannot open|No visible GPU devices|no CUDA devices found|"
     "cannot find any torch accelerator|No NVIDIA GPU found|only works on NVIDIA GPUs",
     .cuda_codes = {100}},
    {"image-requirement", "unsatisfied condition|nvidia-container-cli: requirement error"},

    // Packages
    {"package-mismatch",
     "compiled using NumPy 1.x cannot be run|_ARRAY_API not found|numpy.dtype size changed|"
     "numpy.ndarray size changed|multiarray failed to import|module compiled against API version|"
     "module compiled against ABI version|Failed to initialize NumPy|Numpy is not available|"
     "Numba needs NumPy|Numba requires*version|was removed in the NumPy 2.0 release|"
     "A NumPy version*is required for this version|NumPy version*is incompatible with",
     .note = "The installed NumPy is not one that the package was built for."},
    {"package-mismatch symbol-missing",
     "undefined symbol: _ZN3c10|undefined symbol: _ZNK3c10|undefined symbol: _ZN2at|"
     "undefined symbol: _ZNK2at|undefined symbol: _ZN5torch|undefined symbol: _ZNK5torch|"
     "undefined symbol: _ZN6caffe2|undefined symbol: _ZNR5torch|undefined symbol: _ZTIN3c10|"
     "undefined symbol: _ZTVN5torch|undefined symbol: aoti_torch|undefined symbol: torch_|"
     "undefined symbol: THP|undefined symbol: _ZN10tensorflow|undefined symbol: _ZNK10tensorflow|"
     "undefined symbol: _ZN3tsl|undefined symbol: c10::|undefined symbol: at$",
     .note = "The symbol is the framework's own, so the file was built for another release of it."},
    {"package-mismatch",
     "^operator*does not exist|Couldn't load custom C++ ops|"
     "torchvision' has no attribute 'extension'|were compiled with different CUDA|"
     "xFormers can't load C++/CUDA extensions|xFormers was built for|"
     "is incompatible with jax version|but this version of jax requires|"
     "not compatible with the installed jaxlib|Mismatched PJRT plugin|Unexpected PJRT_*size|"
     "flashinfer-cubin version*does not match|flashinfer-jit-cache version*does not match|"
     "Skipping import of cpp extensions due to incompatible torch|PyTorch version mismatch|"
     "cannot import name*from 'triton|"
     "No module named 'triton.ops'|module 'triton*has no attribute|"
     "No module named 'torchvision.transforms.functional_tensor'|"
     "requires;has requirement*but you have~" PACKAGES ";numpy"},
    {"no-variant",
     "Could not find the bitsandbytes CUDA binary|Configured CUDA binary not found|"
     "Required library version not found: libbitsandbytes|Requested CUDA version*pre-compiled|"
     "libbitsandbytes_cuda*.so*not found|Cannot find a build for this system|"
     "does not have build variant|Cannot find a build variant|does not have build: torch"},
    {"library-too-old", "Outdated cu*installation found|was linked against cuBLAS*but loaded|"
                        "The local installation version must be no lower than|"
                        "must be at least as new as the version against which JAX was built"},
    {"library-too-old driver-too-old", "CUDA driver version~is not supported",
     .note = "The library refuses a driver that it does not know, most often a newer one."},
    {"cudnn-mixed", "SUBLIBRARY_VERSION_MISMATCH|undefined symbol*version libcudnn"},
    {"library-mixed", "CUBLAS_STATUS_INVALID_VALUE"},
    {"cudnn-too-old", "cuDNN version incompatibility|was linked against cuDNN*but loaded|"
                      "Loaded runtime CuDNN library"},
    {"package-overlap", "multiple CuPy packages are installed"},
    {"no-gpu-code package-overlap",
     "CUDAExecutionProvider' is not in available|TensorrtExecutionProvider' is not in available"},
    {"no-gpu-code",
     "not compiled with CUDA|has no attribute 'GpuAllocatorConfig'|"
     "CUDA-enabled jaxlib is not installed|not compiled with GPU support|"
     "not compiled with GPU offload support|not built with CUDA support|"
     "is not linked with support for cuda devices|GPU Tree Learner was not enabled|"
     "CUDA Tree Learner was not enabled|The library is compiled without CUDA support|"
     "module 'faiss' has no attribute*Gpu|installed CPU version PaddlePaddle|"
     "Cannot initialize CUDA without ATen_cuda library|xFormers wasn't build with CUDA support|"
     "implementation for device cuda*not found"},

    // The loader of Windows
    {"symbol-missing package-mismatch",
     "The specified procedure could not be found|WinError 127|LoadLibrary failed with error 127|"
     "procedure entry point*could not be located|Entry Point Not Found|0xc0000139",
     .is_of_windows = true},
    {"wrong-cpu file-damaged",
     "is not a valid Win32 application|WinError 193|LoadLibrary failed with error 193|0xc000007b",
     .is_of_windows = true},
    {"library-missing",
     "The specified module could not be found|WinError 126|LoadLibrary failed with error 126|"
     ".dll\" or one of its dependencies|(or one of its dependencies)|.dll not found|"
     ".dll was not found|.dll is not found|.dll is missing|Could not locate*.dll|0xc0000135|"
     "Could not load library*.dll|Could not load dynamic library*.dll|"
     "Cannot load symbol cudnn*.dll",
     .note = DLL_NOTE, .is_of_windows = true},
    {"library-missing symbol-missing",
     "DLL load failed|WinError 1114|LoadLibrary failed with error", HINTS_AT_CAUSE, DLL_NOTE,
     .is_of_windows = true},

    // The loader of Linux
    {"symbol-missing package-overlap", "undefined symbol: nccl"},
    {"symbol-missing", "undefined symbol|not defined in file*with link time reference"},
    {"symbol-version-missing",
     "version `GLIBC;version `CXXABI;version `GOMP;version `GCC_~not found"},
    {"symbol-missing", "version `lib*not found (required by"},
    {"executable-stack", "cannot enable executable stack"},
    {"wrong-cpu", "Exec format error|wrong ELF class"},
    {"file-damaged",
     "file too short|invalid ELF header|ELF load command past end of file|cannot read file data"},
    {"library-missing wrong-cpu", "cannot open shared object file"},
    {"library-missing",
     "Could not load dynamic library|Could not load library|Unable to load any of|"
     "SUBLIBRARY_LOADING_FAILED|.so*not found in the system path|Cannot dlopen some GPU libraries|"
     "Library lib*is not found or cannot be loaded|DynamicLibNotFoundError|Failure finding \"lib|"
     "that Paddle depends on is not configured correctly|Cannot load cudnn shared library|"
     "shared object not found|Could not find shared object file for Transformer Engine|"
     "Unable to dlopen lib|Could not find TensorRT|Invalid handle. Cannot load symbol"},

    // These say less, and count only after the others.
    {"no-variant package-mismatch library-missing", "Could not load any common_ops library",
     HINTS_AT_CAUSE},
    {"no-variant no-gpu-code",
     "bitsandbytes was compiled without GPU support|libbitsandbytes_cpu.so: undefined symbol|"
     "CUDA Setup failed despite GPU being available|Could not load bitsandbytes native library|"
     "bitsandbytes library load error|CUDA SETUP: Setup Failed",
     HINTS_AT_CAUSE},
    {"symbol-missing library-missing",
     "Unable to load cuSPARSE|Unable to load cu*Is it installed|Jax plugin configuration error",
     HINTS_AT_CAUSE},
    {"library-missing package-mismatch", "Could not load libtorchcodec", HINTS_AT_CAUSE,
     "TorchCodec needs FFmpeg's shared libraries, and the torch that it was built for."},
    {"package-mismatch library-missing",
     "Failed to load image Python extension|"
     "Could not load this library|_OpNamespace*object has no attribute|"
     "Failed to import from vllm._C",
     HINTS_AT_CAUSE},
    {"library-missing",
     "Failed to create CUDAExecutionProvider|CUDA_PATH is set but CUDA wasn't able to be loaded|"
     "CuPy is not correctly installed|Failed to import CuPy|"
     "Could not find cuda drivers on your machine",
     HINTS_AT_CAUSE},
    {"library-dropped-gpu library-too-old",
     "CUBLAS_STATUS_NOT_SUPPORTED|CUDNN_STATUS_NOT_SUPPORTED|CUSPARSE_STATUS_NOT_SUPPORTED",
     HINTS_AT_CAUSE,
     "A library that is older than the GPU gives this. So does a data type or a layout that it "
     "does not take, which gpuvet cannot see."},
    {"library-mixed", "CUBLAS_STATUS_INVALID_VALUE", HINTS_AT_CAUSE,
     "A cuBLAS and a cuBLASLt of two releases give this. So do sizes that do not fit, which "
     "gpuvet cannot see."},
    {"cudnn-too-old cudnn-mixed library-missing",
     "DNN library initialization failed|DNN library is not found|CUDNN_STATUS_NOT_INITIALIZED|"
     "Could not create cudnn handle|unable to find an engine to execute this computation|"
     "Failed to get convolution algorithm",
     HINTS_AT_CAUSE, "A GPU that is out of memory gives this too."},
    {"compiler-lacks-gpu",
     "Internal Triton PTX codegen error|PTXASError|ptxas exited with non-zero", HINTS_AT_CAUSE},
    {"compiler-missing compiler-mismatch",
     "Ninja build failed|Error building extension|Unable to JIT load the|JIT compilation failed|"
     "CalledProcessError: Command*gcc|-lcuda*returned non-zero exit status|"
     "libcuda.so.1*returned non-zero exit status|Error compiling objects for extension",
     HINTS_AT_CAUSE, "The compiler's own message, usually some lines above, says more."},
    {"no-gpu",
     "busy or unavailable|CUDA driver initialization failed|CUDA unknown error|"
     "cuda runtime error~unknown error|failed call to cuInit|Can't initialize NVML",
     HINTS_AT_CAUSE},
    {"no-gpu no-gpu-code driver-too-old",
     "torch.cuda.is_available() is False|No GPU/TPU found|Unable to initialize backend 'cuda'|"
     "Torch is not able to use GPU|No supported gpu backend found|Unknown backend: 'gpu'|"
     "Failed to infer device type|No CUDA runtime is found",
     HINTS_AT_CAUSE},
    {"no-kernel-image library-dropped-gpu",
     "the GPU program failed to execute|flash_fwd_launch_template.h~invalid argument",
     HINTS_AT_CAUSE},
    {"compiler-mismatch",
     "parameter packs not expanded with|"
     "exception specification is incompatible with that of previous function",
     HINTS_AT_CAUSE},
    {"compiler-mismatch compiler-missing",
     "detected in the compilation of~CMakeCUDACompilerId|CUDA compiler identification is unknown|"
     "Compiling the CUDA compiler identification source file|No CMAKE_CUDA_COMPILER could be found",
     HINTS_AT_CAUSE, "nvcc cannot compile even an empty program; `gpuvet check --build` says why."},
    {"file-damaged", "^Bus error", HINTS_AT_CAUSE},
    {"module-missing", "No module named", HINTS_AT_CAUSE},
    {"name-missing", "cannot import name", HINTS_AT_CAUSE},
    {"crash", "Segmentation fault|Aborted~core dumped|Illegal instruction~core dumped",
     RESEMBLES_CAUSE},
    {"build-failed", "Failed building wheel", RESEMBLES_CAUSE},

    // For programs that have no row.
    {"compiler-lacks-gpu",
     COMPILERS ";nvrtc;triton~not support;unsupported~architecture;capability;^sm_;compute_",
     RESEMBLES_CAUSE},
    {"compiler-missing", COMPILERS "~" NOT_FOUND "|" CANNOT_FIND "~" COMPILERS, RESEMBLES_CAUSE},
    {"driver-too-old",
     "driver~too old;is insufficient;is outdated|"
     "update your;upgrade your~GPU driver;NVIDIA driver;CUDA driver",
     RESEMBLES_CAUSE},
    {"library-too-old",
     LIBRARIES
     "~too old;is outdated;or higher is required;or newer is required;or later is required|"
     "requires;needs~" LIBRARIES "~or higher;or newer;or later",
     RESEMBLES_CAUSE},
    {"library-missing",
     LIBRARIES "~" NOT_FOUND "|" CANNOT_FIND "~" LIBRARIES "|" CANNOT_FIND "~^lib~^so",
     RESEMBLES_CAUSE},
    {"no-kernel-image library-dropped-gpu",
     "compute capability;GPU architecture;CUDA architecture~not supported;unsupported;not "
     "compatible|"
     "unsupported;not support~compute capability;GPU architecture;CUDA architecture",
     RESEMBLES_CAUSE},
    {"no-gpu-code",
     "built without;compiled without;not built with;not compiled with;not compiled "
     "for~CUDA;GPU;ROCm",
     RESEMBLES_CAUSE},
    {"package-mismatch",
     "AttributeError: module 'torch;AttributeError: module 'jax~has no attribute|"
     "cannot import name~from 'torch;from 'jax|" PACKAGES
     "~version mismatch;conflicting dependencies;is incompatible with;was built for;was compiled "
     "against|"
     "Cannot install~" PACKAGES "*conflicting dependencies|" PACKAGES "*argument(s) but received",
     RESEMBLES_CAUSE},
};

RuntimeErrors runtime_errors(void)
{
    return (RuntimeErrors){errors, COUNT(errors), 0};
}

const char *package_named_in_error(const char *line)
{
    static const char *const names[] = {"bitsandbytes", "torchvision", "torchaudio",
                                        "xformers",     "deepspeed",   "ctranslate2"};
    EACH_ROW (name, names)
        if (strcasestr(line, *name))
            return *name;
    return NULL;
}

bool is_harmless_line(const char *line)
{
    return strstr(line, "since the APIs are compatible") != NULL;
}

#define GPU_MEMORY                                                                                 \
    "the GPU ran out of memory",                                                                   \
        "use a smaller batch or model, or see in `nvidia-smi` what else uses the GPU"
#define HOST_MEMORY                                                                                \
    "the machine ran out of memory", "give the job more memory, or start fewer workers"
#define SHARED_MEMORY                                                                              \
    "shared memory is full", "give the container a larger --shm-size, or start fewer workers"
#define BAD_KERNEL                                                                                 \
    "a kernel met a bad index or address, most often from the program's data",                     \
        "set CUDA_LAUNCH_BLOCKING=1, to see which call it was"
#define UNRESOLVED                                                                                 \
    "the installer finds no releases that meet the request",                                       \
        "loosen the pins, or use a Python and an index that have those releases"
#define NETWORK                                                                                    \
    "the network could not be reached",                                                            \
        "check the connection and the proxy, or use files that are on this machine"

static const Circumstance circumstances[] = {
    {"CUDA out of memory", GPU_MEMORY},
    {"HIP out of memory", GPU_MEMORY},
    {"error: out of memory", GPU_MEMORY},
    {"ERROR_OUT_OF_MEMORY", GPU_MEMORY},
    {"OutOfMemoryError", GPU_MEMORY},
    {"cudaErrorMemoryAllocation", GPU_MEMORY},
    {"cudaMalloc failed", GPU_MEMORY},
    {"RESOURCE_EXHAUSTED", GPU_MEMORY},
    {"STATUS_ALLOC_FAILED", GPU_MEMORY},
    {"insufficient shared memory", SHARED_MEMORY},
    {"out of shared memory", SHARED_MEMORY},
    {"MemoryError", HOST_MEMORY},
    {"Cannot allocate memory:", HOST_MEMORY},
    {"can't allocate memory", HOST_MEMORY},
    {"Killed signal terminated program", "the compiler was killed, most often for want of memory",
     "set MAX_JOBS to a smaller number"},
    {"No space left on device", "the disk is full",
     "free some space, or point TMPDIR and the caches elsewhere"},
    {"Disk quota exceeded", "the disk quota is used up",
     "free some space, or point TMPDIR and the caches elsewhere"},
    {"device-side assert", BAD_KERNEL},
    {"illegal memory access", BAD_KERNEL},
    {"invalid device ordinal", "the program asks for a GPU that this process does not have",
     "start as many ranks as there are GPUs, and check CUDA_VISIBLE_DEVICES"},
    {"Duplicate GPU detected", "two ranks use one GPU", "start as many ranks as there are GPUs"},
    {"Cannot re-initialize CUDA in forked", "the program forked after it had started CUDA",
     "start workers with the method \"spawn\""},
    {"No matching distribution found", UNRESOLVED},
    {"ResolutionImpossible", UNRESOLVED},
    {"No solution found when resolving", UNRESOLVED},
    {"Address already in use", "the port is taken", "choose another port"},
    {"Temporary failure in name resolution", NETWORK},
    {"Network is unreachable", NETWORK},
    {"Max retries exceeded with url", NETWORK},
    {"We couldn't connect to", NETWORK},
    {"cannot allocate memory in static TLS block",
     "too many libraries with static thread-local storage were loaded",
     "import that package first, or put the library that the error names in LD_PRELOAD"},
};

const Circumstance *circumstance_in(const char *text)
{
    EACH_ROW (circumstance, circumstances)
        if (strcasestr(text, circumstance->phrase))
            return circumstance;
    return NULL;
}
