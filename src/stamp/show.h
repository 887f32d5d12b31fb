// Reads the recorded build of a wheel, module, binary or installed package.
#pragma once

#include "io/host.h"
#include "stamp/traces.h"

typedef struct {
    const Host *host;
    const char *path; // or the name of a package in the host's active environment
    bool verifies;
    Strings from; // binaries to compare with, in place of those that go with the path
    DriverFloor *driver_floor;
} ShowRequest;

const Error *show_build(Arena *arena, const ShowRequest *request, Showing *showing);
