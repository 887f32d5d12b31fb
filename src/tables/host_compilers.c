// The host compilers that each nvcc accepts.
#include "base/vec.h"
#include "tables/cuda_releases.h"
#include "tables/tables.h"

// Each row holds until the next. Sources: docs/evidence.md.
static const struct {
    Version from;
    HostCompilerLimits limits;
} rows[] = {
    {V2(11, 0), {9}},      {V2(11, 1), {10}},     {V3(11, 4, 100), {11}}, // 11.4 update 1
    {V2(11, 7), {11, 13}}, {V2(11, 8), {11, 14}}, {V2(12, 0), {12, 14}},  {V2(12, 1), {12, 15}},
    {V2(12, 4), {13, 17}}, {V2(12, 6), {13, 18}}, {V2(12, 8), {14, 19}},  {V2(13, 0), {15, 20}},
    {V2(13, 1), {15, 21}}, {V2(13, 4), {16, 22}},
};

HostCompilerLimits host_compiler_limits(Version nvcc)
{
    HostCompilerLimits limits = {0};
    EACH_ROW (row, rows)
        if (nvcc.count >= 2 && cuda_release_find(nvcc) && version_compare(row->from, nvcc) <= 0)
            limits = row->limits;
    return limits;
}

bool nvcc_reads_ccbin_variable(Version nvcc)
{
    return version_compare(nvcc, (Version)V2(12, 6)) >= 0;
}
