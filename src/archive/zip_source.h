// Lets libzip read a Source, so that a zip file is opened once and read like any other.
#pragma once

#include "archive/libraries.h"
#include "io/source.h"

// It serves one thread, and lasts as long as `owner`. NULL if it fails, and then `error` says why.
zip_t *zip_open_source(Arena *owner, Source file, zip_error_t *error);
