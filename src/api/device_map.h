// The map from logical GPU ids to CUDA ordinals, which a caller fills.
#pragma once

#include <stdbool.h>

#include "gpuvet.h"

bool device_map_find(const gpuvet_device_map *map, uint32_t logical_id, uint32_t *ordinal);
