// Fills in, from [tool.gpuvet], the options that the command line leaves out.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

// Options that no file may set. A cloned repository must not be able to start a download.
static const char *const only_typed[] = {"download", "apply",     "undo", "output", "env",
                                         "config",   "no-config", "help", "json",   NULL};

// An option replaces its own key, and also the keys that answer the same question in another way.
static const struct {
    const char *option, *key;
} replacements[] = {
    {"driver", "min-driver"}, {"min-driver", "driver"}, {"gpu", "on"},   {"on", "gpu"},
    {"on", "driver"},         {"on", "min-driver"},     {"on", "glibc"}, {"on", "cpu"},
};

static bool is_only_typed(const char *key)
{
    for (const char *const *name = only_typed; *name; name++)
        if (strcmp(*name, key) == 0)
            return true;
    return false;
}

static bool was_typed(const Arguments *arguments, const char *name)
{
    const Option *option = option_named(arguments->command, name);
    ptrdiff_t index = option ? option - arguments->command->options : 0;
    return option && arguments->values[index][0] && !arguments->configured[index];
}

// Whether a typed option overrides the file's key. A file that has both of two rival keys means
// them to go together, so neither replaces the other.
static bool is_replaced(const Arguments *arguments, const gpuvet_value *table, const char *key)
{
    for (size_t i = 0; i < sizeof replacements / sizeof *replacements; i++)
        if (strcmp(replacements[i].key, key) == 0 && was_typed(arguments, replacements[i].option) &&
            !gpuvet_value_member(table, replacements[i].option))
            return true;
    return was_typed(arguments, key) || (arguments->json && strcmp(key, "format") == 0);
}

// Whether the key is a near miss for an option's name, as "min_driver", "GPUs" and "--gpu" are.
static bool is_misspelling(const char *key, const char *name)
{
    for (key += strspn(key, "-"); *name; key++, name++)
        if (*key != *name && (*key | 0x20) != *name && (*key != '_' || *name != '-'))
            return false;
    return !*key || strcmp(key, "s") == 0;
}

// One table serves every command that reads it, so a key may be another command's.
static const Option *find_key(const char *key, bool (*matches)(const char *, const char *))
{
    for (const Command *const *command = commands; *command; command++)
        for (const Option *option = (*command)->options; option->name; option++)
            if ((*command)->reads_config && matches(key, option->name))
                return option;
    return NULL;
}

static bool is_same(const char *key, const char *name)
{
    return strcmp(key, name) == 0;
}

static int refuse_key(const char *file, const char *key)
{
    const Option *like = find_key(key, is_misspelling);
    if (is_only_typed(key))
        return complain("%s: %s can be given only on the command line", file, key);
    if (like)
        return complain("%s: unknown key %s; did you mean %s?", file, key, like->name);
    return complain("%s: unknown key %s; the keys are the options in `gpuvet check --help`", file,
                    key);
}

// A single value stands for a list of one.
static size_t count_items(const gpuvet_value *value)
{
    return gpuvet_value_type(value) == GPUVET_TYPE_LIST ? gpuvet_value_count(value) : 1;
}

static const gpuvet_value *item_at(const gpuvet_value *value, size_t index)
{
    return gpuvet_value_type(value) == GPUVET_TYPE_LIST ? gpuvet_value_item(value, index) : value;
}

static int check_value(const char *file, const Option *option, const gpuvet_value *value)
{
    if (!option->value)
        return gpuvet_value_type(value) == GPUVET_TYPE_BOOLEAN
                   ? STATUS_OK
                   : complain("%s: %s takes true or false", file, option->name);
    if (!option->repeats && count_items(value) != 1)
        return complain("%s: %s takes one value", file, option->name);
    // An empty list would silently check this machine instead.
    if (!count_items(value) && (is_same(option->name, "gpu") || is_same(option->name, "on")))
        return complain("%s: the list of %s is empty", file, option->name);
    for (size_t i = 0; i < count_items(value); i++) {
        gpuvet_type type = gpuvet_value_type(item_at(value, i));
        if (type == GPUVET_TYPE_REAL)
            return complain("%s: put the value of %s in quotes, since TOML reads 2.30 as 2.3", file,
                            option->name);
        if (type != GPUVET_TYPE_STRING && type != GPUVET_TYPE_INTEGER)
            return complain("%s: %s takes a string%s", file, option->name,
                            option->repeats ? ", or a list of them" : "");
    }
    return STATUS_OK;
}

