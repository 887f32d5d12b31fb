#include "locks/known_facts.h"

#include <string.h>

#include "base/python_packaging.h"
#include "base/text.h"
#include "facts/read.h"
#include "formats/python_records.h"
#include "io/workers.h"
#include "locks/builds.h"
#include "locks/requirements.h"
#include "tables/python_packages.h"
#include "tables/torch_builds.h"
#include "world/world.h"

KnownFacts known_facts_open(Arena *arena, const Host *host, const Profiles *profiles)
{
    return (KnownFacts){arena, host, profiles, catalogue_open(arena),
                        facts_cache_open(arena, host)};
}

static bool fits_as_it_is(Arena *arena, const CatalogueWheel *wheel, const PythonPlatform *platform)
{
    return best_wheel(arena, &(LockedWheels){&(LockedWheel){wheel->file_name}, 1, 1}, platform);
}

bool catalogue_wheel_serves(Arena *arena, const CatalogueWheel *wheel,
                            const PythonPlatform *platform)
{
    if (!wheel->pythons.count)
        return fits_as_it_is(arena, wheel, platform);
    const char *python = str_format(arena, "3.%u%s", platform->python.part[1],
                                    platform->is_free_threaded ? "t" : "");
    return platform->cpu == CPU_X86_64 && strings_contain(&wheel->pythons, python);
}

static bool allows_hash(const LockedPackage *package, const char *sha256)
{
    if (package->wheel && package->wheel->sha256)
        return str_equal(package->wheel->sha256, sha256);
    return !package->hashes.count || strings_contain(&package->hashes, sha256);
}

const Error *check_hash(Arena *arena, const LockedPackage *package, const char *sha256)
{
    return allows_hash(package, sha256)
               ? NULL
               : error_new(arena, ERROR_DAMAGED, "the hash of its wheel differs from the lock's");
}

static bool has_hash(const LockedPackage *package)
{
    return package->hashes.count || (package->wheel && package->wheel->sha256);
}

Strings facts_requirements(Arena *arena, const SavedPackage *facts)
{
    EACH (file, &facts->files)
        if (file->text && safe_fnmatch("*.dist-info/METADATA", file->name, FNM_PATHNAME) == 0)
            return metadata_values(arena, file->text, "Requires-Dist");
    return (Strings){0};
}

// Two indexes may serve different files under one name, so a cached wheel must also match the
// package's hash or its index.
static const SavedPackage *from_cache(Arena *arena, const KnownFacts *known, const Lock *lock,
                                      const PythonPlatform *platform, const LockedPackage *package)
{
    SCRATCH(scratch, arena);
    LockedWheels matches = {0};
    EACH (cached, &known->cache.wheels) {
        if (!str_equal(cached->name, package->name))
            continue;
        bool is_named = package->wheel
                            ? str_equal(package->wheel->file_name, cached->wheel.file_name)
                            : python_version_compare(package->version, cached->version) == 0;
        if (is_named &&
            (has_hash(package) ? allows_hash(package, cached->wheel.sha256)
                               : strings_contain(&cached->indexes,
                                                 index_key(scratch, known->host, lock, package))))
            PUSH(scratch, &matches, cached->wheel);
    }
    const LockedWheel *best = best_wheel(scratch, &matches, platform);
    SavedPackage *saved = NEW(arena, SavedPackage);
    Source file;
    bool is_read = best && !source_open(scratch, scratch, best->path, &file) &&
                   !facts_read(arena, file, saved) && str_equal(saved->sha256, best->sha256) &&
                   saved->kind == ARCHIVE_KIND_WHEEL;
    return is_read ? saved : NULL;
}

