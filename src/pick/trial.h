// Judges one set of releases on some machines, to find whether anything speaks against it.
#pragma once

#include "locks/selection.h"
#include "model/pick.h"
#include "rules/judge.h"
#include "world/predict.h"

typedef struct {
    KnownFacts known;
    ScanOptions scan;
    PythonPlatform python; // only its Python, which may be not known
    bool fails_on_jit;
} Picker;

// What speaks against it on one machine.
typedef struct {
    Verdict verdict;
    const char *reason; // NULL if nothing does
    const char *blamed; // the package that the finding counts for; may be NULL
    const char *cause;  // the same for objections that differ only in versions
} Objection;

// For the machines that have this CPU, with the oldest glibc among them.
PythonPlatform platform_for(PythonPlatform python, const Machines *machines, Cpu cpu);
// One that is not given is taken for x86-64, unless the GPU is built into another.
Cpu machine_cpu(const Machine *machine);

typedef struct {
    Objection *objections; // one for each machine
    Picks picks;           // of use only where there is no objection
    bool has_stand_in;
} Trial;

// For a lock of pins that the catalogue knows. Without `needs_each`, one objection may end it.
const Error *try_lock(Arena *arena, const Picker *picker, const Lock *lock,
                      const PythonPlatform *platform, const Machines *machines, bool needs_each,
                      Trial *trial);
Objection worst_objection(const Objection *objections, size_t count);
// The worst objection of any machine.
const Error *try_on_all(Arena *arena, const Picker *picker, const Selection *selection,
                        const Machines *machines, Objection *worst);
// The requested ones, and then, if `with_others`, those that may use a GPU.
Picks picks_of(Arena *arena, const Picker *picker, const Selection *selection,
               const LockedPackages *requested, bool with_others);
// Whether a rule is about the GPU or the driver, so that another release may help.
bool is_about_gpu_or_driver(Rule rule);
