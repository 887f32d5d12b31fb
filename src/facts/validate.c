// Checks what the later stages take for granted, since the readers of bytes always ensure it.
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "facts/fields.h"
#include "tables/libraries.h"

static const char *fault_in_groups(Arena *arena, const SavedBinary *binary, uint64_t *containers)
{
    bool *is_used = NEW_ARRAY(arena, bool, binary->sets.count + 1);
    EACH (group, &binary->groups) {
        ptrdiff_t index = group - binary->groups.items;
        // Each container is as costly as its entries.
        *containers += group->count * (uint64_t)(1 + group->like.entries.count / 64);
        if (!group->count || group->set > binary->sets.count)
            return str_format(arena, "containers[%td] must have a count, and a set that is listed",
                              index);
        if (group->like.bare && !group->like.entries.count)
            return str_format(arena, "containers[%td] is bare, and so must have an entry", index);
        is_used[group->set] = true;
    }
    for (size_t i = 0; i < binary->sets.count; i++)
        if (!is_used[i + 1] || !binary->sets.items[i].set.forms.count)
            return str_format(arena, "sets[%zu] must have forms, and containers that are in it", i);
    return NULL;
}

static const char *fault_in_binary(Arena *arena, const SavedBinary *binary, uint64_t *containers)
{
    EACH (name, &binary->facts.named_libraries)
        if (!library_name(*name).info)
            return str_format(arena, "named_libraries has %s, which is no vendor's library", *name);
    return fault_in_groups(arena, binary, containers);
}

static bool is_too_long(const char *name)
{
    return name && strlen(name) >= PATH_MAX;
}

static const char *fault_in_file(Arena *arena, const SavedFile *file, uint64_t *containers)
{
    if (is_too_long(file->name) || is_too_long(file->link) || is_too_long(file->hard_link))
        return "name or link is too long for a path";
    if (file->elf && !file->elf->error && !file->elf->cpu)
        return "elf must have a cpu, or an error";
    if (file->package && file->package->is_folder)
        return "package cannot be a folder";
    const char *fault = file->binary ? fault_in_binary(arena, file->binary, containers) : NULL;
    return fault ? str_format(arena, "binary.%s", fault) : NULL;
}

static const char *fault_in_layout(const SavedPackage *package)
{
    size_t count = package->files.count;
    bool has_wheel_file = false;
    EACH (file, &package->files)
        has_wheel_file =
            has_wheel_file || (str_ends(file->name, ".dist-info/WHEEL") && file->text != NULL);
    if (package->kind == ARCHIVE_KIND_WHEEL && !has_wheel_file)
        return "files must have a wheel's WHEEL, with its text";
    if (package->kind == ARCHIVE_KIND_CONDA &&
        (!count || safe_fnmatch("conda-meta/*.json", package->files.items[count - 1].name,
                                FNM_PATHNAME) != 0))
        return "files must end with a conda package's record";
    if (package->kind == ARCHIVE_KIND_IMAGE)
        return "kind cannot be image";
    if (!package->kind && !package->is_folder && count != 1)
        return "files must have one item, for a loose file";
    return NULL;
}

static const Error *validate(Arena *arena, const SavedPackage *package, uint64_t *containers)
{
    EACH (file, &package->files) {
        const char *fault = fault_in_file(arena, file, containers);
        if (!fault && file->package && !package->is_folder)
            fault = "package may stand only in a folder";
        if (fault)
            return error_new(arena, ERROR_DAMAGED, "files[%td].%s", file - package->files.items,
                             fault);
        if (file->package)
            TRY(error_about(arena, file->name, validate(arena, file->package, containers)));
    }
    if (*containers > FACTS_MAX_CONTAINERS)
        return error_new(arena, ERROR_LIMIT, "has more than %d containers of device code",
                         FACTS_MAX_CONTAINERS);
    const char *fault = fault_in_layout(package);
    return fault ? error_new(arena, ERROR_DAMAGED, "%s", fault) : NULL;
}

const Error *facts_validate(Arena *arena, const SavedPackage *package)
{
    return validate(arena, package, &(uint64_t){0});
}
