#include <string.h>

#include "base/python_packaging.h"
#include "locks/builds.h"
#include "locks/known_facts.h"
#include "tables/torch_builds.h"

Strings declared_requirements(Arena *arena, const KnownFacts *known, const char *name,
                              const char *version, Cpu cpu)
{
    const char *plain = public_version(arena, version);
    Strings kept = {0};
    EACH (record, catalogue_wheels_of(known->catalogue, name)) {
        if (!record->part || python_version_compare(record->version, plain) != 0)
            continue;
        Strings lines = catalogue_requirements(arena, record);
        if (is_pypi_build(name, version, cpu) && cpu == CPU_X86_64)
            return lines;
        EACH (line, &lines)
            if (str_equal(package_key(arena, *line), "torch"))
                PUSH(arena, &kept, *line);
        return kept;
    }
    TorchReleases releases = torch_releases();
    EACH (release, &releases)
        if (!kept.count && !str_equal(name, "torch") &&
            str_equal(torch_release_version(release, name), plain))
            PUSH(arena, &kept, str_format(arena, "torch==%s", release->torch));
    return kept;
}

static bool has_release(const KnownReleases *releases, const char *version)
{
    EACH (release, releases)
        if (python_version_compare(release->version, version) == 0)
            return true;
    return false;
}

static void add_from_pypi(Arena *arena, const KnownFacts *known, const Lock *lock,
                          const PythonPlatform *platform, const LockedPackage *package,
                          KnownReleases *releases)
{
    EACH (record, catalogue_wheels_of(known->catalogue, package->name))
        if (comes_from_pypi(arena, lock, package, record->version) &&
            catalogue_wheel_serves(arena, record, platform) &&
            !has_release(releases, record->version))
            PUSH(arena, releases, {record->version, catalogue_requirements(arena, record), true});
}

static void add_from_cache(Arena *arena, const KnownFacts *known, const char *index,
                           const PythonPlatform *platform, const char *name,
                           KnownReleases *releases)
{
    EACH (cached, &known->cache.wheels)
        if (str_equal(cached->name, name) && strings_contain(&cached->indexes, index) &&
            !has_release(releases, cached->version) &&
            best_wheel(arena, &(LockedWheels){&cached->wheel, 1, 1}, platform))
            PUSH(arena, releases,
                 {cached->version, facts_cache_requirements(arena, cached, index), true});
}

bool torch_serves_python(Arena *arena, const KnownFacts *known, const char *name,
                         const char *version, PythonPlatform platform)
{
    platform.cpu = CPU_X86_64;
    Version series = version_cut(python_version_release(version), 2);
    EACH (record, catalogue_wheels_of(known->catalogue, name))
        if (version_compare_shared(python_version_release(record->version), series) == 0)
            return catalogue_wheel_serves(arena, record, &platform);
    return true;
}

static void add_from_torch_table(Arena *arena, const KnownFacts *known, const Lock *lock,
                                 const PythonPlatform *platform, const LockedPackage *package,
                                 KnownReleases *releases)
{
    TorchReleases rows = torch_releases();
    const char *name = package->name;
    EACH (row, &rows) {
        const char *plain = torch_release_version(row, name);
        if (!plain)
            return;
        const char *version = comes_from_pypi(arena, lock, package, plain)
                                  ? plain
                                  : labelled_version(arena, lock, package, plain, platform->cpu);
        if (version && !has_release(releases, version) &&
            torch_serves_python(arena, known, name, plain, *platform))
            PUSH(arena, releases,
                 {version, declared_requirements(arena, known, name, version, platform->cpu)});
    }
}

static int newest_first(const void *a, const void *b)
{
    return python_version_compare(((const KnownRelease *)b)->version,
                                  ((const KnownRelease *)a)->version);
}

KnownReleases known_releases(Arena *arena, const KnownFacts *known, const Lock *lock,
                             const PythonPlatform *platform, const LockedPackage *package)
{
    KnownReleases releases = {0};
    add_from_pypi(arena, known, lock, platform, package, &releases);
    if (known->cache.wheels.count)
        add_from_cache(arena, known, index_key(arena, known->host, lock, package), platform,
                       package->name, &releases);
    add_from_torch_table(arena, known, lock, platform, package, &releases);
    SORT(&releases, newest_first);
    return releases;
}
