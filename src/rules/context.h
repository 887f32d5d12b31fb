// What every rule is given, and how it reports.
#pragma once

#include "base/answer.h"
#include "model/finding.h"
#include "model/kernels.h"
#include "rules/waivers.h"
#include "tables/archs.h"

// One GPU with one driver.
typedef struct {
    Arena *arena;
    const KernelLookup *facts;
    bool strict;
    bool brief; // only the verdict is wanted, so kernels need not be named
    Gpu gpu;
    const ArchInfo *arch; // NULL for an AMD GPU, and for one that is newer than the tables
    Driver driver;        // if any is allowed, the newest that supports the GPU
    const Machine *machine;
    const Waivers *waivers; // may be NULL
    bool is_installed; // the input is an environment, an image or a list, and not a build's output
} RuleContext;

// What the rules found for one file, or for several.
typedef struct {
    Findings findings;
    Floor min_driver;
} Outcome;

static inline bool is_amd_context(const RuleContext *context)
{
    return gpu_vendor(&context->gpu) == VENDOR_AMD;
}

void outcome_absorb(Arena *arena, Outcome *whole, const Outcome *part);
// Adds a finding whose severity follows from its effect. `binary` may be NULL.
Finding *report(const RuleContext *context, Outcome *outcome, Rule rule, Verdict effect,
                const Binary *binary, const char *format, ...) PRINTF_LIKE(6, 7);
void add_evidence(const RuleContext *context, Finding *finding, const char *label,
                  const char *text);
// "cuDNN 9.10.2", "torch 2.5.1", or the file's name.
const char *subject_of(const RuleContext *context, const Binary *binary);

// Whether the reader is likely to build the file, so that a fix should give compiler flags.
bool is_readers_own(const RuleContext *context, const Binary *binary);

Answer driver_has_level(const RuleContext *context, Version cuda);
// `effect`, or unknown if the answer that led to it is unsure.
Verdict effect_if_sure(Answer answer, Verdict effect);
