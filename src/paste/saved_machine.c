// What `gpuvet machine --json` writes. Every later release must still read schema 1.
#include "paste/machine_json.h"
#include "paste/paste.h"
#include <string.h>

enum { NEWEST_SCHEMA = 1 };

typedef struct {
    Arena *arena;
    const char *bad_key; // the first whose value makes no sense
} Reader;

static void demand(Reader *reader, bool holds, const char *key)
{
    if (!holds && !reader->bad_key)
        reader->bad_key = key;
}

static const char *text_at(Reader *reader, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    demand(reader, !value || json_is_null(value) || json_is_string(value), key);
    return str_copy(reader->arena, json_string_value(value));
}

static bool flag_at(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static Version version_at(Reader *reader, const json_t *object, const char *key,
                          Version (*scan)(const char *))
{
    const char *text = text_at(reader, object, key);
    Version version = text ? scan(text) : (Version){0};
    demand(reader, !text || version.count, key);
    return version;
}

static unsigned choice_at(Reader *reader, const json_t *object, const char *key,
                          const char *const *names, unsigned count)
{
    const char *text = text_at(reader, object, key);
    for (unsigned i = 0; i < count; i++)
        if (str_equal(text, names[i]))
            return i;
    demand(reader, !text, key);
    return 0;
}

// A target that a GPU can have. Its arch is 0 if the key is absent.
static Target target_at(Reader *reader, const json_t *object, const char *key)
{
    Target target = {0};
    const char *text = text_at(reader, object, key);
    if (!text)
        return target;
    const char *end = str_starts(text, "sm_") ? target_scan_arch(text + strlen("sm_"), &target)
                                              : target_scan_processor(text, &target);
    demand(reader, end && !*end, key);
    return target;
}

static Gpu read_gpu(Reader *reader, const json_t *item)
{
    demand(reader, json_is_object(item), "gpus");
    Target target = target_at(reader, item, "arch"), matched = target_at(reader, item, "target");
    demand(reader, !matched.arch || (matched.kind == CODE_GFX && target.kind == CODE_GFX),
           "target");
    return (Gpu){.name = text_at(reader, item, "name"),
                 .arch = target.arch,
                 .uuid = text_at(reader, item, "uuid"),
                 .is_hidden = flag_at(item, "hidden"),
                 .is_prohibited = flag_at(item, "prohibited"),
                 .has_mig_on = flag_at(item, "mig"),
                 .passed_off_as = matched.arch == target.arch ? 0 : matched.arch,
                 .modes = matched.arch ? matched.modes : target.modes};
}

static DriverState read_state(Reader *reader, const json_t *item)
{
    json_int_t error = json_integer_value(json_object_get(item, "cuda_error"));
    demand(reader, error >= 0 && error <= UINT32_MAX, "cuda_error");
    return (DriverState){
        .status =
            choice_at(reader, item, "driver_status", driver_status_names, DRIVER_STATUS_COUNT),
        .error = (unsigned)error,
        .library = text_at(reader, item, "libcuda"),
        .visible_devices = text_at(reader, item, "visible_devices"),
        .nvml_is_mismatched = flag_at(item, "nvml_mismatched"),
    };
}

static Machine read_machine(Reader *reader, const json_t *item)
{
    Machine machine = {
        .name = text_at(reader, item, "name"),
        .driver.version = version_at(reader, item, "driver", scan_driver_version),
        .driver.cuda = version_at(reader, item, "cuda", scan_cuda_level),
        .driver.jit = choice_at(reader, item, "jit", jit_mode_names, JIT_MODE_COUNT),
        .state = read_state(reader, item),
        .platform = choice_at(reader, item, "platform", platform_names, PLATFORM_COUNT),
        .glibc = version_at(reader, item, "glibc", version_parse),
        .cpu = cpu_from_name(text_at(reader, item, "cpu")),
        .gpus_are_untold = flag_at(item, "gpus_untold"),
        .is_cpu_node = flag_at(item, "cpu_node"),
        .why_unread = text_at(reader, item, "unread"),
    };
    const json_t *gpus = json_object_get(item, "gpus");
    demand(reader, json_is_array(gpus), "gpus");
    for (size_t i = 0; i < json_array_size(gpus); i++)
        PUSH(reader->arena, &machine.gpus, read_gpu(reader, json_array_get(gpus, i)));
    return machine;
}

const Error *saved_machines_read(Arena *arena, const json_t *document, Machines *machines)
{
    json_int_t schema = json_integer_value(json_object_get(document, "schema"));
    if (schema > NEWEST_SCHEMA)
        return error_new(arena, ERROR_UNKNOWN_KIND,
                         "was saved with schema %lld, and this gpuvet reads schema %d; update it",
                         (long long)schema, NEWEST_SCHEMA);
    Reader reader = {arena, NULL};
    const json_t *list = json_object_get(document, "machines");
    demand(&reader, schema >= 1, "schema");
    demand(&reader, json_is_array(list), "machines");
    for (size_t i = 0; i < json_array_size(list) && !reader.bad_key; i++)
        PUSH(arena, machines, read_machine(&reader, json_array_get(list, i)));
    if (reader.bad_key)
        return error_new(arena, ERROR_DAMAGED, "a saved machine has no valid \"%s\"",
                         reader.bad_key);
    return NULL;
}
