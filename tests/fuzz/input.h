// Lays some bytes out on disk in the forms that the public functions take.
//
// Several files are written as one input, each after a line "==> NAME <==", as `head` prints them.
#pragma once

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "gpuvet.h"

// Checksums would turn nearly every mutation away at the door, so some forms mend them.
typedef enum {
    FORM_FILE,
    FORM_TAR,    // a file, with the checksums of its tar headers mended
    FORM_FOLDER, // several files. "blobs/sha256/X" gets its digest as a name, as does "sha256:X"
    FORM_WHEEL,  // several files, in a zip
} Form;

typedef struct {
    char scratch[PATH_MAX / 2]; // a new folder, which holds the rest
    char path[PATH_MAX];        // the input in its form
    char file[PATH_MAX];        // the bytes as they came
    char output[PATH_MAX];      // free to be written
    char *text;                 // the bytes, with a NUL after them
} Input;

// Under $TMPDIR. Ends the program if it fails.
void input_create(Input *input, Form form, const uint8_t *bytes, size_t size);
void input_load(Input *input, Form form, const char *path);
void input_remove(Input *input);

// record.c. Paths in the record stay under the root.
gpuvet_error *judge_record_file(const char *file, const char *root, gpuvet_result **result);

_Noreturn void give_up(const char *why, const char *detail);
