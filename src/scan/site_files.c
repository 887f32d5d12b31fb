// Finds the shared objects in site-packages and in editable installs.
#include "scan/readers.h"

#include <string.h>

#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "io/files.h"

enum { MAX_PATH_FILE_BYTES = 1 << 20 };

typedef struct {
    Arena *arena;
    const Host *host;
    Environment *environment;
    TopLevelModules top_level_modules;
    Strings mapped_folders; // by setuptools' finders, which Python asks last
    Map followed;           // a .pth file may name one place any number of times
} TopFinder;

static bool is_shared_object(const char *path)
{
    const char *name = path_name(path);
    return strstr(name, ".so") && safe_fnmatch("*.so?(.+([0-9.]))", name, FNM_EXTMATCH) == 0;
}

void walk_top_level_module(Arena *arena, const Host *host, TopLevelModule *top)
{
    *top = (TopLevelModule){top->place};
    WalkFilter filter = {"__pycache__", ".so"};
    SCRATCH(scratch, arena);
    SiteFile place = top->place;
    const char *outer = host_outer_path(scratch, host, place.path);
    Nodes nodes = {0};
    const Error *error = NULL;
    if (outer && outer_is_folder(scratch, host, outer))
        error = outer_walk(scratch, host, outer, filter, &nodes);
    else if (is_shared_object(place.path))
        PUSH(arena, &top->files, place);
    if (error)
        PUSH(arena, &top->unread,
             {place.path, .error = error_copy(arena, error), .is_folder = true});
    EACH (node, &nodes) {
        if (!node->error && !is_shared_object(node->path))
            continue;
        place.path = path_join(arena, top->place.path, path_below(outer, node->path));
        if (node->error)
            PUSH(arena, &top->unread,
                 {place.path, .error = error_copy(arena, node->error), .is_folder = true});
        else
            PUSH(arena, &top->files, place);
    }
}

static void add_top(TopFinder *finder, SiteFile place)
{
    PUSH(finder->arena, &finder->top_level_modules, {place});
}

// A source tree also holds builds, tests and other environments, so only its packages count.
static void add_source_tree(TopFinder *finder, const char *folder, const char *added_by)
{
    Arena *arena = finder->arena;
    Strings entries = host_list(arena, finder->host, folder, "*");
    EACH (top, &entries)
        if (is_shared_object(*top) ||
            host_has_file(arena, finder->host, path_join(arena, *top, "__init__.py")))
            add_top(finder, (SiteFile){*top, folder, added_by});
}

// setuptools keeps the packages' places in a module: MAPPING = {'name': '/path', ...}
static void follow_setuptools_finder(TopFinder *finder, const char *path_file, const char *text)
{
    Arena *arena = finder->arena;
    const char *mapping = strstr(text, "\nMAPPING");
    if (!mapping)
        return;
    Strings pieces =
        str_split(arena, str_slice(arena, mapping + 1, strcspn(mapping + 1, "\n")), "'\"");
    EACH (piece, &pieces) {
        if (**piece != '/' || !map_add(arena, &finder->followed, *piece))
            continue;
        const char *top = host_real_folder(arena, finder->host, *piece);
        const char *folder = path_folder(arena, top);
        PUSH(arena, &finder->mapped_folders, folder);
        // A lone module is named without its ending.
        Strings modules =
            host_list(arena, finder->host, folder, str_format(arena, "%s.*so", path_name(top)));
        PUSH(arena, &modules, top);
        EACH (place, &modules)
            add_top(finder, (SiteFile){*place, folder, path_file});
    }
}

// `placed` is where a wheel would have the file or folder: "pkg/_C.abi3.so".
static void place_meson_file(TopFinder *finder, const char *path_file, const char *source,
                             const char *placed)
{
    Arena *arena = finder->arena;
    const char *folder = path_folder(arena, source), *package = path_folder(arena, placed);
    bool is_top = !strchr(placed, '/');
    bool is_top_package = !is_top && !strchr(package, '/') &&
                          str_equal(path_name(placed), "__init__.py") &&
                          str_equal(path_name(folder), package);
    if (is_top || is_top_package) {
        const char *top = is_top ? source : folder, *root = path_folder(arena, top);
        strings_add_new(arena, &finder->environment->module_path, root);
        add_top(finder, (SiteFile){top, root, path_file});
    } else if (is_shared_object(source)) {
        add_top(finder, (SiteFile){source, folder, path_file});
    }
    if (!is_top && map_add(arena, &finder->followed, str_format(arena, "%s %s", package, folder)))
        PUSH(arena, &finder->environment->editable_folders, {package, folder});
}

