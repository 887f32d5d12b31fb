#include "loader/process.h"

const LoadedFile *process_loaded(const Process *process, const char *name)
{
    const LoadedFile *file = NULL;
    for (; process && !file; process = process->parent)
        file = map_get(&process->by_name, name);
    return file;
}

void process_remember(Process *process, const char *name, const LoadedFile *file)
{
    if (!name || process_loaded(process, name))
        return;
    map_put(process->loader->arena, &process->by_name, name, file);
    PUSH(process->loader->arena, &process->names, name);
}

LoadFault *process_fault(Process *process, LoadFault fault)
{
    LoadFault *kept = arena_copy(process->loader->arena, &fault, sizeof fault);
    PUSH(process->loader->arena, &process->faults, kept);
    return kept;
}

LoadFaults process_faults_since(const Process *process, size_t first)
{
    LoadFaults faults = {0};
    for (size_t i = first; i < process->faults.count; i++)
        PUSH(process->loader->arena, &faults, process->faults.items[i]);
    return faults;
}

void process_add_preloads(Process *process, Preloads preloads)
{
    preloads.next = process->preloads;
    process->preloads = arena_copy(process->loader->arena, &preloads, sizeof preloads);
}

static const char *key_of(const LoadedFile *file)
{
    return file->path ? file->path : file->name;
}

static LoadedFiles closure_of(Arena *arena, const LoadedFiles *roots, bool at_run_time_too)
{
    SCRATCH(scratch, arena);
    LoadedFiles closure = {0};
    Map seen = {0};
    EACH (root, roots)
        if (map_add(scratch, &seen, key_of(*root)))
            PUSH(arena, &closure, *root);
    for (size_t i = 0; i < closure.count; i++)
        EACH (edge, &closure.items[i]->edges)
            if (edge->file && (at_run_time_too || !edge->at_run_time) &&
                map_add(scratch, &seen, key_of(edge->file)))
                PUSH(arena, &closure, edge->file);
    return closure;
}

LoadedFiles load_closure(Arena *arena, const LoadedFile *root)
{
    return closure_of(arena, &(LoadedFiles){&root, 1, 1}, false);
}

LoadedFiles whole_closure(Arena *arena, const LoadedFiles *roots)
{
    return closure_of(arena, roots, true);
}

static bool is_global(const Process *process, const LoadedFile *file)
{
    while (process && !map_get(&process->made_global, key_of(file)))
        process = process->parent;
    return process != NULL;
}

bool process_has_global(const Process *process, const char *name)
{
    const LoadedFile *file = process_loaded(process, name);
    return file && is_global(process, file);
}

void process_make_global(Process *process, const LoadedFiles *files)
{
    EACH (file, files) {
        if (is_global(process, *file))
            continue;
        map_put(process->loader->arena, &process->made_global, key_of(*file), *file);
        PUSH(process->loader->arena, &process->global_scope, *file);
    }
}

ProcessMark process_mark(const Process *process)
{
    return (ProcessMark){process->names.count, process->loaded.count, process->global_scope.count,
                         process->faults.count, process->lacks_libraries};
}

void process_roll_back(Process *process, ProcessMark mark)
{
    Arena *arena = process->loader->arena;
    while (process->names.count > mark.names)
        map_put(arena, &process->by_name, process->names.items[--process->names.count], NULL);
    while (process->global_scope.count > mark.global_scope)
        map_put(arena, &process->made_global,
                key_of(process->global_scope.items[--process->global_scope.count]), NULL);
    process->indexed_globals = MIN(process->indexed_globals, mark.global_scope);
    process->loaded.count = mark.loaded;
    process->faults.count = mark.faults;
    process->lacks_libraries = mark.lacks_libraries;
}

Process *process_fork(const Process *parent)
{
    Process *child = arena_copy(parent->loader->arena, parent, sizeof *parent);
    child->parent = parent;
    child->by_name = child->made_global = (Map){0};
    child->names = (Strings){0};
    // With no room left, the first addition to each list copies it.
    child->loaded.capacity = child->loaded.count;
    child->global_scope.capacity = child->global_scope.count;
    child->faults.capacity = child->faults.count;
    return child;
}
