// Records a build in generated files or in a wheel.
#pragma once

#include "io/host.h"
#include "stamp/traces.h"

typedef struct {
    const Host *host;
    const char *format, *output, *checkout, *dialect; // each may be NULL
    Strings wheels, from, archs, with, pairs;
    bool completes_version;
    DriverFloor *driver_floor;
    // Writes the stamp as JSON in ASCII. It is a callback, since this folder may not include
    // `report`.
    const char *(*stamp_text)(Arena *arena, const Build *build, bool is_one_line);
} StampRequest;

const Error *stamp_build(Arena *arena, const StampRequest *request, Stamping *stamping);

// show.c: reads the recorded build of a wheel, module, binary or installed package.

typedef struct {
    const Host *host;
    const char *path; // or the name of a package in the host's active environment
    bool verifies;
    Strings from; // binaries to compare with, in place of those that go with the path
    DriverFloor *driver_floor;
} ShowRequest;

const Error *show_build(Arena *arena, const ShowRequest *request, Showing *showing);
