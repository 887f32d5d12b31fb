// The package profiles in force: those built in, and the user's own.
#pragma once

#include "base/error.h"
#include "model/profile.h"

typedef struct Profiles {
    VEC(ProfileFile) files;  // the user's first
    LateOpenings opens_late; // of them all
} Profiles;

// The records of profiles/*.json, which the build compiles. The list ends with NULL.
extern const ProfileFile *const built_in_profiles[];

Profiles *profiles_built_in(Arena *arena);
// Adds each *.json in a folder. One that has a built-in one's name replaces it.
const Error *profiles_add_folder(Arena *arena, Profiles *profiles, const char *folder);
// The same for one file's text. An error names the place in it.
const Error *profiles_add_text(Arena *arena, Profiles *profiles, const char *text);

// By a normalised name. NULL if there is none.
const ProfileFile *profile_of_package(const Profiles *profiles, const char *key);
// The framework whose extensions link that library, or NULL.
const Profile *profile_of_library(const Profiles *profiles, const char *soname);
// `version` may be NULL, which is taken for the newest.
const Profile *profile_for_release(Arena *arena, const ProfileFile *file, const char *version);
// Whether the vendors' wheels put their libraries there. The path is a file's, in site-packages.
bool profiles_name_library_folder(const Profiles *profiles, const char *path);
