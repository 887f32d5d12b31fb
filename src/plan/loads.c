// Finds the files that a call such as ctypes.CDLL() opens, by the strings that may reach it.
#include "plan/imports.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "plan/graph.h"
#include "tables/libraries.h"

enum { MAX_FILES_OF_A_CALL = 256 };

static bool matches(const char *glob, const char *text)
{
    return safe_fnmatch(glob, text, FNM_EXTMATCH) == 0;
}

// The loading functions of cuda-pathfinder and ROCm, which look in the vendors' wheels first.
static bool loads_from_wheels(const PythonStep *call)
{
    const char *name = last_part(call->name);
    return str_equal(name, "load_nvidia_dynamic_lib") || str_equal(name, "initialize_process");
}

bool loads_a_module(const PythonStep *call)
{
    return strstr(call->name, "spec_from") || strstr(call->name, "Loader");
}

static const char *loading_functions[] = {"CDLL",
                                          "PyDLL",
                                          "LoadLibrary",
                                          "load_library",
                                          "dlopen",
                                          "load_dynamic",
                                          "load_op_library",
                                          "load_module",
                                          "load_lib",
                                          "cdll",
                                          "ExtensionFileLoader",
                                          "spec_from_file_location",
                                          "load_nvidia_dynamic_lib",
                                          "initialize_process"};

Strings loading_function_names(void)
{
    return (Strings){loading_functions, COUNT(loading_functions), COUNT(loading_functions)};
}

bool is_loading_call(const PythonStep *call)
{
    const char *own = last_part(call->name);
    EACH_ROW (name, loading_functions)
        if (str_equal(own, *name))
            return !strstr(call->name, "windll");
    return false;
}

// How many characters of a name or glob tell one library from another.
static size_t telling_length(const char *name)
{
    name += strspn(name, "*");
    name += str_starts(name, "lib") ? strlen("lib") : 0;
    size_t length = 0;
    for (; *name && *name != '.' && *name != '['; name++)
        length += *name != '*';
    return length;
}

static bool is_telling(const char *name)
{
    bool is_open = strchr(name, '*') && !strchr(name, '.') && name[0] != '_';
    return telling_length(name) >= (is_open ? 4U : 2U);
}

static bool name_fits(const char *name, const char *file_name)
{
    if (isalnum((unsigned char)*name) && *name != *file_name &&
        !(str_starts(file_name, "lib") && *name == file_name[strlen("lib")]))
        return false;
    if (strlen(file_name) > NAME_MAX)
        return false;
    if (safe_fnmatch(name, file_name, 0) == 0)
        return true;
    char stem[NAME_MAX + 1];
    const char *suffix = strstr(file_name, ".so");
    if (strstr(name, ".so") && suffix) { // without the version, which a link may add
        *(char *)mempcpy(stem, file_name, (size_t)(suffix - file_name) + strlen(".so")) = '\0';
        return safe_fnmatch(name, stem, 0) == 0 ||
               (str_starts(file_name, name) && file_name[strlen(name)] == '.');
    }
    *(char *)mempcpy(stem, file_name, strcspn(file_name, ".")) = '\0';
    return safe_fnmatch(name, stem, 0) == 0 ||
           (str_starts(stem, "lib") && safe_fnmatch(name, stem + strlen("lib"), 0) == 0);
}

bool literal_names_file(const char *literal, const char *file_name)
{
    return is_telling(path_name(literal)) && name_fits(path_name(literal), file_name);
}

typedef VEC(size_t) Places;

// The indexes, in the graph's list, of the libraries that a string may name. Cached, as the same
// strings reach many calls.
static const Places *libraries_named_by(NameResolver *resolver, const char *literal)
{
    const PackageGraph *graph = resolver->graph;
    Places *places = map_get(&resolver->named_libraries, literal);
    if (places)
        return places;
    places = NEW(graph->arena, Places);
    map_put(graph->arena, &resolver->named_libraries, literal, places);
    const char *name = path_name(literal);
    for (size_t i = 0; is_telling(name) && i < graph->library_names.count; i++)
        if (name_fits(name, graph->library_names.items[i]))
            PUSH(graph->arena, places, i);
    return places;
}

static bool is_named(const void *literals, const char *name)
{
    EACH (literal, (const Strings *)literals)
        if (literal_names_file(*literal, name))
            return true;
    return false;
}

