// Container images: OCI layouts, and what `docker save` writes.
#pragma once

#include "archive/listing.h"
#include "model/binary.h"

typedef struct {
    Tree *tree;          // all the layers, applied in order
    Strings environment; // "NAME=VALUE"
    bool has_other_platforms;
} ImageFiles;

// `folder` is an inner path of `store`.
bool is_image_folder(Arena *arena, const Host *store, const char *folder);
// Takes the image for `cpu`; failing that, the first.
const Error *image_unpack(Unpacking *unpacking, const Host *store, const char *folder, Cpu cpu,
                          ImageFiles *image);
