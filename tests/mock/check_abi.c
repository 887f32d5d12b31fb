// Compiles only if gpuvet's declarations agree with NVIDIA's cuda.h and, with WITH_NVML, nvml.h.
#include <cuda.h>
#ifdef WITH_NVML
#include <nvml.h>
#endif

#define GPUVET_NVIDIA_HEADERS
#include "machine/nvidia_abi.h"

#define SAME_TYPE(a, b) _Static_assert(__builtin_types_compatible_p(a, b), #a);
#define CHECK_FUNCTION(ours, symbol, parameters) SAME_TYPE(__typeof__(symbol), unsigned parameters)
#define CHECK_CONSTANT(ours, theirs, value) _Static_assert((int)(ours) == (int)(theirs), #theirs);

CUDA_FUNCTIONS(CHECK_FUNCTION)
CUDA_CONSTANTS(CHECK_CONSTANT)
SAME_TYPE(CUdevice_attribute, unsigned)
_Static_assert(sizeof(CudaUuid) == sizeof(CUuuid), "CUuuid");

#ifdef WITH_NVML
NVML_FUNCTIONS(CHECK_FUNCTION)
NVML_CONSTANTS(CHECK_CONSTANT)
_Static_assert(sizeof(NvmlPci) == sizeof(nvmlPciInfo_t), "nvmlPciInfo_t");
_Static_assert(offsetof(NvmlPci, bus_id) == offsetof(nvmlPciInfo_t, busId), "busId");
_Static_assert(offsetof(NvmlPci, device_id) == offsetof(nvmlPciInfo_t, pciDeviceId), "pciDeviceId");
#endif
