// Reads a file's facts from what `gpuvet facts` or the catalogue saved.
#include <string.h>

#include "facts/catalogue.h"
#include "io/files.h"
#include "scan/file_cache.h"
#include "scan/origin.h"
#include "scan/readers.h"

const Origin *origin_of_file(Arena *arena, const Host *host, const char *path)
{
    if (!host || !host->tree)
        return NULL;
    const SavedFile *saved = outer_saved(arena, host, path);
    Origin origin = {saved ? &saved_reader : &bytes_reader, host, saved};
    return arena_copy(arena, &origin, sizeof origin);
}

static Strings unpack(Arena *arena, const Words *words)
{
    return words->part ? catalogue_words(arena, words->part) : words->items;
}

static const Error *read_links(Arena *arena, CachedFile *file)
{
    const SavedFile *saved = file->binary.origin->saved;
    const SavedElf *elf = saved->elf;
    file->binary.size = saved->size;
    if (!elf)
        return error_new(arena, ERROR_DAMAGED, "is not an ELF file");
    file->is_foreign = elf->is_foreign;
    file->damaged_file_names_gpu_library = elf->names_gpu_library;
    file->has_fatbin = elf->has_fatbin;
    file->links = elf->links;
    file->binary.soname = elf->links.soname;
    file->is_executable = links_mark_a_program(&elf->links);
    file->binary.cpu = elf->cpu;
    file->binary.kind = elf->kind;
    return elf->error;
}

// The first container of a group has the sizes of them all.
static void add_containers(Arena *arena, const ContainerGroup *group, Binary *binary)
{
    Container other = group->like;
    other.entries.items =
        arena_copy(arena, other.entries.items, other.entries.count * sizeof(Entry));
    EACH (entry, &other.entries)
        entry->stored_size = entry->plain_size = 0;
    for (uint32_t i = 0; i < group->count; i++) {
        Container *container = &binary->containers.items[binary->containers.count++];
        *container = i ? other : group->like;
        if (group->set)
            PUSH(arena, &binary->code_sets.items[group->set - 1].containers, container);
    }
}

static const Error *read_binary(Arena *arena, bool may_be_ptx, Binary *binary)
{
    (void)may_be_ptx;
    const SavedFile *file = binary->origin->saved;
    binary->size = file->size;
    if (!file->binary)
        return file->error ? file->error : error_new(arena, ERROR_UNKNOWN_KIND, "is not a binary");
    Binary placed = *binary;
    *binary = file->binary->facts;
    memcpy(binary, &placed, offsetof(Binary, kind)); // its path, name and owners
    binary->size = file->size;
    EACH (set, &file->binary->sets)
        PUSH(arena, &binary->code_sets, set->set);
    EACH (group, &file->binary->groups)
        binary->containers.capacity += group->count;
    binary->containers.items = NEW_ARRAY(arena, Container, binary->containers.capacity);
    EACH (group, &file->binary->groups)
        add_containers(arena, group, binary);
    find_kernel_files(arena, binary);
    return NULL;
}

// A saved symbol is its name, a space and its mark.
static size_t name_length(const char *word)
{
    const char *space = strrchr(word, ' ');
    return space ? (size_t)(space - word) : strlen(word);
}

static unsigned mark_after(const char *word, size_t length)
{
    return word[length] ? (unsigned)strtoul(word + length, NULL, 10) : 1;
}

typedef struct {
    uint32_t hash;
    uint32_t next; // in its bucket, counted from 1
} Chain;

typedef struct {
    Strings words;
    uint32_t *buckets; // as many as the words, plus one; NULL until the table is built
    Chain *chains;
} ExportTable;

typedef struct {
    Symbols symbols;
    Arena *arena;
    const SavedElf *elf;
    ExportTable usual, all;
} SavedSymbols;

static ExportTable table_of(Arena *arena, const Words *packed)
{
    Strings words = unpack(arena, packed);
    ExportTable table = {words, NEW_ARRAY(arena, uint32_t, words.count + 1),
                         NEW_ARRAY(arena, Chain, words.count)};
    for (uint32_t i = 0; i < words.count; i++) {
        uint32_t hash = symbol_hash(words.items[i], name_length(words.items[i]));
        uint32_t *bucket = &table.buckets[hash % (words.count + 1)];
        table.chains[i] = (Chain){hash, *bucket};
        *bucket = i + 1;
    }
    return table;
}

