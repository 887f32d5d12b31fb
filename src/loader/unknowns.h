// Tells "absent" from "unknown", for libraries and symbols that a search did not find.
#pragma once

#include "loader/search.h"

// Whether a library may be there although no search finds it.
bool may_lie_elsewhere(const Loader *loader, const char *name);
// Whether a search must answer "unknown". `asker` may be NULL.
bool is_search_undecided(const Loader *loader, const Found *found, const LoadedFile *asker);
// Whether a library that is unknown may give `file` a symbol that names no version.
bool may_come_from_unknown(const Loader *loader, const LoadedFile *file, const char *symbol);
