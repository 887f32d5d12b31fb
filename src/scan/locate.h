// Finds the Python or conda environment that a path or a shell is in.
#pragma once

#include "formats/formats.h"
#include "formats/wheel_tags.h"
#include "io/host.h"
#include "scan/environment.h"

// Finds the environment that `path` is, or is in. False if there is none.
bool environment_locate(Arena *arena, const Host *host, const char *path, Environment *environment);
// The venv or conda environment that the host's variables name, or NULL.
const char *active_environment(const Host *host);

// search_path.c

// Fills in `search_path`, and `python` if a folder's name gives it. `base_prefix` is the prefix of
// the Python whose packages are visible too; NULL for an isolated venv.
void find_search_path(Environment *environment, const char *base_prefix);
// For a site-packages that belongs to no venv: the prefix of the Python that reads it, or NULL.
const char *base_prefix_of(const Environment *environment, const char *site_folder);

// python_platform.c

// The environment must have a site folder.
PythonPlatform python_platform_of(const Environment *environment);
// The end of a native module's tag, such as "x86_64-linux-gnu". NULL if it is not known.
const char *module_platform_of(const Environment *environment);

// ld_conf.c

// In the order that ldconfig reads them.
Strings configured_library_folders(Arena *arena, const Host *host);
// The whole of the host's /etc/ld.so.cache.
LdCache host_ld_cache(Arena *arena, const Host *host);
