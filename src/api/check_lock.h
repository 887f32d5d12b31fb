// The part of `check` that is for locks.
#pragma once

#include "api/call.h"
#include "locks/selection.h"
#include "world/predict.h"

typedef struct {
    PythonPlatform python; // may be not known
    bool may_download;
} LockOptions;

typedef VEC(Lock) Locks;

// Gives one lock for each path, of the kind LOCK_NONE if the path is no lock. All operands that are
// requirements together become one path and one lock.
const Error *read_locks(Arena *arena, const gpuvet_check_options *options, const Host *host,
                        Strings *paths, Locks *locks);
// A CPU that is not given is taken to be x86-64, unless the GPU comes only with Arm.
Cpu machine_cpu(const Machine *machine);
// For the machines that have this CPU, with the oldest glibc among them.
PythonPlatform platform_for(PythonPlatform python, const Machines *machines, Cpu cpu);
// GPUs that were only named may need different CPUs, as an A100 and a GH200 do.
Machines split_by_cpu(Arena *arena, const Machines *machines);
// "3.12", "3.13t" or "python3.12". NULL leaves it not known.
const Error *read_python(Arena *arena, const char *text, PythonPlatform *python);
// Adds the machines that a pasted collect_env describes. Other locks add none.
const Error *add_reported_machines(Arena *arena, const Lock *lock, Machines *machines);
// For the machines that have this CPU.
const Error *predict_lock(Arena *arena, const ScanOptions *scan, const LockOptions *options,
                          const Lock *lock, const Machines *machines, Cpu cpu,
                          Inventory *inventory);
