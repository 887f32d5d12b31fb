#include "formats/elf.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_SECTIONS = 1 << 20, MAX_NAME_SHARING = 64 };

// Records that the headers name this range.
static const Error *claim(Arena *arena, Elf *elf, uint64_t offset, uint64_t size, const char *what)
{
    if (size == 0)
        return NULL;
    if (!source_holds(elf->source, offset, size))
        return error_new(arena, ERROR_DAMAGED,
                         "is cut short: %s ends at byte %" PRIu64 ", but there are only %" PRIu64,
                         what, offset + size, elf->source.size);
    elf->extent = MAX(elf->extent, offset + size);
    return NULL;
}

static const Error *malformed(Arena *arena, const char *what)
{
    return error_new(arena, ERROR_DAMAGED, "is damaged: its %s is malformed", what);
}

static const Error *read_header(Arena *arena, Elf *elf)
{
    const unsigned char *ident = elf->header.e_ident;
    TRY(claim(arena, elf, 0, sizeof elf->header, "the ELF header"));
    if (!source_read(elf->source, 0, sizeof elf->header, &elf->header) ||
        memcmp(ident, ELFMAG, SELFMAG) != 0)
        return malformed(arena, "ELF header");
    if (ident[EI_CLASS] == ELFCLASS32 || ident[EI_DATA] == ELFDATA2MSB)
        return error_new(arena, ERROR_UNSUPPORTED,
                         "is a %s ELF file; gpuvet reads those for x86-64 and aarch64",
                         ident[EI_CLASS] == ELFCLASS32 ? "32-bit" : "big-endian");
    if (ident[EI_CLASS] != ELFCLASS64 || ident[EI_DATA] != ELFDATA2LSB)
        return malformed(arena, "ELF header");
    return NULL;
}

static const Error *read_segments(Arena *arena, Elf *elf)
{
    size_t count = elf->header.e_phnum, size = count * sizeof(Elf64_Phdr);
    if (count == 0)
        return NULL;
    TRY(claim(arena, elf, elf->header.e_phoff, size, "the program header table"));
    elf->segments.items = source_load(arena, elf->source, elf->header.e_phoff, size);
    if (!elf->segments.items || elf->header.e_phentsize != sizeof(Elf64_Phdr))
        return malformed(arena, "program header table");
    elf->segments.count = count;
    EACH (segment, &elf->segments)
        if (segment->p_type == PT_LOAD || segment->p_type == PT_DYNAMIC)
            TRY(claim(arena, elf, segment->p_offset, segment->p_filesz, "a segment"));
    return NULL;
}

// Cubins have section types of their own, some of which have a size and no bytes.
static bool has_bytes(const Elf64_Shdr *header)
{
    return header->sh_type != SHT_NULL && header->sh_type != SHT_NOBITS &&
           header->sh_type < SHT_LOPROC;
}

static const Error *add_sections(Arena *arena, Elf *elf, const Elf64_Shdr *headers, size_t count,
                                 size_t names_index)
{
    ElfStrings names = {0};
    uint64_t total = 0;
    if (names_index != SHN_UNDEF && names_index < count) {
        const Elf64_Shdr *table = &headers[names_index];
        names =
            elf_load_strings(arena, source_slice(elf->source, table->sh_offset, table->sh_size));
        elf->extent = MAX(elf->extent, names.size ? table->sh_offset + names.size : 0);
    }
    elf->sections.items = NEW_ARRAY(arena, ElfSection, count);
    for (const Elf64_Shdr *header = headers; header < headers + count; header++) {
        if (has_bytes(header))
            TRY(claim(arena, elf, header->sh_offset, header->sh_size, "a section"));
        if (!elf_name_fits(names, header->sh_name, &total))
            return elf_names_overlap(arena);
        elf->sections.items[elf->sections.count++] =
            (ElfSection){elf_string(names, header->sh_name), *header,
                         source_slice(elf->source, header->sh_offset, header->sh_size)};
    }
    return NULL;
}

