// The result of `diff` as pages, and in the formats that CI systems read.
#include "report/parts.h"
#include "report/report.h"

#define SEE_CHECK "`gpuvet check` on the new build gives the cause and the fix"

static const RuleText gpu_lost = {"gpu-lost", NULL, "the new build supports a GPU less",
                                  "It moved down between running, partial and not running.",
                                  .fix = SEE_CHECK},
                      now_jit = {"now-jit", NULL, "the driver must now compile PTX for a GPU",
                                 "The old build had machine code for it.", .fix = SEE_CHECK},
                      driver_rose = {"driver-rose", NULL, "the new build needs a newer driver",
                                     "Machines with an older one stop working.", .fix = SEE_CHECK},
                      glibc_rose = {"glibc-rose", NULL, "the new build needs a newer glibc",
                                    "Systems with an older one stop working.",
                                    .fix = "build on an older system"},
                      undecided = {"undecided", NULL, "it is unknown whether support was lost",
                                   "Something could not be read or decided.", .fix = SEE_CHECK};

// One thing that was compared.
typedef struct {
    const char *name;
    TestOutcome outcome;
    const RuleText *rule; // NULL if nothing got worse
    const char *message;
} Item;

typedef VEC(Item) Items;

static const char *gpu_title(Arena *arena, const GpuChange *gpu)
{
    const char *arch = arch_name(arena, gpu->arch);
    return gpu->examples ? str_format(arena, "%s (%s)", arch, gpu->examples) : arch;
}

static const char *step_text(Arena *arena, const char *old, const char *new)
{
    if (str_equal(old, new))
        return old ? old : "";
    return str_format(arena, "%s to %s", old ? old : "none", new ? new : "none");
}

static const char *driver_step(Arena *arena, const Floor *old, const Floor *new)
{
    return step_text(arena, driver_version_text(arena, old->version),
                     driver_version_text(arena, new->version));
}

// Uses an arrow, since in a table "525 to 575" would read as a range.
static const char *driver_cell(Arena *arena, const GpuChange *gpu)
{
    const char *old = driver_version_text(arena, gpu->old_driver.version),
               *new = driver_version_text(arena, gpu->new_driver.version);
    if (str_equal(old, new))
        return old ? old : "none";
    return str_format(arena, "%s &rarr; %s", old ? old : "none", new ? new : "none");
}

static Item item_of(Arena *arena, const GpuChange *gpu)
{
    Item item = {gpu_title(arena, gpu), gpu->is_loss ? TEST_FAILED : TEST_PASSED};
    const char *step = step_text(arena, verdict_name(gpu->old), verdict_name(gpu->new));
    if (gpu->change == CHANGE_LOST) {
        item.rule = &gpu_lost;
    } else if (gpu->driver_rose) {
        item.rule = &driver_rose;
        step =
            str_format(arena, "driver %s", driver_step(arena, &gpu->old_driver, &gpu->new_driver));
    } else if (gpu->change == CHANGE_TO_JIT) {
        item.rule = &now_jit;
    }
    item.message = str_format(arena, "%s went from %s%s%s", item.name, step, gpu->why ? ": " : "",
                              gpu->why ? gpu->why : "");
    return item;
}

static Items items_of(Arena *arena, const Comparison *comparison)
{
    const Inspection *old = &comparison->old, *new = &comparison->new;
    Items items = {0};
    bool gpu_says_driver = false;
    EACH (gpu, &comparison->gpus) {
        PUSH(arena, &items, item_of(arena, gpu));
        gpu_says_driver |= gpu->driver_rose;
    }
    if (comparison->driver_rose && !gpu_says_driver)
        PUSH(arena, &items,
             {"driver", TEST_FAILED, &driver_rose,
              str_format(arena, "the lowest driver went from %s",
                         driver_step(arena, &old->min_driver, &new->min_driver))});
    const char *glibc = step_text(arena, version_text(arena, old->min_glibc.version),
                                  version_text(arena, new->min_glibc.version));
    PUSH(arena, &items,
         {"glibc", comparison->glibc_rose ? TEST_FAILED : TEST_PASSED,
          comparison->glibc_rose ? &glibc_rose : NULL,
          str_format(arena, "the lowest glibc went from %s", glibc)});
    if (comparison->undecided.count)
        PUSH(arena, &items,
             {"all was read", TEST_UNDECIDED, &undecided,
              str_join_some(arena, &comparison->undecided, 3)});
    return items;
}

