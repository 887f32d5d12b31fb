#include "model/load.h"

#include "base/path.h"

const char *via_name(Via via)
{
    static const char *const names[] = {
        [VIA_PATH] = "path",
        [VIA_RPATH] = "RPATH",
        [VIA_LIBRARY_PATH] = "LD_LIBRARY_PATH",
        [VIA_RUNPATH] = "RUNPATH",
        [VIA_CACHE] = "ld.so.cache",
        [VIA_SYSTEM_FOLDER] = "system folder",
        [VIA_PACKAGE] = "preloaded by the package",
        [VIA_DRIVER] = "the machine's driver",
        [VIA_UNKNOWN] = "unknown",
    };
    return names[via];
}

const char *via_text(Arena *arena, const LoadedFile *file)
{
    if (file->folder_from)
        return str_format(arena, "%s of %s", via_name(file->via),
                          path_name(file->folder_from->path));
    if (file->via == VIA_LIBRARY_PATH)
        return str_format(arena, "%s entry %s", via_name(file->via), file->folder);
    return via_name(file->via);
}
