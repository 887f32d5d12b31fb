// What Python packages write down about themselves.
#pragma once

#include "base/text.h"

// The values of one header of a METADATA or PKG-INFO file, in any letter case.
Strings metadata_values(Arena *arena, const char *text, const char *header);

typedef struct {
    const char *path, *hash, *size; // the last two may be ""
} RecordRow;

typedef VEC(RecordRow) RecordRows;

// The rows of a RECORD file whose paths `wanted` accepts. `text` is cut up in place.
// False if some line is not a row.
bool record_rows(Arena *arena, char *text, bool (*wanted)(const char *path), RecordRows *rows);

// The plain value of `key = 'x'`, `key: T = None`, `('key', True)` or `"key": "x"`, without its
// quotes. NULL if there is none. It also reads pyvenv.cfg, and C's `{"key", "x"}`.
const char *python_value(Arena *arena, const char *text, const char *key);
