// What the rules conclude.
#pragma once

#include "model/fix.h"
#include "model/inventory.h"
#include "model/machine.h"

// From best to worst.
typedef enum {
    VERDICT_RUNS,
    VERDICT_JIT,
    VERDICT_UNKNOWN,
    VERDICT_CPU_ONLY,
    VERDICT_PARTIAL,
    VERDICT_FAILS,
} Verdict;

typedef enum { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

// Described in tables/rule_texts.c.
typedef enum {
    RULE_NO_KERNEL_IMAGE,
    RULE_KERNELS_MISSING,
    RULE_NEEDS_JIT,
    RULE_NO_GPU_CODE,
    RULE_LIBRARY_DROPPED_GPU,
    RULE_NO_GPU,
    RULE_DRIVER_TOO_OLD,
    RULE_DRIVER_LACKS_GPU,
    RULE_PTX_TOO_NEW,
    RULE_COMPRESSION_TOO_NEW,
    RULE_DRIVER_SYMBOL_MISSING,
    RULE_DRIVER_STUB,
    RULE_DRIVER_MISMATCH,
    RULE_STATIC_PROGRAM,
    RULE_LIBRARY_MISSING,
    RULE_SYMBOL_MISSING,
    RULE_SYMBOL_VERSION_MISSING,
    RULE_WRONG_CPU,
    RULE_EXECUTABLE_STACK,
    RULE_FILE_DAMAGED,
    RULE_CUDNN_TOO_OLD,
    RULE_CUDNN_MIXED,
    RULE_LIBRARY_MIXED,
    RULE_PACKAGE_OVERLAP,
    RULE_IMAGE_REQUIREMENT,
    RULE_PACKAGE_MISMATCH,
    RULE_LIBRARY_TOO_OLD,
    RULE_NO_VARIANT,
    RULE_KNOWN_FAILURE,
    RULE_WHEEL_UNKNOWN,
    RULE_MODULE_MISSING,
    RULE_NAME_MISSING,
    RULE_IMPORT_RAISES,
    RULE_PYTHON_UNREAD,
    RULE_COMPILER_MISSING,
    RULE_COMPILER_LACKS_GPU,
    RULE_COMPILER_MISMATCH,
    RULE_COMPILER_UNREAD,
    RULE_NOT_BUILT,
    RULE_PROGRAM_FAILED,
    RULE_CRASH,
    RULE_BUILD_FAILED,
    RULE_NOT_TRACED,
    RULE_COUNT,
} Rule;

typedef struct {
    const char *label, *text;
} Evidence;

typedef struct {
    Rule rule;
    Severity severity;
    Verdict effect;
    // Findings of one rule with the same cause are merged. NULL: it stands alone.
    const char *cause;
    size_t weight;            // of merged findings, the heaviest gives the message
    Strings files;            // the first is the one that the message speaks of
    const char *path;         // of that first file
    const Package *package;   // that owns the first file
    const Package *found_for; // whose verdict the finding counts towards; a waiver may name it
    Strings other_packages;   // of the findings that were merged into it
    const char *message, *symptom;
    const Fix *fix; // may be NULL
    VEC(Evidence) evidence;
    Strings kernels;                 // some of those that are lost
    const ImportFault *import_fault; // names both packages of a clash; NULL for other rules
    bool no_known_driver_helps;
    bool is_about_vendor; // the software is not known to be for this vendor's GPUs at all
    bool lacks_gpu;   // the machine has no GPU, so the finding lists the GPUs that the input covers
    bool is_unread;   // about something that was not read, so no waiver makes it a pass
    bool is_failure;  // the cause of a command's failure
    bool is_observed; // a run showed it, and not only the files
    bool ignored;
} Finding;

typedef VEC(Finding) Findings;

// A lowest version, and what sets it.
typedef struct {
    Version version;
    const char *file; // NULL if it is the GPU
    const char *reason;
} Floor;

typedef struct {
    const Package *package;
    Verdict verdict;
    bool is_dependency; // its verdict is left out of the judgement's
} PackageVerdict;

typedef VEC(PackageVerdict) PackageVerdicts;

// One input, on one GPU of one machine.
typedef struct {
    const Inventory *inventory;
    const Machine *machine;
    Gpu gpu;
    Driver driver;
    Verdict verdict;
    Floor min_driver; // not known when no driver would help
    PackageVerdicts packages;
    Findings findings;
    const Gpu *place; // the machine's own GPU, before an image's settings change `gpu`
} Judgement;

typedef VEC(Judgement) Judgements;

const char *verdict_name(Verdict verdict);
const char *severity_name(Severity severity);
// Whether a package has a fault that the judgement's verdict leaves out.
bool package_is_uncounted(const Judgement *judgement, const PackageVerdict *line);
Verdict worst_verdict(const Judgements *judgements);
// Makes `floor` the higher of the two.
void floor_raise(Floor *floor, Floor other);
