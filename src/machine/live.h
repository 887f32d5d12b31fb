// This machine, as its driver and its kernel describe it.
#pragma once

#include "io/host.h"
#include "model/devices.h"

typedef struct {
    Machine machine;
    Devices visible; // by CUDA ordinal; MIG can give one GPU several
    Devices hidden;
} LiveMachine;

// The driver is called in this process, or in children if the host has a time-out for it.
const Error *live_machine_probe(Arena *arena, const Host *host, LiveMachine *live);
