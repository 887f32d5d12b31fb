// Machines that files describe: saved ones, pasted tool output, and a scheduler's nodes.
#include <string.h>

#include "base/path.h"
#include "io/files.h"
#include "io/host.h"
#include "machine/machine.h"
#include "paste/paste.h"

enum { MAX_FILE_SIZE = 256 << 20 };

static const char accepted_forms[] =
    "Accepted: `gpuvet machine --json`; nvidia-smi (its table, -L, -q, -q -x or --format=csv); "
    "deviceQuery; rocminfo, amd-smi or rocm-smi; lspci; collect_env, or a log that names the GPU; "
    "`scontrol show nodes`; sinfo; `kubectl get nodes -o json`; or a folder of these";

typedef struct {
    Arena *arena;
    NameCache names;
    Machines *machines;
    bool has_read_one;
    const Error *first_failure;
} Reading;

static const Error *read_machines(Reading *reading, Arena *scratch, const char *path,
                                  const char *source)
{
    Text bytes;
    const char *text;
    TRY(stream_read(scratch, path, MAX_FILE_SIZE, &bytes));
    TRY(paste_clean(scratch, &bytes, &text));
    if (!text[strspn(text, " \t\n")])
        return error_new(scratch, ERROR_UNKNOWN_KIND, "is empty");
    return machines_from_text(reading->arena, &reading->names, source, text, reading->machines);
}

// Records an unreadable file as one unread node, so that the other files are still judged.
static const Error *add_unread_file(Reading *reading, const char *source, const Error *error)
{
    Arena *arena = reading->arena;
    const char *why = str_format(arena, "has a file that was not read: %s", error->message);
    PUSH(arena, reading->machines, unread_machine(source, why));
    if (error->code == ERROR_UNKNOWN_KIND)
        error = error_new(arena, error->code, "%s. %s", error->message, accepted_forms);
    error = error_about(arena, source, error);
    reading->first_failure = reading->first_failure ? reading->first_failure : error;
    return error->code == ERROR_LIMIT ? error : NULL;
}

// A path that the user typed and that cannot be opened is an error, and not an unread node.
static const Error *read_file(Reading *reading, const char *path, bool was_typed)
{
    SCRATCH(scratch, reading->arena);
    const char *source = str_equal(path, "-") ? "standard input" : path;
    const Error *error = read_machines(reading, scratch, path, source);
    reading->has_read_one |= !error;
    if (error && was_typed && error->code == ERROR_UNREADABLE)
        return error_about(reading->arena, source, error);
    return error ? add_unread_file(reading, source, error) : NULL;
}

static const Error *read_folder(Reading *reading, const char *path)
{
    Arena *arena = reading->arena;
    Nodes nodes;
    TRY(error_about(arena, path, outer_walk(arena, NULL, path, (WalkFilter){0}, &nodes)));
    size_t before = reading->machines->count;
    EACH (node, &nodes) {
        const char *below = path_below(path, node->path);
        if (below && (below[0] == '.' || strstr(below, "/.")))
            continue;
        if (node->error)
            TRY(add_unread_file(reading, node->path, node->error));
        else if (node->kind == NODE_FILE || is_file(node->path))
            TRY(read_file(reading, node->path, false));
    }
    if (reading->machines->count == before)
        return error_new(arena, ERROR_UNKNOWN_KIND, "%s: holds no file. %s", path, accepted_forms);
    return NULL;
}

const Error *machines_from_files(Arena *arena, const Strings *paths, Machines *machines)
{
    Reading reading = {arena, {arena}, machines};
    EACH (path, paths)
        TRY(!str_equal(*path, "-") && is_folder(*path) ? read_folder(&reading, *path)
                                                       : read_file(&reading, *path, true));
    return reading.has_read_one ? NULL : reading.first_failure;
}
