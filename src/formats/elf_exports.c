#include "formats/elf_exports.h"

#include <string.h>

enum { VERSION_INDEX = 0x7FFF };

// Symbols share a name when they differ in version.
typedef struct Namesake {
    const Elf64_Sym *symbol;
    const struct Namesake *next;
} Namesake;

static void read_versions(Arena *arena, const Elf *elf, ElfExports *exports)
{
    const ElfDynamic *dynamic = &exports->dynamic;
    Source table = elf_dynamic_table(elf, dynamic, DT_VERDEF);
    Elf64_Verdef version = {.vd_next = 1};
    Elf64_Verdaux name;
    for (int i = 0;
         i < VERSION_INDEX && version.vd_next && source_read(table, 0, sizeof version, &version);
         i++) {
        size_t index = version.vd_ndx & VERSION_INDEX;
        while (exports->symbols.versions.count <= index)
            PUSH(arena, &exports->symbols.versions, NULL);
        if (!(version.vd_flags & VER_FLG_BASE) &&
            source_read(table, version.vd_aux, sizeof name, &name))
            exports->symbols.versions.items[index] =
                elf_string(dynamic->symbols.names, name.vda_name);
        table = source_from(table, version.vd_next);
    }
}

// One long chain would make each lookup as slow as reading all the symbols.
static bool has_short_chains(const uint32_t *chains, size_t count)
{
    enum { MAX_CHAIN = 1024 };
    size_t length = 0;
    for (size_t i = 0; i < count && length <= MAX_CHAIN; i++)
        length = chains[i] & 1 ? 0 : length + 1;
    return length <= MAX_CHAIN;
}

// Most lookups are for a symbol that the file lacks, and the Bloom filter rejects those quickly.
static void read_bloom_filter(Arena *arena, Source words, uint32_t count, uint32_t shift,
                              ElfExports *exports)
{
    bool is_power_of_two = count && !(count & (count - 1));
    if (!is_power_of_two || count > exports->dynamic.symbols.count || shift >= 32)
        return;
    exports->bloom.word_count = count;
    exports->bloom.shift = shift;
    exports->bloom.words = source_load(arena, words, 0, sizeof(uint64_t) * count);
}

static bool passes_bloom_filter(const ElfExports *exports, uint32_t hash)
{
    if (!exports->bloom.words)
        return true;
    uint64_t word = exports->bloom.words[(hash / 64) & (exports->bloom.word_count - 1)];
    return (word >> (hash % 64)) & (word >> ((hash >> exports->bloom.shift) % 64)) & 1;
}

static bool read_hash_table(Arena *arena, Source table, ElfExports *exports)
{
    uint32_t header[4];
    size_t count = exports->dynamic.symbols.count;
    if (!source_read(table, 0, sizeof header, header) || !header[0] ||
        header[0] > 8 * (uint64_t)count + 8 || header[1] > count)
        return false;
    uint64_t buckets_at = sizeof header + 8 * (uint64_t)header[2], size = 4 * (uint64_t)header[0];
    read_bloom_filter(arena, source_from(table, sizeof header), header[2], header[3], exports);
    exports->hash.bucket_count = header[0];
    exports->hash.first_hashed = header[1];
    exports->hash.buckets = source_load(arena, table, buckets_at, size);
    exports->hash.chains = source_load(arena, table, buckets_at + size, 4 * (count - header[1]));
    return exports->hash.buckets && exports->hash.chains &&
           has_short_chains(exports->hash.chains, count - header[1]);
}

static bool is_export(const Elf64_Sym *symbol)
{
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL;
}

static void index_by_name(Arena *arena, ElfExports *exports)
{
    exports->hash.bucket_count = 0;
    EACH (symbol, &exports->dynamic.symbols) {
        if (!is_export(symbol))
            continue;
        const char *name = elf_string(exports->dynamic.symbols.names, symbol->st_name);
        Namesake *namesake = NEW(arena, Namesake);
        *namesake = (Namesake){symbol, map_get(&exports->by_name, name)};
        map_put(arena, &exports->by_name, name, namesake);
    }
}

