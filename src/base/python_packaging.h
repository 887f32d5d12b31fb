// Versions, markers and requirements, as Python's packaging standards define them.
#pragma once

#include "base/answer.h"
#include "base/text.h"
#include "base/version.h"

// python_version.c: the versions of Python packages, and the specifiers that bound them: PEP 440.

enum { PYTHON_VERSION_MAX_LENGTH = 256 }; // a longer text is no version

bool python_version_is_valid(const char *version);
// Negative, zero or positive. NULL and invalid versions sort first.
int python_version_compare(const char *a, const char *b);
// True for "2.9.0rc1" and "2.9.0.dev3".
bool python_version_is_prerelease(const char *version);
// 2.9.0, of "2.9.0rc1+cu128". Not known for an invalid version.
Version python_version_release(const char *version);

// Such as ">=2.8, <2.10, !=2.9.*". An empty text is valid.
bool python_specifiers_are_valid(const char *specifiers);
// A pre-release counts like any version, as it does once it is installed. NULL or empty specifiers
// allow everything. Unknown if the version is NULL, or if what would decide is malformed.
Answer python_version_satisfies(const char *version, const char *specifiers);

// python_marker.c: the conditions on a Python requirement, such as `python_version < "3.12" and
// extra == "cuda"`.

enum { MARKER_MAX_LENGTH = 64 << 10, MARKER_MAX_NESTING = 100 }; // past them it is malformed

// Where a marker is judged. The interpreter is CPython.
typedef struct {
    Version python;  // 3.12 or 3.12.4, or not known
    const char *cpu; // "x86_64" or "aarch64"; NULL if not known
    bool is_windows; // otherwise Linux
    Strings extras;  // that were asked for, in any spelling
    Strings groups;  // a lock file's dependency groups that were asked for
} MarkerEnvironment;

bool python_marker_is_valid(Arena *arena, const char *marker);
// Yes for NULL. Unknown if it is malformed, or turns on what `environment` does not tell, such as
// the kernel's release.
Answer python_marker_holds(Arena *arena, const char *marker, const MarkerEnvironment *environment);

// As PEP 503 compares the names of packages and extras: lower case, and "-" for each run of "-_.".
const char *python_name_normalise(Arena *arena, const char *name);

// python_requirement.c: a line of Requires-Dist, or of a requirements file: PEP 508.

typedef struct {
    const char *name;       // as it is spelled
    Strings extras;         // normalised
    const char *specifiers; // without spaces or brackets; "" if there are none
    const char *url;        // NULL if there is none
    const char *marker;     // the same
} PythonRequirement;

// False if the line is malformed. Even then the name is set, if the line starts with one.
bool python_requirement_parse(Arena *arena, const char *line, PythonRequirement *requirement);
