// Parses and prints single requirements, for every kind of list.
#pragma once

#include "base/python_packaging.h"
#include "locks/lock.h"

LockedPackage locked_from_requirement(Arena *arena, const PythonRequirement *requirement);
// From a URL, or a path that starts at `folder`. The file name is NULL unless it is a wheel's.
LockedWheel wheel_at(Arena *arena, const char *folder, const char *place);
// The version in a wheel's file name.
const char *wheel_version(Arena *arena, const char *file_name);
// Sets where the package comes from: a wheel's file, or a source that an installer would build.
void take_location(Arena *arena, const char *folder, const char *location, LockedPackage *package);
// PEP 508, or a path or URL as pip takes one. False if the text is neither.
bool parse_requirement(Arena *arena, const char *folder, const char *text, LockedPackage *package);
// The marker "(first) and (second)". Either may be NULL.
const char *both_markers(Arena *arena, const char *first, const char *second);
// The package as a line for a resolver.
const char *requirement_line_of(Arena *arena, const LockedPackage *package);
