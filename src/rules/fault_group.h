// Load faults that have one root cause, and what every finding about them shares.
#pragma once

#include "rules/context.h"

typedef struct {
    const RuleContext *context;
    const Inventory *inventory;
    LoadFaults faults;
    const LoadFault *first;
    Need need; // the highest
    Outcome *outcome;
    const char *cause;
} FaultGroup;

// Starts a finding about `binary`, which may be NULL, with the effect that the need gives it.
Finding *report_group(const FaultGroup *group, Rule rule, const Binary *binary,
                      const char *message);
// Who asked for the library: "torch 2.5.1", a file's name, or "the program".
const char *asker_of(const FaultGroup *group);
// The nearest file, from this one up through its requesters, that is not a vendor's library. May be
// NULL.
const Binary *user_of(const LoadedFile *file);
// Adds evidence on the wrong library that loaded: its path, its package, and why it was found
// first.
void add_culprit(const FaultGroup *group, Finding *finding);
// The change of LD_LIBRARY_PATH that ended every fault of the group in the simulation, or NULL.
const Fix *path_advice(const FaultGroup *group);
Installer installer_for(const FaultGroup *group, const Package *package);
// The fix for a library that is too old. It respects the pins of the installed packages.
const Fix *newer_library_advice(const FaultGroup *group, const Binary *library);

// missing.c

// A key that is equal for missing libraries with one cause.
const char *missing_cause(Arena *arena, const LoadFault *fault);
// Whether an absent library is one that every build of an unread framework has, such as libc10.so.
bool is_in_unread_framework(const Inventory *inventory, const LoadFault *fault);
void report_missing(const FaultGroup *group);
void report_needs_preload(const FaultGroup *group);
