// What is known of an input that came as a package, an archive, an image or a lock.
#pragma once

#include "model/binary.h"

typedef enum {
    ARCHIVE_KIND_NONE,
    ARCHIVE_KIND_ZIP,
    ARCHIVE_KIND_TAR,
    ARCHIVE_KIND_DEB,
    ARCHIVE_KIND_WHEEL,
    ARCHIVE_KIND_CONDA,
    ARCHIVE_KIND_IMAGE,
    ARCHIVE_KIND_SQUASHFS, // with no system in it
} ArchiveKind;

// How NVIDIA's runtime brings the driver into a container.
typedef enum { RUNTIME_EITHER, RUNTIME_HOOK, RUNTIME_CDI } ContainerRuntime;

// A library that a package needs and does not bring.
typedef struct {
    const char *library;
    const char *supplier; // NULL if it is not known
    const Binary *user;   // one of the files that need it
} Requirement;

typedef VEC(Requirement) Requirements;

// A real libcuda in an image, as cuda-compat installs it.
typedef struct {
    const char *path; // NULL if there is none that could load
    Version version;
    VEC(unsigned)
    branches;              // of the kernel modules that it says it serves; empty if it does not say
    const char *forced_by; // the image's setting that puts it before the machine's; or NULL
} CompatDriver;

typedef struct {
    ArchiveKind kind;
    const char *saved_from;      // the name of the file, if the input is its saved facts
    const struct LockInfo *lock; // NULL unless the input is a lock
    Requirements requirements;
    Version promised_glibc; // by a wheel's platform tags
    const char *platform_tag;

    Strings environment;    // of an image
    const char *unfollowed; // a command in its scripts that may set more variables; or NULL
    CompatDriver compat;
    bool has_other_platforms;
    bool is_for_apptainer;
} ArchiveInfo;
