// Opens a wheel, and writes a copy with some members replaced.
#pragma once

#include <zip.h>

#include "io/source.h"
#include "stamp/contents.h"

typedef struct WheelFile WheelFile;

typedef struct {
    zip_t *zip;
    WheelFile *file;
    Strings names;         // of its members, in order
    const char *dist_info; // "name-1.0.dist-info"
} Wheel;

typedef struct {
    const char *name, *text;
} NewMember;

// It stays open as long as `arena`. No error here names the wheel, except those of writing.
const Error *wheel_open(Arena *arena, const char *path, Wheel *wheel);
// `text` is NULL if there is no such member.
const Error *wheel_read(Arena *arena, const Wheel *wheel, const char *name, char **text);
// The members go at the end, dated as `model` is; the others are copied raw. It closes the wheel.
const Error *wheel_rewrite(Arena *arena, Wheel *wheel, const NewMember *members, size_t count,
                           const char *model, const char *output);

// wheel_record.c: a wheel's RECORD: whether the members agree with it, and its rows for new ones.

// Refuses a wheel that is signed, or whose unpacked `contents` differ from its RECORD.
const Error *wheel_check(Arena *arena, const Wheel *wheel, const Contents *contents,
                         const char *record);
// The other rows stay as they are.
const char *record_with(Arena *arena, const char *record, const NewMember *members, size_t count);