static bool has_name_ending(const Strings *names, const char *ending)
{
    EACH (name, names)
        if (str_ends(*name, ending))
            return true;
    return false;
}

Strings folders_within_reach(const PackageGraph *graph, const PackageNode *node)
{
    SCRATCH(scratch, graph->arena);
    PackageNodes closure = requirement_closure(scratch, node);
    Strings folders = {0};
    Map seen = {0};
    APPEND(scratch, &closure, &node->optional);
    for (size_t i = 0; !node->top_level_modules.count && i < node->users.count; i++)
        PUSH(scratch, &closure, node->users.items[i]);
    EACH (each, &closure) {
        EACH (library, &(*each)->libraries) {
            const char *folder = path_folder(scratch, (*library)->inner_path);
            if (map_add(scratch, &seen, folder))
                PUSH(graph->arena, &folders, str_copy(graph->arena, folder));
        }
    }
    // The library that a plug-in links often lies in the folder above the plug-in.
    EACH (library, &node->libraries) {
        const char *above = path_folder(scratch, path_folder(scratch, (*library)->inner_path));
        if (map_add(scratch, &seen, above))
            PUSH(graph->arena, &folders, str_copy(graph->arena, above));
    }
    return folders;
}

static Action preloading(Arena *arena, Preloads preloads)
{
    return (Action){ACTION_PRELOAD, .preloads = arena_copy(arena, &preloads, sizeof preloads)};
}

Action action_of_unread_code(NameResolver *resolver, const PackageNode *node)
{
    Arena *arena = resolver->graph->arena;
    const char *key = str_address(arena, node);
    Action *action = map_get(&resolver->unread_code, key);
    if (!action) {
        action = NEW(arena, Action);
        *action = preloading(arena, (Preloads){folders_within_reach(resolver->graph, node)});
        map_put(arena, &resolver->unread_code, key, action);
    }
    return *action;
}

typedef struct {
    Arena *arena, *scratch;
    NameResolver *resolver;
    const PackageGraph *graph;
    Mentions mentions;
    Action action;
    Actions actions;
    Map taken;    // the files that have an action
    bool is_sure; // the last file taken is sure to be the one that the call opens
} Load;

static void take_files(Load *load, const CachedFiles *files, const char *literal, const char *top)
{
    const char *name = path_name(literal);
    if (!is_telling(name))
        return;
    EACH (file, files) {
        if (load->actions.count >= MAX_FILES_OF_A_CALL ||
            !name_fits(name, path_name((*file)->inner_path)) ||
            !map_add(load->scratch, &load->taken, (*file)->binary.path))
            continue;
        Action action = load->action;
        action.path = (*file)->inner_path;
        action.is_by_pattern = strchr(name, '*') != NULL;
        // A string that is only the package's name proves little: it is part of many paths.
        load->is_sure = !action.is_by_pattern && !str_equal(literal, path_name(top));
        PUSH(load->arena, &load->actions, action);
    }
}

// "pkg.backend._C" is the name under which a file is loaded as a module.
static void add_module_names(Load *load)
{
    Strings *literals = &load->mentions.literals;
    for (size_t i = 0, count = literals->count; i < count; i++)
        if (matches("+([A-Za-z0-9_])+(.+([A-Za-z0-9_]))", literals->items[i]))
            PUSH(load->scratch, literals, strrchr(literals->items[i], '.') + 1);
}

// Takes the matching files of each package that has a frame on the call stack.
static void take_own_files(Load *load, const Frame *frame)
{
    Map seen = {0};
    for (; frame; frame = frame->caller) {
        const char *top = NULL;
        const PackageNode *node = module_owner(load->resolver, frame->module, &top);
        if (!node || !map_add(load->scratch, &seen, top))
            continue;
        const CachedFiles *lists[] = {&node->libraries, &node->modules, &node->for_other_pythons,
                                      map_get(&load->graph->files_by_top, top)};
        EACH (literal, &load->mentions.literals)
            EACH_ROW (list, lists)
                if (*list)
                    take_files(load, *list, *literal, top);
    }
    EACH (action, &load->actions) {
        action->is_one_of = action->is_certain && load->actions.count > 1;
        action->is_certain &= load->is_sure && load->actions.count == 1;
    }
}

