// CUDA releases, and the drivers that go with them.
#pragma once

#include "model/machine.h"

typedef struct {
    Version cuda;
    Version driver;        // the Linux driver that first had this CUDA level
    Version lowest_driver; // the oldest that starts its programs, by minor version compatibility
    Version ptx_isa;
    Version windows_driver; // not known where the branch is all that NVIDIA states
} CudaRelease;

// The two drivers above, as that system numbers them.
Version cuda_release_driver(const CudaRelease *release, bool is_windows);
Version cuda_release_lowest_driver(const CudaRelease *release, bool is_windows);

const CudaRelease *cuda_release_oldest(void);
const CudaRelease *cuda_release_newest(void);
// These return NULL when the table has no such row.
// A bare major gives its newest release.
const CudaRelease *cuda_release_find(Version cuda);
// The first release that reads this PTX.
const CudaRelease *cuda_release_for_ptx(Version ptx_isa);
// The first release whose driver reads zstd-compressed code.
const CudaRelease *cuda_release_for_zstd(void);

// These fill in what the table says of a driver. Its level is not known if there is no such driver.
Driver driver_of_version(Version version);
Driver driver_of_cuda(Version cuda);
// A bare branch stands for its newest release, so 525 is not below Windows' 528.33.
bool driver_is_below(Version version, Version floor);
// Whether a driver is of a later branch. Windows numbers a branch upwards: 581.57 is of 580.
bool driver_is_after(Version version, unsigned branch);
bool driver_is_beyond_tables(const Driver *driver);
// From what a machine says of itself; either may be unknown. Where they disagree, the level wins.
Driver driver_as_reported(Version version, Version cuda);
