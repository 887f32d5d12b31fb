// Sorts a file's containers into the sets that the rules judge.
#pragma once

#include "model/binary.h"

CodeSets code_sets_of(Arena *arena, const Binary *binary);
