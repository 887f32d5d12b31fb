// What git says about a checkout.
#pragma once

#include "io/host.h"
#include "model/build.h"

// Sets the commit, `is_tagged` and `dirty`. Outside a checkout they stay as they are. So they do if
// git fails, which is a warning.
const Error *read_checkout(Arena *arena, const Host *host, const char *folder, Build *build,
                           Strings *warnings);
