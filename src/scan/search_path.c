// Where an environment's Python looks for modules, beside its own site-packages.
#include "scan/locate.h"

#include <string.h>

#include "base/path.h"

static void add_folder(Environment *environment, const char *folder, const char *added_by)
{
    Arena *arena = environment->arena;
    const char *real = host_real_path(arena, environment->host, folder);
    if (!real || !host_has_folder(arena, environment->host, real))
        return;
    EACH (known, &environment->search_path)
        if (str_equal(known->path, real))
            return;
    bool is_own = strings_contain(&environment->site_folders, real);
    PUSH(arena, &environment->search_path, {real, is_own ? NULL : added_by});
}

static bool is_set(const Environment *environment, const char *variable)
{
    const char *value = host_variable(environment->host, variable);
    return value && *value;
}

static void add_python_path(Environment *environment)
{
    enum { MAX_ENTRIES = 256 };
    Arena *arena = environment->arena;
    const char *value = host_variable(environment->host, "PYTHONPATH");
    Strings entries = str_split(arena, value ? value : "", ":");
    for (size_t i = 0; i < MIN(entries.count, MAX_ENTRIES); i++)
        add_folder(environment, host_inner_path(arena, environment->host, entries.items[i]),
                   ON_PYTHON_PATH);
}

static void add_user_site(Environment *environment)
{
    Arena *arena = environment->arena;
    const Host *host = environment->host;
    const char *base = is_set(environment, "PYTHONUSERBASE") ? host_variable(host, "PYTHONUSERBASE")
                       : is_set(environment, "HOME")
                           ? path_join(arena, host_variable(host, "HOME"), ".local")
                           : NULL;
    if (base && !is_set(environment, "PYTHONNOUSERSITE"))
        add_folder(environment,
                   str_format(arena, "%s/lib/%s/site-packages", base, environment->python),
                   "the user's site-packages");
}

// Debian's Python also reads /usr/local, and a folder that all its releases share.
static void add_base_folders(Environment *environment, const char *prefix)
{
    static const char *const layouts[] = {
        "local/lib/%s/dist-packages", "local/lib64/%s/site-packages", "local/lib/%s/site-packages",
        "lib/%.7s/dist-packages",     "lib/%s/dist-packages",         "lib64/%s/site-packages",
        "lib/%s/site-packages",
    };
    Arena *arena = environment->arena;
    EACH_ROW (layout, layouts)
        if (!str_starts(*layout, "local/") || str_equal(prefix, "/usr"))
            add_folder(environment,
                       path_join(arena, prefix, str_format(arena, *layout, environment->python)),
                       IN_SYSTEM_PACKAGES);
}

// "python3.12" or "python3.13t", from the folder above a site-packages. Otherwise NULL.
static const char *python_named_by(const Environment *environment, const char *site_folder)
{
    Arena *arena = environment->arena;
    const char *folder = path_folder(arena, site_folder), *name = path_name(folder);
    if (str_equal(name, "python3")) { // Debian's folder for its default Python
        const char *prefix = path_folder(arena, path_folder(arena, folder));
        const char *real =
            host_real_path(arena, environment->host, path_join(arena, prefix, "bin/python3"));
        name = real ? path_name(real) : name;
    }
    return str_starts(name, "python3.") ? name : NULL;
}

const char *base_prefix_of(const Environment *environment, const char *site_folder)
{
    Arena *arena = environment->arena;
    const char *python = python_named_by(environment, site_folder);
    const char *own = path_folder(arena, path_folder(arena, path_folder(arena, site_folder)));
    bool is_users = str_equal(path_name(own), ".local");
    const char *const prefixes[] = {own, is_users ? "/usr/local" : own,
                                    is_users || str_equal(own, "/usr/local") ? "/usr" : own};
    EACH_ROW (prefix, prefixes)
        if (python && host_has_file(arena, environment->host,
                                    str_format(arena, "%s/bin/%s", *prefix, python)))
            return *prefix;
    return NULL;
}

void find_search_path(Environment *environment, const char *base_prefix)
{
    if (environment->site_folders.count)
        environment->python = python_named_by(environment, environment->site_folders.items[0]);
    bool is_venv = environment->prefix && !str_equal(environment->prefix, base_prefix);
    add_python_path(environment);
    for (size_t i = 0; is_venv && i < environment->site_folders.count; i++)
        add_folder(environment, environment->site_folders.items[i], NULL);
    if (base_prefix && environment->python)
        add_user_site(environment);
    bool is_base_own = base_prefix && environment->site_folders.count &&
                       (str_starts(environment->site_folders.items[0], base_prefix) &&
                        !strstr(environment->site_folders.items[0], "/.local/"));
    if (is_base_own && environment->python)
        add_base_folders(environment, base_prefix);
    EACH (folder, &environment->site_folders)
        add_folder(environment, *folder, NULL);
    if (base_prefix && environment->python)
        add_base_folders(environment, base_prefix);
}
