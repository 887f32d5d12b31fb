#include "targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define OPTIONS(Type, ...) (&(Type){.size = sizeof(Type), __VA_ARGS__})
// No git is found on this PATH, and nothing of the machine's own settings gets in.
#define HOST(folder) OPTIONS(gpuvet_host, .root = (folder), .environment = LIST("PATH=/dev/null"))
#define A_FATBIN LIST(FIXTURES "zstd.fatbin")

static gpuvet_error *inspect(const Input *input, gpuvet_result **result)
{
    return gpuvet_inspect(OPTIONS(gpuvet_inspect_options, .paths = LIST(input->path),
                                  .flags = GPUVET_INSPECT_KERNELS | GPUVET_INSPECT_CONTAINERS,
                                  .host = HOST(NULL)),
                          result);
}

// Under a root, so that a path in the input cannot lead into the machine's own folders.
static gpuvet_error *check(const Input *input, gpuvet_result **result)
{
    return gpuvet_check(OPTIONS(gpuvet_check_options, .paths = LIST(input->path),
                                .gpus = LIST("8.6"), .driver = "550", .host = HOST(input->scratch)),
                        result);
}

static gpuvet_error *judge_record(const Input *input, gpuvet_result **result)
{
    return judge_record_file(input->file, input->scratch, result);
}

static gpuvet_error *check_for_amd(const Input *input, gpuvet_result **result)
{
    return gpuvet_check(OPTIONS(gpuvet_check_options, .paths = LIST(input->path),
                                .gpus = LIST("gfx90a,gfx1103"), .host = HOST(input->scratch)),
                        result);
}

static gpuvet_error *check_dependencies(const Input *input, gpuvet_result **result)
{
    return gpuvet_check(OPTIONS(gpuvet_check_options, .paths = LIST(input->path),
                                .compatible_with = "cuda=12", .host = HOST(input->scratch)),
                        result);
}

// Under a root, no file is taken for a lock.
static gpuvet_error *check_lock(const Input *input, gpuvet_result **result)
{
    return gpuvet_check(OPTIONS(gpuvet_check_options, .paths = LIST(input->path),
                                .gpus = LIST("8.6"), .driver = "550", .host = HOST(NULL)),
                        result);
}

static gpuvet_error *check_environment(const Input *input, gpuvet_result **result)
{
    return gpuvet_check(OPTIONS(gpuvet_check_options, .paths = LIST("/env"), .gpus = LIST("8.6"),
                                .driver = "550", .host = HOST(input->path)),
                        result);
}

static gpuvet_error *check_with_profiles(const Input *input, gpuvet_result **result)
{
    return gpuvet_check(OPTIONS(gpuvet_check_options, .paths = LIST("/env"), .gpus = LIST("8.6"),
                                .driver = "550", .profiles = LIST(input->path),
                                .host = HOST(input->path)),
                        result);
}

// This outlines every Python file, whether or not an import leads to it.
static gpuvet_error *save_facts(const Input *input, gpuvet_result **result)
{
    return gpuvet_facts(OPTIONS(gpuvet_facts_options, .path = input->path, .output = input->output,
                                .host = HOST(NULL)),
                        result);
}

static gpuvet_error *check_into(const Input *input, gpuvet_result **result)
{
    return gpuvet_check(OPTIONS(gpuvet_check_options, .paths = LIST("/package"), .into = "/env",
                                .gpus = LIST("8.6"), .host = HOST(input->path)),
                        result);
}

static gpuvet_error *diff(const Input *input, gpuvet_result **result)
{
    return gpuvet_diff(OPTIONS(gpuvet_diff_options, .old_path = A_FATBIN[0],
                               .new_path = input->path, .host = HOST(NULL)),
                       result);
}

static gpuvet_error *find(const Input *input, gpuvet_result **result)
{
    return gpuvet_find(OPTIONS(gpuvet_find_options, .host = HOST(input->path)), result);
}

static gpuvet_error *machine(const Input *input, gpuvet_result **result)
{
    return gpuvet_machine(OPTIONS(gpuvet_machine_options, .files = LIST(input->path)), result);
}

