// A requirements file as pip reads it, which includes the output of `pip freeze`.
#include <string.h>

#include "base/path.h"
#include "base/span.h"
#include "io/folder.h"
#include "locks/lock.h"
#include "locks/readers.h"

typedef struct {
    const char *name, *short_name;
    bool takes_value;
    const char *same_as;
} PipOption;

// Source: the table in pip 26's req_file.py.
static const PipOption pip_options[] = {
    {"--index-url", "-i", true},
    {"--pypi-url", NULL, true, "--index-url"},
    {"--extra-index-url", NULL, true},
    {"--no-index"},
    {"--find-links", "-f", true},
    {"--requirement", "-r", true},
    {"--constraint", "-c", true},
    {"--editable", "-e", true},
    {"--hash", NULL, true},
    {"--config-settings", "-C", true},
    {"--global-option", NULL, true},
    {"--install-option", NULL, true},
    {"--no-binary", NULL, true},
    {"--only-binary", NULL, true},
    {"--all-releases", NULL, true},
    {"--only-final", NULL, true},
    {"--trusted-host", NULL, true},
    {"--use-feature", NULL, true},
    {"--prefer-binary"},
    {"--require-hashes"},
    {"--no-require-hashes"},
    {"--pre"},
};

typedef struct {
    const char *name, *value;
} GivenOption;

typedef VEC(GivenOption) GivenOptions;

Strings split_words(Arena *arena, const char *text)
{
    Strings words = {0};
    while (*(text += strspn(text, " "))) {
        Text word = {.arena = arena};
        for (char quote = 0; *text && (quote || *text != ' '); text++) {
            if (quote ? *text == quote : *text == '"' || *text == '\'')
                quote = (char)(quote ? '\0' : *text);
            else
                text_add_bytes(&word, text, 1);
        }
        PUSH(arena, &words, text_string(&word));
    }
    return words;
}

