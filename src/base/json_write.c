#include "base/json.h"

// Measured first, since running out of memory must not unwind through Jansson.
Text json_write(Arena *arena, const json_t *value, size_t flags)
{
    enum { ROOM_FOR_A_LINE_END = 2 };
    size_t length = json_dumpb(value, NULL, 0, flags), capacity = length + ROOM_FOR_A_LINE_END;
    char *chars = arena_buffer(arena, capacity);
    if (!length || json_dumpb(value, chars, length, flags) != length)
        arena_out_of_memory(arena);
    chars[length] = '\0';
    return (Text){arena, chars, length, capacity};
}
