#include "loader/plan.h"

#include <string.h>

#include "loader/framework_import.h"
#include "loader/run_time.h"

typedef struct {
    Process *process;
    LoadedFiles roots; // of the last framework
} Imported;

// The interpreter, after importing these frameworks in the table's order.
static const Imported *imported(Rehearsal *rehearsal, FrameworkSet set)
{
    Arena *arena = rehearsal->loader->arena;
    const char *key = str_format(arena, "%x", set);
    Imported *known = map_get(&rehearsal->imported, key);
    if (known)
        return known;
    known = NEW(arena, Imported);
    if (set == 0) {
        known->process = start_and_follow(rehearsal->loader, rehearsal->plan->interpreter);
    } else {
        int last = 31 - __builtin_clz(set);
        known->process = process_fork(imported(rehearsal, set & ~(1U << last))->process);
        known->roots = import_framework(known->process, &rehearsal->plan->frameworks.items[last],
                                        &rehearsal->plan->wheel_folders);
    }
    map_put(arena, &rehearsal->imported, key, known);
    return known;
}

static bool package_preloads(const void *python_text, const char *name)
{
    return text_preloads(python_text, name);
}

static EntryPoint entry_of(const PlannedEntry *planned, const Process *process,
                           const LoadedFile *root)
{
    EntryPoint entry = planned->entry;
    entry.loaded = process->loaded;
    entry.faults = process->faults;
    if (root)
        PUSH(process->loader->arena, &entry.roots, root);
    return entry;
}

// A framework's own modules keep its way of finding libraries.
static const LoadedFile *open_entry(const Plan *plan, Process *process, const PlannedEntry *planned,
                                    bool global)
{
    const Package *package = planned->entry.package;
    if (plan->is_plain_folder)
        process->preloads = (Preloads){.folders = plan->library_folders};
    else if (!package || !package->build.framework)
        process->preloads = (Preloads){plan->library_folders, false, package_preloads,
                                       planned->python_text ? planned->python_text : "", NULL};
    return open_and_follow(process, (Opening){planned->path, NULL, planned->need, global});
}

static bool failed_since(const LoadFaults *faults, const Process *before)
{
    for (size_t i = before->faults.count; i < faults->count; i++)
        if (faults->items[i]->kind <= FAULT_SYMBOL)
            return true;
    return false;
}

static EntryPoint open_after(const Plan *plan, const Process *before, const PlannedEntry *planned)
{
    Process *process = process_fork(before);
    EntryPoint entry = entry_of(planned, process, open_entry(plan, process, planned, false));
    if (planned->need == NEED_OPTIONAL && failed_since(&entry.faults, before))
        entry.loaded = before->loaded;
    return entry;
}

static bool is_program(const PlannedEntry *planned)
{
    return planned->path && planned->entry.binary->kind == BINARY_PROGRAM;
}

EntryPoint rehearse_entry(Rehearsal *rehearsal, const PlannedEntry *planned)
{
    if (is_program(planned)) {
        Process *process = start_and_follow(rehearsal->loader, planned->path);
        return entry_of(planned, process, process->program);
    }
    const Imported *base = imported(rehearsal, planned->imports);
    if (planned->path)
        return open_after(rehearsal->plan, base->process, planned);
    EntryPoint entry = entry_of(planned, base->process, NULL);
    entry.roots = base->roots;
    return entry;
}

static bool failed_alone(Rehearsal *rehearsal, const PlannedEntry *planned, const EntryPoint *entry)
{
    return planned->path && !is_program(planned) &&
           failed_since(&entry->faults, imported(rehearsal, planned->imports)->process);
}

// The order of a package's imports is not known. A module may count on a library that another
// has loaded, so those that failed are tried again after all that did not.
static void retry_package(Rehearsal *rehearsal, const PlannedEntry *planned, EntryPoint *entries,
                          size_t count)
{
    FrameworkSet imports = 0;
    bool any_failed = false;
    for (size_t i = 0; i < count; i++) {
        imports |= planned[i].imports;
        any_failed |= failed_alone(rehearsal, &planned[i], &entries[i]);
    }
    if (!any_failed || count == 1)
        return;
    Process *together = process_fork(imported(rehearsal, imports)->process);
    for (size_t i = 0; i < count; i++) {
        bool global = planned[i].python_text && strstr(planned[i].python_text, "RTLD_GLOBAL");
        if (planned[i].path && !is_program(&planned[i]) && !planned[i].entry.variant_group &&
            !failed_alone(rehearsal, &planned[i], &entries[i]))
            open_entry(rehearsal->plan, together, &planned[i], global);
    }
    for (size_t i = 0; i < count; i++) {
        if (!failed_alone(rehearsal, &planned[i], &entries[i]))
            continue;
        EntryPoint again = open_after(rehearsal->plan, together, &planned[i]);
        if (!failed_since(&again.faults, together))
            entries[i] = again;
    }
}

EntryPoints rehearse_plan(const Plan *plan, Loader *loader)
{
    Rehearsal rehearsal = {plan, loader, {0}};
    EntryPoints entries = {0};
    EACH (planned, &plan->entries)
        PUSH(loader->arena, &entries, rehearse_entry(&rehearsal, planned));
    for (size_t first = 0, end = 0; first < entries.count; first = end) {
        while (end < entries.count && entries.items[end].package == entries.items[first].package)
            end++;
        retry_package(&rehearsal, plan->entries.items + first, entries.items + first, end - first);
    }
    return entries;
}
