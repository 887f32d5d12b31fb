// Tells "absent" from "unknown", for libraries and symbols that a search did not find.
#include <string.h>

#include "base/failed_reads.h"
#include "base/path.h"
#include "base/text.h"
#include "loader/search.h"
#include "tables/libraries.h"
#include "tables/requirements.h"

static bool was_denied(const Loader *loader, const char *name)
{
    SCRATCH(scratch, loader->arena);
    FailedReads denied = reads_denied(scratch);
    EACH (read, &denied)
        if (str_equal(path_name(read->path), path_name(name)))
            return true;
    return false;
}

bool may_lie_elsewhere(const Loader *loader, const char *name)
{
    const Unknowns *unknowns = &loader->unknowns;
    if (unknowns->closed_folder || was_denied(loader, name))
        return true;
    if (!loader->profiles || strchr(name, '/'))
        return false;
    if (unknowns->dependencies || (unknowns->system && system_supplier(name)))
        return true;
    if (map_get(&loader->held, name))
        return false;
    return profile_of_library(loader->profiles, name) ? unknowns->framework_libraries
           : library_name(name).info                  ? unknowns->vendor_libraries
                                                      : unknowns->system;
}

// Another package's file still counts unless it is a GPU vendor's, because conda puts a package's
// own libraries into a second one, as libtorch is for pytorch.
static bool is_dependency(const Found *found, const LoadedFile *asker)
{
    const Package *owner = found->file->binary.package;
    while (asker && asker->requester)
        asker = asker->requester;
    return !owner ||
           (library_name(found->place.name).info && (!asker || asker->binary->package != owner));
}

bool is_search_undecided(const Loader *loader, const Found *found, const LoadedFile *asker)
{
    const CachedFile *passed = found->passed_over;
    if (found->file)
        return loader->leaves_out_dependencies && !strchr(found->place.name, '/') &&
               is_dependency(found, asker);
    if (passed)
        return passed->error && passed->error->code == ERROR_UNREADABLE;
    return may_lie_elsewhere(loader, found->place.name);
}

// By the Itanium ABI's mangling: operators new and delete, the types of the language, and the
// namespaces of libstdc++, each with its tables and thunks.
static bool is_of_standard_library(const char *mangled)
{
    if (strspn(mangled, "nd") || (mangled[0] == 'T' && strlen(mangled) <= strlen("TIPKDn")))
        return true;
    if (mangled[0] == 'T' && mangled[1])
        mangled += strspn(mangled + 1, "hv") ? 2 + strspn(mangled + 2, "n_0123456789") : 2;
    mangled += strspn(mangled, "NK");
    return *mangled == 'S' || str_starts(mangled, "10__cxxabiv1") ||
           str_starts(mangled, "9__gnu_cxx");
}

static bool is_of_a_framework(const Loader *loader, const char *symbol)
{
    SCRATCH(scratch, loader->arena);
    const char *name = demangle(scratch, symbol);
    EACH (file, &loader->profiles->files)
        EACH (start, &file->general.symbols)
            if (str_starts(name, *start))
                return true;
    return false;
}

// Whether a system library could have the symbol: it is plain C, or from C++'s standard library.
static bool may_be_the_systems(const Loader *loader, const char *symbol)
{
    if (str_starts(symbol, "_Z"))
        return is_of_standard_library(symbol + strlen("_Z"));
    return !is_of_a_framework(loader, symbol) && !library_of_function(symbol);
}

bool may_come_from_unknown(const Loader *loader, const LoadedFile *file, const char *symbol)
{
    if (!loader->profiles)
        return false;
    if (loader->unknowns.closed_folder)
        return true;
    // An unknown FFmpeg must not make up for what the input's own torch lacks.
    EACH (edge, &file->edges)
        if (edge->file && edge->file->via == VIA_UNKNOWN && !edge->at_run_time &&
            !system_supplier(edge->name) &&
            (profile_of_library(loader->profiles, edge->name) ||
             !is_of_a_framework(loader, symbol)))
            return true;
    return loader->unknowns.system && may_be_the_systems(loader, symbol);
}
