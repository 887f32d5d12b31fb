// The facts of a Windows program or DLL.
#include <string.h>
#include <strings.h>

#include "base/path.h"
#include "formats/fatbin.h"
#include "formats/pe_tables.h"
#include "io/files.h"
#include "io/search.h"
#include "scan/device_code.h"
#include "scan/origin.h"
#include "tables/libraries.h"
#include "tables/tables.h"

static void read_imports(CodeScan *scan, const Pe *pe, const PeImports *imports)
{
    Binary *binary = scan->binary;
    SCRATCH(scratch, scan->arena);
    const PeImport *driver = NULL;
    EACH (import, imports) {
        const char *name = str_copy(scan->arena, import->library);
        PUSH(scan->arena, import->is_delayed ? &binary->needed_later : &binary->needed, name);
        binary->uses_gpu_library |= library_name(name).info != NULL;
        binary->vendors |= library_vendor(name);
        driver = !import->is_delayed && strcasecmp(name, "nvcuda.dll") == 0 ? import : driver;
    }
    Strings functions = driver ? pe_imported_functions(scratch, pe, driver) : (Strings){0};
    EACH (function, &functions)
        if (driver_symbol_level(*function).count)
            PUSH(scan->arena, &binary->driver_imports, str_copy(scan->arena, *function));
}

// The toolkit's DLLs end their "FileDescription" with their version. Their "FileVersion" is a
// constant.
static Version stated_version(Arena *arena, const Pe *pe, LibraryName name)
{
    const char *description = pe_version_text(arena, pe, "FileDescription");
    const char *word = description ? strstr(description, "Version ") : NULL;
    const char *text = word ? word + strlen("Version ") : pe_version_text(arena, pe, "FileVersion");
    Version version = text ? version_scan(text, NULL) : (Version){0};
    bool is_constant = version.part[0] == 6 && version.part[1] == 14;
    if (version.count < 2 || is_constant ||
        (name.version.count && name.version.part[0] != version.part[0]))
        return (Version){0};
    return version_cut(version, name.info->probe == PROBE_CUDA_VERSION ? 2 : 3);
}

// Some of cuDNN's parts state no version.
static Version cudnn_version_beside(Arena *arena, const Binary *binary, LibraryName name)
{
    const char *path = str_format(arena, "%s/cudnn64_%u.dll", path_folder(arena, binary->path),
                                  name.version.part[0]);
    Source file;
    Pe pe;
    if (!str_equal(name.info->name, "cudnn") ||
        outer_open(arena, arena, host_of(binary), path, &file) || pe_open(arena, file, &pe))
        return (Version){0};
    return stated_version(arena, &pe, name);
}

static LibraryIdentity identify(Arena *arena, const Binary *binary, const Pe *pe)
{
    SCRATCH(scratch, arena);
    LibraryName name = library_name(path_name(binary->path));
    name = name.info || !binary->soname ? name : library_name(binary->soname);
    if (!name.info || !pe->is_dll)
        return (LibraryIdentity){0};
    LibraryIdentity library = {name.info->name, name.info->title, .source = VERSION_FROM_SONAME};
    if (name.info->is_amd || str_equal(name.info->name, "driver"))
        return library;
    const Version versions[] = {
        [VERSION_FROM_SONAME] = name.version,
        [VERSION_FROM_COMPANION] = cudnn_version_beside(scratch, binary, name),
        [VERSION_FROM_BYTES] = stated_version(scratch, pe, name),
    };
    for (size_t source = 0; source < COUNT(versions); source++) {
        if (versions[source].count) {
            library.version = versions[source];
            library.source = (VersionSource)source;
        }
    }
    return library;
}

