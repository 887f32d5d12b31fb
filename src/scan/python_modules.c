#include "scan/python_modules.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "io/files.h"
#include "io/host.h"
#include "tables/tables.h"

#define PYTHON_TAG ".cpython-"

bool is_named_like_a_module(const char *path)
{
    const char *name = path_name(path);
    return str_ends(name, ".so") && (name[0] == '_' || strstr(name, PYTHON_TAG) ||
                                     strstr(name, ".abi3") || strstr(name, ".pypy"));
}

bool is_named_like_a_side_folder(const char *name)
{
    return safe_fnmatch(SIDE_FOLDERS, name, FNM_EXTMATCH) == 0;
}

// "312", "313t" or, up to 3.7, "37m".
static const char *tag_digits(const Environment *environment)
{
    const char *minor = environment->python + strlen("python3.");
    bool has_m = str_equal(minor, "6") || str_equal(minor, "7");
    return str_format(environment->arena, "3%s%s", minor, has_m ? "m" : "");
}

// Python 3.15 is the first to import modules for the stable ABI of free-threaded builds.
static bool knows_abi3t(const Environment *environment)
{
    return strtoul(environment->python + strlen("python3."), NULL, 10) >= 15;
}

bool is_for_another_python(const Environment *environment, const char *path)
{
    const char *name = path_name(path), *tag = strstr(name, PYTHON_TAG);
    if (!environment->python)
        return false;
    if (!tag)
        return str_ends(name, ".abi3t.so") && !knows_abi3t(environment);
    tag += strlen(PYTHON_TAG);
    const char *own = tag_digits(environment);
    if (!str_starts(tag, own) || !strchr("-.", tag[strlen(own)]))
        return true;
    const char *platform = tag + strlen(own), *wanted = environment->module_platform;
    return wanted && *platform == '-' &&
           !(str_starts(platform + 1, wanted) && platform[1 + strlen(wanted)] == '.');
}

const char *path_for_this_python(const Environment *environment, const char *path)
{
    Arena *arena = environment->arena;
    const char *tag = strstr(path_name(path), PYTHON_TAG);
    if (!tag)
        return str_format(arena, "%.*s.abi3.so", (int)(strlen(path) - strlen(".abi3t.so")), path);
    tag += strlen(PYTHON_TAG);
    const char *rest = tag + strcspn(tag, "-.");
    if (environment->module_platform)
        rest = str_format(arena, "-%s.so", environment->module_platform);
    return str_format(arena, "%.*s%s%s", (int)(tag - path), path, tag_digits(environment), rest);
}

// What a folder holds under one module name.
typedef struct {
    const char *folder, *native, *source, *bytecode, *stub, *for_another_python;
    bool is_link;          // `folder` is a symbolic link
    bool has_plain_source; // see PythonModule
} Namesakes;

typedef struct {
    Map names;        // -> Namesakes
    const char *stub; // the first .pyi file
    bool is_unlisted; // the folder exists, but may not be read or is a zip file
} Listing;

// Python tries its own tag first, then the stable ABI's, and then a plain ".so".
static int suffix_rank(const char *path)
{
    const char *name = path ? path_name(path) : NULL;
    return !name ? 0 : strstr(name, PYTHON_TAG) ? 3 : strstr(name, ".abi3") ? 2 : 1;
}

static void list_node(ModuleFinder *finder, Listing *listing, const char *folder, const Node *node)
{
    Arena *arena = finder->environment->arena;
    const char *name = path_name(node->path), *ending = name + strcspn(name, ".");
    bool is_python =
        str_starts(ending, ".py") && (!ending[3] || (strchr("ci", ending[3]) && !ending[4]));
    bool is_native = str_ends(ending, ".so") &&
                     safe_fnmatch("?(.abi3*|.cpython-+([!.])).so", ending, FNM_EXTMATCH) == 0;
    if (!is_python && !is_native && (*ending || node->kind == NODE_FILE))
        return;
    const char *stem = str_slice(arena, name, (size_t)(ending - name));
    Namesakes *found = map_get(&listing->names, stem);
    if (!found)
        map_put(arena, &listing->names, stem, found = NEW(arena, Namesakes));
    const char *path = path_join(arena, folder, name);
    found->is_link |= node->kind == NODE_LINK && !*ending;
    if (is_python && !ending[3])
        found->has_plain_source = node->kind == NODE_FILE && str_equal(node->path, path);
    if (!listing->stub && str_equal(ending, ".pyi"))
        listing->stub = path;
    if (is_python)
        *(!ending[3] ? &found->source : ending[3] == 'c' ? &found->bytecode : &found->stub) = path;
    else if (!is_native)
        found->folder = path;
    else if (is_for_another_python(finder->environment, path))
        found->for_another_python = path;
    else if (suffix_rank(path) > suffix_rank(found->native))
        found->native = path;
}

