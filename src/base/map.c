#include "base/map.h"

#include <string.h>
#include <sys/param.h>

// Both halves of the product, so that each bit depends on all of the input.
static uint64_t mixed(uint64_t value)
{
    __uint128_t product = (__uint128_t)value * 0x9E3779B97F4A7C15;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t load(const char *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

// The last bytes of a key, up to eight, read without a loop.
static uint64_t tail_of(const char *key, size_t length)
{
    if (length >= 8)
        return load(key + length - 8, 8);
    if (length >= 4)
        return load(key, 4) << 32 | load(key + length - 4, 4);
    return length ? load(key, 2) << 8 | load(key + length - 1, 1) : 0;
}

// Eight bytes at a time, as most keys are long paths. It starts from an address, which differs from
// run to run, so that a file cannot bring a million names that share one slot.
static uint64_t hash_of(const char *key)
{
    static const char anchor;
    size_t length = strlen(key);
    uint64_t hash = mixed((uintptr_t)&anchor + length);
    for (size_t at = 0; at + 8 < length; at += 8)
        hash = mixed(hash ^ load(key + at, 8));
    return mixed(mixed(hash ^ tail_of(key, length)));
}

static MapSlot *slot_for(const Map *map, const char *key, uint64_t hash)
{
    for (size_t index = hash;; index++) {
        MapSlot *slot = &map->slots[index & (map->capacity - 1)];
        if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0))
            return slot;
    }
}

void map_reserve(Arena *arena, Map *map, size_t count)
{
    Map old = *map;
    size_t capacity = MAX(old.capacity, 8);
    while (count * 4 > capacity * 3)
        capacity *= 2;
    if (!count || capacity == old.capacity)
        return;
    *map = (Map){NEW_ARRAY(arena, MapSlot, capacity), old.count, capacity};
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *slot_for(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
}

void *map_get(const Map *map, const char *key)
{
    return map->count ? slot_for(map, key, hash_of(key))->value : NULL;
}

void map_put(Arena *arena, Map *map, const char *key, const void *value)
{
    if (map->count * 4 >= map->capacity * 3)
        map_reserve(arena, map, map->count + 1);
    uint64_t hash = hash_of(key);
    MapSlot *slot = slot_for(map, key, hash);
    map->count += !slot->key;
    *slot = (MapSlot){key, (void *)value, hash};
}

void *map_get_or_add(Arena *arena, Map *map, const char *key, size_t size)
{
    void *value = map_get(map, key);
    if (!value) {
        value = NEW_ARRAY(arena, char, size);
        map_put(arena, map, key, value);
    }
    return value;
}

bool map_add(Arena *arena, Map *map, const char *key)
{
    size_t before = map->count;
    map_put(arena, map, key, key);
    return map->count > before;
}