// Finds cudart's version getter: movl $constant, (%rcx); xor %eax, %eax; ret. The runtime is linked
// last, so the search starts at the end.
static Version runtime_constant(Arena *arena, const Pe *pe)
{
    enum { STEP = 512 * 1024 };
    static const Needle ending = NEEDLE("\0\0\x33\xC0\xC3");
    const PeSection *text = pe_section_named(pe, ".text");
    Version version = {0};
    for (uint64_t end = text ? text->bytes.size : 0; end && !version.count; end -= MIN(end, STEP)) {
        SCRATCH(scratch, arena);
        uint64_t start = end - MIN(end, STEP + 16);
        Source code = source_slice(text->bytes, start, end - start);
        Search search = search_begin(scratch, code, &ending, 1);
        while (search_next(&search)) {
            uint16_t words[2];
            if (source_read(code, search.found_at - sizeof words, sizeof words, words) &&
                words[0] == 0x01C7 && cuda_version_unpack(words[1]).count)
                version = cuda_version_unpack(words[1]);
        }
    }
    return version;
}

// Other libraries also ask the driver for its export tables, so that marker alone does not prove a
// static runtime.
static void find_static_runtime(CodeScan *scan, const Pe *pe)
{
    Binary *binary = scan->binary;
    if (str_equal(binary->library.name, "cudart"))
        return;
    if (scan->has_cudart_marker && scan->names_gpu_library && !scan->names_drivers_runtime)
        binary->static_cudart = runtime_constant(scan->arena, pe);
    if (scan->names_drivers_runtime)
        binary->static_cudart = (Version)V1(13); // the first release that uses that DLL
    binary->has_static_cudart = binary->static_cudart.count;
}

static void mark_device_links(CodeScan *scan, const Pe *pe)
{
    enum { MAX_LINKS = 64 };
    static const Needle wrapper = NEEDLE(FATBIN_LINKED_WRAPPER);
    const PeSection *wrappers = pe_section_named(pe, ".nvFatBi");
    if (!wrappers)
        return;
    SCRATCH(scratch, scan->arena);
    Search search = search_begin(scratch, wrappers->bytes, &wrapper, 1);
    for (int links = 0; links < MAX_LINKS && search_next(&search); links++) {
        uint64_t pointer;
        if (source_read(wrappers->bytes, search.found_at + wrapper.length, sizeof pointer,
                        &pointer))
            scan_mark_linked(scan, pe_bytes_at(pe, pointer - pe->base));
    }
}

static const Error *scan_sections(CodeScan *scan, const Pe *pe)
{
    // kpack moves the bundles to files of their own, and blanks most of their section.
    bool is_split = pe_section_named(pe, ".kpackrf") || pe_section_named(pe, ".rocm_kp");
    scan->binary->has_amd_code |= is_split || pe_section_named(pe, ".hip_fat");
    EACH (section, &pe->sections) {
        const char *name = section->name;
        if (str_equal(name, ".nv_fatb") || str_equal(name, "__nv_rel"))
            TRY(scan_fatbins(scan, name, section->bytes));
        else if (str_equal(name, ".hip_fat"))
            TRY(is_split ? NULL : scan_bundles(scan, name, section->bytes));
        else if (section->is_data && !str_equal(name, ".pdata"))
            TRY(scan_data(scan, name, section->bytes));
    }
    mark_device_links(scan, pe);
    return NULL;
}

const Error *read_windows_binary(CodeScan *scan, Source file)
{
    Arena *arena = scan->arena;
    Binary *binary = scan->binary;
    SCRATCH(scratch, arena);
    Pe pe;
    PeImports imports = {0};
    TRY(error_copy(arena, pe_open(scratch, file, &pe)));
    TRY(error_copy(arena, pe_imports(scratch, &pe, &imports)));
    binary->is_windows = true;
    binary->kind = pe.is_dll ? BINARY_SHARED_LIBRARY : BINARY_PROGRAM;
    binary->cpu = pe.cpu;
    binary->soname = pe.is_dll ? pe_export_name(arena, &pe) : NULL;
    binary->is_python_module = pe_exports_prefix(&pe, "PyInit_");
    binary->library = identify(arena, binary, &pe);
    read_imports(scan, &pe, &imports);
    TRY(scan_sections(scan, &pe));
    binary->uses_gpu_library |= scan->names_gpu_library;
    find_static_runtime(scan, &pe);
    return NULL;
}
