// The map from logical GPU ids to CUDA ordinals, which a caller fills.
#include <stdio.h>

#include "api/call.h"

typedef struct {
    uint32_t logical_id, ordinal;
} Pair;

// It outlives any one call, so it is in no arena.
struct gpuvet_device_map {
    Pair *pairs;
    size_t count;
};

gpuvet_device_map *gpuvet_device_map_new(void)
{
    return calloc(1, sizeof(gpuvet_device_map));
}

bool device_map_find(const gpuvet_device_map *map, uint32_t logical_id, uint32_t *ordinal)
{
    for (size_t i = 0; i < map->count; i++)
        if (map->pairs[i].logical_id == logical_id) {
            *ordinal = map->pairs[i].ordinal;
            return true;
        }
    return false;
}

gpuvet_error *gpuvet_device_map_insert(gpuvet_device_map *map, uint32_t logical_id,
                                       uint32_t ordinal)
{
    if (!map)
        return public_error(GPUVET_ERROR_USAGE, "there is no map to insert into");
    uint32_t known;
    if (device_map_find(map, logical_id, &known)) {
        char message[128];
        snprintf(message, sizeof message, "GPU:%u is CUDA device %u, and cannot also be %u",
                 logical_id, known, ordinal);
        return known == ordinal ? NULL : public_error(GPUVET_ERROR_USAGE, message);
    }
    Pair *pairs = realloc(map->pairs, (map->count + 1) * sizeof *pairs);
    if (!pairs)
        return out_of_memory_error();
    map->pairs = pairs;
    map->pairs[map->count++] = (Pair){logical_id, ordinal};
    return NULL;
}

void gpuvet_device_map_reset(gpuvet_device_map *map)
{
    if (!map)
        return;
    free(map->pairs);
    *map = (gpuvet_device_map){0};
}

void gpuvet_device_map_free(gpuvet_device_map *map)
{
    gpuvet_device_map_reset(map);
    free(map);
}
