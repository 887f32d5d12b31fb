#include "tables/amd_archs.h"

#define GFX9 GFX(9, GFX_ANY, GFX_ANY)
#define GFX9_4 GFX(9, 4, GFX_ANY)
#define GFX10_1 GFX(10, 1, GFX_ANY)
#define GFX10_3 GFX(10, 3, GFX_ANY)
#define GFX11 GFX(11, GFX_ANY, GFX_ANY)
#define GFX11_7 GFX(11, 7, GFX_ANY)
#define GFX12 GFX(12, GFX_ANY, GFX_ANY)
#define GFX12_5 GFX(12, 5, GFX_ANY)
#define GFX13 GFX(13, GFX_ANY, GFX_ANY)

#define NO_MODES false, false
#define XNACK true, false
#define BOTH_MODES true, true

// Sources: docs/evidence.md.
static const AmdArch archs[] = {
    {GFX(6, 0, 0), 0x20, 0, NO_MODES, {0}, NULL, NULL},
    {GFX(6, 0, 1), 0x21, 0, NO_MODES, {0}, NULL, NULL},
    {GFX(6, 0, 2), 0x3A, 0, NO_MODES, {0}, NULL, NULL},
    {GFX(7, 0, 0), 0x22, 0, NO_MODES, {0}, NULL, NULL},
    {GFX(7, 0, 1), 0x23, 0, NO_MODES, {0}, NULL, NULL},
    {GFX(7, 0, 2), 0x24, 0, NO_MODES, {0}, NULL, NULL},
    {GFX(7, 0, 3), 0x25, 0, NO_MODES, {0}, NULL, NULL},
    {GFX(7, 0, 4), 0x26, 0, NO_MODES, {0}, NULL, NULL},
    {GFX(7, 0, 5), 0x3B, 0, NO_MODES, {0}, NULL, NULL},
    {GFX(8, 0, 1), 0x28, 0, XNACK, {0}, NULL, NULL},
    {GFX(8, 0, 2), 0x29, 0, NO_MODES, {0}, NULL, NULL},
    {GFX(8, 0, 3), 0x2A, 0, NO_MODES, {0}, "GCN 4", "RX 580, MI8"},
    {GFX(8, 0, 5), 0x3C, 0, NO_MODES, {0}, NULL, NULL},
    {GFX(8, 1, 0), 0x2B, 0, XNACK, {0}, NULL, NULL},
    {GFX(9, 0, 0), 0x2C, GFX9, XNACK, {MODE_ANY, MODE_OFF}, "GCN 5", "MI25, RX Vega 64"},
    {GFX(9, 0, 2), 0x2D, GFX9, XNACK, {0}, NULL, NULL},
    {GFX(9, 0, 4), 0x2E, GFX9, XNACK, {MODE_ANY, MODE_OFF}, NULL, NULL},
    {GFX(9, 0, 6), 0x2F, GFX9, BOTH_MODES, {MODE_ANY, MODE_OFF}, "GCN 5", "MI50, Radeon VII"},
    {GFX(9, 0, 8), 0x30, 0, BOTH_MODES, {MODE_ANY, MODE_OFF}, "CDNA", "MI100"},
    {GFX(9, 0, 9), 0x31, GFX9, XNACK, {0}, NULL, NULL},
    {GFX(9, 0, 0xa), 0x3F, 0, BOTH_MODES, {MODE_ON, MODE_OFF}, "CDNA 2", "MI210, MI250X"},
    {GFX(9, 0, 0xc), 0x32, GFX9, XNACK, {0}, "GCN 5", "Renoir, Cezanne"},
    {GFX(9, 4, 0), 0x40, GFX9_4, BOTH_MODES, {MODE_ON, MODE_OFF}, NULL, NULL},
    {GFX(9, 4, 1), 0x4B, GFX9_4, BOTH_MODES, {MODE_ON, MODE_OFF}, NULL, NULL},
    {GFX(9, 4, 2), 0x4C, GFX9_4, BOTH_MODES, {MODE_ON, MODE_OFF}, "CDNA 3", "MI300X, MI325X"},
    {GFX(9, 5, 0), 0x4F, GFX9_4, BOTH_MODES, {MODE_ON, MODE_OFF}, "CDNA 4", "MI350X, MI355X"},
    {GFX(10, 1, 0), 0x33, GFX10_1, XNACK, {MODE_ANY, MODE_OFF}, "RDNA", "RX 5700 XT"},
    {GFX(10, 1, 1), 0x34, GFX10_1, XNACK, {MODE_ANY, MODE_OFF}, "RDNA", "V520"},
    {GFX(10, 1, 2), 0x35, GFX10_1, XNACK, {MODE_ANY, MODE_OFF}, "RDNA", "RX 5500 XT"},
    {GFX(10, 1, 3), 0x42, GFX10_1, XNACK, {0}, NULL, NULL},
    {GFX(10, 3, 0), 0x36, GFX10_3, NO_MODES, {0}, "RDNA 2", "RX 6800, RX 6900 XT"},
    {GFX(10, 3, 1), 0x37, GFX10_3, NO_MODES, {0}, "RDNA 2", "RX 6700 XT"},
    {GFX(10, 3, 2), 0x38, GFX10_3, NO_MODES, {0}, "RDNA 2", "RX 6600"},
    {GFX(10, 3, 3), 0x39, GFX10_3, NO_MODES, {0}, "RDNA 2", "Van Gogh"},
    {GFX(10, 3, 4), 0x3E, GFX10_3, NO_MODES, {0}, "RDNA 2", "RX 6500 XT"},
    {GFX(10, 3, 5), 0x3D, GFX10_3, NO_MODES, {0}, "RDNA 2", "Radeon 680M"},
    {GFX(10, 3, 6), 0x45, GFX10_3, NO_MODES, {0}, "RDNA 2", "Raphael"},
    {GFX(11, 0, 0), 0x41, GFX11, NO_MODES, {0}, "RDNA 3", "RX 7900 XTX, W7900"},
    {GFX(11, 0, 1), 0x46, GFX11, NO_MODES, {0}, "RDNA 3", "RX 7800 XT"},
    {GFX(11, 0, 2), 0x47, GFX11, NO_MODES, {0}, "RDNA 3", "RX 7600"},
    {GFX(11, 0, 3), 0x44, GFX11, NO_MODES, {0}, "RDNA 3", "Radeon 780M"},
    {GFX(11, 5, 0), 0x43, GFX11, NO_MODES, {0}, "RDNA 3.5", "Strix Point"},
    {GFX(11, 5, 1), 0x4A, GFX11, NO_MODES, {0}, "RDNA 3.5", "Strix Halo"},
    {GFX(11, 5, 2), 0x55, GFX11, NO_MODES, {0}, "RDNA 3.5", "Krackan"},
    {GFX(11, 5, 3), 0x58, GFX11, NO_MODES, {0}, "RDNA 3.5", "Radeon 820M"},
    {GFX(11, 5, 4), 0x57, GFX11, NO_MODES, {0}, NULL, NULL},
    {GFX(11, 7, 0), 0x5D, GFX11_7, NO_MODES, {0}, NULL, NULL},
    {GFX(11, 7, 1), 0x5E, GFX11_7, NO_MODES, {0}, NULL, NULL},
    {GFX(11, 7, 2), 0x5C, GFX11_7, NO_MODES, {0}, NULL, NULL},
    {GFX(12, 0, 0), 0x48, GFX12, NO_MODES, {0}, "RDNA 4", "RX 9060 XT"},
    {GFX(12, 0, 1), 0x4E, GFX12, NO_MODES, {0}, "RDNA 4", "RX 9070 XT"},
    {GFX(12, 5, 0), 0x49, GFX12_5, NO_MODES, {0}, "CDNA 5", "MI450, MI455X"},
    {GFX(12, 5, 1), 0x5A, GFX12_5, NO_MODES, {0}, NULL, NULL},
    {GFX(13, 1, 0), 0x50, GFX13, NO_MODES, {0}, NULL, NULL},
};

