// pyproject.toml: [project] (PEP 621), dependency groups (PEP 735), and uv's own table.
#include <string.h>

#include "base/json.h"
#include "base/path.h"
#include "formats/formats.h"
#include "io/folder.h"
#include "io/host.h"
#include "locks/project.h"

static const Error *fault_at(Arena *arena, const Project *project, const char *key,
                             const char *cause)
{
    Place place = place_of_text(project->path, project->text, key);
    return error_at(arena, &place, error_new(arena, ERROR_DAMAGED, "%s %s", key, cause));
}

// `includes` is NULL unless the list is a group's.
static const Error *read_list(Reading *reading, const Project *project, const char *key,
                              const json_t *list, Role role, Lock *part, Strings *includes)
{
    Arena *arena = reading->arena;
    const json_t *item;
    if (list && !json_is_array(list))
        return fault_at(arena, project, key, "is not a list");
    EACH_JSON (item, list) {
        const char *text = json_string_value(item), *group = json_text_at(item, "include-group");
        if (group && includes) {
            PUSH(arena, includes, python_name_normalise(arena, group));
            continue;
        }
        if (!text)
            return fault_at(arena, project, key, "has an item that is not a requirement");
        Place place = place_of_text(project->path, project->text,
                                    str_format(arena, "%.*s", (int)strcspn(text, "\"'"), text));
        place.role = role;
        TRY(add_requirement(reading, part, &place, text));
    }
    return NULL;
}

static const Error *read_lists(Reading *reading, Project *project, const char *key, bool is_group)
{
    const json_t *table = json_at(project->table, key);
    const char *name;
    json_t *list;
    if ((table && !json_is_object(table)) || json_object_size(table) > LOCK_MAX_FILES)
        return fault_at(reading->arena, project, strchr(key, '.') ? strchr(key, '.') + 1 : key,
                        "is not a table of at most 1000 lists");
    EACH_MEMBER(name, list, table)
    {
        Section *section = project_section(reading->arena, project, name, is_group);
        TRY(read_list(reading, project, name, list, ROLE_REQUIREMENT, &section->part,
                      is_group ? &section->includes : NULL));
    }
    return NULL;
}

// `files` is a name or a list of them.
static const Error *read_files(Reading *reading, Project *project, const char *extra,
                               const json_t *files)
{
    Arena *arena = reading->arena;
    size_t count = json_is_array(files) ? json_array_size(files) : json_is_string(files);
    for (size_t i = 0; i < count; i++) {
        const char *name =
            json_string_value(json_is_array(files) ? json_array_get(files, i) : files);
        if (name)
            TRY(read_requirements_file(
                reading, &project_section(arena, project, extra, false)->part,
                path_tidy(arena, path_join(arena, project->folder, name)), ROLE_REQUIREMENT));
    }
    project->has_dependencies |= count && !extra;
    return NULL;
}

// setuptools, and hatch with its plug-in, take dynamic dependencies from requirements files.
static const Error *read_dynamic(Reading *reading, Project *project)
{
    const json_t *setuptools = json_at(project->table, "tool.setuptools.dynamic");
    const json_t *hatch = json_at(project->table, "tool.hatch.metadata.hooks.requirements_txt");
    const char *name;
    json_t *value;
    TRY(read_files(reading, project, NULL, json_at(setuptools, "dependencies.file")));
    TRY(read_files(reading, project, NULL, json_object_get(hatch, "files")));
    TRY(read_files(reading, project, NULL, json_object_get(hatch, "filename")));
    EACH_MEMBER(name, value, json_object_get(setuptools, "optional-dependencies"))
    TRY(read_files(reading, project, name, json_object_get(value, "file")));
    EACH_MEMBER(name, value, json_object_get(hatch, "optional-dependencies"))
    TRY(read_files(reading, project, name, value));
    return NULL;
}

bool project_has_dynamic(const Project *project, const char *key)
{
    const json_t *item;
    EACH_JSON (item, json_at(project->table, "project.dynamic"))
        if (str_equal(json_string_value(item), key))
            return true;
    return false;
}

