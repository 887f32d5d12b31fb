#include "scan/environment.h"

#include <string.h>

#include "base/path.h"

void environment_take_as_wheel(Environment *environment)
{
    environment->is_wheel = true;
    // A wheel has no Python of its own, wherever the file lies.
    environment->python = environment->interpreter = environment->module_platform = NULL;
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
