// A build as source code. The text depends on nothing but the arguments.
#pragma once

#include "model/build.h"

// `json` is the stamp on one line of ASCII. Each file carries it, so that it can be read back.
const char *python_module(Arena *arena, const Build *build, const char *json);
const char *paddle_module(Arena *arena, const Build *build, const char *json);
const char *tensorflow_module(Arena *arena, const Build *build, const char *json);
// `stem` is the files' name without its ending, and begins each identifier.
const char *c_header(Arena *arena, const char *stem);
const char *c_source(Arena *arena, const Build *build, const char *json, const char *stem);

// As cuda_build_info and a wheel's metadata have it: x.y for CUDA, else the major. NULL if unused.
const char *short_version(Arena *arena, const Build *build, Component component);
