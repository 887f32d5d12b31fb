// The result of `explain`.
#include "report/fix_text.h"
#include "report/report.h"

enum { SUMMARY_COLUMN = 26, MAX_SHOWN_LINE = 300 };

static void write_index(Page *page, const RuleTexts *rules)
{
    const char *family = NULL;
    EACH (rule, rules) {
        if (!str_equal(family, (*rule)->family)) {
            family = (*rule)->family;
            page_add(page, STYLE_BOLD, "%s", family);
            page_end_line(page);
        }
        page_add(page, STYLE_PLAIN, "  %s", (*rule)->id);
        page_tab(page, SUMMARY_COLUMN);
        page_line(page, "%s", (*rule)->summary);
    }
    page_end_line(page);
    page_line(page, "For more: gpuvet explain RULE, or gpuvet explain \"the error that you saw\"");
}

static void write_rule(Page *page, const RuleText *rule)
{
    page_add(page, STYLE_BOLD, "%s", rule->id);
    page_line(page, ": %s", rule->summary);
    page_tab(page, 2);
    page_paragraph(page, rule->detail);
    page_field(page, "you see", rule->symptom);
    page_field(page, "fix", rule->fix);
}

static void write_error_line(Page *page, const Explanation *explanation)
{
    const Diagnosis *diagnosis = &explanation->diagnosis;
    page_add(page, STYLE_BOLD, "The error: ");
    page_line(page, "%s", clipped(page->arena, diagnosis->line, MAX_SHOWN_LINE));
    if (diagnosis->note)
        page_paragraph(page, diagnosis->note);
    if (explanation->cause) {
        page_add(page, STYLE_BOLD, "The cause: ");
        page_paragraph(page, explanation->cause);
        page_command_field(page, "fix", fix_text(page->arena, explanation->fix));
    }
    page_end_line(page);
}

static void write_next_step(Page *page, const char *check)
{
    page_end_line(page);
    if (!check) {
        page_line(page, "This error is from Windows, and `gpuvet check` reads only Linux builds.");
        return;
    }
    page_line(page, "To find the file at fault, run this where it failed:");
    page_line(page, "  %s", check);
    if (str_equal(check, "gpuvet check"))
        page_line(page, "That checks the active environment; for a program, add its path.");
    page_line(page, "On another machine, add --gpu NAME --driver VERSION.");
}

void write_explain(Page *page, const Explanation *explanation)
{
    if (explanation->question == EXPLAIN_ALL) {
        write_index(page, &explanation->rules);
        return;
    }
    if (explanation->question == EXPLAIN_ERROR)
        write_error_line(page, explanation);
    EACH (rule, &explanation->rules) {
        if (rule != explanation->rules.items)
            page_end_line(page);
        write_rule(page, *rule);
    }
    if (explanation->question == EXPLAIN_ERROR)
        write_next_step(page, explanation->diagnosis.check);
}

static void put_package(Json parent, const char *key, const Package *package)
{
    if (!package) {
        put_string(parent, key, NULL);
        return;
    }
    Json object = put_object(parent, key);
    put_string(object, "name", package->name);
    put_string(object, "version", package->version);
}

static void put_blame(Json blame, const Explanation *explanation)
{
    put_string(blame, "message", explanation->cause);
    put_package(blame, "user", explanation->blame.user);
    put_package(blame, "provider", explanation->blame.provider);
    put_string(blame, "fix", fix_text(blame.arena, explanation->fix));
}

void put_explain(Json document, const Explanation *explanation)
{
    put_string(document, "line", explanation->diagnosis.line);
    put_string(document, "note", explanation->diagnosis.note);
    put_string(document, "check", explanation->diagnosis.check);
    if (explanation->cause)
        put_blame(put_object(document, "blame"), explanation);
    Json list = put_list(document, "rules");
    EACH (rule, &explanation->rules) {
        Json item = put_object(list, NULL);
        put_string(item, "rule", (*rule)->id);
        put_string(item, "family", (*rule)->family);
        put_string(item, "summary", (*rule)->summary);
        put_string(item, "description", (*rule)->detail);
        put_string(item, "symptom", (*rule)->symptom);
        put_string(item, "fix", (*rule)->fix);
    }
}
