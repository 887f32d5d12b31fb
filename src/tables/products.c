#include "tables/products.h"

#include "base/text.h"

// A name matches the start of what is typed, and the longest match wins, so endings that keep
// the chip (Ti, SUPER, Laptop GPU, SXM4-80GB) need no rows. Sources: docs/evidence.md.
static const ProductRow products[] = {
    {ARCH_AMBIGUOUS,
     "RTX 2000,RTX 3000,RTX 4000,RTX 5000,RTX 6000,Quadro 2000,Quadro 4000,Quadro 5000,"
     "Quadro 6000,TITAN,TITAN X,GT 630,GT 640,GT 730,GTX 860M,Quadro M620,Quadro M3000M,"
     "Quadro M4000M,Quadro M5000M,910M,DGX-1",
     0},
    {30,
     "K10,K1,K2,K340,K520,GTX 650,GTX 660,GTX 670,GTX 680,GTX 690,GTX 760,GTX 770,GT 650M,"
     "GT 750M,GTX 780M,Quadro K420,Quadro K600,Quadro K2000,Quadro K4000,Quadro K4200,"
     "Quadro K5000",
     0},
    {32, "TK1", 0},
    {35,
     "K20,K20c,K20m,K20X,K20Xm,K40,K40c,K40m,GTX 780,GTX TITAN,GTX TITAN Black,GTX TITAN Z,"
     "GT 710,GT 720,Quadro K5200,Quadro K6000",
     0},
    {37, "K80", 0},
    {50,
     "M10,GTX 745,GTX 750,GTX 850M,GTX 950M,GTX 960M,840M,930M,940M,940MX,MX110,MX130,"
     "Quadro K620,Quadro K1200,Quadro K2200,Quadro M1000M,Quadro M1200,Quadro M2000M",
     0},
    {52,
     "M4,M6,M40,M60,GTX 950,GTX 960,GTX 970,GTX 980,GTX 965M,GTX 970M,GTX 980M,GTX TITAN X,"
     "Quadro M2000,Quadro M2200,Quadro M4000,Quadro M5000,Quadro M6000",
     0},
    {53, "Nano,TX1,Tegra X1", 0},
    {60, "P100,Quadro GP100", 0},
    {61,
     "P4,P6,P40,GT 1010,GT 1030,GTX 1050,GTX 1060,GTX 1070,GTX 1080,TITAN X (Pascal),TITAN "
     "Xp,MX150,"
     "MX230,MX250,MX330,MX350,Quadro P400,Quadro P500,Quadro P520,Quadro P600,Quadro P620,"
     "Quadro P1000,Quadro P2000,Quadro P2200,Quadro P3000,Quadro P3200,Quadro P4000,"
     "Quadro P4200,Quadro P5000,Quadro P5200,Quadro P6000,P102,P104,P106",
     0},
    {62, "TX2,Tegra X2", 0},
    {70,
     "V100,V100S,V100D,V100DX,V100X,PG500-216,PG503-216,TITAN V,Quadro GV100,DGX-1V,DGX-2,Volta",
     0},
    {72, "Xavier,AGX Xavier", 0},
    {75,
     "T4,T4G,GTX 1630,GTX 1650,GTX 1660,RTX 2060,RTX 2070,RTX 2080,TITAN RTX,MX450,MX550,"
     "Quadro RTX 3000,Quadro RTX 4000,Quadro RTX 5000,Quadro RTX 6000,Quadro RTX 8000,"
     "Quadro T1000,Quadro T2000,T400,T500,T550,T600,T1200,T10,T40,CMP 30HX,CMP 40HX,CMP "
     "50HX,Turing",
     0},
    {80, "A100,A100D,A100X,A800,AX800,A30,A30X,PG506-232,PG509-210,CMP 170HX", 0},
    {86,
     "A2,A10,A10G,A10M,A16,A40,RTX 2050,RTX 3050,RTX 3060,RTX 3070,RTX 3080,RTX 3090,MX570,"
     "RTX A400,RTX A500,RTX A1000,RTX A2000,RTX A3000,RTX A4000,RTX A4500,RTX A5000,"
     "RTX A5500,RTX A6000,CMP 70HX,CMP 90HX",
     0},
    {87, "Orin,AGX Orin,Orin Nano", 0},
    {89, "RTX 4090,RTX 4090D,Ada,Lovelace", 0},
    {89,
     "L4,L40,RTX 3050 A,RTX 4050,RTX 4060,RTX 4070,RTX 4080,RTX 500 Ada,RTX 1000 Ada,"
     "RTX 2000 Ada,RTX 2000E Ada,RTX 3000 Ada,RTX 3500 Ada,RTX 4000 Ada,RTX 4000 SFF Ada,"
     "RTX 4500 Ada,RTX 5000 Ada,RTX 5880 Ada,RTX 6000 Ada",
     525},
    {89, "L2,L20,L40S", 535},
    {89, "RTX 4070 SUPER,RTX 4070 Ti SUPER,RTX 4080 SUPER", 550},
    {90, "H100,Hopper", 0},
    {90, "H800", 525},
    {90, "H20,H100 NVL,GH200,Grace Hopper", 535},
    {90, "H200", 550},
    {90, "H200 NVL", 565},
    {100, "B100,B200,GB200", 0},
    {103, "B300,GB300", 0},
    {107, "Rubin", 0},
    {110, "Thor,AGX Thor,T4000,T5000", 0},
    {120,
     "RTX 5060,RTX 5070,RTX 5080,RTX 5090,RTX 5090D,RTX 6000D,RTX PRO 500,"
     "RTX PRO 1000,RTX PRO 2000,RTX PRO 3000,RTX PRO 4000,RTX PRO 4500,RTX PRO 5000,"
     "RTX PRO 6000",
     0},
    {120, "RTX 5050,RTX PRO 6000 Blackwell Server Edition", 575},
    {120, "RTX PRO 4500 Blackwell Server Edition", 595},
    {121, "GB10,DGX Spark,GX10", 0},
};

