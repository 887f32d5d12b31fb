#include "scan/device_code.h"

#include <string.h>

#include "base/budget.h"
#include "base/span.h"
#include "formats/bundle.h"
#include "formats/code_object.h"
#include "formats/cubin.h"
#include "formats/fatbin.h"
#include "formats/formats.h"
#include "formats/ptx.h"
#include "io/search.h"
#include "io/workers.h"
#include "tables/libraries.h"

// Counts entries and embedded sections, false starts included. The largest real file has 100,000.
enum { MAX_HEADERS = 4 << 20 };

enum { FATBIN_PADDING = 64, NAME_BYTES = 48, BUNDLE_ALIGNMENT = 4096 };

// Indexes of the needles. Those of the other GPU APIs begin at FOUND_API.
enum {
    FOUND_FATBIN,
    FOUND_ELF,
    FOUND_PTX,
    FOUND_CUDART,
    FOUND_LIBCU,
    FOUND_LIBN,
    FOUND_NVCC,
    FOUND_API
};

// A static cudart is recognised by "/cudart.shm.", and on Windows by "cuGetExportTable".
static const Needle linux_needles[] = {
    [FOUND_FATBIN] = NEEDLE(FATBIN_MAGIC), [FOUND_ELF] = NEEDLE("\177ELF"),
    [FOUND_PTX] = NEEDLE(".version"),      [FOUND_CUDART] = NEEDLE("/cudart.shm."),
    [FOUND_LIBCU] = NEEDLE("libcu"),       [FOUND_LIBN] = NEEDLE("libn"),
    [FOUND_NVCC] = NEEDLE("nvcc"),
};

// The first four have the same indexes as in linux_needles.
static const Needle windows_needles[] = {NEEDLE(FATBIN_MAGIC), NEEDLE("\177ELF"),
                                         NEEDLE(".version"), NEEDLE("cuGetExportTable"),
                                         NEEDLE(".dll")};

static const Error *check_limit(const CodeScan *scan)
{
    TRY(budget_error(scan->arena));
    if (scan->headers_read <= MAX_HEADERS)
        return NULL;
    return error_new(scan->arena, ERROR_LIMIT, "has more than %d pieces of device code",
                     MAX_HEADERS);
}

void scan_add_container(CodeScan *scan, const char *section, Container container)
{
    Arena *arena = scan->arena;
    size_t count = scan->binary->containers.count;
    const char *previous = count ? scan->binary->containers.items[count - 1].section : NULL;
    container.section = str_equal(previous, section) ? previous : str_copy(arena, section);
    container.member = scan->member;
    container.relocatable |= str_equal(section, "__nv_relfatbin") || str_equal(section, "__nv_rel");
    KEEP_IN(arena, &container.entries);
    PUSH(arena, &scan->binary->containers, container);
}

void scan_add_bare(CodeScan *scan, const char *section, Source bytes, CodeForm form)
{
    Entry entry = {form, false, bytes.start, bytes.size, bytes.size};
    scan_add_container(
        scan, section,
        (Container){bytes.start, bytes.size, .entries = {&entry, 1, 1}, .bare = true});
}

// On success `size` is how many bytes the container takes.
static const Error *take_fatbin(CodeScan *scan, const char *section, Source bytes, uint64_t *size)
{
    SCRATCH(scratch, scan->arena);
    Container container;
    const Error *error = fatbin_read(scratch, bytes, &container);
    scan->headers_read += container.entries.count + 1;
    if (error)
        return error_copy(scan->arena, error);
    scan_add_container(scan, section, container);
    *size = container.size;
    return NULL;
}

static const Error *take_bundle(CodeScan *scan, const char *section, Source bytes, uint64_t *size)
{
    SCRATCH(scratch, scan->arena);
    Container container;
    TRY(error_copy(scan->arena, bundle_read(scratch, bytes, &container)));
    scan->headers_read += container.entries.count + 1;
    if (container.entries.count)
        scan_add_container(scan, section, container);
    *size = container.size;
    return NULL;
}

