
#include "base/safe_fnmatch.h"
#include "tables/products.h"

// Matched as NVIDIA's are. A letter that is joined to the number often means another chip, so the
// RX 6800M is no RX 6800. Sources: docs/amd.md.
static const ProductRow products[] = {
    {ARCH_AMBIGUOUS, "Radeon Vega,Radeon 610M,Radeon 740M,Radeon 840M", 0},
    {GFX(8, 0, 3), "MI6,MI8,RX 470,RX 480,RX 570,RX 580,RX 590", 0},
    {GFX(9, 0, 0), "MI25,RX Vega 56,RX Vega 64", 0},
    {GFX(9, 0, 6), "MI50,MI60,Radeon VII", 0},
    {GFX(9, 0, 8), "MI100", 0},
    {GFX(9, 0, 0xa), "MI200,MI210,MI250,MI250X", 0},
    {GFX(9, 0, 0xc), "Renoir,Cezanne", 0},
    {GFX(9, 4, 2), "MI300,MI300A,MI300X,MI308X,MI325,MI325X", 0},
    {GFX(9, 5, 0), "MI350,MI350X,MI355,MI355X", 0},
    {GFX(10, 1, 0), "RX 5600,RX 5600 XT,RX 5700,RX 5700 XT,W5700", 0},
    {GFX(10, 1, 1), "V520", 0},
    {GFX(10, 1, 2), "RX 5500,RX 5500 XT,W5500", 0},
    {GFX(10, 3, 0), "RX 6800,RX 6800 XT,RX 6900 XT,RX 6950 XT,W6800,V620", 0},
    {GFX(10, 3, 1), "RX 6700,RX 6700 XT,RX 6750 XT,RX 6750 GRE,RX 6700M,RX 6800M", 0},
    {GFX(10, 3, 2), "RX 6600,RX 6600 XT,RX 6650 XT,RX 6600M,RX 6700S,RX 6800S,W6600", 0},
    {GFX(10, 3, 3), "Van Gogh", 0},
    {GFX(10, 3, 4), "RX 6400,RX 6500 XT", 0},
    {GFX(10, 3, 5), "Radeon 660M,Radeon 680M", 0},
    {GFX(10, 3, 6), "Raphael", 0},
    {GFX(11, 0, 0), "RX 7900,RX 7900 XTX,RX 7900 XT,RX 7900 GRE,RX 7900M,W7800,W7900", 0},
    {GFX(11, 0, 1), "RX 7700,RX 7700 XT,RX 7800 XT,W7700,V710", 0},
    {GFX(11, 0, 2), "RX 7600,RX 7600 XT,RX 7600S,RX 7700S,W7500,W7600", 0},
    {GFX(11, 0, 3), "Radeon 760M,Radeon 780M", 0},
    {GFX(11, 5, 0), "Radeon 880M,Radeon 890M,Strix Point", 0},
    {GFX(11, 5, 1), "Radeon 8050S,Radeon 8060S,Strix Halo", 0},
    {GFX(11, 5, 2), "Radeon 860M,Krackan", 0},
    {GFX(11, 5, 3), "Radeon 820M", 0},
    {GFX(12, 0, 0), "RX 9060,RX 9060 XT", 0},
    {GFX(12, 0, 1), "RX 9070,RX 9070 XT,RX 9070 GRE,R9700", 0},
    {GFX(12, 5, 0), "MI450,MI455X", 0},
};

ProductRows amd_product_rows(void)
{
    return (ProductRows){products, COUNT(products), 0};
}

const char *amd_product_of_pci_device(uint64_t device)
{
    static const struct {
        unsigned device;
        const char *name;
    } rows[] = {{0x738C, "MI100"}, {0x7408, "MI250X"}, {0x740C, "MI250X / MI250"},
                {0x740F, "MI210"}, {0x74A0, "MI300A"}, {0x74A1, "MI300X"},
                {0x74A5, "MI325X"}};
    EACH_ROW (row, rows)
        if (row->device == device)
            return row->name;
    return NULL;
}

bool is_amd_noise_word(const char *word)
{
    static const char *words[] = {"amd", "radeon", "instinct", "rx",    "pro",
                                  "ai",  "tm",     "graphics", "series"};
    return strings_contain(&(Strings){words, COUNT(words), 0}, word);
}

bool is_amd_name(const char *name)
{
    return safe_fnmatch("@(amd|radeon|instinct|gfx|ryzen|navi|mi?([-_ ])[0-9]|rx[-_ 0-9])*", name,
                        FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}
