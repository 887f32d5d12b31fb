// A build, as `stamp` and `show` report it and as a stamp stores it.
#pragma once

#include "model/build.h"
#include "report/json.h"
#include "report/page.h"

// The stamp itself, in ASCII.
const char *stamp_json(Arena *arena, const Build *build, bool is_one_line);
void put_stamping(Json document, const Stamping *stamping);
void put_showing(Json document, const Showing *showing);
void write_stamping(Page *page, const Stamping *stamping);
void write_showing(Page *page, const Showing *showing);
