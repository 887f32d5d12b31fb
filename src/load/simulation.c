// Carries out a plan under one loader.
#include "load/load.h"

#include <string.h>

#include "base/path.h"
#include "loader/load.h"
#include "loader/symbols.h"
#include "plan/later_loads.h"

typedef struct {
    Arena *arena;
    const Plan *plan;
    Loader *loader;
    Process *start;
    Map imported; // the frameworks' addresses, in order -> FrameworkImport
    EntryPoints entries;
} LoadSimulation;

// The interpreter after importing these, and what the last of them did.
static const FrameworkImport *after_importing(LoadSimulation *simulation, FrameworkList frameworks)
{
    Arena *arena = simulation->arena;
    Text key = {.arena = arena};
    EACH (framework, &frameworks)
        text_add(&key, "%p ", (const void *)*framework);
    FrameworkImport *known = map_get(&simulation->imported, text_string(&key));
    if (known)
        return known;
    known = NEW(arena, FrameworkImport);
    known->process = simulation->start;
    if (frameworks.count) {
        const InstalledFramework *last = frameworks.items[--frameworks.count];
        *known = import_framework(process_fork(after_importing(simulation, frameworks)->process),
                                  last, &simulation->plan->wheel_folders);
    }
    map_put(arena, &simulation->imported, text_string(&key), known);
    return known;
}

static const FrameworkImport *imported_alone(LoadSimulation *simulation,
                                             const InstalledFramework *framework)
{
    return after_importing(simulation, (FrameworkList){&framework, 1, 1});
}

static LoadFaults faults_since(const Process *process, size_t first)
{
    LoadFaults faults = {0};
    for (size_t i = first; i < process->faults.count; i++)
        PUSH(process->loader->arena, &faults, process->faults.items[i]);
    return faults;
}

static bool stops_loading(const LoadFaults *faults)
{
    EACH (fault, faults)
        if ((*fault)->kind <= FAULT_SYMBOL && (*fault)->need == NEED_ESSENTIAL)
            return true;
    return false;
}

static void fill_entry(Arena *arena, EntryPoint *entry, const LoadedFile *root, LoadFaults faults)
{
    LoadedFiles roots = {0};
    if (root)
        PUSH(arena, &roots, root);
    entry->roots = entry->is_inherited ? (LoadedFiles){0} : roots;
    entry->loaded = whole_closure(arena, &roots);
    entry->faults = faults;
}

// `entry` may be NULL. Returns whether it loads.
static bool open_file(Process *process, Opening opening, EntryPoint *entry)
{
    size_t first = process->faults.count;
    const LoadedFile *root = open_and_follow(process, opening);
    LoadFaults faults = faults_since(process, first);
    if (entry)
        fill_entry(process->loader->arena, entry, root, faults);
    return !stops_loading(&faults);
}

// A file that fails to load is unloaded again.
static bool try_file(Process *process, Opening opening, EntryPoint *entry)
{
    ProcessMark mark = process_mark(process);
    bool loads = open_file(process, opening, entry);
    if (!loads)
        process_roll_back(process, mark);
    return loads;
}

static Opening opening_of(const char *path, const Action *action)
{
    return (Opening){path, NULL, NEED_ESSENTIAL, action && action->global, action && action->lazy};
}

static bool is_same_name(const void *name, const char *other)
{
    return str_equal(name, other);
}

// If a preload failed, blame the preload for files that needed it. Do not also report its library
// as unreachable.
static void keep_within_reach(Process *process, const char *path)
{
    Arena *arena = process->loader->arena;
    Preloads preloads = {.serves = is_same_name, .context = path_name(path)};
    PUSH(arena, &preloads.folders, path_folder(arena, path));
    process_add_preloads(process, preloads);
}

static void take_action(Process *process, const Action *action, EntryPoint *entry)
{
    if (action->kind == ACTION_PRELOAD)
        process_add_preloads(process, *action->preloads);
    if (!action->path || try_file(process, opening_of(action->path, action), entry))
        return;
    if (action->kind == ACTION_LOAD)
        keep_within_reach(process, action->path);
    process->lacks_libraries |= entry && action->is_certain && action->global;
}

// One import, while it is simulated.
typedef struct {
    LoadSimulation *simulation;
    const PlannedImport *import;
    EntryPoint *entries; // one for each that is planned
} Run;