bool is_default_group(Arena *arena, const json_t *setting, const char *group)
{
    const json_t *item;
    EACH_JSON (item, setting)
        if (json_is_string(item) &&
            str_equal(python_name_normalise(arena, json_string_value(item)), group))
            return true;
    return setting ? str_equal(json_string_value(setting), "all") : str_equal(group, "dev");
}

// Flit before 3.2 had its own list, and PDM installs each of its own groups by default.
static const Error *read_other_tools_lists(Reading *reading, Project *project)
{
    Arena *arena = reading->arena;
    const json_t *flit = json_at(project->table, "tool.flit.metadata.requires"),
                 *groups = json_at(project->table, "tool.pdm.dev-dependencies");
    if (flit)
        TRY(read_list(reading, project, "requires", flit, ROLE_REQUIREMENT,
                      &project_section(arena, project, NULL, false)->part, NULL));
    if (json_object_size(groups) > LOCK_MAX_FILES)
        return fault_at(arena, project, "dev-dependencies", "has more than 1000 lists");
    const char *name;
    json_t *list;
    EACH_MEMBER(name, list, groups)
    {
        Section *section = project_section(arena, project, name, true);
        section->is_default = true;
        Strings lines = json_texts_at(arena, groups, name);
        EACH (line, &lines) {
            Place place = place_of_text(project->path, project->text, *line);
            const char *text = *line + (str_starts(*line, "-e ") ? strlen("-e ") : 0);
            TRY(add_requirement(reading, &section->part, &place, text));
        }
    }
    return NULL;
}

const Error *read_pyproject(Reading *reading, Project *project)
{
    Arena *arena = reading->arena;
    const json_t *table = project->table, *dependencies = json_at(table, "project.dependencies");
    const json_t *development = json_at(table, "tool.uv.dev-dependencies");
    project->requires_python = json_string_value(json_at(table, "project.requires-python"));
    project->has_dependencies =
        json_object_get(table, "project") && !project_has_dynamic(project, "dependencies");
    if (dependencies)
        TRY(read_list(reading, project, "dependencies", dependencies, ROLE_REQUIREMENT,
                      &project_section(arena, project, NULL, false)->part, NULL));
    TRY(read_lists(reading, project, "project.optional-dependencies", false));
    TRY(read_lists(reading, project, "dependency-groups", true));
    if (development)
        TRY(read_list(reading, project, "dev-dependencies", development, ROLE_REQUIREMENT,
                      &project_section(arena, project, "dev", true)->part, NULL));
    EACH (section, &project->sections)
        (*section)->is_default =
            (*section)->is_group &&
            is_default_group(arena, json_at(table, "tool.uv.default-groups"), (*section)->name);
    TRY(read_other_tools_lists(reading, project));
    EACH (section, &project->sections)
        EACH (group, &(*section)->includes)
            if (!find_section(project, *group, true))
                return fault_at(arena, project, "include-group",
                                str_format(arena, "names %s, which is no group", *group));
    const char *name;
    json_t *source;
    EACH_MEMBER(name, source, json_at(table, "tool.uv.sources"))
    map_put(arena, &project->sources, python_name_normalise(arena, name), source);
    if (json_at(table, "tool.pixi.dependencies"))
        PUSH(arena, &project_section(arena, project, NULL, false)->part.gaps,
             str_format(arena,
                        "%s has conda packages for pixi, and only pixi.lock says which builds",
                        project->path));
    return read_dynamic(reading, project);
}

static const char *index_url(Arena *arena, const Project *project, const json_t *index)
{
    const char *url = json_text_at(index, "url");
    return !url || strstr(url, "://") || *url == '/' ? url : path_join(arena, project->folder, url);
}

// A uv.toml takes the place of [tool.uv], apart from the keys that only a project can have.
static const Error *uv_settings_of(Reading *reading, const Project *project,
                                   const json_t **settings)
{
    Arena *arena = reading->arena;
    const char *path = path_tidy(arena, path_join(arena, project->folder, "uv.toml")), *text;
    *settings = json_at(project->table, "tool.uv");
    if (!project->table || !has_file_at(arena, path))
        return NULL;
    json_t *table;
    TRY(read_more_text(reading, path, &text));
    TRY(error_about(arena, path, toml_parse(arena, text, strlen(text), &table)));
    *settings = table;
    return NULL;
}

