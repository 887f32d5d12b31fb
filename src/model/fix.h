// What would end a finding. Rules build these values, src/fix carries them out, and
// report/fix_text.c words them. A Fix is a list of ways (`otherwise`), each a list of steps
// (`then`). It never changes once built, so findings may share one.
#pragma once

#include "model/package.h"
#include "model/target.h"

typedef enum {
    FIX_NOTHING,        // no action is needed; `text` says so, with the reason
    FIX_ADVICE,         // `text`, for a person to carry out
    FIX_INSTALL,        // `requirements`
    FIX_PLAN,           // `plan`, which mends other findings too
    FIX_REINSTALL,      // `package`, in the same release
    FIX_REMOVE,         // the packages named in `requirements`
    FIX_REPLACE,        // `package`, with `requirements`: cupy-cuda13x for cupy-cuda12x
    FIX_MOVE,           // `package`, to a release that only a search can name
    FIX_SET_VARIABLE,   // `variable` to `value`; a NULL value unsets it
    FIX_PREPEND_PATH,   // the folders in `value`, to the search path `variable`
    FIX_DRIVER,         // `version` or later
    FIX_SYSTEM_PACKAGE, // `text` names the software, and `value` its Debian package, if known
    FIX_REBUILD,        // with code for `build.arch`
} FixKind;

typedef enum { MOVE_EITHER_WAY, MOVE_NEWER, MOVE_OLDER } MoveDirection;

// The build that a GPU needs.
typedef struct {
    Arch arch;
    const char *target;   // as the compiler's flag spells it
    Version toolkit;      // a limit on the CUDA release; not known if today's will do
    bool toolkit_is_last; // the limit is the newest that will do, not the oldest
    bool is_own;          // the user builds the file, rather than installing it
} WantedBuild;

typedef struct Fix Fix;

struct Fix {
    FixKind kind;
    const char *text; // for FIX_MOVE, what the release must do: "uses libcudnn.so.9"; may be NULL
    Installer installer;
    Strings requirements; // as that installer takes them
    const Package *package;
    MoveDirection direction;
    const Package *suits; // what the moved or installed package must work with; may be NULL
    const char *variable, *value;
    const char *dropped; // the entries that the new value of a search path leaves out; may be NULL
    Version version;
    Version compat; // of a cuda-compat that would do in place of the driver
    WantedBuild build;
    const struct FixPlan *plan;
    bool is_for_list;     // nothing is installed yet, so it is worded as a change to the list
    const char *remark;   // follows the step's wording; may be NULL
    const Fix *then;      // the next step
    const Fix *otherwise; // another way to end the finding; only on a first step
};

// For a Fix that the functions below cannot build.
const Fix *fix_new(Arena *arena, Fix fix);
const Fix *fix_advice(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
// Advice from a table or a profile. NULL for NULL.
const Fix *fix_from_text(Arena *arena, const char *text);
const Fix *fix_nothing(Arena *arena, const char *text);
// Takes only names from installed metadata, a profile or a table, since `gpuvet fix` installs them.
const Fix *fix_install(Arena *arena, Installer installer, const Strings *requirements);
const Fix *fix_install_one(Arena *arena, Installer installer, const char *requirement);
// NULL for NULL, and for a package that has no version.
const Fix *fix_reinstall(Arena *arena, const Package *package);
const Fix *fix_remove(Arena *arena, Installer installer, const Strings *names);
const Fix *fix_replace(Arena *arena, const Package *package, const char *requirement);
const Fix *fix_move(Arena *arena, const Package *package, MoveDirection direction,
                    const Package *suits);
const Fix *fix_set_variable(Arena *arena, const char *variable, const char *value);
const Fix *fix_prepend_path(Arena *arena, const char *variable, const char *folders);
const Fix *fix_system_package(Arena *arena, const char *title, const char *debian_package);

// `first`, and then `second`. Either may be NULL.
const Fix *fix_then(Arena *arena, const Fix *first, const Fix *second);
// `first`, or else `second`. Either may be NULL.
const Fix *fix_or(Arena *arena, const Fix *first, const Fix *second);
// The same fix, with a remark on its first step.
const Fix *fix_with_remark(Arena *arena, const Fix *fix, const char *format, ...) PRINTF_LIKE(3, 4);

// The way that starts with a step of this kind, or NULL.
const Fix *fix_way_of_kind(const Fix *fix, FixKind kind);
// The driver that one of the ways asks for. Not known if none does.
Version fix_driver(const Fix *fix);

#define EACH_WAY(way, fix) for (const Fix *way = (fix); way; way = way->otherwise)
#define EACH_STEP(step, way) for (const Fix *step = (way); step; step = step->then)
