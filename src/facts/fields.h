// The keys of a facts file, as tables that serve both reading and writing.
// schemas/stored-facts.json describes the same keys. A key that has its zero value is left out.
#pragma once

#include <stddef.h>

#include "facts/saved.h"

enum { FACTS_SCHEMA = 1 };
// A facts file is recognised by this key near its start.
#define FACTS_MARK "facts_of"

typedef enum {
    FIELD_TEXT,
    FIELD_WORDS,
    FIELD_FLAG,
    FIELD_NUMBER,
    FIELD_CHOICE,
    FIELD_VERSION,
    FIELD_TARGET,
    FIELD_RECORD,
    FIELD_POINTER, // to a record; may be NULL
    FIELD_LIST,
} FieldType;

typedef struct Field {
    const char *key;
    FieldType type;
    size_t offset, size;
    // A choice's names in the order of their values, or a record's fields; each ends with a zeroed
    // row. For a list, the one field that describes its items.
    const void *detail;
    bool is_required;
    size_t pointed_size;
} Field;

typedef VEC(char) AnyList;

extern const Field package_fields[], file_fields[], outline_fields[];

// validate.c

enum { FACTS_MAX_CONTAINERS = 2 * 1000 * 1000 };

// An error gives the place and the cause.
const Error *facts_validate(Arena *arena, const SavedPackage *package);
