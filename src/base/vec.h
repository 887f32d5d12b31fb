// Growable arrays that live in an arena. A zeroed one is empty.
#pragma once

#include <stdlib.h>

#include "base/arena.h"

#define VEC(Type)                                                                                  \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef VEC(const char *) Strings;

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// Returns the items, moved to where there is room for more.
void *vec_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size);

#define PUSH(arena, vec, ...)                                                                      \
    do {                                                                                           \
        __typeof__(*(vec)->items) pushed_ = __VA_ARGS__;                                           \
        __typeof__(vec) into_ = (vec);                                                             \
        if (!into_->items || into_->count >= into_->capacity)                                      \
            into_->items =                                                                         \
                vec_grow(arena, into_->items, into_->count, &into_->capacity, sizeof pushed_);     \
        into_->items[into_->count++] = pushed_;                                                    \
    } while (0)

// Copies the items to `arena` with no room to spare. A list that has grown by doubling takes nearly
// three times the room, so one that is kept for long grows in a scratch arena first.
#define KEEP_IN(arena, vec)                                                                        \
    ((vec)->capacity = (vec)->count,                                                               \
     (vec)->items = (vec)->count                                                                   \
                        ? arena_copy(arena, (vec)->items, (vec)->count * sizeof *(vec)->items)     \
                        : NULL)

// `item` points at each element in turn.
#define EACH(item, vec)                                                                            \
    for (__typeof__(*(vec)->items) *item = (vec)->items;                                           \
         item && item < (vec)->items + (vec)->count; item++)

// `row` points at each row of a fixed array in turn.
#define EACH_ROW(row, array)                                                                       \
    for (__typeof__(*(array)) *row = (array); row < (array) + COUNT(array); row++)

// Adds each element of `other`.
#define APPEND(arena, vec, other)                                                                  \
    do {                                                                                           \
        EACH (appended_, other)                                                                    \
            PUSH(arena, vec, *appended_);                                                          \
    } while (0)

// Keeps the elements for which `condition` holds, in order. `item` is as in EACH.
#define KEEP_IF(item, vec, condition)                                                              \
    do {                                                                                           \
        size_t kept_ = 0;                                                                          \
        EACH (item, vec)                                                                           \
            if (condition)                                                                         \
                (vec)->items[kept_++] = *item;                                                     \
        (vec)->count = kept_;                                                                      \
    } while (0)

#define SORT(vec, compare)                                                                         \
    ((vec)->count ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)

bool strings_contain(const Strings *strings, const char *wanted);
// Adds `string` unless it is there. The search is linear, so this is for short lists.
void strings_add_new(Arena *arena, Strings *strings, const char *string);
void strings_sort(Strings *strings);
