// What every public function does: it takes its options, works in an arena, and returns a result.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "base/error.h"
#include "gpuvet.h"
#include "io/host.h"
#include "profiles/profiles.h"
#include "report/json.h"
#include "report/page.h"
#include "rules/waivers.h"

enum { LAST_FORMAT = GPUVET_FORMAT_JUNIT };

typedef void Writer(Page *page, const void *answer);

struct gpuvet_result {
    Arena *arena; // owns the rest, and this struct too
    Json document;
    time_t time;      // when it was asked for
    bool is_one_line; // its JSON is printed on one line
    bool fails_on_jit;
    atomic_size_t borrowers; // other results that point into it, and so keep it from being freed
    const void *answer;
    Writer *write_text;
    Writer *writers[LAST_FORMAT + 1]; // for the other formats; NULL where the answer has none
};

// Fills in the answer, the document and `write_text`.
typedef const Error *Question(const void *options, gpuvet_result *result);

gpuvet_error *ask(Question *question, const void *options, gpuvet_result **result);

// Copies the caller's options, which may be from an older or a newer header, over a zeroed `own`.
const Error *take_options(Arena *arena, const void *given, void *own, size_t own_size);
const Error *check_flags(Arena *arena, uint64_t flags, uint64_t known);
// `given` may be NULL.
const Error *take_host(Arena *arena, const gpuvet_host *given, Host *host);
// The built-in profiles, and those in a list of folders.
const Error *take_profiles(Arena *arena, const char *const *folders, Profiles **profiles);
// The values of --ignore.
const Error *take_waivers(Arena *arena, const char *const *list, Waivers *waivers);
// A copy of a list that ends with NULL.
Strings take_list(Arena *arena, const char *const *list);

// Keeps `given` alive for as long as the arena.
void borrow_result(Arena *arena, const gpuvet_result *given);
// The machines of a result of gpuvet_machine(), which may be NULL, as copies that may be changed.
const Error *take_machines(Arena *arena, const gpuvet_result *given, Machines *machines);

gpuvet_error *public_error(gpuvet_error_code code, const char *message);
gpuvet_error *out_of_memory_error(void);
// For an arena whose run has failed, or that could not be made.
gpuvet_error *memory_error(const Arena *arena);

// device_map.c: the map from logical GPU ids to CUDA ordinals, which a caller fills.

bool device_map_find(const gpuvet_device_map *map, uint32_t logical_id, uint32_t *ordinal);
