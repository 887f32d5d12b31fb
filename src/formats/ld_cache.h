// /etc/ld.so.cache, as ldconfig has written it since glibc 2.2.
#pragma once

#include "io/source.h"
#include "model/binary.h"

typedef struct {
    const char *name, *path;
    Cpu cpu; // CPU_NONE for one that gpuvet does not read
} LdCacheEntry;

typedef VEC(LdCacheEntry) LdCache;

// In the order in which the loader tries them. Empty if the file is not such a cache.
// Copies for newer instruction sets (glibc-hwcaps) are left out; each has a plain twin.
LdCache ld_cache_read(Arena *arena, Source file);
