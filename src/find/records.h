// What kind of install a prefix is, and what its package records say.
#pragma once

#include "find/finder.h"

typedef struct {
    const char *name; // in lower case, with "_" for "-", and without its "_cu12"
    Version version;
    Version cuda; // from that suffix
} Record;

typedef struct {
    const char *source, *home;
    VEC(Record) records;
} Origin;

const Origin *origin_of(Finder *finder, const char *prefix);
// The record of a component with that major, which may be not known. NULL if there is none, or if
// several disagree: packages that overwrite each other leave only the file to say which won.
const Record *origin_record(const Origin *origin, Component component, Version major);
