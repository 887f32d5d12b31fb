// Reads all that a check could ask of one binary, so that it can be saved.
#pragma once

#include "facts/saved.h"
#include "scan/file_cache.h"

// Decompresses device code, to find each set's kernels.
const SavedBinary *save_binary(Arena *arena, const Binary *binary);
// Call save_links() before the file is scanned, and save_symbols() after.
SavedElf *save_links(Arena *arena, const CachedFile *file);
void save_symbols(FileCache *cache, CachedFile *file, SavedElf *saved);
