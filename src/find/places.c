// Where to look, in the order that decides.
#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "find/sites.h"
#include "find/steps.h"
#include "scan/locate.h"
#include "tables/components.h"

enum { MAX_DEPTH = 4, MAX_FOLDERS_BELOW = 4096 };

typedef struct {
    Finder *finder;
    Arena *arena;
    Places places;
    Place next; // what the places that are added next have in common
} Route;

static void begin(Route *route, const char *found_by, ComponentSet components)
{
    route->next.found_by = found_by;
    route->next.components = components;
}

// Ranks rise by two, which leaves room for an environment's wheels before its own folders.
static void next_rank(Route *route)
{
    route->next.rank += 2;
}

static bool is_named(const char *path, const char *glob)
{
    return safe_fnmatch(glob, path_name(path), FNM_EXTMATCH) == 0;
}

// Gives /usr for /usr/lib/x86_64-linux-gnu. A folder that is not named like a library folder is its
// own prefix.
static const char *prefix_of(Arena *arena, const char *folder)
{
    const char *parent = path_folder(arena, folder);
    if (is_named(folder, "*-linux-gnu") && is_named(parent, "lib"))
        return path_folder(arena, parent);
    if (!is_named(folder, "lib?(64)"))
        return folder;
    const char *targets = path_folder(arena, parent);
    return is_named(targets, "targets") ? path_folder(arena, targets) : parent;
}

static void add_place(Route *route, const char *folder, bool only_this_folder, size_t later)
{
    const char *real = finder_resolve(route->finder, folder);
    if (!real)
        return;
    Place place = route->next;
    place.prefix = prefix_of(route->arena, real);
    place.only_folder = only_this_folder || !str_equal(place.prefix, real) ? real : NULL;
    place.rank += later;
    PUSH(route->arena, &route->places, place);
}

// A prefix, and those that go with it if it belongs to NVIDIA's HPC SDK.
static void add_install(Route *route, const char *real)
{
    add_place(route, real, false, 1);
    Strings others = route->finder->request->as_tensorflow ? (Strings){0}
                                                           : hpc_sdk_prefixes(route->finder, real);
    EACH (other, &others)
        add_place(route, *other, false, 1);
}

static void add_wheels(Route *route, const char *environment)
{
    EACH (site, finder_expand(route->finder, environment, install_layout.site_packages))
        EACH (wheel, finder_expand(route->finder, *site, install_layout.wheels))
            add_place(route, *wheel, false, 0);
}

// Returns the folder's real path, or NULL. Either way it is recorded as searched.
static const char *visit(Route *route, const char *folder)
{
    Finder *finder = route->finder;
    strings_add_new(route->arena, &finder->discovery->searched, folder);
    const char *real = finder_resolve(finder, folder);
    if (real && host_has_folder(route->arena, finder->host, real))
        return real;
    if (route->next.is_explicit)
        finder_pass_over(
            finder, folder,
            str_format(route->arena, "is not a folder, though %s names it", route->next.found_by));
    return NULL;
}

static void add_prefix(Route *route, const char *folder)
{
    const char *real = visit(route, folder);
    if (real && route->next.is_explicit && !route->finder->request->as_tensorflow)
        add_wheels(route, real);
    if (real)
        add_install(route, real);
}

static void add_glob(Route *route, const char *glob)
{
    Finder *finder = route->finder;
    bool is_plain = !strpbrk(glob, "*?[") || host_has_folder(route->arena, finder->host, glob);
    Strings folders = is_plain ? (Strings){&glob, 1, 1} : finder_glob(finder, glob);
    if (!folders.count)
        strings_add_new(route->arena, &finder->discovery->searched, glob);
    EACH (folder, &folders)
        add_prefix(route, *folder);
    next_rank(route);
}

// No shell expands the "~" of --path=~/cuda, of a quoted value, or of a list after its first item.
static const char *inner_path(const Route *route, const char *typed)
{
    const Host *host = route->finder->host;
    const char *home = host_variable(host, "HOME");
    if (home && *home && (str_equal(typed, "~") || str_starts(typed, "~/")))
        typed = str_format(route->arena, "%s%s", home, typed + 1);
    return host_inner_path(route->arena, host, typed);
}

// A variable holds inner paths, as the inspected system itself sees them.
static Strings folders_in(Route *route, const char *variable, const char *separators)
{
    const char *value = host_variable(route->finder->host, variable);
    Strings folders = str_split(route->arena, value ? value : "", separators);
    EACH (folder, &folders)
        *folder = inner_path(route, *folder);
    return folders;
}

// False if the variable is not set.
static bool add_variable(Route *route, const char *variable, const char *separators,
                         ComponentSet components)
{
    Strings folders = folders_in(route, variable, separators);
    begin(route, variable, components);
    EACH (folder, &folders)
        add_glob(route, *folder);
    return folders.count;
}