Source scan_skip_zeros(Source bytes, size_t step)
{
    char block[BUNDLE_ALIGNMENT];
    for (size_t zeros = step; zeros == step; bytes = source_from(bytes, zeros)) {
        size_t length = MIN(bytes.size, step);
        if (!source_read(bytes, 0, length, block))
            break;
        for (zeros = 0; zeros < length && !block[zeros];)
            zeros++;
    }
    return bytes;
}

typedef const Error *Taker(CodeScan *scan, const char *section, Source bytes, uint64_t *size);

// Containers of one kind, with nothing but zeros between them.
static const Error *scan_packed(CodeScan *scan, const char *section, Source bytes, Taker *take,
                                size_t padding)
{
    uint64_t size = 0;
    while ((bytes = scan_skip_zeros(source_from(bytes, size), padding)).size) {
        wait_for_urgent_jobs();
        TRY(take(scan, section, bytes, &size));
        TRY(check_limit(scan));
    }
    return NULL;
}

const Error *scan_fatbins(CodeScan *scan, const char *section, Source bytes)
{
    return scan_packed(scan, section, bytes, take_fatbin, FATBIN_PADDING);
}

const Error *scan_bundles(CodeScan *scan, const char *section, Source bytes)
{
    return scan_packed(scan, section, bytes, take_bundle, BUNDLE_ALIGNMENT);
}

// The take_ functions below return how many bytes they took, or 0 for a false start.

static uint64_t take_cubin(CodeScan *scan, const char *section, Source bytes)
{
    if (!is_cubin(bytes))
        return 0;
    SCRATCH(scratch, scan->arena);
    Cubin cubin;
    bool whole = !cubin_open(scratch, bytes, &cubin) && cubin.elf.sections.count;
    scan->headers_read += 1 + (cubin.elf.header.e_shnum + cubin.elf.header.e_phnum) / 16U;
    scan->headers_read += (cubin.elf.sections.count + (whole ? 0 : cubin.elf.extent / 64)) / 16;
    if (!whole)
        return 0;
    scan_add_bare(scan, section, source_slice(bytes, 0, cubin.elf.extent),
                  (CodeForm){.target = cubin.target});
    return cubin.elf.extent;
}

static uint64_t take_code_object(CodeScan *scan, const char *section, Source bytes)
{
    SCRATCH(scratch, scan->arena);
    CodeObject object;
    bool whole = !code_object_open(scratch, bytes, &object) && object.elf.sections.count;
    scan->headers_read += 1 + (object.elf.header.e_shnum + object.elf.header.e_phnum) / 16U;
    if (!whole)
        return 0;
    scan_add_bare(scan, section, source_slice(bytes, 0, object.elf.extent),
                  (CodeForm){.target = object.target});
    return object.elf.extent;
}

static uint64_t take_ptx(CodeScan *scan, const char *section, Source bytes)
{
    // Text ends at a NUL or, where strings are packed without one, at the next piece of PTX.
    static const Needle ends[] = {NEEDLE("\0"), NEEDLE(".version ")};
    static const Needle kernel = NEEDLE(".entry");
    char head[256];
    CodeForm form;
    if (!ptx_read_header(source_peek_text(bytes, 0, head, sizeof head), &form))
        return 0;
    SCRATCH(scratch, scan->arena);
    Search search = search_begin(scratch, source_from(bytes, 1), ends, COUNT(ends));
    uint64_t size = search_next(&search) ? 1 + search.found_at : bytes.size;
    scan->headers_read += 16;
    scan_add_bare(scan, section, source_slice(bytes, 0, size), form);
    // PTX that has no kernel can only be linked to other code.
    search = search_begin(scratch, source_slice(bytes, 0, size), &kernel, 1);
    scan->binary->containers.items[scan->binary->containers.count - 1].relocatable =
        !search_next(&search);
    return size;
}

