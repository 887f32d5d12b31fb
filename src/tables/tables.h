// The smaller tables.
#pragma once

#include "base/answer.h"
#include "base/version.h"
#include "model/finding.h"
#include "model/fix_plan.h"
#include "model/machine.h"

// brands.c: the brands that the driver reports, as NVIDIA's container runtime spells them.

typedef struct {
    const char *names; // all that the GPU may report, separated by spaces
    bool may_take_compat, may_refuse_compat;
} Brands;

Brands brands_of(const Gpu *gpu);

// compat_packages.c: NVIDIA's cuda-compat packages, each of which puts a newer libcuda over certain
// kernel modules.

typedef struct {
    Version cuda, libcuda;
    unsigned branches[8]; // of the kernel modules that it serves; ends with 0
} CompatPackage;

// The newest that serves `branch`, and whose libcuda is of a branch from `lowest` to `highest`.
// `highest` may be 0. NULL if none is known.
const CompatPackage *compat_package_for(unsigned branch, Version lowest, unsigned highest);

// driver_symbols.c: the CUDA level at which each function of libcuda arrived.

// Not known for a function that every driver in the tables has, and for any other name.
Version driver_symbol_level(const char *symbol);

// sonames.c: the sonames of NVIDIA's libraries in each CUDA major.

// "libcufft" and 12 give "libcufft.so.11". NULL if that is not known.
const char *soname_for_cuda(Arena *arena, const char *stem, Version cuda);

typedef struct {
    unsigned first, last; // 0: none that the table knows
} MajorRange;

// The majors that have had "libcusparse" with the number 12. None if all have, as that says
// nothing.
MajorRange majors_with_soname(const char *stem, unsigned number);

// host_compilers.c: the host compilers that each nvcc accepts.

// The highest major versions. 0 where it is not known.
typedef struct {
    unsigned gcc, clang;
} HostCompilerLimits;

HostCompilerLimits host_compiler_limits(Version nvcc);
// Whether it takes its host compiler from NVCC_CCBIN.
bool nvcc_reads_ccbin_variable(Version nvcc);

// amd_settings.c: the variables that change what the HSA runtime takes a GPU to be.

#define OVERRIDE_VARIABLE "HSA_OVERRIDE_GFX_VERSION"
#define XNACK_VARIABLE "HSA_XNACK"

// The values of the two, each NULL if it is not set. False if the runtime would refuse the first.
bool amd_settings_apply(const char *override, const char *xnack, Gpu *gpu);
// "HSA_OVERRIDE_GFX_VERSION=9.0.10"
const char *override_setting(Arena *arena, Arch arch);

// dropped_names.c: names that a module has dropped, where its source cannot show it.

// `release` is that of the module's package, or of Python for a standard module.
bool has_dropped_name(const char *module, Version release, const char *name);

// standard_modules.c: the top-level modules of Python's standard library on Linux, by release.

// `minor` is 12 for Python 3.12, or 0 if the release is not known.
Answer is_standard_module(const char *name, unsigned minor);

// rule_texts.c: what each rule means, and the run-time errors that it predicts.

typedef struct {
    const char *id, *family;
    const char *summary, *detail;
    const char *symptom, *fix; // for a finding that has nothing more exact to say
    const char *amd_symptom;   // NULL if it is the same on an AMD GPU
} RuleText;

typedef VEC(const RuleText *) RuleTexts;

const RuleText *rule_text(Rule rule);
// In any letter case, and with `_` for `-`.
bool rule_from_id(Arena *arena, const char *id, Rule *rule);

// plan_commands.c: the installers' commands that carry a recipe out. Reports print them, and
// `gpuvet fix` runs them.

typedef enum { TOOL_PIP, TOOL_UV_PIP, TOOL_CONDA, TOOL_UV, TOOL_POETRY, TOOL_PIXI } PackageTool;

typedef struct {
    PackageTool tool;
    Strings words; // that follow the tool's name
    bool installs; // otherwise it removes
} PlanCommand;

typedef VEC(PlanCommand) PlanCommands;

// Removals come first, since removing a package deletes the files that it shares with another.
// With a NULL `project`, the commands are for a copy, where conda stands in for pixi.
PlanCommands plan_commands(Arena *arena, const Recipe *recipe, const ManagedProject *project);
// As a user types it: "uv pip".
const char *package_tool_name(PackageTool tool);
