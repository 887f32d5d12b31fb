// Finds the libcuda of an image that could load in place of the one that the runtime injects.
#include "archive/listing.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/elf.h"
#include "io/files.h"
#include "loader/search.h"
#include "model/machine.h"
#include "scan/locate.h"
#include "world/predict.h"

// The container runtime enables the driver in this folder by itself, where that helps.
#define USUAL_FOLDER "/usr/local/cuda/compat"

// Reads the driver branches that a compat driver accepts. Its ELF note holds JSON, such as
// {"driver": [535, 570]}.
static void read_branches(Arena *arena, const Host *host, CompatDriver *compat)
{
    SCRATCH(scratch, arena);
    Source file;
    Elf elf;
    if (outer_open(scratch, scratch, host, compat->path, &file) || elf_open(scratch, file, &elf))
        return;
    const ElfSection *note = elf_section_named(&elf, ".note.cuda.fwd_compatibility");
    Elf64_Nhdr header;
    json_t *record = NULL;
    if (!note || !source_read(note->bytes, 0, sizeof header, &header) ||
        record_parse(scratch, elf_note(note->bytes, header.n_type), &record))
        return;
    const json_t *list = json_object_get(record, "driver");
    for (size_t i = 0; i < json_array_size(list); i++)
        PUSH(arena, &compat->branches, (unsigned)json_integer_value(json_array_get(list, i)));
}

// The toolkit's stub has no version in its name, so it is not taken for a compat driver.
static bool take_folder(Arena *arena, const Host *host, const char *folder, CompatDriver *compat)
{
    const char *real = host_real_path(arena, host, path_join(arena, folder, "libcuda.so.1"));
    if (!real || !libcuda_file_version(real).count)
        return false;
    *compat = (CompatDriver){.path = real, .version = libcuda_file_version(real)};
    read_branches(arena, host, compat);
    return true;
}

// The runtime puts the machine's driver in the system's own folder, so the search ends there.
static bool take_first(Arena *arena, const Host *host, const Strings *folders, const char *setting,
                       CompatDriver *compat)
{
    EACH (folder, folders) {
        if (safe_fnmatch("?(/usr)/lib@(64|/*-linux-gnu)?(/)", *folder, FNM_EXTMATCH) == 0)
            return true;
        if (take_folder(arena, host, *folder, compat)) {
            compat->forced_by = setting;
            return true;
        }
    }
    return false;
}

CompatDriver find_compat_driver(Arena *arena, const Host *host)
{
    CompatDriver compat = {0};
    Strings path = split_search_path(arena, host_variable(host, "LD_LIBRARY_PATH"), ":;");
    if (host->tree && host->tree->keeps_ld_cache) { // Apptainer's folder comes after all of these
        for (size_t i = 0; i < path.count && !compat.path; i++)
            take_folder(arena, host, path.items[i], &compat);
        compat.forced_by = "LD_LIBRARY_PATH";
        return compat;
    }
    if (take_first(arena, host, &path, "LD_LIBRARY_PATH", &compat))
        return compat;
    Strings configured = configured_library_folders(arena, host);
    take_first(arena, host, &configured, "/etc/ld.so.conf", &compat);
    if (!compat.path)
        take_folder(arena, host, USUAL_FOLDER, &compat);
    return compat;
}