static void run_in_order(const Run *run)
{
    const PlannedImport *import = run->import;
    Arena *arena = run->simulation->arena;
    Process *process =
        import->program ? start_and_follow(run->simulation->loader, import->program)
                        : process_fork(after_importing(run->simulation, import->before)->process);
    if (import->own)
        process->preloads = imported_alone(run->simulation, import->own)->own_preloads;
    EntryPoint **by_action = NEW_ARRAY(arena, EntryPoint *, import->actions.count);
    EACH (planned, &import->entries)
        if (planned->action)
            by_action[planned->action - import->actions.items] =
                &run->entries[planned - import->entries.items];
    for (size_t i = 0; i < import->actions.count; i++)
        take_action(process, &import->actions.items[i], by_action[i]);
    EACH (planned, &import->entries) {
        EntryPoint *entry = &run->entries[planned - import->entries.items];
        if (entry_is_program(planned)) {
            const Process *own = start_and_follow(run->simulation->loader, planned->path);
            fill_entry(arena, entry, own->program, own->faults);
            entry->loaded = own->loaded;
        } else if (!planned->action && planned->path) {
            ProcessMark mark = process_mark(process);
            open_file(process, opening_of(planned->path, NULL), entry);
            process_roll_back(process, mark);
        }
    }
}

static bool gets_second_try(const Run *run, size_t index)
{
    const PlannedEntry *planned = &run->import->entries.items[index];
    return planned->may_come_later && !entry_is_program(planned) &&
           stops_loading(&run->entries[index].faults);
}

// The process with everything in it that may have been loaded, and its symbols open to all.
static Process *with_all_loaded(const Run *run, FrameworkList frameworks)
{
    const PlannedImport *import = run->import;
    Process *process = process_fork(after_importing(run->simulation, frameworks)->process);
    process->lacks_libraries = false;
    const Actions *lists[] = {&later_loads_of(import)->actions, &import->actions};
    EACH_ROW (list, lists) {
        EACH (action, *list) {
            Action global = *action;
            global.global = true;
            take_action(process, &global, NULL);
        }
    }
    EACH (planned, &import->entries)
        if (planned->path && !entry_is_program(planned) && !planned->entry.variant.group &&
            !stops_loading(&run->entries[planned - import->entries.items].faults))
            try_file(process, (Opening){planned->path, NULL, NEED_ESSENTIAL, true}, NULL);
    return process;
}

static void note_import_first(Arena *arena, EntryPoint *entry, const LoadFaults *before,
                              const InstalledFramework *framework)
{
    EACH (fault, before) {
        LoadFault needs = **fault;
        needs.kind = FAULT_NEEDS_PRELOAD;
        needs.detail = str_format(arena, "`import %s`", framework->package->build.framework);
        if ((*fault)->kind == FAULT_MISSING && needs.requester)
            PUSH(arena, &entry->faults, arena_copy(arena, &needs, sizeof needs));
    }
}

// `unrelated` is a framework that nothing shows to be imported, or NULL.
static void try_again(const Run *run, FrameworkList frameworks, const InstalledFramework *unrelated)
{
    enum { MOST_ROUNDS = 3 }; // a file that now loads may be what another file lacked
    const PlannedEntries *entries = &run->import->entries;
    Process *process = NULL;
    for (int round = 0, mended = 1; round < MOST_ROUNDS && mended; round++) {
        mended = 0;
        for (size_t i = 0; i < entries->count; i++) {
            if (!gets_second_try(run, i))
                continue;
            process = process ? process : with_all_loaded(run, frameworks);
            const PlannedEntry *planned = &entries->items[i];
            const Preloads *preloads = process->preloads;
            if (!planned->action)
                process_add_preloads(process,
                                     (Preloads){.folders = later_loads_of(run->import)->reach});
            Opening opening = opening_of(planned->path, planned->action);
            opening.global = true;
            ProcessMark mark = process_mark(process);
            EntryPoint again = run->entries[i];
            bool loads = try_file(process, opening, &again);
            if (planned->entry.variant.group)
                process_roll_back(process, mark);
            process->preloads = preloads;
            if (loads && unrelated)
                note_import_first(run->simulation->arena, &again, &run->entries[i].faults,
                                  unrelated);
            if (loads || !unrelated)
                run->entries[i] = again;
            mended += loads;
        }
    }
}

static bool brings_gpu_libraries(const InstalledFramework *framework)
{
    return framework->package->profile->libraries && !framework->package->build.is_cpu_only;
}

// ONNX Runtime finds CUDA's libraries if the program has imported torch before it.
static void try_after_other_frameworks(LoadSimulation *simulation, const InstalledFramework *own)
{
    const EntryPoints *alone = &imported_alone(simulation, own)->entries;
    if (!alone->count || !stops_loading(&alone->items[0].faults))
        return;
    EACH (other, &simulation->plan->frameworks) {
        const InstalledFramework *both[] = {other, own};
        if (other == own || !brings_gpu_libraries(other) ||
            stops_loading(
                &after_importing(simulation, (FrameworkList){both, 2, 2})->entries.items[0].faults))
            continue;
        EACH (fault, &alone->items[0].faults)
            (*fault)->loads_after = other->package->build.framework;
    }
}

