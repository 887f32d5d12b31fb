// Adds a project's own requirements to a list: its dependencies, extras, groups and workspace.
#include "locks/project.h"

#include "base/path.h"
#include "formats/formats.h"
#include "io/folder.h"
#include "tables/python_packages.h"

bool add_offer(Arena *arena, Lock *lock, bool is_group, const char *name,
               const LockedPackages *packages)
{
    name = python_name_normalise(arena, name);
    Offer *offer = NULL;
    EACH (each, &lock->offers)
        offer = each->is_group == is_group && str_equal(each->name, name) ? each : offer;
    if (!offer && lock->offers.count < LOCK_MAX_FILES) {
        PUSH(arena, &lock->offers, {name, is_group});
        offer = &lock->offers.items[lock->offers.count - 1];
    }
    EACH (package, packages)
        if (offer && !package->is_project && leads_to_gpu_code(package->name, &package->extras))
            strings_add_new(arena, &offer->gpu_packages, package->name);
    return strings_contain(is_group ? &lock->choice.groups : &lock->choice.extras, name);
}

Section *find_section(const Project *project, const char *name, bool is_group)
{
    EACH (section, &project->sections)
        if ((*section)->is_group == is_group && str_equal((*section)->name, name))
            return *section;
    return NULL;
}

Section *project_section(Arena *arena, Project *project, const char *name, bool is_group)
{
    name = name ? python_name_normalise(arena, name) : NULL;
    Section *section = find_section(project, name, is_group);
    if (!section) {
        section = arena_copy(arena, &(Section){name, is_group}, sizeof *section);
        PUSH(arena, &project->sections, section);
    }
    return section;
}

const Error *open_project(Reading *reading, const char *folder, Project *project)
{
    Arena *arena = reading->arena;
    const char *path = path_tidy(arena, path_join(arena, folder, "pyproject.toml"));
    *project = (Project){folder, .members = NEW(arena, Map)};
    if (reading->given) {
        path = reading->given->name;
        project->text = reading->given->text;
        reading->given = NULL;
    } else if (has_file_at(arena, path)) {
        TRY(read_more_text(reading, path, &project->text));
    } else {
        return NULL;
    }
    json_t *table;
    TRY(error_about(arena, path, toml_parse(arena, project->text, strlen(project->text), &table)));
    project->path = path;
    project->table = table;
    const char *name = json_string_value(json_at(table, "project.name"));
    name = name ? name : json_string_value(json_at(table, "tool.poetry.name"));
    project->name = name ? python_name_normalise(arena, name) : NULL;
    return NULL;
}

// setuptools takes what pyproject.toml leaves open from setup.cfg, and then from setup.py.
static const Error *read_sections(Reading *reading, Project *project, Lock *lock)
{
    static const struct {
        const char *name;
        const Error *(*read)(Reading *, Project *, const char *, const char *);
    } files[] = {{"setup.cfg", read_setup_cfg}, {"setup.py", read_setup_py}};
    Arena *arena = reading->arena;
    if (project->table) {
        TRY(read_pyproject(reading, project));
        TRY(read_poetry_table(reading, project));
    }
    if (project->sections.count)
        PUSH(arena, &lock->files, project->path);
    bool has_dynamic_extras = project_has_dynamic(project, "optional-dependencies");
    EACH_ROW (file, files) {
        const char *path = path_tidy(arena, path_join(arena, project->folder, file->name)), *text;
        if ((project->has_dependencies && !has_dynamic_extras) || !has_file_at(arena, path))
            continue;
        size_t before = project->sections.count;
        TRY(read_more_text(reading, path, &text));
        TRY(file->read(reading, project, path, text));
        if (project->sections.count > before)
            PUSH(arena, &lock->files, path);
    }
    if (!project->has_dependencies && project_has_dynamic(project, "dependencies"))
        PUSH(arena, &project_section(arena, project, NULL, false)->part.gaps,
             str_format(arena, "%s leaves its dependencies to a build step, which was not run",
                        project->path));
    return NULL;
}

typedef struct {
    Reading *reading;
    Lock *lock;
    Map projects; // by the identity of their folders
    const Project *root;
} Expansion;

static const Error *load_project(Expansion *expansion, const char *folder, Project **project)
{
    Arena *arena = expansion->reading->arena;
    const char *identity = file_identity(arena, folder);
    identity = identity ? identity : folder;
    *project = map_get(&expansion->projects, identity);
    if (*project)
        return NULL;
    *project = NEW(arena, Project);
    map_put(arena, &expansion->projects, identity, *project);
    TRY(open_project(expansion->reading, folder, *project));
    return read_sections(expansion->reading, *project, expansion->lock);
}

