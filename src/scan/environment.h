// A Python or conda environment: where it is, and what is installed in it.
// All its paths are inner ones, with no links in their folders.
#pragma once

#include "base/map.h"
#include "model/inventory.h"
#include "profiles/profiles.h"

// A shared object that Python could import, or a package could open.
typedef struct {
    const char *path;
    const char *folder;   // the entry of sys.path that it is under
    const char *added_by; // the .pth file of an editable install
} SiteFile;

typedef VEC(SiteFile) SiteFiles;

// A package's claim to a file.
typedef struct Claim {
    Package *package;
    const char *hash, *size; // NULL for a conda package
    const struct Claim *next;
} Claim;

// An entry of sys.path.
typedef struct {
    const char *path;
    const char *added_by; // NULL for the environment's own
} SearchFolder;

// A further folder of an editable install's package.
typedef struct {
    const char *package; // as a path: "pkg/sub"
    const char *path;
} EditableFolder;

typedef VEC(EditableFolder) EditableFolders;

typedef struct {
    Arena *arena;
    const struct Host *host;
    const Profiles *profiles;    // to be set before it is read
    const char *prefix;          // NULL for a site-packages folder that stands alone
    const char *interpreter;     // NULL if there is none
    const char *home;            // the folder of the Python behind a venv; may be NULL
    const char *python;          // "python3.12"; NULL if that is not known
    const char *module_platform; // "x86_64-linux-gnu", as in its modules' names; may be NULL
    Strings site_folders;        // not those of a base Python
    VEC(SearchFolder) search_path;
    Strings module_path; // the same, with the folders that .pth files add, as sys.path has them
    Strings hooks;       // the modules that .pth files import as Python starts
    EditableFolders editable_folders;
    Map future_links;        // a path -> its target, for links that are made as Python starts
    bool has_unknown_folder; // a .pth file adds a computed folder to sys.path
    Installer installer;
    bool is_wheel;
    bool is_conda_package;  // a lone conda package, whose own record replaces the dist-info
    bool is_partial;        // more packages may be installed than this environment shows
    Strings absent_modules; // dotted names of modules that are known to be absent even so

    VEC(Package *) packages;
    Map claims;          // path -> Claim, for shared objects and programs
    Strings claimed;     // the same paths, in order
    Map claimed_by_stem; // a file name up to its first dot -> Strings, the same paths again
    SiteFiles site_files;
    Map site_file_at, package_by_key, folder_owners, real_folders;
    UnreadFiles unread;
    const struct FileCache *files;              // set when the graph of packages is built
    const struct ModuleFinder *earlier_modules; // whose outlines may be reused; may be NULL
} Environment;

// Marks a lone wheel. It has no Python, and its .data folder is not installed yet.
void environment_take_as_wheel(Environment *environment);
// Whether `path` is the environment itself or one of its site-packages, not something in them.
bool environment_is_whole(const Environment *environment, const char *path);
// The top-level package that holds the file, or the file itself if it lies directly on sys.path.
const char *site_file_top(Arena *arena, const SiteFile *file);