// What follows a dot (AWS's size) and Azure's "Standard_" are dropped before matching.
static const InstanceRow instances[] = {
    {"aws", "p2", "K80"},
    {"aws", "g3 g3s", "M60"},
    {"aws", "p3 p3dn", "V100"},
    {"aws", "g4dn", "T4"},
    {"aws", "g5g", "T4G"},
    {"aws", "p4d p4de", "A100"},
    {"aws", "g5", "A10G"},
    {"aws", "g6 gr6 g6f gr6f", "L4"},
    {"aws", "g6e", "L40S"},
    {"aws", "p5", "H100"},
    {"aws", "p5e p5en", "H200"},
    {"aws", "p6-b200", "B200"},
    {"aws", "p6e-gb200", "GB200"},
    {"aws", "p6-b300", "B300"},
    {"aws", "p6e-gb300", "GB300"},
    {"aws", "g7e", "RTX PRO 6000 Blackwell Server Edition"},
    {"aws", "g7", "RTX PRO 4500 Blackwell Server Edition"},
    {"aws", "g4ad", "Radeon Pro V520"},
    {"gcp", "n1 n1-*", NULL},
    {"gcp", "a2 a2-*", "A100"},
    {"gcp", "g2 g2-*", "L4"},
    {"gcp", "a3-highgpu* a3-megagpu* a3-edgegpu*", "H100"},
    {"gcp", "a3-ultragpu*", "H200"},
    {"gcp", "a4 a4-highgpu*", "B200"},
    {"gcp", "a4x-highgpu*", "GB200"},
    {"gcp", "a4x-maxgpu*", "GB300"},
    {"gcp", "g4 g4-*", "RTX PRO 6000 Blackwell Server Edition"},
    {"azure", "nc6 nc12 nc24 nc24r", "K80"},
    {"azure", "nv6 nv12 nv24 nvv3 nv*s_v3", "M60"},
    {"azure", "ncv2 nc*s_v2", "P100"},
    {"azure", "nd6s nd12s nd24s nd24rs", "P40"},
    {"azure", "ncv3 nc*s_v3 nd40rs_v2", "V100"},
    {"azure", "nc*_t4_v3", "T4"},
    {"azure", "nd96asr_v4 n*_a100_v4", "A100"},
    {"azure", "nv*_a10_v5", "A10"},
    {"azure", "n*_h100_v5", "H100"},
    {"azure", "nd*_h200_v5", "H200"},
    {"azure", "nd*_gb200_v6", "GB200"},
    {"azure", "nd*_gb300_v6", "GB300"},
    {"azure", "nc*_rtxpro6000bse_v6", "RTX PRO 6000 Blackwell Server Edition"},
    {"azure", "nd*_mi300x_v5", "MI300X"},
    {"azure", "nv*as_v4", "MI25"},
    {"azure", "ng*_v620_v1", "V620"},
    {"azure", "nv*_v710_v5", "V710"},
};

