// Prints what the real driver says, as tab-separated rows. It shares no code with gpuvet.
//
//   observe          the error of cuInit and the CUDA level, then a row for each device
//   observe FATBIN   on device 0: the first error, and the mark of the entry that ran
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        CUresult error_ = (call);                                                                  \
        if (error_)                                                                                \
            return error_;                                                                         \
    } while (0)

static CUresult print_device(int ordinal)
{
    static const CUdevice_attribute attributes[] = {
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
        CU_DEVICE_ATTRIBUTE_CLOCK_RATE,
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
        CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE,
        CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH,
        CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
        CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR,
    };
    CUdevice device;
    CUuuid uuid;
    char bus_id[32];
    size_t memory;
    TRY(cuDeviceGet(&device, ordinal));
    TRY(cuDeviceGetUuid_v2(&uuid, device));
    TRY(cuDeviceGetPCIBusId(bus_id, sizeof bus_id, device));
    TRY(cuDeviceTotalMem(&memory, device));
    for (size_t i = 0; i < sizeof uuid.bytes; i++)
        printf("%02x", (unsigned char)uuid.bytes[i]);
    printf("\t%s\t%zu", bus_id, memory);
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
        int value = 0;
        cuDeviceGetAttribute(&value, attributes[i], device);
        printf("\t%d", value);
    }
    printf("\n");
    return CUDA_SUCCESS;
}

static CUresult run_kernel(const char *path, int *mark)
{
    CUdevice device;
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr place;
    TRY(cuInit(0));
    TRY(cuDeviceGet(&device, 0));
    TRY(cuDevicePrimaryCtxRetain(&context, device));
    TRY(cuCtxSetCurrent(context));
    TRY(cuModuleLoad(&module, path));
    TRY(cuModuleGetFunction(&kernel, module, "leave_mark"));
    TRY(cuMemAlloc(&place, sizeof *mark));
    TRY(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&place}, NULL));
    return cuMemcpyDtoH(mark, place, sizeof *mark);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        int mark = 0;
        CUresult error = run_kernel(argv[1], &mark);
        printf("%d\t%d\n", error, mark);
        return 0;
    }
    int level = 0, count = 0;
    cuDriverGetVersion(&level);
    CUresult error = cuInit(0);
    printf("%d\t%d\n", error ? error : cuDeviceGetCount(&count), level);
    for (int ordinal = 0; ordinal < count; ordinal++)
        if (print_device(ordinal))
            return EXIT_FAILURE;
    return 0;
}
