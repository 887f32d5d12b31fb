// Poetry's table in pyproject.toml, and poetry.lock in formats 1.1 to 2.1.
#include <string.h>

#include "base/json.h"
#include "base/python_packaging.h"
#include "base/span.h"
#include "locks/project.h"

// "^2.1" is ">=2.1,<3", "^0.4" is ">=0.4,<0.5", and "~2.1.3" is ">=2.1.3,<2.2".
static const char *specifier_of(Arena *arena, const char *sign, const char *number)
{
    if (!str_equal(sign, "^") && !str_equal(sign, "~"))
        return str_format(arena, "%s%s", *sign && !str_equal(sign, "=") ? sign : "==", number);
    Version limit = version_scan(number, NULL);
    uint32_t raised = *sign == '~' && limit.count > 1;
    while (*sign == '^' && raised + 1 < limit.count && !limit.part[raised])
        raised++;
    limit.part[raised]++;
    limit.count = raised + 1;
    return str_format(arena, ">=%s,<%s", number, version_text(arena, limit));
}

// Turns Poetry's constraint into PEP 440 specifiers. Among alternatives, as in "^1.9 || ^2", the
// last is taken as the newest. NULL if it is malformed.
static const char *specifiers_of(Arena *arena, const char *constraint)
{
    const char *bar = strrchr(constraint, '|');
    Span rest = span_of(bar ? bar + 1 : constraint);
    Strings parts = {0};
    for (span_take_all(&rest, " ,"); rest.length; span_take_all(&rest, " ,")) {
        Span sign = span_take_all(&rest, "^~<>=!");
        span_take_all(&rest, " ");
        Span number = span_take_until(&rest, " ,");
        if (!span_is(number, "*"))
            PUSH(arena, &parts,
                 specifier_of(arena, str_slice(arena, sign.chars, sign.length),
                              str_slice(arena, number.chars, number.length)));
    }
    const char *specifiers = str_join(arena, &parts, ",");
    return python_specifiers_are_valid(specifiers) ? specifiers : NULL;
}

static const char *python_range(Arena *arena, const char *constraint)
{
    return constraint && !strchr(constraint, '|') ? specifiers_of(arena, constraint) : NULL;
}

static const char *marker_of(Arena *arena, const json_t *entry)
{
    const char *marker = json_text_at(entry, "markers"),
               *platform = json_text_at(entry, "platform");
    const char *python = python_range(arena, json_text_at(entry, "python"));
    Strings bounds = str_split(arena, python ? python : "", ",");
    EACH (bound, &bounds) {
        int sign = (int)strspn(*bound, "<>=!~");
        const char *variable =
            version_scan(*bound + sign, NULL).count > 2 ? "python_full_version" : "python_version";
        marker =
            both_markers(arena, marker,
                         str_format(arena, "%s %.*s '%s'", variable, sign, *bound, *bound + sign));
    }
    return both_markers(arena, marker,
                        platform ? str_format(arena, "sys_platform == '%s'", platform) : NULL);
}

// `entry` is a constraint, or a table that holds one. False if it is malformed.
static bool parse_dependency(Arena *arena, const char *folder, const char *name,
                             const json_t *entry, LockedPackage *package)
{
    const char *constraint =
        json_is_string(entry) ? json_string_value(entry) : json_text_at(entry, "version");
    const char *location = json_text_at(entry, json_object_get(entry, "url") ? "url" : "path");
    PythonRequirement requirement = {
        name, .specifiers = specifiers_of(arena, constraint ? constraint : ""),
        .marker = marker_of(arena, entry)};
    if (!requirement.specifiers || !glob_matches("[a-z0-9]*([-a-z0-9_.])", name) ||
        (!constraint && !json_is_object(entry)) ||
        (requirement.marker && !python_marker_is_valid(arena, requirement.marker)))
        return false;
    Strings extras = json_texts_at(arena, entry, "extras");
    EACH (extra, &extras)
        PUSH(arena, &requirement.extras, python_name_normalise(arena, *extra));
    *package = locked_from_requirement(arena, &requirement);
    if (location || json_object_get(entry, "git"))
        take_location(arena, folder, location ? location : "git+https://", package);
    return true;
}

// A dependency may be a list of tables, each with its own marker.
static const json_t *entry_at(const json_t *value, size_t index)
{
    return json_is_array(value) ? json_array_get(value, index) : index ? NULL : value;
}