// PDM and Rye keep lists of indexes too.
static void add_other_tools_indexes(Arena *arena, const Project *project, Lock *lock)
{
    static const char *const keys[] = {"tool.pdm.source", "tool.rye.sources"};
    const json_t *index;
    EACH_ROW (key, keys)
        EACH_JSON (index, json_at(project->table, *key))
            if (index_url(arena, project, index))
                add_index(arena, lock,
                          str_starts(json_text_at(index, "type") ? json_text_at(index, "type") : "",
                                     "find")
                              ? "--find-links"
                              : "--extra-index-url",
                          index_url(arena, project, index));
}

// `settings` is [tool.uv] or [tool.uv.pip].
static void add_indexes_by_key(Arena *arena, const json_t *settings, Lock *lock)
{
    static const char *const keys[] = {"extra-index-url", "index-url", "find-links"};
    add_torch_backend(arena, lock, json_text_at(settings, "torch-backend"));
    EACH_ROW (key, keys) {
        Strings urls = json_texts_at(arena, settings, *key);
        if (json_text_at(settings, *key))
            PUSH(arena, &urls, json_text_at(settings, *key));
        EACH (url, &urls)
            add_index(arena, lock, str_format(arena, "--%s", *key), *url);
    }
}

const Error *read_uv_settings(Reading *reading, const Project *project, Lock *lock)
{
    Arena *arena = reading->arena;
    const json_t *uv, *index;
    TRY(uv_settings_of(reading, project, &uv));
    add_other_tools_indexes(arena, project, lock);
    EACH_JSON (index, json_object_get(uv, "index")) {
        const char *url = index_url(arena, project, index);
        if (!url)
            return fault_at(arena, project, "tool.uv.index", "has an index with no url");
        if (!json_is_true(json_object_get(index, "explicit")))
            add_index(arena, lock,
                      json_is_true(json_object_get(index, "default"))    ? "--index-url"
                      : str_equal(json_text_at(index, "format"), "flat") ? "--find-links"
                                                                         : "--extra-index-url",
                      url);
    }
    add_indexes_by_key(arena, uv, lock);
    add_indexes_by_key(arena, json_object_get(uv, "pip"), lock);
    Strings built = json_texts_at(arena, uv, "no-binary-package");
    EACH (name, &built)
        PUSH(arena, &lock->no_binary, python_name_normalise(arena, *name));
    Strings excluded =
        json_texts_at(arena, json_at(project->table, "tool.uv"), "exclude-dependencies");
    EACH (name, &excluded)
        TRY(add_package(reading, lock, &(Place){project->path, ROLE_OVERRIDE},
                        (LockedPackage){python_name_normalise(arena, *name),
                                        .marker = "sys_platform == 'never'"}));
    TRY(read_list(reading, project, "constraint-dependencies",
                  json_at(project->table, "tool.uv.constraint-dependencies"), ROLE_CONSTRAINT, lock,
                  NULL));
    return read_list(reading, project, "override-dependencies",
                     json_at(project->table, "tool.uv.override-dependencies"), ROLE_OVERRIDE, lock,
                     NULL);
}

Strings workspace_members(Arena *arena, const Project *root)
{
    const json_t *workspace = json_at(root->table, "tool.uv.workspace");
    Strings globs = json_texts_at(arena, workspace, "members"),
            excluded = json_texts_at(arena, workspace, "exclude"), members = {0};
    const char *top = real_path(arena, root->folder);
    for (size_t i = 0; top && i < MIN(globs.count, LOCK_MAX_FILES); i++) {
        Strings found = host_glob(arena, &(Host){0}, top, path_tidy(arena, globs.items[i]));
        EACH (folder, &found) {
            const char *below = path_below(top, *folder);
            bool is_member =
                below && has_file_at(arena, path_join(arena, *folder, "pyproject.toml"));
            EACH (glob, &excluded)
                is_member = is_member && !glob_matches(path_tidy(arena, *glob), below);
            if (is_member)
                PUSH(arena, &members, path_join(arena, root->folder, below));
        }
    }
    return members;
}