// meson-python's loader ends with a call that names the build folder, whose plan lists each file.
static void follow_meson_loader(TopFinder *finder, const char *path_file, const char *text)
{
    enum { MAX_PLAN_BYTES = 16 << 20 };
    Arena *arena = finder->arena;
    const char *call = strstr(text, "\ninstall("), *build = call ? strstr(call, "'/") : NULL;
    if (!build)
        return;
    const char *path = str_format(arena, "%.*s/meson-info/intro-install_plan.json",
                                  (int)strcspn(build + 1, "'"), build + 1);
    const char *plan_text = host_read_text(arena, finder->host, path, MAX_PLAN_BYTES);
    json_t *plan = plan_text ? json_parse(arena, plan_text, 0, NULL) : NULL, *group, *item;
    const char *group_name, *source;
    json_object_foreach (plan, group_name, group) {
        json_object_foreach (group, source, item) {
            const char *target = json_text_at(item, "destination");
            if (target && *source == '/' && safe_fnmatch("{py_p???lib}/?*", target, 0) == 0)
                place_meson_file(finder, path_file, path_collapse(arena, source),
                                 strchr(target, '/') + 1);
        }
    }
}

// A line of code may spell a folder of site-packages in one word or two, as nvidia-cutlass-dsl's
// does: sys.path.insert(0, os.path.join(nvidia_cutlass_dsl.__path__[0], 'dsl_packages')).
static void follow_path_edit(TopFinder *finder, const char *site, const char *line)
{
    enum { MAX_WORDS = 64 };
    Arena *arena = finder->arena;
    Strings words = str_split(arena, line, " \t;,()[]'\"+");
    const char *folder = site;
    for (size_t i = 0; i < MIN(words.count, MAX_WORDS); i++) {
        const char *word = words.items[i];
        const char *inner = *word == '/' ? word : path_join(arena, folder, word);
        if (*word != '.' && host_has_folder(arena, finder->host, inner))
            folder = host_real_path(arena, finder->host, inner);
    }
    if (folder && folder != site)
        strings_add_new(arena, &finder->environment->module_path, folder);
    else
        finder->environment->has_unknown_folder = true;
}

// A wheel cannot hold links. wheel-axle, which holoscan uses, lists them as "path,target,0" beside
// the record, and the hook in NAME-VERSION.pth makes them when Python first starts.
static void note_future_links(TopFinder *finder, const char *path_file)
{
    Arena *arena = finder->arena;
    const char *site = path_folder(arena, path_file);
    const char *list = str_format(arena, "%.*s.dist-info/symlinks.txt",
                                  (int)(strlen(path_file) - strlen(".pth")), path_file);
    const char *text = host_read_text(arena, finder->host, list, MAX_PATH_FILE_BYTES);
    Strings lines = str_split(arena, text ? text : "", "\r\n");
    EACH (line, &lines) {
        Strings cells = str_split(arena, *line, ",");
        if (cells.count < 2)
            continue;
        const char *name = without_data_folder(cells.items[0]);
        const char *link = path_collapse(arena, path_join(arena, site, name));
        if (!host_has_file(arena, finder->host, link))
            map_put(arena, &finder->environment->future_links, link,
                    path_join(arena, path_folder(arena, link), cells.items[1]));
    }
}

