// Puts an archive's members into a tree, as unpacking them would.
#pragma once

#include "archive/listing.h"

// At `folder`, which neither ".." nor a leading "/" in `name` can leave.
void place_member(Arena *arena, Tree *tree, const char *folder, const char *name,
                  const Listed *item);
void place_all(Arena *arena, Tree *tree, const char *folder, const Listing *listing);
// One layer of an image, over those that are there: whiteouts remove only what lies beneath.
void place_layer(Arena *arena, Tree *tree, const Listing *listing);
// Hides a file or folder, which may be on disk.
void place_removal(Arena *arena, Tree *tree, const char *path);