static void add_library_name(CodeScan *scan, const char *name)
{
    enum { MOST_NAMES = 64 };
    Strings *names = &scan->binary->named_libraries;
    if (!library_name(name).info)
        return;
    scan->names_gpu_library = true;
    if (names->count < MOST_NAMES && !strings_contain(names, name))
        PUSH(scan->arena, names, str_copy(scan->arena, name));
}

static void take_library_name(CodeScan *scan, Source bytes)
{
    char name[NAME_BYTES];
    source_peek_text(bytes, 0, name, sizeof name);
    name[strcspn(name, " \n")] = '\0';
    if (strstr(name, ".so"))
        add_library_name(scan, name);
}

// Notes a DLL that the file may open by name. The file's own name and those of its imports lie in
// the same data, and are skipped.
static void take_dll_name(CodeScan *scan, Source data, uint64_t ending_at)
{
    char text[NAME_BYTES + 1] = "";
    uint64_t end = ending_at + strlen(".dll");
    size_t length = MIN(end, NAME_BYTES), start = length;
    if (!source_read(data, end - length, length, text))
        return;
    while (start && text[start - 1] && strchr(LETTERS DIGITS "_-.", text[start - 1]))
        start--;
    const char *name = text + start;
    const Binary *binary = scan->binary;
    scan->headers_read += 1 + binary->needed.count / 64;
    scan->names_drivers_runtime |= str_equal(name, "nvcudart_hybrid64.dll");
    if (!binary->other_api)
        scan->binary->other_api = gpu_api_of_library(name);
    if (!str_equal(name, binary->soname) && !strings_contain(&binary->needed, name))
        add_library_name(scan, name);
}

// Whether the "nvcc" at this offset is a program's path or the start of a command, and not a word
// in a message.
static bool is_nvcc_command(Source data, uint64_t offset)
{
    char before[4] = "", text[sizeof "nvcc -"];
    size_t length = MIN(offset, sizeof before);
    source_read(data, offset - length, length, before + sizeof before - length);
    source_peek_text(data, offset, text, sizeof text);
    return memcmp(before, "bin/", sizeof before) == 0 ||
           (!before[3] && (str_equal(text, "nvcc") || str_equal(text, "nvcc -")));
}

static uint64_t take_found(CodeScan *scan, const char *section, Source bytes, size_t found)
{
    uint64_t size = 0;
    switch (found) {
    case FOUND_FATBIN:
        return take_fatbin(scan, section, bytes, &size) ? 0 : size;
    case FOUND_ELF:
        return (is_code_object(bytes) ? take_code_object : take_cubin)(scan, section, bytes);
    case FOUND_PTX:
        return take_ptx(scan, section, bytes);
    case FOUND_CUDART:
        scan->has_cudart_marker = true;
        return 0;
    case FOUND_LIBCU:
    case FOUND_LIBN:
        take_library_name(scan, bytes);
        return 0;
    default:
        if (!scan->binary->other_api)
            scan->binary->other_api = gpu_apis[found - FOUND_API].title;
        return 0;
    }
}

const Error *scan_data(CodeScan *scan, const char *section, Source bytes)
{
    SCRATCH(scratch, scan->arena);
    bool is_windows = scan->binary->is_windows;
    Needle needles[FOUND_API + GPU_API_COUNT];
    memcpy(needles, linux_needles, sizeof linux_needles);
    for (size_t i = 0; i < GPU_API_COUNT; i++)
        needles[FOUND_API + i] = (Needle){gpu_apis[i].text, strlen(gpu_apis[i].text)};
    Search search = is_windows
                        ? search_begin(scratch, bytes, windows_needles, COUNT(windows_needles))
                        : search_begin(scratch, bytes, needles, COUNT(needles));
    while (search_next(&search)) {
        uint64_t taken = 0;
        if (is_windows && search.found_needle > FOUND_CUDART)
            take_dll_name(scan, bytes, search.found_at);
        else if (search.found_needle == FOUND_NVCC)
            scan->binary->names_nvcc |= is_nvcc_command(bytes, search.found_at);
        else
            taken =
                take_found(scan, section, source_from(bytes, search.found_at), search.found_needle);
        search.position = MAX(search.position, search.found_at + taken);
        TRY(check_limit(scan));
    }
    return NULL;
}

