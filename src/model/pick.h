// The releases that `pick` chose, and those that it passed over.
#pragma once

#include "model/finding.h"

typedef struct {
    const char *name, *version;
    bool is_requested;
    bool needs_pin; // although it was not requested: an installer might take another release
    bool is_unread; // built from source, or known only by what its publisher declares
    Strings extras;
    const char *held_for; // what speaks against its next release, if it was lowered; may be NULL
} Pick;

typedef VEC(Pick) Picks;

typedef struct {
    Picks releases; // of the requested packages
    Verdict verdict;
    const char *reason;
    const char *cause; // the same for releases that fail for one reason
} SkippedRelease;

typedef struct {
    Picks picks; // empty if no release runs
    Verdict verdict;
    VEC(SkippedRelease) passed_over; // newest first
    Strings index_options;           // lines such as "--extra-index-url URL", without credentials
    const char *platform, *catalogue_date;
    bool is_interrupted;
    Strings notes;
} Picking;