// How a catalogue record may serve the package: as its very wheel, as a stand-in, or not at all
// (FACTS_UNKNOWN).
static FactsSource use_of(Arena *arena, const CatalogueWheel *record, const LockedPackage *package,
                          const PythonPlatform *platform, bool trusts_names)
{
    const LockedWheel *wheel = package->wheel;
    if (!record->part || python_version_compare(package->version, record->version) != 0)
        return FACTS_UNKNOWN;
    bool fits = fits_as_it_is(arena, record, platform);
    if (fits && has_hash(package) && allows_hash(package, record->sha256))
        return FACTS_CATALOGUE;
    if (wheel && str_equal(wheel->file_name, record->file_name))
        return has_hash(package) || (wheel->size && wheel->size != record->size) ? FACTS_UNKNOWN
                                                                                 : FACTS_CATALOGUE;
    if (!(wheel && wheel->size) && (!trusts_names || (wheel && fits)))
        return FACTS_UNKNOWN;
    if (!wheel && fits)
        return has_hash(package) ? FACTS_UNKNOWN : FACTS_CATALOGUE;
    // Builds for two Pythons differ in size by a fraction of a percent.
    bool is_alike = !wheel || (strstr(wheel->file_name, "manylinux") &&
                               (!wheel->size || (wheel->size < record->size + record->size / 20 &&
                                                 record->size < wheel->size + wheel->size / 20)));
    return is_alike && catalogue_wheel_serves(arena, record, platform) ? FACTS_STAND_IN
                                                                       : FACTS_UNKNOWN;
}

static const char *with_tag(Arena *arena, const char *text, const char *old, const char *new)
{
    if (!text || !strstr(text, old))
        return text;
    Text changed = {.arena = arena};
    for (const char *at; (at = strstr(text, old)); text = at + strlen(old))
        text_add(&changed, "%.*s%s", (int)(at - text), text, new);
    text_add(&changed, "%s", text);
    return changed.chars;
}

static void rename_modules(Arena *arena, SavedPackage *saved, const PythonPlatform *platform)
{
    unsigned minor = version_scan(wheel_name_tag(saved->file_name) + strlen("cp3"), NULL).part[0];
    const char *old = str_format(arena, ".cpython-3%u-", minor),
               *new = str_format(arena, ".cpython-3%u%s-", platform->python.part[1],
                                 platform->is_free_threaded ? "t" : "");
    EACH (file, &saved->files) {
        file->name = with_tag(arena, file->name, old, new);
        file->text = with_tag(arena, file->text, old, new);
    }
}

// For a labelled version that is PyPI's build. PyPI's wheel is one variant from PyTorch's index,
// repacked without its label, so its record can stand in.
static FactsSource use_for_variant(Arena *arena, const CatalogueWheel *record,
                                   const LockedPackage *package, const PythonPlatform *platform)
{
    return record->part && str_equal(record->version, public_version(arena, package->version)) &&
                   catalogue_wheel_serves(arena, record, platform)
               ? FACTS_STAND_IN
               : FACTS_UNKNOWN;
}

// Also sets the package's source. NULL if the catalogue has no such wheel.
static const CatalogueWheel *choose_record(Arena *arena, const KnownFacts *known, const Lock *lock,
                                           const PythonPlatform *platform, LockedPackage *package)
{
    bool is_variant = is_pypi_build(package->name, package->version, platform->cpu);
    EACH (record, catalogue_wheels_of(known->catalogue, package->name)) {
        package->source = is_variant
                              ? use_for_variant(arena, record, package, platform)
                              : use_of(arena, record, package, platform,
                                       comes_from_pypi(arena, lock, package, package->version));
        if (package->source)
            return record;
    }
    return NULL;
}

// A package whose facts are yet to be unpacked from the catalogue.
typedef struct {
    LockedPackage *package;
    const PythonPlatform *platform;
    const CatalogueWheel *record; // NULL if there is nothing to unpack
    const Error *error;
} RecordJob;

static void unpack_record(Arena *arena, void *jobs, size_t index)
{
    RecordJob *job = (RecordJob *)jobs + index;
    LockedPackage *package = job->package;
    SavedPackage *saved = NEW(arena, SavedPackage);
    if ((job->error = catalogue_facts(arena, job->record, saved)))
        return;
    if (package->source == FACTS_STAND_IN && job->record->pythons.count)
        rename_modules(arena, saved, job->platform);
    package->facts = saved;
    package->requires = facts_requirements(arena, saved);
}

static const Error *from_disk(Arena *arena, const KnownFacts *known, LockedPackage *package)
{
    SavedPackage *saved = NEW(arena, SavedPackage);
    TRY(read_all_facts(arena, known->host, known->profiles, package->wheel->path, saved));
    if (saved->kind != ARCHIVE_KIND_WHEEL)
        return error_new(arena, ERROR_DAMAGED, "%s: is not a wheel", package->wheel->path);
    TRY(check_hash(arena, package, saved->sha256));
    package->facts = saved;
    return NULL;
}

