// A build, as `stamp` and `show` report it and as a stamp stores it.
#include "report/report.h"
#include "tables/components.h"

enum { VALUE_COLUMN = 17 };

static void write_fact(Page *page, const char *label, const char *value, const char *remark)
{
    page_add(page, STYLE_PLAIN, "  %s", label);
    page_tab(page, VALUE_COLUMN);
    page_line(page, "%s%s", value, remark);
}

static const char *origin(const Description *description, const char *fact)
{
    return strings_contain(&description->from_binaries, fact) ? " (from the binaries)" : "";
}

static void write_components(Page *page, const Description *description)
{
    const Build *build = &description->build;
    Strings others = {0};
    EACH_COMPONENT (component) {
        const ComponentInfo *info = component_info(component);
        const char *version = version_text(page->arena, build->components[component]);
        const char *absent = description->is_silent[component] ? "not recorded" : "none";
        if (is_main_component(component))
            write_fact(page, info->title, version ? version : absent,
                       origin(description, info->name));
        else if (version)
            PUSH(page->arena, &others, str_format(page->arena, "%s %s", info->title, version));
    }
    if (others.count)
        write_fact(page, "also", str_join(page->arena, &others, ", "), "");
}

static void write_build(Page *page, const Description *description)
{
    Arena *arena = page->arena;
    const Build *build = &description->build;
    page_add(page, STYLE_BOLD, "%s%s%s", build->name ? build->name : "a build with no name",
             build->version ? " " : "", build->version ? build->version : "");
    page_end_line(page);
    write_fact(page, "commit", build->commit ? build->commit : "unknown",
               str_format(arena, "%s%s", build->is_tagged == TRUTH_YES ? ", tagged" : "",
                          build->dirty == TRUTH_YES ? ", dirty" : ""));
    write_components(page, description);
    const char *no_targets = description->lacks_targets ? "not recorded" : "none";
    write_fact(page, "targets",
               build->targets.count ? targets_text(arena, &build->targets) : no_targets,
               origin(description, "targets"));
    if (build->min_driver.count)
        write_fact(page, "driver", version_text(arena, build->min_driver), " or later");
    EACH (extra, &build->extra)
        write_fact(page, extra->key, extra->value, "");
}

void write_stamping(Page *page, const Stamping *stamping)
{
    EACH (output, &stamping->outputs) {
        if (output->build || output == stamping->outputs.items)
            write_build(page,
                        &(Description){.build = output->build ? *output->build : stamping->build});
        write_fact(page, output->is_changed ? "wrote" : "unchanged", output->path, "");
    }
}

void write_showing(Page *page, const Showing *showing)
{
    write_build(page, &showing->description);
    write_fact(page, "read from", showing->description.source, "");
    if (!showing->is_verified)
        return;
    size_t count = showing->differences.count;
    page_end_line(page);
    if (count)
        page_add(page, STYLE_BAD, "%s from the binaries",
                 str_counted(page->arena, count, "difference"));
    else if (showing->undecided.count)
        page_add(page, STYLE_DOUBT, "unknown whether it agrees with the binaries");
    else
        page_add(page, STYLE_GOOD, "agrees with the binaries");
    page_end_line(page);
    EACH (difference, &showing->differences)
        write_fact(page, difference->fact, difference->message, "");
    EACH (reason, &showing->undecided)
        write_fact(page, "not read", *reason, "");
}
