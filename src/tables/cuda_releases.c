#include "tables/cuda_releases.h"

#include "base/vec.h"

// Sources, and which rows are second-hand: docs/evidence.md.
static const CudaRelease releases[] = {
    {V2(8, 0), V2(367, 48), V2(367, 48), V2(5, 0)},
    {V2(9, 0), V2(384, 81), V2(384, 81), V2(6, 0)},
    {V2(9, 1), V2(387, 26), V2(387, 26), V2(6, 1)},
    {V2(9, 2), V2(396, 26), V2(396, 26), V2(6, 2)},
    {V2(10, 0), V2(410, 48), V2(410, 48), V2(6, 3)},
    {V2(10, 1), V2(418, 39), V2(418, 39), V2(6, 4)},
    {V2(10, 2), V2(440, 33), V2(440, 33), V2(6, 5)},
    {V2(11, 0), V3(450, 36, 6), V3(450, 36, 6), V2(7, 0), V2(451, 22)},
    {V2(11, 1), V2(455, 23), V3(450, 80, 2), V2(7, 1)},
    {V2(11, 2), V3(460, 27, 3), V3(450, 80, 2), V2(7, 2)},
    {V2(11, 3), V3(465, 19, 1), V3(450, 80, 2), V2(7, 3)},
    {V2(11, 4), V3(470, 42, 1), V3(450, 80, 2), V2(7, 4)},
    {V2(11, 5), V3(495, 29, 5), V3(450, 80, 2), V2(7, 5)},
    {V2(11, 6), V3(510, 39, 1), V3(450, 80, 2), V2(7, 6)},
    {V2(11, 7), V3(515, 43, 4), V3(450, 80, 2), V2(7, 7), V2(516, 1)},
    {V2(11, 8), V3(520, 61, 5), V3(450, 80, 2), V2(7, 8), V2(520, 6)},
    {V2(12, 0), V3(525, 60, 13), V3(525, 60, 13), V2(8, 0), V2(527, 41)},
    {V2(12, 1), V3(530, 30, 2), V3(525, 60, 13), V2(8, 1), V2(531, 14)},
    {V2(12, 2), V3(535, 54, 3), V3(525, 60, 13), V2(8, 2), V2(536, 25)},
    {V2(12, 3), V3(545, 23, 6), V3(525, 60, 13), V2(8, 3), V2(545, 84)},
    {V2(12, 4), V3(550, 54, 14), V3(525, 60, 13), V2(8, 4), V2(551, 61)},
    {V2(12, 5), V3(555, 42, 2), V3(525, 60, 13), V2(8, 5), V2(555, 85)},
    {V2(12, 6), V3(560, 28, 3), V3(525, 60, 13), V2(8, 5), V2(560, 76)},
    {V2(12, 7), V1(565), V3(525, 60, 13), V2(8, 6)}, // a driver level with no toolkit
    {V2(12, 8), V2(570, 26), V3(525, 60, 13), V2(8, 7), V2(570, 65)},
    {V2(12, 9), V3(575, 51, 3), V3(525, 60, 13), V2(8, 8), V2(576, 2)},
    {V2(13, 0), V1(580), V1(580), V2(9, 0)}, // from here on by branch only, as Thor's is 580.00
    {V2(13, 1), V1(590), V1(580), V2(9, 1)},
    {V2(13, 2), V1(595), V1(580), V2(9, 2)},
    {V2(13, 3), V1(610), V1(580), V2(9, 3)},
    {V2(13, 4), V1(615), V1(580), V2(9, 4)},
    {V2(13, 5), V1(620), V1(580), V2(9, 5)},
};

Version cuda_release_driver(const CudaRelease *release, bool is_windows)
{
    if (!is_windows)
        return release->driver;
    return release->windows_driver.count ? release->windows_driver
                                         : version_cut(release->driver, 1);
}

Version cuda_release_lowest_driver(const CudaRelease *release, bool is_windows)
{
    static const Version on_windows[] = {[11] = V2(452, 39), [12] = V2(528, 33)};
    unsigned major = release->cuda.part[0];
    if (!is_windows)
        return release->lowest_driver;
    if (major >= COUNT(on_windows) || !on_windows[major].count)
        return version_cut(release->lowest_driver, 1);
    Version own = release->windows_driver; // 12.0 came with an earlier one
    return own.count && version_compare(own, on_windows[major]) < 0 ? own : on_windows[major];
}

const CudaRelease *cuda_release_oldest(void)
{
    return &releases[0];
}

const CudaRelease *cuda_release_newest(void)
{
    return &releases[COUNT(releases) - 1];
}

const CudaRelease *cuda_release_find(Version cuda)
{
    const CudaRelease *found = NULL;
    EACH_ROW (release, releases)
        if (cuda.count && version_compare_shared(release->cuda, cuda) == 0)
            found = release;
    return found;
}

const CudaRelease *cuda_release_for_ptx(Version ptx_isa)
{
    EACH_ROW (release, releases)
        if (version_compare(release->ptx_isa, ptx_isa) >= 0)
            return release;
    return NULL;
}

const CudaRelease *cuda_release_for_zstd(void)
{
    return cuda_release_find((Version)V2(12, 4));
}

Driver driver_of_version(Version version)
{
    enum { JETPACK_6_BRANCH = 540 }; // its releases span several CUDA levels
    Driver driver = {.version = version};
    EACH_ROW (release, releases)
        if (release->driver.part[0] <= version.part[0])
            driver.cuda = release->cuda;
    driver.cuda_is_floor = driver_is_beyond_tables(&driver) || version.part[0] == JETPACK_6_BRANCH;
    return driver;
}

Driver driver_of_cuda(Version cuda)
{
    const CudaRelease *release = cuda_release_find(cuda);
    if (release)
        return (Driver){.version = version_cut(release->driver, 1), .cuda = release->cuda};
    bool is_later = version_compare(cuda, cuda_release_newest()->cuda) > 0;
    return (Driver){.cuda = is_later ? cuda : (Version){0}};
}

bool driver_is_after(Version version, unsigned branch)
{
    enum { USUAL_STEP = 5 };
    EACH_ROW (release, releases)
        if (release->driver.part[0] > branch)
            return version.part[0] >= release->driver.part[0];
    return version.part[0] >= branch + USUAL_STEP;
}

bool driver_is_below(Version version, Version floor)
{
    if (version.count == 1 && version.part[0] < floor.part[0])
        return driver_is_after(floor, version.part[0]);
    return version_compare_shared(version, floor) < 0;
}

bool driver_is_beyond_tables(const Driver *driver)
{
    const CudaRelease *newest = cuda_release_newest();
    return driver_is_after(driver->version, newest->driver.part[0]) ||
           version_compare(driver->cuda, newest->cuda) > 0;
}

Driver driver_as_reported(Version version, Version cuda)
{
    Driver by_number = version.count ? driver_of_version(version) : (Driver){0};
    if (!cuda.count)
        return by_number;
    Version branch = driver_of_cuda(cuda).version;
    if (version.count && (!branch.count || version_compare(by_number.cuda, cuda) == 0))
        return (Driver){.version = version, .cuda = cuda};
    return (Driver){.version = branch, .cuda = cuda, .follows_level = true, .reported = version};
}