_Static_assert(COUNT(archs) <= 64, "rules/coverage.c keeps a bit for each");

static const struct {
    Arch arch;
    uint8_t elf_number;
} generics[] = {{GFX9, 0x51},  {GFX9_4, 0x5F},  {GFX10_1, 0x52}, {GFX10_3, 0x53}, {GFX11, 0x54},
                {GFX12, 0x59}, {GFX12_5, 0x5B}, {GFX11_7, 0x62}, {GFX13, 0x63}};

AmdArchs amd_archs(void)
{
    return (AmdArchs){archs, COUNT(archs), 0};
}

const AmdArch *amd_arch(Arch arch)
{
    EACH_ROW (row, archs)
        if (row->arch == arch)
            return row;
    return NULL;
}

Arch amd_arch_of_elf(unsigned number)
{
    EACH_ROW (row, archs)
        if (row->elf_number == number)
            return row->arch;
    EACH_ROW (row, generics)
        if (row->elf_number == number)
            return row->arch;
    return ARCH_AMD;
}

bool amd_arch_may_be_new(Arch arch)
{
    return arch > GFX(11, 5, 0) && arch_major(arch) < 20 && gfx_step(arch) != GFX_ANY;
}

// Within gfx9, only gfx900's instructions are in all the other processors.
bool amd_archs_are_kin(Arch gpu, Arch code)
{
    const AmdArch *own = amd_arch(gpu), *other = amd_arch(code);
    return own && other && own->generic && own->generic == other->generic &&
           (arch_major(code) > 9 || code == GFX(9, 0, 0));
}
