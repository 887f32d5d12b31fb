// The names that frameworks give to devices.
#pragma once

#include "model/devices.h"

typedef struct {
    DeviceType type;
    bool has_id;
    uint32_t id;
} DeviceName;

// "GPU:1", "/gpu:1", "/job:w/replica:0/task:0/device:GPU:1" or "cuda:1". Anything else has the
// type DEVICE_UNKNOWN.
DeviceName device_name_parse(Arena *arena, const char *text);
