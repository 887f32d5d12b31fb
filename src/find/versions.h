// The exact version of a copy, and the headers that belong to it.
#pragma once

#include "find/steps.h"

// These set the version, and the CUDA and cuDNN that the copy was built for.
void read_library_facts(Finder *finder, Install *install, const CachedFile *file);
void read_nvcc_facts(Finder *finder, Install *install);

// Takes the first headers in its prefix that are of the library's version.
void attach_headers(Finder *finder, Install *install);
// Notes a prefix that has a component's headers, for a miss that found no library.
void note_lone_headers(Finder *finder, const char *prefix, Component component);

// Its version and its headers.
void read_rocm_facts(Finder *finder, Install *install);
