// Paths as text. Nothing here looks at a file system.
#pragma once

#include "base/arena.h"

const char *path_name(const char *path);
// Its name up to the first dot: "libx" for "lib/libx.so.1".
const char *path_stem(Arena *arena, const char *path);
// "." for a bare name.
const char *path_folder(Arena *arena, const char *path);
const char *path_join(Arena *arena, const char *folder, const char *name);
// What follows `folder` in `path`, or NULL if the path is not below it.
const char *path_below(const char *folder, const char *path);
// Whether `path` is `folder` or lies below it.
bool path_is_within(const char *folder, const char *path);
// Without ".", repeated slashes or a last slash. ".." stays, as a link may stand before it.
const char *path_tidy(Arena *arena, const char *path);
// The same without "..", for paths that are only compared or shown.
const char *path_collapse(Arena *arena, const char *path);
