// Remembers what the loader's folders hold, so that a search costs the same however many there are.
#pragma once

#include "scan/lookup.h"

typedef struct {
    Arena *arena;
    const FileCache *files;
    Cpu cpu;
    Map levels;  // a folder -> Strings
    Map indexes; // the address of a list of folders -> Map from a name to Strings
} FolderIndex;

// The folders in `folder`/glibc-hwcaps that the loader knows for this CPU.
const Strings *capability_folders(FolderIndex *index, const char *folder);
// `folders` in their order, less some that are known not to hold `name`. The list is known again
// by its address, so it must stay as it is for as long as the index is used.
Strings folders_to_try(FolderIndex *index, const Strings *folders, const char *name);
