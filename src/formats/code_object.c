#include "formats/code_object.h"

#include <string.h>

#include "formats/elf_dynamic.h"
#include "tables/amd_archs.h"

enum {
    MACHINE_AMDGPU = 224,
    OS_HSA = 64, // the others are for graphics shaders
    FIRST_ABI_WITH_MODES = 2,
    XNACK_SHIFT = 8,
    SRAMECC_SHIFT = 10,
    SYMBOL_OLD_KERNEL = 10,
    MAX_NAME_BYTES = 512 << 20, // of all kernels; symbols can share one long name
};

#define DESCRIPTOR_ENDING ".kd"

bool is_code_object(Source source)
{
    Elf64_Ehdr header;
    return source_read(source, 0, offsetof(Elf64_Ehdr, e_version), &header) &&
           memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == MACHINE_AMDGPU &&
           header.e_ident[EI_OSABI] == OS_HSA;
}

static uint8_t mode_at(uint32_t flags, unsigned shift)
{
    static const uint8_t modes[] = {MODE_ANY, MODE_ANY, MODE_OFF, MODE_ON};
    return modes[flags >> shift & 3];
}

const Error *code_object_open(Arena *arena, Source source, CodeObject *object)
{
    TRY(elf_open(arena, source, &object->elf));
    uint32_t flags = object->elf.header.e_flags;
    object->target = (Target){CODE_GFX, amd_arch_of_elf(flags & 0xFF)};
    if (object->elf.header.e_ident[EI_ABIVERSION] >= FIRST_ABI_WITH_MODES &&
        object->target.arch != ARCH_AMD)
        object->target.modes = (Modes){mode_at(flags, SRAMECC_SHIFT), mode_at(flags, XNACK_SHIFT)};
    return NULL;
}

// A kernel is told from a device function by its descriptor, a symbol named NAME.kd.
Strings code_object_kernel_names(Arena *arena, const CodeObject *object)
{
    Strings names = {0};
    ElfSymbols symbols = elf_static_symbols(arena, &object->elf);
    ElfDynamic dynamic;
    if (!symbols.count && !elf_dynamic_read(arena, &object->elf, &dynamic))
        symbols = dynamic.symbols;
    size_t bytes = 0;
    for (size_t i = 0; i < symbols.count && bytes < MAX_NAME_BYTES; i++) {
        const Elf64_Sym *symbol = &symbols.items[i];
        const char *name = elf_string(symbols.names, symbol->st_name);
        bytes += strlen(name);
        if (ELF64_ST_TYPE(symbol->st_info) == SYMBOL_OLD_KERNEL)
            PUSH(arena, &names, name);
        else if (symbol->st_shndx != SHN_UNDEF && str_ends(name, DESCRIPTOR_ENDING))
            PUSH(arena, &names, str_slice(arena, name, strlen(name) - strlen(DESCRIPTOR_ENDING)));
    }
    return names;
}
