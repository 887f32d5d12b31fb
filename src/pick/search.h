// The search for the newest stack that runs. Offline its candidates are the known releases, and
// with --download those of the index.
#pragma once

#include "locks/selection.h"
#include "model/pick.h"
#include "world/predict.h"

enum { PICK_MAX_RESOLUTIONS = 60, PICK_MAX_DOWNLOAD_GIB = 16 };

typedef struct {
    Arena *arena;
    KnownFacts *known;
    ScanOptions scan;
    Lock lock;     // what is asked for
    Strings typed; // the names that were typed, and so must be picked
    const Machines *machines;
    PythonPlatform platform;
    bool may_download, fails_on_jit;
    Picking *picking;

    Map resolutions; // locks, by their bounds
    uint64_t downloaded;
    bool is_out_of_budget;
    Picks undecided; // the releases whose wheels are being read
} Search;

// attempt.c

typedef enum {
    DEPTH_DECLARED, // by versions and declared builds alone
    DEPTH_SUSPECTS, // by known facts, and the wheels of the requested and the suspected packages
    DEPTH_WHOLE,
} Depth;

// The worst finding on any machine.
typedef struct {
    Verdict verdict;
    const char *reason; // NULL if nothing speaks against the stack
    const char *blamed; // the package whose file is at fault; may be NULL
    const char *cause;  // a key, shared by objections that differ only in versions
} Objection;

// One stack, and what speaks against it.
typedef struct {
    bool has_solution;
    Picks picks; // the requested packages, and then those that may use a GPU
    Objection objection;
    // The packages of which an older release might end the objection. The first `chain_length` are
    // the package at fault and those that bring it in, leaving out any that another package pins.
    Strings suspects;
    size_t chain_length;
    Strings notes;
} Attempt;

// `bounds` are constraints, such as "torch<=2.10.0". At DEPTH_SUSPECTS, `suspect` is read too.
const Error *attempt_stack(Search *search, const Strings *bounds, Depth depth, const char *suspect,
                           Attempt *attempt);
// Judges one release by itself, by its version and what its publisher declares. Nothing is
// resolved.
const Error *screen_release(const Search *search, const char *name, const char *version,
                            Attempt *attempt);
// NULL if there is none.
const Pick *pick_named(const Picks *picks, const char *name);

// search.c

// Sets the picks if a stack within `bounds` runs, and lists what was passed over.
const Error *search_stack(Search *search, const Strings *bounds);
void pass_over(Search *search, const Attempt *attempt);

// backend.c

// The same among the builds of PyTorch's index. `backend` is "auto", or a variant such as "cu126".
const Error *search_torch_builds(Search *search, const char *backend);
// Notes a newer build of torch than the one picked, if PyTorch's index has one for the machines.
const Error *mention_newer_build(Search *search);