// Python runs a line that begins with `import`. Returns whether it is an editable install's.
static bool follow_hook(TopFinder *finder, const char *path_file, const char *line)
{
    Arena *arena = finder->arena;
    Strings words = str_split(arena, line, " \t;,()'\"");
    for (size_t i = 1; i < words.count; i++)
        if (str_equal(words.items[i - 1], "import") || str_equal(words.items[i - 1], "from") ||
            str_ends(words.items[i - 1], "__import__"))
            PUSH(arena, &finder->environment->hooks, words.items[i]);
    if (words.count < 2 || !strstr(words.items[1], "editable") ||
        !map_add(arena, &finder->followed, words.items[1]))
        return false;
    const char *module =
        str_format(arena, "%s/%s.py", path_folder(arena, path_file), words.items[1]);
    const char *text = host_read_text(arena, finder->host, module, MAX_PATH_FILE_BYTES);
    if (text && str_starts(words.items[1], "__editable__"))
        follow_setuptools_finder(finder, path_file, text);
    else if (text)
        follow_meson_loader(finder, path_file, text);
    return true;
}

static void follow_path_file(TopFinder *finder, const char *path_file)
{
    Arena *arena = finder->arena;
    const char *text = host_read_text(arena, finder->host, path_file, MAX_PATH_FILE_BYTES);
    const char *site = path_folder(arena, path_file);
    Strings lines = str_split(arena, text ? text : "", "\r\n");
    size_t first_top = finder->top_level_modules.count;
    bool has_finder = false;
    EACH (raw, &lines) {
        const char *line = str_trim(arena, *raw);
        bool is_code = str_starts(line, "import ") || str_starts(line, "import\t");
        if (is_code && (strstr(line, "sys.path") || strstr(line, "addsitedir")))
            follow_path_edit(finder, site, line);
        if (is_code)
            has_finder |= follow_hook(finder, path_file, line);
        if (!*line || *line == '#' || is_code)
            continue;
        const char *folder =
            host_real_path(arena, finder->host, *line == '/' ? line : path_join(arena, site, line));
        if (!folder || !map_add(arena, &finder->followed, path_join(arena, folder, ".")))
            continue;
        PUSH(arena, &finder->environment->module_path, folder);
        if (!path_below(site, folder))
            add_source_tree(finder, folder, path_file);
    }
    if (text && strstr(text, "import wheel_axle.runtime"))
        note_future_links(finder, path_file);
    // scikit-build-core's finder takes a package's built files from site-packages.
    for (size_t i = first_top; has_finder && i < finder->top_level_modules.count; i++) {
        const char *name = path_name(finder->top_level_modules.items[i].place.path);
        PUSH(arena, &finder->environment->editable_folders, {name, path_join(arena, site, name)});
    }
}

static void add_site_folder(TopFinder *finder, const char *folder)
{
    Arena *arena = finder->arena;
    Nodes entries = {0};
    const Error *error =
        outer_list(arena, finder->host, host_outer_path(arena, finder->host, folder), &entries);
    if (error)
        PUSH(arena, &finder->environment->unread, {folder, .error = error, .is_folder = true});
    EACH (node, &entries) {
        const char *top = path_join(arena, folder, path_name(node->path));
        if (str_ends(top, ".pth"))
            follow_path_file(finder, top);
        else if (path_name(top)[0] != '~' && // what pip leaves when it is interrupted
                 !str_ends(top, "-info") && !str_ends(top, ".py") &&
                 !str_equal(path_name(top), "__pycache__"))
            add_top(finder, (SiteFile){top, folder, NULL});
    }
}

TopLevelModules list_top_level_modules(Environment *environment)
{
    Arena *arena = environment->arena;
    TopFinder finder = {arena, environment->host, environment};
    EACH (folder, &environment->search_path)
        map_add(arena, &finder.followed, path_join(arena, folder->path, "."));
    EACH (folder, &environment->search_path) {
        PUSH(arena, &environment->module_path, folder->path);
        if (str_equal(folder->added_by, ON_PYTHON_PATH) &&
            !host_list(arena, finder.host, folder->path, "*.dist-info").count)
            add_source_tree(&finder, folder->path, NULL);
        else
            add_site_folder(&finder, folder->path);
    }
    EACH (folder, &finder.mapped_folders)
        strings_add_new(arena, &environment->module_path, *folder);
    return finder.top_level_modules;
}
