// Reads a file's facts from its bytes.
#include <limits.h>

#include "formats/elf_exports.h"
#include "formats/formats.h"
#include "io/files.h"
#include "io/search.h"
#include "scan/file_cache.h"
#include "scan/kernels.h"
#include "scan/origin.h"
#include "scan/readers.h"

const Error *binary_open(Arena *arena, Arena *owner, const Binary *binary, Source *bytes)
{
    return outer_open(arena, owner, host_of(binary), binary->path, bytes);
}

static const Error *open_elf(Arena *scratch, const Binary *binary, Elf *elf)
{
    Source bytes;
    TRY(binary_open(scratch, scratch, binary, &bytes));
    return elf_open(scratch, bytes, elf);
}

// The names of a file's libraries lie near its start, so a truncated file still has them.
static bool damaged_file_names_gpu_library(Arena *arena, Source bytes)
{
    enum { HEAD_BYTES = 4 << 20 };
    static const Needle names[] = {NEEDLE("libcuda"),        NEEDLE("libcublas"),
                                   NEEDLE("__cudaRegister"), NEEDLE("libtorch_cuda"),
                                   NEEDLE("libnccl.so"),     NEEDLE("libnvrtc.so")};
    Search search = search_begin(arena, source_slice(bytes, 0, MIN(bytes.size, HEAD_BYTES)), names,
                                 COUNT(names));
    return search_next(&search);
}

static const char *interpreter_of(Arena *arena, const Elf *elf)
{
    char path[PATH_MAX];
    const Elf64_Phdr *segment = elf_segment_of_type(elf, PT_INTERP);
    return segment && *source_peek_text(elf->source, segment->p_offset, path,
                                        MIN(segment->p_filesz, sizeof path - 1) + 1) == '/'
               ? str_copy(arena, path)
               : NULL;
}

static const Error *read_links_in(Arena *arena, Arena *scratch, CachedFile *file)
{
    Source bytes;
    Elf elf;
    TRY(binary_open(scratch, scratch, &file->binary, &bytes));
    file->binary.size = bytes.size;
    FileSignature signature = file_signature(scratch, bytes, false);
    if (signature.type != FILE_ELF)
        return error_new(scratch, ERROR_DAMAGED, "is %s",
                         signature.description ? signature.description : "not an ELF file");
    const Error *error = elf_open(scratch, bytes, &elf);
    file->damaged_file_names_gpu_library = error && damaged_file_names_gpu_library(scratch, bytes);
    file->is_foreign = error ? error->code == ERROR_UNSUPPORTED : elf_cpu(&elf) == CPU_NONE;
    if (error || file->is_foreign)
        return error ? error : error_new(scratch, ERROR_UNSUPPORTED, "is for another CPU");
    file->binary.cpu = elf_cpu(&elf);
    ElfDynamic dynamic;
    TRY(elf_dynamic_read_links(arena, &elf, &dynamic));
    file->links = (Links){dynamic.soname,
                          dynamic.rpath,
                          dynamic.runpath,
                          dynamic.needed,
                          elf_dynamic_tag(&dynamic, DT_FLAGS),
                          elf_dynamic_tag(&dynamic, DT_FLAGS_1)};
    file->binary.kind = host_elf_kind(&elf, &dynamic);
    file->binary.soname = file->links.soname;
    file->is_executable = elf.header.e_type == ET_EXEC || links_mark_a_program(&file->links);
    file->interpreter = interpreter_of(arena, &elf);
    file->has_fatbin =
        elf_section_named(&elf, ".nv_fatbin") || elf_section_named(&elf, ".hip_fatbin");
    return NULL;
}

static const Error *read_links(Arena *arena, CachedFile *file)
{
    SCRATCH(scratch, arena);
    return error_copy(arena, read_links_in(arena, scratch, file));
}

static const Error *read_symbols(Arena *arena, CachedFile *file)
{
    SCRATCH(scratch, arena);
    Elf elf;
    TRY(error_copy(arena, open_elf(scratch, &file->binary, &elf)));
    const ElfExports *exports = (const ElfExports *)file->earlier_symbols;
    if (!exports) {
        ElfExports *read = NEW(arena, ElfExports);
        TRY(elf_exports_read(arena, &elf, read));
        exports = read;
    }
    if (!file->is_adopted)
        TRY(binary_read_opened(arena, &elf, &exports->dynamic, &file->binary));
    file->symbols = &exports->symbols;
    return NULL;
}

static bool is_looked_up(Arena *arena, CachedFile *file, const Import *import)
{
    SCRATCH(scratch, arena);
    Elf elf;
    if (!file->relocated && !open_elf(scratch, &file->binary, &elf))
        file->relocated =
            elf_relocated_symbols(arena, &elf, &((const ElfExports *)file->symbols)->dynamic);
    return !file->relocated || file->relocated[import->place];
}

static const Compiler *read_compiler(Arena *arena, const Binary *binary)
{
    SCRATCH(scratch, arena);
    Compiler *compiler = NEW(arena, Compiler);
    Source bytes;
    return binary_open(scratch, scratch, binary, &bytes) || compiler_read(arena, bytes, compiler)
               ? NULL
               : compiler;
}

// A real driver is tens of megabytes. In the stub, cuInit does nothing but return 34.
static bool is_driver_stub(Arena *arena, const Binary *binary)
{
    enum { STUB_STATUS = 34, MAX_STUB_BYTES = 1 << 20, MAX_STUB_FUNCTION_BYTES = 32 };
    SCRATCH(scratch, arena);
    Elf elf;
    ElfDynamic dynamic;
    if (binary->size > MAX_STUB_BYTES || open_elf(scratch, binary, &elf) ||
        elf_dynamic_read(scratch, &elf, &dynamic))
        return false;
    Source code = elf_function_bytes(&elf, &dynamic, "cuInit");
    Constants constants = host_code_constants(scratch, binary->cpu, code);
    EACH (constant, &constants)
        if (*constant == STUB_STATUS && code.size <= MAX_STUB_FUNCTION_BYTES)
            return true;
    return false;
}

static Version version_after_text(Arena *arena, const Binary *binary, const char *text)
{
    SCRATCH(scratch, arena);
    Elf elf;
    return open_elf(scratch, binary, &elf) ? (Version){0} : text_version(scratch, &elf, text);
}

const FactReader bytes_reader = {
    read_links,     binary_read,        read_symbols,  is_looked_up,    read_compiler,
    is_driver_stub, version_after_text, find_a_kernel, name_kernels_of,
};
