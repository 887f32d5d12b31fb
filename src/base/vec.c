#include "base/vec.h"

#include <string.h>

void *vec_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
{
    *capacity = count ? count * 2 : 4;
    void *grown = arena_buffer(arena, *capacity * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}

bool strings_contain(const Strings *strings, const char *wanted)
{
    EACH (string, strings)
        if (**string == *wanted && strcmp(*string, wanted) == 0)
            return true;
    return false;
}

void strings_add_new(Arena *arena, Strings *strings, const char *string)
{
    if (!strings_contain(strings, string))
        PUSH(arena, strings, string);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(Strings *strings)
{
    SORT(strings, compare_strings);
}
