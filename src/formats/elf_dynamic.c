#include "formats/elf_dynamic.h"

#include <string.h>

#include "formats/elf.h"

enum { MAX_TAGS = 1 << 14, MAX_SYMBOLS = 1 << 23, MAX_VERSIONS = 1 << 12, MAX_LOOKUPS = 1 << 20 };
enum { NAME_BYTES = 1024, SEARCH_PATH_BYTES = 64 * 1024 };

static const Error *malformed(Arena *arena, const char *what)
{
    return error_new(arena, ERROR_DAMAGED, "is damaged: its %s cannot be read", what);
}

uint64_t elf_dynamic_tag(const ElfDynamic *dynamic, int64_t tag)
{
    EACH (entry, &dynamic->tags)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

Source elf_dynamic_table(const Elf *elf, const ElfDynamic *dynamic, int64_t tag)
{
    uint64_t address = elf_dynamic_tag(dynamic, tag);
    return address ? elf_bytes_at(elf, address) : source_slice(elf->source, 0, 0);
}

// The end of the last hash chain is the end of the symbols. 0 if nothing is exported.
static uint64_t count_by_gnu_hash(Arena *arena, Source table)
{
    struct {
        uint32_t bucket_count, first_hashed, bloom_words, bloom_shift;
    } header;
    if (!source_read(table, 0, sizeof header, &header) || header.bucket_count > MAX_SYMBOLS)
        return 0;
    uint64_t buckets_at = sizeof header + 8 * (uint64_t)header.bloom_words;
    uint64_t buckets_size = 4 * (uint64_t)header.bucket_count, last = 0;
    const uint32_t *buckets = source_load(arena, table, buckets_at, buckets_size);
    for (size_t i = 0; buckets && i < header.bucket_count; i++)
        last = MAX(last, buckets[i]);
    if (last == 0 || last < header.first_hashed)
        return 0;
    Source chains = source_from(table, buckets_at + buckets_size);
    for (uint32_t hash = 0; !(hash & 1) && last <= MAX_SYMBOLS; last++)
        if (!source_read(chains, 4 * (last - header.first_hashed), sizeof hash, &hash))
            return 0;
    return last;
}

// No dynamic tag gives the number of symbols, so it is taken from a section header or a hash table.
static uint64_t count_symbols(Arena *arena, const Elf *elf, const ElfDynamic *dynamic)
{
    const ElfSection *section = elf_section_of_type(elf, SHT_DYNSYM);
    if (section)
        return section->header.sh_size / sizeof(Elf64_Sym);
    uint32_t chain_count;
    if (source_read(elf_dynamic_table(elf, dynamic, DT_HASH), 4, sizeof chain_count, &chain_count))
        return chain_count;
    uint64_t count = count_by_gnu_hash(arena, elf_dynamic_table(elf, dynamic, DT_GNU_HASH));
    uint64_t start = elf_dynamic_tag(dynamic, DT_SYMTAB), end = elf_dynamic_tag(dynamic, DT_STRTAB);
    // GNU ld, the one linker that can leave the count out, puts the names right after them.
    return count || end < start ? count : (end - start) / sizeof(Elf64_Sym);
}

static const Error *read_symbols(Arena *arena, const Elf *elf, ElfDynamic *dynamic)
{
    uint64_t count = count_symbols(arena, elf, dynamic);
    if (count > MAX_SYMBOLS)
        return error_new(arena, ERROR_LIMIT, "has more than %d dynamic symbols", MAX_SYMBOLS);
    dynamic->symbols.items = source_load(arena, elf_dynamic_table(elf, dynamic, DT_SYMTAB), 0,
                                         count * sizeof(Elf64_Sym));
    if (!dynamic->symbols.items)
        return malformed(arena, "dynamic symbol table");
    dynamic->symbols.count = count;
    if (!elf_symbol_names_fit(&dynamic->symbols))
        return elf_names_overlap(arena);
    dynamic->symbol_versions =
        source_load(arena, elf_dynamic_table(elf, dynamic, DT_VERSYM), 0, count * sizeof(uint16_t));
    return NULL;
}

static const Error *read_needs_of_file(Arena *arena, Source table, const Elf64_Verneed *need,
                                       uint64_t *name_bytes, ElfDynamic *dynamic)
{
    ElfStrings names = dynamic->symbols.names;
    Elf64_Vernaux version = {.vna_next = need->vn_aux};
    for (size_t i = 0; i < need->vn_cnt && version.vna_next; i++) {
        table = source_from(table, version.vna_next);
        if (!source_read(table, 0, sizeof version, &version))
            return malformed(arena, "table of needed versions");
        if (dynamic->version_needs.count == MAX_VERSIONS)
            return error_new(arena, ERROR_LIMIT, "needs more than %d versions", MAX_VERSIONS);
        if (!elf_name_fits(names, need->vn_file, name_bytes) ||
            !elf_name_fits(names, version.vna_name, name_bytes))
            return elf_names_overlap(arena);
        PUSH(arena, &dynamic->version_needs,
             {elf_string(names, need->vn_file), elf_string(names, version.vna_name),
              version.vna_other, version.vna_flags & VER_FLG_WEAK});
    }
    return NULL;
}

static const Error *read_version_needs(Arena *arena, const Elf *elf, ElfDynamic *dynamic)
{
    Source table = elf_dynamic_table(elf, dynamic, DT_VERNEED);
    uint64_t count = MIN(elf_dynamic_tag(dynamic, DT_VERNEEDNUM), MAX_VERSIONS + 1), name_bytes = 0;
    for (uint64_t i = 0; i < count; i++) {
        Elf64_Verneed need;
        if (!source_read(table, 0, sizeof need, &need) ||
            (i == 0 && need.vn_version != VER_NEED_CURRENT))
            return malformed(arena, "table of needed versions");
        TRY(read_needs_of_file(arena, table, &need, &name_bytes, dynamic));
        if (!need.vn_next)
            break;
        table = source_from(table, need.vn_next);
    }
    return NULL;
}

static Source string_table(const Elf *elf, const ElfDynamic *dynamic)
{
    return source_slice(elf_dynamic_table(elf, dynamic, DT_STRTAB), 0,
                        elf_dynamic_tag(dynamic, DT_STRSZ));
}

// Search paths can be long: some build tools give every dependency a folder of its own.
static const char *read_name(Arena *arena, Source names, uint64_t offset, bool is_search_path)
{
    char name[NAME_BYTES];
    if (!is_search_path)
        return str_copy(arena, source_peek_text(names, offset, name, sizeof name));
    SCRATCH(scratch, arena);
    return str_copy(arena, source_peek_text(names, offset, arena_buffer(scratch, SEARCH_PATH_BYTES),
                                            SEARCH_PATH_BYTES));
}

// Limits the product of libraries and folders, since each library is looked for in each folder.
static const Error *check_lookups(Arena *arena, const ElfDynamic *dynamic)
{
    size_t folders = 0;
    for (const char *at = dynamic->runpath ? dynamic->runpath : dynamic->rpath; at; folders++)
        at = *at ? strchr(at + 1, ':') : NULL;
    if (folders * dynamic->needed.count <= MAX_LOOKUPS)
        return NULL;
    return error_new(arena, ERROR_LIMIT,
                     "looks for %zu libraries in %zu folders, which is more than %d lookups",
                     dynamic->needed.count, folders, MAX_LOOKUPS);
}

static const Error *read_names(Arena *arena, Source names, ElfDynamic *dynamic)
{
    const Elf64_Dyn *last[DT_NUM] = {0};
    if (!names.size)
        return malformed(arena, "dynamic string table");
    if (names.size > ELF_MAX_TABLE_BYTES)
        return error_new(arena, ERROR_LIMIT, "has more than %d MiB of names",
                         ELF_MAX_TABLE_BYTES >> 20);
    EACH (entry, &dynamic->tags) {
        if (entry->d_tag == DT_NEEDED)
            PUSH(arena, &dynamic->needed, read_name(arena, names, entry->d_un.d_val, false));
        else if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
            last[entry->d_tag] = entry;
    }
    if (last[DT_SONAME])
        dynamic->soname = read_name(arena, names, last[DT_SONAME]->d_un.d_val, false);
    if (last[DT_RUNPATH])
        dynamic->runpath = read_name(arena, names, last[DT_RUNPATH]->d_un.d_val, true);
    else if (last[DT_RPATH]) // the loader ignores it beside a RUNPATH
        dynamic->rpath = read_name(arena, names, last[DT_RPATH]->d_un.d_val, true);
    return check_lookups(arena, dynamic);
}

static const Error *read_tags(Arena *arena, const Elf *elf, ElfDynamic *dynamic)
{
    const Elf64_Phdr *segment = elf_segment_of_type(elf, PT_DYNAMIC);
    if (!segment || segment->p_filesz == 0)
        return NULL;
    Source tags = elf_bytes_at(elf, segment->p_vaddr); // the loader does not use the offset
    size_t room = MIN(MIN(segment->p_filesz, tags.size) / sizeof(Elf64_Dyn), MAX_TAGS + 1);
    dynamic->tags.items = source_load(arena, tags, 0, room * sizeof(Elf64_Dyn));
    if (!dynamic->tags.items)
        return malformed(arena, "dynamic section");
    while (dynamic->tags.count < room && dynamic->tags.items[dynamic->tags.count].d_tag != DT_NULL)
        dynamic->tags.count++;
    if (dynamic->tags.count > MAX_TAGS)
        return error_new(arena, ERROR_LIMIT, "has more than %d dynamic tags", MAX_TAGS);
    return read_names(arena, string_table(elf, dynamic), dynamic);
}

const Error *elf_dynamic_read_links(Arena *arena, const Elf *elf, ElfDynamic *dynamic)
{
    *dynamic = (ElfDynamic){0};
    TRY(elf_check_layout(arena, elf));
    TRY(read_tags(arena, elf, dynamic));
    ElfStartup startup = {
        .has_tags = dynamic->tags.count > 0,
        .is_program = elf_is_program(elf, dynamic),
        .init = elf_dynamic_tag(dynamic, DT_INIT),
        .plt_table =
            elf_dynamic_tag(dynamic, DT_PLTRELSZ) ? elf_dynamic_tag(dynamic, DT_PLTGOT) : 0,
    };
    return elf_check_startup(arena, elf, startup);
}

bool elf_is_program(const Elf *elf, const ElfDynamic *dynamic)
{
    enum { FLAG_PIE = 0x8000000 }; // DF_1_PIE, which the headers of glibc 2.17 lack
    return elf->header.e_type == ET_EXEC || elf_dynamic_tag(dynamic, DT_FLAGS_1) & FLAG_PIE ||
           (elf_segment_of_type(elf, PT_INTERP) && !dynamic->soname);
}

const Error *elf_dynamic_read(Arena *arena, const Elf *elf, ElfDynamic *dynamic)
{
    TRY(elf_dynamic_read_links(arena, elf, dynamic));
    if (!dynamic->tags.count)
        return NULL;
    dynamic->symbols.names = elf_load_strings(arena, string_table(elf, dynamic));
    if (!dynamic->symbols.names.size)
        return malformed(arena, "dynamic string table");
    TRY(read_symbols(arena, elf, dynamic));
    return read_version_needs(arena, elf, dynamic);
}

bool elf_symbol_is_versioned(const ElfDynamic *dynamic, const Elf64_Sym *symbol)
{
    return dynamic->symbol_versions &&
           dynamic->symbol_versions[symbol - dynamic->symbols.items] > VER_NDX_GLOBAL;
}

Source elf_function_bytes(const Elf *elf, const ElfDynamic *dynamic, const char *name)
{
    EACH (symbol, &dynamic->symbols)
        if (symbol->st_shndx != SHN_UNDEF &&
            str_equal(elf_string(dynamic->symbols.names, symbol->st_name), name))
            return source_slice(elf_bytes_at(elf, symbol->st_value), 0, symbol->st_size);
    return source_slice(elf->source, 0, 0);
}

ElfRelocations elf_relocations(const Elf *elf, const ElfDynamic *dynamic, int64_t table_tag,
                               int64_t size_tag)
{
    Source table = elf_dynamic_table(elf, dynamic, table_tag);
    return (ElfRelocations){.rest = source_slice(table, 0, elf_dynamic_tag(dynamic, size_tag))};
}

const Elf64_Rela *elf_next_relocation(ElfRelocations *relocations)
{
    if (relocations->next == relocations->count) {
        size_t count = MIN(relocations->rest.size / sizeof(Elf64_Rela), COUNT(relocations->batch));
        if (!count ||
            !source_read(relocations->rest, 0, count * sizeof(Elf64_Rela), relocations->batch))
            return NULL;
        relocations->rest = source_from(relocations->rest, count * sizeof(Elf64_Rela));
        relocations->next = 0;
        relocations->count = count;
    }
    return &relocations->batch[relocations->next++];
}

uint64_t elf_pointer_at(const Elf *elf, const ElfDynamic *dynamic, uint64_t address)
{
    uint64_t pointer = 0;
    if (source_read(elf_bytes_at(elf, address), 0, sizeof pointer, &pointer) && pointer)
        return pointer;
    // lld leaves the place empty, and keeps the value only in the relocation.
    ElfRelocations relocations = elf_relocations(elf, dynamic, DT_RELA, DT_RELASZ);
    for (const Elf64_Rela *next; (next = elf_next_relocation(&relocations));)
        if (next->r_offset == address)
            return (uint64_t)next->r_addend;
    return 0;
}