static const char *source_url(const Project *project, const char *name)
{
    const json_t *source;
    EACH_JSON (source, name ? json_at(project->table, "tool.poetry.source") : NULL)
        if (str_equal(json_text_at(source, "name"), name))
            return json_text_at(source, "url");
    return NULL;
}

static bool names_package(Arena *arena, const json_t *list, const char *name)
{
    const json_t *item;
    PythonRequirement requirement = {0};
    EACH_JSON (item, list) {
        python_requirement_parse(arena, json_is_string(item) ? json_string_value(item) : "",
                                 &requirement);
        if (requirement.name && str_equal(python_name_normalise(arena, requirement.name), name))
            return true;
    }
    return false;
}

static const Error *add_to_extras(Reading *reading, Project *project, const Place *place,
                                  LockedPackage package)
{
    const char *extra;
    json_t *names;
    EACH_MEMBER(extra, names, json_at(project->table, "tool.poetry.extras"))
    {
        Section *section = project_section(reading->arena, project, extra, false);
        if (names_package(reading->arena, names, package.name))
            TRY(add_package(reading, &section->part, place, package));
    }
    return NULL;
}

// When [project] lists the dependencies, Poetry's table only adds the index of each.
static void add_index_to_listed(Project *project, const LockedPackage *package)
{
    EACH (section, &project->sections)
        EACH (listed, &(*section)->part.packages)
            if (str_equal(listed->name, package->name) && package->index && !package->marker)
                listed->index = package->index;
}

static const Error *read_dependencies(Reading *reading, Project *project, const json_t *table,
                                      Section *section)
{
    Arena *arena = reading->arena;
    bool only_adds_indexes = !section->name && json_at(project->table, "project.dependencies");
    const char *name;
    json_t *value;
    const json_t *entry;
    EACH_MEMBER(name, value, table)
    {
        for (size_t i = 0; !str_equal(name, "python") && (entry = entry_at(value, i)); i++) {
            Place place =
                place_of_text(project->path, project->text, str_format(arena, "\n%s ", name));

            LockedPackage package;
            if (!parse_dependency(arena, project->folder, name, entry, &package))
                return error_at(arena, &place,
                                error_new(arena, ERROR_DAMAGED,
                                          "%.80s has a malformed version or marker", name));
            const char *source = json_text_at(entry, "source");
            package.index = source_url(project, source);
            if (source && !package.index && !glob_matches("pypi", source))
                return error_at(arena, &place,
                                error_new(arena, ERROR_DAMAGED,
                                          "%.80s is not among [[tool.poetry.source]]", source));
            if (only_adds_indexes && (!package.marker || !package.index))
                add_index_to_listed(project, &package);
            else if (json_is_true(json_object_get(entry, "optional")))
                TRY(add_to_extras(reading, project, &place, package));
            else
                TRY(add_package(reading, &section->part, &place, package));
        }
    }
    return NULL;
}

const Error *read_poetry_table(Reading *reading, Project *project)
{
    Arena *arena = reading->arena;
    const json_t *poetry = json_at(project->table, "tool.poetry"), *source;
    const json_t *dependencies = json_object_get(poetry, "dependencies");
    if (!poetry)
        return NULL;
    Section *own = project_section(arena, project, NULL, false);
    project->has_dependencies |= dependencies != NULL;
    if (!project->requires_python)
        project->requires_python = python_range(arena, json_text_at(dependencies, "python"));
    TRY(read_dependencies(reading, project, dependencies, own));
    if (json_object_get(poetry, "dev-dependencies"))
        TRY(read_dependencies(reading, project, json_object_get(poetry, "dev-dependencies"),
                              project_section(arena, project, "dev", true)));
    EACH (section, &project->sections)
        // Poetry installs every group that is not optional.
        (*section)->is_default = (*section)->is_group;
    const char *name;
    json_t *group;
    EACH_MEMBER(name, group, json_object_get(poetry, "group"))
    {
        Section *section = project_section(arena, project, name, true);
        section->is_default = !json_is_true(json_object_get(group, "optional"));
        TRY(read_dependencies(reading, project, json_object_get(group, "dependencies"), section));
    }
    EACH_JSON (source, json_object_get(poetry, "source")) {
        const char *url = json_text_at(source, "url"), *priority = json_text_at(source, "priority");
        if (url && !str_equal(priority, "explicit") && !str_equal(priority, "supplemental"))
            add_index(arena, &own->part, "--extra-index-url", url);
    }
    return NULL;
}

