// Applies every rule to an input, and comes to a verdict.
#pragma once

#include "model/archive_info.h"
#include "model/comparison.h"
#include "model/inspection.h"
#include "model/kernels.h"
#include "model/machine.h"
#include "model/stack_check.h"
#include "rules/context.h"
#include "rules/waivers.h"

typedef struct {
    const KernelLookup *facts;
    bool strict;
    bool brief; // only verdicts and floors are wanted
    Waivers waivers;
    ContainerRuntime runtime;
} Policy;

Judgement judge(Arena *arena, const Policy *policy, const Inventory *inventory,
                const Machine *machine, const Gpu *gpu);
// Adds a judgement for each of the machine's GPUs that the input would use.
void judge_on_machine(Arena *arena, const Policy *policy, const Inventory *inventory,
                      const Machine *machine, Judgements *judgements);

// survey.c

Inspection survey(Arena *arena, const KernelLookup *facts, const Inventory *inventory);
// Where a finding says that there is no GPU to judge, adds the GPUs that the input would run on.
// Each input is surveyed once, however many machines lack a GPU.
void add_coverage(Arena *arena, const KernelLookup *facts, const Judgements *judgements);

// driver_trial.c

// Judges again with the driver that the fixes name, and raises that driver until it ends every
// fault that a driver can end. An old driver can hide a second fault that needs a still newer one.
void complete_driver_advice(Arena *arena, const Policy *policy, Judgement *judgement);

// compat_on_path.c

// Whether forward compatibility is sure to work on the machine, with a package that serves its
// branch.
bool machine_takes_compat(const Machine *machine, const Gpu *gpu);
// Gives the machine the CUDA level of `compat`, if `compat` is sure to load there. Otherwise it is
// ignored, since it was found on this process's search path and the machine may be another.
void apply_compat(const CompatDriver *compat, Machine *machine);

// machine_state.c: the rules about a machine itself, whatever runs on it: no-gpu, driver-stub and
// driver-mismatch.

typedef struct {
    Rule rule;
    Verdict effect;
    const char *message; // NULL: there is no fault
    const char *symptom; // NULL: the rule's own
    const char *fix;
    const Fix *steps; // replaces `fix` when `gpuvet fix` can carry the steps out
} MachineFault;

// Why CUDA cannot be used on a group of machines (see group_machines()).
MachineFault machine_fault(Arena *arena, const MachineGroup *group);

// Reports the machine's fault, or that the context's GPU has no known arch. When gpu.arch is 0, no
// rule about device code or drivers can be applied.
void judge_machine_state(const RuleContext *context, const MachineGroup *group,
                         const Inventory *inventory, Outcome *outcome);

// stack.c: whether a library goes with a given CUDA and cuDNN.

StackCheck judge_stack(Arena *arena, const char *input, const CudaDependencies *dependencies,
                       Stack stack, const Waivers *waivers);
// Each input's result on a machine also takes what was found here.
void add_stack_findings(Arena *arena, const StackChecks *checks, Judgements *judgements);

// compare.c: compares two builds, on some machines or on every known GPU.

typedef struct {
    Policy policy;
    MachineGroups machines; // empty: every known GPU, with the driver and glibc of `otherwise`
    Machine otherwise;
    bool fails_on_jit; // having to compile PTX where there was machine code is a loss
} Scope;

Comparison compare_builds(Arena *arena, const Scope *scope, const Inventory *old,
                          const Inventory *new);