typedef struct {
    const char *top;
    Map seen;
    size_t counts[2]; // of the folders that were taken: others, and those named for a component
} Walk;

// Spack and EasyBuild leave a marker folder in each install, and never nest installs.
static bool is_one_install(Finder *finder, const char *folder)
{
    const Strings *names = finder_list(finder, folder);
    return strings_contain(names, ".spack") ||
           (strings_contain(names, "easybuild") && isdigit((unsigned char)*path_name(folder)));
}

// A cluster's tree has thousands of packages, so the walk is limited, and only folders named for a
// component may go past the limits. A folder that is left out is noted.
static bool is_within_limits(Route *route, Walk *walk, const char *path, int depth)
{
    bool is_likely =
        is_named_for_component(path) || is_named_for_component(path_folder(route->arena, path));
    bool is_too_deep = depth >= (is_likely ? MAX_DEPTH + 2 : MAX_DEPTH);
    if (!is_too_deep && walk->counts[is_likely]++ < MAX_FOLDERS_BELOW)
        return true;
    finder_pass_over(route->finder, walk->top,
                     str_format(route->arena, "was not searched in full: the limit is %d folders%s",
                                is_too_deep ? MAX_DEPTH : MAX_FOLDERS_BELOW,
                                is_too_deep ? " deep" : ""));
    return false;
}

// Skips lib, include and the like, which are searched as parts of their prefix or hold no installs.
static void add_children(Route *route, Walk *walk, const char *folder, int depth, Strings *children)
{
    if (depth && is_one_install(route->finder, folder))
        return;
    EACH (name, finder_list(route->finder, folder)) {
        if (is_named(*name,
                     "@(lib|lib64|include|bin|share|targets|stubs|proc|sys|dev|*.dist-info)"))
            continue;
        const char *path = path_join(route->arena, folder, *name);
        bool dangles = map_get(&route->finder->links, path) && !finder_resolve(route->finder, path);
        if (dangles || !host_has_folder(route->arena, route->finder->host, path) ||
            !is_within_limits(route, walk, path, depth))
            continue;
        const char *real = finder_resolve(route->finder, path);
        if (real && map_add(route->arena, &walk->seen, real))
            PUSH(route->arena, children, real);
    }
}

// A folder, and then what is below it, the nearest first.
static void add_tree(Route *route, const char *typed)
{
    const char *top = visit(route, inner_path(route, typed));
    Strings level = {&top, top != NULL, 1};
    Walk walk = {.top = top};
    for (int depth = 0; level.count; depth++, next_rank(route)) {
        Strings below = {0};
        EACH (folder, &level) {
            add_wheels(route, *folder);
            add_install(route, *folder);
            add_children(route, &walk, *folder, depth, &below);
        }
        level = below;
    }
}

static void add_library_folders(Route *route, const char *found_by, const Strings *folders,
                                ComponentSet components)
{
    begin(route, found_by, components);
    EACH (folder, folders) {
        if (visit(route, *folder))
            add_place(route, *folder, true, 0);
        next_rank(route);
    }
}

static void add_loader_cache(Route *route, ComponentSet components)
{
    Strings folders = {0};
    LdCache cache = host_ld_cache(route->arena, route->finder->host);
    EACH (entry, &cache)
        if (entry->path[0] == '/' && may_be_component_file(entry->name))
            strings_add_new(route->arena, &folders, path_folder(route->arena, entry->path));
    add_library_folders(route, "loader cache", &folders, components);
}

// The prefix of each nvcc, and the wheels of the first Python.
static void add_programs(Route *route)
{
    Arena *arena = route->arena;
    const Host *host = route->finder->host;
    Strings folders = folders_in(route, "PATH", ":");
    bool has_python = false;
    begin(route, "PATH", EVERYTHING);
    EACH (folder, &folders) {
        const char *nvcc = host_real_path(arena, host, path_join(arena, *folder, "nvcc"));
        if (!has_python &&
            (has_python = host_has_file(arena, host, path_join(arena, *folder, "python3"))))
            add_wheels(route, path_folder(arena, *folder));
        if (nvcc)
            add_prefix(route, path_folder(arena, path_folder(arena, nvcc)));
        next_rank(route);
    }
}

// Returns the components whose variable is set.
static ComponentSet add_component_variables(Route *route)
{
    ComponentSet settled = 0, toolkit = 0;
    EACH_COMPONENT (component) {
        const ComponentInfo *info = component_info(component);
        toolkit |= info->in_toolkit ? only(component) : 0;
        if (!info->in_toolkit && info->path_variable &&
            add_variable(route, info->path_variable, ",", only(component)))
            settled |= only(component);
    }
    // The maths libraries lie outside some toolkits, so the search for those goes on.
    if (add_variable(route, component_info(COMPONENT_CUDA)->path_variable, ",", toolkit))
        settled |= only(COMPONENT_CUDA) | only(COMPONENT_NVCC) | only(COMPONENT_CUPTI);
    return settled;
}