static const Error *read_locked(Arena *arena, const Lock *lock, const json_t *item,
                                LockedPackage *package)
{
    const char *type = json_string_value(json_at(item, "source.type")),
               *url = json_string_value(json_at(item, "source.url"));
    const json_t *files = json_object_get(item, "files"), *file;
    files =
        files ? files
              : json_object_get(json_at(lock->table, "metadata.files"), json_text_at(item, "name"));
    TRY(read_locked_package(arena, lock->folder, NULL, item, package));
    package->index = str_equal(type, "legacy") ? url : NULL;
    package->has_source = type && !package->index;
    EACH_JSON (file, files) {
        const char *name = json_text_at(file, "file");
        LockedWheel wheel;
        if (name && !str_ends(name, ".whl")) {
            package->has_source = true;
            continue;
        }
        TRY(read_locked_wheel(arena, lock->folder, package->index ? NULL : url, file, &wheel));
        PUSH(arena, &package->wheels, wheel);
    }
    return NULL;
}

// Format 2.1 gives each package its groups, and a marker for all of them or one for each.
static const Error *add_by_groups(Reading *reading, Lock *lock, const json_t *item,
                                  LockedPackage package)
{
    Arena *arena = reading->arena;
    Strings groups = json_texts_at(arena, item, "groups"), installed = lock_groups(arena, lock);
    const json_t *markers = json_object_get(item, "markers");
    EACH (group, &groups) {
        package.marker =
            json_string_value(json_is_object(markers) ? json_object_get(markers, *group) : markers);
        if (package.marker && !python_marker_is_valid(arena, package.marker))
            return error_new(arena, ERROR_DAMAGED, "has a malformed marker");
        if (str_equal(*group, "main") ||
            strings_contain(&installed, python_name_normalise(arena, *group)))
            TRY(add_package(reading, lock, &(Place){lock->name}, package));
    }
    return NULL;
}

typedef struct {
    Reading *reading;
    Lock *lock;
    const LockedPackages *all; // in the order of the lock's list
    Map seen;
    LockedPackages due;
} Walk;

// Whether an optional dependency is in one of the extras that were asked of its user.
static bool is_wanted(Arena *arena, const json_t *item, const LockedPackage *user,
                      const LockedPackage *wanted)
{
    EACH (extra, &user->extras)
        if (names_package(arena, json_object_get(json_object_get(item, "extras"), *extra),
                          wanted->name))
            return true;
    return false;
}

// Formats before 2.1 have markers only on the edges, so a package gets the markers of the path that
// leads to it.
static const Error *follow(Walk *walk, const LockedPackage *wanted, size_t at)
{
    enum { LONGEST_MARKER = 2000 }; // a longer marker, as from a cycle, is dropped
    Arena *arena = walk->reading->arena;
    const json_t *item = json_array_get(json_object_get(walk->lock->table, "package"), at), *entry;
    LockedPackage package = walk->all->items[at];
    package.marker = wanted->marker;
    if (map_get(&walk->seen,
                str_format(arena, "%zu|%s|", at, str_join(arena, &wanted->extras, ","))) ||
        !map_add(arena, &walk->seen,
                 str_format(arena, "%zu|%s|%s", at, str_join(arena, &wanted->extras, ","),
                            package.marker ? package.marker : "")))
        return NULL;
    TRY(add_package(walk->reading, walk->lock, &(Place){walk->lock->name}, package));
    const char *name, *path_marker = package.marker && strlen(package.marker) < LONGEST_MARKER
                                         ? package.marker
                                         : NULL;
    json_t *value;
    EACH_MEMBER(name, value, json_object_get(item, "dependencies"))
    {
        for (size_t i = 0; (entry = entry_at(value, i)); i++) {
            LockedPackage next;
            if (!parse_dependency(arena, walk->lock->folder, name, entry, &next))
                next = (LockedPackage){python_name_normalise(arena, name)};
            if (json_is_true(json_object_get(entry, "optional")) &&
                !is_wanted(arena, item, wanted, &next))
                continue;
            next.marker =
                both_markers(arena, path_marker,
                             next.marker && strstr(next.marker, "extra") ? NULL : next.marker);
            PUSH(arena, &walk->due, next);
        }
    }
    return NULL;
}

