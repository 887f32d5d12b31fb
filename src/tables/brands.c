// The brands that the driver reports, as NVIDIA's container runtime spells them.
#include "base/text.h"
#include "tables/archs.h"
#include "tables/tables.h"

// One product reports different brands under different drivers, so each row lists them all.
#define DATA_CENTRE "tesla nvidia"
#define WORKSTATION "quadro quadrortx nvidia nvidiartx"
#define GEFORCE "geforce geforcertx"
#define TITAN "titan titanrtx"

// The first row that matches wins. NVIDIA allows cuda-compat on some workstation cards only.
static const struct {
    const char *glob;
    Brands brands;
} rows[] = {
    {"*TITAN*", {TITAN " geforce", false, true}},
    {"*Quadro*", {WORKSTATION, true, true}},
    {"*@(GeForce|GTX|RTX?([ _-])[2-5]0[5-9]0)*", {GEFORCE, false, true}},
    {"*RTX*", {WORKSTATION, true, true}},
    {"?(*[ _-])@(Tesla|K80|P4|P40|[PV]100|T4|A2|A[134]0|A16|A[18]00|L4|L[24]0|?(G)H[128]00|H20|"
     "?(G)B[123]00)?([GS])?([ _-]*)",
     {DATA_CENTRE, true, false}},
};

Brands brands_of(const Gpu *gpu)
{
    const char *const names[] = {gpu->name, gpu->product};
    EACH_ROW (name, names)
        EACH_ROW (row, rows)
            if (*name && glob_matches(row->glob, *name))
                return row->brands;
    if (arch_info(gpu->arch) && arch_info(gpu->arch)->data_centre_only)
        return (Brands){DATA_CENTRE, true, false};
    return (Brands){DATA_CENTRE " " WORKSTATION " " GEFORCE " " TITAN, true, true};
}
