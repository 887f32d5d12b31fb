// A hash map from strings to pointers, in an arena. A zeroed one is empty.
// The order of its slots differs from run to run.
#pragma once

#include <stdint.h>

#include "base/arena.h"

typedef struct {
    const char *key;
    void *value;
    uint64_t hash;
} MapSlot;

typedef struct {
    MapSlot *slots;
    size_t count, capacity;
} Map;

// NULL when the key is absent.
void *map_get(const Map *map, const char *key);
// The key is not copied, and must live as long as the map.
void map_put(Arena *arena, Map *map, const char *key, const void *value);
// The value of `key`. If there is none, a zeroed one of `size` bytes is added first.
void *map_get_or_add(Arena *arena, Map *map, const char *key, size_t size);
// Uses the map as a set: true if `key` was not in it yet.
bool map_add(Arena *arena, Map *map, const char *key);
// Makes room for `count` keys in all. A map that grows step by step leaves its smaller tables
// behind.
void map_reserve(Arena *arena, Map *map, size_t count);