// Some wheels are tagged for any platform and still hold CUDA libraries: bitsandbytes 0.42.0 has
// 105 MB of them, and flashinfer-cubin more. cpm-kernels has 11 fatbins in 0.4 MB, so a name that
// suggests GPU code is trusted only for a wheel that is no larger than a metapackage's.
static bool may_presume_pure(const KnownFacts *known, const LockedPackage *package)
{
    enum { MAX_BYTES = 1000 * 1000, MAX_METAPACKAGE_BYTES = 20 * 1000 };
    uint64_t most = name_suggests_gpu_code(package->name) ? MAX_METAPACKAGE_BYTES : MAX_BYTES;
    const LockedWheel *wheel = package->wheel;
    return wheel && str_ends(wheel->file_name, "-none-any.whl") && wheel->size &&
           wheel->size < most && !profile_of_package(known->profiles, package->name);
}

static void describe_unread(Arena *arena, const KnownFacts *known, const Lock *lock, Cpu cpu,
                            LockedPackage *package)
{
    const LockedWheel *wheel = package->wheel;
    const char *version = package->version;
    if (version &&
        (strchr(version, '+') || (comes_from_pypi(arena, lock, package, package->version) &&
                                  (!wheel || strstr(wheel->file_name, "manylinux"))))) {
        package->declared = declared_build(arena, package->name, version, cpu);
        if (is_built_for_each_variant(package->name))
        package->requires = declared_requirements(arena, known, package->name, version, cpu);
    }
    package->is_presumed_pure = may_presume_pure(known, package);
    if (package->is_presumed_pure || (package->declared && !package->declared->vendor))
        package->source = FACTS_NOT_NEEDED;
    else if (wheel && wheel->path)
        package->why_unknown = "has its wheel in a file that is not here";
}

// As find_facts(), but it leaves a record of the catalogue for unpack_record().
static const Error *locate_facts(Arena *arena, const KnownFacts *known, const Lock *lock,
                                 RecordJob *job)
{
    LockedPackage *package = job->package;
    const PythonPlatform *platform = job->platform;
    const LockedWheel *wheel = package->wheel;
    package->source = FACTS_NOT_NEEDED;
    if (package->is_project ||
        (is_known_without_gpu_code(package->name) && !package->hides_requirements))
        return NULL;
    package->source = FACTS_UNKNOWN;
    if (!wheel && package->has_source) {
        package->why_unknown = "is built from source";
        return NULL;
    }
    if (package->version && !wheel) {
        const char *labelled =
            labelled_version(arena, lock, package, package->version, platform->cpu);
        package->version = labelled ? labelled : package->version;
    }
    if (known->skips_facts) {
        describe_unread(arena, known, lock, platform->cpu, package);
        return NULL;
    }
    if (wheel && wheel->path && is_file(wheel->path))
        TRY(from_disk(arena, known, package));
    else if (package->version)
        package->facts = from_cache(arena, known, lock, platform, package);
    if (package->facts)
        package->source = FACTS_READ;
    else if (package->version)
        job->record = choose_record(arena, known, lock, platform, package);
    package->declared = NULL;
    package->is_presumed_pure = false;
    if (package->facts)
    package->requires = facts_requirements(arena, package->facts);
    else if (!job->record) describe_unread(arena, known, lock, platform->cpu, package);
    return NULL;
}

const Error *find_facts(Arena *arena, const KnownFacts *known, const Lock *lock,
                        const PythonPlatform *platform, LockedPackage *package)
{
    RecordJob job = {package, platform};
    TRY(locate_facts(arena, known, lock, &job));
    if (job.record)
        unpack_record(arena, &job, 0);
    return job.error;
}

const Error *find_facts_of_all(Arena *arena, const KnownFacts *known, const Lock *lock,
                               const PythonPlatform *platform, LockedPackages *packages,
                               const Places *places)
{
    VEC(RecordJob) jobs = {0};
    EACH (place, places) {
        RecordJob job = {&packages->items[*place], platform};
        if (!job.package->is_conda)
            TRY(error_about(arena, locked_label(arena, job.package),
                            locate_facts(arena, known, lock, &job)));
        if (job.record)
            PUSH(arena, &jobs, job);
    }
    run_jobs(arena, NULL, unpack_record, jobs.items, jobs.count);
    EACH (job, &jobs)
        TRY(job->error);
    return NULL;
}
