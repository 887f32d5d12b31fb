// The result of `devices`.
#pragma once

#include "model/devices.h"
#include "report/json.h"
#include "report/page.h"

void write_devices(Page *page, const DeviceList *list);
void put_devices(Json document, const DeviceList *list);
