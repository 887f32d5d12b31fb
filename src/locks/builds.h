// Which build of a release an index gives. PyTorch's index has several under one name and version.
#pragma once

#include "formats/wheel_tags.h"
#include "locks/lock.h"

// In all of these, `lock` may be NULL, which stands for PyPI alone.

bool is_pytorch_index(const char *url);
// Whether the package's name and version alone mean PyPI's wheel. An index that does not look like
// a publisher's own is taken for a mirror. `version` may be NULL, for every release.
bool comes_from_pypi(Arena *arena, const Lock *lock, const LockedPackage *package,
                     const char *version);
// The version that the package's index would install: "2.5.1+cu118" for "2.5.1". NULL unless that
// is one of PyTorch's, and its table has such a build.
const char *labelled_version(Arena *arena, const Lock *lock, const LockedPackage *package,
                             const char *version, Cpu cpu);
// Whether a labelled version, such as torch's "2.8.0+cu128", is the build that PyPI has.
bool is_pypi_build(const char *name, const char *version, Cpu cpu);
// What PyTorch declares of a build. A version with no label means PyPI's. NULL if nothing is known.
const DeclaredBuild *declared_build(Arena *arena, const char *name, const char *version, Cpu cpu);
// "cu126", for a folder of PyTorch's index. NULL for its nightly and test folders, for the page
// that lists every variant, and for other indexes.
const char *variant_of_index(Arena *arena, const char *url);
// The same version, without its label.
const char *public_version(Arena *arena, const char *version);
