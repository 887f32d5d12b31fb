#include "locks/selection.h"

#include <string.h>

#include "base/python_packaging.h"
#include "locks/builds.h"
#include "locks/read_lock.h"
#include "locks/readers.h"
#include "tables/python_packages.h"
#include "tables/torch_builds.h"

LockedPackage *selected_package(const Selection *selection, const char *name)
{
    EACH (package, &selection->info.packages)
        if (str_equal(package->name, name))
            return package;
    return NULL;
}

// Completes "3.12" to the newest 3.12.x that the lock allows. Unknown if the lock allows none.
static Version python_allowed(Arena *arena, const Lock *lock, Version python)
{
    enum { LAST_PATCH = 40 };
    SCRATCH(scratch, arena);
    for (int patch = LAST_PATCH; patch >= 0; patch--) {
        Version full = python.count > 2 ? python : (Version)V3(3, python.part[1], (uint32_t)patch);
        if (python_version_satisfies(version_text(scratch, full), lock->requires_python) !=
            ANSWER_NO)
            return full;
    }
    return (Version){0};
}

static void describe_project(Arena *arena, const Lock *lock, LockInfo *info)
{
    Strings groups = lock_groups(arena, lock);
    EACH (offer, &lock->offers)
        if (offer->gpu_packages.count &&
            !strings_contain(offer->is_group ? &groups : &lock->choice.extras, offer->name))
            PUSH(arena, &info->unchosen, *offer);
    EACH (file, &lock->files)
        strings_add_new(arena, &info->files, *file);
    info->gaps = lock->gaps;
    info->has_cuda_source = lock->has_cuda_source;
    info->previewed = lock->previewed;
}

static const Error *choose_wheels(Arena *arena, Selection *selection)
{
    const Lock *lock = selection->lock;
    const PythonPlatform *platform = &selection->platform;
    LockInfo *info = &selection->info;
    PythonPlatform shown = {
        .python = version_cut(platform->python, 2), platform->is_free_threaded, platform->cpu};
    *info = (LockInfo){python_platform_text(arena, &shown), shown.python};
    selection->markers =
        (MarkerEnvironment){python_allowed(arena, lock, platform->python), cpu_name(platform->cpu)};
    if (!selection->markers.python.count)
        return error_new(arena, ERROR_USAGE, "needs Python %s, so it is not for %s",
                         lock->requires_python, version_text(arena, platform->python));
    TRY(lock_packages(arena, lock, &selection->markers, &info->packages, &info->notes));
    EACH (package, &info->packages) {
        package->wheel = best_wheel(arena, &package->wheels, platform);
        if (!package->wheel && package->wheels.count && !package->has_source)
            return error_new(arena, ERROR_USAGE, "%s has no wheel for %s, so it would not install",
                             locked_label(arena, package), info->platform);
    }
    return NULL;
}

// Whether no known release of a GPU package has a wheel for this Python, as with torch 2.0.1 on
// 3.12.
static bool lacks_known_release(Arena *arena, const KnownFacts *known, const Selection *selection,
                                const LockedPackage *package)
{
    if (package->has_source || package->is_conda || !is_gpu_package(package->name))
        return false;
    SCRATCH(scratch, arena);
    const char *bounds =
        package->version ? str_format(scratch, "==%s", public_version(scratch, package->version))
                         : package->specifiers;
    KnownReleases releases =
        known_releases(scratch, known, selection->lock, &selection->platform, package);
    EACH (release, &releases)
        if (python_version_satisfies(release->version, bounds) != ANSWER_NO)
            return false;
    return true;
}

static size_t count_without_wheel(Arena *arena, const KnownFacts *known, const Selection *selection)
{
    size_t count = 0;
    EACH (package, &selection->info.packages)
        count += package->wheels.count ? !package->wheel
                                       : lacks_known_release(arena, known, selection, package);
    return count;
}

// The first of the likeliest Pythons for which the most packages have a wheel.
static const Error *choose_python(Arena *arena, const KnownFacts *known, Selection *selection)
{
    static const uint32_t minors[] = {12, 13, 11, 14, 10, 15, 9, 16, 8, 7, 6};
    Selection best = {0};
    size_t fewest = SIZE_MAX;
    const Error *first_error = NULL;
    for (size_t i = 0; i < COUNT(minors) && fewest && !(best.lock && minors[i] < 8); i++) {
        Selection trial = *selection;
        trial.platform.python = (Version)V2(3, minors[i]);
        const Error *error = choose_wheels(arena, &trial);
        if (error && error->code != ERROR_USAGE)
            return error;
        first_error = first_error ? first_error : error;
        size_t count = error ? SIZE_MAX : count_without_wheel(arena, known, &trial);
        // A Python does not count as better merely because its markers leave packages out.
        if (count < fewest &&
            (!best.lock || trial.info.packages.count + fewest - count > best.info.packages.count)) {
            best = trial;
            fewest = count;
        }
    }
    *selection = best;
    return best.lock ? NULL : first_error;
}

static bool record_has(Arena *arena, const char *record, const char *value)
{
    return !value || strstr(record, str_format(arena, "'%s'", value));
}