static const Error *take_section(Expansion *expansion, Project *project, Section *section,
                                 const char *marker)
{
    enum { MAX_MARKERS = 8 }; // past this many, the section is taken on every platform
    Arena *arena = expansion->reading->arena;
    Lock *lock = expansion->lock;
    marker = section && section->taken.count < MAX_MARKERS ? marker : NULL;
    if (!section || strings_contain(&section->taken, "") ||
        (marker && strings_contain(&section->taken, marker)))
        return NULL;
    PUSH(arena, &section->taken, marker ? marker : "");
    const Lock *part = &section->part;
    EACH (listed, &part->packages) {
        LockedPackage package = *listed;
        package.marker = both_markers(arena, marker, package.marker);
        package.is_direct = true;
        // An extra that names its own project: all = ["app[gpu]"].
        if (str_equal(package.name, project->name)) {
            package.folder = project->folder;
            package.is_project = package.has_source = true;
        }
        TRY(add_with_uv_sources(expansion->reading, project, expansion->root, section, package,
                                lock));
    }
    APPEND(arena, &lock->bounds, &part->bounds);
    APPEND(arena, &lock->indexes, &part->indexes);
    APPEND(arena, &lock->index_options, &part->index_options);
    APPEND(arena, &lock->no_binary, &part->no_binary);
    APPEND(arena, &lock->gaps, &part->gaps);
    APPEND(arena, &lock->files, &part->files);
    lock->skips_pypi |= part->skips_pypi;
    EACH (group, &section->includes)
        TRY(take_section(expansion, project, find_section(project, *group, true), marker));
    return NULL;
}

static bool has_project_file(Arena *arena, const char *folder)
{
    return has_file_at(arena, path_join(arena, folder, "pyproject.toml")) ||
           has_file_at(arena, path_join(arena, folder, "setup.py"));
}

static const Error *expand(Expansion *expansion, size_t at)
{
    Lock *lock = expansion->lock;
    LockedPackage package = lock->packages.items[at];
    Project *project;
    Arena *arena = expansion->reading->arena;
    // pip resolves the "." in requirements/dev.txt from where it is run, which is usually the
    // folder above.
    const char *above = path_join(arena, package.folder, "..");
    const char *folder = !has_project_file(arena, package.folder) &&
                                 has_project_file(arena, above) && !expansion->root
                             ? above
                             : package.folder;
    TRY(load_project(expansion, folder, &project));
    lock->packages.items[at].name = project->name ? project->name : package.name;
    // A folder with no project file is treated like any other source package.
    lock->packages.items[at].is_project =
        project->sections.count || has_project_file(arena, folder);
    lock->requires_python =
        lock->requires_python ? lock->requires_python : project->requires_python;
    TRY(take_section(expansion, project, find_section(project, NULL, false), package.marker));
    EACH (extra, &package.extras)
        TRY(take_section(expansion, project, find_section(project, *extra, false), package.marker));
    return NULL;
}

// Adds what `uv sync` installs in the folder. If a workspace's root is not a project, that is every
// member.
static const Error *take_root(Expansion *expansion, const char *folder)
{
    Arena *arena = expansion->reading->arena;
    Lock *lock = expansion->lock;
    Project *root;
    TRY(load_project(expansion, folder, &root));
    expansion->root = root;
    TRY(read_uv_settings(expansion->reading, root, lock));
    lock->requires_python = lock->requires_python ? lock->requires_python : root->requires_python;
    Strings members = root->name ? (Strings){0} : workspace_members(arena, root);
    EACH (member, &members)
        PUSH(arena, &lock->packages,
             {*member, .has_source = true, .is_project = true, .folder = *member});
    if (root->name && root->sections.count)
        PUSH(arena, &lock->packages, {root->name, .has_source = true, .is_project = true});
    EACH (item, &root->sections) {
        Section *section = *item;
        EACH (package, &section->part.packages)
            package->is_project |= str_equal(package->name, root->name);
        bool is_chosen = !section->name || add_offer(arena, lock, section->is_group, section->name,
                                                     &section->part.packages);
        if (section->is_default)
            PUSH(arena, &lock->default_groups, section->name);
        if (is_chosen || section->is_default)
            TRY(take_section(expansion, root, section, NULL));
    }
    Strings groups = lock_groups(arena, lock);
    return error_about(arena, lock->name,
                       check_conflicts(arena, json_at(root->table, "tool.uv.conflicts"),
                                       &lock->choice.extras, &groups));
}

const Error *add_project_requirements(Reading *reading, Lock *lock, const char *root)
{
    Expansion expansion = {reading, lock};
    if (root)
        TRY(take_root(&expansion, root));
    for (size_t i = 0; i < lock->packages.count; i++)
        if (lock->packages.items[i].is_project && lock->packages.items[i].folder)
            TRY(expand(&expansion, i));
    return NULL;
}
