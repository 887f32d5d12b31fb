#include "tables/libraries.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

const GpuApi gpu_apis[GPU_API_COUNT] = {
    {"OpenCL", "libOpenCL", "libOpenCL.so", "OpenCL.dll"},
    // LightGBM links OpenCL's loader statically, and that reads this folder.
    {"OpenCL", "libOpenCL", "/etc/OpenCL/vendors", "OpenCL.dll"},
    {"Vulkan", "libvulkan", "libvulkan.so", "vulkan-1.dll"},
    {"Level Zero", "libze_loader", "libze_loader.so", "ze_loader.dll"},
    {"SYCL", "libsycl", "libsycl.so", "sycl8.dll"},
    // A file that links HIP is judged as ROCm's. One that only opens it, as Blender's hipew does,
    // shows no more than this.
    {"HIP at run time", "libamdhip64", "libamdhip64.so", "amdhip64.dll"},
};

// auditwheel renames a bundled library to libOpenCL-a5a9c2e2.so.1.0.0.
const char *gpu_api_of_library(const char *name)
{
    EACH_ROW (api, gpu_apis)
        if ((str_starts(name, api->stem) && strspn(name + strlen(api->stem), "-.")) ||
            strcasecmp(name, api->dll) == 0)
            return api->title;
    return NULL;
}

const char *gpu_api_among(const Strings *names)
{
    EACH (name, names)
        if (gpu_api_of_library(*name))
            return gpu_api_of_library(*name);
    return NULL;
}

bool looks_for_gpu_in_passing(const char *file_name)
{
    static const char *const globs[] = {
        "lib@(av*|swscale|placebo|gst*)[-.]*", "lib@(hwloc|fabric|mpi|open-pal|pmix)[-.]*",
        "?(lib)@(glfw?(3)|SDL[23]|Qt[56]*|qxcb|q*vk*|qwayland*|qoffscreen|qminimal*|gtk-4)[-.]*",
        "@(cv2|libopencv_*).*", // OpenCV uses OpenCL only for a program that asks for it
    };
    EACH_ROW (glob, globs)
        if (safe_fnmatch(*glob, file_name, FNM_EXTMATCH) == 0)
            return true;
    return false;
}