// pip lists builds from conda and other indexes just as it lists PyPI's. So compare the heading of
// collect_env's report with the build record in PyPI's wheel.
static bool contradicts_report(Arena *arena, const KnownFacts *known, const Lock *lock,
                               const LockedPackage *package)
{
    const ProfileFile *profile = profile_of_package(known->profiles, package->name);
    const char *record = profile ? profile->general.build.record : NULL;
    const char *version = lock->framework_version;
    if (!record || !package->facts || !version || !package->version ||
        !str_starts(version, package->version))
        return false;
    EACH (file, &package->facts->files)
        if (file->text && str_ends(file->name, record))
            return !record_has(arena, file->text, strchr(version, '+') ? version : NULL) ||
                   !record_has(arena, file->text, lock->framework_cuda);
    return false;
}

static void distrust_other_builds(Arena *arena, const KnownFacts *known, Selection *selection)
{
    bool is_other = false;
    EACH (package, &selection->info.packages)
        is_other |= contradicts_report(arena, known, selection->lock, package);
    EACH (package, &selection->info.packages) {
        if (!is_other || !package->facts || !is_built_for_each_variant(package->name))
            continue;
        package->facts = NULL;
        package->requires = (Strings){0};
        package->source = FACTS_UNKNOWN;
        package->why_unknown = "is not PyPI's build, by the report's heading";
    }
}

// "PyTorch version: 2.5.1+cu121" gives the label that pip's own row may lack.
static void label_by_report(Arena *arena, Selection *selection)
{
    const char *version = selection->lock->framework_version,
               *label = version ? strchr(version, '+') : NULL;
    const LockedPackage *torch = selected_package(selection, "torch");
    if (!label || !torch || !python_version_is_valid(version) ||
        !str_equal(torch->version, public_version(arena, version)) ||
        is_pypi_build("torch", version, selection->platform.cpu))
        return;
    EACH (package, &selection->info.packages)
        if (is_built_for_each_variant(package->name) && !package->is_conda && package->version &&
            !strchr(package->version, '+'))
            package->version = str_format(arena, "%s%s", package->version, label);
}

// Marks as unknown a package with no GPU code whose requirements are not known, since they may lead
// to GPU code. A whole lock lists every dependency, and needs no such doubt.
static void doubt_hidden_requirements(Arena *arena, Selection *selection)
{
    EACH (package, &selection->info.packages) {
        if (selection->lock->is_whole || package->source != FACTS_NOT_NEEDED ||
            package->is_project || package->is_conda || package->declared)
            continue;
        bool may_hide = package->is_presumed_pure;
        EACH (extra, &package->extras)
        may_hide |= !package->requires.count && !is_known_extra(arena, package->name, *extra);
        package->source = may_hide ? FACTS_UNKNOWN : package->source;
        package->hides_requirements = may_hide;
        package->is_presumed_pure = false;
    }
}

static bool has_package_like(const Selection *selection, const char *glob)
{
    EACH (package, &selection->info.packages)
        if (glob_matches(glob, package->name))
            return true;
    return false;
}

// Some names declare a build whatever the release, as cupy-cuda12x does. A CPU build that is listed
// beside its GPU build stays unknown, since the two overwrite each other's files.
static void declare_by_name(Arena *arena, Selection *selection)
{
    EACH (package, &selection->info.packages) {
        if (package->source != FACTS_UNKNOWN || package->declared || package->why_unknown)
            continue;
        unsigned major = cuda_major_in_name(package->name, &package->extras);
        const char *rivals = gpu_builds_of(package->name);
        bool is_cpu_build = rivals && !has_package_like(selection, rivals) &&
                            comes_from_pypi(arena, selection->lock, package, package->version);
        DeclaredBuild build =
            major ? (DeclaredBuild){VENDOR_NVIDIA, V1(major)} : (DeclaredBuild){0};
        if (major || is_cpu_build)
            package->declared = arena_copy(arena, &build, sizeof build);
        if (is_cpu_build)
            package->source = FACTS_NOT_NEEDED;
    }
}

const Error *select_packages(Arena *arena, const KnownFacts *known, const Lock *lock,
                             PythonPlatform platform, Selection *selection)
{
    if (!platform.python.count) {
        platform.python = lock->python;
        platform.is_free_threaded = lock->is_free_threaded;
    }
    *selection = (Selection){lock, platform, .catalogue = known->catalogue};
    TRY(platform.python.count ? choose_wheels(arena, selection)
                              : choose_python(arena, known, selection));
    describe_project(arena, lock, &selection->info);
    label_by_report(arena, selection);
    Places all = {0};
    for (size_t i = 0; i < selection->info.packages.count; i++)
        PUSH(arena, &all, i);
    TRY(find_facts_of_all(arena, known, lock, &selection->platform, &selection->info.packages,
                          &all));
    distrust_other_builds(arena, known, selection);
    TRY(add_dependencies(arena, known, selection));
    settle_conda_packages(arena, &selection->info.packages);
    declare_by_name(arena, selection);
    doubt_hidden_requirements(arena, selection);
    return NULL;
}
