#include "locks/fetch.h"

#include "locks/requirements.h"
#include "world/world.h"

const Error *open_fetcher(Arena *arena, Arena *owner, KnownFacts *known, const Lock *lock,
                          const PythonPlatform *platform, Fetcher *fetcher)
{
    *fetcher = (Fetcher){known->host, NULL, *platform, lock};
    TRY(facts_cache_work_folder(arena, owner, &known->cache, &fetcher->work));
    if (!known->uv && !known->why_no_uv)
        known->why_no_uv = find_uv(known->arena, known->host, &known->uv);
    fetcher->uv = known->uv;
    return NULL;
}

const Error *locate_wheel(Arena *arena, const Fetcher *fetcher, LockedPackage *package)
{
    const char *line = locked_requirement(arena, package);
    Resolution resolution;
    const Error *error = resolve(
        arena, fetcher, &(ResolveRequest){RESOLVE_WHEELS, {&line, 1}, .index = package->index},
        &resolution);
    if (error && !resolution.has_no_solution)
        return error;
    const LockedPackage *found = error ? NULL : resolution.lock.packages.items;
    const LockedWheel *wheel = found ? best_wheel(arena, &found->wheels, &fetcher->platform) : NULL;
    if (!wheel) {
        package->has_source = !error || resolution.without_wheels.count;
        package->why_unknown = package->has_source ? "is built from source" : "is not on its index";
        package->wheel = NULL;
        return NULL;
    }
    if (wheel->sha256)
        TRY(check_hash(arena, package, wheel->sha256));
    package->wheel = wheel;
    package->version = found->version;
    package->is_located = true;
    return NULL;
}

const Error *newest_with_wheel(Arena *arena, const Fetcher *fetcher, const LockedPackage *package,
                               const char **version)
{
    SCRATCH(scratch, arena);
    const char *line = locked_requirement(scratch, package);
    ResolveRequest request = {
        RESOLVE_WHEELS, {&line, 1}, .index = package->index, .is_fresh = true};
    Resolution resolution;
    const Error *error = resolve(scratch, fetcher, &request, &resolution);
    const LockedPackages *found = &resolution.lock.packages;
    *version = found->count ? str_copy(arena, found->items[0].version) : NULL;
    return resolution.has_no_solution ? NULL : error_copy(arena, error);
}

static const Error *read_download(Arena *arena, const KnownFacts *known, const char *path,
                                  const LockedPackage *package, SavedPackage *saved)
{
    Host quiet = *known->host;
    quiet.progress = NULL;
    TRY(read_all_facts(arena, &quiet, known->profiles, path, saved));
    const LockedWheel *wheel = package->wheel;
    if (saved->is_folder && wheel)
        *saved = (SavedPackage){
            wheel->file_name, ARCHIVE_KIND_WHEEL, false,
            wheel->sha256,    wheel->size,        {saved->files.items, saved->files.count}};
    if (saved->kind != ARCHIVE_KIND_WHEEL || !wheel_name_tag(saved->file_name))
        return error_new(arena, ERROR_DAMAGED, "what was downloaded is not a wheel");
    return check_hash(arena, package, saved->sha256);
}

// Records which index served the wheel, so that a pin with no hash can find its facts later.
static const Error *note_index(Arena *arena, KnownFacts *known, const Fetcher *fetcher,
                               const LockedPackage *package)
{
    const LockedWheel *wheel = package->wheel;
    bool came_by_name = package->is_located || !wheel || !wheel->url;
    if (package->source != FACTS_READ || (wheel && wheel->path) || (!came_by_name && wheel->sha256))
        return NULL;
    LockedPackage asked = *package;
    asked.wheel = came_by_name ? NULL : wheel;
    return error_copy(
        arena, facts_cache_add_index(known->arena, &known->cache, fetcher->work, package->facts,
                                     index_key(arena, known->host, fetcher->lock, &asked),
                                     &package->requires));
}

static const Error *fetch(Arena *arena, KnownFacts *known, const Selection *selection,
                          LockedPackage *package)
{
    SCRATCH(owner, arena);
    Fetcher fetcher;
    TRY(open_fetcher(arena, owner, known, selection->lock, &selection->platform, &fetcher));
    if (fetcher.uv && !(package->wheel && package->wheel->url)) {
        TRY(locate_wheel(arena, &fetcher, package));
        if (package->wheel)
            TRY(find_facts(arena, known, selection->lock, &selection->platform, package));
    }
    if (!can_be_fetched(package))
        return note_index(arena, known, &fetcher, package);
    const char *path;
    SavedPackage *saved = NEW(arena, SavedPackage);
    TRY(download(arena, &fetcher, package, &path));
    if (!path) {
        package->why_unknown = "has no wheel on its index";
        return NULL;
    }
    TRY(read_download(arena, known, path, package, saved));
    TRY(error_copy(arena, facts_cache_add(known->arena, &known->cache, fetcher.work, saved)));
    package->facts = saved;
    package->source = FACTS_READ;
    package->version = wheel_version(arena, saved->file_name);
    package->requires = facts_requirements(arena, saved);
    package->declared = NULL;
    package->is_presumed_pure = false;
    return note_index(arena, known, &fetcher, package);
}

const Error *note_indexes(Arena *arena, KnownFacts *known, const Selection *selection)
{
    SCRATCH(owner, arena);
    Fetcher fetcher = {0};
    EACH (package, &selection->info.packages) {
        if (package->source != FACTS_READ || !package->is_located)
            continue;
        if (!fetcher.work)
            TRY(open_fetcher(arena, owner, known, selection->lock, &selection->platform, &fetcher));
        TRY(note_index(arena, known, &fetcher, package));
    }
    return NULL;
}

const Error *fetch_facts(Arena *arena, KnownFacts *known, const Selection *selection,
                         LockedPackage *package)
{
    // Drop the assumption that the wheel is pure Python, even if the download fails.
    package->source = FACTS_UNKNOWN;
    package->is_presumed_pure = false;
    return error_about(arena, locked_label(arena, package),
                       fetch(arena, known, selection, package));
}

bool can_be_fetched(const LockedPackage *package)
{
    return (package->source == FACTS_UNKNOWN || package->is_presumed_pure) &&
           !package->why_unknown && !package->is_conda;
}

// A package's share of the progress bar, in MiB. The constant covers a wheel of unknown size.
static size_t weight_of(const LockedPackage *package)
{
    enum { USUAL_MIB = 50 };
    return USUAL_MIB + (package->wheel ? (size_t)(package->wheel->size >> 20) : 0);
}

size_t weight_to_fetch(const Selection *selection)
{
    size_t total = 0;
    EACH (package, &selection->info.packages)
        total += can_be_fetched(package) ? weight_of(package) : 0;
    return total;
}

void show_progress(const Host *host, size_t done, size_t total)
{
    if (host->progress)
        host->progress(host->progress_data, done, total);
}

const Error *fetch_all_facts(Arena *arena, KnownFacts *known, Selection *selection)
{
    const LockedPackages *packages = &selection->info.packages;
    TRY(note_indexes(arena, known, selection));
    for (size_t first = 0; first < packages->count;) {
        size_t done = 0, total = weight_to_fetch(selection);
        const Error *error = NULL;
        for (; first < packages->count && !error; first++) {
            LockedPackage *package = &packages->items[first];
            if (!can_be_fetched(package))
                continue;
            show_progress(known->host, done, total);
            done += weight_of(package);
            error = fetch_facts(arena, known, selection, package);
        }
        show_progress(known->host, total, total);
        TRY(error);
        TRY(add_dependencies(arena, known, selection));
    }
    return NULL;
}
