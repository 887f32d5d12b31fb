// Reads the facts of one file.
#include <string.h>

#include "base/path.h"
#include "formats/code_object.h"
#include "formats/cubin.h"
#include "formats/formats.h"
#include "formats/ptx.h"
#include "io/search.h"
#include "scan/device_code.h"
#include "scan/kernels.h"
#include "scan/origin.h"
#include "scan/readers.h"
#include "tables/libraries.h"
#include "tables/tables.h"

enum { MAX_PTX_FILE_BYTES = 512 << 20 };

BinaryKind host_elf_kind(const Elf *elf, const ElfDynamic *dynamic)
{
    if (elf->header.e_type == ET_REL)
        return BINARY_OBJECT;
    return elf_is_program(elf, dynamic) ? BINARY_PROGRAM : BINARY_SHARED_LIBRARY;
}

static bool wants_executable_stack(const Elf *elf)
{
    const Elf64_Phdr *stack = elf_segment_of_type(elf, PT_GNU_STACK);
    return stack ? stack->p_flags & PF_X : elf_cpu(elf) == CPU_X86_64;
}

static void read_links(Arena *arena, const ElfDynamic *dynamic, Binary *binary)
{
    binary->soname = str_copy(arena, dynamic->soname);
    EACH (needed, &dynamic->needed) {
        PUSH(arena, &binary->needed, str_copy(arena, *needed));
        binary->uses_gpu_library |= library_name(*needed).info != NULL;
        binary->vendors |= library_vendor(*needed);
    }
    EACH (need, &dynamic->version_needs)
        if (!need->weak && str_starts(need->name, "GLIBC_"))
            binary->glibc =
                version_max(binary->glibc, version_parse(need->name + strlen("GLIBC_")));
}

static void read_imports(CodeScan *scan, const ElfSymbols *symbols, const ElfDynamic *dynamic)
{
    Binary *binary = scan->binary;
    EACH (symbol, symbols) {
        const char *name = elf_string(symbols->names, symbol->st_name);
        binary->is_python_module |=
            symbol->st_shndx != SHN_UNDEF && name[0] == 'P' && str_starts(name, "PyInit_");
        if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_WEAK)
            continue;
        bool is_gpu_function = library_of_function(name) != NULL;
        Vendors vendor = is_gpu_function || strspn(name, "_h") ? function_vendor(name) : 0;
        scan->called |= vendor;
        scan->registers_with_gomp |= name[0] == 'G' && str_starts(name, "GOMP_offload_register");
        binary->has_amd_code |= vendor && str_equal(name, "__hipRegisterFatBinary");
        binary->uses_gpu_library |=
            is_gpu_function || vendor || (scan->names_gpu_library && str_equal(name, "dlopen"));
        // libcuda has no symbol versions, so an import with a version is meant for some other
        // library.
        if (is_gpu_function && !elf_symbol_is_versioned(dynamic, symbol) &&
            driver_symbol_level(name).count)
            PUSH(scan->arena, &binary->driver_imports, str_copy(scan->arena, name));
    }
}

static const Error *open_host_elf(Arena *arena, Source bytes, Elf *elf, ElfDynamic *dynamic)
{
    TRY(elf_open(arena, bytes, elf));
    if (elf_cpu(elf) == CPU_NONE)
        return error_new(arena, ERROR_UNSUPPORTED,
                         "is an ELF file for machine type %u; gpuvet reads x86-64 and aarch64",
                         elf->header.e_machine);
    if (elf->header.e_type == ET_CORE)
        return error_new(arena, ERROR_NOT_A_BINARY, "is a core dump");
    if (!elf->sections.count && !elf->segments.count)
        return error_new(arena, ERROR_DAMAGED, "is damaged: it has no sections and no segments");
    return elf_dynamic_read(arena, elf, dynamic);
}

// NumPy's headers compile these texts into a module. NumPy 2's headers add "numpy._core", and such
// a module works with NumPy 1 and 2. The third text is from import_array(), whose failure stops the
// module's import.
static void read_numpy_use(Arena *arena, const Elf *elf, const ElfSymbols *symbols, Binary *binary)
{
    static const Needle needles[] = {NEEDLE("compiled against ABI version"), NEEDLE("numpy._core"),
                                     NEEDLE("multiarray failed to import")};
    bool takes_capsule = false;
    EACH (symbol, symbols)
        takes_capsule |=
            symbol->st_shndx == SHN_UNDEF &&
            str_equal(elf_string(symbols->names, symbol->st_name), "PyCapsule_GetPointer");
    const ElfSection *data = takes_capsule ? elf_section_named(elf, ".rodata") : NULL;
    if (!data)
        return;
    bool found[COUNT(needles)] = {0};
    Search search = search_begin(arena, data->bytes, needles, COUNT(needles));
    while (!(found[1] && found[2]) && search_next(&search))
        found[search.found_needle] = true;
    binary->needs_numpy_1 |= found[0] && !found[1];
    binary->imports_numpy |= found[2];
}

