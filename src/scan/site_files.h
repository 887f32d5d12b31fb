// Finds the shared objects in an environment's site-packages and editable installs.
#pragma once

#include "io/host.h"
#include "scan/environment.h"

// A file or a package in a folder of sys.path. It may be a link, as some installers make.
typedef struct {
    SiteFile place;
    SiteFiles files; // these two are set by site_top_walk()
    UnreadFiles unread;
} SiteTop;

typedef struct {
    VEC(SiteTop) top_level_modules;
    Strings module_path, hooks; // these three are as in an Environment
    EditableFolders editable_folders;
    Map future_links;
    bool has_unknown_folder; // a .pth file computes one for sys.path
    UnreadFiles unread;
} SiteTops;

SiteTops find_site_tops(Arena *arena, const Environment *environment);
void site_top_walk(Arena *arena, const Host *host, SiteTop *top);
