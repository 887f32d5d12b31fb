// Resolves with uv, without building anything. When uv may take only wheels, it falls back on any
// old release that has one: deepspeed 0.3.1, or hydra-core 0.11 because antlr4 has no wheel. So
// this finds each package that an installer would build, and puts an empty project in its place.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/python_packaging.h"
#include "base/span.h"
#include "locks/fetch.h"
#include "locks/read_lock.h"
#include "locks/requirements.h"

enum { MAX_ROUNDS = 64 };

typedef struct {
    Arena *arena;
    KnownFacts *known;
    Fetcher fetcher;
    LockedPackages asked; // the lock's packages, on this platform
    ResolveRequest whole;
    LockedPackages built; // those with a stand-in
} Resolver;

static LockedPackage *named(const LockedPackages *packages, const char *name)
{
    EACH (package, packages)
        if (str_equal(package->name, name))
            return package;
    return NULL;
}

// Overrides a package with an empty project, whose static metadata uv reads without building.
static const Error *add_stand_in(Resolver *resolver, LockedPackage package)
{
    Arena *arena = resolver->arena;
    const char *name = package.name, *folder = path_join(arena, resolver->fetcher.work, name);
    if (named(&resolver->built, name) || !*name || name[strspn(name, LETTERS DIGITS "-")])
        return NULL;
    FILE *file =
        mkdir(folder, 0700) ? NULL : fopen(path_join(arena, folder, "pyproject.toml"), "we");
    bool is_written =
        file &&
        fprintf(file, "[project]\nname = '%s'\nversion = '0'\ndependencies = []\n", name) > 0;
    if (!file || fclose(file) != 0 || !is_written)
        return error_about(arena, folder, error_from_errno(arena, errno));
    Text url = {.arena = arena};
    for (const char *at = folder; *at; at++)
        text_add(&url, strchr(LETTERS DIGITS "/-", *at) ? "%c" : "%%%02X", (unsigned char)*at);
    PUSH(arena, &resolver->whole.overrides, str_format(arena, "%s @ file://%s", name, url.chars));
    package.has_source = !package.is_conda;
    package.marker = NULL;
    PUSH(arena, &resolver->built, package);
    return NULL;
}

static const Error *add_hinted(Resolver *resolver, const Strings *names)
{
    KnownFacts *known = resolver->known;
    EACH (name, names) {
        TRY(add_stand_in(resolver, (LockedPackage){*name}));
        strings_add_new(known->arena, &known->without_wheels, str_copy(known->arena, *name));
    }
    return NULL;
}

static bool comes_by_name(const LockedPackage *package)
{
    return !package->has_source && !package->wheels.count && !package->is_conda &&
           !package->is_project;
}

// A requirements file cannot tie one package to an index, so such a package is given by its wheel's
// URL.
static const Error *add_tied(Resolver *resolver, LockedPackage package)
{
    Arena *arena = resolver->arena;
    EACH (line, &resolver->whole.constraints) {
        PythonRequirement bound;
        if (python_requirement_parse(arena, *line, &bound) && !bound.marker && *bound.specifiers &&
            str_equal(package_key(arena, *line), package.name))
            package.specifiers =
                package.specifiers && *package.specifiers
                    ? str_format(arena, "%s,%s", package.specifiers, bound.specifiers)
                    : bound.specifiers;
    }
    TRY(error_about(arena, package.name, locate_wheel(arena, &resolver->fetcher, &package)));
    if (!package.wheel)
        return package.has_source ? add_stand_in(resolver, package) : NULL;
    package.wheels = (LockedWheels){(LockedWheel *)package.wheel, 1};
    package.marker = NULL;
    PUSH(arena, &resolver->whole.requirements, requirement_line_of(arena, &package));
    return NULL;
}

// The newest release that each line allows by itself, with a wheel or not.
static LockedPackages newest_releases(Resolver *resolver, const Strings *lines, bool is_fresh)
{
    ResolveRequest request = {RESOLVE_RELEASES, *lines, .is_fresh = is_fresh};
    // A constraint with a URL might name a source, which uv would build to learn its version.
    EACH (line, &resolver->whole.constraints)
        if (!strchr(*line, '@'))
            PUSH(resolver->arena, &request.constraints, *line);
    Resolution resolution;
    return lines->count && !resolve(resolver->arena, &resolver->fetcher, &request, &resolution)
               ? resolution.lock.packages
               : (LockedPackages){0};
}

static bool has_wheel(Resolver *resolver, const LockedPackage *release)
{
    return best_wheel(resolver->arena, &release->wheels, &resolver->fetcher.platform);
}

