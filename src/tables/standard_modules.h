// The top-level modules of Python's standard library on Linux, by release.
#pragma once

#include "base/answer.h"

// `minor` is 12 for Python 3.12, or 0 if the release is not known.
Answer is_standard_module(const char *name, unsigned minor);
