// The result of `fix`.
#include "report/fix_text.h"
#include "report/parts.h"
#include "report/report.h"
#include "tables/tables.h"

enum { MAX_SHOWN_FAULTS = 5, MAX_SHOWN_CHANGES = 8 };

typedef enum {
    OUTCOME_NOTHING_WRONG,
    OUTCOME_UNKNOWN,
    OUTCOME_PLAN,
    OUTCOME_NO_PLAN,
    OUTCOME_UNDONE
} FixOutcome;

static FixOutcome outcome_of(const FixReport *report)
{
    const FixPlan *plan = &report->plan;
    return report->is_undo                   ? OUTCOME_UNDONE
           : plan->unmended.count            ? OUTCOME_NO_PLAN
           : !recipe_is_empty(&plan->recipe) ? OUTCOME_PLAN
           : plan->proof                     ? OUTCOME_NOTHING_WRONG
                                             : OUTCOME_UNKNOWN;
}

static const char *proof_text(Arena *arena, const FixPlan *plan)
{
    if (!plan->trials)
        return plan->proof ? "`check` passes on the known facts of these releases"
                           : "not proven; --download tries it in a copy";
    return str_format(arena, "%s in a copy (%s)",
                      plan->proof == PROOF_COMMAND ? "the command passes"
                      : plan->proof                ? "`check` passes"
                                                   : "not proven, as `check` cannot decide",
                      str_counted(arena, plan->trials, "trial"));
}

typedef struct {
    Verdict colour;
    const char *answer, *rest;
} Headline;

static Headline headline_of(Arena *arena, const FixReport *report)
{
    const FixPlan *plan = &report->plan;
    switch (outcome_of(report)) {
    case OUTCOME_UNDONE:
        return plan->changes.count ? (Headline){VERDICT_RUNS, "undone",
                                                "the environment is as it was before the plan"}
                                   : (Headline){VERDICT_RUNS, "nothing to undo",
                                                "no plan has changed the environment"};
    case OUTCOME_NOTHING_WRONG:
        return (Headline){VERDICT_RUNS, "nothing to fix",
                          plan->proof == PROOF_COMMAND
                              ? "the command passes"
                              : "`check` passes; give a command after -- to try that too"};
    case OUTCOME_UNKNOWN:
        return (Headline){VERDICT_UNKNOWN, "unknown",
                          "no fault was found, but `gpuvet check` cannot decide; it says why"};
    case OUTCOME_PLAN:
        return (Headline){plan->proof ? VERDICT_RUNS : VERDICT_UNKNOWN,
                          report->is_applied ? "applied" : "plan", proof_text(arena, plan)};
    default:
        return (Headline){
            VERDICT_FAILS, recipe_is_empty(&plan->recipe) ? "no plan" : "partial plan",
            plan->is_out_of_trials
                ? str_format(arena, "none of %s mends everything; --trials allows more",
                             str_counted(arena, plan->trials, "trial"))
            : plan->mended.count ? "packages and variables mend only a part"
                                 : "no change of packages or variables was found that mends this"};
    }
}

static const char *change_text(Arena *arena, const PackageChange *change)
{
    const char *name = change->name, *from = change->from, *to = change->to;
    if (!to)
        return str_format(arena, "%s %s: removed", name, from);
    if (!from)
        return str_equal(to, "*") ? str_format(arena, "%s: added", name)
                                  : str_format(arena, "%s %s: added", name, to);
    return str_equal(from, to) ? str_format(arena, "%s %s: reinstalled", name, from)
                               : str_format(arena, "%s %s -> %s", name, from, to);
}

static bool is_named(const FixPlan *plan, const PackageChange *change)
{
    EACH (step, &plan->recipe.steps)
        if (str_equal(step->name, change->name))
            return true;
    return false;
}

// The packages that the commands name come first.
static void write_changes(Page *page, const FixReport *report)
{
    const FixPlan *plan = &report->plan;
    size_t shown = 0, most = report->check.is_verbose ? SIZE_MAX : MAX_SHOWN_CHANGES;
    for (int wants_named = 1; wants_named >= 0; wants_named--)
        EACH (change, &plan->changes)
            if (is_named(plan, change) == wants_named && shown < most)
                page_field(page, shown++ ? "" : "changes", change_text(page->arena, change));
    if (shown < plan->changes.count)
        page_field(page, "",
                   str_format(page->arena, "and %zu more, which --verbose lists",
                              plan->changes.count - shown));
    EACH (pin, &plan->broken_pins)
        page_wrapped_field(page, "breaks",
                           str_format(page->arena, "%s requires %s", pin->user, pin->requirement));
}

static void write_faults(Page *page, const FixReport *report, const Faults *faults, bool are_mended)
{
    size_t shown = report->check.is_verbose ? faults->count : MIN(faults->count, MAX_SHOWN_FAULTS);
    for (size_t i = 0; i < shown; i++) {
        page_wrapped_field(page, are_mended ? "mends" : "remains", faults->items[i].message);
        if (!are_mended)
            page_command_field(page, "fix", faults->items[i].advice);
    }
    if (shown < faults->count)
        page_field(page, "", str_format(page->arena, "and %zu more", faults->count - shown));
}

// The commands that are left for the user to type.
static Strings commands_of(Arena *arena, const FixReport *report)
{
    FixPlan left = report->plan;
    left.recipe.steps.count = report->is_applied ? 0 : left.recipe.steps.count;
    Strings lines = {0}, own = plan_lines(arena, &left);
    if (left.recipe.steps.count && report->activation)
        PUSH(arena, &lines, report->activation);
    EACH (line, &own)
        PUSH(arena, &lines, *line);
    return lines;
}