static const Error *read_sections(Arena *arena, Elf *elf)
{
    const Elf64_Ehdr *header = &elf->header;
    if (header->e_shoff == 0 || (header->e_shnum == 0 && header->e_shentsize == 0))
        return NULL;
    Elf64_Shdr first; // holds the figures that are too large for the ELF header
    TRY(claim(arena, elf, header->e_shoff, sizeof first, "the section table"));
    if (header->e_shentsize != sizeof first ||
        !source_read(elf->source, header->e_shoff, sizeof first, &first))
        return malformed(arena, "section table");
    uint64_t count = header->e_shnum ? header->e_shnum : first.sh_size;
    if (count > MAX_SECTIONS)
        return error_new(arena, ERROR_LIMIT, "has more than %d sections", MAX_SECTIONS);
    TRY(claim(arena, elf, header->e_shoff, count * sizeof first, "the section table"));
    const Elf64_Shdr *headers =
        source_load(arena, elf->source, header->e_shoff, count * sizeof first);
    if (!headers)
        return malformed(arena, "section table");
    return add_sections(arena, elf, headers, count,
                        header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx);
}

// Whether sections or segments overlap so much that a small file's bytes would be searched a
// million times.
static bool overlaps_much(const Elf *elf)
{
    uint64_t in_sections = 0, in_segments = 0;
    EACH (section, &elf->sections)
        if (section->header.sh_type == SHT_PROGBITS && section->header.sh_flags & SHF_ALLOC)
            in_sections += section->bytes.size;
    EACH (segment, &elf->segments)
        if (segment->p_type == PT_LOAD || segment->p_type == PT_NOTE)
            in_segments += elf_segment_bytes(elf, segment).size;
    return MAX(in_sections, in_segments) / 4 > elf->source.size;
}

const Error *elf_open(Arena *arena, Source source, Elf *elf)
{
    *elf = (Elf){.source = source};
    TRY(read_header(arena, elf));
    TRY(read_segments(arena, elf));
    TRY(read_sections(arena, elf));
    return overlaps_much(elf) ? malformed(arena, "layout") : NULL;
}

const ElfSection *elf_section_named(const Elf *elf, const char *name)
{
    EACH (section, &elf->sections)
        if (str_equal(section->name, name))
            return section;
    return NULL;
}

const ElfSection *elf_section_of_type(const Elf *elf, uint32_t type)
{
    EACH (section, &elf->sections)
        if (section->header.sh_type == type)
            return section;
    return NULL;
}

const Elf64_Phdr *elf_segment_of_type(const Elf *elf, uint32_t type)
{
    EACH (segment, &elf->segments)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

Source elf_segment_bytes(const Elf *elf, const Elf64_Phdr *segment)
{
    return source_slice(elf->source, segment->p_offset, segment->p_filesz);
}

// Whole pages are mapped, and patchelf leaves tables that run on past a segment's stated end.
static Source mapped_bytes(const Elf *elf, const Elf64_Phdr *segment)
{
    uint64_t size = segment->p_filesz;
    if (segment->p_memsz == size)
        size += -(segment->p_vaddr + size) % ELF_PAGE_BYTES;
    Source rest = source_from(elf->source, segment->p_offset);
    return source_slice(rest, 0, MIN(size, rest.size));
}

// A table may also run on into the next segment, if that continues this one in the file and in
// memory. The symbols of the ptxas in Triton 2.0 and 2.1 do.
static Source with_adjoining_segments(const Elf *elf, const Elf64_Phdr *first)
{
    uint64_t size = mapped_bytes(elf, first).size;
    const Elf64_Phdr *end = elf->segments.items + elf->segments.count;
    for (const Elf64_Phdr *next = first + 1; next < end; next++)
        if (next->p_type == PT_LOAD && next->p_vaddr == first->p_vaddr + size &&
            next->p_offset == first->p_offset + size)
            size += mapped_bytes(elf, next).size;
    return source_slice(elf->source, first->p_offset, size);
}

Source elf_bytes_at(const Elf *elf, uint64_t address)
{
    Source found = source_slice(elf->source, 0, 0);
    EACH (segment, &elf->segments) {
        if (segment->p_type != PT_LOAD || address < segment->p_vaddr)
            continue;
        Source bytes = source_from(mapped_bytes(elf, segment), address - segment->p_vaddr);
        if (address - segment->p_vaddr < segment->p_filesz)
            return source_from(with_adjoining_segments(elf, segment), address - segment->p_vaddr);
        found = bytes.size ? bytes : found;
    }
    return found;
}

static ElfRegions regions_of(Arena *arena, const Elf *elf, bool code)
{
    ElfRegions regions = {0};
    EACH (section, &elf->sections) {
        uint64_t flags = section->header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR);
        if (section->header.sh_type == SHT_PROGBITS &&
            flags == (SHF_ALLOC | (code ? SHF_EXECINSTR : 0)))
            PUSH(arena, &regions, {section->name, section->bytes});
    }
    if (regions.count)
        return regions;
    EACH (segment, &elf->segments)
        if (segment->p_type == PT_LOAD && (!code || segment->p_flags & PF_X))
            PUSH(arena, &regions, {NULL, elf_segment_bytes(elf, segment)});
    return regions;
}

