// The CUDA level at which each function of libcuda arrived.
#include <string.h>

#include "base/text.h"
#include "tables/tables.h"

typedef struct {
    const char *name;
    Version level;
} DriverSymbol;

static const DriverSymbol symbols[] = {
#include "tables/driver_symbols.inc"
};

static int compare_with_row(const void *name, const void *row)
{
    return strcmp(name, ((const DriverSymbol *)row)->name);
}

Version driver_symbol_level(const char *symbol)
{
    char name[96] = "";
    size_t length = strlen(symbol);
    // The forms for a per-thread default stream arrive with the plain one.
    if (str_ends(symbol, "_ptsz") || str_ends(symbol, "_ptds"))
        length -= strlen("_ptsz");
    memcpy(name, symbol, MIN(length, sizeof name - 1));
    const DriverSymbol *row =
        bsearch(name, symbols, COUNT(symbols), sizeof *symbols, compare_with_row);
    return row ? row->level : (Version){0};
}
