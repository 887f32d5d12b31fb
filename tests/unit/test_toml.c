// TOML as values of JSON. The expected values are those of the TOML 1.1 specification.
#include <string.h>

#include "formats/formats.h"
#include "testing.h"

// The table as JSON, or the error's message.
static const char *parsed(Arena *arena, const char *text)
{
    json_t *table;
    const Error *error = toml_parse(arena, text, strlen(text), &table);
    if (error)
        return error->message;
    char *json = json_dumps(table, JSON_COMPACT);
    arena_defer(arena, free, json);
    return json;
}

static void each_kind_of_value(void **state)
{
    static const char *const cases[][2] = {
        {"", "{}"},
        {"\xEF\xBB\xBF"
         "a = 0x10\r\nb = [true, 1.5, -inf]\r\n",
         "{\"a\":16,\"b\":[true,1.5,\"-inf\"]}"},
        {"[[a.b]]\nc = 'x\\y'\n[[a.b]]\nc = {d.e = \"\\u0000\"}",
         "{\"a\":{\"b\":[{\"c\":\"x\\\\y\"},{\"c\":{\"d\":{\"e\":\"\\u0000\"}}}]}}"},
        {"a = {\n  b = 1,\n}", "{\"a\":{\"b\":1}}"},
        {"a = 1979-05-27T07:32:00Z\nb = 1979-05-27\nc = 07:32:00",
         "{\"a\":\"1979-05-27T07:32:00Z\",\"b\":\"1979-05-27\",\"c\":\"07:32:00\"}"},
        {"a = \"\"\"\\\n  \xC3\xA9\"\"\"\"", "{\"a\":\"\xC3\xA9\\\"\"}"},
    };
    EACH_ROW (row, cases)
        assert_string_equal(parsed(*state, (*row)[0]), (*row)[1]);
}

static void a_fault_names_its_line(void **state)
{
    static const char *const faults[] = {"a = 2",          "[.]",        "[[",
                                         "a \xC3\xA9 = 1", "b = '\xFF'", "b ="};
    EACH_ROW (fault, faults)
        assert_true(str_starts(parsed(*state, str_format(*state, "a = 1\n%s", *fault)),
                               "is not valid TOML, at line 2: "));
    assert_string_equal(parsed(*state, "\xFF\xFE"), "is UTF-16; save it as UTF-8");
}

static const char *repeated(Arena *arena, const char *form, const char *piece, size_t count)
{
    Text text = {.arena = arena};
    while (count--)
        text_add_bytes(&text, piece, strlen(piece));
    return parsed(arena, str_format(arena, form, text_string(&text)));
}

static void depth_and_size_are_limited(void **state)
{
    const char *too_deep = "has a key of more than 32 parts";
    assert_string_equal(repeated(*state, "[%sa]", "a.", 100000), too_deep);
    assert_string_equal(repeated(*state, "b = '''x''''\n%sa = 1", "'='.", 100000), too_deep);
    assert_non_null(strstr(repeated(*state, "a = %s", "[", 100000), "nested value depth"));
    assert_string_equal(repeated(*state, "a = [%s]", "1,", 2 << 20),
                        "has more than 1048576 values");
    assert_true(str_starts(repeated(*state, "%sa = 1", "a.", 31), "{"));
    assert_true(str_starts(repeated(*state, "a = \"\\\"%s\"", ".", 100), "{"));
    assert_true(str_starts(repeated(*state, "# %s", ".", 100), "{"));
}

static int make_arena(void **state)
{
    *state = arena_create();
    return !*state;
}

static int destroy_arena(void **state)
{
    arena_destroy(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_value),
        cmocka_unit_test(a_fault_names_its_line),
        cmocka_unit_test(depth_and_size_are_limited),
    };
    return cmocka_run_group_tests(tests, make_arena, destroy_arena);
}
