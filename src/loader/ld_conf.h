// /etc/ld.so.conf, which counts in an image because the container runtime runs ldconfig anew.
#pragma once

#include "io/host.h"

// In the order that ldconfig reads them.
Strings configured_library_folders(Arena *arena, const Host *host);
