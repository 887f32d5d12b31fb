// The facts of well-known wheels, which the build embeds. tools/catalogue_file.py has the layout.
#pragma once

#include "base/map.h"
#include "facts/saved.h"

typedef struct {
    const char *name, *version, *file_name, *sha256;
    uint64_t size;
    uint32_t part; // the catalogue's part with its facts; 0 if they are not needed
    // The Pythons for which the release has a similar wheel: "3.12", "3.13t". Empty if this wheel
    // serves them all.
    Strings pythons;
    uint32_t requires_part;
} CatalogueWheel;

typedef VEC(CatalogueWheel) CatalogueWheels;

typedef struct {
    const char *date;
    Strings roots;          // torch and its companions
    Strings asked;          // what the pins ask for, without versions: "torch", "jax[cuda12]"
    CatalogueWheels wheels; // wheels of one name are adjacent
    Map by_name;
} Catalogue;

const Catalogue *catalogue_open(Arena *arena);
const Error *catalogue_facts(Arena *arena, const CatalogueWheel *wheel, SavedPackage *package);
// Empty for a name that the catalogue lacks.
const CatalogueWheels *catalogue_wheels_of(const Catalogue *catalogue, const char *name);
// The wheel's lines of Requires-Dist, which cost far less to unpack than its facts.
Strings catalogue_requirements(Arena *arena, const CatalogueWheel *wheel);
Strings catalogue_words(Arena *arena, uint32_t part);
// Whether catalogue/without-gpu-code.txt lists a normalised name.
bool is_known_without_gpu_code(const char *name);
