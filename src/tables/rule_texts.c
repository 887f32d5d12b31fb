// What each rule means, and the run-time errors that it predicts.
#include "tables/tables.h"

#define DEVICE_CODE "Device code"
#define DRIVER "Driver"
#define LOADING "Loading"
#define PACKAGES "Packages"
#define COMPILERS "Compilers"
#define RUNS "Runs"
#define NO_IMAGE "\"no kernel image is available for execution on the device\""

#define NO_HIP_IMAGE "\"HIP error: invalid device function\" or \"hipErrorNoBinaryForGpu\""

static const RuleText texts[RULE_COUNT] = {
    [RULE_NO_KERNEL_IMAGE] =
        {"no-kernel-image", DEVICE_CODE, "the software has no code for this GPU",
         "Machine code runs on its own generation only, from its minor version up, and a target "
         "that ends in `a` runs on that one GPU. Plain PTX can be compiled for any later GPU. This "
         "file has neither for the GPU. Start-up checks such as torch.cuda.is_available() still "
         "pass. AMD's code runs on exactly its own processor, or on those of its generic target, "
         "and only in the xnack and sramecc modes that it names; there the error is \"invalid "
         "device function\". A CUDA build has no code for an AMD GPU, nor a ROCm build for an "
         "NVIDIA one.",
         NO_IMAGE ", at the first kernel",
         "install or make a build that has code for this GPU; a newer driver will not help",
         NO_HIP_IMAGE ", at the first kernel"},
    [RULE_KERNELS_MISSING] =
        {"kernels-missing", DEVICE_CODE, "some kernels have no code for this GPU",
         "The driver chooses code for each source file's container on its own, so a library can "
         "list a GPU and still lack it in places. Libraries also keep kernels for other GPUs on "
         "purpose; a gap that looks like that is only a warning or a note, unless --strict is "
         "given.",
         NO_IMAGE ", when one of these kernels is called",
         "build every source file for this GPU, or avoid the features that use these kernels",
         NO_HIP_IMAGE ", when one of these kernels is called"},
    [RULE_NEEDS_JIT] =
        {"needs-jit", DEVICE_CODE, "the driver must compile PTX at first use",
         "There is no machine code for this GPU, but there is PTX that the driver can compile. "
         "That "
         "can take minutes, and the result is kept in ~/.nv/ComputeCache while there is room. On "
         "an AMD GPU, the HIP runtime does the same with SPIR-V.",
         "a long pause at the first kernels",
         "use a build that has machine code for this GPU, or keep the cache between runs"},
    [RULE_NO_GPU_CODE] =
        {"no-gpu-code", DEVICE_CODE, "this is a CPU-only build",
         "Nothing here holds device code, is a GPU library, or links or opens one. Package indexes "
         "often serve a CPU build under the same name and version as the GPU one.",
         "the work stays on the CPU, or \"not compiled with CUDA enabled\"",
         "install the GPU build, or check the file that holds the kernels"},
    [RULE_LIBRARY_DROPPED_GPU] =
        {"library-dropped-gpu", DEVICE_CODE, "this release of a vendor's library refuses this GPU",
         "cuDNN and TensorRT support a stated range of GPUs in each release, whatever code the "
         "file "
         "still holds, and rocBLAS needs files of its own for each processor. Rebuilding the "
         "caller does not help.",
         "\"not supported by this TensorRT release\", or \"CUDNN_STATUS_ARCH_MISMATCH\"",
         "use a release of the library that supports this GPU",
         "\"rocBLAS error: Cannot read ... TensileLibrary.dat\", and the program aborts"},
    [RULE_NO_GPU] =
        {"no-gpu", DRIVER, "the machine has no GPU that CUDA or ROCm can use",
         "There is no GPU, no driver is loaded, or the GPUs are hidden from the process by "
         "CUDA_VISIBLE_DEVICES or by its container. AMD's are also hidden by ROCR_VISIBLE_DEVICES "
         "and HIP_VISIBLE_DEVICES, and from a user who may not open /dev/kfd.",
         "\"no CUDA-capable device is detected\"",
         "see whether `nvidia-smi -L` lists a GPU; to check for another machine, pass --gpu"},
    [RULE_DRIVER_TOO_OLD] =
        {"driver-too-old", DRIVER, "the driver is older than this CUDA release allows",
         "From CUDA 11 on, a build starts on any driver of its CUDA major: 450 for CUDA 11, 525 "
         "for "
         "12 and 580 for 13. It need not match the CUDA version that nvidia-smi shows. A runtime "
         "that is linked statically counts too, and a system toolkit changes nothing.",
         "\"CUDA driver version is insufficient for CUDA runtime version\", at the first CUDA call",
         "install a newer driver, or a build for an older CUDA major"},
    [RULE_DRIVER_LACKS_GPU] =
        {"driver-lacks-gpu", DRIVER, "this driver does not support this GPU",
         "A GPU needs a driver at least as new as itself, and old GPUs are dropped: 470 is the "
         "last "
         "branch for Kepler, and 580 for Maxwell, Pascal and Volta.",
         "\"No devices were found\" from nvidia-smi, and \"no CUDA-capable device is detected\"",
         "install a driver branch that supports the GPU"},
    [RULE_PTX_TOO_NEW] =
        {"ptx-too-new", DRIVER, "the driver cannot compile this PTX",
         "Where a container has no machine code for the GPU, the driver compiles its PTX, and it "
         "reads only the PTX of its own CUDA level and older. So a build that starts on a driver "
         "can still fail there in a few kernels.",
         "\"the provided PTX was compiled with an unsupported toolchain\", at the first such "
         "kernel",
         "install a newer driver, or a build that has machine code for this GPU"},
    [RULE_COMPRESSION_TOO_NEW] =
        {"compression-too-new", DRIVER, "the driver cannot decompress this code",
         "nvcc's --compress-mode=size and =balance use zstd, which drivers read from 550 (CUDA "
         "12.4) on. The code is there for the GPU, so the error looks like a missing target.",
         "\"device kernel image is invalid\", at the first kernel",
         "install driver 550 or later, or rebuild with --compress-mode=speed"},
    [RULE_DRIVER_SYMBOL_MISSING] =
        {"driver-symbol-missing", DRIVER, "the file calls a function that this driver lacks",
         "A file that links libcuda directly needs each function to exist when it loads, and "
         "drivers gain functions at every CUDA level.",
         "\"undefined symbol: cu...\", when it loads",
         "install a newer driver, or a build for an older CUDA"},
    [RULE_DRIVER_STUB] =
        {"driver-stub", DRIVER, "the toolkit's stub libcuda loads in place of the driver",
         "The toolkit has an empty libcuda in lib64/stubs, to link against on machines with no "
         "driver. It has the real one's name, and every call to it fails with error 34.",
         "\"CUDA driver is a stub library\"",
         "take the stubs folder off LD_LIBRARY_PATH and out of the file's search path"},
    [RULE_DRIVER_MISMATCH] =
        {"driver-mismatch", DRIVER, "libcuda and the kernel module are from different drivers",
         "This follows a driver upgrade with no reboot, or a cuda-compat package that is older "
         "than the host's driver (error 803) or is used on a GeForce (error 804). A package that "
         "bundles libcuda gets a warning.",
         "\"Driver/library version mismatch\", or error 803 or 804",
         "reboot after a driver upgrade; otherwise take the compat folder off the search path"},
    [RULE_STATIC_PROGRAM] =
        {"static-program", DRIVER, "a fully static program cannot safely load the driver",
         "The driver is a shared library, and needs the system's glibc. A program that is linked "
         "with -static has a glibc of its own, and the two do not work in one process.",
         "a crash at the first CUDA call, with no message",
         "link it without -static; the CUDA runtime and libstdc++ may stay static"},
    [RULE_LIBRARY_MISSING] =
        {"library-missing", LOADING, "the loader cannot find a library",
         "The library is not installed, is installed for another CUDA major, or lies in a folder "
         "that the loader does not search. A link to another major's file does not help. A package "
         "whose metadata asks for another major than it links gets a warning.",
         "\"cannot open shared object file: No such file or directory\"",
         "install the library, or put its folder on LD_LIBRARY_PATH"},
    [RULE_SYMBOL_MISSING] =
        {"symbol-missing", LOADING, "the copy of a library that loads lacks a function",
         "An older copy comes first on the search path, or the file was built against another "
         "release of the library, as happens to PyTorch extensions.",
         "\"undefined symbol\", when it loads",
         "install matching releases, or take the older copy's folder off LD_LIBRARY_PATH"},
    [RULE_SYMBOL_VERSION_MISSING] =
        {"symbol-version-missing", LOADING, "glibc or libstdc++ is too old for the file",
         "The file was built on a newer system than it runs on, or conda's older libstdc++ loads "
         "ahead of the system's. A wheel that needs a newer glibc than its tag promises gets a "
         "warning.",
         "\"version `GLIBC_...' not found\", when it loads",
         "use a build for an older system, or update the library"},
    [RULE_WRONG_CPU] =
        {"wrong-cpu", LOADING, "the file is built for another CPU",
         "The loader passes over a library for another CPU in silence, so it reports a file that "
         "exists as missing.",
         "\"cannot open shared object file\" for a file that exists, or \"Exec format error\"",
         "install the build for this CPU"},
    [RULE_EXECUTABLE_STACK] =
        {"executable-stack", LOADING, "the library asks for an executable stack",
         "From 2.41 on, glibc refuses to open such a library in a running program. The request is "
         "nearly always an accident of the build.",
         "\"cannot enable executable stack as shared object requires\"",
         "install a later build, or run `patchelf --clear-execstack` on the file"},
    [RULE_FILE_DAMAGED] =
        {"file-damaged", LOADING, "a file is empty, cut short or unreadable",
         "An interrupted download or a full disk leaves such files behind. What the file would "
         "have held is not known, so it is never taken to have no GPU code.",
         "\"file too short\", \"invalid ELF header\" or \"Bus error\", when it loads",
         "download or install the file again"},
    [RULE_CUDNN_TOO_OLD] =
        {"cudnn-too-old", PACKAGES, "the cuDNN that loads is older than the one built against",
         "PyTorch, TensorFlow and JAX ask for the same major and at least the same minor.",
         "\"cuDNN version incompatibility\", or \"Loaded runtime CuDNN library\"",
         "install a newer cuDNN, or take the older copy's folder off LD_LIBRARY_PATH"},
    [RULE_CUDNN_MIXED] =
        {"cudnn-mixed", PACKAGES, "cuDNN's parts come from different releases",
         "libcudnn opens its parts by name at run time, and each may be found in another folder. "
         "They must all be of one version.",
         "\"CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH\", at the first convolution",
         "remove the other cuDNN, or take its folder off LD_LIBRARY_PATH"},
    [RULE_LIBRARY_MIXED] =
        {"library-mixed", PACKAGES, "libraries that are released together come from two releases",
         "cuBLAS calls private functions of cuBLASLt, so both must be of one release. A toolkit on "
         "LD_LIBRARY_PATH can supply one of them while a wheel supplies the other.",
         "\"CUBLAS_STATUS_INVALID_VALUE\", at the first matrix product",
         "take the other release's folder off LD_LIBRARY_PATH"},
    [RULE_PACKAGE_OVERLAP] =
        {"package-overlap", PACKAGES, "two packages own one file",
         "nvidia-nccl-cu11 and -cu12, or onnxruntime and onnxruntime-gpu, install to the same "
         "paths, and the last one wins. Removing one deletes the shared files.",
         "\"undefined symbol\", or \"CUDAExecutionProvider is not in available provider names\"",
         "uninstall both packages, and then install the one that is wanted"},
    [RULE_IMAGE_REQUIREMENT] =
        {"image-requirement", PACKAGES, "the container runtime refuses the image",
         "NVIDIA_REQUIRE_CUDA in an image names the drivers that it accepts. It is often stricter "
         "than the software in the image. The runtime's hook enforces it, and CDI does not; "
         "--container-runtime says which is in use.",
         "\"requirement error: unsatisfied condition\", before the container starts",
         "use a newer driver or an older base image, or set NVIDIA_DISABLE_REQUIRE=1"},
    [RULE_PACKAGE_MISMATCH] =
        {"package-mismatch", PACKAGES, "a package needs another release of another package",
         "An extension works only with the torch that it was built for, JAX's plug-in only with "
         "its own jaxlib, and a module built for NumPy 1 does not load beside NumPy 2. Some "
         "packages also check a version when they are imported. A broken pin alone is a warning, "
         "since many environments work with one.",
         "\"operator torchvision::nms does not exist\", or an undefined symbol, at import",
         "install the releases that belong together, in one command"},
    [RULE_MODULE_MISSING] =
        {"module-missing", PACKAGES, "a package imports a module that is not installed",
         "The package that has the module is absent, or the installed release lacks it. That is "
         "an error if importing a package that counts is sure to reach the line. It is a warning "
         "in a script, and a note in another module below the top one.",
         "\"ModuleNotFoundError: No module named\", at import",
         "install the package that has the module, in a release that has it"},
    [RULE_NAME_MISSING] =
        {"name-missing", PACKAGES, "a package uses a name that another package lacks",
         "One package was written for another release of the other, which has since dropped the "
         "name or does not have it yet. Installers allow the pair when no requirement has a bound "
         "against it.",
         "\"ImportError: cannot import name\", or \"has no attribute\", at import",
         "install releases of the two packages from about the same date"},
    [RULE_IMPORT_RAISES] =
        {"import-raises", PACKAGES, "a package is sure to raise an exception as it is imported",
         "The import reaches a `raise` or an exit with no handler, or syntax that this release of "
         "Python does not have. A release that only tells users of a new name does that, and so "
         "does one that is written for another Python. protobuf raises for code from an old "
         "protoc.",
         "\"SyntaxError\", or the package's own message, at import",
         "read the line, and install another release of the package or of Python"},
    [RULE_PYTHON_UNREAD] =
        {"python-unread", PACKAGES, "Python that is sure to run could not be read",
         "The module is only bytecode, does not tokenize, or is past a limit. What it imports "
         "and loads is not known, so the verdict is unknown.",
         "nothing, unless one of its imports fails",
         "import it under `gpuvet run`, which sees what it loads"},
    [RULE_LIBRARY_TOO_OLD] =
        {"library-too-old", PACKAGES, "a library is older than the framework accepts",
         "JAX compares the cuBLAS, cuSPARSE and other libraries that load with its own lowest "
         "versions, and does not use the GPU if one is older. The old copy is often a system "
         "toolkit's, which comes first on the search path.",
         "\"Outdated cuSPARSE installation found\", or the same for another library",
         "upgrade the library, or take the older copy's folder off LD_LIBRARY_PATH"},
    [RULE_NO_VARIANT] =
        {"no-variant", PACKAGES, "a package has no file for this torch or CUDA",
         "Packages such as bitsandbytes ship one library for each CUDA or torch release, and "
         "choose by name when they are imported. A release that came after the package has none.",
         "\"Could not find the bitsandbytes CUDA binary\", at import",
         "upgrade the package, or install a torch that it has a file for"},
    [RULE_KNOWN_FAILURE] =
        {"known-failure", PACKAGES, "this release is known to fail here",
         "Nothing in the files shows the fault. The finding rests on a report to the package's "
         "makers, or on its source, and names which.",
         "it varies; the finding quotes it", "install a release that does not have the fault"},
    [RULE_WHEEL_UNKNOWN] =
        {"wheel-unknown", PACKAGES, "a lock has a package whose facts are not known",
         "A lock is judged from saved facts: the built-in catalogue's, and those of earlier "
         "downloads. This package is in neither, and is not known to be free of GPU code.",
         "none, unless the package needs a GPU or driver that the machine lacks",
         "give --download, or check the environment once it is installed"},
    [RULE_COMPILER_MISSING] =
        {"compiler-missing", COMPILERS, "a run-time compiler, or something it needs, is not there",
         "Triton, torch.compile, CuPy, Numba, XLA and extension builders make kernels on the "
         "user's machine. Besides ptxas, NVRTC or nvcc, they may need NVRTC's builtins, "
         "libdevice, CUDA's headers, a C compiler, Python.h, ninja or libcuda.so. Slim images "
         "often lack these.",
         "\"Failed to find C compiler\" or \"libdevice not found\", at the first compiled kernel",
         "install what is missing, or set the variable that points at it, such as CC or CUDA_HOME"},
    [RULE_COMPILER_LACKS_GPU] =
        {"compiler-lacks-gpu", COMPILERS, "a run-time compiler does not know this GPU",
         "ptxas, NVRTC and nvcc accept only the targets of their own CUDA release: none that came "
         "later, and none that it dropped. Triton brings its own ptxas, so a newer toolkit or "
         "driver does not change it.",
         "\"Value 'sm_121a' is not defined for option 'gpu-name'\", at the first compiled kernel",
         "upgrade the package that brings the compiler, or point it at one that knows the GPU"},
    [RULE_COMPILER_MISMATCH] =
        {"compiler-mismatch", COMPILERS, "the parts of a toolchain do not go together",
         "A linker must be as new as what it links, and headers must fit the compiler. Each nvcc "
         "accepts gcc and clang only up to some version, and torch builds extensions only with an "
         "nvcc of its own CUDA major.",
         "\"mismatches the version that was used to compile\", or \"unsupported GNU version\"",
         "set CUDA_HOME to a toolkit of torch's CUDA version, or choose an older host compiler; "
         "`gpuvet check --build` gives the variables"},
    [RULE_NOT_BUILT] =
        {"not-built", COMPILERS, "it is CUDA source, and has not been built yet",
         "Which GPUs a source tree or sdist will serve depends on the toolchain that builds it.",
         "whatever the build would say",
         "ask `gpuvet check --build` whether it will compile, and check what the build makes"},
    [RULE_COMPILER_UNREAD] =
        {"compiler-unread", COMPILERS, "a compiler or one of its headers cannot be read",
         "gpuvet runs no compiler, and takes each release from the bytes. A damaged or closed file "
         "does not tell, and nor does a wrapper script that does more than start one program.",
         "whatever that compiler would say",
         "make the file readable, or name the compiler itself and not a wrapper"},
    [RULE_PROGRAM_FAILED] =
        {"program-failed", RUNS, "the command failed, and no other rule gives the cause",
         "The error came from the program's own code or data, from a lack of memory or disk, or "
         "from one package while it was imported. Only the last blames a package, or changes the "
         "verdict.",
         "it varies; the finding quotes it", "read the error, and the line that raised it"},
    [RULE_CRASH] =
        {"crash", RUNS, "native code aborted or crashed",
         "The packages on the stack are named. Two of them often mean that one was built for "
         "another release of the other, although every symbol is there.",
         "\"Segmentation fault\" or \"Aborted (core dumped)\"",
         "run it under a debugger, or try other releases of the libraries that it was in"},
    [RULE_BUILD_FAILED] =
        {"build-failed", RUNS, "a package's source did not compile",
         "The compiler and its headers are there, and the source does not fit them. It was most "
         "often written for another CUDA or torch.",
         "\"Failed building wheel\", after a compiler's error",
         "install a wheel of it, or a release that supports this CUDA and this torch"},
    [RULE_NOT_TRACED] =
        {"not-traced", RUNS, "part of a run was not seen",
         "A static or setuid program takes no auditor, Python ignores the tracer under -I, -E and "
         "-S, and a full disk has no room for the record. The command still runs, and its files "
         "are still read.",
         "none", "remove that cause, if the report leaves a failure unexplained"},
};

const RuleText *rule_text(Rule rule)
{
    return &texts[rule];
}

bool rule_from_id(Arena *arena, const char *id, Rule *rule)
{
    Strings words = str_split(arena, str_lower(arena, id), "-_ \t\r\n");
    const char *wanted = str_join(arena, &words, "-");
    for (*rule = 0; *rule < RULE_COUNT; (*rule)++)
        if (str_equal(texts[*rule].id, wanted))
            return true;
    return false;
}