// A path is relative to the file. NULL if there is no memory.
static char *word_of(const char *file, const Option *option, const gpuvet_value *item)
{
    const char *text = gpuvet_value_string(item), *slash = strrchr(file, '/');
    bool is_path = option->takes == TAKES_PATH || option->takes == TAKES_FOLDER;
    bool is_relative = text && is_path && slash && text[0] != '/' && strcmp(text, "-") != 0;
    char *word;
    int length = text || !option->value
                     ? asprintf(&word, "%.*s%s", is_relative ? (int)(slash + 1 - file) : 0, file,
                                text ? text : "")
                     : asprintf(&word, "%" PRId64, gpuvet_value_integer(item));
    return length < 0 ? NULL : word;
}

static int take_value(Arguments *arguments, const char *file, const Option *option,
                      const gpuvet_value *value)
{
    size_t count = option->value ? count_items(value) : (size_t)gpuvet_value_integer(value);
    ptrdiff_t index = option - arguments->command->options;
    char **words = calloc(count + 1, sizeof *words);
    if (!words)
        return complain("out of memory");
    arguments->configured[index] = words;
    arguments->values[index] = (const char **)words;
    for (size_t i = 0; i < count; i++) {
        words[i] = word_of(file, option, item_at(value, i));
        if (!words[i])
            return complain("out of memory");
    }
    return STATUS_OK;
}

static int take_table(Arguments *arguments, const char *file, const gpuvet_value *table)
{
    for (size_t i = 0; i < gpuvet_value_count(table); i++) {
        const char *key = gpuvet_value_key(table, i);
        const gpuvet_value *value = gpuvet_value_member(table, key);
        const Option *own = option_named(arguments->command, key);
        const Option *option = own ? own : find_key(key, is_same);
        if (!option || is_only_typed(key))
            return refuse_key(file, key);
        if (check_value(file, option, value) != STATUS_OK ||
            (own && !is_replaced(arguments, table, key) &&
             take_value(arguments, file, own, value) != STATUS_OK))
            return STATUS_USAGE;
    }
    return STATUS_OK;
}

int take_config(Arguments *arguments)
{
    if (arguments->no_config)
        return arguments->config ? complain("give --config or --no-config, not both") : STATUS_OK;
    gpuvet_result *result;
    gpuvet_error *error = gpuvet_read_config(arguments->config, &result);
    if (error)
        return finish(error, NULL, false, STATUS_USAGE);
    const gpuvet_value *root = gpuvet_result_root(result);
    const char *file = arguments->config ? arguments->config : "pyproject.toml";
    int status = take_table(arguments, file, gpuvet_value_member(root, "options"));
    gpuvet_result_free(result);
    return status;
}

void point_to_config(const Arguments *arguments)
{
    Phrase keys = {""};
    for (size_t i = 0; i < MAX_OPTIONS; i++) {
        size_t length = strlen(keys.text);
        if (arguments->configured[i] && arguments->configured[i][0])
            snprintf(keys.text + length, sizeof keys.text - length, "%s%s", length ? ", " : "",
                     arguments->command->options[i].name);
    }
    if (keys.text[0])
        complain("%s gave: %s", arguments->config ? arguments->config : "pyproject.toml",
                 keys.text);
}

void free_config(Arguments *arguments)
{
    for (size_t i = 0; i < MAX_OPTIONS; i++) {
        for (char **word = arguments->configured[i]; word && *word; word++)
            free(*word);
        free(arguments->configured[i]);
    }
}
