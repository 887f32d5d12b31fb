#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpuvet.h"
#include "testing.h"

static const char *const library[] = {FIXTURES "libkernels.so", NULL};

static const char *text_at(const gpuvet_value *object, const char *key)
{
    return gpuvet_value_string(gpuvet_value_member(object, key));
}

static void expect_error(gpuvet_error *error, gpuvet_error_code code, const char *words)
{
    assert_non_null(error);
    assert_int_equal(gpuvet_error_get_code(error), code);
    assert_non_null(strstr(gpuvet_error_get_message(error), words));
    gpuvet_error_free(error);
}

static void result_owns_its_strings_and_can_be_walked(void **state)
{
    (void)state;
    char path[] = FIXTURES "lz4.fatbin", gpu[] = "GTX 1080 Ti";
    gpuvet_check_options options = {.size = sizeof options, .paths = LIST(path), .gpus = LIST(gpu)};
    gpuvet_result *result;
    assert_null(gpuvet_check(&options, &result));
    memset(path, 'x', sizeof path - 1);
    memset(gpu, 'x', sizeof gpu - 1);

    const gpuvet_value *root = gpuvet_result_root(result);
    const gpuvet_value *first = gpuvet_value_item(gpuvet_value_member(root, "results"), 0);
    assert_int_equal(gpuvet_value_integer(gpuvet_value_member(root, "schema")), 1);
    assert_string_equal(text_at(root, "verdict"), "fails");
    assert_string_equal(text_at(gpuvet_value_member(first, "gpu"), "arch"), "sm_61");
    assert_int_equal(gpuvet_value_count(gpuvet_value_member(first, "findings")), 1);
    assert_string_equal(gpuvet_value_key(gpuvet_value_member(first, "gpu"), 1), "arch");
    assert_null(gpuvet_value_key(root, 99));
    assert_null(gpuvet_value_member(first, "min_driver"));
    assert_null(text_at(gpuvet_value_item(gpuvet_value_member(root, "absent"), 3), "any"));

    char *text;
    assert_null(gpuvet_result_render(result, GPUVET_FORMAT_COLOR_TEXT, &text));
    assert_non_null(strstr(text, "\033[1;31mfails\033[0m on GTX 1080 Ti"));
    assert_non_null(strstr(text, "lz4.fatbin"));
    free(text);
    expect_error(gpuvet_result_render(result, (gpuvet_format)99, &text), GPUVET_ERROR_USAGE,
                 "format");
    gpuvet_result_free(result);
}

static void verdicts_types_and_statuses(void **state)
{
    (void)state;
    static const struct {
        const char *gpus, *name;
        uint64_t flags;
        gpuvet_verdict verdict;
        gpuvet_status status;
    } rows[] = {
        {"A100", "jit", 0, GPUVET_VERDICT_JIT, GPUVET_STATUS_PASSES},
        {"A100", "jit", GPUVET_CHECK_FAIL_ON_JIT, GPUVET_VERDICT_JIT, GPUVET_STATUS_FAILS},
        {"A100,13.0", "unknown", 0, GPUVET_VERDICT_UNKNOWN, GPUVET_STATUS_UNKNOWN},
        {"13.0,T4", "fails", 0, GPUVET_VERDICT_FAILS, GPUVET_STATUS_FAILS},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        gpuvet_check_options options = {.size = sizeof options,
                                        .flags = rows[i].flags,
                                        .paths = LIST(FIXTURES "cuda12-compute_80.ptx"),
                                        .gpus = LIST(rows[i].gpus)};
        gpuvet_result *result;
        assert_null(gpuvet_check(&options, &result));
        const gpuvet_value *root = gpuvet_result_root(result);
        assert_int_equal(gpuvet_result_verdict(result), rows[i].verdict);
        assert_string_equal(gpuvet_verdict_name(rows[i].verdict), rows[i].name);
        assert_int_equal(gpuvet_result_status(result), rows[i].status);
        assert_int_equal(gpuvet_value_type(root), GPUVET_TYPE_OBJECT);
        assert_int_equal(gpuvet_value_type(gpuvet_value_member(root, "results")), GPUVET_TYPE_LIST);
        assert_int_equal(gpuvet_value_verdict(gpuvet_value_member(root, "schema")),
                         GPUVET_VERDICT_NONE);
        gpuvet_result_free(result);
    }
    assert_int_equal(gpuvet_result_status(NULL), GPUVET_STATUS_ERROR);
    assert_int_equal(gpuvet_value_type(NULL), GPUVET_TYPE_NULL);
    assert_null(gpuvet_verdict_name(gpuvet_result_verdict(NULL)));
}

static char *json_of(gpuvet_result *result)
{
    char *text;
    assert_null(gpuvet_result_render(result, GPUVET_FORMAT_JSON, &text));
    gpuvet_result_free(result);
    return text;
}

static void machines_are_read_once_for_many_checks(void **state)
{
    (void)state;
    const char *const *files = LIST(FIXTURES "../machines/schema-1.json");
    gpuvet_result *machines, *from_files, *changed, *again, *refused;
    assert_null(gpuvet_machine(
        &(gpuvet_machine_options){.size = sizeof(gpuvet_machine_options), .files = files},
        &machines));
    gpuvet_check_options options = {.size = sizeof options, .paths = library, .on = files};
    assert_null(gpuvet_check(&options, &from_files));
    options = (gpuvet_check_options){
        .size = sizeof options, .paths = library, .driver = "450", .machines = machines};
    assert_null(gpuvet_check(&options, &changed));
    options.driver = NULL;
    assert_null(gpuvet_check(&options, &again));
    gpuvet_result_free(machines);
    options.machines = changed;
    expect_error(gpuvet_check(&options, &refused), GPUVET_ERROR_USAGE, "gpuvet_machine()");
    gpuvet_result_free(changed);
    char *expected = json_of(from_files), *found = json_of(again);
    assert_string_equal(found, expected);
    free(expected);
    free(found);
}

