// The indexes that pip would use, from its variables and its pip.conf files.
#include <string.h>

#include "base/path.h"
#include "base/python_packaging.h"
#include "io/host.h"
#include "locks/read_lock.h"

enum { MAX_CONFIG_BYTES = 64 << 10 };

static void add_file(Arena *arena, Strings *files, const char *folder, const char *name)
{
    if (folder && *folder)
        PUSH(arena, files, path_join(arena, folder, name));
}

// In pip's order, where a later file overrides an earlier one.
static Strings config_files(Arena *arena, const Host *host)
{
    const char *named = host_variable(host, "PIP_CONFIG_FILE"),
               *shared = host_variable(host, "XDG_CONFIG_DIRS"),
               *own = host_variable(host, "XDG_CONFIG_HOME"), *home = host_variable(host, "HOME"),
               *venv = host_variable(host, "VIRTUAL_ENV");
    Strings files = {0}, folders = str_split(arena, shared && *shared ? shared : "/etc/xdg", ":");
    if (str_equal(named, "/dev/null"))
        return files;
    EACH (folder, &folders)
        add_file(arena, &files, *folder, "pip/pip.conf");
    add_file(arena, &files, "/etc", "pip.conf");
    if (!named || !host_read_text(arena, host, named, MAX_CONFIG_BYTES)) {
        add_file(arena, &files, home, ".pip/pip.conf");
        add_file(arena, &files, own ? own : home, own ? "pip/pip.conf" : ".config/pip/pip.conf");
    }
    add_file(arena, &files, venv ? venv : host_variable(host, "CONDA_PREFIX"), "pip.conf");
    if (named)
        PUSH(arena, &files, named);
    return files;
}

// The words of a key's value, which may go on in indented lines. NULL if the key is not there.
static const char *value_in(Arena *arena, const char *text, const char *heading, const char *key)
{
    const char *value = NULL;
    for (bool is_in_section = false, is_in_value = false; *text; text = str_next_line(text)) {
        const char *line = str_trim(arena, str_slice(arena, text, strcspn(text, "\n")));
        size_t length = strcspn(line, "=:");
        if (!*line || strchr("#;", *line))
            continue;
        if (is_in_value && strchr(" \t", *text)) {
            value = str_format(arena, "%s %s", value, line);
            continue;
        }
        is_in_section = *line == '[' ? str_equal(line, heading) : is_in_section;
        const char *name = str_trim(arena, str_slice(arena, line, length));
        is_in_value =
            is_in_section && line[length] && str_equal(python_name_normalise(arena, name), key);
        value = is_in_value ? line + length + 1 : value;
    }
    return value ? str_trim(arena, value) : NULL;
}

const char *index_setting(Arena *arena, const Host *host, const Lock *lock, const char *variable)
{
    static const char *const headings[] = {"[global]", "[install]"};
    const char *value = host_variable(host, variable);
    if (value || !str_starts(variable, "PIP_") || lock->kind == LOCK_PROJECT ||
        lock->kind == LOCK_UV)
        return value;
    const char *key = python_name_normalise(arena, variable + strlen("PIP_"));
    Strings files = config_files(arena, host);
    EACH_ROW (heading, headings)
        EACH (file, &files) {
            const char *text = host_read_text(arena, host, *file, MAX_CONFIG_BYTES),
                       *found = text ? value_in(arena, text, *heading, key) : NULL;
            value = found ? found : value;
        }
    return value && *value ? value : NULL;
}