// From pci.ids and the README of open-gpu-kernel-modules 595.45.04.
static const struct {
    unsigned first, last;
    Arch arch;
} pci_ranges[] = {
    {0x15F0, 0x15FF, 60},  {0x1B00, 0x1D7F, 61},  {0x1D80, 0x1DFF, 70},  {0x1E00, 0x1FFF, 75},
    {0x2080, 0x20FF, 80},  {0x2180, 0x21FF, 75},  {0x2200, 0x223F, 86},  {0x2300, 0x23FF, 90},
    {0x2400, 0x25FF, 86},  {0x2680, 0x28FF, 89},  {0x2900, 0x29FF, 100}, {0x2B00, 0x2B00, 110},
    {0x2B80, 0x2DFF, 120}, {0x2E03, 0x2E03, 121}, {0x2E06, 0x2E06, 121}, {0x2E12, 0x2E13, 121},
    {0x2E2A, 0x2E2A, 121}, {0x2F00, 0x2F7F, 120}, {0x3000, 0x30FF, 107}, {0x3180, 0x323F, 103},
};

Arch arch_of_pci_device(unsigned device)
{
    EACH_ROW (range, pci_ranges)
        if (device >= range->first && device <= range->last)
            return range->arch;
    return 0;
}

bool comes_only_with_arm(const char *product, Arch arch)
{
    // Xavier, Orin, Thor and the GB10 have their CPU in the same package.
    return arch == 72 || arch == 87 || arch == 110 || arch == 121 ||
           (product && safe_fnmatch("@(G[HB][23]00|Grace Hopper|T4G)", product, FNM_EXTMATCH) == 0);
}

Arch arch_of_chip(const char *chip)
{
    static const struct {
        const char *glob;
        Arch arch;
    } chips[] = {{"GK10[467]*", 30},  {"GK110*", 35},        {"GK208*", 35},     {"GK210*", 37},
                 {"GM10[78]*", 50},   {"GM20[046]*", 52},    {"GP100*", 60},     {"GP10[2-8]*", 61},
                 {"GV100*", 70},      {"TU1[01][0-9]*", 75}, {"GA100*", 80},     {"GA10[2-7]*", 86},
                 {"AD10[2-7]*", 89},  {"GH100*", 90},        {"GB10[02]*", 100}, {"GB11[02]*", 103},
                 {"GB20[2-7]*", 120}, {"GB20B*", 121}};
    EACH_ROW (row, chips)
        if (safe_fnmatch(row->glob, chip, 0) == 0)
            return row->arch;
    return 0;
}

ProductRows product_rows(void)
{
    return (ProductRows){products, COUNT(products), 0};
}

InstanceRows instance_rows(void)
{
    return (InstanceRows){instances, COUNT(instances), 0};
}
