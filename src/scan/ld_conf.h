// The loader's own settings. /etc/ld.so.conf counts in an image because the container runtime runs
// ldconfig anew.
#pragma once

#include "formats/ld_cache.h"
#include "io/host.h"

// In the order that ldconfig reads them.
Strings configured_library_folders(Arena *arena, const Host *host);
// The whole of the host's /etc/ld.so.cache.
LdCache host_ld_cache(Arena *arena, const Host *host);