void scan_mark_linked(CodeScan *scan, Source bytes)
{
    EACH (container, &scan->binary->containers)
        if (bytes.size && container->offset == bytes.start)
            container->device_linked = true;
}

// The output of a device link differs from other containers only in its registration wrapper.
static void mark_device_linked(CodeScan *scan, const Elf *elf, const ElfDynamic *dynamic)
{
    enum { MAX_LINKS = 64 };
    static const Needle wrapper = NEEDLE(FATBIN_LINKED_WRAPPER);
    SCRATCH(scratch, scan->arena);
    int links = 0;
    EACH (segment, &elf->segments) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (!(segment->p_flags & PF_W) && elf->header.e_type != ET_EXEC)
            continue; // elsewhere a pointer has to be relocated, so it lies in writable memory
        Search search = search_begin(scratch, elf_segment_bytes(elf, segment), &wrapper, 1);
        while (links < MAX_LINKS && search_next(&search)) {
            uint64_t pointer_at = segment->p_vaddr + search.found_at + wrapper.length;
            scan_mark_linked(scan, elf_bytes_at(elf, elf_pointer_at(elf, dynamic, pointer_at)));
            links++;
        }
    }
}

static bool has_relocatable(const Binary *binary)
{
    EACH (container, &binary->containers)
        if (container->relocatable && !container->bare)
            return true;
    return false;
}

// An object that awaits a device link has a section for each target, named after the target.
static const Error *take_unlinked_bundle(CodeScan *scan, const Elf *elf)
{
    SCRATCH(scratch, scan->arena);
    Container container = {.relocatable = true};
    EACH (section, &elf->sections) {
        CodeForm form = {0};
        Source bytes = section->bytes;
        if (!str_starts(section->name, BUNDLE_MAGIC) ||
            !bundle_id_target(section->name, &form.target))
            continue;
        container.offset = container.size ? container.offset : bytes.start;
        container.size += bytes.size;
        PUSH(scratch, &container.entries, {form, false, bytes.start, bytes.size, bytes.size});
    }
    scan->headers_read += container.entries.count;
    if (container.entries.count)
        scan_add_container(scan, BUNDLE_MAGIC, container);
    return check_limit(scan);
}

static bool is_for_unwinding(const char *section)
{
    return section && (str_starts(section, ".eh_frame") || str_equal(section, ".gcc_except_table"));
}

const Error *scan_host_elf(CodeScan *scan, const Elf *elf, const ElfDynamic *dynamic)
{
    SCRATCH(scratch, scan->arena);
    // kpack moves the bundles to files of their own, and blanks most of their section.
    bool is_split = elf_section_named(elf, ".rocm_kpack_ref") != NULL;
    scan->binary->has_amd_code |= is_split || elf_section_named(elf, ".hip_fatbin");
    if (elf->header.e_type == ET_REL)
        TRY(take_unlinked_bundle(scan, elf));
    ElfRegions regions = elf_data_regions(scratch, elf);
    EACH (region, &regions) {
        const char *section = region->section;
        if (str_equal(section, ".nv_fatbin") || str_equal(section, "__nv_relfatbin"))
            TRY(scan_fatbins(scan, section, region->bytes));
        else if (str_equal(section, ".hip_fatbin"))
            TRY(is_split ? NULL : scan_bundles(scan, section, region->bytes));
        else if (!is_for_unwinding(section) && !str_equal(section, OFFLOAD_SECTION))
            TRY(scan_data(scan, section, region->bytes));
    }
    if (!scan->member && elf->segments.count && has_relocatable(scan->binary))
        mark_device_linked(scan, elf, dynamic);
    return NULL;
}
