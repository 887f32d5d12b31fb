// Fails the first allocation, then the second, and so on. LeakSanitizer watches for leaks.
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "gpuvet.h"
#include "testing.h"

static long allocations_left = -1;

static bool must_fail(void)
{
    if (allocations_left-- != 0)
        return false;
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);

void *__wrap_malloc(size_t size)
{
    return must_fail() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : __real_calloc(count, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static int first_free_descriptor(void)
{
    int descriptor = open("/dev/null", O_RDONLY);
    close(descriptor);
    return descriptor;
}

static void fail_each_allocation(gpuvet_error *(*question)(gpuvet_result **))
{
    int free_before = first_free_descriptor();
    long failures = 0;
    for (bool failed = true; failed; failures += failed) {
        gpuvet_result *result;
        char *text = NULL;
        allocations_left = failures;
        gpuvet_error *error = question(&result);
        if (!error)
            error = gpuvet_result_render(result, GPUVET_FORMAT_TEXT, &text);
        failed = allocations_left < 0;
        allocations_left = -1;
        assert_int_equal(error ? gpuvet_error_get_code(error) : 0,
                         failed ? GPUVET_ERROR_MEMORY : 0);
        free(text);
        gpuvet_error_free(error);
        gpuvet_result_free(result);
    }
    assert_true(failures > 10);
    assert_int_equal(first_free_descriptor(), free_before);
}

static gpuvet_error *check(gpuvet_result **result)
{
    return gpuvet_check(&(gpuvet_check_options){.size = sizeof(gpuvet_check_options),
                                                .flags = GPUVET_CHECK_NO_DEPS,
                                                .paths = LIST(FIXTURES "libkernels.so"),
                                                .gpus = LIST("7.5"),
                                                .driver = "535"},
                        result);
}

static gpuvet_error *inspect(gpuvet_result **result)
{
    return gpuvet_inspect(&(gpuvet_inspect_options){.size = sizeof(gpuvet_inspect_options),
                                                    .flags = GPUVET_INSPECT_KERNELS,
                                                    .paths = LIST(FIXTURES "zstd.fatbin")},
                          result);
}

#define STAMP_FILE "out-of-memory-stamp.json"

static gpuvet_error *stamp(gpuvet_result **result)
{
    return gpuvet_stamp(&(gpuvet_stamp_options){.size = sizeof(gpuvet_stamp_options),
                                                .format = "json",
                                                .output = STAMP_FILE,
                                                .name = "ops",
                                                .version = "1.0",
                                                .source = "/",
                                                .archs = LIST("8.0;9.0+PTX"),
                                                .components = LIST("none")},
                        result);
}

static gpuvet_error *show(gpuvet_result **result)
{
    return gpuvet_show(
        &(gpuvet_show_options){.size = sizeof(gpuvet_show_options), .path = STAMP_FILE}, result);
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    json_set_alloc_funcs(__wrap_malloc, free);
    fail_each_allocation(check);
    fail_each_allocation(inspect);
    fail_each_allocation(stamp);
    fail_each_allocation(show);
    assert_int_equal(unlink(STAMP_FILE), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
