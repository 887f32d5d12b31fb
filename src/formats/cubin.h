// Cubins: ELF files of GPU machine code, for machine 190. EI_ABIVERSION selects the layout:
//
//               7                          8
//   Written by  CUDA 12.9 and older,       CUDA 12.8 and 12.9 from sm_100,
//               up to sm_90                and CUDA 13
//   Arch        low byte of e_flags        second byte of e_flags
//   `a` target  flag 0x800                 flag 0x8, or attribute 9 in .nv.compat
//   `f` target                             only in the options in .note.nv.tkinfo
//   Toolkit     e_version                  the banner in that note
//
// Kernels are the defined functions in .symtab that have bit 0x10 in st_other. Only a kernel has a
// section .nv.shared.NAME, which held for all 1,693 cubins of vllm 0.35, cuBLAS, cuRAND, NVSHMEM
// and the device runtime.
#pragma once

#include "formats/elf.h"
#include "model/code.h"

typedef struct {
    Elf elf;
    Target target;
    Version toolkit;
} Cubin;

bool is_cubin(Source source);
// Reads the cubin at the start of `source`; `elf.extent` tells where it ends.
const Error *cubin_open(Arena *arena, Source source, Cubin *cubin);
// Mangled.
Strings cubin_kernel_names(Arena *arena, const Cubin *cubin);