static const Error *take_asked(Resolver *resolver, LockedPackages *newest)
{
    Arena *arena = resolver->arena;
    Strings lines = {0};
    EACH (package, &resolver->asked) {
        if (package->is_conda || package->is_project ||
            (package->has_source && !package->wheels.count))
            TRY(add_stand_in(resolver, *package));
        else if (comes_by_name(package) && package->index)
            TRY(add_tied(resolver, *package));
        else if (comes_by_name(package))
            PUSH(arena, &lines, locked_requirement(arena, package));
    }
    *newest = newest_releases(resolver, &lines, resolver->known->has_resolved);
    EACH (release, newest)
        if (!has_wheel(resolver, release))
            TRY(add_stand_in(resolver, (LockedPackage){release->name, release->version}));
    EACH (name, &resolver->known->without_wheels)
        TRY(add_stand_in(resolver, (LockedPackage){*name}));
    return NULL;
}

// Asks uv whether it passed over a later release than `taken` because some package has no wheel,
// and adds a stand-in for that package.
static const Error *probe(Resolver *resolver, const LockedPackage *taken,
                          const LockedPackage *newest)
{
    Arena *arena = resolver->arena;
    KnownFacts *known = resolver->known;
    if (!newest || python_version_compare(taken->version, newest->version) >= 0 ||
        !map_add(known->arena, &known->probed, locked_label(known->arena, newest)))
        return NULL;
    ResolveRequest request = resolver->whole;
    // If the newest release has no wheel itself, keep the other requirements, since their bounds
    // decide whether it would be built.
    request.requirements =
        has_wheel(resolver, newest) ? (Strings){0} : strings_copy(arena, &request.requirements);
    PUSH(arena, &request.requirements,
         has_wheel(resolver, newest) ? locked_requirement(arena, newest)
                                     : str_format(arena, "%s>%s", taken->name, taken->version));
    Resolution resolution;
    resolve(arena, &resolver->fetcher, &request, &resolution);
    return add_hinted(resolver, &resolution.without_wheels);
}

// Probes each requested package, and each dependency that may use a GPU and is not in the
// catalogue.
static const Error *probe_all(Resolver *resolver, const LockedPackages *taken,
                              const LockedPackages *newest_asked)
{
    Strings others = {0};
    EACH (package, taken)
        if (package->version && !named(&resolver->asked, package->name) &&
            !is_known_without_gpu_code(package->name) &&
            !catalogue_wheels_of(resolver->known->catalogue, package->name)->count)
            PUSH(resolver->arena, &others, package->name);
    LockedPackages newest_others = newest_releases(resolver, &others, true);
    EACH (package, taken) {
        const LockedPackage *newest = named(newest_asked, package->name);
        if (package->version)
            TRY(probe(resolver, package, newest ? newest : named(&newest_others, package->name)));
    }
    return NULL;
}

// The lock itself, with uv's packages in place of its own.
static Lock resolved_lock(const Resolver *resolver, const Lock *lock, const LockedPackages *taken)
{
    Arena *arena = resolver->arena;
    Lock resolved = *lock;
    resolved.is_whole = true;
    resolved.python = resolver->fetcher.platform.python;
    resolved.packages = resolved.bounds = resolved.overrides = (LockedPackages){0};
    EACH (item, taken) {
        const LockedPackage *built = named(&resolver->built, item->name),
                            *asked = named(&resolver->asked, item->name);
        LockedPackage package = built ? *built : *item;
        package.is_located = !built && !(asked && asked->wheels.count);
        package.index = asked ? asked->index : NULL;
        package.is_direct = asked && asked->is_direct;
        package.extras = asked ? asked->extras : package.extras;
        package.hashes = asked ? asked->hashes : package.hashes;
        PUSH(arena, &resolved.packages, package);
    }
    EACH (package, &resolver->asked)
        if (!named(taken, package->name))
            PUSH(arena, &resolved.packages, *package);
    return resolved;
}

const Error *resolve_lock(Arena *arena, KnownFacts *known, const Lock *lock,
                          const PythonPlatform *platform, Lock *resolved, bool *has_no_solution)
{
    SCRATCH(owner, arena);
    Resolver resolver = {
        arena, known,
        .whole = {RESOLVE_ALL, strings_copy(arena, &lock->requirements), lock->constraints}};
    *has_no_solution = false;
    TRY(open_fetcher(arena, owner, known, lock, platform, &resolver.fetcher));
    TRY(known->why_no_uv);
    MarkerEnvironment here = {platform->python, cpu_name(platform->cpu)};
    TRY(lock_packages(arena, lock, &here, &resolver.asked, &(Strings){0}));
    EACH (override, &lock->overrides)
        if (!override->has_source)
            PUSH(arena, &resolver.whole.overrides, requirement_line_of(arena, override));
    LockedPackages newest;
    TRY(take_asked(&resolver, &newest));
    known->has_resolved = true;
    for (size_t round = 0;; round++) {
        size_t built = resolver.built.count;
        Resolution resolution;
        const Error *error = resolve(arena, &resolver.fetcher, &resolver.whole, &resolution);
        TRY(error ? add_hinted(&resolver, &resolution.without_wheels)
                  : probe_all(&resolver, &resolution.lock.packages, &newest));
        if (resolver.built.count > built && round < MAX_ROUNDS)
            continue;
        *has_no_solution = resolution.has_no_solution;
        *resolved = resolved_lock(&resolver, lock, &resolution.lock.packages);
        return error;
    }
}