static const Error *walk_from(Reading *reading, Lock *lock, const LockedPackages *all,
                              const LockedPackages *roots)
{
    Walk walk = {reading, lock, all, .due = *roots};
    walk.due.capacity = walk.due.count;
    for (size_t i = 0; i < walk.due.count; i++) {
        LockedPackage wanted = walk.due.items[i];
        size_t found = SIZE_MAX; // a lock may have several releases of one package
        for (size_t at = 0; at < all->count; at++)
            if (str_equal(all->items[at].name, wanted.name) &&
                (found == SIZE_MAX ||
                 (python_version_satisfies(all->items[at].version, wanted.specifiers) ==
                      ANSWER_YES &&
                  (!wanted.index || str_equal(wanted.index, all->items[at].index)))))
                found = at;
        if (found != SIZE_MAX)
            TRY(follow(&walk, &wanted, found));
    }
    return NULL;
}

// With no pyproject.toml beside the lock, every group is installed, and the lock's own table names
// the extras.
static void offer_from_lock(Arena *arena, Lock *lock, const LockedPackages *all)
{
    const json_t *item;
    const char *extra;
    json_t *names;
    EACH_JSON (item, json_object_get(lock->table, "package")) {
        Strings groups = json_texts_at(arena, item, "groups");
        EACH (group, &groups) {
            add_offer(arena, lock, true, *group, &(LockedPackages){0});
            strings_add_new(arena, &lock->default_groups, python_name_normalise(arena, *group));
        }
    }
    EACH_MEMBER(extra, names, json_object_get(lock->table, "extras"))
    {
        LockedPackages held = {0};
        EACH (package, all)
            if (names_package(arena, names, package->name))
                PUSH(arena, &held, *package);
        add_offer(arena, lock, false, extra, &held);
    }
}

// With no project to start from, an old lock's roots are the packages that no other requires.
static LockedPackages unrequired_packages(Arena *arena, const Lock *lock, const LockedPackages *all)
{
    const json_t *list = json_object_get(lock->table, "package"), *item;
    const char *name;
    json_t *value;
    Map required = {0};
    LockedPackages roots = {0};
    EACH_JSON (item, list)
        EACH_MEMBER(name, value, json_object_get(item, "dependencies"))
    if (json_is_string(value) || json_text_at(entry_at(value, 0), "markers"))
        map_add(arena, &required, python_name_normalise(arena, name));
    EACH (package, all) {
        item = json_array_get(list, (size_t)(package - all->items));
        bool is_chosen = !json_is_true(json_object_get(item, "optional"));
        EACH (extra, &lock->choice.extras)
            is_chosen |= names_package(
                arena, json_object_get(json_object_get(lock->table, "extras"), *extra),
                package->name);
        // torch is always a root, since it and Triton once required each other.
        if (is_chosen && (!map_get(&required, package->name) || str_equal(package->name, "torch")))
            PUSH(arena, &roots, {package->name});
    }
    return roots;
}

const Error *read_poetry_lock(Reading *reading, Lock *lock)
{
    Arena *arena = reading->arena;
    const json_t *list = json_object_get(lock->table, "package"), *item;
    TRY(error_about(arena, lock->name, check_locked_names(arena, lock->table, "package")));
    lock->requires_python =
        python_range(arena, json_string_value(json_at(lock->table, "metadata.python-versions")));
    Lock declared = {.name = lock->name, .choice = lock->choice};
    TRY(add_project_requirements(reading, &declared, lock->folder));
    Map direct = {0};
    EACH (package, &declared.packages)
        map_add(arena, &direct, package->name);
    LockedPackages all = {NEW_ARRAY(arena, LockedPackage, json_array_size(list))};
    EACH_JSON (item, list) {
        LockedPackage package;
        TRY(error_about(arena, str_format(arena, "%s: %s", lock->name, json_text_at(item, "name")),
                        read_locked(arena, lock, item, &package)));
        package.is_direct = map_get(&direct, package.name) != NULL;
        all.items[all.count++] = package;
    }
    lock->offers = declared.offers;
    lock->default_groups = declared.default_groups;
    if (!direct.count)
        offer_from_lock(arena, lock, &all);
    if (!json_object_get(json_array_get(list, 0), "groups")) {
        LockedPackages roots =
            direct.count ? declared.packages : unrequired_packages(arena, lock, &all);
        return walk_from(reading, lock, &all, &roots);
    }
    EACH_JSON (item, list)
        TRY(error_about(arena, str_format(arena, "%s: %s", lock->name, json_text_at(item, "name")),
                        add_by_groups(reading, lock, item, all.items[item_at])));
    return NULL;
}