unsigned elf_version_mark(const ElfDynamic *dynamic, const Elf64_Sym *symbol)
{
    return dynamic->symbol_versions ? dynamic->symbol_versions[symbol - dynamic->symbols.items]
                                    : VER_NDX_GLOBAL;
}

static bool satisfies(const ElfExports *exports, const Elf64_Sym *symbol, const Import *import)
{
    const ElfDynamic *dynamic = &exports->dynamic;
    return is_export(symbol) &&
           strcmp(elf_string(dynamic->symbols.names, symbol->st_name), import->name) == 0 &&
           export_suits(&exports->symbols, elf_version_mark(dynamic, symbol), import);
}

static bool has_export(const Symbols *own, const Import *import)
{
    const ElfExports *exports = (const ElfExports *)own;
    if (!exports->hash.bucket_count) {
        const Namesake *namesake = map_get(&exports->by_name, import->name);
        while (namesake && !satisfies(exports, namesake->symbol, import))
            namesake = namesake->next;
        return namesake != NULL;
    }
    if (!passes_bloom_filter(exports, import->hash))
        return false;
    const ElfSymbols *symbols = &exports->dynamic.symbols;
    size_t index = exports->hash.buckets[import->hash % exports->hash.bucket_count];
    for (; index && index >= exports->hash.first_hashed && index < symbols->count; index++) {
        uint32_t hash = exports->hash.chains[index - exports->hash.first_hashed];
        if ((hash | 1) == (import->hash | 1) && satisfies(exports, &symbols->items[index], import))
            return true;
        if (hash & 1) // the end of the chain
            break;
    }
    return false;
}

static Strings export_names(Arena *arena, const Symbols *own)
{
    const ElfSymbols *symbols = &((const ElfExports *)own)->dynamic.symbols;
    Strings names = {0};
    EACH (symbol, symbols)
        if (is_export(symbol))
            PUSH(arena, &names, elf_string(symbols->names, symbol->st_name));
    return names;
}

const Error *elf_exports_read(Arena *arena, const Elf *elf, ElfExports *exports)
{
    *exports = (ElfExports){{.exports = has_export, .export_names = export_names}};
    const ElfDynamic *dynamic = &exports->dynamic;
    TRY(elf_dynamic_read(arena, elf, &exports->dynamic));
    exports->symbols.version_needs = dynamic->version_needs;
    read_versions(arena, elf, exports);
    if (!read_hash_table(arena, elf_dynamic_table(elf, dynamic, DT_GNU_HASH), exports))
        index_by_name(arena, exports);
    SCRATCH(scratch, arena);
    EACH (symbol, &dynamic->symbols) {
        if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL)
            continue;
        Import import =
            import_of(&exports->symbols, elf_string(dynamic->symbols.names, symbol->st_name),
                      elf_version_mark(dynamic, symbol));
        import.place = (uint32_t)(symbol - dynamic->symbols.items);
        import.is_weak = ELF64_ST_BIND(symbol->st_info) != STB_GLOBAL;
        PUSH(scratch, &exports->symbols.imports, import);
    }
    KEEP_IN(arena, &exports->symbols.imports);
    return NULL;
}

const bool *elf_relocated_symbols(Arena *arena, const Elf *elf, const ElfDynamic *dynamic)
{
    static const int64_t tables[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    bool *used = NEW_ARRAY(arena, bool, dynamic->symbols.count);
    EACH_ROW (tags, tables) {
        ElfRelocations relocations = elf_relocations(elf, dynamic, (*tags)[0], (*tags)[1]);
        for (const Elf64_Rela *next; (next = elf_next_relocation(&relocations));)
            if (ELF64_R_SYM(next->r_info) < dynamic->symbols.count)
                used[ELF64_R_SYM(next->r_info)] = true;
    }
    return used;
}
