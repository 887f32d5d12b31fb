// Reads all that a check could ask of one binary, so that it can be saved.
#include "scan/readers.h"

#include "formats/elf_exports.h"
#include "scan/file_cache.h"
#include "scan/kernels.h"

enum { MAX_SAVED_KERNELS = 100 }; // as many as a finding lists

static void write_key(Text *key, const Container *container, uint32_t set)
{
    key->length = 0;
    text_add(key, "%u %d %d %d %s", set, container->bare, container->relocatable,
             container->device_linked, container->section ? container->section : "");
    EACH (entry, &container->entries) {
        const CodeForm *form = &entry->form;
        text_add(key, "\n%u %u %d %d %d %u %u.%u %d %d", form->target.kind, form->target.arch,
                 form->target.suffix, form->target.modes.sramecc, form->target.modes.xnack,
                 form->compression, form->ptx_isa.part[0], form->ptx_isa.part[1], form->is_damaged,
                 entry->obfuscated);
    }
}

static void add_to_group(Arena *arena, ContainerGroup *group, const Container *container)
{
    size_t count = container->entries.count;
    if (!group->count++) {
        group->like = *container;
        group->like.entries.items =
            arena_copy(arena, container->entries.items, count * sizeof(Entry));
        return;
    }
    for (size_t i = 0; i < count; i++) {
        group->like.entries.items[i].stored_size += container->entries.items[i].stored_size;
        group->like.entries.items[i].plain_size += container->entries.items[i].plain_size;
    }
}

static void group_containers(Arena *arena, const Binary *binary, SavedBinary *saved)
{
    SCRATCH(scratch, arena);
    uint32_t *sets = NEW_ARRAY(scratch, uint32_t, binary->containers.count);
    EACH (set, &binary->code_sets)
        EACH (container, &set->containers)
            sets[*container - binary->containers.items] =
                (uint32_t)(set - binary->code_sets.items) + 1;
    Map places = {0}; // a key -> its group's index
    Text key = {.arena = scratch};
    EACH (container, &binary->containers) {
        uint32_t set = sets[container - binary->containers.items];
        write_key(&key, container, set);
        const size_t *place = map_get(&places, key.chars);
        if (!place) {
            place = arena_copy(scratch, &saved->groups.count, sizeof saved->groups.count);
            map_put(scratch, &places, str_copy(scratch, key.chars), place);
            PUSH(arena, &saved->groups, {.set = set});
        }
        add_to_group(arena, &saved->groups.items[*place], container);
    }
}

const SavedBinary *save_binary(Arena *arena, const Binary *binary)
{
    SavedBinary *saved = NEW(arena, SavedBinary);
    // A lock uses these facts without writing them, so they must hold only what a file would.
    saved->facts = *binary;
    saved->facts.containers = (Binary){0}.containers;
    saved->facts.code_sets = (CodeSets){0};
    group_containers(arena, binary, saved);
    KernelLookup lookup = kernel_lookup_from_files(arena);
    EACH (set, &binary->code_sets) {
        SavedSet own = {{set->forms, .toolkit = set->toolkit},
                        lookup.has_kernels(lookup.context, binary, set)};
        if (own.has_kernels)
            lookup.name_kernels(lookup.context, binary, set, MAX_SAVED_KERNELS, &own.kernels.items);
        PUSH(arena, &saved->sets, own);
    }
    return saved;
}

static const char *saved_symbol(Arena *arena, const ElfDynamic *dynamic, const Elf64_Sym *symbol)
{
    return str_format(arena, "%s %u", elf_string(dynamic->symbols.names, symbol->st_name),
                      elf_version_mark(dynamic, symbol));
}

void save_symbols(FileCache *cache, CachedFile *file, SavedElf *saved)
{
    Arena *arena = cache->arena;
    saved->symbols_error = saved->error ? NULL : file->error;
    if (!file->symbols)
        return;
    saved->is_driver_stub = file_cache_is_driver_stub(cache, file);
    // Facts are saved only from real bytes, whose symbols are an ElfExports.
    const ElfDynamic *dynamic = &((const ElfExports *)file->symbols)->dynamic;
    EACH (symbol, &dynamic->symbols)
        if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL)
            PUSH(arena, &saved->exports.items, saved_symbol(arena, dynamic, symbol));
    strings_sort(&saved->exports.items);
    EACH (import, &file->symbols->imports) {
        Words *list = file_cache_is_looked_up(cache, file, import) ? &saved->imports
                                                                   : &saved->optional_imports;
        PUSH(arena, &list->items,
             saved_symbol(arena, dynamic, &dynamic->symbols.items[import->place]));
    }
    saved->version_needs = dynamic->version_needs;
    EACH (version, &file->symbols->versions)
        PUSH(arena, &saved->versions, *version ? *version : "");
}

SavedElf *save_links(Arena *arena, const CachedFile *file)
{
    SavedElf *saved = NEW(arena, SavedElf);
    *saved = (SavedElf){
        .error = file->error,
        .cpu = file->binary.cpu,
        .kind = file->binary.kind,
        .is_foreign = file->is_foreign,
        .names_gpu_library = file->damaged_file_names_gpu_library,
        .has_fatbin = file->has_fatbin,
        .links = file->links,
    };
    return saved;
}
