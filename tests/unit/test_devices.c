// The library's look-ups and its probe, with tests/mock for a driver and a folder for the kernel.
#include <dlfcn.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "gpuvet.h"
#include "testing.h"

#define T4_UUID "GPU-00000001-89ab-cdef-0123-456789abcdef"
#define L4_UUID "GPU-00000002-89ab-cdef-0123-456789abcdef"
#define TWO_GPUS "75 00000000:01:00.0 " T4_UUID " 0 T4\n89 00000000:02:00.0 " L4_UUID " 0 L4\n"
#define L4_FIRST "1 " L4_UUID "\n0 " T4_UUID "\n"

static const char *text_at(const gpuvet_value *object, const char *key)
{
    return gpuvet_value_string(gpuvet_value_member(object, key));
}

static const gpuvet_value *item_at(const gpuvet_value *object, const char *key, size_t index)
{
    return gpuvet_value_item(gpuvet_value_member(object, key), index);
}

// `expected` is the model of a GPU, or the type of any other device.
static void expect_device(gpuvet_devices_options options, const char *expected)
{
    gpuvet_result *result;
    options.size = sizeof options;
    assert_null(gpuvet_devices(&options, &result));
    const gpuvet_value *root = gpuvet_result_root(result), *device = item_at(root, "devices", 0);
    assert_int_equal(gpuvet_value_count(gpuvet_value_member(root, "devices")), 1);
    const char *type = text_at(device, "type");
    assert_string_equal(strcmp(type, "GPU") == 0 ? text_at(device, "model") : type, expected);
    assert_int_equal(text_at(root, "reason") != NULL, strcmp(type, "UNKNOWN") == 0);
    gpuvet_result_free(result);
}

static void expect_named(const char *name, const gpuvet_device_map *map, const char *expected)
{
    expect_device((gpuvet_devices_options){.name = name, .map = map}, expected);
}

static void names_go_through_the_map(void **state)
{
    (void)state;
    gpuvet_device_map *map = gpuvet_device_map_new();
    expect_named("", map, "UNKNOWN");
    expect_named("/job:w/replica:0/task:0", map, "UNKNOWN");
    expect_named("/device:TPU:0", map, "UNKNOWN");
    expect_named("CPU", map, "CPU");
    expect_named("GPU", map, "L4");
    expect_named("GPU:0", map, "UNKNOWN");

    assert_null(gpuvet_device_map_insert(map, 0, 1));
    assert_null(gpuvet_device_map_insert(map, 0, 1));
    assert_null(gpuvet_device_map_insert(map, 1, 100));
    expect_named("GPU:0", map, "T4");
    expect_named("GPU", map, "L4");
    expect_named("GPU:1", map, "UNKNOWN");

    gpuvet_error *error = gpuvet_device_map_insert(map, 0, 0);
    assert_non_null(error);
    assert_int_equal(gpuvet_error_get_code(error), GPUVET_ERROR_USAGE);
    gpuvet_error_free(error);
    expect_named("GPU:0", map, "T4");

    gpuvet_device_map_reset(map);
    expect_named("GPU:0", map, "UNKNOWN");
    assert_null(gpuvet_device_map_insert(map, 0, 0));
    expect_named("GPU:0", map, "L4");
    gpuvet_device_map_free(map);
    expect_named("GPU:1", NULL, "T4");
}

static void ordinals_do_not(void **state)
{
    (void)state;
    const char *const models[] = {[0] = "L4", [1] = "T4", [2] = "UNKNOWN", [100] = "UNKNOWN"};
    for (size_t i = 0; i < sizeof models / sizeof *models; i++)
        if (models[i])
            expect_device(
                (gpuvet_devices_options){.flags = GPUVET_DEVICES_BY_ORDINAL, .ordinal = i},
                models[i]);
}

