// The libraries that a package needs from elsewhere.
#include "base/map.h"
#include "base/path.h"
#include "report/parts.h"

enum { LIBRARY_COLUMN = 30, MAX_SHOWN_LIBRARIES = 12 };

void write_requirements(Page *page, const Inventory *inventory)
{
    Arena *arena = page->arena;
    Strings suppliers = {0};
    Map libraries_of = {0};
    EACH (need, &inventory->archive_info.requirements) {
        const char *supplier = need->supplier ? need->supplier : "(supplier not known)";
        if (!map_get(&libraries_of, supplier)) {
            map_put(arena, &libraries_of, supplier, NEW(arena, Strings));
            PUSH(arena, &suppliers, supplier);
        }
        Strings *libraries = map_get(&libraries_of, supplier);
        PUSH(arena, libraries, need->library);
    }
    if (!suppliers.count)
        return;
    strings_sort(&suppliers);
    page_end_line(page);
    page_line(page, "%s leaves to others:", path_name(inventory->input));
    EACH (supplier, &suppliers) {
        page_add(page, STYLE_PLAIN, "  %s", *supplier);
        page_tab(page, LIBRARY_COLUMN);
        page_paragraph(
            page, str_join_some(arena, map_get(&libraries_of, *supplier), MAX_SHOWN_LIBRARIES));
    }
}

void put_requirements(Json list, const Inventory *inventory)
{
    EACH (need, &inventory->archive_info.requirements) {
        Json item = put_object(list, NULL);
        put_string(item, "library", need->library);
        put_string(item, "supplier", need->supplier);
        put_string(item, "file", need->user->name);
    }
}
