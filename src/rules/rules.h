// The rules that judge.c applies, and the steps that several of them share.
#pragma once

#include "base/map.h"
#include "model/lock.h"
#include "rules/context.h"
#include "rules/vendor.h"

// merge.c

// Many entries may load one file. Of the findings with one key, this keeps the most serious.
// `places` starts empty, and belongs to `kept`.
void add_finding_once(Arena *arena, Findings *kept, Map *places, const char *key, Finding finding);
// One finding for each root cause, the worst first.
Findings merge_by_cause(Arena *arena, const Findings *findings);

// entries.c

// Adds the verdict of each package that has an entry point to `packages`.
void judge_entry_points(const RuleContext *context, const Inventory *inventory, Outcome *outcome,
                        PackageVerdicts *packages);

// limits.c

// Lowers the finding's effect to what `need` allows. `feature` names what needs the file, or is
// NULL.
void limit_to_need(Arena *arena, Finding *finding, Need need, const char *feature);
// Makes the finding a warning, for a package that no requested package is sure to load.
void limit_to_dependency(Arena *arena, Finding *finding, const Package *package);
// Makes the finding a note, for a module that its package uses only on the GPUs that it fits.
void limit_to_note(Finding *finding);

// loading.c

// One finding for each root cause among the faults.
void judge_load_faults(const RuleContext *context, const Inventory *inventory,
                       const LoadFaults *faults, Outcome *outcome);
// Compares a file with the CPU and glibc of a machine that states them.
void judge_platform(const RuleContext *context, const Binary *binary, Outcome *outcome);
// For a library that is opened at run time; one that a program links is exempt.
void judge_executable_stack(const RuleContext *context, const Inventory *inventory,
                            const Binary *binary, Outcome *outcome);

// packages.c

// A warning for a loaded file that two packages installed; an error if it is the main file of
// `request` and the other package's copy is there. `request` may be NULL.
void judge_overlap(const RuleContext *context, const Binary *binary, const Request *request,
                   Outcome *outcome);
// If a file behind a missing symbol was overwritten by another package, that is the root cause.
void blame_overlap(const RuleContext *context, Finding *finding, const LoadFault *fault);
// `beside_gpu_package`: something else in the input can use a GPU.
void judge_cpu_framework(const RuleContext *context, const Package *package,
                         bool beside_gpu_package, Outcome *outcome);
// For a CPU-only build: to install the CUDA build that its profile names. May be NULL.
const Fix *gpu_build_fix(Arena *arena, const Package *package);

// imports.c

// `fault` must outlive the finding.
Finding *report_import_fault(const RuleContext *context, const ImportFault *fault,
                             Outcome *outcome);
// Reports each import fault of the inventory, and lowers the verdicts in `packages` accordingly.
void judge_imports(const RuleContext *context, const Inventory *inventory, Outcome *outcome,
                   PackageVerdicts *packages);

// unread.c

// Leaves out the damaged files that something loads, since those are the loader's faults.
void judge_unread_files(const RuleContext *context, const Inventory *inventory, Outcome *outcome);
// Includes those files, for `inspect` and `diff`, which show no faults of the loader.
void list_unread_files(const RuleContext *context, const Inventory *inventory, Outcome *outcome);
// Call this after the waivers. If they waived the damage of every GPU file, it adds a finding and
// returns true.
bool judge_waived_damage(const RuleContext *context, const Inventory *inventory, Outcome *outcome);

// archive_info.c

void judge_archive_info(const RuleContext *context, const Inventory *inventory, Outcome *outcome);

// windows.c

void judge_windows_files(const RuleContext *context, const Inventory *inventory, Outcome *outcome);

// image.c

// The context as seen from inside an image: with the image's own glibc, and with its cuda-compat
// where that is sure to work. For any other input, the context is unchanged.
RuleContext context_inside(const RuleContext *context, const Inventory *inventory);
// `outcome` comes with the findings for the contents. `context` is the machine's own.
void judge_image(const RuleContext *context, ContainerRuntime runtime, const Inventory *inventory,
                 Outcome *outcome, PackageVerdicts *packages);

// image_capabilities.c

// `has_hook` is whether the runtime is the hook. CDI brings every library.
void judge_capabilities(const RuleContext *context, Answer has_hook, const Inventory *inventory,
                        Outcome *outcome);

// image_compat.c

// The driver that the image's contents are judged with.
Driver driver_inside(const RuleContext *context, const CompatDriver *compat);
void judge_compat(const RuleContext *context, const CompatDriver *compat, Outcome *outcome);

// jit_settings.c

// `usual` is the same judgement without CUDA_FORCE_PTX_JIT or CUDA_DISABLE_PTX_JIT. Findings that
// `usual` lacks are blamed on the variable.
void blame_jit_setting(Arena *arena, Judgement *judgement, const Judgement *usual);

// driver_advice.c

// The fix "install driver `needed`, or else `otherwise`". If the GPU cannot have that driver, only
// `otherwise` is offered. `otherwise` may be NULL if `needed` is known and the GPU can have it.
const Fix *driver_fix(const RuleContext *context, Version needed, const Fix *otherwise);

// device_code.c

// Whether a lack of kernels in this file stops the program. `is_entry`: the file itself was
// requested.
bool kernels_decide(const Binary *binary, bool is_entry);
// `driver_starts_it` says that no Driver rule has failed the file. Only then are the driver's
// problems with the chosen code reported.
void judge_device_code(const RuleContext *context, const Binary *binary, bool driver_starts_it,
                       Outcome *outcome);

// candidates.c: each entry point, judged on one GPU as if it were sure to load.

typedef VEC(const Outcome *) Outcomes;

typedef struct {
    const EntryPoint *entry;
    const Request *request; // the entry's
    Outcomes files;         // the entry's own file first; entries share the outcome of a library
    Verdict verdict;
    Floor min_driver;
    VendorMatch match;
    Need need; // on this GPU
} Candidate;

typedef VEC(Candidate *) Candidates;

// Keeps the best variant of each group. Files for the other vendor's GPUs that the input can do
// without are left out, with a note in `outcome`.
Candidates judge_candidates(const RuleContext *context, const Inventory *inventory,
                            Outcome *outcome);

static inline bool is_other_vendors(VendorMatch match)
{
    return match.side >= SIDE_DOUBTED;
}

// declared.c: judges a package that was not read by what its publisher declares. That can prove a
// failure, and never that it runs.

void judge_declared_builds(const RuleContext *context, const Inventory *inventory,
                           Outcome *outcome);
// "CUDA 12.6, sm_50 sm_60"
const char *declared_build_text(Arena *arena, const DeclaredBuild *build);
