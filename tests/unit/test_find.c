// gpuvet_find() as a program calls it: its own environment, and formats that a result may lack.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpuvet.h"
#include "testing.h"

static gpuvet_result *find_in(const char *root, const char *component)
{
    gpuvet_host host = {.size = sizeof host,
                        .root = root,
                        .environment = (const char *const[]){"NCCL_INSTALL_PATH=/", NULL}};
    gpuvet_find_options options = {.size = sizeof options,
                                   .host = &host,
                                   .components = (const char *const[]){component, NULL}};
    gpuvet_result *result;
    assert_null(gpuvet_find(&options, &result));
    return result;
}

static void assert_lacks_format(const gpuvet_result *result, gpuvet_format format)
{
    char *text;
    gpuvet_error *error = gpuvet_result_render(result, format, &text);
    assert_non_null(error);
    assert_int_equal(gpuvet_error_get_code(error), GPUVET_ERROR_USAGE);
    gpuvet_error_free(error);
}

static void copy_file(const char *from, const char *to)
{
    FILE *in = fopen(from, "rb"), *out = fopen(to, "wb");
    assert_true(in && out);
    char block[4096];
    for (size_t size = sizeof block; size == sizeof block;) {
        size = fread(block, 1, sizeof block, in);
        assert_int_equal(fwrite(block, 1, size, out), size);
    }
    fclose(in);
    fclose(out);
}

static void only_a_whole_answer_becomes_variables(void **state)
{
    (void)state;
    char root[] = "find-XXXXXX", library[64], *text;
    assert_non_null(mkdtemp(root));
    snprintf(library, sizeof library, "%s/libnccl.so.2", root);
    copy_file(FIXTURES "made-up-nccl-aarch64.so", library);
    gpuvet_result *found = find_in(root, "nccl"), *missed = find_in(root, "cudnn");
    unlink(library);
    rmdir(root);

    assert_null(gpuvet_result_render(found, GPUVET_FORMAT_SHELL, &text));
    assert_non_null(strstr(text, "export NCCL_LIBRARY=/libnccl.so.2\n"));
    assert_lacks_format(found, GPUVET_FORMAT_TENSORFLOW);
    assert_lacks_format(missed, GPUVET_FORMAT_SHELL);
    assert_int_equal(gpuvet_value_count(gpuvet_value_member(gpuvet_result_root(missed), "missing")),
                     1);
    free(text);
    gpuvet_result_free(found);
    gpuvet_result_free(missed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_whole_answer_becomes_variables)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
