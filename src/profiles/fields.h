// The fields of a profile, and their reader. It refuses whatever schemas/profile.json would.
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "model/profile.h"

typedef enum {
    TEXT,
    SPECIFIERS,
    VERSION,
    TEXTS,
    FLAG,
    NUMBER,
    CHOICE,
    RECORD,
    RECORDS,
    ELSEWHERE // a key that profile_read() handles itself
} FieldType;

typedef struct Field {
    const char *key; // also the member's name; NULL ends a list of fields
    FieldType type;
    size_t offset;
    bool is_required, is_package_name;
    const char *choices; // in the order of their values; "-" is a value that cannot be chosen
    int usual;           // the default of a choice
    const struct Field *fields;
    size_t size;             // of one of the records
    const char *record_type; // its name in C
} Field;

extern const Field profile_fields[];

// Sets the fields that `object` has, and leaves the others. An error's message starts with `place`.
const Error *profile_read_fields(Arena *arena, json_t *object, const char *place, Profile *profile);
const Error *profile_read(Arena *arena, const char *text, ProfileFile *file);