static gpuvet_error *check_on(const Input *input, gpuvet_result **result)
{
    return gpuvet_check(OPTIONS(gpuvet_check_options, .paths = A_FATBIN, .on = LIST(input->path),
                                .flags = GPUVET_CHECK_NO_DEPS, .host = HOST(NULL)),
                        result);
}

static gpuvet_error *show_file(const Input *input, gpuvet_result **result)
{
    return gpuvet_show(OPTIONS(gpuvet_show_options, .path = input->file, .host = HOST(NULL)),
                       result);
}

static gpuvet_error *show(const Input *input, gpuvet_result **result)
{
    return gpuvet_show(OPTIONS(gpuvet_show_options, .path = input->path, .host = HOST(NULL)),
                       result);
}

static gpuvet_error *show_installed(const Input *input, gpuvet_result **result)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/env/lib/python3.12/site-packages/ops", input->path);
    return gpuvet_show(OPTIONS(gpuvet_show_options, .path = path, .host = HOST(NULL)), result);
}

static gpuvet_error *verify(const Input *input, gpuvet_result **result)
{
    return gpuvet_show(OPTIONS(gpuvet_show_options, .path = input->path,
                               .flags = GPUVET_SHOW_VERIFY, .host = HOST(NULL)),
                       result);
}

static gpuvet_error *stamp_wheel(const Input *input, gpuvet_result **result)
{
    return gpuvet_stamp(OPTIONS(gpuvet_stamp_options, .wheel = input->path, .output = input->output,
                                .source = input->scratch, .components = LIST("none"),
                                .host = HOST(NULL)),
                        result);
}

static gpuvet_error *check_typed(gpuvet_check_options *options, gpuvet_result **result)
{
    options->paths = A_FATBIN;
    options->flags = GPUVET_CHECK_NO_DEPS;
    options->host = HOST(NULL);
    return gpuvet_check(options, result);
}

static gpuvet_error *typed_gpu(const Input *input, gpuvet_result **result)
{
    return check_typed(OPTIONS(gpuvet_check_options, .gpus = LIST(input->text)), result);
}

static gpuvet_error *typed_version(const Input *input, gpuvet_result **result)
{
    return check_typed(OPTIONS(gpuvet_check_options, .gpus = LIST("8.6"), .driver = input->text,
                               .glibc = strchr(input->text, '.') ? input->text : NULL),
                       result);
}

static gpuvet_error *typed_waiver(const Input *input, gpuvet_result **result)
{
    return check_typed(
        OPTIONS(gpuvet_check_options, .gpus = LIST("5.0"), .ignore = LIST(input->text)), result);
}

static gpuvet_error *typed_component(const Input *input, gpuvet_result **result)
{
    return gpuvet_find(OPTIONS(gpuvet_find_options, .components = LIST(input->text),
                               .compatible_with = strchr(input->text, ',') ? input->text : NULL,
                               .paths = LIST("/"), .host = HOST(input->scratch)),
                       result);
}

static gpuvet_error *typed_setting(const Input *input, gpuvet_result **result)
{
    static const char *const formats[] = {"python", "paddle", "tensorflow", "c", "json"};
    static const char *const dialects[] = {NULL,         "pytorch", "cmake",
                                           "tensorflow", "paddle",  "nvcc"};
    size_t length = strlen(input->text);
    return gpuvet_stamp(OPTIONS(gpuvet_stamp_options, .format = formats[length % 5],
                                .dialect = dialects[length % 6], .output = input->output,
                                .name = "ops", .version = "1.0", .source = input->scratch,
                                .components = LIST("none"), .settings = LIST(input->text),
                                .host = HOST(NULL)),
                        result);
}

