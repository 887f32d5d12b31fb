// Which of NVIDIA's libraries a file is, and its version, without running it. The version is the
// constant that its version function returns:
//
//   major * 1000 + minor * 10            cudart, and every toolkit library up to CUDA 10.0
//   major * 10000 + minor * 100 + patch  cuBLAS from 11, cuDNN 9, NCCL from 2.9, TensorRT from 10
//   major * 1000 + minor * 100 + patch   their earlier releases, cuFFT, cuRAND, cuSOLVER, cuSPARSE
//
// The constant is found by matching instructions, so it is accepted only if its major is the
// soname's. libcublas and libcudnn have none of their own, and their companions answer for them.
#include <limits.h>
#include <string.h>

#include "base/path.h"
#include "facts/saved.h"
#include "formats/formats.h"
#include "formats/ptx.h"
#include "io/files.h"
#include "io/search.h"
#include "scan/origin.h"
#include "scan/readers.h"
#include "tables/libraries.h"

Cpu elf_cpu(const Elf *elf)
{
    if (elf->header.e_machine == EM_X86_64)
        return CPU_X86_64;
    return elf->header.e_machine == EM_AARCH64 ? CPU_AARCH64 : CPU_NONE;
}

// Searches the code from its end, where a static runtime is linked. That is quick, and skips other
// libraries' getters, whose numbers can look like CUDA versions (cuFFT 12.0.0 returns 12000).
static Version last_cuda_version(Arena *arena, Cpu cpu, Source code)
{
    enum { STEP = 512 * 1024, OVERLAP = 16 };
    for (uint64_t end = code.size; end > 0; end -= MIN(end, STEP)) {
        SCRATCH(scratch, arena);
        uint64_t start = end - MIN(end, STEP + OVERLAP);
        Constants constants =
            host_code_stored_constants(scratch, cpu, source_slice(code, start, end - start));
        while (constants.count) {
            Version version = cuda_version_unpack(constants.items[--constants.count]);
            if (version.count)
                return version;
        }
    }
    return (Version){0};
}

Version cudart_version(Arena *arena, const Elf *elf)
{
    Version version = {0};
    ElfRegions regions = elf_code_regions(arena, elf);
    while (regions.count && !version.count)
        version = last_cuda_version(arena, elf_cpu(elf), regions.items[--regions.count].bytes);
    return version;
}

static Version getter_version(Arena *arena, const Elf *elf, const ElfDynamic *dynamic,
                              LibraryName name)
{
    Strings getters = str_split(arena, name.info->clue, " ");
    EACH (getter, &getters) {
        Constants constants =
            host_code_constants(arena, elf_cpu(elf), elf_function_bytes(elf, dynamic, *getter));
        EACH (constant, &constants) {
            Version version = library_version_unpack(*constant, name.version);
            if (version.count)
                return version;
        }
    }
    return (Version){0};
}

Version text_version(Arena *arena, const Elf *elf, const char *before)
{
    Needle needle = {before, strlen(before)};
    ElfRegions regions = elf_data_regions(arena, elf);
    EACH (region, &regions) {
        SCRATCH(scratch, arena);
        Search search = search_begin(scratch, region->bytes, &needle, 1);
        while (search_next(&search)) {
            char text[SEARCH_MAX_NEEDLE_LENGTH + 32];
            source_peek_text(region->bytes, search.found_at, text, sizeof text);
            Version version = version_max(toolkit_of_banner(text),
                                          version_scan(text + strnlen(text, needle.length), NULL));
            if (version.count > 1) // the same words also stand in printf formats
                return version;
        }
    }
    return (Version){0};
}

static Version version_in_bytes(Arena *arena, const Elf *elf, const ElfDynamic *dynamic,
                                LibraryName name)
{
    switch (name.info->probe) {
    case PROBE_GETTER:
        return getter_version(arena, elf, dynamic, name);
    case PROBE_CUDA_VERSION:
        return cudart_version(arena, elf);
    case PROBE_TEXT:
        return text_version(arena, elf, name.info->clue);
    default:
        return (Version){0};
    }
}

static Version version_in_file(Arena *arena, const Host *host, const char *path)
{
    SCRATCH(scratch, arena);
    Source file;
    Elf elf;
    ElfDynamic dynamic;
    if (outer_open(scratch, scratch, host, path, &file) || elf_open(scratch, file, &elf) ||
        elf_dynamic_read(scratch, &elf, &dynamic))
        return (Version){0};
    return version_in_bytes(scratch, &elf, &dynamic, library_name(path_name(path)));
}

static Version companion_version(Arena *arena, const Binary *binary, LibraryName name)
{
    Version version = {0};
    if (!name.info->companions || !name.version.count)
        return version;
    Strings stems = str_split(arena, name.info->companions, " ");
    for (size_t i = 0; i < stems.count && !version.count; i++)
        version = version_in_file(arena, host_of(binary),
                                  str_format(arena, "%s/%s.so.%u", path_folder(arena, binary->path),
                                             stems.items[i], name.version.part[0]));
    return version;
}

// conda and system packages keep the whole version in the name of the file behind the links.
static Version file_name_version(Arena *arena, const Binary *binary)
{
    const char *real = outer_real_path(arena, host_of(binary), binary->path);
    Version version = library_name(path_name(real ? real : binary->path)).version;
    bool is_year = version.part[0] >= 2000; // as in libcupti.so.2022.3.0, whose version is 11.8
    bool is_whole = version.count >= 3 || (version.count == 2 && version.part[0] >= 100);
    return is_whole && !is_year ? version_cut(version, 3) : (Version){0};
}

static LibraryIdentity identity(LibraryName name, Version version, VersionSource source)
{
    return (LibraryIdentity){name.info->name, name.info->title, version, source};
}

LibraryIdentity identify_library(Arena *arena, const Binary *binary, const Elf *elf,
                                 const ElfDynamic *dynamic)
{
    bool has_usual_soname = binary->soname && strstr(binary->soname, ".so");
    LibraryName name = library_name(has_usual_soname ? binary->soname : path_name(binary->path));
    if (!name.info)
        return (LibraryIdentity){0};
    if (name.info->is_amd)
        return identity(name, (Version){0}, VERSION_FROM_SONAME);
    SCRATCH(scratch, arena);
    Version version = elf ? version_in_bytes(scratch, elf, dynamic, name) : (Version){0};
    if (version.count)
        return identity(name, version, VERSION_FROM_BYTES);
    version = file_name_version(scratch, binary);
    if (version.count)
        return identity(name, version, VERSION_FROM_FILE_NAME);
    version = companion_version(scratch, binary, name);
    if (version.count)
        return identity(name, version, VERSION_FROM_COMPANION);
    // The driver's soname always ends in 1.
    version = str_equal(name.info->name, "driver") ? (Version){0} : name.version;
    return identity(name, version, VERSION_FROM_SONAME);
}
