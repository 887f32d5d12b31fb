// What `find` found, for people, scripts and builds.
#pragma once

#include "model/install.h"
#include "report/json.h"
#include "report/page.h"

void write_find(Page *page, const Discovery *discovery);
void put_find(Json document, const Discovery *discovery);

// These print the winners only.
void write_find_shell(Page *page, const Discovery *discovery);
void write_find_cmake(Page *page, const Discovery *discovery);
void write_find_tensorflow(Page *page, const Discovery *discovery);
