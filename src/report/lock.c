// How a lock was judged, and what it cannot tell.
#include "model/lock.h"
#include "base/map.h"
#include "base/text.h"
#include "report/parts.h"

enum { MAX_NAMED = 4 };

static void add_note(Arena *arena, Strings *notes, const char *start, const Strings *items)
{
    if (items->count)
        PUSH(arena, notes,
             str_format(arena, "%s %s", start, str_join_some(arena, items, MAX_NAMED)));
}

// The catalogue does not keep the names that a module binds, so a wheel that was read may import
// one that its catalogued torch lacks.
static bool imports_go_unchecked(const LockInfo *lock)
{
    bool has_read = false, has_catalogued = false;
    EACH (package, &lock->packages) {
        has_read |= package->source == FACTS_READ;
        has_catalogued |= package->source == FACTS_CATALOGUE || package->source == FACTS_STAND_IN;
    }
    return has_read && has_catalogued;
}

static Strings notes_of(Arena *arena, const LockInfo *lock)
{
    Strings notes = {0}, assumed = {0}, stand_ins = {0}, pure = {0}, built = {0}, unchosen = {0};
    EACH (package, &lock->packages) {
        bool is_part = package->is_added &&
                       safe_fnmatch("@(nvidia-*|cuda-*|triton)", package->name, FNM_EXTMATCH) == 0;
        if (package->is_assumed && !is_part)
            PUSH(arena, &assumed, locked_label(arena, package));
        if (package->source == FACTS_STAND_IN)
            PUSH(arena, &stand_ins, locked_label(arena, package));
        if (package->has_source && !package->wheel && !package->is_project &&
            package->source == FACTS_NOT_NEEDED)
            PUSH(arena, &built, package->name);
        if (package->is_presumed_pure)
            PUSH(arena, &pure, package->name);
    }
    EACH (offer, &lock->unchosen)
        PUSH(
            arena, &unchosen,
            str_format(arena, "%s (%s)", offer_option(arena, offer), offer->gpu_packages.items[0]));
    add_note(arena, &notes, "a range was taken for its newest known release:", &assumed);
    if (!lock->previewed) // a preview's finding names them already
        add_note(arena, &notes, "left out:", &unchosen);
    APPEND(arena, &notes, &lock->notes);
    if (lock->has_cuda_source)
        PUSH(arena, &notes, "whether its own CUDA source compiles is for `check --build` to tell");
    add_note(arena, &notes, "another build of the same release stands in for", &stand_ins);
    add_note(arena, &notes, "as on PyPI, no GPU code is expected in the source of", &built);
    if (pure.count)
        PUSH(arena, &notes,
             str_format(arena, "%s tagged as pure Python went unread",
                        str_counted(arena, pure.count, "small wheel")));
    if (imports_go_unchecked(lock))
        PUSH(arena, &notes,
             "the Python names that it takes from catalogued wheels were not checked");
    add_note(arena, &notes, "the system is taken to have", &lock->system_libraries);
    return notes;
}

typedef VEC(const Inventory *) Inventories;

static Inventories locks_among(Arena *arena, const Judgements *judgements)
{
    Inventories locks = {0};
    Map seen = {0};
    EACH (judgement, judgements) {
        const LockInfo *lock = judgement->inventory->archive_info.lock;
        if (lock && map_add(arena, &seen, str_address(arena, lock)))
            PUSH(arena, &locks, judgement->inventory);
    }
    return locks;
}

// The unread packages whose declared builds gave no finding on this machine.
static Strings declared_to_fit(Arena *arena, const Judgement *judgement)
{
    const LockInfo *lock = judgement->inventory->archive_info.lock;
    Strings names = {0};
    for (size_t i = 0; lock && !lock->previewed && judgement->gpu.arch && i < lock->unknown.count;
         i++) {
        const LockedPackage *package = lock->unknown.items[i];
        bool fits = package->declared && package->declared->vendor;
        EACH (finding, &judgement->findings)
            fits &= !finding->package || finding->rule == RULE_WHEEL_UNKNOWN ||
                    !str_equal(package_key(arena, finding->package->name), package->name);
        if (fits)
            PUSH(arena, &names, package->name);
    }
    return names;
}

void write_unread_summary(Page *page, const Judgements *judgements)
{
    Arena *arena = page->arena;
    Inventories locks = locks_among(arena, judgements);
    UnreadPackages wheels = {0};
    EACH (inventory, &locks)
        EACH (package, &(*inventory)->archive_info.lock->unknown)
            if (!(*package)->why_unknown)
                PUSH(arena, &wheels, *package);
    if (worst_verdict(judgements) != VERDICT_UNKNOWN)
        return;
    Strings fitting =
        judgements->count == 1 ? declared_to_fit(arena, judgements->items) : (Strings){0};
    if (fitting.count)
        page_line(page, "  nothing that is declared of %s rules this machine out",
                  str_join_some(arena, &fitting, 2));
    if (wheels.count)
        page_line(page, "  --download would fetch %s", download_text(arena, &wheels));
}

void write_lock_notes(Page *page, const Judgements *judgements)
{
    Arena *arena = page->arena;
    Inventories locks = locks_among(arena, judgements);
    EACH (inventory, &locks) {
        const LockInfo *lock = (*inventory)->archive_info.lock;
        Strings notes = notes_of(arena, lock);
        const char *what =
            lock->files.count ? str_join_some(arena, &lock->files, MAX_NAMED) : (*inventory)->input;
        page_end_line(page);
        page_wrap(page,
                  str_format(arena, "Judged %s for %s%s%s.",
                             str_equal(what, "-") ? "the list" : what, lock->platform,
                             notes.count ? "; " : "", str_join(arena, &notes, "; ")),
                  0);
    }
}

void put_lock(Json result, const Inventory *inventory)
{
    const LockInfo *lock = inventory->archive_info.lock;
    if (!lock)
        return;
    Json object = put_object(result, "lock");
    put_version(object, "python", lock->python);
    put_strings(object, "files", &lock->files);
    Json wheels = put_list(object, "wheels");
    EACH (package, &lock->packages) {
        if (package->source == FACTS_NOT_NEEDED)
            continue;
        Json item = put_object(wheels, NULL);
        put_string(item, "name", package->name);
        put_string(item, "version", package->version);
        put_string(item, "facts", facts_source_name(package->source));
        put_number(item, "bytes", package->wheel ? package->wheel->size : 0);
        put_bool(item, "listed", !package->is_added);
        put_bool(item, "assumed", package->is_assumed);
    }
    put_strings(object, "system_libraries", &lock->system_libraries);
    Strings notes = notes_of(result.arena, lock);
    put_strings(object, "notes", &notes);
}
