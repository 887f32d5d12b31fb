#include "scan/locate.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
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

// "python3.12", by the interpreter's real name or else by a venv's settings. NULL if neither tells.
static const char *own_python(const Environment *environment, const char *settings)
{
    Arena *arena = environment->arena;
    const char *real = environment->interpreter
                           ? host_real_path(arena, environment->host, environment->interpreter)
                           : NULL;
    if (real && safe_fnmatch("python3.+([0-9])?(t)", path_name(real), FNM_EXTMATCH) == 0)
        return path_name(real);
    const char *text = python_value(arena, settings, "version");
    text = text ? text : python_value(arena, settings, "version_info");
    Version version = version_scan(text ? text : "", NULL);
    return version.count > 1 ? str_format(arena, "python3.%u?(t)", version.part[1]) : NULL;
}

// Python reads only the folder of its own release, though an upgrade may have left others.
static void add_site_folders(Environment *environment, const char *settings)
{
    Arena *arena = environment->arena;
    const char *const pythons[] = {own_python(environment, settings), "python[0-9]*"};
    EACH_ROW (python, pythons) {
        if (!*python || environment->site_folders.count)
            continue;
        Strings folders =
            host_glob(arena, environment->host, environment->prefix,
                      str_format(arena, "lib?(64)/%s/@(site|dist)-packages", *python));
        EACH (folder, &folders)
            add_site_folder(environment, *folder);
    }
}

// Reads the installer and the home from pyvenv.cfg. Returns the prefix of the Python whose packages
// the environment sees: its base's, its own if it is no venv, or NULL.
static const char *take_venv_settings(Environment *environment, const char *text)
{
    Arena *arena = environment->arena;
    if (!text)
        return environment->prefix;
    environment->installer = python_value(arena, text, "uv") ? INSTALLER_UV : INSTALLER_PIP;
    const char *home = environment->home = python_value(arena, text, "home");
    const char *shares = python_value(arena, text, "include-system-site-packages");
    bool sees_base = !shares || str_equal(str_lower(arena, shares), "true");
    return home && sees_base ? path_folder(arena, home) : NULL;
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
    EACH_ROW (python, pythons)
        if (!environment->interpreter && has(environment, prefix, *python))
            environment->interpreter = path_join(arena, prefix, *python);
    const char *settings = host_read_text(
        arena, environment->host, path_join(arena, prefix, "pyvenv.cfg"), MAX_SETTINGS_BYTES);
    add_site_folders(environment, settings ? settings : "");
    find_search_path(environment, take_venv_settings(environment, settings));
    environment->module_platform = module_platform_of(environment);
}

// A Python that is no venv: PREFIX/lib/python3.12/site-packages has PREFIX/bin/python3.12.
static void take_lone_site_folder(Environment *environment, const char *folder)
{
    add_site_folder(environment, folder);
    const char *prefix = base_prefix_of(environment, folder);
    find_search_path(environment, prefix);
    if (prefix)
        environment->interpreter =
            str_format(environment->arena, "%s/bin/%s", prefix, environment->python);
    environment->module_platform = module_platform_of(environment);
}

// Recognises a folder that `pip install --target` filled. If the user named something below it, the
// child `below` that leads there must be a package or a native module.
static bool holds_records(const Environment *environment, const char *folder, const char *below)
{
    Arena *arena = environment->arena;
    return (!below || has(environment, below, "__init__.py") || str_ends(below, ".so")) &&
           host_list(arena, environment->host, folder, "*.dist-info").count;
}

bool environment_locate(Arena *arena, const Host *host, const char *path, Environment *environment)
{
    *environment = (Environment){.arena = arena, .host = host};
    const char *site_folder = NULL, *below = NULL;
    for (const char *folder = path; strlen(folder) > 1;
         below = folder, folder = path_folder(arena, folder)) {
        if (has(environment, folder, "pyvenv.cfg") || has(environment, folder, "conda-meta")) {
            take_prefix(environment, folder);
            if (!site_folder || strings_contain(&environment->site_folders, site_folder))
                return true;
            // The path is inside the prefix, but not part of the environment
            *environment = (Environment){.arena = arena, .host = host};
            break;
        }
        bool is_site =
            safe_fnmatch("@(site|dist)-packages", path_name(folder), FNM_EXTMATCH) == 0 ||
            (!site_folder && holds_records(environment, folder, below));
        site_folder = is_site && !site_folder ? folder : site_folder;
    }
    if (site_folder)
        take_lone_site_folder(environment, site_folder);
    return site_folder != NULL;
}
