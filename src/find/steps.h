// The steps of one search, in their order.
#pragma once

#include "find/finder.h"
#include "find/request.h"
#include "model/install.h"

// Sets of components.

typedef uint32_t ComponentSet; // a bit for each

enum { EVERYTHING = (1U << COMPONENT_COUNT) - 1 };

static inline ComponentSet only(Component component)
{
    return 1U << component;
}

// places.c: where to look, in the order that decides. docs/find.md spells it out.

typedef struct {
    const char *prefix;      // a real path
    const char *only_folder; // of libraries, if that was named rather than the whole prefix
    const char *found_by;
    ComponentSet components;
    size_t rank; // shared by the places from one glob or one environment
    bool is_preferred, is_explicit;
} Place;

typedef VEC(Place) Places;

Places list_places(Finder *finder);

// records.c: what kind of install a prefix is, and what its package records say.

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
// The record of a component with that major, which may be not known. NULL if there is none or
// several disagree, since with packages that overwrite each other only the file shows which won.
const Record *origin_record(const Origin *origin, Component component, Version major);

// copies.c: lists the copies of the components that each place holds.

enum { MAX_COPIES = 128 }; // of each component

// Adds them to the discovery, in the order of the places.
void gather_copies(Finder *finder, const Places *places, ComponentSet wanted);

// choose.c: chooses the winners among the copies, and says why each other copy lost. Does no I/O.

// Sorts the copies, and fills in the winners, reasons, misses and conflicts.
void choose_winners(Arena *arena, const FindRequest *request, Discovery *discovery);
