// How a lock was judged, and what it cannot tell.
#pragma once

#include "report/json.h"
#include "report/page.h"

// These write nothing unless an input is a lock.
void write_unread_summary(Page *page, const Judgements *judgements);
void write_lock_notes(Page *page, const Judgements *judgements);
void put_lock(Json result, const Inventory *inventory);
