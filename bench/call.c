// Asks one question through the C API, and visits every value of the result.
// Usage: call COMMAND [OPERAND...]. bench_commands.py gives the command line the same questions.
#include <gpuvet.h>
#include <stdio.h>
#include <string.h>

#define OPTIONS(name, ...)                                                                         \
    (&(gpuvet_##name##_options){sizeof(gpuvet_##name##_options), __VA_ARGS__})
#define MACHINE .gpus = gpus, .driver = "580"

static const char *const gpus[] = {"A100", NULL};

static size_t count_values(const gpuvet_value *value)
{
    size_t count = 1;
    for (size_t i = 0; i < gpuvet_value_count(value); i++) {
        const char *key = gpuvet_value_key(value, i);
        count += count_values(key ? gpuvet_value_member(value, key) : gpuvet_value_item(value, i));
    }
    return count;
}

static gpuvet_error *ask(const char *command, const char *const *words, gpuvet_result **result)
{
    const gpuvet_check_options *machine = OPTIONS(check, MACHINE);
    if (!strcmp(command, "check"))
        return gpuvet_check(OPTIONS(check, .paths = words, MACHINE), result);
    if (!strcmp(command, "check-on")) {
        const char *const paths[] = {words[0], NULL};
        return gpuvet_check(OPTIONS(check, .paths = paths, .on = words + 1), result);
    }
    if (!strcmp(command, "run"))
        return gpuvet_run(OPTIONS(run, .command = words), result);
    if (!strcmp(command, "fix"))
        return gpuvet_fix(OPTIONS(fix, .environment = words[0], .check = machine), result);
    if (!strcmp(command, "pick"))
        return gpuvet_pick(OPTIONS(pick, .requirements = words, MACHINE), result);
    if (!strcmp(command, "inspect"))
        return gpuvet_inspect(OPTIONS(inspect, .paths = words), result);
    if (!strcmp(command, "inspect-kernels"))
        return gpuvet_inspect(OPTIONS(inspect, GPUVET_INSPECT_KERNELS, words), result);
    if (!strcmp(command, "diff"))
        return gpuvet_diff(OPTIONS(diff, words[0], words[1]), result);
    if (!strcmp(command, "facts"))
        return gpuvet_facts(OPTIONS(facts, words[0], words[1]), result);
    if (!strcmp(command, "find"))
        return gpuvet_find(OPTIONS(find, .paths = *words ? words : NULL), result);
    if (!strcmp(command, "devices"))
        return gpuvet_devices(OPTIONS(devices, .name = words[0]), result);
    if (!strcmp(command, "machine"))
        return gpuvet_machine(OPTIONS(machine, .files = *words ? words : NULL), result);
    if (!strcmp(command, "stamp"))
        return gpuvet_stamp(OPTIONS(stamp, .wheel = words[0], .output = words[1]), result);
    if (!strcmp(command, "show"))
        return gpuvet_show(OPTIONS(show, .path = words[0]), result);
    return gpuvet_explain(words[0], result);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return puts(gpuvet_version()) < 0;
    gpuvet_result *result;
    gpuvet_error *error = ask(argv[1], (const char *const *)argv + 2, &result);
    if (error) {
        fprintf(stderr, "%s\n", gpuvet_error_get_message(error));
        return GPUVET_STATUS_ERROR;
    }
    printf("%zu\n", count_values(gpuvet_result_root(result)));
    gpuvet_result_free(result);
    return 0;
}