static void run_second_tries(const Run *run)
{
    Arena *arena = run->simulation->arena;
    bool is_due = false;
    for (size_t i = 0; i < run->import->entries.count; i++)
        is_due |= gets_second_try(run, i);
    if (!is_due)
        return;
    FrameworkList related = run->import->before;
    const Actions *lists[] = {&run->import->actions, &later_loads_of(run->import)->actions};
    EACH_ROW (list, lists)
        EACH (action, *list)
            add_framework(&related, arena, action->framework);
    try_again(run, related, NULL);
    EACH (framework, &run->simulation->plan->frameworks) {
        FrameworkList more = related;
        add_framework(&more, arena, framework);
        if (more.count > related.count && brings_gpu_libraries(framework) && !run->import->own &&
            run->import->package)
            try_again(run, more, framework);
    }
}

static void add_framework_entries(LoadSimulation *simulation, const PlannedImport *import)
{
    FrameworkList frameworks = import->inherited;
    add_framework(&frameworks, simulation->arena, import->own);
    EACH (framework, &frameworks) {
        EACH (each, &imported_alone(simulation, *framework)->entries) {
            EntryPoint entry = *each;
            entry.package = import->package;
            entry.is_dependency = import->is_dependency;
            entry.is_needed_later = import->is_needed_later;
            entry.is_inherited = *framework != import->own;
            entry.roots = entry.is_inherited ? (LoadedFiles){0} : entry.roots;
            // A package inherits the framework's import, but not its optional features.
            if (!entry.is_inherited || entry.need == NEED_ESSENTIAL)
                PUSH(simulation->arena, &simulation->entries, entry);
        }
    }
}

// A plug-in may take its symbols from the program that opens it.
static void excuse_plug_in(const EntryPoint *entry)
{
    EACH (fault, &entry->faults)
        if ((*fault)->kind == FAULT_SYMBOL && !(*fault)->culprit)
            (*fault)->need = NEED_UNSEEN;
}

// A library that the framework's import lacks is not reported again for each of its modules.
static void drop_told_faults(Arena *arena, const FrameworkImport *framework, EntryPoint *entry)
{
    if (!framework->entries.count)
        return;
    LoadFaults kept = {0};
    EACH (fault, &entry->faults) {
        bool is_told = false;
        EACH (told, &framework->entries.items[0].faults)
            is_told |= (*told)->kind == FAULT_MISSING && (*told)->need == NEED_ESSENTIAL &&
                       str_equal((*told)->name, (*fault)->name);
        if (!is_told)
            PUSH(arena, &kept, *fault);
    }
    entry->faults = kept;
}

static void run_import(LoadSimulation *simulation, const PlannedImport *import)
{
    Arena *arena = simulation->arena;
    Run run = {simulation, import, NEW_ARRAY(arena, EntryPoint, import->entries.count)};
    for (size_t i = 0; i < import->entries.count; i++)
        run.entries[i] = import->entries.items[i].entry;
    if (import->own) {
        try_after_other_frameworks(simulation, import->own);
        add_framework_entries(simulation, import);
    }
    run_in_order(&run);
    run_second_tries(&run);
    for (size_t i = 0; i < import->entries.count; i++) {
        EntryPoint *entry = &run.entries[i];
        entry->is_dependency = import->is_dependency;
        entry->is_needed_later = import->is_needed_later;
        if (import->own)
            drop_told_faults(arena, imported_alone(simulation, import->own), entry);
        if (simulation->plan->has_programs && !entry_is_program(&import->entries.items[i]))
            excuse_plug_in(entry);
        PUSH(arena, &simulation->entries, *entry);
    }
    if (!import->own)
        add_framework_entries(simulation, import);
}

static Version glibc_of(const Process *process)
{
    const LoadedFile *libc = process_loaded(process, "libc.so.6");
    Version newest = {0};
    if (libc && symbols_of(libc))
        EACH (name, &symbols_of(libc)->versions)
            if (*name && str_starts(*name, "GLIBC_"))
                newest = version_max(newest, version_parse(*name + strlen("GLIBC_")));
    return newest;
}

Simulated simulate_plan(const Plan *plan, Loader *loader)
{
    LoadSimulation simulation = {loader->arena, plan, loader,
                                 start_and_follow(loader, plan->interpreter), .imported = {0}};
    process_add_preloads(simulation.start, (Preloads){.folders = plan->fallback_folders});
    EACH (import, &plan->imports)
        run_import(&simulation, import);
    // If the interpreter itself cannot start, nothing can.
    EACH (entry, &simulation.entries) {
        entry->faults.capacity = entry->faults.count;
        if (entry->binary->kind != BINARY_PROGRAM)
            EACH (fault, &simulation.start->faults)
                PUSH(loader->arena, &entry->faults, *fault);
    }
    EACH (entry, &plan->unloaded)
        PUSH(loader->arena, &simulation.entries, *entry);
    return (Simulated){simulation.entries, glibc_of(simulation.start)};
}
