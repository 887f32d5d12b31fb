// A line of Python that raises when its module is imported, or Python that could not be read.
#pragma once

#include <stdint.h>

#include "model/need.h"
#include "model/package.h"

typedef enum {
    IMPORT_NO_MODULE,    // `import module`
    IMPORT_NO_NAME,      // `from module import name`
    IMPORT_NO_ATTRIBUTE, // `module.name`, where `module` may end in the name of a class
    IMPORT_RAISES,       // `module` raises the exception `name`, which may be empty
    IMPORT_OLD_PROTOC,   // generated code calls `module.name`, which this protobuf refuses
    IMPORT_UNREAD,       // `module` is sure to run, and its source could not be read
} ImportFaultKind;

// Set to "python", this variable makes protobuf accept such code.
#define PROTOBUF_BACKEND "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"

typedef struct {
    ImportFaultKind kind;
    const char *module;      // its full name
    const char *name;        // NULL for a fault of the whole module
    const Package *user;     // owns the line; may be NULL
    const Package *provider; // lacks the module or name; NULL if none is installed
    const char *python;      // "3.12", if the fault is with that release of Python
    const char *requirement; // the user's own, for the provider or the absent module; may be NULL
    const char *file, *path; // of the line: as it is shown, and in full
    uint32_t line;           // 0 if it is not known
    const Package *imported_for; // whose verdict it counts towards; may be NULL
    const char *entry;           // the module of that package whose import leads here; may be NULL
    Need need;
    bool is_undecided; // the line is likely to run, and not sure to
} ImportFault;

typedef VEC(ImportFault) ImportFaults;
