#include "report/finding.h"

#include <string.h>

#include "model/kernels.h"
#include "report/fix_text.h"
#include "tables/tables.h"

enum { MAX_SHOWN_FILES = 8 };

// "error[library-missing]"
static const char *rule_label(Arena *arena, const Finding *finding)
{
    return str_format(arena, "%s[%s]",
                      finding->ignored ? "ignored" : severity_name(finding->severity),
                      rule_text(finding->rule)->id);
}

static void write_rule(Page *page, const Finding *finding)
{
    static const Style styles[] = {[SEVERITY_NOTE] = STYLE_BOLD,
                                   [SEVERITY_WARNING] = STYLE_DOUBT,
                                   [SEVERITY_ERROR] = STYLE_BAD};
    page_add(page, finding->ignored ? STYLE_BOLD : styles[finding->severity], "%s",
             rule_label(page->arena, finding));
    page_add(page, STYLE_PLAIN, ": ");
}

void write_heading(Page *page, const Finding *finding, const char *message)
{
    if (page->fields) {
        page_field(page, rule_label(page->arena, finding), message);
        return;
    }
    page_end_line(page);
    write_rule(page, finding);
    page_wrap(page, message, PAGE_FIELD_COLUMN);
}

void write_one_line(Page *page, const Finding *finding, const char *message)
{
    write_rule(page, finding);
    page_line(page, "%s", first_words(page->arena, message, PAGE_WIDTH - page->column));
}

void write_kernel_families(Page *page, const Strings *kernels)
{
    Strings families = kernel_families(page->arena, kernels);
    if (families.count)
        page_field(page, "kernels",
                   join_within(page->arena, &families, PAGE_WIDTH - PAGE_FIELD_COLUMN));
}

void write_symptom(Page *page, const Finding *finding)
{
    bool is_sure = finding->severity == SEVERITY_ERROR || finding->effect == VERDICT_JIT;
    page_wrapped_field(page, is_sure ? "you see" : "may see", finding->symptom);
}

void write_finding_fields(Page *page, const Finding *finding)
{
    if (finding->files.count)
        page_wrapped_field(page, finding->files.count > 1 ? "files" : "file",
                           str_join_some(page->arena, &finding->files, MAX_SHOWN_FILES));
    EACH (evidence, &finding->evidence)
        page_wrapped_field(page, evidence->label, evidence->text);
    write_kernel_families(page, &finding->kernels);
    write_symptom(page, finding);
    page_command_field(page, "fix", fix_text(page->arena, finding->fix));
}

void write_finding(Page *page, const Finding *finding, const char *where)
{
    write_heading(page, finding, finding->message);
    page_wrapped_field(page, "on", where);
    write_finding_fields(page, finding);
}

static void put_finding(Json item, const Finding *finding)
{
    put_string(item, "rule", rule_text(finding->rule)->id);
    put_string(item, "severity", severity_name(finding->severity));
    put_bool(item, "ignored", finding->ignored);
    put_bool(item, "observed", finding->is_observed);
    put_string(item, "package", finding->package ? finding->package->name : NULL);
    put_string(item, "file", finding->files.count ? finding->files.items[0] : NULL);
    put_strings(item, "files", &finding->files);
    put_string(item, "message", finding->message);
    Json list = put_list(item, "evidence");
    EACH (evidence, &finding->evidence) {
        Json pair = put_object(list, NULL);
        put_string(pair, "label", evidence->label);
        put_string(pair, "text", evidence->text);
    }
    put_strings(item, "kernels", &finding->kernels);
    put_string(item, "symptom", finding->symptom);
    put_string(item, "fix", fix_text(item.arena, finding->fix));
}

void put_findings(Json parent, const Findings *findings)
{
    Json list = put_list(parent, "findings");
    EACH (finding, findings)
        put_finding(put_object(list, NULL), finding);
}

const char *floor_cause(Arena *arena, const Floor *floor)
{
    if (!floor->file)
        return floor->reason;
    // A compiler is known by its whole path, which would take a line of its own.
    static const char site[] = "/site-packages/";
    const char *in_site = *floor->file == '/' ? strstr(floor->file, site) : NULL;
    const char *file = in_site ? in_site + strlen(site) : floor->file;
    return floor->reason ? str_format(arena, "%s: %s", file, floor->reason) : file;
}

void write_packages(Page *page, const PackageVerdicts *packages, size_t indent)
{
    EACH (item, packages) {
        page_tab(page, indent);
        page_verdict(page, item->verdict);
        page_tab(page, indent + 10);
        page_line(page, "%s", package_label(page->arena, item->package));
    }
}

void put_packages(Json parent, const PackageVerdicts *packages)
{
    Json list = put_list(parent, "packages");
    EACH (item, packages) {
        Json object = put_object(list, NULL);
        put_string(object, "name", item->package->name);
        put_string(object, "version", item->package->version);
        put_string(object, "verdict", verdict_name(item->verdict));
    }
}
