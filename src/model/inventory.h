// Everything that was found under one input path.
#pragma once

#include "base/error.h"
#include "model/binary.h"

// A file in a folder that may matter, and could not be read.
typedef struct {
    const char *path, *name;
    const Error *error;
    bool is_dangling_link;
} UnreadFile;

// A file from which judging starts.
typedef struct {
    const Binary *binary;
    // Entry points with the same text here are alternatives, of which one is chosen at run time.
    const char *variant_group;
} EntryPoint;

typedef struct {
    const char *input;
    bool is_folder;
    VEC(const Binary *) binaries;
    VEC(EntryPoint) entry_points;
    VEC(UnreadFile) unread;
} Inventory;

bool inventory_uses_gpu(const Inventory *inventory);