ElfRegions elf_code_regions(Arena *arena, const Elf *elf)
{
    return regions_of(arena, elf, true);
}

ElfRegions elf_data_regions(Arena *arena, const Elf *elf)
{
    return regions_of(arena, elf, false);
}

ElfStrings elf_load_strings(Arena *arena, Source bytes)
{
    const char *chars =
        bytes.size <= ELF_MAX_TABLE_BYTES ? source_load(arena, bytes, 0, bytes.size) : NULL;
    return (ElfStrings){chars, chars ? bytes.size : 0};
}

const char *elf_string(ElfStrings strings, uint64_t offset)
{
    return offset < strings.size ? strings.chars + offset : "";
}

// Short names are not counted, since any number of sections may be called ".text".
bool elf_name_fits(ElfStrings strings, uint64_t offset, uint64_t *total)
{
    enum { SHORT_NAME = 256 };
    size_t length = strlen(elf_string(strings, offset));
    *total += length > SHORT_NAME ? length : 0;
    return *total <= MAX_NAME_SHARING * strings.size;
}

// If every stretch of the table has a NUL, no name is longer than two stretches. This saves
// visiting every name.
static bool has_only_short_names(const ElfSymbols *symbols)
{
    ElfStrings names = symbols->names;
    size_t stretch = MAX_NAME_SHARING / 2 * names.size / (symbols->count + 1);
    for (size_t at = 0; stretch && at + stretch <= names.size; at += stretch)
        if (!memchr(names.chars + at, '\0', stretch))
            return false;
    return stretch;
}

bool elf_symbol_names_fit(const ElfSymbols *symbols)
{
    if (has_only_short_names(symbols))
        return true;
    uint64_t total = 0;
    EACH (symbol, symbols)
        if (!elf_name_fits(symbols->names, symbol->st_name, &total))
            return false;
    return true;
}

const Error *elf_names_overlap(Arena *arena)
{
    return error_new(arena, ERROR_LIMIT, "has names that add up to more than %d times their table",
                     MAX_NAME_SHARING);
}

ElfSymbols elf_static_symbols(Arena *arena, const Elf *elf)
{
    const ElfSection *table = elf_section_of_type(elf, SHT_SYMTAB);
    if (!table || table->header.sh_link >= elf->sections.count ||
        table->bytes.size > ELF_MAX_TABLE_BYTES)
        return (ElfSymbols){0};
    const Elf64_Sym *items = source_load(arena, table->bytes, 0, table->bytes.size);
    ElfSymbols symbols = {
        items, items ? table->bytes.size / sizeof *items : 0,
        elf_load_strings(arena, elf->sections.items[table->header.sh_link].bytes)};
    return elf_symbol_names_fit(&symbols) ? symbols : (ElfSymbols){0};
}

static uint64_t pad_to_four(uint64_t size)
{
    return (size + 3) & ~(uint64_t)3;
}

Source elf_note(Source notes, uint32_t type)
{
    Elf64_Nhdr note;
    while (source_read(notes, 0, sizeof note, &note) && note.n_namesz) {
        uint64_t description_at = sizeof note + pad_to_four(note.n_namesz);
        if (note.n_type == type)
            return source_slice(notes, description_at, note.n_descsz);
        notes = source_from(notes, description_at + pad_to_four(note.n_descsz));
    }
    return source_slice(notes, 0, 0);
}