// pip accepts any unambiguous prefix of a long option.
static const PipOption *find_option(const char *name)
{
    const PipOption *found = NULL;
    size_t count = 0;
    EACH_ROW (option, pip_options) {
        if (str_equal(option->name, name) || str_equal(option->short_name, name))
            return option;
        if (str_starts(option->name, name)) {
            found = option;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static const Error *parse_options(Arena *arena, const char *text, GivenOptions *given)
{
    Strings words = split_words(arena, text);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        bool is_long = str_starts(word, "--");
        size_t length = is_long ? strcspn(word, "=") : strnlen(word, 2);
        const PipOption *option = find_option(str_slice(arena, word, length));
        if (!option)
            return error_new(arena, ERROR_DAMAGED,
                             "has an option that pip does not take there: %.40s",
                             without_credentials(arena, word));
        const char *value = word[length] ? word + length + is_long : NULL;
        if (option->takes_value && !value && ++i == words.count)
            return error_new(arena, ERROR_DAMAGED, "has %s with no value", option->name);
        value = value || !option->takes_value ? value : words.items[i];
        // The marker of `-e ./ops ; os_name == "posix"` is part of its value.
        bool has_marker =
            str_equal(option->short_name, "-e") && strchr(text, ';') && strstr(text, value);
        PUSH(arena, given,
             {option->same_as ? option->same_as : option->name,
              has_marker ? strstr(text, value) : value});
        if (has_marker)
            break;
    }
    return NULL;
}

static const char *from_here(Arena *arena, const Place *place, const char *name)
{
    return *name == '/' || strstr(name, "://")
               ? name
               : path_join(arena, path_folder(arena, place->path), name);
}

// To pip, a bare name after -e is a folder.
static const Error *add_editable(Reading *reading, Lock *lock, const Place *place,
                                 const char *value)
{
    bool is_bare = !strpbrk(value, "/@:") && *value != '.';
    return add_requirement(reading, lock, place,
                           is_bare ? str_format(reading->arena, "./%s", value) : value);
}

// In pip, a line with --index-url replaces every index above it. --find-links stays.
static void forget_indexes(Arena *arena, Lock *lock)
{
    size_t kept = 0;
    lock->indexes.count = 0;
    EACH (option, &lock->index_options) {
        bool is_links = str_starts(*option, "--find-links ");
        if (is_links)
            PUSH(arena, &lock->indexes, *option + strlen("--find-links "));
        if (is_links || str_equal(*option, "--no-index"))
            lock->index_options.items[kept++] = *option;
    }
    lock->index_options.count = kept;
}

static const Error *apply_option(Reading *reading, Lock *lock, const Place *place,
                                 const GivenOption *option)
{
    Arena *arena = reading->arena;
    const char *name = option->name, *value = option->value;
    if (glob_matches("--@(requirement|constraint)", name)) {
        const Error *error =
            strstr(value, "://")
                ? error_new(arena, ERROR_UNSUPPORTED,
                            "names a file by its URL; save that file first")
                : read_requirements_file(reading, lock, from_here(arena, place, value),
                                         str_equal(name, "--constraint") ? ROLE_CONSTRAINT
                                                                         : ROLE_REQUIREMENT);
        return error_at(arena, place, error);
    }
    if (str_equal(name, "--editable"))
        return add_editable(reading, lock, place, value);
    if (glob_matches("--@(?(extra-)index-url|find-links)", name))
        add_index(arena, lock, name, from_here(arena, place, value));
    if (str_equal(name, "--no-index")) {
        strings_add_new(arena, &lock->index_options, name);
        lock->skips_pypi = true;
    }
    if (str_equal(name, "--no-binary") && !str_equal(value, ":none:")) {
        Strings names = str_split(arena, value, ",");
        EACH (each, &names)
            PUSH(arena, &lock->no_binary,
                 str_equal(*each, ":all:") ? *each : python_name_normalise(arena, *each));
    }
    return NULL;
}

// pip replaces ${NAME} where that variable is set, and leaves it otherwise.
static const char *with_variables(const Reading *reading, const char *line)
{
    Text result = {.arena = reading->arena};
    for (const char *start; reading->host && (start = strstr(line, "${"));) {
        size_t length = strspn(start + 2, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS);
        const char *value =
            start[2 + length] == '}'
                ? host_variable(reading->host, str_slice(reading->arena, start + 2, length))
                : NULL;
        bool is_set = value && *value;
        text_add(&result, "%.*s%s", (int)(start - line), line, is_set ? value : "${");
        line = start + 2 + (is_set ? length + 1 : 0);
    }
    text_add(&result, "%s", line);
    return text_string(&result);
}

const Error *read_requirements_line(Reading *reading, Lock *lock, const Place *place,
                                    const char *line)
{
    enum { MAX_LINE = 1 << 20 };
    Arena *arena = reading->arena;
    if (strlen(line) > MAX_LINE)
        return error_at(arena, place, error_new(arena, ERROR_LIMIT, "is longer than 1 MiB"));
    const char *text = with_variables(reading, line);
    const char *rest = *text == '-' ? text : strstr(text, " -");
    GivenOptions options = {0};
    TRY(error_at(arena, place, parse_options(arena, rest ? rest : "", &options)));
    if (rest == text) {
        EACH (option, &options)
            if (str_equal(option->name, "--index-url"))
                forget_indexes(arena, lock);
        EACH (option, &options)
            TRY(apply_option(reading, lock, place, option));
        return NULL;
    }
    LockedPackage package;
    // The message has the line as it was written, since a variable may hold a secret.
    if (!parse_requirement(arena, path_folder(arena, place->path),
                           rest ? str_slice(arena, text, (size_t)(rest - text)) : text, &package))
        return error_at(arena, place,
                        error_new(arena, ERROR_DAMAGED, "%s: %.80s",
                                  strstr(text, "${") ? "has a variable that is not set"
                                                     : "is not a requirement",
                                  without_credentials(arena, line)));
    EACH (option, &options)
        if (str_equal(option->name, "--hash") && str_starts(option->value, "sha256:"))
            PUSH(arena, &package.hashes, str_lower(arena, option->value + strlen("sha256:")));
    return add_package(reading, lock, place, package);
}

const char *next_requirements_line(Arena *arena, const char **text, size_t *count)
{
    Text line = {.arena = arena};
    for (bool goes_on = true; goes_on && **text; *text = str_next_line(*text), ++*count) {
        Span part = {*text, strcspn(*text, "\n")}, trimmed = span_trim(part);
        goes_on = span_take_last(&trimmed, "\\") && *trimmed.chars != '#';
        size_t end = goes_on ? (size_t)(trimmed.chars + trimmed.length - part.chars) : part.length;
        text_add_bytes(&line, part.chars, end);
    }
    char *chars = str_copy(arena, text_string(&line));
    for (char *at = chars; *at; at++) {
        if (*at == '\t')
            *at = ' ';
        if (*at == '#' && (at == chars || at[-1] == ' ')) {
            *at = '\0';
            break;
        }
    }
    return str_trim(arena, chars);
}

const Error *read_requirements_text(Reading *reading, Lock *lock, Place place, const char *text)
{
    for (size_t count = 0; *text;) {
        place.line = count + 1;
        const char *line = next_requirements_line(reading->arena, &text, &count);
        if (*line)
            TRY(read_requirements_line(reading, lock, &place, line));
    }
    return NULL;
}

const Error *read_requirements_file(Reading *reading, Lock *lock, const char *path, Role role)
{
    Arena *arena = reading->arena;
    const char *identity = file_identity(arena, path), *text;
    if (identity && strings_contain(&reading->open, identity))
        return NULL;
    TRY(read_more_text(reading, path, &text));
    PUSH(arena, &reading->open, identity);
    const Error *error = read_requirements_text(reading, lock, (Place){path, role}, text);
    reading->open.count--;
    PUSH(arena, &lock->files, str_starts(path, "./") ? path + strlen("./") : path);
    return error;
}
