// uv.lock, as uv 0.6 to 0.14 write it. Its markers are on the edges, so its graph is walked.
#include <string.h>

#include "base/json.h"
#include "locks/project.h"

typedef VEC(const json_t *) Tables;

typedef struct {
    Arena *arena;
    MarkerEnvironment environment; // its extras are uv's names for the active extras and groups
    Map by_name;                   // -> Tables
    Map seen;                      // packages, and lists of dependencies
    Map direct;                    // the names on the project's own lists
    Tables reached, due;
    const json_t *conflicts;
    bool has_new_conflict_name;
} Walk;

static const char *local_path(const json_t *package)
{
    const json_t *source = json_object_get(package, "source");
    const char *editable = json_text_at(source, "editable");
    return editable ? editable : json_text_at(source, "virtual");
}

static bool is_member(const Lock *lock, const json_t *package)
{
    const json_t *member;
    EACH_JSON (member, local_path(package) ? json_at(lock->table, "manifest.members") : NULL)
        if (json_equal(member, json_object_get(package, "name")))
            return true;
    return str_equal(local_path(package), ".");
}

// The project, or every member of a workspace whose root is not a project. A script's lock has no
// root.
static Tables roots_of(Arena *arena, const Lock *lock)
{
    const json_t *list = json_object_get(lock->table, "package"), *item;
    Tables roots = {0};
    for (int any_member = 0; any_member <= 1 && !roots.count; any_member++)
        EACH_JSON (item, list)
            if (any_member ? is_member(lock, item)
                           : str_equal(local_path(item), lock->member ? lock->member : "."))
                PUSH(arena, &roots, item);
    return roots;
}

// Records each extra or group as an offer, and notes which groups are installed by default.
static void offer_lists(Arena *arena, Lock *lock, const json_t *lists, bool is_group,
                        const json_t *defaults)
{
    const char *name;
    json_t *edges;
    EACH_MEMBER(name, edges, lists)
    {
        LockedPackages held = {0};
        const json_t *edge;
        EACH_JSON (edge, edges)
            if (json_text_at(edge, "name"))
                PUSH(arena, &held,
                     {json_text_at(edge, "name"), .extras = json_texts_at(arena, edge, "extra")});
        add_offer(arena, lock, is_group, name, &held);
        if (is_group && is_default_group(arena, defaults, name))
            PUSH(arena, &lock->default_groups, name);
    }
}

// uv 0.14 writes default-groups into the lock. Before that, only pyproject.toml has it.
const Error *read_uv_lock(Arena *arena, Lock *lock)
{
    TRY(check_locked_names(arena, lock->table, "package"));
    Project project;
    Reading reading = {arena};
    TRY(open_project(&reading,
                     lock->member ? str_format(arena, "%s/%s", lock->folder, lock->member)
                                  : lock->folder,
                     &project));
    const json_t *defaults = json_at(project.table, "tool.uv.default-groups");
    defaults = defaults ? defaults : json_at(lock->table, "manifest.default-groups");
    Tables roots = roots_of(arena, lock);
    EACH (root, &roots) {
        const json_t *own = defaults ? defaults : json_object_get(*root, "default-groups");
        own = own ? own : json_at(*root, "metadata.default-groups");
        offer_lists(arena, lock, json_object_get(*root, "optional-dependencies"), false, NULL);
        offer_lists(arena, lock, json_object_get(*root, "dev-dependencies"), true, own);
        // An empty extra appears only in the metadata.
        Strings extras =
            json_texts_at(arena, json_object_get(*root, "metadata"), "provides-extras");
        EACH (extra, &extras)
            add_offer(arena, lock, false, *extra, &(LockedPackages){0});
    }
    offer_lists(arena, lock, json_at(lock->table, "manifest.dependency-groups"), true, defaults);
    Strings groups = lock_groups(arena, lock);
    return check_conflicts(arena, json_object_get(lock->table, "conflicts"), &lock->choice.extras,
                           &groups);
}

static void add_list(Walk *walk, const json_t *list)
{
    if (list && map_add(walk->arena, &walk->seen, str_address(walk->arena, list)))
        PUSH(walk->arena, &walk->due, list);
}

// Where a lock forks on conflicts, its markers test names such as "extra-3-app-gpu".
static void activate(Walk *walk, const char *kind, const json_t *package, const char *name)
{
    enum { MAX_ACTIVE = 256 };
    const char *owner = json_text_at(package, "name");
    Strings *active = &walk->environment.extras;
    if (!walk->conflicts && !str_equal(kind, "group"))
        return;
    const char *word = str_format(walk->arena, "%s-%zu-%s%s%s", kind, strlen(owner), owner,
                                  name ? "-" : "", name ? name : "");
    if (active->count >= MAX_ACTIVE || strings_contain(active, word))
        return;
    PUSH(walk->arena, active, word);
    walk->has_new_conflict_name = true;
}

static void reach(Walk *walk, const json_t *package, const Strings *extras)
{
    if (map_add(walk->arena, &walk->seen, str_address(walk->arena, package)))
        PUSH(walk->arena, &walk->reached, package);
    add_list(walk, json_object_get(package, "dependencies"));
    if (local_path(package))
        activate(walk, "project", package, NULL);
    EACH (extra, extras) {
        add_list(walk, json_object_get(json_object_get(package, "optional-dependencies"), *extra));
        if (local_path(package))
            activate(walk, "extra", package, *extra);
    }
}

