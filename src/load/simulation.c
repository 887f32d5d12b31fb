// Carries out a plan under one loader.
#include "load/load.h"

#include <string.h>

#include "base/path.h"
#include "loader/load.h"
#include "loader/process.h"
#include "plan/draft.h"

typedef struct {
    Arena *arena;
    const Plan *plan;
    Loader *loader;
    Process *start;
    Map imported; // the frameworks' addresses, in order -> FrameworkImport
    EntryPoints entries;
} LoadSimulation;

static const FrameworkPlan *plan_of(const Plan *plan, const InstalledFramework *installed)
{
    const FrameworkPlan *found = plan->frameworks.items;
    while (found->installed != installed)
        found++;
    return found;
}

// The interpreter after importing these frameworks, with the results of the last import.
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
        *known =
            import_framework(process_fork(after_importing(simulation, frameworks)->process),
                             plan_of(simulation->plan, last), &simulation->plan->wheel_folders);
    }
    map_put(arena, &simulation->imported, text_string(&key), known);
    return known;
}

static const FrameworkImport *imported_alone(LoadSimulation *simulation,
                                             const InstalledFramework *framework)
{
    return after_importing(simulation, (FrameworkList){&framework, 1, 1});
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
    entry->roots = entry->request->is_inherited ? (LoadedFiles){0} : roots;
    entry->loaded = whole_closure(arena, &roots);
    entry->faults = faults;
}

// Returns whether the file loads. `entry` may be NULL.
static bool open_file(Process *process, Opening opening, EntryPoint *entry)
{
    size_t first = process->faults.count;
    const LoadedFile *root = open_and_follow(process, opening);
    LoadFaults faults = process_faults_since(process, first);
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
    EntryPoints entries; // one for each request
} ImportRun;

static void run_in_order(const ImportRun *run)
{
    const PlannedImport *import = run->import;
    Arena *arena = run->simulation->arena;
    Process *process =
        import->program ? start_and_follow(run->simulation->loader, import->program)
                        : process_fork(after_importing(run->simulation, import->before)->process);
    if (import->own)
        process->preloads = imported_alone(run->simulation, import->own)->own_preloads;
    EntryPoint **by_action = NEW_ARRAY(arena, EntryPoint *, import->actions.count);
    EACH (entry, &run->entries)
        if (entry->request->action)
            by_action[entry->request->action - import->actions.items] = entry;
    for (size_t i = 0; i < import->actions.count; i++)
        take_action(process, &import->actions.items[i], by_action[i]);
    EACH (entry, &run->entries) {
        const Request *request = entry->request;
        if (is_run_as_program(request)) {
            const Process *own = start_and_follow(run->simulation->loader, request->path);
            fill_entry(arena, entry, own->program, own->faults);
            entry->loaded = own->loaded;
        } else if (!request->action && request->path) {
            ProcessMark mark = process_mark(process);
            open_file(process, opening_of(request->path, NULL), entry);
            process_roll_back(process, mark);
        }
    }
}

static bool gets_second_try(const EntryPoint *entry)
{
    return entry->request->may_come_later && !is_run_as_program(entry->request) &&
           stops_loading(&entry->faults);
}

// The most favourable process: every file that the package may have loaded is there, and global.
static Process *with_all_loaded(const ImportRun *run, FrameworkList frameworks)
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
    EACH (entry, &run->entries) {
        const Request *request = entry->request;
        if (request->path && !is_run_as_program(request) && !request->variant.group &&
            !stops_loading(&entry->faults))
            try_file(process, (Opening){request->path, NULL, NEED_ESSENTIAL, true}, NULL);
    }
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