static const Listing *listing_of(ModuleFinder *finder, const char *folder)
{
    Arena *arena = finder->environment->arena;
    const Host *host = finder->environment->host;
    Listing *listing = map_get(&finder->listings, folder);
    if (listing)
        return listing;
    listing = NEW(arena, Listing);
    map_put(arena, &finder->listings, str_copy(arena, folder), listing);
    SCRATCH(scratch, arena);
    Nodes nodes = {0};
    const char *outer = host_outer_path(scratch, host, folder);
    if (outer && outer_list(scratch, host, outer, &nodes))
        listing->is_unlisted = host_real_path(scratch, host, folder) != NULL;
    else
        EACH (node, &nodes)
            list_node(finder, listing, folder, node);
    return listing;
}

static const Namesakes *namesakes_in(ModuleFinder *finder, const char *folder, const char *name)
{
    return map_get(&listing_of(finder, folder)->names, name);
}

// Where a module lies below the innermost folder of sys.path that holds it, or NULL.
static const char *relative_path(const ModuleFinder *finder, const char *path)
{
    const char *shortest = NULL;
    EACH (folder, &finder->search_path) {
        const char *below = path_below(*folder, path);
        shortest = below && (!shortest || below > shortest) ? below : shortest;
    }
    return shortest || !finder->standard_folder ? shortest
                                                : path_below(finder->standard_folder, path);
}

// An editable install may keep a package's Python in its source tree and its native modules
// elsewhere: meson-python in the build folder, and scikit-build-core in site-packages.
static void add_editable_folders(ModuleFinder *finder, PythonModule *package, const char *folder)
{
    const Environment *environment = finder->environment;
    const char *relative =
        environment->editable_folders.count ? relative_path(finder, folder) : NULL;
    for (size_t i = 0; relative && i < environment->editable_folders.count; i++) {
        const EditableFolder *other = &environment->editable_folders.items[i];
        const char *below = path_below(other->package, relative);
        if (below || str_equal(other->package, relative))
            strings_add_new(environment->arena, &package->folders,
                            below ? path_join(environment->arena, other->path, below)
                                  : other->path);
    }
}

static PythonModule *module_of(ModuleFinder *finder, ModuleKind kind, const char *path,
                               const char *folder)
{
    Arena *arena = finder->environment->arena;
    PythonModule *module = map_get(&finder->by_path, path);
    if (!module) {
        module = NEW(arena, PythonModule);
        *module = (PythonModule){kind, path, .number = finder->by_path.count};
        map_put(arena, &finder->by_path, path, module);
    }
    if (folder && !strings_contain(&module->folders, folder)) {
        PUSH(arena, &module->folders, folder);
        add_editable_folders(finder, module, folder);
    }
    return module;
}

static PythonModule *file_module(ModuleFinder *finder, const Namesakes *found, const char *folder)
{
    if (!found || !(found->native || found->source || found->bytecode))
        return NULL;
    PythonModule *module = found->native
                               ? module_of(finder, MODULE_NATIVE, found->native, folder)
                               : module_of(finder, MODULE_SOURCE,
                                           found->source ? found->source : found->bytecode, folder);
    module->stub = found->stub;
    module->is_plain = !found->native && found->has_plain_source;
    if (!module->stub && found->folder) { // torch/_C/__init__.pyi
        const Namesakes *inner = namesakes_in(finder, found->folder, "__init__");
        module->stub = inner ? inner->stub : NULL;
    }
    return module;
}

static PythonModule *absent_module(ModuleFinder *finder, const char *folder, const char *name)
{
    const Environment *environment = finder->environment;
    const Namesakes *found = namesakes_in(finder, folder, name);
    if (found && found->for_another_python)
        return module_of(finder, MODULE_ABSENT,
                         path_for_this_python(environment, found->for_another_python), NULL);
    const Strings *recorded = map_get(&environment->claimed_by_stem, name);
    for (size_t i = 0; recorded && i < recorded->count; i++) {
        const char *path = recorded->items[i], *rest = path_below(folder, path);
        if (rest && !strchr(rest, '/') && str_ends(path, ".so") &&
            !is_for_another_python(environment, path))
            return module_of(finder, MODULE_ABSENT, path, NULL);
    }
    return NULL;
}

