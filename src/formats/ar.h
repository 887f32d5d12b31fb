// Static libraries, as GNU ar writes them.
#pragma once

#include "io/source.h"

typedef struct {
    const char *name;
    Source bytes;
} ArMember;

typedef VEC(ArMember) ArMembers;

// Leaves out the symbol index and the table of long names.
const Error *ar_members(Arena *arena, Source archive, ArMembers *members);
