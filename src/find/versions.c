#include "find/versions.h"

#include "base/path.h"
#include "formats/formats.h"
#include "formats/ptx.h"
#include "io/search.h"
#include "scan/readers.h"
#include "tables/components.h"
#include "tables/libraries.h"

#define FROM_RECORD "package record"

// A header is read twice at most: first only its top, where versions are, since cuda.h is a
// megabyte.
static const size_t header_reads[] = {16 * 1024, 1024 * 1024};

static bool open_inner(Finder *finder, Arena *scratch, const char *path, Source *bytes)
{
    const char *outer = host_outer_path(scratch, finder->host, path);
    return outer && !source_open(scratch, scratch, outer, bytes);
}

static void set_version(Install *install, Version version, const char *from)
{
    install->version = version_cut(version, install->component == COMPONENT_CUDA ? 2 : 3);
    install->version_from = version.count ? from : NULL;
}

static void set_version_from_bytes(Finder *finder, Install *install, const CachedFile *file)
{
    SCRATCH(scratch, finder->arena);
    Source bytes;
    Elf elf;
    ElfDynamic dynamic;
    if (source_open(scratch, scratch, file->binary.path, &bytes) ||
        elf_open(scratch, bytes, &elf) || elf_dynamic_read(scratch, &elf, &dynamic))
        return;
    LibraryIdentity identity = identify_library(scratch, &file->binary, &elf, &dynamic);
    // CUPTI's file is named for a year, and libcudart.so.11.0 serves every CUDA 11.
    if (identity.source == VERSION_FROM_BYTES || identity.source == VERSION_FROM_COMPANION)
        set_version(install, identity.version, version_source_name(VERSION_FROM_BYTES));
}

// The digits of a soname that are sure to begin the version.
static Version soname_version(Component component, LibraryName name)
{
    if (component == COMPONENT_DRIVER)
        return (Version){0};
    return component == COMPONENT_CUPTI ? name.version : cuda_series(name.version);
}

void read_library_facts(Finder *finder, Install *install, const CachedFile *file)
{
    Component component = install->component;
    const char *real_name = path_name(finder_resolve(finder, install->library));
    LibraryName name = library_name(file->links.soname ? file->links.soname : real_name);
    Version leading = soname_version(component, name), whole = library_name(real_name).version;
    // A driver's version may have two parts, as 570.26 does, but the libcuda.so.1.1 of WSL and
    // Jetson gives none.
    bool is_whole = component == COMPONENT_DRIVER ? whole.part[0] >= 100 : whole.count >= 3;
    const Record *record =
        origin_record(origin_of(finder, install->prefix), component, version_cut(leading, 1));
    // Up to CUDA 10.0, a maths library's file had the toolkit's build number, which the library
    // does not report.
    if (name.version.count == 2 && !component_info(component)->has_cuda_version)
        set_version(install, name.version, version_source_name(VERSION_FROM_SONAME));
    else if (is_whole && version_compare_shared(whole, leading) == 0)
        set_version(install, whole, version_source_name(VERSION_FROM_FILE_NAME));
    else if (record)
        set_version(install, record->version, FROM_RECORD);
    else
        set_version_from_bytes(finder, install, file);
    if (!install->version.count)
        set_version(install, leading, version_source_name(VERSION_FROM_SONAME));
    if (component != COMPONENT_DRIVER)
        install->dependencies = read_cuda_dependencies(finder->linker, install->library,
                                                       record ? record->cuda : (Version){0});
}

// Searches from the end, since nvcc's banner follows twenty megabytes of code.
static Version nvcc_banner_version(Finder *finder, const char *path)
{
    enum { STEP = 1 << 20, BANNER_BYTES = 96 };
    static const Needle banner = NEEDLE("Cuda compilation tools, release ");
    SCRATCH(scratch, finder->arena);
    Source bytes;
    if (!open_inner(finder, scratch, path, &bytes))
        return (Version){0};
    for (uint64_t end = bytes.size; end > 0; end -= MIN(end, STEP)) {
        SCRATCH(step, scratch);
        uint64_t start = end - MIN(end, STEP + BANNER_BYTES);
        Search search = search_begin(step, source_slice(bytes, start, end - start), &banner, 1);
        while (search_next(&search)) {
            char text[BANNER_BYTES];
            Version version = toolkit_of_banner(
                source_peek_text(bytes, start + search.found_at, text, sizeof text));
            if (version.count > 1)
                return version;
        }
    }
    return (Version){0};
}

