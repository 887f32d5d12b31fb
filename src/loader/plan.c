#include "loader/plan.h"

#include "loader/company.h"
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
    const PythonText *python = python_text;
    return python && python->may_preload && text_preloads(python->text, name);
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
        process->preloads =
            (Preloads){plan->library_folders, false, package_preloads, planned->python_text, NULL};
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
    // What an optional module needs may never be loaded, so it is not judged.
    if (planned->need == NEED_OPTIONAL && process->loader->checks_symbols)
        entry.loaded = before->loaded;
    // A plug-in may take its symbols from the program that opens it.
    for (size_t i = before->faults.count; plan->has_programs && i < entry.faults.count; i++)
        if (entry.faults.items[i]->kind == FAULT_SYMBOL && !entry.faults.items[i]->culprit)
            entry.faults.items[i]->need = NEED_OPTIONAL;
    return entry;
}

EntryPoint rehearse_entry(Rehearsal *rehearsal, const PlannedEntry *planned)
{
    if (entry_is_program(planned)) {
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
    return planned->path && !entry_is_program(planned) &&
           failed_since(&entry->faults, imported(rehearsal, planned->imports)->process);
}

// The order of imports is not known. A module may count on a library that another has loaded, so
// those that failed are tried again after their package's others, and after the packages it
// imports.
static Process *in_company(Rehearsal *rehearsal, const PlannedEntry *planned, const Map *companions)
{
    SCRATCH(scratch, rehearsal->loader->arena);
    Company company = company_of(scratch, companions, planned);
    FrameworkSet imports = planned->imports;
    EACH (other, &company)
        imports |= (*other)->imports;
    Process *together = process_fork(imported(rehearsal, imports)->process);
    EACH (other, &company)
        open_entry(rehearsal->plan, together, *other,
                   (*other)->python_text && (*other)->python_text->opens_globally);
    return together;
}

// Keeps nothing, since each try copies the lists of a process that may hold thousands of files.
static bool loads_after(const Plan *plan, Process before, const PlannedEntry *planned)
{
    Loader loader = *before.loader;
    SCRATCH(scratch, loader.arena);
    loader.arena = scratch;
    before.loader = &loader;
    EntryPoint entry = open_after(plan, &before, planned);
    return !failed_since(&entry.faults, &before);
}

EntryPoints rehearse_plan(const Plan *plan, Loader *loader)
{
    Rehearsal rehearsal = {plan, loader, {0}};
    size_t count = plan->entries.count;
    EntryPoints entries = {NEW_ARRAY(loader->arena, EntryPoint, count), count, count};
    bool *failed = NEW_ARRAY(loader->arena, bool, count);
    for (size_t i = 0; i < count; i++) {
        entries.items[i] = rehearse_entry(&rehearsal, &plan->entries.items[i]);
        failed[i] = failed_alone(&rehearsal, &plan->entries.items[i], &entries.items[i]);
    }
    SCRATCH(scratch, loader->arena);
    Map companions = file_companions(scratch, plan, failed);
    const PlannedEntry *last = NULL;
    const Process *together = NULL;
    for (size_t i = 0; i < count; i++) {
        const PlannedEntry *planned = &plan->entries.items[i];
        if (!failed[i])
            continue;
        if (!last || last->entry.package != planned->entry.package)
            together = in_company(&rehearsal, planned, &companions);
        last = planned;
        if (loads_after(plan, *together, planned))
            entries.items[i] = open_after(plan, together, planned);
    }
    return entries;
}
