// The sonames of NVIDIA's libraries in each CUDA major.
#include <string.h>

#include "base/text.h"
#include "tables/tables.h"

// Where a library has two sonames, the first is that of the major's last release. CUDA 10 lists
// only those that CUDA 11 kept. Sources: docs/evidence.md.
static const struct {
    unsigned major;
    const char *sonames;
} majors[] = {
    {10, "libcufft.so.10 libcurand.so.10 libcusolver.so.10 libcusparse.so.10"},
    {11, "libcudart.so.11.0 libcublas.so.11 libcublasLt.so.11 libcufft.so.10 libcurand.so.10 "
         "libcusolver.so.11 libcusolver.so.10 libcusparse.so.11 libcupti.so.11.8 libnvrtc.so.11.2 "
         "libnvjpeg.so.11 libcudnn.so.8 libnccl.so.2"},
    {12, "libcudart.so.12 libcublas.so.12 libcublasLt.so.12 libcufft.so.11 libcurand.so.10 "
         "libcusolver.so.11 libcusparse.so.12 libcupti.so.12 libnvrtc.so.12 libnvJitLink.so.12 "
         "libnvjpeg.so.12 libcufile.so.0 libcudnn.so.9 libnccl.so.2 libcusparseLt.so.0 "
         "libnvshmem_host.so.3"},
    {13, "libcudart.so.13 libcublas.so.13 libcublasLt.so.13 libcufft.so.12 libcurand.so.10 "
         "libcusolver.so.12 libcusparse.so.12 libcupti.so.13 libnvrtc.so.13 libnvJitLink.so.13 "
         "libnvjpeg.so.13 libcufile.so.0 libcudnn.so.9 libnccl.so.2 libcusparseLt.so.0 "
         "libnvshmem_host.so.3"},
};

// The next soname of that library in a list, or NULL.
static const char *next_soname(const char *list, const char *stem)
{
    while ((list = strstr(list, stem)) && !str_starts(list + strlen(stem), ".so."))
        list++;
    return list;
}

const char *soname_for_cuda(Arena *arena, const char *stem, Version cuda)
{
    // Within CUDA 10, the sonames changed with the minor.
    for (size_t i = 1; i < COUNT(majors); i++) {
        const char *soname = next_soname(majors[i].sonames, stem);
        if (soname && majors[i].major == cuda.part[0])
            return str_slice(arena, soname, strcspn(soname, " "));
    }
    return NULL;
}

static bool lists(const char *sonames, const char *stem, unsigned number)
{
    for (const char *at = sonames; (at = next_soname(at, stem)); at++)
        if (version_scan(at + strlen(stem) + strlen(".so."), NULL).part[0] == number)
            return true;
    return false;
}

MajorRange majors_with_soname(const char *stem, unsigned number)
{
    MajorRange range = {0};
    size_t count = 0;
    EACH_ROW (row, majors) {
        if (lists(row->sonames, stem, number)) {
            range = (MajorRange){range.first ? range.first : row->major, row->major};
            count++;
        }
    }
    return count == COUNT(majors) ? (MajorRange){0} : range;
}
