// How a package was built: what a stamp records, and what is said about it.
#pragma once

#include "model/install.h"
#include "model/target.h"

// Raise it only for a change that an older reader would misread. New keys need none.
enum { STAMP_SCHEMA = 1 };

// The extra fact that marks a build for AMD's GPUs, under TensorFlow's name for it.
#define ROCM_BUILD_KEY "is_rocm_build"

typedef enum { TRUTH_UNKNOWN, TRUTH_NO, TRUTH_YES } Truth;

typedef struct {
    const char *key, *value;
} Extra;

typedef struct {
    const char *name, *version, *commit; // each may be NULL
    Truth is_tagged, dirty;
    Version components[COMPONENT_COUNT]; // not known: not used
    Targets targets;
    Version min_driver;
    VEC(Extra) extra; // sorted by key
} Build;

// "1.2.0rc1" is 1, 2, 0 and "rc1".
typedef struct {
    Version numbers;
    const char *suffix;
} VersionParts;

// A build as one file describes it.
typedef struct {
    Build build;
    const char *source;
    bool is_stamp;                      // gpuvet's stamp, and not a framework's own record
    bool is_framework_record;           // it lies where a framework keeps its record
    bool is_silent[COMPONENT_COUNT];    // this kind of record cannot say whether it was used
    bool lacks_targets, has_only_archs; // `has_only_archs`: its targets have no suffixes and no PTX
    Strings from_binaries;              // the facts that were filled in from the binaries
} Description;

typedef struct {
    const char *fact, *claimed, *found; // the last two are NULL for "none"
    const char *message;
} Difference;

typedef VEC(Difference) Differences;

// The answer of `show`.
typedef struct {
    Description description;
    bool is_verified;
    Differences differences;
    Strings undecided; // the files that could not be read, each with why
} Showing;

typedef struct {
    const char *path;
    bool is_changed;
    const Build *build; // set only among several wheels
} Output;

typedef VEC(Output) Outputs;

// The answer of `stamp`.
typedef struct {
    Build build; // of several wheels, the first
    Outputs outputs;
    Strings warnings;
} Stamping;

// CUDA, cuDNN, NCCL and TensorRT, which every format names even when they are absent.
enum { MAIN_COMPONENT_COUNT = 4 };
extern const Component main_components[MAIN_COMPONENT_COUNT];
bool is_main_component(Component component);

Truth truth_of(bool value);
// NULL if there is none.
const char *build_extra(const Build *build, const char *key);
bool is_rocm_build(const Build *build);
// Adds or replaces.
void build_set_extra(Arena *arena, Build *build, const char *key, const char *value);
// `version` may be NULL.
VersionParts version_parts(const char *version);
// Reads "9.1.0", or the 90100 that the component's header defines. Not known for other text.
Version component_version_parse(Component component, const char *text);
Strings target_names(Arena *arena, const Targets *targets);
// Reads "sm_90a", "compute_120" or "gfx90a:xnack-".
bool target_parse(const char *text, Target *target);
