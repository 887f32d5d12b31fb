#include "model/inventory.h"

#include <string.h>

#include "base/map.h"
#include "base/path.h"

void add_unloaded_entries(Arena *arena, const Requests *requests, EntryPoints *entries)
{
    EACH (request, requests)
        PUSH(arena, entries, {request});
}

Request *derive_request(Arena *arena, EntryPoint *entry)
{
    Request *copy = arena_copy(arena, entry->request, sizeof *copy);
    entry->request = copy;
    return copy;
}

void inventory_absorb(Arena *arena, Inventory *whole, const Inventory *part)
{
    EACH (entry, &part->entry_points) {
        const char *group = entry->request->variant.group;
        if (group) // builds in different environments are not alternatives
            derive_request(arena, entry)->variant.group = path_join(arena, part->input, group);
        PUSH(arena, &whole->entry_points, *entry);
    }
    APPEND(arena, &whole->import_faults, &part->import_faults);
    APPEND(arena, &whole->unread, &part->unread);
    APPEND(arena, &whole->packages, &part->packages);
    APPEND(arena, &whole->cpu_builds, &part->cpu_builds);
    whole->other_api = whole->other_api.title ? whole->other_api : part->other_api;
    whole->failure = whole->failure ? whole->failure : part->failure;
    whole->glibc = version_max(whole->glibc, part->glibc);
}

bool inventory_uses_gpu(const Inventory *inventory)
{
    EACH (entry, &inventory->entry_points)
        if (entry->request->uses_gpu)
            return true;
    return false;
}

bool is_for_windows(const Inventory *inventory)
{
    bool has_windows = false;
    EACH (item, &inventory->binaries) {
        const Binary *binary = *item;
        if (!binary->cpu || !binary_has_gpu_trace(binary))
            continue;
        if (!binary->is_windows)
            return false;
        has_windows = true;
    }
    return has_windows;
}

static bool is_brought_by(const LoadedFile *file, const EntryPoint *entry)
{
    if (entry->request->package && entry->request->package->build.framework)
        return true; // its import opens several files
    while (file && file->binary != entry->request->binary)
        file = file->requester;
    return file != NULL;
}

Vendors entry_vendors(const EntryPoint *entry, const Binary **witness)
{
    *witness = entry->request->binary;
    const BuildRecord *build =
        entry->request->package ? &entry->request->package->build : &(BuildRecord){0};
    if (build->is_rocm || build->cuda.count)
        return build->is_rocm ? VENDOR_AMD : VENDOR_NVIDIA;
    Vendors vendors = entry->request->binary->vendors;
    for (size_t i = 0; !entry->request->binary->vendors && i < entry->loaded.count; i++) {
        const LoadedFile *file = entry->loaded.items[i];
        Vendors own = file->binary ? file->binary->vendors : 0;
        if (!own || !is_brought_by(file, entry))
            continue;
        *witness = vendors ? *witness : file->binary;
        vendors |= own;
    }
    return vendors;
}

Vendors inventory_vendors(const Inventory *inventory)
{
    Vendors vendors = 0;
    const Binary *witness;
    EACH (entry, &inventory->entry_points)
        vendors |= entry_vendors(entry, &witness);
    return vendors;
}

static int compare_requirements(const void *a, const void *b)
{
    return strcmp(((const Requirement *)a)->library, ((const Requirement *)b)->library);
}

static const char *library_key(Arena *arena, const Binary *user, const char *name)
{
    return user->is_windows ? str_lower(arena, name) : name;
}

Requirements inventory_needs(Arena *arena, const Inventory *inventory)
{
    Map known = {0};
    EACH (binary, &inventory->binaries) {
        map_add(arena, &known, library_key(arena, *binary, path_name((*binary)->name)));
        if ((*binary)->soname && !(*binary)->is_windows)
            map_add(arena, &known, (*binary)->soname);
    }
    Requirements needs = {0};
    EACH (binary, &inventory->binaries) {
        const Strings *lists[] = {&(*binary)->needed, &(*binary)->needed_later};
        EACH_ROW (list, lists)
            EACH (needed, *list)
                if (map_add(arena, &known, library_key(arena, *binary, *needed)))
                    PUSH(arena, &needs, {*needed, NULL, *binary});
    }
    SORT(&needs, compare_requirements);
    return needs;
}

static void add_sizes(Arena *arena, const Binary *binary, Map *counted, TargetSizes *sizes)
{
    if (!binary || !map_add(arena, counted, binary->path))
        return;
    EACH (container, &binary->containers) {
        EACH (entry, &container->entries) {
            size_t i = 0;
            while (i < sizes->count && target_compare(sizes->items[i].target, entry->form.target))
                i++;
            if (i == sizes->count)
                PUSH(arena, sizes, {entry->form.target, 0});
            sizes->items[i].bytes += entry->stored_size;
        }
    }
}

static int compare_sizes(const void *a, const void *b)
{
    return target_compare(((const TargetSize *)a)->target, ((const TargetSize *)b)->target);
}

TargetSizes inventory_code_sizes(Arena *arena, const Inventory *inventory)
{
    TargetSizes sizes = {0};
    Map counted = {0};
    EACH (binary, &inventory->binaries)
        add_sizes(arena, *binary, &counted, &sizes);
    for (size_t i = 0; !inventory->binaries.count && i < inventory->entry_points.count; i++) {
        const EntryPoint *entry = &inventory->entry_points.items[i];
        add_sizes(arena, entry->request->binary, &counted, &sizes);
        EACH (file, &entry->loaded)
            add_sizes(arena, (*file)->binary, &counted, &sizes);
    }
    SORT(&sizes, compare_sizes);
    return sizes;
}