// Another package's library is loaded only if some file comes to need it. With RTLD_GLOBAL the call
// is made for its symbols, so it may be loaded at once.
static void take_other_libraries(Load *load)
{
    const CachedFiles *libraries = &load->graph->libraries;
    bool *is_meant = NEW_ARRAY(load->scratch, bool, libraries->count);
    EACH (literal, &load->mentions.literals) {
        const Places *places = libraries_named_by(load->resolver, *literal);
        EACH (place, places)
            is_meant[*place] = true;
    }
    Strings *literals = NEW(load->arena, Strings);
    Map sonames = {0};
    EACH (library, libraries) {
        if (!is_meant[library - libraries->items] ||
            map_get(&load->taken, (*library)->binary.path) ||
            is_driver_library(path_name((*library)->inner_path)))
            continue;
        *literals = load->mentions.literals;
        if (load->action.global && (*library)->links.soname && !load->taken.count &&
            map_add(load->scratch, &sonames, (*library)->links.soname))
            PUSH(load->arena, &load->actions,
                 {ACTION_LOAD, .is_caught = true, .global = true, .path = (*library)->inner_path});
    }
    if (!literals->count)
        return;
    literals->items = arena_copy(load->arena, literals->items, literals->count * sizeof(char *));
    PUSH(load->arena, &load->actions,
         preloading(load->arena,
                    (Preloads){load->graph->library_folders, true, is_named, literals}));
}

// The soname in `CDLL("libcudart.so.12")`, or NULL.
static const char *bare_name(const PythonStep *call)
{
    const char *name = NULL;
    EACH (word, &call->words) {
        if (strstr(*word, "RTLD_"))
            continue;
        if (name || **word != LITERAL_MARK || strpbrk(*word, "/*") || !strstr(*word, ".so"))
            return NULL;
        name = *word + 1;
    }
    return matches("@(CDLL|PyDLL|LoadLibrary|dlopen)", last_part(call->name)) ? name : NULL;
}

static void take_unnamed(Load *load, const Frame *frame)
{
    bool names_a_library = has_name_ending(&load->mentions.names, "find_library");
    bool names_nvidia = false;
    EACH (literal, &load->mentions.literals) {
        names_a_library |= telling_length(path_name(*literal)) && matches("*.@(so*|py)", *literal);
        names_nvidia |= strstr(*literal, "nvidia") != NULL;
    }
    EACH (name, &load->mentions.names)
        names_nvidia |= str_starts(*name, "nvidia");
    if (names_nvidia)
        PUSH(load->arena, &load->actions,
             preloading(load->arena, (Preloads){load->graph->wheel_folders}));
    const PackageNode *node = module_owner(load->resolver, frame->module, NULL);
    if (node && !names_a_library && !load->taken.count)
        PUSH(load->arena, &load->actions, action_of_unread_code(load->resolver, node));
}

// No package has these libraries, so they are opened by name.
static void take_driver_library(Load *load, const char *soname)
{
    if (is_named(&load->mentions.literals, soname))
        PUSH(load->arena, &load->actions,
             {ACTION_DLOPEN, .path = str_copy(load->arena, soname),
              .named_at = load->action.named_at});
}

static bool any_library(const void *context, const char *name)
{
    (void)context;
    return !is_driver_library(name);
}

Actions actions_of_load(NameResolver *resolver, const Frame *frame, const PythonStep *call,
                        Mentions mentions, Action action)
{
    const PackageGraph *graph = resolver->graph;
    SCRATCH(scratch, graph->arena);
    Load load = {graph->arena, scratch, resolver, graph, mentions, action, .actions = {0}};
    load.action.kind = ACTION_LOAD;
    load.action.global |= has_name_ending(&mentions.names, "RTLD_GLOBAL") ||
                          strings_contain(&mentions.literals, "RTLD_GLOBAL");
    load.action.lazy |= has_name_ending(&mentions.names, "RTLD_LAZY");
    load.action.path = bare_name(call);
    if (loads_from_wheels(call)) {
        PUSH(load.arena, &load.actions,
             preloading(load.arena, (Preloads){graph->wheel_folders, true, any_library}));
    } else if (load.action.path) {
        load.action.kind = ACTION_DLOPEN;
        PUSH(load.arena, &load.actions, load.action);
    } else {
        if (loads_a_module(call))
            add_module_names(&load);
        take_own_files(&load, frame);
        take_other_libraries(&load);
        take_unnamed(&load, frame);
        take_driver_library(&load, "libcuda.so.1");
        EACH_ROW (api, gpu_apis)
            take_driver_library(&load, str_format(scratch, "%s.so.1", api->stem));
    }
    return load.actions;
}
