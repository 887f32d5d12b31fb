// What the planner and the loader may ask of a world's files and variables. Paths are inner ones.
#pragma once

#include "scan/file_cache.h"

// NULL if it is not set.
const char *files_variable(const FileCache *files, const char *name);
// Whether it has a value that is not empty. False for a NULL name.
bool files_variable_is_set(const FileCache *files, const char *name);
// Each of these does what its host_ counterpart in io/host.h does.
bool files_has_file(Arena *arena, const FileCache *files, const char *path);
bool files_has_folder(Arena *arena, const FileCache *files, const char *path);
Strings files_list(Arena *arena, const FileCache *files, const char *folder, const char *glob);
Strings files_glob(Arena *arena, const FileCache *files, const char *folder, const char *glob);
const char *files_real_path(Arena *arena, const FileCache *files, const char *path);
// Every file under --root; none for a system that has no root of its own.
Strings files_under_root(Arena *arena, const FileCache *files);
// The text of /etc/ld.so.preload, or NULL.
const char *files_preload_list(Arena *arena, const FileCache *files);
// From a library's name to its path, as ld.so.cache has it for this CPU.
Map files_library_cache(FileCache *files, Cpu cpu);