static const Error *take_member(Reading *reading, const Project *root, LockedPackage *package)
{
    Arena *arena = reading->arena;
    if (!root->members->count) {
        map_put(arena, root->members, root->name ? root->name : "", root->folder);
        Strings folders = workspace_members(arena, root);
        EACH (folder, &folders) {
            Project member;
            TRY(open_project(reading, *folder, &member));
            if (member.name)
                map_put(arena, root->members, member.name, *folder);
        }
    }
    package->has_source = true;
    package->version = NULL;
    package->folder = map_get(root->members, package->name);
    package->is_project = package->folder != NULL;
    return NULL;
}

static const char *named_index(Arena *arena, const Project *project, const char *name)
{
    const json_t *index;
    EACH_JSON (index, project ? json_at(project->table, "tool.uv.index") : NULL)
        if (str_equal(json_text_at(index, "name"), name))
            return index_url(arena, project, index);
    return NULL;
}

static const Error *take_source(Reading *reading, const Project *owner, const Project *root,
                                const json_t *source, LockedPackage *package)
{
    Arena *arena = reading->arena;
    const char *index = json_text_at(source, "index"), *marker = json_text_at(source, "marker");
    const char *location = json_text_at(source, json_object_get(source, "url") ? "url" : "path");
    if (marker && !python_marker_is_valid(arena, marker))
        return fault_at(arena, owner, marker, "is a malformed marker");
    package->marker = both_markers(arena, package->marker, marker);
    if (json_is_true(json_object_get(source, "workspace")))
        return take_member(reading, root ? root : owner, package);
    if (index) {
        package->index = named_index(arena, owner, index);
        package->index = package->index ? package->index : named_index(arena, root, index);
        return package->index ? NULL
                              : fault_at(arena, owner, index, "is not among [[tool.uv.index]]");
    }
    take_location(arena, owner->folder, location ? location : "git+https://", package);
    return NULL;
}

static const json_t *sources_of(const Project *project, const char *name)
{
    return project ? map_get(&project->sources, name) : NULL;
}

static bool is_for_section(Arena *arena, const json_t *source, const Section *section)
{
    const char *group = json_text_at(source, "group"),
               *name = group ? group : json_text_at(source, "extra");
    return !name || (section->is_group == (group != NULL) &&
                     str_equal(python_name_normalise(arena, name), section->name));
}

// The plain requirement is added too, for platforms on which no source's marker holds. Where a
// marker does hold, the two entries are merged and the source wins.
const Error *add_with_uv_sources(Reading *reading, const Project *project, const Project *root,
                                 const Section *section, LockedPackage package, Lock *lock)
{
    Arena *arena = reading->arena;
    Place place = {package.place};
    const Project *owner = sources_of(project, package.name) ? project : root;
    const json_t *sources = package.is_project ? NULL : sources_of(owner, package.name);
    size_t count = json_is_array(sources) ? json_array_size(sources) : json_is_object(sources);
    for (size_t i = 0; i < count; i++) {
        const json_t *source = json_is_array(sources) ? json_array_get(sources, i) : sources;
        LockedPackage tied = package;
        if (!is_for_section(arena, source, section))
            continue;
        TRY(take_source(reading, owner, root, source, &tied));
        TRY(add_package(reading, lock, &place, tied));
    }
    return add_package(reading, lock, &place, package);
}

const Error *check_conflicts(Arena *arena, const json_t *conflicts, const Strings *extras,
                             const Strings *groups)
{
    const json_t *set, *item;
    EACH_JSON (set, conflicts) {
        Strings active = {0};
        EACH_JSON (item, set) {
            const char *group = json_text_at(item, "group"),
                       *name = group ? group : json_text_at(item, "extra");
            if (name &&
                strings_contain(group ? groups : extras, python_name_normalise(arena, name)))
                strings_add_new(arena, &active,
                                str_format(arena, "the %s %s", group ? "group" : "extra", name));
        }
        if (active.count > 1)
            return error_new(arena, ERROR_USAGE,
                             "declares that %s and %s cannot be installed together",
                             active.items[0], active.items[1]);
    }
    return NULL;
}