static bool table_has(const ExportTable *table, const Symbols *symbols, const Import *import)
{
    enum { MAX_CHAIN = 4096 }; // only names that were made to collide come near it
    uint32_t at = table->buckets[import->hash % (table->words.count + 1)];
    for (int i = 0; at && i < MAX_CHAIN; i++, at = table->chains[at - 1].next) {
        if (table->chains[at - 1].hash != import->hash)
            continue;
        const char *word = table->words.items[at - 1];
        size_t length = name_length(word);
        if (strncmp(word, import->name, length) == 0 && !import->name[length] &&
            export_suits(symbols, mark_after(word, length), import))
            return true;
    }
    return false;
}

static bool exports(const Symbols *symbols, const Import *import)
{
    return table_has(&((const SavedSymbols *)symbols)->usual, symbols, import);
}

// Looks a symbol up in the full list of exports, which is unpacked at the first use. torch's is
// 10 MB, and only a wheel from outside the catalogue can need it.
static bool is_in_all_exports(const Symbols *symbols, const Import *import)
{
    SavedSymbols *saved = (SavedSymbols *)symbols;
    if (!saved->all.buckets)
        saved->all = table_of(saved->arena, &saved->elf->exports);
    return table_has(&saved->all, symbols, import);
}

static Strings export_names(Arena *arena, const Symbols *symbols)
{
    Strings names = {0};
    EACH (word, &((const SavedSymbols *)symbols)->usual.words)
        PUSH(arena, &names, str_slice(arena, *word, name_length(*word)));
    return names;
}

static void add_imports(Arena *arena, const Words *packed, bool are_weak, Symbols *symbols)
{
    SCRATCH(scratch, arena);
    Strings words = unpack(scratch, packed);
    EACH (word, &words) {
        size_t length = name_length(*word);
        Import import =
            import_of(symbols, str_slice(arena, *word, length), mark_after(*word, length));
        import.is_weak = are_weak;
        PUSH(arena, &symbols->imports, import);
    }
}

static const Error *read_symbols(Arena *arena, CachedFile *file)
{
    const SavedElf *elf = file->binary.origin->saved->elf;
    TRY(elf->symbols_error);
    TRY(file->is_adopted ? NULL : read_binary(arena, false, &file->binary));
    bool has_usual = elf->common_exports.part;
    SavedSymbols *saved = NEW(arena, SavedSymbols);
    *saved = (SavedSymbols){{.version_needs = elf->version_needs,
                             .exports = exports,
                             .exports_rarely = has_usual ? is_in_all_exports : NULL,
                             .imports_nothing_rare = has_usual || elf->imports.part,
                             .export_names = export_names},
                            arena,
                            elf,
                            table_of(arena, has_usual ? &elf->common_exports : &elf->exports)};
    EACH (version, &elf->versions)
        PUSH(arena, &saved->symbols.versions, **version ? *version : NULL);
    add_imports(arena, &elf->imports, false, &saved->symbols);
    add_imports(arena, &elf->optional_imports, true, &saved->symbols);
    file->symbols = &saved->symbols;
    return NULL;
}

// Imports that no relocation uses were saved as weak ones.
static bool is_looked_up(Arena *arena, CachedFile *file, const Import *import)
{
    (void)arena, (void)file;
    return !import->is_weak;
}

static const Compiler *read_compiler(Arena *arena, const Binary *binary)
{
    (void)arena;
    return binary->origin->saved->compiler;
}

static bool is_driver_stub(Arena *arena, const Binary *binary)
{
    (void)arena;
    return binary->origin->saved->elf && binary->origin->saved->elf->is_driver_stub;
}

static Version version_after_text(Arena *arena, const Binary *binary, const char *text)
{
    (void)arena;
    EACH (marked, &binary->origin->saved->marked_versions)
        if (str_equal(marked->text, text))
            return marked->version;
    return (Version){0};
}

// A rule may hold a copy of the set, so sets are matched by the address of their forms.
static const SavedSet *saved_set(const Binary *binary, const CodeSet *set)
{
    static const SavedSet unknown = {.has_kernels = true};
    EACH (saved, &binary->origin->saved->binary->sets)
        if (saved->set.forms.items == set->forms.items)
            return saved;
    return &unknown;
}

static bool has_kernels(Arena *arena, const Binary *binary, const CodeSet *set)
{
    (void)arena;
    return saved_set(binary, set)->has_kernels;
}

static void name_kernels(Arena *arena, const Binary *binary, const CodeSet *set, size_t most,
                         Strings *names)
{
    SCRATCH(scratch, arena);
    Strings known = unpack(scratch, &saved_set(binary, set)->kernels);
    for (size_t i = 0; i < known.count && names->count < most; i++)
        strings_add_new(arena, names, str_copy(arena, known.items[i]));
}

const FactReader saved_reader = {
    read_links,     read_binary,        read_symbols, is_looked_up, read_compiler,
    is_driver_stub, version_after_text, has_kernels,  name_kernels,
};
