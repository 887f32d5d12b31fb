// Looks for a tool in the places that a profile lists.
#include "plan/tools.h"

#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "scan/toolchain.h"

enum { MAX_EXPANSIONS = 64 };

bool is_systems_file(const Environment *environment, const char *path)
{
    static const char *const folders[] = {"/usr", "/bin", "/sbin", "/lib", "/lib64", "/opt"};
    if (environment->prefix && path_below(environment->prefix, path))
        return false;
    EACH (folder, &environment->search_path)
        if (path_below(folder->path, path))
            return false;
    EACH_ROW (folder, folders)
        if (path_below(*folder, path))
            return true;
    return false;
}

// The include folder of the Python behind a venv.
static Strings python_includes(const Environment *environment)
{
    Arena *arena = environment->arena;
    Strings folders = {0};
    const char *real = environment->interpreter && environment->python
                           ? files_real_path(arena, environment->files, environment->interpreter)
                           : NULL;
    const char *const homes[] = {environment->home, real ? path_folder(arena, real) : NULL};
    EACH_ROW (home, homes)
        if (real && *home)
            PUSH(
                arena, &folders,
                str_format(arena, "%s/include/%s", path_folder(arena, *home), environment->python));
    return folders;
}

// "NAME" is a variable's first word, and "NAME --flag" the value of that flag in it.
static Strings variable_values(const Environment *environment, const char *field)
{
    Arena *arena = environment->arena;
    const char *flag = strchr(field, ' ');
    const char *value =
        files_variable(environment->files, str_slice(arena, field, strcspn(field, " ")));
    value = value ? value : "";
    Strings words = str_split(arena, value, flag ? " " : " :"), values = {0};
    EACH (word, &words) {
        if (!flag && (!values.count || strchr(value, ':')))
            PUSH(arena, &values, *word);
        else if (flag && str_starts(*word, flag + 1) && (*word)[strlen(flag + 1)] == '=')
            PUSH(arena, &values, *word + strlen(flag));
    }
    return values;
}

Strings program_folders(const Environment *environment)
{
    Arena *arena = environment->arena;
    const char *path = files_variable(environment->files, "PATH");
    path = path ? path : "/usr/local/bin:/usr/bin:/bin";
    Strings folders = str_split(arena, path, ":");
    const char *own = environment->prefix ? path_join(arena, environment->prefix, "bin") : NULL;
    return !own || strings_contain(&folders, own)
               ? folders
               : str_split(arena, str_format(arena, "%s:%s", own, path), ":");
}

static const char *find_program(const Places *places, const char *name)
{
    Strings folders = program_folders(places->graph->environment);
    return program_in(places->graph->files, &folders, name);
}

static Strings nvcc_home(const Places *places)
{
    Arena *arena = places->graph->arena;
    const char *nvcc = places->nvcc ? places->nvcc : find_program(places, "nvcc");
    Strings homes = {0};
    if (nvcc)
        PUSH(arena, &homes, path_folder(arena, path_folder(arena, nvcc)));
    return homes;
}

static Strings field_values(const Places *places, const char *field)
{
    const Environment *environment = places->graph->environment;
    Arena *arena = environment->arena;
    Strings values = {0};
    if (str_equal(field, "site"))
        EACH (folder, &environment->search_path)
            PUSH(arena, &values, folder->path);
    else if (str_equal(field, "prefix") && environment->prefix)
        PUSH(arena, &values, environment->prefix);
    else if (str_equal(field, "cuda"))
        PUSH(arena, &values,
             places->cuda.count ? str_format(arena, "%u", places->cuda.part[0]) : "[0-9][0-9]");
    else if (str_equal(field, "nvcc_home"))
        values = nvcc_home(places);
    else if (str_equal(field, "python_include"))
        values = python_includes(environment);
    else if (isupper((unsigned char)*field))
        values = variable_values(environment, field);
    return values;
}

// Each way to fill in the fields in braces.
static Strings fill_globs(const Places *places, const char *text)
{
    Arena *arena = places->graph->arena;
    const char *open = strchr(text, '{'), *close = open ? strchr(open, '}') : NULL;
    Strings filled = {0};
    if (!close) {
        PUSH(arena, &filled, text);
        return filled;
    }
    Strings values = field_values(places, str_slice(arena, open + 1, (size_t)(close - open - 1)));
    Strings rests = fill_globs(places, close + 1);
    EACH (value, &values)
        EACH (rest, &rests)
            if (filled.count < MAX_EXPANSIONS)
                PUSH(arena, &filled,
                     str_format(arena, "%.*s%s%s", (int)(open - text), text, *value, *rest));
    return filled;
}

static const char *find_one(const Places *places, const char *start, const char *glob)
{
    const Environment *environment = places->graph->environment;
    Arena *arena = environment->arena;
    const char *whole = str_format(arena, "%s%s", start, glob);
    if (!strchr(whole, '/'))
        return str_starts(whole, "lib")
                   ? loader_search(places->loader, whole, NULL, NULL).place.path
                   : find_program(places, whole);
    if (files_has_file(arena, environment->files, whole))
        return whole;
    Strings matches = strpbrk(glob, "*?[(")
                          ? files_glob(arena, environment->files, *start ? start : "/", glob)
                          : (Strings){0};
    return matches.count ? matches.items[matches.count - 1] : NULL;
}

Sought seek_in_places(const Places *places, const Strings *list, bool variables_decide)
{
    Arena *arena = places->graph->arena;
    Sought sought = {0};
    EACH (place, list) {
        size_t length = **place == '{' && strchr(*place, '}') ? strcspn(*place, "}") + 1 : 0;
        Strings starts = fill_globs(places, str_slice(arena, *place, length));
        Strings globs = fill_globs(places, *place + length);
        EACH (start, &starts)
            EACH (glob, &globs)
                if (!sought.path || file_cache_leaves_out(places->graph->files, sought.path))
                    sought.path = find_one(places, *start, *glob);
        if (sought.path && file_cache_leaves_out(places->graph->files, sought.path))
            sought.path = NULL;
        sought.was_sought |= starts.count > 0;
        bool by_variable = starts.count && length && isupper((unsigned char)(*place)[1]);
        if (!sought.path && !(by_variable && variables_decide))
            continue;
        if (by_variable)
            sought.variable = str_slice(arena, *place + 1, strcspn(*place + 1, " }"));
        break;
    }
    return sought;
}