// Reads a whole ELF file, or one member of a static library.
static const Error *read_opened(CodeScan *scan, const Elf *elf, const ElfDynamic *dynamic)
{
    Binary *binary = scan->binary;
    SCRATCH(scratch, scan->arena);
    binary->cpu = elf_cpu(elf);
    if (!scan->member) {
        binary->kind = host_elf_kind(elf, dynamic);
        binary->wants_executable_stack =
            binary->kind != BINARY_OBJECT && wants_executable_stack(elf);
        binary->is_static_program =
            binary->kind == BINARY_PROGRAM && !elf_segment_of_type(elf, PT_INTERP);
        read_links(scan->arena, dynamic, binary);
        binary->library = identify_library(scan->arena, binary, elf, dynamic);
    }
    scan->has_cudart_marker = false;
    TRY(scan_host_elf(scan, elf, dynamic));
    ElfSymbols symbols =
        elf->header.e_type == ET_REL ? elf_static_symbols(scratch, elf) : dynamic->symbols;
    read_imports(scan, &symbols, dynamic);
    read_numpy_use(scratch, elf, &symbols, binary);
    const ElfSection *images = elf_section_named(elf, OFFLOAD_SECTION);
    if (images)
        TRY(scan_offload_images(scan, images->bytes, elf->header.e_type == ET_REL));
    binary->has_amd_code |= images && scan->called & VENDOR_AMD;
    if (scan->registers_with_gomp && !scan->member)
        mark_gcc_helpers(binary);
    // The shared libcudart has the marker too, and is not a static copy.
    if (scan->has_cudart_marker && (scan->member || !str_equal(binary->library.name, "cudart"))) {
        binary->has_static_cudart = true;
        binary->static_cudart = cudart_version(scratch, elf);
    }
    return NULL;
}

static const Error *read_host_elf(CodeScan *scan, Source bytes)
{
    SCRATCH(scratch, scan->arena);
    Elf elf = {0};
    ElfDynamic dynamic = {0};
    TRY(error_copy(scan->arena, open_host_elf(scratch, bytes, &elf, &dynamic)));
    return read_opened(scan, &elf, &dynamic);
}

static const Error *read_cubin(CodeScan *scan, Source bytes)
{
    SCRATCH(scratch, scan->arena);
    Cubin cubin;
    TRY(error_copy(scan->arena, cubin_open(scratch, bytes, &cubin)));
    scan_add_bare(scan, NULL, bytes, (CodeForm){.target = cubin.target});
    return NULL;
}

static const Error *read_code_object(CodeScan *scan, Source bytes)
{
    SCRATCH(scratch, scan->arena);
    CodeObject object;
    TRY(error_copy(scan->arena, code_object_open(scratch, bytes, &object)));
    scan_add_bare(scan, NULL, bytes, (CodeForm){.target = object.target});
    if (!scan->member)
        scan->binary->kind = BINARY_CODE_OBJECT;
    return NULL;
}

static const Error *read_elf(CodeScan *scan, Source bytes)
{
    if (is_code_object(bytes))
        return read_code_object(scan, bytes);
    if (!is_cubin(bytes))
        return read_host_elf(scan, bytes);
    if (!scan->member)
        scan->binary->kind = BINARY_CUBIN;
    return read_cubin(scan, bytes);
}

static const Error *read_static_library(CodeScan *scan, Source file)
{
    Arena *arena = scan->arena;
    ArMembers members = {0};
    TRY(ar_members(arena, file, &members));
    scan->binary->kind = BINARY_STATIC_LIBRARY;
    scan->binary->library = identify_library(arena, scan->binary, NULL, NULL);
    const Error *foreign = NULL;
    EACH (member, &members) {
        FileSignature signature = file_signature(arena, member->bytes, false);
        scan->member = member->name;
        if (signature.type == FILE_ELF)
            TRY(error_about(arena, member->name, read_elf(scan, member->bytes)));
        else if (signature.type == FILE_FATBIN)
            TRY(error_about(arena, member->name, scan_fatbins(scan, NULL, member->bytes)));
        else if (signature.type == FILE_BUNDLE)
            TRY(error_about(arena, member->name, scan_bundles(scan, NULL, member->bytes)));
        else if (signature.type == FILE_FOREIGN && !foreign)
            foreign =
                error_new(arena, ERROR_UNSUPPORTED,
                          "holds %s; gpuvet reads Linux binaries and DLLs", signature.description);
    }
    return scan->binary->cpu || scan->binary->containers.count ? NULL : foreign;
}