PythonModule *find_module_in(ModuleFinder *finder, const Strings *folders, const char *name)
{
    PythonModule *module = NULL, *portions = NULL;
    for (size_t i = 0; i < folders->count && !module; i++) {
        const Namesakes *found = namesakes_in(finder, folders->items[i], name);
        const char *folder = found ? found->folder : NULL;
        const Namesakes *init = folder ? namesakes_in(finder, folder, "__init__") : NULL;
        module = file_module(finder, init, folder);
        module = module ? module : file_module(finder, found, NULL);
        if (folder && !module) {
            portions =
                module_of(finder, MODULE_NAMESPACE, portions ? portions->path : folder, folder);
            // A folder of stubs may stand for a native module, as in cutlass.
            portions->stub = portions->stub ? portions->stub : listing_of(finder, folder)->stub;
        }
    }
    for (size_t i = 0; i < folders->count && !module && !portions; i++)
        module = absent_module(finder, folders->items[i], name);
    return module ? module : portions;
}

ModuleLookup look_up_module_in(ModuleFinder *finder, const Strings *folders, const char *name)
{
    PythonModule *module = find_module_in(finder, folders, name);
    if (module)
        return (ModuleLookup){answer_of(module->kind != MODULE_ABSENT), module};
    EACH (folder, folders) {
        const Namesakes *found = namesakes_in(finder, *folder, name);
        // Native code may make a module that has only a stub.
        if (listing_of(finder, *folder)->is_unlisted || (found && found->stub))
            return (ModuleLookup){ANSWER_UNSURE};
    }
    return (ModuleLookup){ANSWER_NO};
}

bool may_be_installed_unseen(const ModuleFinder *finder, const PythonModule *namespace,
                             const char *name)
{
    const Environment *environment = finder->environment;
    if (namespace && environment->absent_modules.count)
        name = str_format(environment->arena, "%s.%s", module_name(finder, namespace), name);
    return environment->is_partial && !strings_contain(&environment->absent_modules, name);
}

static ModuleLookup search_for_top_module(ModuleFinder *finder, const char *name)
{
    Strings standard = {&finder->standard_folder, finder->standard_folder != NULL, 1};
    Answer is_standard = is_standard_module(name, finder->minor);
    if (is_standard == ANSWER_YES)
        return (ModuleLookup){ANSWER_YES, find_module_in(finder, &standard, name)};
    ModuleLookup lookup = look_up_module_in(finder, &finder->search_path, name);
    if (lookup.module || lookup.exists != ANSWER_NO)
        return lookup;
    // The table lacks `test`, and any module that is newer than it.
    if (find_module_in(finder, &standard, name))
        return (ModuleLookup){ANSWER_YES};
    if (is_standard == ANSWER_UNSURE || finder->environment->has_unknown_folder ||
        may_be_installed_unseen(finder, NULL, name))
        return (ModuleLookup){ANSWER_UNSURE};
    return lookup;
}

const ModuleLookup *look_up_top_module(ModuleFinder *finder, const char *name)
{
    Arena *arena = finder->environment->arena;
    ModuleLookup *lookup = map_get(&finder->top_level_modules, name);
    if (!lookup) {
        lookup = NEW(arena, ModuleLookup);
        *lookup = search_for_top_module(finder, name);
        map_put(arena, &finder->top_level_modules, str_copy(arena, name), lookup);
    }
    return lookup;
}

PythonModule *find_top_module(ModuleFinder *finder, const char *name)
{
    return look_up_top_module(finder, name)->module;
}

PythonModule *find_module_at(ModuleFinder *finder, const char *path)
{
    SCRATCH(scratch, finder->environment->arena);
    const char *folder = path_folder(scratch, path), *name = path_name(path);
    return find_module_in(finder, &(Strings){&folder, 1, 1},
                          str_slice(scratch, name, strcspn(name, ".")));
}

PythonModule *stub_of(ModuleFinder *finder, const PythonModule *module)
{
    return module->stub ? module_of(finder, MODULE_SOURCE, module->stub, NULL) : NULL;
}

