#include "paste/machine_json.h"

#include <string.h>

#include "base/json.h"
#include "paste/slurm.h"

#define INTERLEAVED "; if tasks wrote into each other's lines, collect with `srun --label`"

// Limits the attempts to parse at a "{" that starts no document.
enum { MAX_TRIES = 4 * MAX_MACHINES };

static bool starts_known_document(const char *brace, bool mentions_gres)
{
    const char *key = brace + 1 + strspn(brace + 1, " \t\n");
    if (mentions_gres && (str_starts(key, "\"nodes\"") || str_starts(key, "\"meta\"")))
        return true;
    return str_starts(key, "\"schema\"") || str_starts(key, "\"machines\"") ||
           str_starts(key, "\"apiVersion\"") || str_starts(key, "\"items\"") ||
           str_starts(key, "\"sinfo\"");
}

static const Error *read_document(Arena *arena, const json_t *document, size_t *gpu_count,
                                  Machines *machines)
{
    if (json_object_get(document, "machines"))
        return saved_machines_read(arena, document, machines);
    TRY(slurm_json_read(arena, document, gpu_count, machines));
    return kubernetes_read(arena, document, gpu_count, machines);
}

static size_t count_of(const char *text, const char *end, const char *wanted)
{
    size_t count = 0;
    for (; (text = memmem(text, (size_t)(end - text), wanted, strlen(wanted))); text++)
        count++;
    return count;
}

const Error *machine_json_read(Arena *arena, const char *text, Machines *machines, Text *rest)
{
    const char *uncopied = text, *end = strchr(text, '\0');
    bool mentions_gres = strstr(text, "\"gres\":") != NULL;
    size_t before = machines->count, gpu_count = 0, tries = 0;
    for (const char *at = text; (at = strchr(at, '{'));) {
        if (++tries > MAX_TRIES)
            return error_new(arena, ERROR_LIMIT, "has more than %d pieces of JSON", MAX_TRIES);
        SCRATCH(scratch, arena);
        json_error_t error;
        size_t count = machines->count;
        const json_t *document = json_parse(scratch, at, JSON_DISABLE_EOF_CHECK, &error);
        if (document)
            TRY(read_document(arena, document, &gpu_count, machines));
        else if (starts_known_document(at, mentions_gres))
            return error_new(arena, ERROR_DAMAGED,
                             "the JSON from line %zu on is cut short or malformed (%s)" INTERLEAVED,
                             count_of(text, at, "\n") + 1, error.text);
        const char *after = at + MIN(MAX(error.position, 1), end - at);
        if (machines->count > count) {
            text_add_bytes(rest, uncopied, (size_t)(at - uncopied));
            uncopied = after;
        }
        at = after;
    }
    if (machines->count > before)
        text_add_bytes(rest, uncopied, (size_t)(end - uncopied));
    // Refuse a partly read machine, since a node that is silently lost would pass every check.
    if (machines->count > before && count_of(text, end, "\"gpus\":") > machines->count - before)
        return error_new(arena, ERROR_DAMAGED, "holds a piece of a saved machine" INTERLEAVED);
    return NULL;
}