static const Error *read_ptx(CodeScan *scan, Source file)
{
    SCRATCH(scratch, scan->arena);
    if (file.size > MAX_PTX_FILE_BYTES)
        return error_new(scan->arena, ERROR_LIMIT, "is PTX of more than %d MiB",
                         MAX_PTX_FILE_BYTES >> 20);
    const char *text = source_load(scratch, file, 0, file.size);
    CodeForm form;
    if (!text || !ptx_read_header(text, &form) || !ptx_is_complete(text))
        return error_new(scan->arena, ERROR_DAMAGED, "is cut short: the PTX stops in a function");
    scan->binary->kind = BINARY_PTX;
    scan_add_bare(scan, NULL, file, form);
    Version toolkit = version_cut(toolkit_of_banner(text), 2);
    if (toolkit.count)
        PUSH(scan->arena, &scan->binary->toolkits, toolkit);
    return NULL;
}

static const Error *read_by_type(CodeScan *scan, Source file, bool may_be_ptx)
{
    Arena *arena = scan->arena;
    FileSignature signature = file_signature(arena, file, may_be_ptx);
    switch (signature.type) {
    case FILE_ELF:
        return read_elf(scan, file);
    case FILE_PE:
        return read_windows_binary(scan, file);
    case FILE_AR:
        return read_static_library(scan, file);
    case FILE_FATBIN:
        scan->binary->kind = BINARY_FATBIN;
        return scan_fatbins(scan, NULL, file);
    case FILE_BUNDLE:
        scan->binary->kind = BINARY_BUNDLE;
        return scan_bundles(scan, NULL, file);
    case FILE_PTX:
        return read_ptx(scan, file);
    case FILE_FOREIGN:
        return error_new(arena, ERROR_UNSUPPORTED, "is %s; gpuvet reads Linux binaries and DLLs",
                         signature.description);
    case FILE_BROKEN:
        return error_new(arena, ERROR_DAMAGED, "is %s", signature.description);
    case FILE_LINKER_SCRIPT:
        return error_new(arena, ERROR_NOT_A_BINARY, "is a linker script, not the library itself");
    default:
        return error_new(
            arena, ERROR_UNKNOWN_KIND,
            "is not an ELF file, DLL, static library, fatbin, cubin, PTX or offload bundle");
    }
}

// The strongest evidence decides: a ROCm build may hold stray PTX, or call a function named like
// CUDA's.
static Vendors vendors_of(const CodeScan *scan)
{
    const Binary *binary = scan->binary;
    Vendors sure = binary->vendors, bare = 0;
    EACH (container, &binary->containers)
        *(container->bare ? &bare : &sure) |= container_vendor(container);
    sure |=
        (binary->has_static_cudart ? VENDOR_NVIDIA : 0) | (binary->has_amd_code ? VENDOR_AMD : 0);
    if (binary->library.name)
        sure |= library_vendor(binary->soname ? binary->soname : path_name(binary->path)) |
                (binary->is_windows ? library_vendor(path_name(binary->path)) : 0);
    return sure ? sure : scan->called ? scan->called : bare;
}

static const Error *finish(const CodeScan *scan, Source file, const Error *error)
{
    Arena *arena = scan->arena;
    Binary *binary = scan->binary;
    binary->size = file.size;
    if (!error) {
        binary->vendors = vendors_of(scan);
        find_kernel_files(arena, binary);
        binary->code_sets = code_sets_of(arena, binary);
        sample_toolkits(arena, file, binary);
        if (binary->static_cudart.count == 1) // the binary's cubins give the minor version
            binary->static_cudart = version_max(binary->static_cudart, binary_toolkit(binary));
    }
    TRY(source_failure(arena, file));
    return error;
}

const Error *binary_read(Arena *arena, bool may_be_ptx, Binary *binary)
{
    SCRATCH(scratch, arena);
    Source file;
    TRY(binary_open(arena, scratch, binary, &file));
    CodeScan scan = {.arena = arena, .binary = binary};
    return finish(&scan, file, read_by_type(&scan, file, may_be_ptx));
}

const Error *binary_read_opened(Arena *arena, const Elf *elf, const ElfDynamic *dynamic,
                                Binary *binary)
{
    CodeScan scan = {.arena = arena, .binary = binary};
    return finish(&scan, elf->source, read_opened(&scan, elf, dynamic));
}
