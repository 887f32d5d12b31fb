#include "scan/environment.h"

#include <string.h>

#include "base/path.h"
#include "base/safe_fnmatch.h"
#include "formats/python_records.h"

enum { MAX_SETTINGS_BYTES = 64 * 1024 };

const char *active_environment(const Host *host)
{
    static const char *const variables[] = {"VIRTUAL_ENV", "CONDA_PREFIX"};
    EACH_ROW (variable, variables) {
        const char *value = host_variable(host, *variable);
        if (value && *value)
            return value;
    }
    return NULL;
}

static bool has(const Environment *environment, const char *folder, const char *name)
{
    Arena *arena = environment->arena;
    return host_real_path(arena, environment->host, path_join(arena, folder, name)) != NULL;
}

static void add_site_folder(Environment *environment, const char *folder)
{
    const char *real = host_real_path(environment->arena, environment->host, folder);
    if (real)
        strings_add_new(environment->arena, &environment->site_folders, real);
}

static void add_site_folders(Environment *environment, const char *prefix, const char *python)
{
    Strings folders =
        host_glob(environment->arena, environment->host, prefix,
                  str_format(environment->arena, "lib?(64)/%s/@(site|dist)-packages", python));
    EACH (folder, &folders)
        add_site_folder(environment, *folder);
}

// A venv's settings say who made it, and whether it also sees its base Python's packages.
static void read_venv_settings(Environment *environment)
{
    Arena *arena = environment->arena;
    const char *text =
        host_read_text(arena, environment->host,
                       path_join(arena, environment->prefix, "pyvenv.cfg"), MAX_SETTINGS_BYTES);
    if (!text)
        return;
    environment->installer = python_value(arena, text, "uv") ? INSTALLER_UV : INSTALLER_PIP;
    const char *home = python_value(arena, text, "home");
    const char *shares = python_value(arena, text, "include-system-site-packages");
    if (home && shares && environment->site_folders.count &&
        str_equal(str_lower(arena, shares), "true"))
        add_site_folders(environment, path_folder(arena, home),
                         path_name(path_folder(arena, environment->site_folders.items[0])));
}

static void take_prefix(Environment *environment, const char *prefix)
{
    static const char *const pythons[] = {"bin/python", "bin/python3"};
    Arena *arena = environment->arena;
    environment->prefix = prefix;
    if (has(environment, prefix, "conda-meta"))
        environment->installer =
            has(environment, prefix, "conda-meta/pixi") || strstr(prefix, "/.pixi/")
                ? INSTALLER_PIXI
                : INSTALLER_CONDA;
    add_site_folders(environment, prefix, "python[0-9]*");
    read_venv_settings(environment);
    EACH_ROW (python, pythons)
        if (!environment->interpreter && has(environment, prefix, *python))
            environment->interpreter = path_join(arena, prefix, *python);
}

// A Python that is no venv: PREFIX/lib/python3.12/site-packages has PREFIX/bin/python3.12.
static void take_lone_site_folder(Environment *environment, const char *folder)
{
    Arena *arena = environment->arena;
    const char *python = path_folder(arena, folder),
               *prefix = path_folder(arena, path_folder(arena, python));
    add_site_folder(environment, folder);
    if (!str_starts(path_name(python), "python"))
        return;
    // Debian's Python in /usr has its packages in /usr/local.
    const char *bases[] = {prefix, str_equal(prefix, "/usr/local") ? "/usr" : prefix};
    EACH_ROW (base, bases) {
        const char *interpreter =
            path_join(arena, path_join(arena, *base, "bin"), path_name(python));
        if (!environment->interpreter && host_has_file(arena, environment->host, interpreter))
            environment->interpreter = interpreter;
    }
}

bool environment_locate(Arena *arena, const Host *host, const char *path, Environment *environment)
{
    *environment = (Environment){.arena = arena, .host = host};
    const char *site_folder = NULL;
    for (const char *folder = path; strlen(folder) > 1; folder = path_folder(arena, folder)) {
        if (has(environment, folder, "pyvenv.cfg") || has(environment, folder, "conda-meta")) {
            take_prefix(environment, folder);
            if (!site_folder || strings_contain(&environment->site_folders, site_folder))
                return true;
            *environment = (Environment){.arena = arena, .host = host}; // it only lies in there
            break;
        }
        bool is_site =
            safe_fnmatch("@(site|dist)-packages", path_name(folder), FNM_EXTMATCH) == 0 ||
            (folder == path && host_list(arena, host, folder, "*.dist-info").count);
        site_folder = is_site && !site_folder ? folder : site_folder;
    }
    if (site_folder)
        take_lone_site_folder(environment, site_folder);
    return site_folder != NULL;
}

bool environment_is_whole(const Environment *environment, const char *path)
{
    return str_equal(environment->prefix, path) ||
           strings_contain(&environment->site_folders, path);
}

const char *site_file_top(Arena *arena, const SiteFile *file)
{
    const char *relative = path_below(file->folder, file->path);
    return path_join(arena, file->folder, str_slice(arena, relative, strcspn(relative, "/")));
}