static void put_file(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int make_root(void **state)
{
    *state = strdup("root-XXXXXX");
    return !mkdtemp(*state);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_root(void **state)
{
    int failed = nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

static const gpuvet_value *probe(const char *root, const char *const *environment,
                                 uint64_t timeout_ms, gpuvet_result **result)
{
    gpuvet_host host = {sizeof host, root, environment, .driver_timeout_ms = timeout_ms};
    gpuvet_machine_options options = {.size = sizeof options, .host = &host};
    assert_null(gpuvet_machine(&options, result));
    return item_at(gpuvet_result_root(*result), "machines", 0);
}

static void the_kernel_tells_what_a_hung_driver_cannot(void **state)
{
    const char *root = *state;
    put_file(root, "proc/driver/nvidia/version",
             "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.54.14  Thu Feb 22\n");
    put_file(root, "proc/driver/nvidia/gpus/0000:3b:00.0/information",
             "Model: \t\t Tesla T4\nGPU UUID: \t " T4_UUID "\nBus Location: \t 0000:3b:00.0\n");
    const char *const devices[][4] = {{"0000:00:02.0", "0x8086\n", "0x030000\n", "0x2330\n"},
                                      {"0000:3b:00.0", "0x10de\n", "0x030200\n", "0x1eb8\n"},
                                      {"0000:3b:00.1", "0x10de\n", "0x040300\n", "0x228b\n"},
                                      {"0000:af:00.0", "0x10de\n", "0x030200\n", "0x2330\n"}};
    const char *const files[] = {NULL, "vendor", "class", "device"};
    for (size_t device = 0; device < 4; device++)
        for (size_t file = 1; file < 4; file++) {
            char name[PATH_MAX / 2];
            snprintf(name, sizeof name, "sys/bus/pci/devices/%s/%s", devices[device][0],
                     files[file]);
            put_file(root, name, devices[device][file]);
        }
    gpuvet_result *result;
    const gpuvet_value *machine =
        probe(root, LIST("MOCK_CUDA=hang", "MOCK_NVML=hang"), 100, &result);
    assert_string_equal(text_at(machine, "driver_status"), "hangs");
    assert_string_equal(text_at(machine, "driver"), "550.54.14");
    assert_int_equal(gpuvet_value_count(gpuvet_value_member(machine, "gpus")), 2);
    assert_string_equal(text_at(item_at(machine, "gpus", 0), "name"), "Tesla T4");
    assert_string_equal(text_at(item_at(machine, "gpus", 0), "uuid"), T4_UUID);
    assert_string_equal(text_at(item_at(machine, "gpus", 1), "arch"), "sm_90");
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1); // no child is left
    gpuvet_result_free(result);
}

static void a_linux_libcuda_is_the_wrong_one_under_wsl(void **state)
{
    gpuvet_result *result;
    const gpuvet_value *machine = probe(*state, LIST("MOCK_CUDA=100"), 60000, &result);
    assert_string_equal(text_at(machine, "driver_status"), "finds-no-gpu");
    gpuvet_result_free(result);
    put_file(*state, "dev/dxg", "");
    machine = probe(*state, LIST("MOCK_CUDA=100"), 60000, &result);
    assert_string_equal(text_at(machine, "platform"), "wsl");
    assert_string_equal(text_at(machine, "driver_status"), "mismatched");
    gpuvet_result_free(result);
}

static void a_jetson_needs_no_nvml_and_no_driver_number(void **state)
{
    put_file(*state, "etc/nv_tegra_release", "# R35 (release)\n");
    gpuvet_result *result;
    const gpuvet_value *machine = probe(*state,
                                        LIST("MOCK_NVML=9", "MOCK_LEVEL=11040",
                                             ("MOCK_GPUS=87 00000000:00:00.0 " T4_UUID " 0 Orin\n"),
                                             ("MOCK_VISIBLE=0 " T4_UUID "\n")),
                                        60000, &result);
    assert_string_equal(text_at(machine, "platform"), "jetson");
    assert_null(text_at(machine, "driver"));
    assert_string_equal(text_at(machine, "cuda"), "11.4");
    assert_string_equal(text_at(item_at(machine, "gpus", 0), "arch"), "sm_87");
    gpuvet_result_free(result);
}

int main(void)
{
    // The loader hands out a library that is already open to whoever asks for its soname.
    if (!dlopen(MOCKS "libcuda.so.1", RTLD_NOW) || !dlopen(MOCKS "libnvidia-ml.so.1", RTLD_NOW))
        return 1;
    setenv("MOCK_GPUS", TWO_GPUS, 1);
    setenv("MOCK_VISIBLE", L4_FIRST, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_go_through_the_map),
        cmocka_unit_test(ordinals_do_not),
        cmocka_unit_test_setup_teardown(the_kernel_tells_what_a_hung_driver_cannot, make_root,
                                        remove_root),
        cmocka_unit_test_setup_teardown(a_linux_libcuda_is_the_wrong_one_under_wsl, make_root,
                                        remove_root),
        cmocka_unit_test_setup_teardown(a_jetson_needs_no_nvml_and_no_driver_number, make_root,
                                        remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
