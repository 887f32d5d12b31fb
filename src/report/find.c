// What `find` found, for people, scripts and builds.
#include "report/report.h"
#include "tables/components.h"

enum { NAME_COLUMN = 2, VERSION_COLUMN = 13, SOURCE_COLUMN = 25, PATH_COLUMN = 34 };

static bool lacks_headers(const Install *install)
{
    return !install->include_dir && *component_info(install->component)->headers;
}

static void write_detail(Page *page, Style style, const char *label, const char *text)
{
    page_tab(page, PATH_COLUMN);
    page_add(page, style, "%s%s", label, text);
    page_end_line(page);
}

static void write_copy(Page *page, const Install *install)
{
    const char *version = install_version_text(page->arena, install);
    page_add(page, STYLE_GOOD, "%s", install->reason ? " " : "*");
    page_tab(page, NAME_COLUMN);
    page_add(page, install->reason ? STYLE_PLAIN : STYLE_BOLD, "%s",
             component_info(install->component)->name);
    page_tab(page, VERSION_COLUMN);
    page_add(page, STYLE_PLAIN, "%s", version ? version : "unknown");
    page_tab(page, SOURCE_COLUMN);
    page_add(page, STYLE_PLAIN, "%s", install->source);
    page_tab(page, PATH_COLUMN);
    page_line(page, "%s (%s%s)", install->library, install->found_by,
              lacks_headers(install) ? "; no headers" : "");
    if (install->include_dir && !install->reason)
        write_detail(page, STYLE_PLAIN, "headers: ", install->include_dir);
    if (install->remark)
        write_detail(page, STYLE_DOUBT, "", install->remark);
    if (install->reason)
        write_detail(page, STYLE_PLAIN, "not chosen: ", install->reason);
}

static void write_miss(Page *page, const Discovery *discovery, const Miss *miss)
{
    page_add(page, STYLE_BAD, "missing");
    page_line(page, ": %s", miss->message);
    EACH (copy, &discovery->copies[miss->component]) {
        const char *version = install_version_text(page->arena, *copy);
        if ((*copy)->reason)
            page_line(page, "  %s %s in %s: %s", component_info(miss->component)->title,
                      version ? version : "of unknown version", (*copy)->prefix, (*copy)->reason);
    }
}

static void write_search(Page *page, const Discovery *discovery)
{
    page_line(page, "Looked in:");
    EACH (place, &discovery->searched)
        page_line(page, "  %s", *place);
    if (discovery->passed_over.count)
        page_line(page, "Passed over:");
    EACH (item, &discovery->passed_over)
        page_line(page, "  %s: %s", item->path, item->reason);
}

void write_find(Page *page, const Discovery *discovery)
{
    EACH_COMPONENT (component)
        if (discovery->winners[component] || !discovery->misses.count)
            EACH (copy, &discovery->copies[component])
                write_copy(page, *copy);
    bool is_empty = !page->text.length;
    if (!is_empty && (discovery->misses.count || discovery->conflicts.count))
        page_end_line(page);
    EACH (miss, &discovery->misses)
        write_miss(page, discovery, miss);
    EACH (conflict, &discovery->conflicts) {
        page_add(page, STYLE_DOUBT, "no consistent set");
        page_line(page, ": %s", *conflict);
    }
    if (is_empty && !discovery->misses.count)
        page_line(page, "No CUDA, cuDNN, NCCL, TensorRT, driver or ROCm was found.");
    if (is_empty || discovery->misses.count)
        write_search(page, discovery);
}

static void put_copy(Json item, const Install *install)
{
    put_string(item, "name", component_info(install->component)->name);
    put_string(item, "version", install_version_text(item.arena, install));
    put_string(item, "version_from", install->version_from);
    put_string(item, "library", install->library);
    put_string(item, "include_dir", install->include_dir);
    put_string(item, "prefix", install->prefix);
    put_string(item, "source", install->source);
    put_string(item, "found_by", install->found_by);
    put_version(item, "for_cuda", tied_version(&install->dependencies, COMPONENT_CUDA));
    put_bool(item, "selected", !install->reason);
    put_string(item, "reason", install->reason);
    put_string(item, "remark", install->remark);
}

void put_find(Json document, const Discovery *discovery)
{
    Json components = put_list(document, "components");
    EACH_COMPONENT (component)
        EACH (copy, &discovery->copies[component])
            put_copy(put_object(components, NULL), *copy);
    Json missing = put_list(document, "missing");
    EACH (miss, &discovery->misses) {
        Json item = put_object(missing, NULL);
        put_string(item, "name", component_info(miss->component)->name);
        put_string(item, "message", miss->message);
    }
    put_strings(document, "conflicts", &discovery->conflicts);
    put_strings(document, "searched", &discovery->searched);
    Json passed_over = put_list(document, "passed_over");
    EACH (passed, &discovery->passed_over) {
        Json item = put_object(passed_over, NULL);
        put_string(item, "path", passed->path);
        put_string(item, "reason", passed->reason);
    }
}