// Whether the edge means this one of several packages with its name. uv gives an edge a version and
// a source only where the name is ambiguous.
static bool is_meant(const Walk *walk, const json_t *edge, const json_t *package)
{
    static const char *const keys[] = {"version", "source"};
    EACH_ROW (key, keys)
        if (json_object_get(edge, *key) &&
            !json_equal(json_object_get(edge, *key), json_object_get(package, *key)))
            return false;
    Strings forks = json_texts_at(walk->arena, package, "resolution-markers");
    bool holds = !forks.count || json_object_get(edge, "version");
    for (size_t i = 0; !holds && i < forks.count; i++)
        holds = python_marker_holds(walk->arena, forks.items[i], &walk->environment) != ANSWER_NO;
    return holds;
}

static const Error *follow_edge(Walk *walk, const json_t *edge)
{
    Arena *arena = walk->arena;
    const char *name = json_text_at(edge, "name"), *marker = json_text_at(edge, "marker");
    const Tables *namesakes = name ? map_get(&walk->by_name, name) : NULL;
    if (!namesakes)
        return error_new(arena, ERROR_DAMAGED, "has a dependency on %s, and no such package",
                         name ? name : "no name");
    Answer holds = python_marker_holds(arena, marker, &walk->environment);
    if (holds == ANSWER_UNSURE && !python_marker_is_valid(arena, marker))
        return error_new(arena, ERROR_DAMAGED, "%s: has a malformed marker", name);
    if (holds == ANSWER_NO)
        return NULL;
    Strings extras =
        json_texts_at(arena, edge, json_object_get(edge, "extra") ? "extra" : "extras");
    EACH (package, namesakes) {
        if (namesakes->count > 1 && !is_meant(walk, edge, *package))
            continue;
        reach(walk, *package, &extras);
        break;
    }
    return NULL;
}

static void reach_roots(Walk *walk, const Lock *lock)
{
    const json_t *manifest = json_object_get(lock->table, "manifest"), *item;
    Tables roots = roots_of(walk->arena, lock);
    Strings groups = lock_groups(walk->arena, lock);
    EACH (root, &roots) {
        reach(walk, *root, &lock->choice.extras);
        EACH (group, &groups) {
            add_list(walk, json_object_get(json_object_get(*root, "dev-dependencies"), *group));
            activate(walk, "group", *root, *group);
        }
    }
    add_list(walk, json_object_get(manifest, "requirements"));
    EACH (group, &groups)
        if (!lock->member)
            add_list(walk, json_object_get(json_object_get(manifest, "dependency-groups"), *group));
    EACH (list, &walk->due)
        EACH_JSON (item, *list)
            if (json_text_at(item, "name"))
                map_add(walk->arena, &walk->direct, json_text_at(item, "name"));
    if (!walk->reached.count && !walk->due.count && !manifest)
        EACH_JSON (item, json_object_get(lock->table, "package"))
            reach(walk, item, &(Strings){0});
}

// An edge may activate an extra that earlier markers tested, in which case the walk starts again.
static const Error *walk_graph(Walk *walk, const Lock *lock)
{
    const json_t *edge;
    do {
        walk->seen = (Map){0};
        walk->reached.count = walk->due.count = 0;
        reach_roots(walk, lock);
        walk->has_new_conflict_name = false;
        for (size_t i = 0; i < walk->due.count; i++)
            EACH_JSON (edge, walk->due.items[i])
                TRY(follow_edge(walk, edge));
    } while (walk->has_new_conflict_name);
    return NULL;
}

static const Error *take_package(Arena *arena, const Lock *lock, const json_t *item,
                                 LockedPackage *package)
{
    const json_t *source = json_object_get(item, "source");
    const char *url = json_text_at(source, "url"), *registry = json_text_at(source, "registry");
    // When a local folder serves as an index, its wheels' paths are relative to that folder.
    const char *local = registry ? wheel_at(arena, lock->folder, registry).path : NULL;
    TRY(read_locked_package(arena, local ? local : lock->folder,
                            url ? url : json_text_at(source, "path"), item, package));
    // uv does not build a virtual package, wherever it is.
    package->is_project = is_member(lock, item) || json_text_at(source, "virtual");
    package->index = local ? local : registry;
    return NULL;
}

const Error *uv_lock_packages(Arena *arena, const Lock *lock, const MarkerEnvironment *environment,
                              LockedPackages *packages)
{
    const json_t *item;
    Walk walk = {arena,
                 {environment->python, environment->cpu},
                 .conflicts = json_object_get(lock->table, "conflicts")};
    EACH_JSON (item, json_object_get(lock->table, "package")) {
        const char *name = json_text_at(item, "name");
        if (!map_get(&walk.by_name, name))
            map_put(arena, &walk.by_name, name, NEW(arena, Tables));
        Tables *namesakes = map_get(&walk.by_name, name);
        PUSH(arena, namesakes, item);
    }
    TRY(walk_graph(&walk, lock));
    EACH (reached, &walk.reached) {
        const char *name = json_text_at(*reached, "name");
        LockedPackage package;
        TRY(error_about(arena, name, take_package(arena, lock, *reached, &package)));
        package.is_direct = map_get(&walk.direct, name) != NULL;
        PUSH(arena, packages, package);
    }
    return NULL;
}
