// Which piece of a container the driver takes for a GPU.
#pragma once

#include "rules/context.h"

// The piece of a container that a GPU's driver or runtime would take.
typedef struct {
    Answer fits;
    const CodeForm *form; // NULL if nothing fits
} Choice;

// What decides which code fits a GPU.
typedef struct {
    const ArchInfo *arch;
    Version driver_level;
    JitMode jit;
    Target amd; // set for an AMD GPU, and then the other fields are unused
} GpuTarget;

GpuTarget gpu_target_of(const RuleContext *context);
// `toolkit` built the code, and may be unknown.
Answer target_fits(Target target, Version toolkit, GpuTarget gpu_target);
Choice choose_form(const CodeSet *set, GpuTarget gpu_target);
// Whether the target could fit only because a Jetson accepts other GPUs' cubins from some CUDA
// level on.
bool is_borrowed_cubin(Target target, const ArchInfo *gpu);

// amd_fit.c

// The GPU, with each unknown mode set to its processor's default.
Target amd_usual_target(Target gpu);
// Whether the code is for that processor, whatever the modes.
Answer amd_processor_fits(Target code, Arch gpu);
Choice amd_choose_form(const CodeSet *set, Target gpu);