void write_diff_sarif(Page *page, const Comparison *comparison)
{
    Items items = items_of(page->arena, comparison);
    Alerts alerts = {0};
    EACH (item, &items)
        if (item->rule)
            PUSH(page->arena, &alerts,
                 {item->rule, item->outcome == TEST_PASSED ? SEVERITY_WARNING : SEVERITY_ERROR,
                  .input = comparison->new.inventory->input,
                  .lines = str_printable(page->arena, item->message)});
    write_sarif(page, &alerts, &comparison->unused_waivers);
}

void write_diff_junit(Page *page, const Comparison *comparison)
{
    Items items = items_of(page->arena, comparison);
    TestCases cases = {0};
    EACH (item, &items)
        PUSH(page->arena, &cases,
             {comparison->new.inventory->input, item->name, item->outcome,
              item->rule ? item->rule->id : NULL, item->message,
              item->rule ? str_printable(page->arena, item->message) : ""});
    write_junit(page, &cases, &comparison->unused_waivers);
}

static const char *text_of(Arena *arena, const Comparison *comparison)
{
    Page page = blank_page(arena);
    write_diff(&page, comparison);
    return text_string(&page.text);
}

// A long list leaves out the GPUs that neither build supports.
static bool is_shown(const Comparison *comparison, const GpuChange *gpu)
{
    enum { FEW = 8 };
    return comparison->gpus.count <= FEW || MIN(gpu->old, gpu->new) <= VERDICT_PARTIAL;
}

void write_diff_markdown(Page *page, const Comparison *comparison)
{
    Arena *arena = page->arena;
    text_add(&page->text,
             "### gpuvet: %s\n\n| GPU | Old | New | Lowest driver |\n|---|---|---|---|\n",
             diff_answer(comparison));
    EACH (gpu, &comparison->gpus)
        if (is_shown(comparison, gpu))
            text_add(&page->text,
                     gpu->is_loss ? "| **%s** | %s | **%s** | %s |\n" : "| %s | %s | %s | %s |\n",
                     markdown_escaped(arena, gpu_title(arena, gpu)), verdict_name(gpu->old),
                     verdict_name(gpu->new), driver_cell(arena, gpu));
    write_verbatim(page, str_format(arena, "\n%s", text_of(arena, comparison)));
}

void write_diff_html(Page *page, const Comparison *comparison)
{
    Arena *arena = page->arena;
    Text *html = &page->text;
    write_html_head(page,
                    comparison->support_lost      ? VERDICT_FAILS
                    : comparison->undecided.count ? VERDICT_UNKNOWN
                                                  : VERDICT_RUNS,
                    diff_answer(comparison), "");
    text_add(html, "<div class=\"grid\"><table>\n<thead><tr><td></td><th scope=\"col\">Old</th>"
                   "<th scope=\"col\">New</th><th scope=\"col\">Lowest driver</th></tr></thead>\n"
                   "<tbody>\n");
    EACH (gpu, &comparison->gpus) {
        const char *old = verdict_name(gpu->old), *new = verdict_name(gpu->new);
        if (is_shown(comparison, gpu))
            text_add(html,
                     "<tr><th scope=\"row\">%s</th><td class=\"v %s\">%s</td><td class=\"v %s\">%s"
                     "</td><td%s>%s</td></tr>\n",
                     markup_escaped(arena, gpu_title(arena, gpu)), old, old, new, new,
                     gpu->driver_rose ? " class=\"v fails\"" : "", driver_cell(arena, gpu));
    }
    text_add(html, "</tbody></table></div>\n<pre>%s</pre>\n</html>\n",
             markup_escaped_lines(arena, text_of(arena, comparison)));
}
