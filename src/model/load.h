// What the dynamic loader would do.
#pragma once

#include "model/binary.h"
#include "model/need.h"

// Why this copy of a library won.
typedef enum {
    VIA_PATH, // opened by its path
    VIA_RPATH,
    VIA_LIBRARY_PATH,
    VIA_RUNPATH,
    VIA_CACHE,
    VIA_SYSTEM_FOLDER,
    VIA_PACKAGE, // the package's own code finds the library and loads it first
    VIA_DRIVER,  // part of the machine's driver, so there is no file to read
    VIA_UNKNOWN, // the input cannot show whether the library is there
} Via;

// The libraries that an input does not show. A search that misses one of them answers "unknown".
typedef struct {
    bool system; // the C library, and any other that is neither a GPU vendor's nor a framework's
    bool vendor_libraries, framework_libraries;
    bool library_path;  // LD_LIBRARY_PATH, so the input's libraries are taken to find each other
    bool closed_folder; // a folder that may not be read, and that may hold any library
    bool dependencies;  // everything outside each package, as the user did not ask about that
} Unknowns;

typedef struct LoadedFile LoadedFile;

typedef struct {
    const char *name;
    const LoadedFile *file; // NULL if it does not load
    bool at_run_time;       // opened by name, so that `ldd` does not show it
} LoadEdge;

struct LoadedFile {
    const char *name; // by which the library was first asked for
    const char *path; // as it was found, links not followed; NULL for the last two kinds of Via
    Via via;
    const char *folder;            // the entry of the search path in which it was found
    const LoadedFile *folder_from; // the file whose RPATH or RUNPATH has that entry
    const LoadedFile *requester;   // NULL for a program, and for a file that a package opens
    const Binary *binary;          // NULL if `path` is NULL
    const Binary *unreadable;      // for VIA_UNKNOWN: a copy that may not be read; may be NULL
    bool opened_at_run_time;
    VEC(LoadEdge) edges;
};

typedef VEC(const LoadedFile *) LoadedFiles;

typedef enum {
    FAULT_MISSING, // from here to FAULT_SYMBOL, dlopen() fails
    FAULT_DAMAGED,
    FAULT_WRONG_CPU,
    FAULT_VERSION,
    FAULT_SYMBOL,
    FAULT_STUB,
    FAULT_CUDNN_MIXED,
    FAULT_LIBRARY_MIXED,
    FAULT_CUDNN_OLD,
    FAULT_TOO_OLD,       // below the floor that the framework enforces
    FAULT_NEEDS_PRELOAD, // it loads only after the user calls the package's helper
} FaultKind;

typedef struct {
    FaultKind kind;
    Need need;                   // for the opened file; the request itself may be needed less
    const char *name;            // of the library that was asked for
    const LoadedFile *requester; // may be NULL
    const LoadedFile *culprit;   // the wrong copy that loaded; NULL if none is known
    const Binary *bad_file;      // a file that was found and cannot load
    const char *detail;          // the damage, the version that is lacking, or the helper's name
    Strings symbols;
    bool is_observed;        // a run showed it
    bool is_interpreter;     // what is missing is the program's loader
    bool comes_late;         // it is opened at first use, when another package may have loaded it
    const char *loads_after; // the framework whose import, if it came first, would end this fault
    const char *copy_elsewhere; // of a missing library, where the loader does not look
    const char *other_release;  // an installed soname that differs only in its version
    const Package *lost_by;     // whose record lists the missing file
    const char *supplier;       // the package that has the missing library; NULL if none is known
    const Package *supplier_breaks; // the package whose requirement the supplier would break
    const char *supplier_folder; // where the supplier installs, if the loader would not look there
    // An LD_LIBRARY_PATH that ends this fault and causes no other, or NULL.
    const char *better_library_path;
    const char *dropped_folder; // set if that path is the current one without this entry
} LoadFault;

typedef VEC(LoadFault *) LoadFaults;

const char *via_name(Via via);
// "LD_LIBRARY_PATH entry /opt/lib", "RPATH of libx.so"
const char *via_text(Arena *arena, const LoadedFile *file);