static void facts_are_read_once_for_many_checks(void **state)
{
    (void)state;
    char saved[] = "facts-XXXXXX";
    close(mkstemp(saved));
    gpuvet_facts_options saving = {.size = sizeof saving, .path = library[0], .output = saved};
    gpuvet_result *result;
    assert_null(gpuvet_facts(&saving, &result));
    gpuvet_result_free(result);
    static const char *const gpus[] = {"A100", "V100"};
    for (size_t i = 0; i < 2; i++) {
        gpuvet_check_options options = {.size = sizeof options,
                                        .flags = GPUVET_CHECK_NO_DEPS,
                                        .paths = LIST(saved),
                                        .gpus = LIST(gpus[i])};
        assert_null(gpuvet_check(&options, &result));
        assert_int_equal(gpuvet_result_verdict(result),
                         i ? GPUVET_VERDICT_FAILS : GPUVET_VERDICT_RUNS);
        gpuvet_result_free(result);
    }
    unlink(saved);
}

static void options_may_be_older_or_newer(void **state)
{
    (void)state;
    gpuvet_result *result;
    gpuvet_check_options older = {.size = offsetof(gpuvet_check_options, driver),
                                  .paths = library,
                                  .gpus = LIST("A100"),
                                  .driver = "never read"};
    assert_null(gpuvet_check(&older, &result));
    gpuvet_result_free(result);

    struct {
        gpuvet_inspect_options known;
        uint64_t added;
    } newer = {{.size = sizeof newer, .paths = library}, 0};
    assert_null(gpuvet_inspect(&newer.known, &result));
    gpuvet_result_free(result);
    newer.added = 1;
    expect_error(gpuvet_inspect(&newer.known, &result), GPUVET_ERROR_USAGE, "later libgpuvet");
    assert_null(result);
    newer.added = 0;
    newer.known.flags = 1U << 30;
    expect_error(gpuvet_inspect(&newer.known, &result), GPUVET_ERROR_USAGE, "later libgpuvet");
    expect_error(gpuvet_inspect(NULL, &result), GPUVET_ERROR_USAGE, "size");
}

static void errors_have_codes(void **state)
{
    (void)state;
    gpuvet_result *result;
    gpuvet_inspect_options options = {.size = sizeof options, .paths = LIST(FIXTURES "absent")};
    expect_error(gpuvet_inspect(&options, &result), GPUVET_ERROR_UNREADABLE, "absent");
    options.paths = LIST(FIXTURES "../make.sh");
    expect_error(gpuvet_inspect(&options, &result), GPUVET_ERROR_UNSUPPORTED, "make.sh");
}

static void *inspect_as_json(void *unused)
{
    (void)unused;
    gpuvet_inspect_options options = {
        .size = sizeof options, .flags = GPUVET_INSPECT_KERNELS, .paths = LIST(FIXTURES)};
    gpuvet_result *result;
    char *text = NULL;
    gpuvet_error_free(gpuvet_inspect(&options, &result));
    gpuvet_error_free(gpuvet_result_render(result, GPUVET_FORMAT_JSON, &text));
    gpuvet_result_free(result);
    return text;
}

static void threads_get_the_same_answer(void **state)
{
    (void)state;
    enum { THREADS = 4 };
    char *expected = inspect_as_json(NULL);
    assert_non_null(expected);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, inspect_as_json, NULL), 0);
    for (int i = 0; i < THREADS; i++) {
        void *text;
        pthread_join(threads[i], &text);
        assert_string_equal(text, expected);
        free(text);
    }
    free(expected);
}

static void run_and_fix_refuse_the_options_that_only_check_obeys(void **state)
{
    (void)state;
    const gpuvet_check_options refused[] = {
        {sizeof *refused, GPUVET_CHECK_BUILD},    {sizeof *refused, GPUVET_CHECK_DOWNLOAD},
        {sizeof *refused, GPUVET_CHECK_NO_DEPS},  {sizeof *refused, .paths = library},
        {sizeof *refused, .python = "3.12"},      {sizeof *refused, .extras = LIST("cuda")},
        {sizeof *refused, .groups = LIST("dev")}, {sizeof *refused, .container_runtime = "cdi"},
    };
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        gpuvet_run_options run = {sizeof run, .command = LIST("true"), .check = &refused[i]};
        gpuvet_fix_options fix = {sizeof fix, .environment = FIXTURES, .check = &refused[i]};
        gpuvet_result *result;
        expect_error(gpuvet_run(&run, &result), GPUVET_ERROR_USAGE, "only check's options");
        expect_error(gpuvet_fix(&fix, &result), GPUVET_ERROR_USAGE, "only check's options");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(result_owns_its_strings_and_can_be_walked),
        cmocka_unit_test(verdicts_types_and_statuses),
        cmocka_unit_test(machines_are_read_once_for_many_checks),
        cmocka_unit_test(facts_are_read_once_for_many_checks),
        cmocka_unit_test(options_may_be_older_or_newer),
        cmocka_unit_test(errors_have_codes),
        cmocka_unit_test(run_and_fix_refuse_the_options_that_only_check_obeys),
        cmocka_unit_test(threads_get_the_same_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
