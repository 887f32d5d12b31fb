// What build tools, frameworks and package indexes call the facts of a build.
#pragma once

#include "model/install.h"

// Whose reading of a list of targets applies.
typedef enum {
    DIALECT_ANY,
    DIALECT_PYTORCH,
    DIALECT_CMAKE,
    DIALECT_TENSORFLOW,
    DIALECT_PADDLE,
    DIALECT_NVCC,
    DIALECT_COUNT,
} Dialect;

// In any letter case. DIALECT_COUNT if there is none.
Dialect dialect_named(const char *name);
// The list that "Ampere" stands for, or NULL. The name is in lower case.
const char *generation_list(const char *name, Dialect dialect);
// "native", "all" and their like, which only the toolkit or the machine can expand.
bool is_open_ended_list(const char *name);

// What a framework's record holds, beyond the keys in tables/frameworks.h.
typedef struct {
    const char *module;
    const char *record; // a glob; NULL if the framework's row names it
    const char *version_key, *commit_key, *tagged_key, *nccl_key, *tensorrt_key, *targets_key;
    Dialect dialect;
    const char *extra_keys;
    const char *cuda_folders; // a glob for the folders whose names give the CUDA major
} RecordLayout;

typedef VEC(const RecordLayout) RecordLayouts;

RecordLayouts record_layouts(void);

// The classifiers that PyPI accepts for a build with this CUDA.
Strings cuda_classifiers(Arena *arena, Version cuda);
bool is_cuda_classifier(const char *classifier);
