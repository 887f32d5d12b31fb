// Finds what is unknown about Windows files, as Windows' search for DLLs is not modelled.
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "tables/dll_names.h"
#include "tables/libraries.h"
#include "world/prediction.h"

void mark_unread_dlls_unused(Inventory *inventory)
{
    bool is_image = inventory->archive_info.kind == ARCHIVE_KIND_IMAGE, has_linux = is_image;
    EACH (binary, &inventory->binaries)
        has_linux |= (*binary)->cpu && !(*binary)->is_windows;
    if (!has_linux || (!is_image && is_for_windows(inventory)))
        return;
    EACH (file, &inventory->unread)
        file->is_unused |= glob_matches("*.@(dll|pyd|exe)", file->name);
}

// In a folder, libraries are taken to find each other.
void list_dll_searches(Arena *arena, Inventory *inventory)
{
    Map known = {0};
    EACH (binary, &inventory->binaries)
        map_add(arena, &known, str_lower(arena, path_name((*binary)->name)));
    EACH (entry, &inventory->entry_points) {
        if (!entry->request->binary->is_windows || entry->request->need != NEED_ESSENTIAL)
            continue;
        // CTranslate2 opens cuBLAS by name. A DLL that a vendor's own DLL opens by name is
        // optional.
        const Strings *lists[] = {&entry->request->binary->needed,
                                  entry->request->binary->library.name
                                      ? &(Strings){0}
                                      : &entry->request->binary->named_libraries};
        EACH_ROW (list, lists)
            EACH (needed, *list)
                if (!system_dll_supplier(*needed) && !is_driver_library(*needed) &&
                    map_add(arena, &known, str_lower(arena, *needed)))
                    PUSH(arena, &inventory->dll_searches, {*needed, NULL, entry->request->binary});
    }
}

bool holds_windows_modules(Arena *arena, const Host *host, const char *folder)
{
    static const char *const globs[] = {"*.pyd", "*/*.@(pyd|dll)", "*/*/*.@(pyd|dll)",
                                        "*/*/*/*.@(pyd|dll)"};
    EACH_ROW (glob, globs)
        if (host_glob(arena, host, folder, *glob).count)
            return true;
    return false;
}