static void add_tensorflow_places(Route *route)
{
    static const char *const bases[] = {"/usr/local/cuda", "/usr/local/cuda-*", "/usr",
                                        "/usr/local/cudnn"};
    ComponentSet rest = EVERYTHING & ~add_component_variables(route);
    if (add_variable(route, "TF_CUDA_PATHS", ",", rest))
        return;
    route->next.is_explicit = false;
    begin(route, "usual place", rest);
    const char *version = host_variable(route->finder->host, "TF_CUDA_VERSION");
    if (version && *version)
        add_glob(route, str_format(route->arena, "/usr/local/cuda-%s%s", version,
                                   strchr(version, '.') ? "" : ".*"));
    EACH_ROW (base, bases)
        add_glob(route, *base);
    add_loader_cache(route, rest);
}

// Added only if ROCm is sought, so that another component's miss does not list ROCm's folders.
static void add_rocm_places(Route *route)
{
    static const char *const globs[] = {"/opt/rocm", "/opt/rocm/core*", "/opt/rocm?*"};
    const FindRequest *request = route->finder->request;
    if (request_names_any(request) && !request->named[COMPONENT_ROCM])
        return;
    Strings folders = folders_in(route, "PATH", ":");
    begin(route, "PATH", only(COMPONENT_ROCM));
    EACH (folder, &folders) {
        const char *hipcc = host_real_path(route->arena, route->finder->host,
                                           path_join(route->arena, *folder, "hipcc"));
        if (hipcc)
            add_prefix(route, path_folder(route->arena, path_folder(route->arena, hipcc)));
        next_rank(route);
    }
    begin(route, "usual place", only(COMPONENT_ROCM));
    EACH_ROW (glob, globs)
        add_glob(route, *glob);
}

// Adds the variables that name one library or, with `of_toolkits`, those that name a whole toolkit.
static void add_module_variables(Route *route, const ModuleVariables *variables, bool of_toolkits)
{
    EACH (variable, variables)
        if (variable->components && (variable->components == EVERYTHING) == of_toolkits)
            add_variable(route, variable->name, "", variable->components);
}

// Any other module may bundle a component. These are not listed as searched, since there may be
// hundreds.
static void add_other_modules(Route *route, const ModuleVariables *variables)
{
    EACH (variable, variables) {
        const char *value = host_variable(route->finder->host, variable->name);
        if (variable->components || !value || *value != '/')
            continue;
        begin(route, variable->name, EVERYTHING);
        add_place(route, host_inner_path(route->arena, route->finder->host, value), false, 1);
        next_rank(route);
    }
}

static void add_usual_places(Route *route)
{
    static const char *const variables[][2] = {
        {"CUDAToolkit_ROOT", ""}, {"CUDA_PATH", ""}, {"CUDA_HOME", ""}, {"TF_CUDA_PATHS", ","}};
    ModuleVariables of_modules = module_variables(route->arena, route->finder->host);
    add_component_variables(route);
    add_variable(route, "ROCM_HOME", "", only(COMPONENT_ROCM));
    add_module_variables(route, &of_modules, false);
    for (size_t i = 0; i < COUNT(variables); i++)
        add_variable(route, variables[i][0], variables[i][1], EVERYTHING);
    add_module_variables(route, &of_modules, true);
    add_variable(route, "VIRTUAL_ENV", "", EVERYTHING);
    add_variable(route, "CONDA_PREFIX", "", EVERYTHING);
    route->next.is_explicit = false;
    Strings modules = folders_in(route, "PYTHONPATH", ":");
    begin(route, "PYTHONPATH", EVERYTHING);
    EACH (folder, &modules) {
        if (visit(route, *folder))
            add_wheels(route, *folder);
        next_rank(route);
    }
    add_programs(route);
    Strings libraries = folders_in(route, "LD_LIBRARY_PATH", ":;");
    add_library_folders(route, "LD_LIBRARY_PATH", &libraries, EVERYTHING);
    add_variable(route, "CMAKE_PREFIX_PATH", ":;", EVERYTHING);
    add_rocm_places(route);
    begin(route, "usual place", EVERYTHING);
    for (const char *const *glob = usual_prefixes; *glob; glob++)
        add_glob(route, *glob);
    add_loader_cache(route, EVERYTHING);
    add_other_modules(route, &of_modules);
}

Places list_places(Finder *finder)
{
    const FindRequest *request = finder->request;
    Route route = {finder, finder->arena, .next = {.is_preferred = true, .is_explicit = true}};
    begin(&route, "--prefer", EVERYTHING);
    EACH (folder, &request->prefer)
        add_tree(&route, *folder);
    route.next.is_preferred = false;
    begin(&route, "--path", EVERYTHING);
    EACH (folder, &request->paths)
        add_tree(&route, *folder);
    if (!request->paths.count)
        (request->as_tensorflow ? add_tensorflow_places : add_usual_places)(&route);
    return route.places;
}
