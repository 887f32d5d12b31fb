// The requirements in setuptools' setup.cfg.
#include <string.h>

#include "base/path.h"
#include "base/span.h"
#include "locks/project.h"

// "file: requirements.txt, more.txt", or one requirement
static const Error *read_value(Reading *reading, const Project *project, const Place *place,
                               const char *value, Lock *part)
{
    Arena *arena = reading->arena;
    value = next_requirements_line(arena, &value, &(size_t){0});
    if (!str_starts(value, "file:"))
        return *value ? add_requirement(reading, part, place, value) : NULL;
    Strings names = str_split(arena, value + strlen("file:"), ", ");
    EACH (name, &names)
        TRY(error_at(arena, place,
                     read_requirements_file(
                         reading, part, path_tidy(arena, path_join(arena, project->folder, *name)),
                         ROLE_REQUIREMENT)));
    return NULL;
}

// The list that a key begins; NULL for any other key.
static Lock *read_key(Arena *arena, Project *project, const char *heading, const char *key,
                      const char *value)
{
    if (str_equal(heading, "[metadata]") && str_equal(key, "name") && !project->name)
        project->name = python_name_normalise(arena, value);
    if (str_equal(heading, "[options.extras_require]"))
        return &project_section(arena, project, key, false)->part;
    if (!str_equal(heading, "[options]"))
        return NULL;
    if (str_equal(key, "python-requires") && !project->requires_python)
        project->requires_python = value;
    if (!str_equal(key, "install-requires") || project->has_dependencies)
        return NULL;
    project->has_dependencies = true;
    return &project_section(arena, project, NULL, false)->part;
}

const Error *read_setup_cfg(Reading *reading, Project *project, const char *path, const char *text)
{
    Arena *arena = reading->arena;
    const char *heading = "";
    Lock *part = NULL;
    for (Place place = {path, ROLE_REQUIREMENT, 1}; *text;
         text = str_next_line(text), place.line++) {
        const char *line = str_trim(arena, str_slice(arena, text, strcspn(text, "\n"))),
                   *value = line;
        if (!*line || strchr("#;", *line))
            continue;
        if (*text == '[') {
            heading = line;
            part = NULL;
        } else if (!strchr(" \t", *text)) {
            size_t length = strcspn(line, "=:");
            value = str_trim(arena, line + length + (line[length] != '\0'));
            part = read_key(
                arena, project, heading,
                python_name_normalise(arena, str_trim(arena, str_slice(arena, line, length))),
                value);
        }
        if (project->sections.count > LOCK_MAX_FILES)
            return error_at(arena, &place,
                            error_new(arena, ERROR_LIMIT, "is past %d extras", LOCK_MAX_FILES));
        if (part)
            TRY(read_value(reading, project, &place, value, part));
    }
    return NULL;
}