// Tries the failed files again in that process. `unrelated` is one of `frameworks` that the package
// is not seen to import, or NULL.
static void try_again(const ImportRun *run, FrameworkList frameworks,
                      const InstalledFramework *unrelated)
{
    enum { MOST_ROUNDS = 3 }; // a file that now loads may be what another file lacked

    Process *process = NULL;
    for (int round = 0, mended = 1; round < MOST_ROUNDS && mended; round++) {
        mended = 0;
        EACH (entry, &run->entries) {
            if (!gets_second_try(entry))
                continue;
            process = process ? process : with_all_loaded(run, frameworks);
            const Request *request = entry->request;
            const Preloads *preloads = process->preloads;
            if (!request->action)
                process_add_preloads(process,
                                     (Preloads){.folders = later_loads_of(run->import)->reach});
            Opening opening = opening_of(request->path, request->action);
            opening.global = true;
            ProcessMark mark = process_mark(process);
            EntryPoint again = *entry;
            bool loads = try_file(process, opening, &again);
            if (request->variant.group)
                process_roll_back(process, mark);
            process->preloads = preloads;
            if (loads && unrelated)
                note_import_first(run->simulation->arena, &again, &entry->faults, unrelated);
            if (loads || !unrelated)
                *entry = again;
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
    EACH (planned, &simulation->plan->frameworks) {
        const InstalledFramework *other = planned->installed;
        const InstalledFramework *both[] = {other, own};
        if (other == own || !brings_gpu_libraries(other) ||
            stops_loading(
                &after_importing(simulation, (FrameworkList){both, 2, 2})->entries.items[0].faults))
            continue;
        EACH (fault, &alone->items[0].faults)
            (*fault)->loads_after = other->package->build.framework;
    }
}

static void run_second_tries(const ImportRun *run)
{
    Arena *arena = run->simulation->arena;
    bool is_due = false;
    EACH (entry, &run->entries)
        is_due |= gets_second_try(entry);
    if (!is_due)
        return;
    FrameworkList related = run->import->before;
    const Actions *lists[] = {&run->import->actions, &later_loads_of(run->import)->actions};
    EACH_ROW (list, lists)
        EACH (action, *list)
            add_framework(&related, arena, action->framework);
    try_again(run, related, NULL);
    EACH (planned, &run->simulation->plan->frameworks) {
        const InstalledFramework *framework = planned->installed;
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
            // A package inherits the framework's import, but not its optional features.
            bool is_inherited = *framework != import->own;
            if (is_inherited && each->request->need != NEED_ESSENTIAL)
                continue;
            EntryPoint entry = *each;
            Request *request = derive_request(simulation->arena, &entry);
            request->package = import->package;
            request->is_dependency = import->is_dependency;
            request->is_needed_later = import->is_needed_later;
            request->is_inherited = is_inherited;
            entry.roots = is_inherited ? (LoadedFiles){0} : entry.roots;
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
static bool framework_lacks(const FrameworkImport *framework, const char *name)
{
    if (framework->entries.count)
        EACH (fault, &framework->entries.items[0].faults)
            if ((*fault)->kind == FAULT_MISSING && (*fault)->need == NEED_ESSENTIAL &&
                str_equal((*fault)->name, name))
                return true;
    return false;
}

static void run_import(LoadSimulation *simulation, const PlannedImport *import)
{
    Arena *arena = simulation->arena;
    ImportRun run = {simulation, import};
    add_unloaded_entries(arena, &import->requests, &run.entries);
    if (import->own) {
        try_after_other_frameworks(simulation, import->own);
        add_framework_entries(simulation, import);
    }
    run_in_order(&run);
    run_second_tries(&run);
    EACH (entry, &run.entries) {
        if (entry->request->is_whole_package)
            entry->conflicts = import->conflicts;
        if (import->own)
            KEEP_IF(fault, &entry->faults,
                    !framework_lacks(imported_alone(simulation, import->own), (*fault)->name));
        if (simulation->plan->has_programs && !is_run_as_program(entry->request))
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
        if (entry->request->binary->kind != BINARY_PROGRAM)
            APPEND(loader->arena, &entry->faults, &simulation.start->faults);
    }
    add_unloaded_entries(loader->arena, &plan->unloaded, &simulation.entries);
    return (Simulated){simulation.entries, glibc_of(simulation.start)};
}
