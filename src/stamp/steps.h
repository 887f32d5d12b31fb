// The steps of `stamp` and `show`.
#pragma once

#include "find/find.h"
#include "io/host.h"
#include "model/build.h"
#include "stamp/traces.h"
#include "tables/build_tools.h"

// settings.c: the facts that a user states: --set, --with and --archs.

typedef struct {
    Build build; // the facts that --set gave
    bool sets_commit, sets_targets, sets_min_driver, sets_component[COMPONENT_COUNT];
    bool has_with, has_archs;
    FindRequest with;
    Targets archs;
} Settings;

// `dialect` may be NULL.
const Error *settings_read(Arena *arena, const Strings *pairs, const Strings *with,
                           const Strings *archs, const char *dialect, Settings *settings);

// git.c: what git says about a checkout.

// Sets the commit, `is_tagged` and `dirty`. They are left alone outside a checkout, or if git
// fails, which adds a warning. With `completes_version`, a tag such as v1.0.0rc1 replaces 1.0.0.
const Error *read_checkout(Arena *arena, const Host *host, const char *folder,
                           bool completes_version, Build *build, Strings *warnings);

// gather.c: settles the facts of a build from all its sources. The user's settings come first, then
// the binaries, then the package's own record, and last what is installed on this machine.

typedef struct {
    const Host *host;
    const char *checkout;   // NULL for the current folder
    bool completes_version; // from the checkout's tag
    Settings settings;
    Traces traces;
    Build record;   // zeroed if the package has none
    Build built_in; // a record in the wheel itself, whose commit is that of its binaries
} BuildSources;

const Error *gather_build(Arena *arena, const BuildSources *sources, Stamping *stamping);

// metadata.c: a build in a wheel's METADATA.

// With the Platform lines, classifiers and closing block in place of any earlier ones.
// The build's name and version must be valid ones for a wheel.
const char *metadata_stamped(Arena *arena, const char *metadata, const Build *build,
                             bool was_stamped);

// verify.c: compares what a package says of its build with what its binaries show.

// `record` is the framework's own record, if it has one besides the stamp. It vouches for the
// libraries whose names the framework puts together only at run time.
Differences verify_build(Arena *arena, const Description *description, const Traces *traces,
                         const Build *record);
// Adds what is wrong with a generated module that lies beside `stamp`, and is not yet listed.
void verify_module(Arena *arena, const Description *module, const Build *stamp,
                   const Traces *traces, const Build *record, Differences *differences);