const char *module_name(const ModuleFinder *finder, const PythonModule *module)
{
    const char *path = module->folders.count ? module->folders.items[0] : module->path;
    const char *relative = relative_path(finder, path);
    relative = relative ? relative : path_name(path);
    char *name = str_slice(finder->environment->arena, relative, strcspn(relative, "."));
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    return name;
}

bool is_in_standard_library(const ModuleFinder *finder, const PythonModule *module)
{
    const char *below =
        finder->standard_folder ? path_below(finder->standard_folder, module->path) : NULL;
    return below && below == relative_path(finder, module->path);
}

// The standard library lies beside the real interpreter, whose folder a venv calls its home.
static const char *find_standard_folder(const Environment *environment)
{
    Arena *arena = environment->arena;
    const Host *host = environment->host;
    const char *real =
        environment->interpreter ? host_real_path(arena, host, environment->interpreter) : NULL;
    const char *const program_folders[] = {real ? path_folder(arena, real) : NULL,
                                           environment->home};
    EACH_ROW (programs, program_folders) {
        if (!*programs || !environment->python)
            continue;
        const char *folder =
            str_format(arena, "%s/lib/%s", path_folder(arena, *programs), environment->python);
        if (host_has_file(arena, host, path_join(arena, folder, "os.py")))
            return host_real_path(arena, host, folder);
    }
    return NULL;
}

ModuleFinder *module_finder_create(Environment *environment)
{
    ModuleFinder *finder = NEW(environment->arena, ModuleFinder);
    finder->environment = environment;
    finder->search_path = environment->module_path;
    finder->standard_folder = find_standard_folder(environment);
    if (environment->python)
        finder->minor = (unsigned)strtoul(environment->python + strlen("python3."), NULL, 10);
    return finder;
}

typedef VEC(const Namesakes *) Sources;

static int by_source(const void *left, const void *right)
{
    return strcmp((*(const Namesakes *const *)left)->source,
                  (*(const Namesakes *const *)right)->source);
}

static void add_sources(ModuleFinder *finder, const char *folder, Sources *sources)
{
    const Map *names = &listing_of(finder, folder)->names;
    for (size_t i = 0; i < names->capacity; i++) {
        const Namesakes *found = names->slots[i].value;
        const char *name = names->slots[i].key;
        if (found && found->source && !str_starts(name, "test_"))
            PUSH(finder->environment->arena, sources, found);
        if (found && found->folder && !found->is_link && !str_equal(name, "__pycache__") &&
            !is_named_like_a_side_folder(name))
            add_sources(finder, found->folder, sources);
    }
}

PythonModules sources_below(ModuleFinder *finder, const char *folder)
{
    Arena *arena = finder->environment->arena;
    PythonModules *modules = map_get(&finder->sources, folder);
    if (modules)
        return *modules;
    Sources sources = {0};
    add_sources(finder, folder, &sources);
    SORT(&sources, by_source);
    modules = NEW(arena, PythonModules);
    map_put(arena, &finder->sources, str_copy(arena, folder), modules);
    EACH (found, &sources) {
        const char *path = (*found)->source;
        bool is_package = str_equal(path_name(path), "__init__.py");
        PythonModule *module =
            module_of(finder, MODULE_SOURCE, path, is_package ? path_folder(arena, path) : NULL);
        module->is_plain = (*found)->has_plain_source;
        PUSH(arena, modules, module);
    }
    return *modules;
}

PythonModules submodules_of(ModuleFinder *finder, const PythonModule *package)
{
    Arena *arena = finder->environment->arena;
    Strings names = {0};
    Map seen = {0};
    EACH (folder, &package->folders) {
        const Map *listed = &listing_of(finder, *folder)->names;
        for (size_t i = 0; i < listed->capacity; i++)
            if (listed->slots[i].key && map_add(arena, &seen, listed->slots[i].key))
                PUSH(arena, &names, listed->slots[i].key);
    }
    strings_sort(&names);
    PythonModules modules = {0};
    EACH (name, &names) {
        bool is_special = str_equal(*name, "__init__") || str_equal(*name, "__pycache__");
        PythonModule *module = is_special ? NULL : find_module_in(finder, &package->folders, *name);
        if (module)
            PUSH(arena, &modules, module);
    }
    return modules;
}
