#include "tables/requirements.h"

#include <limits.h>
#include <string.h>

#include "base/text.h"

// Source: PEP 600, which also gives the older names.
Version manylinux_glibc(const char *tag)
{
    static const struct {
        const char *name;
        Version glibc;
    } older[] = {
        {"manylinux1_", V2(2, 5)}, {"manylinux2010_", V2(2, 12)}, {"manylinux2014_", V2(2, 17)}};
    EACH_ROW (row, older)
        if (str_starts(tag, row->name))
            return row->glibc;
    Version minor = str_starts(tag, "manylinux_2_")
                        ? version_scan(tag + strlen("manylinux_2_"), NULL)
                        : (Version){0};
    return minor.count ? (Version)V2(2, minor.part[0]) : minor;
}

// "cuda-version >=12.2,<13", "cuda-toolkit[cublas]==13.0.2"
static CudaMajors majors_of_range(const char *range)
{
    const char *from = strchr(range, '>'), *below = strchr(range, '<');
    const char *start = from ? from : range;
    unsigned first = version_scan(start + strcspn(start, "0123456789"), NULL).part[0];
    if (!below)
        return (CudaMajors){first, from ? UINT_MAX : first};
    Version limit = version_scan(below + strspn(below, "<= "), NULL);
    bool admits_major = below[1] == '=' || limit.part[1] > 0;
    return (CudaMajors){from ? first : 1, limit.part[0] - !admits_major};
}

CudaMajors requirement_cuda_majors(Arena *arena, const char *requirement)
{
    const char *key = package_key(arena, requirement);
    if (safe_fnmatch("nvidia-*-cu1[0-9]", key, 0) == 0) {
        unsigned major = version_parse(key + strlen(key) - 2).part[0];
        return (CudaMajors){major, major};
    }
    if (safe_fnmatch("@(cuda-version|cudatoolkit|cuda-toolkit|cuda-cudart|nvidia-cuda-runtime)",
                     key, FNM_EXTMATCH) != 0)
        return (CudaMajors){0};
    return majors_of_range(str_slice(arena, requirement, strcspn(requirement, ";")));
}

const char *system_supplier(const char *soname)
{
    static const char *const rows[][2] = {
        {"@(ld-linux*|lib@(c|m|mvec|dl|rt|pthread|util|resolv|anl).so.*)", "glibc"},
        {"lib@(stdc++|gcc_s|gomp|gfortran|atomic).so.*", "GCC's run-time libraries"},
        {"libpython3*", "python"},
        {"libz.so.*", "zlib"},
    };
    EACH_ROW (row, rows)
        if (safe_fnmatch((*row)[0], soname, FNM_EXTMATCH) == 0)
            return (*row)[1];
    return NULL;
}

bool is_unused_image_folder(const char *path)
{
    return safe_fnmatch("@(*/.cache|*@(conda|mamba|forge)*([0-9])/pkgs|/usr/local/cuda?(-[0-9]*)|"
                        "/opt/nvidia/nsight*|/usr/lib/debug|/opt/rocm?(-[0-9]*)|*/lib*/"
                        "@(rocblas|hipblaslt))",
                        path, FNM_EXTMATCH) == 0;
}
