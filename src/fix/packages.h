// What is installed, what it requires, and recipes that change it. Nothing here reads a file.
#pragma once

#include "base/map.h"
#include "base/python_packaging.h"
#include "model/fix_plan.h"

// One requirement of an installed package that applies in its environment.
typedef struct {
    const Package *user;
    const char *name; // normalised
    const char *specifiers;
} Pin;

typedef VEC(Pin) Pins;

typedef struct {
    Packages packages; // those that have a version
    Map by_key;
    Pins pins;
} Installed;

// A copy that does not depend on the arena of `packages`.
Installed installed_from(Arena *arena, const Packages *packages, const MarkerEnvironment *python);
// A Python package that conda installed is found only as conda's. NULL if there is none.
const Package *installed_named(Arena *arena, const Installed *installed, const char *name,
                               bool is_conda);
// The installed package that an installer must change in order to change `package`. May be NULL.
const Package *installed_counterpart(Arena *arena, const Installed *installed,
                                     const Package *package);
PackageChanges changes_between(Arena *arena, const Installed *before, const Installed *after);
const PackageChange *change_of(const PackageChanges *changes, const char *name);

// Compares by conda's rules or by Python's.
int release_compare(bool is_conda, const char *a, const char *b);
Answer release_satisfies(Arena *arena, bool is_conda, const char *version, const char *specifiers);
bool is_exact(const char *specifiers);
// The lines of Requires-Dist that apply with these extras.
typedef VEC(PythonRequirement) PythonRequirements;
PythonRequirements requirements_that_apply(Arena *arena, const Strings *lines,
                                           MarkerEnvironment python, const Strings *extras);
// The pins that the changes would break. With `counts_removals`, also those on a removed package.
Pins pins_broken_by(Arena *arena, const Installed *installed, const PackageChanges *changes,
                    bool counts_removals);
// Whether others are built on the package, so that changing its release costs gigabytes.
bool is_framework(const Package *package);

// What follows the name and the extras: "==2.8.0", or "".
const char *step_specifiers(const PackageStep *step);
PackageStep step_to_release(Arena *arena, const PackageStep *step, const char *version);
const PackageStep *recipe_step(const Recipe *recipe, const char *name);
const VariableChange *recipe_variable(const Recipe *recipe, const char *name);
// These replace any step for the same package, or any value of the same variable.
void recipe_put(Arena *arena, Recipe *recipe, PackageStep step);
void recipe_put_variable(Arena *arena, Recipe *recipe, VariableChange variable);
Recipe recipe_merged(Arena *arena, const Recipe *earlier, const Recipe *later);
