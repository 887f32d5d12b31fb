// Works out which folders a line such as `sys.path.append(os.path.dirname(__file__))` can add.
#include "base/path.h"
#include "base/text.h"
#include "plan/import_check.h"
#include "scan/lookup.h"

enum { MAX_FOLDERS = 256 };

// yolov5 spells its own folder again with os.path.relpath(ROOT, Path.cwd()).
static bool is_path_function(const char *name, const Strings *names)
{
    if (str_equal(name, "os.path.relpath") || str_equal(name, "Path.cwd"))
        return strings_contain(names, "os.path.relpath");
    return safe_fnmatch("@(dirname|abspath|realpath|normpath|split|join|fspath|Path|str)",
                        last_part(name), FNM_EXTMATCH) == 0;
}

// Whether the path is made of `__file__`, strings that are written out, and nothing else.
static bool is_relative_to_file(Arena *arena, NameResolver *resolver, const Body *body,
                                const Mentions *path)
{
    EACH (name, &path->names) {
        const char *head = first_part(arena, *name);
        bool is_traced = module_values(resolver, body->module, head) ||
                         (body->function && is_local_variable(body->function, head));
        if (!is_traced && !is_path_function(*name, &path->names) && !str_equal(*name, "__file__"))
            return false;
    }
    return !path->needs_arguments && strings_contain(&path->names, "__file__");
}

bool folder_may_hold(NameResolver *resolver, const Body *body, const Mentions *path,
                     const char *module)
{
    ModuleFinder *finder = resolver->graph->modules;
    const Environment *environment = finder->environment;
    SCRATCH(scratch, environment->arena);
    if (!is_relative_to_file(scratch, resolver, body, path))
        return true;
    // The order of the parts is not kept, so each string is tried in each folder that is reached.
    Strings folders = {0};
    for (const char *folder = body->module->path; strlen(folder) > 1;)
        PUSH(scratch, &folders, folder = path_folder(scratch, folder));
    for (size_t i = 0; i < folders.count; i++) {
        EACH (literal, &path->literals) {
            const char *part = *literal + str_starts(*literal, "*/"); // of `here + "/lib"`
            if (**literal == '/' || strchr(part, '*') || folders.count > MAX_FOLDERS ||
                glob_matches("*.@(zip|egg|whl)", part))
                return true;
            const char *inner = files_real_path(
                scratch, environment->files, str_format(scratch, "%s/%s", folders.items[i], part));
            if (inner)
                strings_add_new(scratch, &folders, inner);
        }
    }
    return look_up_module_in(finder, &folders, module).exists != ANSWER_NO;
}
