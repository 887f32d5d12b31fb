// Which piece of a container the driver takes for a GPU.
#pragma once

#include "rules/context.h"

// The piece of a container that a GPU's driver or runtime would take.
typedef struct {
    Answer fits;
    const CodeForm *form; // NULL if nothing fits
} Choice;

// A GPU, as far as fitting goes.
typedef struct {
    const ArchInfo *arch;
    Version driver_level;
    JitMode jit;
    Target amd; // for an AMD GPU, in place of all the rest
} GpuTarget;

GpuTarget gpu_target_of(const RuleContext *context);
// `toolkit` built the code, and may be unknown.
Answer target_fits(Target target, Version toolkit, GpuTarget gpu_target);
Choice choose_form(const CodeSet *set, GpuTarget gpu_target);
// Whether it fits only because a Jetson takes other GPUs' cubins from some CUDA level on.
bool is_borrowed_cubin(Target target, const ArchInfo *gpu);

// amd_fit.c

// With the modes that are not known taken to be the processor's usual ones, where it has such.
Target amd_usual_target(Target gpu);
// Whether the code is for that processor, whatever the modes.
Answer amd_processor_fits(Target code, Arch gpu);
Choice amd_choose_form(const CodeSet *set, Target gpu);