void read_nvcc_facts(Finder *finder, Install *install)
{
    const Record *record =
        origin_record(origin_of(finder, install->prefix), COMPONENT_NVCC, (Version){0});
    const char *from_bytes = version_source_name(VERSION_FROM_BYTES);
    if (record)
        set_version(install, record->version, FROM_RECORD);
    else
        set_version(install, nvcc_banner_version(finder, install->library), from_bytes);
    if (!install->version.count)
        EACH (wrapped, finder_expand(finder, install->prefix, install_layout.wrapped_nvcc))
            set_version(install, nvcc_banner_version(finder, *wrapped), from_bytes);
    // TensorFlow's build takes only the nvcc of the very same release.
    Version cuda = finder->request->as_tensorflow ? version_cut(install->version, 2)
                                                  : cuda_series(install->version);
    if (cuda.count)
        PUSH(finder->arena, &install->dependencies.known,
             {COMPONENT_CUDA, cuda, install->library, NULL});
}

static Version macro_version(Arena *arena, Source header, size_t most, const Strings *names)
{
    Map macros = c_header_macros(arena, header, most);
    Version version = {0};
    uint32_t number;
    while (version.count < names->count &&
           c_header_number(&macros, names->items[version.count], &number))
        version.part[version.count++] = number;
    uint32_t packed = version.part[0];
    return names->count == 1 && packed ? version_of_packed_cuda(packed) : version;
}

// False if the header cannot be read.
static bool read_header(Finder *finder, const char *path, const ComponentInfo *info,
                        Version *version)
{
    SCRATCH(scratch, finder->arena);
    Source bytes;
    if (!open_inner(finder, scratch, path, &bytes)) {
        finder_pass_over(finder, path, "cannot be read");
        return false;
    }
    Strings names = str_split(scratch, info->macros, " ");
    *version = (Version){0};
    EACH_ROW (most, header_reads)
        if (version->count < names.count)
            *version = macro_version(scratch, bytes, *most, &names);
    return true;
}

static Strings headers_in(Finder *finder, const char *prefix, const ComponentInfo *info)
{
    Strings headers = {0};
    if (*info->headers)
        EACH (folder, finder_expand(finder, prefix, install_layout.headers))
            APPEND(finder->arena, &headers, finder_expand(finder, *folder, info->headers));
    return headers;
}

void attach_headers(Finder *finder, Install *install)
{
    Arena *arena = finder->arena;
    const ComponentInfo *info = component_info(install->component);
    Strings headers = headers_in(finder, install->prefix, info);
    EACH (header, &headers) {
        Version version;
        if (!read_header(finder, *header, info, &version))
            continue;
        // Some of the toolkit's headers never state a version, and others only from CUDA 11.
        bool may_be_silent = info->in_toolkit && !(info->has_cuda_version && *info->macros);
        if (version.count ? version_compare_shared(version, install->version) == 0
                          : may_be_silent) {
            install->include_dir = finder_resolve(finder, path_folder(arena, *header));
            install->remark = NULL;
            if (version.count > install->version.count)
                set_version(install, version, "header");
            return;
        }
        if (!install->remark)
            install->remark = version.count ? str_format(arena, "%s is of version %s", *header,
                                                         version_text(arena, version))
                                            : str_format(arena, "%s states no version", *header);
    }
}

// HIP's own number agrees with ROCm's only in its first two parts, so it is the last resort.
void read_rocm_facts(Finder *finder, Install *install)
{
    enum { MAX_INFO_BYTES = 4096 };
    Arena *arena = finder->arena;
    const ComponentInfo *info = component_info(COMPONENT_ROCM);
    Strings headers = headers_in(finder, install->prefix, info);
    if (headers.count)
        install->include_dir =
            finder_resolve(finder, path_folder(arena, path_folder(arena, headers.items[0])));
    const char *text = host_read_text(
        arena, finder->host, path_join(arena, install->prefix, ".info/version"), MAX_INFO_BYTES);
    set_version(install, version_scan(text ? str_trim(arena, text) : "", NULL), FROM_RECORD);
    const Record *record =
        origin_record(origin_of(finder, install->prefix), COMPONENT_ROCM, (Version){0});
    if (!install->version.count && record)
        set_version(install, record->version, FROM_RECORD);
    EACH (header, finder_expand(finder, install->prefix,
                                "include/rocm-core/rocm_version.h include/rocm_version.h")) {
        Version version;
        if (!install->version.count && read_header(finder, *header, info, &version))
            set_version(install, version, "header");
    }
    Version hip = library_name(path_name(finder_resolve(finder, install->library))).version;
    if (!install->version.count)
        set_version(
            install, version_cut(hip, 2),
            version_source_name(hip.count > 1 ? VERSION_FROM_FILE_NAME : VERSION_FROM_SONAME));
}

void note_lone_headers(Finder *finder, const char *prefix, Component component)
{
    Strings headers = headers_in(finder, prefix, component_info(component));
    if (headers.count)
        finder_pass_over(finder, headers.items[0], "is a header with no shared library");
}
