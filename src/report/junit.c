// JUnit's XML, which CI systems show as tests.
#include "report/parts.h"

static void write_counts(Text *xml, const TestCase *cases, size_t count, size_t skipped)
{
    size_t counts[TEST_UNDECIDED + 1] = {0};
    for (size_t i = 0; i < count; i++)
        counts[cases[i].outcome]++;
    text_add(xml, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"0\">\n",
             count + skipped, counts[TEST_FAILED], counts[TEST_UNDECIDED], skipped);
}

static void open_case(Text *xml, const char *suite, const char *name)
{
    text_add(xml, "    <testcase classname=\"%s\" name=\"%s\" time=\"0\">\n",
             markup_escaped(xml->arena, suite), markup_escaped(xml->arena, name));
}

// What could not be decided is an error, since CI systems take a skipped test for a pass.
static void write_case(Text *xml, const TestCase *test)
{
    Arena *arena = xml->arena;
    const char *lines = markup_escaped_lines(arena, test->lines);
    const char *element = test->outcome == TEST_FAILED ? "failure" : "error";
    open_case(xml, test->suite, test->name);
    if (test->outcome != TEST_PASSED)
        text_add(xml, "      <%s type=\"%s\" message=\"%s\">%s</%s>\n", element, test->type,
                 markup_escaped(arena, test->message), lines, element);
    else if (*lines)
        text_add(xml, "      <system-out>%s</system-out>\n", lines);
    text_add(xml, "    </testcase>\n");
}

static void write_skipped_waivers(Text *xml, const Strings *waivers)
{
    text_add(xml, "  <testsuite name=\"waivers\"");
    write_counts(xml, NULL, 0, waivers->count);
    EACH (waiver, waivers) {
        open_case(xml, "waivers", *waiver);
        text_add(xml, "      <skipped message=\"it matches no finding\"/>\n    </testcase>\n");
    }
    text_add(xml, "  </testsuite>\n");
}

void write_junit(Page *page, const TestCases *cases, const Strings *unused_waivers)
{
    Text *xml = &page->text;
    text_add(xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"gpuvet\"");
    write_counts(xml, cases->items, cases->count, unused_waivers->count);
    for (size_t first = 0, end = 0; first < cases->count; first = end) {
        const char *suite = cases->items[first].suite;
        while (end < cases->count && str_equal(cases->items[end].suite, suite))
            end++;
        text_add(xml, "  <testsuite name=\"%s\"", markup_escaped(page->arena, suite));
        write_counts(xml, cases->items + first, end - first, 0);
        for (size_t i = first; i < end; i++)
            write_case(xml, &cases->items[i]);
        text_add(xml, "  </testsuite>\n");
    }
    if (unused_waivers->count)
        write_skipped_waivers(xml, unused_waivers);
    text_add(xml, "</testsuites>\n");
}
