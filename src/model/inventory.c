#include "model/inventory.h"

bool inventory_uses_gpu(const Inventory *inventory)
{
    EACH (entry, &inventory->entry_points)
        if (entry->uses_gpu)
            return true;
    return false;
}
