#include "locks/selection.h"

#include <string.h>

#include "base/python_version.h"
#include "locks/read_lock.h"
#include "locks/requirements.h"

LockedPackage *selected_package(const Selection *selection, const char *name)
{
    EACH (package, &selection->info.packages)
        if (str_equal(package->name, name))
            return package;
    return NULL;
}

Strings saved_requirements(Arena *arena, const LockedPackage *package)
{
    (void)arena;
    return package->requires;
}

static MarkerEnvironment markers_of(const PythonPlatform *platform)
{
    return (MarkerEnvironment){platform->python, cpu_name(platform->cpu)};
}

static const Error *choose_wheels(Arena *arena, Selection *selection)
{
    const Lock *lock = selection->lock;
    LockInfo *info = &selection->info;
    PythonPlatform shown = {.python = version_cut(selection->platform.python, 2),
                            selection->platform.is_free_threaded,
                            selection->platform.cpu};
    *info = (LockInfo){python_platform_text(arena, &shown), shown.python};
    // Without its third number, a Python is taken for the newest of its series, unless that is out.
    const char *series = version_text(arena, shown.python);
    if (python_version_satisfies(str_format(arena, "%s.99", series), lock->requires_python) ==
            ANSWER_NO &&
        !strstr(lock->requires_python, str_format(arena, "==%s.", series)))
        return error_new(arena, ERROR_USAGE, "needs Python %s, so it is not for %s",
                         lock->requires_python, series);
    MarkerEnvironment here = markers_of(&selection->platform);
    TRY(lock_packages(arena, lock, &here, &info->packages, &info->notes));
    EACH (package, &info->packages) {
        package->wheel = best_wheel(arena, &package->wheels, &selection->platform);
        if (!package->wheel && package->wheels.count && !package->has_source)
            return error_new(arena, ERROR_USAGE, "%s has no wheel for %s, so it would not install",
                             locked_label(arena, package), info->platform);
    }
    return NULL;
}

static size_t count_sources(const Selection *selection)
{
    size_t count = 0;
    EACH (package, &selection->info.packages)
        count += !package->wheel && package->wheels.count;
    return count;
}

// The first of the likeliest Pythons for which the most packages have a wheel.
static const Error *choose_python(Arena *arena, Selection *selection)
{
    static const uint32_t minors[] = {12, 13, 11, 14, 10, 15, 9, 16, 8};
    Selection best = {0};
    const Error *first_error = NULL;
    EACH_ROW (minor, minors) {
        Selection trial = *selection;
        trial.platform.python = (Version)V2(3, *minor);
        const Error *error = choose_wheels(arena, &trial);
        if (error && error->code != ERROR_USAGE)
            return error;
        first_error = first_error ? first_error : error;
        if (!error && (!best.lock || count_sources(&trial) < count_sources(&best)))
            best = trial;
        if (best.lock && !count_sources(&best))
            break;
    }
    *selection = best;
    return best.lock ? NULL : first_error;
}

static bool record_has(Arena *arena, const char *record, const char *value)
{
    return !value || strstr(record, str_format(arena, "'%s'", value));
}

// pip lists conda's and other indexes' builds as it lists PyPI's, but a report's heading tells.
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
        if (!is_other || !package->facts ||
            !strings_contain(&known->catalogue->roots, package->name))
            continue;
        package->facts = NULL;
        package->requires = (Strings){0};
        package->source = FACTS_UNKNOWN;
        package->why_unknown = "is not PyPI's build, by the report's heading";
    }
}

const Error *select_packages(Arena *arena, const KnownFacts *known, const Lock *lock,
                             PythonPlatform platform, Selection *selection)
{
    platform.python = platform.python.count ? platform.python : lock->python;
    *selection = (Selection){lock, platform, .catalogue = known->catalogue};
    TRY(platform.python.count ? choose_wheels(arena, selection) : choose_python(arena, selection));
    EACH (package, &selection->info.packages)
        TRY(error_about(arena, locked_label(arena, package),
                        find_facts(arena, known, lock, &selection->platform, package)));
    distrust_other_builds(arena, known, selection);
    return add_dependencies(arena, known, selection);
}

static bool has_release(const CatalogueStack *stack, const LockedPackage *package)
{
    EACH (wheel, stack)
        if (str_equal((*wheel)->name, package->name) &&
            python_version_compare((*wheel)->version, package->version) == 0)
            return true;
    return false;
}

// A release that the catalogue saw beside the package that requires it, or else its newest.
static const char *catalogue_version(const Catalogue *catalogue, const LockedPackage *user,
                                     const LockedPackage *wanted)
{
    const char *beside = NULL, *newest = NULL;
    EACH (stack, &catalogue->stacks) {
        EACH (wheel, stack) {
            const char *version = (*wheel)->version;
            if (!str_equal((*wheel)->name, wanted->name) ||
                python_version_satisfies(version, wanted->specifiers) != ANSWER_YES)
                continue;
            beside = !beside && has_release(stack, user) ? version : beside;
            newest = python_version_compare(version, newest) > 0 ? version : newest;
        }
    }
    return beside ? beside : newest;
}

// True if it has more to add than before.
static bool add_extras(Arena *arena, LockedPackage *package, const Strings *extras)
{
    enum { MAX_EXTRAS = 256 };
    size_t before = package->extras.count;
    package->extras.capacity = before; // the list may be the lock's own
    EACH (extra, extras)
        if (package->extras.count < MAX_EXTRAS)
            strings_add_new(arena, &package->extras, *extra);
    return package->extras.count > before;
}

// What the packages require, with exact pins first, since only a resolver could undo a choice.
static LockedPackages wanted_by(Arena *arena, const KnownFacts *known, Selection *selection,
                                bool *has_changed)
{
    LockedPackages pinned = {0}, loose = {0};
    EACH (user, &selection->info.packages) {
        Strings lines = saved_requirements(arena, user);
        MarkerEnvironment here = markers_of(&selection->platform);
        here.extras = user->extras;
        EACH (line, &lines) {
            PythonRequirement requirement;
            if (!python_requirement_parse(arena, *line, &requirement) ||
                python_marker_holds(arena, requirement.marker, &here) == ANSWER_NO)
                continue;
            LockedPackage wanted = locked_from_requirement(arena, &requirement);
            LockedPackage *there = selected_package(selection, wanted.name);
            if (there) {
                *has_changed |= add_extras(arena, there, &wanted.extras);
                continue;
            }
            bool is_pinned = wanted.version != NULL;
            wanted.is_added = true;
            // "==13.2" also allows 13.2.0, and is spelled as the catalogue has it.
            const char *version = catalogue_version(known->catalogue, user, &wanted);
            wanted.version = version ? version : wanted.version;
            PUSH(arena, is_pinned ? &pinned : &loose, wanted);
        }
    }
    return pinned.count || *has_changed ? pinned : loose;
}

const Error *add_dependencies(Arena *arena, const KnownFacts *known, Selection *selection)
{
    for (bool has_changed = !selection->lock->is_whole; has_changed;) {
        has_changed = false;
        LockedPackages wanted = wanted_by(arena, known, selection, &has_changed);
        EACH (package, &wanted) {
            if (selected_package(selection, package->name))
                continue;
            if (selection->info.packages.count >= LOCK_MAX_PACKAGES)
                return error_new(arena, ERROR_LIMIT, "leads to more than %d packages",
                                 LOCK_MAX_PACKAGES);
            TRY(find_facts(arena, known, selection->lock, &selection->platform, package));
            PUSH(arena, &selection->info.packages, *package);
            has_changed = true;
        }
    }
    return NULL;
}
