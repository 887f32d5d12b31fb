#include "model/inventory.h"

bool inventory_uses_gpu(const Inventory *inventory)
{
    EACH (entry, &inventory->entry_points)
        if (binary_uses_gpu(entry->binary))
            return true;
    return false;
}
