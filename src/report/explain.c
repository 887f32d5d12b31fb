#include "report/explain.h"

enum { SUMMARY_COLUMN = 26 };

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

void write_explain(Page *page, const Explanation *explanation)
{
    if (explanation->question == EXPLAIN_ALL) {
        write_index(page, &explanation->rules);
        return;
    }
    EACH (rule, &explanation->rules) {
        if (rule != explanation->rules.items)
            page_end_line(page);
        write_rule(page, *rule);
    }
    if (explanation->question == EXPLAIN_ERROR) {
        page_end_line(page);
        page_line(page, "To find the file at fault: gpuvet check PATH --gpu NAME --driver VERSION");
    }
}

void put_explain(Json document, const Explanation *explanation)
{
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