static const char *next_step(const FixReport *report)
{
    const FixPlan *plan = &report->plan;
    if (report->is_applied)
        return "`gpuvet fix --undo` takes the change back.";
    if (report->belongs_to_system && plan->recipe.steps.count)
        return "gpuvet never changes a system's own Python. It is safer to install these in a "
               "venv.";
    if (outcome_of(report) == OUTCOME_PLAN && plan->recipe.steps.count)
        return "Nothing was changed. --download --apply carries the plan out.";
    EACH (fault, &plan->unmended)
        if (fault->is_beyond_packages || !report->was_offline)
            return NULL;
    return plan->unmended.count
               ? "--download also tries the releases that gpuvet does not know offline."
               : NULL;
}

static void write_fields(Page *page, const FixReport *report)
{
    write_faults(page, report, &report->plan.unmended, false);
    write_faults(page, report, &report->plan.mended, true);
    write_changes(page, report);
    if (report->kept)
        page_wrapped_field(
            page, "kept",
            str_format(page->arena, "the newer files that this took away, in %s", report->kept));
}

static void write_plan(Page *page, const FixReport *report)
{
    write_fields(page, report);
    Strings commands = commands_of(page->arena, report);
    if (commands.count)
        page_end_line(page);
    EACH (command, &commands)
        page_line(page, "%s", *command);
    if (next_step(report)) {
        page_end_line(page);
        page_paragraph(page, next_step(report));
    }
}

void write_fix(Page *page, const FixReport *report)
{
    Headline headline = headline_of(page->arena, report);
    page_add(page, verdict_style(headline.colour), "%s", headline.answer);
    page_add(page, STYLE_PLAIN, ": ");
    page_wrap(page, headline.rest, PAGE_FIELD_COLUMN);
    write_plan(page, report);
}

void write_fix_markdown(Page *page, const FixReport *report)
{
    Arena *arena = page->arena;
    Headline headline = headline_of(arena, report);
    page_line(page, "### gpuvet fix: %s", headline.answer);
    page_end_line(page);
    page_line(page, "%s", markdown_escaped(arena, headline.rest));
    Page plan = blank_page(arena);
    write_plan(&plan, report);
    if (plan.lines)
        write_verbatim(page, str_format(arena, "\n%s", text_string(&plan.text)));
}

void write_fix_html(Page *page, const FixReport *report)
{
    Arena *arena = page->arena;
    Headline headline = headline_of(arena, report);
    write_html_head(page, headline.colour, headline.answer, markup_escaped(arena, headline.rest));
    Text *html = &page->text;
    Page fields = page_of_fields(arena);
    write_fields(&fields, report);
    write_html_fields(html, fields.fields);
    Strings commands = commands_of(arena, report);
    EACH (command, &commands)
        *command = markup_escaped(arena, *command);
    if (commands.count)
        text_add(html, "\n<pre>%s</pre>", str_join(arena, &commands, "\n"));
    if (next_step(report))
        text_add(html, "\n<p>%s</p>", markup_escaped(arena, next_step(report)));
    text_add(html, "\n</html>\n");
}

static void put_variables(Json object, const Recipe *recipe)
{
    EACH (variable, &recipe->variables) {
        const char *before, *after;
        put_string(object, variable->name,
                   split_around_original(object.arena, variable, &before, &after)
                       ? str_format(object.arena, "%s$%s%s", before, variable->name, after)
                       : variable->value);
    }
}

static void put_faults(Json list, const Faults *faults, bool are_mended)
{
    EACH (fault, faults) {
        Json item = put_object(list, NULL);
        put_string(item, "rule", rule_text(fault->rule)->id);
        put_string(item, "message", fault->message);
        put_bool(item, "mended", are_mended);
        put_string(item, "fix", are_mended ? NULL : fault->advice);
    }
}

void put_fix(Json document, const FixReport *report)
{
    static const char *const outcomes[] = {[OUTCOME_NOTHING_WRONG] = "nothing-wrong",
                                           [OUTCOME_UNKNOWN] = "unknown",
                                           [OUTCOME_PLAN] = "plan",
                                           [OUTCOME_NO_PLAN] = "no-plan",
                                           [OUTCOME_UNDONE] = "undone"};
    static const char *const proofs[] = {
        [PROOF_NONE] = "none", [PROOF_CHECK] = "check", [PROOF_COMMAND] = "command"};
    const FixPlan *plan = &report->plan;
    put_string(document, "environment", report->environment);
    put_string(document, "outcome", outcomes[outcome_of(report)]);
    put_string(document, "proof", proofs[plan->proof]);
    put_bool(document, "applied", report->is_applied);
    put_string(document, "kept", report->kept);
    put_number(document, "trials", plan->trials);
    Json changes = put_list(document, "changes");
    EACH (change, &plan->changes) {
        Json item = put_object(changes, NULL);
        put_string(item, "name", change->name);
        put_string(item, "from", change->from);
        put_string(item, "to", change->to);
    }
    put_variables(put_object(document, "variables"), &plan->recipe);
    Strings commands = plan_lines(document.arena, plan);
    put_strings(document, "commands", &commands);
    Json pins = put_list(document, "broken_pins");
    EACH (pin, &plan->broken_pins) {
        Json item = put_object(pins, NULL);
        put_string(item, "package", pin->user);
        put_string(item, "requirement", pin->requirement);
    }
    Json faults = put_list(document, "faults");
    put_faults(faults, &plan->unmended, false);
    put_faults(faults, &plan->mended, true);
}
