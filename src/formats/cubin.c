#include "formats/cubin.h"

#include <string.h>

#include "formats/ptx.h"

enum {
    MACHINE_CUDA = 190,
    NEWER_ABI = 8,
    OLDER_ABI_FLAG_ARCH_SPECIFIC = 0x800,
    NEWER_ABI_FLAG_ARCH_SPECIFIC = 0x8,
    NOTE_TOOLKIT = 2000,
    SYMBOL_IS_KERNEL = 0x10,
};

bool is_cubin(Source source)
{
    Elf64_Ehdr header;
    return source_read(source, 0, offsetof(Elf64_Ehdr, e_version), &header) &&
           memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == MACHINE_CUDA;
}

// .nv.compat is a list of four-byte records, some of which have a payload after them.
static bool compat_says_arch_specific(const Elf *elf)
{
    enum { FORMAT_SIZED = 4, ATTRIBUTE_ARCH_SPECIFIC = 9, MAX_RECORDS = 256 };
    struct {
        uint8_t format, attribute;
        uint16_t value;
    } record;
    const ElfSection *section = elf_section_named(elf, ".nv.compat");
    Source rest = section ? section->bytes : (Source){0};
    for (int i = 0; i < MAX_RECORDS && source_read(rest, 0, sizeof record, &record); i++) {
        if (record.attribute == ATTRIBUTE_ARCH_SPECIFIC)
            return record.value == 1;
        rest =
            source_from(rest, sizeof record + (record.format == FORMAT_SIZED ? record.value : 0));
    }
    return false;
}

// The note names the tool that wrote the cubin, and its options: the only trace of an `f`.
static void read_toolkit_note(Cubin *cubin)
{
    struct {
        uint32_t version, object_name, tool_name, banner, build_id, options;
    } offsets;
    const ElfSection *section = elf_section_named(&cubin->elf, ".note.nv.tkinfo");
    Source note = section ? elf_note(section->bytes, NOTE_TOOLKIT) : (Source){0};
    if (!source_read(note, 0, sizeof offsets, &offsets))
        return;
    Source strings = source_from(note, sizeof offsets);
    char text[512];
    cubin->toolkit =
        toolkit_of_banner(source_peek_text(strings, offsets.banner, text, sizeof text));
    const char *arch =
        strstr(source_peek_text(strings, offsets.options, text, sizeof text), "-arch sm_");
    Target named;
    if (arch && target_scan_arch(arch + strlen("-arch sm_"), &named) && !cubin->target.suffix)
        cubin->target.suffix = named.suffix;
}

const Error *cubin_open(Arena *arena, Source source, Cubin *cubin)
{
    *cubin = (Cubin){.target.kind = CODE_CUBIN};
    TRY(elf_open(arena, source, &cubin->elf));
    const Elf64_Ehdr *header = &cubin->elf.header;
    if (header->e_ident[EI_ABIVERSION] < NEWER_ABI) {
        cubin->target.arch = header->e_flags & 0xFF;
        cubin->target.suffix = header->e_flags & OLDER_ABI_FLAG_ARCH_SPECIFIC ? 'a' : 0;
        if (header->e_version > EV_CURRENT)
            cubin->toolkit = (Version)V2(header->e_version / 10, header->e_version % 10);
        return NULL;
    }
    cubin->target.arch = (header->e_flags >> 8) & 0xFF;
    if (header->e_flags & NEWER_ABI_FLAG_ARCH_SPECIFIC || compat_says_arch_specific(&cubin->elf))
        cubin->target.suffix = 'a';
    read_toolkit_note(cubin);
    return NULL;
}

Strings cubin_kernel_names(Arena *arena, const Cubin *cubin)
{
    Strings names = {0};
    ElfSymbols symbols = elf_static_symbols(arena, &cubin->elf);
    EACH (symbol, &symbols)
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_other & SYMBOL_IS_KERNEL)
            PUSH(arena, &names, elf_string(symbols.names, symbol->st_name));
    return names;
}
