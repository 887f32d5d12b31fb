// A list of packages that are not installed yet, and what is known of each.
#pragma once

#include "model/package.h"
#include "model/target.h"

#define EMPTY_PREFIX "/venv" // the made-up environment in which a list is judged

typedef enum {
    FACTS_UNKNOWN,    // not read, and it may use a GPU
    FACTS_NOT_NEEDED, // it is pure Python, or is known to hold no GPU code
    FACTS_CATALOGUE,
    FACTS_STAND_IN, // the catalogue's, for another build of the same release
    FACTS_READ,     // from the wheel itself, now or by an earlier download
} FactsSource;

typedef struct {
    const char *file_name;
    const char *sha256; // may be NULL
    const char *url;    // may hold credentials, so it is never shown; may be NULL
    const char *path;   // of a wheel on this machine; may be NULL
    uint64_t size;      // 0 if it is not known
} LockedWheel;

typedef VEC(LockedWheel) LockedWheels;

// What a publisher says of a build, where its bytes have not been read.
typedef struct {
    Vendors vendor;      // 0 for a CPU-only build
    Version cuda;        // may be not known
    Targets targets;     // of its machine code; empty if none are declared
    bool may_have_ptx;   // for the last of those
    bool is_inferred;    // the targets are those of a neighbouring release
    const char *library; // the vendor's library that the package is, such as "cudnn"; may be NULL
} DeclaredBuild;

typedef struct {
    const char *name;       // normalised
    const char *version;    // NULL if it is not pinned
    const char *specifiers; // its bounds, if it is not pinned
    const char *marker;
    const char *place; // its file and line, for messages; may be NULL
    Strings extras, hashes;
    LockedWheels wheels; // for any platform; empty if the list names no files
    bool has_source;     // there is source, which an installer would build if no wheel fits
    bool is_project;     // the user's own, whose lock this is
    bool is_added;       // the list leaves it out, and another package requires it
    bool is_direct;      // the project itself asks for it; never set if the list cannot tell
    bool is_assumed;     // `version` is the newest known release that meets `specifiers`
    const char *index;   // the URL that the project ties it to; NULL for the lock's indexes

    bool hides_requirements; // it has no GPU code, but must be read for what it requires
    const char *folder;      // of a source tree on this machine; may be NULL

    bool is_conda;     // then `version` and `specifiers` are conda's
    const char *build; // conda's build string, or a glob for it; may be NULL
    Strings depends;   // conda's match specifications, if the list has them

    const LockedWheel *wheel; // that fits the platform; may be NULL
    FactsSource source;
    const struct SavedPackage *facts;
    Strings requires;              // its lines of Requires-Dist, as far as they are known
    const DeclaredBuild *declared; // NULL if there are facts, or nothing is declared
    bool is_located;               // its wheel is the one that an index gave for its name
    bool is_presumed_pure;         // unread, and taken for pure Python by its tag and small size
    const char *why_unknown;       // why no download would help; NULL if one would
} LockedPackage;

typedef VEC(LockedPackage) LockedPackages;
typedef VEC(const LockedPackage *) UnreadPackages;

// An extra or a dependency group that a project defines.
typedef struct {
    const char *name; // normalised
    bool is_group;
    Strings gpu_packages; // those of its own that lead to GPU code
} Offer;

typedef VEC(Offer) Offers;

// How a lock was judged.
typedef struct LockInfo {
    const char *platform; // "Python 3.12 on x86_64"
    Version python;
    LockedPackages packages;
    LockedPackages as_written;    // before any resolving; empty for a uv.lock
    UnreadPackages unknown;       // those that count, and whose facts are not known
    Strings system_libraries;     // linked and not brought, beyond the usual ones
    Strings vendor_libraries;     // likewise CUDA's, if the lock has none of them
    Strings vendor_library_users; // the packages that need those
    Strings gaps;                 // why it may install more than `packages`
    Offers unchosen;              // the extras and groups with GPU packages that were not chosen
    const Offer *previewed;       // shown unasked, so its GPU packages do not count
    bool has_cuda_source;         // of the project's own
    Strings files;                // that were read, if the input is not the only one
    Strings notes;
} LockInfo;

const char *facts_source_name(FactsSource source);
// "torch 2.8.0", or the name alone.
const char *locked_label(Arena *arena, const LockedPackage *package);
// "torch==2.8.0", or "torch>=2"
const char *locked_requirement(Arena *arena, const LockedPackage *package);
// "--extra gpu"
const char *offer_option(Arena *arena, const Offer *offer);
// "2 wheels (17.1 MB)"
const char *download_text(Arena *arena, const UnreadPackages *packages);
