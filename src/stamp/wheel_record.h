// A wheel's RECORD: whether the members agree with it, and its rows for new ones.
#pragma once

#include "stamp/contents.h"
#include "stamp/wheel.h"

// Refuses a wheel that is signed, or whose unpacked `contents` differ from its RECORD.
const Error *wheel_check(Arena *arena, const Wheel *wheel, const Contents *contents,
                         const char *record);
// The other rows stay as they are.
const char *record_with(Arena *arena, const char *record, const NewMember *members, size_t count);