// With an empty map, a GPU's id never leads to the driver.
static gpuvet_error *typed_device(const Input *input, gpuvet_result **result)
{
    gpuvet_device_map *map = gpuvet_device_map_new();
    map = map ? map : gpuvet_device_map_new(); // the tests fail one allocation at a time
    gpuvet_error *error = gpuvet_devices(OPTIONS(gpuvet_devices_options, .name = input->text,
                                                 .map = map, .host = HOST(input->scratch)),
                                         result);
    gpuvet_device_map_free(map);
    return error;
}

static gpuvet_error *explain(const Input *input, gpuvet_result **result)
{
    return gpuvet_explain(input->text, result);
}

static gpuvet_error *read_config(const Input *input, gpuvet_result **result)
{
    return gpuvet_read_config(input->path, result);
}

const Target targets[] = {
    {"elf", FORM_FILE, {inspect, check, check_dependencies, show_file}}, // and static libraries
    {"pe", FORM_FILE, {inspect, check, check_for_amd, show_file}},
    {"fatbin", FORM_FILE, {inspect, check}},
    {"bare_code", FORM_FILE, {inspect, diff}}, // cubins and PTX
    {"bundle", FORM_FILE, {inspect, check_for_amd}},
    {"code_object", FORM_FILE, {inspect, check_for_amd}}, // bare, and within host files
    {"paste", FORM_FILE, {machine}},
    {"amd_paste", FORM_FILE, {machine, check_on}}, // rocminfo and kfd's properties
    {"nodes", FORM_FILE, {machine, check_on}},
    {"tar", FORM_TAR, {check}},
    {"zip", FORM_FILE, {check, show, stamp_wheel}},
    {"lock", FORM_FILE, {check_lock}},
    {"listing", FORM_FILE, {check_lock}},
    {"project", FORM_FOLDER, {check_lock}},
    {"facts", FORM_FILE, {inspect, check, check_dependencies, diff}},
    {"image", FORM_FOLDER, {check}},
    {"squashfs", FORM_FILE, {check}},
    {"sif", FORM_FILE, {check}},
    {"environment", FORM_FOLDER, {check_environment, check_into, show_installed}},
    {"python", FORM_FOLDER, {check_environment, save_facts}},
    {"profile", FORM_FOLDER, {check_with_profiles}},
    {"install", FORM_FOLDER, {find}},
    {"stamp", FORM_WHEEL, {show_file, show, verify, stamp_wheel, check}},
    {"record", FORM_FILE, {judge_record}},
    {"traceback", FORM_FILE, {explain}},
    {"config", FORM_FILE, {read_config}},
    {"typed",
     FORM_FILE,
     {typed_gpu, typed_version, typed_waiver, typed_component, typed_setting, typed_device,
      explain}},
    {0},
};

const Target *target_named(const char *name)
{
    for (const Target *target = targets; target->name; target++)
        if (strcmp(target->name, name) == 0)
            return target;
    give_up("no such target", name);
}

static void require_no_controls(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if ((*at < ' ' && *at != '\n') || *at == 0x7F || (*at == 0xC2 && at[1] < 0xA0))
            give_up("a control character", text);
}

// No input is large enough to use up the memory.
static void take_refusal(gpuvet_error *error)
{
    if (gpuvet_error_get_code(error) == GPUVET_ERROR_MEMORY)
        give_up("a false refusal", gpuvet_error_get_message(error));
    require_no_controls(gpuvet_error_get_message(error));
    gpuvet_error_free(error);
}

static void take_result(gpuvet_result *result)
{
    static const gpuvet_format formats[] = {GPUVET_FORMAT_TEXT, GPUVET_FORMAT_MARKDOWN,
                                            GPUVET_FORMAT_SARIF, GPUVET_FORMAT_JUNIT};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        char *text;
        gpuvet_error *error = gpuvet_result_render(result, formats[i], &text);
        if (error)
            take_refusal(error);
        else
            require_no_controls(text);
        free(text);
    }
    gpuvet_result_free(result);
}

void target_try(const Target *target, const Input *input)
{
    for (Question *const *question = target->questions; *question; question++) {
        gpuvet_result *result;
        gpuvet_error *error = (*question)(input, &result);
        if (error)
            take_refusal(error);
        else
            take_result(result);
    }
}
