// The formats that gpuvet reads, and the public functions through which each one is reached.
#pragma once

#include "gpuvet.h"
#include "input.h"

enum { MAX_QUESTIONS = 10 };

typedef gpuvet_error *Question(const Input *input, gpuvet_result **result);

typedef struct {
    const char *name; // also of its function in seeds.py, and of its folder in cases/
    Form form;
    Question *questions[MAX_QUESTIONS + 1];
} Target;

// The last has no name.
extern const Target targets[];

const Target *target_named(const char *name);
// Asks each question, and ends the program if an answer breaks a promise of SECURITY.md.
void target_try(const Target *target, const Input *input);
