// The faults in a host file's headers for which glibc refuses it, or crashes while mapping it.
#include <string.h>

#include "formats/elf.h"

enum { HIGHEST_GNU_ABI = 3 };

static const uint64_t max_mapped_bytes = (uint64_t)1 << 40;

static const Error *damaged(Arena *arena, const char *why)
{
    return error_new(arena, ERROR_DAMAGED, "is damaged: %s", why);
}

static bool is_ever_loaded(const Elf *elf)
{
    const Elf64_Ehdr *header = &elf->header;
    return (header->e_machine == EM_X86_64 || header->e_machine == EM_AARCH64) &&
           (header->e_type != ET_REL || elf->segments.count) && header->e_type != ET_CORE;
}

// A file from `objcopy --only-keep-debug` keeps the headers of its code, but not the bytes.
static bool is_debug_information(const Elf *elf)
{
    const ElfSection *code = elf_section_named(elf, ".text");
    const ElfSection *tags = elf_section_named(elf, ".dynamic");
    return (code && code->header.sh_type == SHT_NOBITS) ||
           (tags && tags->header.sh_type == SHT_NOBITS);
}

static uint64_t page_start(uint64_t address)
{
    return address / ELF_PAGE_BYTES * ELF_PAGE_BYTES;
}

static uint64_t page_end(uint64_t address)
{
    return page_start(address + ELF_PAGE_BYTES - 1);
}

static bool hides(const Elf64_Phdr *later, const Elf64_Phdr *earlier)
{
    return later->p_vaddr - later->p_offset != earlier->p_vaddr - earlier->p_offset &&
           later->p_vaddr < earlier->p_vaddr + earlier->p_filesz &&
           earlier->p_vaddr < later->p_vaddr + later->p_filesz;
}

// The loader reserves the addresses from the first segment to the last, and maps each into them.
static const Error *check_mapping(Arena *arena, const Elf *elf, uint64_t *start, uint64_t *end)
{
    const Elf64_Phdr *first = elf_segment_of_type(elf, PT_LOAD), *last = first;
    if (!first)
        return damaged(arena, "it has no segment to load");
    EACH (segment, &elf->segments)
        if (segment->p_type == PT_LOAD)
            last = segment;
    *start = page_start(first->p_vaddr);
    *end = page_end(last->p_vaddr + last->p_memsz);
    if (*end <= *start || *end - *start > max_mapped_bytes)
        return damaged(arena, "its segments cannot be mapped");
    if (last != first && page_start(last->p_vaddr) < page_end(first->p_vaddr + first->p_filesz))
        return damaged(arena, "its segments overlap");
    EACH (segment, &elf->segments) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (hides(segment, first) || hides(last, segment))
            return damaged(arena, "its segments overlap");
        if ((segment->p_vaddr - segment->p_offset) % ELF_PAGE_BYTES)
            return damaged(arena, "a segment's address and offset are not page-aligned");
        if (segment->p_vaddr < *start || segment->p_vaddr > *end ||
            MAX(segment->p_filesz, segment->p_memsz) > *end - segment->p_vaddr)
            return damaged(arena, "a segment lies outside the others' addresses");
    }
    return NULL;
}

static const Error *check_other_segments(Arena *arena, const Elf *elf, uint64_t start, uint64_t end)
{
    const Elf64_Phdr *tags = NULL;
    EACH (segment, &elf->segments) {
        if (segment->p_type == PT_DYNAMIC && tags)
            return damaged(arena, "it has two dynamic sections");
        tags = segment->p_type == PT_DYNAMIC ? segment : tags;
        bool is_used = segment->p_type == PT_GNU_RELRO && segment->p_memsz;
        if (is_used && (segment->p_vaddr < start || segment->p_vaddr > end ||
                        segment->p_memsz >= end - segment->p_vaddr + ELF_PAGE_BYTES))
            return damaged(arena, "what it protects after relocation is not mapped");
    }
    if (tags && (!tags->p_filesz || !elf_bytes_at(elf, tags->p_vaddr).size))
        return damaged(arena, "its dynamic section is empty or is not mapped");
    return NULL;
}

const Error *elf_check_layout(Arena *arena, const Elf *elf)
{
    uint64_t start = 0, end = 0;
    if (!is_ever_loaded(elf))
        return NULL;
    if (elf->header.e_type != ET_DYN && elf->header.e_type != ET_EXEC)
        return damaged(arena, "its ELF type is not that of a library, program or object");
    if (is_debug_information(elf))
        return error_new(arena, ERROR_NOT_A_BINARY, "holds only debug information");
    if (elf->header.e_type == ET_EXEC && !elf_segment_of_type(elf, PT_DYNAMIC))
        return NULL; // it may be a kernel or firmware, which have other rules
    TRY(check_mapping(arena, elf, &start, &end));
    if (elf->header.e_type == ET_EXEC && start == 0)
        return damaged(arena, "it is laid out as a library, but marked as a program");
    return check_other_segments(arena, elf, start, end);
}

static const Error *check_identity(Arena *arena, const Elf64_Ehdr *header)
{
    static const char *const systems[] = {[ELFOSABI_NETBSD] = "NetBSD",
                                          [ELFOSABI_SOLARIS] = "Solaris",
                                          [ELFOSABI_FREEBSD] = "FreeBSD",
                                          [ELFOSABI_OPENBSD] = "OpenBSD"};
    static const char padding[EI_NIDENT - EI_PAD];
    const unsigned char *ident = header->e_ident;
    unsigned abi = ident[EI_OSABI];
    if (abi < COUNT(systems) && systems[abi])
        return error_new(arena, ERROR_UNSUPPORTED, "is a library for %s", systems[abi]);
    if ((abi != ELFOSABI_SYSV && abi != ELFOSABI_GNU) ||
        ident[EI_ABIVERSION] > (abi == ELFOSABI_GNU ? HIGHEST_GNU_ABI : 0))
        return damaged(arena, "its ELF header names an ABI that is not Linux's");
    if (ident[EI_VERSION] != EV_CURRENT || header->e_version != EV_CURRENT ||
        memcmp(ident + EI_PAD, padding, sizeof padding) != 0)
        return damaged(arena, "its ELF header is malformed");
    return NULL;
}

static bool is_mapped_with(const Elf *elf, uint64_t address, uint32_t permission)
{
    EACH (segment, &elf->segments)
        if (segment->p_type == PT_LOAD && address >= page_start(segment->p_vaddr) &&
            address < page_end(segment->p_vaddr + segment->p_memsz) &&
            segment->p_flags & permission)
            return true;
    return false;
}

const Error *elf_check_startup(Arena *arena, const Elf *elf, ElfStartup startup)
{
    if (!is_ever_loaded(elf))
        return NULL;
    if ((startup.init && !is_mapped_with(elf, startup.init, PF_X)) ||
        (startup.plt_table && !is_mapped_with(elf, startup.plt_table, PF_W)))
        return damaged(arena, "its start-up code or its table of addresses is not mapped for use");
    if (elf->header.e_type == ET_DYN && !startup.has_tags)
        return damaged(arena, "it has no dynamic section");
    // The kernel, which loads programs, does not look at these.
    return startup.is_program ? NULL : check_identity(arena, &elf->header);
}
