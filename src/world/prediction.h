// One prediction while it is made. Only this folder uses it.
#pragma once

#include "plan/planner.h"
#include "world/predict.h"

typedef struct {
    Arena *arena;
    ScanOptions options;
    const World *world;
    const char *path; // inner, with no links in its folders
    Inventory *inventory;
    FileCache *files;
    Environment *environment; // NULL outside an environment
    PackageGraph *graph;      // NULL outside an environment
    Plan plan;
} Prediction;

// prediction.c: the steps that every kind of input takes.

Prediction prediction_begin(Arena *arena, const ScanOptions *options, const World *world,
                            const char *path, Inventory *inventory);
// Reads what is installed in the environment that the path is in. False if there is none.
bool read_environment(Prediction *prediction);
// Plans and loads the packages in scope. False for a part of a package with nothing to import.
bool load_packages(Prediction *prediction, const Scope *scope);
// Gives the cache the inventory's binaries, which have been read already.
void adopt_binaries(const Prediction *prediction);
// Plans and loads each of the inventory's binaries on its own.
void load_loose_files(Prediction *prediction, LoosePlace place);

// One for each kind of input. The inventory comes with its input and archive_info set.

// A file, folder or environment.
const Error *predict_path(Arena *arena, const ScanOptions *options, const World *world,
                          const char *inner, Inventory *inventory);
// A package or archive on its own. What it leaves to others is listed, and not looked for.
const Error *predict_package(Arena *arena, const ScanOptions *options, const World *world,
                             Inventory *inventory);
// Each environment in an image, and the GPU software outside them.
const Error *predict_image(Arena *arena, const ScanOptions *options, const World *world,
                           Inventory *inventory);
bool holds_environment(Arena *arena, const World *world);

// leftover_files.c: where no package uses a GPU, the files that no Python loads count too.

// `package` is NULL for an archive with no record.
void add_leftovers_of_archive(Prediction *prediction, const Package *package);
// For the packages that were asked for, after load_packages().
void add_leftovers_of_environment(Prediction *prediction);

// packed_files.c: wheels, conda packages and facts in a plain folder are judged with it. Other
// archives become unread files.
void add_packed_files(Arena *arena, Arena *spool_owner, const ScanOptions *options,
                      Inventory *inventory);

// denied_files.c: what the user may not read.

// Adds the environment's denied files to its unread files, unless they are listed already.
void add_denied_files(const Prediction *prediction);
// Lists as unread each denied file or folder that made a library's search undecided.
void add_denied_libraries(const Prediction *prediction);

// windows_files.c: Windows' search for DLLs is not modelled.

// In an input for Linux, an unreadable Windows file is only a warning.
void mark_unread_dlls_unused(Inventory *inventory);
// Lists the DLLs that the entry points need, and that neither Windows nor the input has.
void list_dll_searches(Arena *arena, Inventory *inventory);
// Whether a folder of Python packages is that of a Windows Python.
bool holds_windows_modules(Arena *arena, const Host *host, const char *folder);
