// Tells a list of packages from the other things that `check` takes.
#pragma once

#include "locks/lock.h"

// Whether the path, which may be "-" or a pipe, has text. Nothing is taken from standard input.
bool holds_text(Arena *arena, const char *path);
// Every lock in TOML gives LOCK_PYLOCK here. lock_of_toml() tells them apart.
LockKind lock_kind_of(Arena *arena, const char *path, const char *text);
// For a known file that is not read, such as a Dockerfile: what it is, and what to do instead.
const char *advice_for_file(const char *path, const char *text);
// Whether an operand that names no file is a requirement. A bare name could be a mistyped path, so
// it must be a GPU package's, unless `is_among_requirements`.
bool is_typed_requirement(Arena *arena, const char *operand, bool is_among_requirements);
