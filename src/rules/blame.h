// Finds the packages at fault for a failure, from its exceptions and output. `run` and `explain`
// share this.
#pragma once

#include "base/map.h"
#include "model/blame.h"
#include "model/run.h"

// traceback.c

typedef struct {
    const char *path, *function;
    unsigned line;
    const char *code; // as the traceback quotes it; "" if it does not
} Frame;

typedef enum { LINK_NONE, LINK_CAUSE, LINK_CONTEXT } ChainLink;

typedef struct {
    const char *type;    // without its module
    const char *line;    // "Type: the first line of the message"
    const char *message; // the first lines of it
    VEC(Frame) frames;   // outermost first
    Strings definitions; // the files that define the failing class or function (tracer/describe.py)
    ChainLink link;      // how it is chained to the exception before it
} Exception;

typedef VEC(Exception) Exceptions;

// The last exceptions in the text, as Python, IPython, pytest or rich prints them. Each line may
// have a launcher's prefix.
Exceptions read_exceptions(Arena *arena, const char *text);

// owners.c

typedef struct {
    Arena *arena;
    const Inventory *inventory; // may be empty
    Map by_path;                // below site-packages
    Map by_key, in_build_environments;
    // Returns the text of a frame's file, or NULL. The pointer is NULL if no file can be read.
    const char *(*read_source)(Arena *arena, const char *path);
} Owners;

Owners owners_create(Arena *arena, const Inventory *inventory);
// NULL for a file of the user's own or of the standard library.
const Package *owner_of_file(Owners *owners, const char *path);
// These two return NULL if the package is not installed. With no environment to look in, a
// well-known name is assumed to be installed.
const Package *owner_of_module(Owners *owners, const char *module);
const Package *package_if_installed(Owners *owners, const char *name);
// Whether installed packages have modules below `module`.
bool is_namespace(const Owners *owners, const char *module);
bool is_standard_library_file(const char *path);

// blame_frames.c

#define WORD_CHARACTERS LETTERS DIGITS "_-"

typedef struct {
    Arena *arena;
    Owners *owners;
    const Exception *exception;
} Raised;

// The name of a package or module that follows `lead` in the text, or NULL.
const char *name_after(Arena *arena, const char *text, const char *lead);
// The innermost frame that belongs neither to the standard library nor to `skipped`, or NULL.
const Frame *frame_outside(const Raised *raised, const Package *skipped, bool skips_wrappers);
// The innermost frame in which a package was being imported, or NULL.
const Frame *import_frame(const Raised *raised);
const Package *owner_of_frame(const Raised *raised, const Frame *frame);
// Fills in the blame's user and place from the frame, which may be NULL.
Blame blame_with_user(const Raised *raised, Blame blame, const Frame *frame);
// Takes the innermost frame's package as the provider, and the next package outwards as the user.
Blame blame_by_frames(const Raised *raised, Blame blame);

// blame_names.c. Returns BLAME_NOTHING unless the message says that a module, name or parameter is
// missing.
Blame blame_lacking_name(const Raised *raised);

// blame_exception.c
// For the exception at `last`, and those that it is chained to.
Blame blame_exception(Owners *owners, const Exceptions *exceptions, size_t last);
// Whether the exception is of a kind that has a cause of its own, such as a KeyError, and so cannot
// be the aftermath of a failure in another thread or process.
bool is_original_error(const Exception *exception);
// BLAME_NOTHING unless the text has an error that the tables know.
Blame blame_known_error(Owners *owners, const char *text, bool takes_warnings);

// blame.c
// Whether the blame is specific enough to end the search.
static inline bool is_definite(const Blame *blame)
{
    return blame->kind == BLAME_CIRCUMSTANCE ||
           (blame->kind >= BLAME_KNOWN_ERROR && !blame->is_hint);
}

static inline bool is_machines_fault(Rule rule)
{
    return rule == RULE_NO_GPU || rule == RULE_DRIVER_MISMATCH || rule == RULE_DRIVER_STUB ||
           rule == RULE_DRIVER_LACKS_GPU;
}

Blame blame_text(Owners *owners, const char *text);
// For a run that failed.
Blame blame_run(Owners *owners, const Run *run);
// For a run that succeeded, in which a thread or worker may still have died of a package's fault.
Blame blame_workers(Owners *owners, const Run *run);

// blame_message.c
// "cuml-cu12 25.10.0 uses X, which scikit-learn 1.8.0 lacks". NULL for BLAME_NOTHING.
const char *blame_message(Arena *arena, const Blame *blame);
