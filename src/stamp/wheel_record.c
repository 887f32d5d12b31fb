// A wheel's RECORD: whether the members agree with it, and its rows for new ones.
#include <string.h>

#include "base/map.h"
#include "base/path.h"
#include "formats/python_records.h"
#include "io/digest.h"
#include "io/workers.h"
#include "stamp/wheel.h"

typedef struct {
    const Contents *contents;
    RecordRows rows;
    const char **faults; // one for each row
} Comparison;

static bool any_path(const char *path)
{
    return *path;
}

// CSV doubles a quote.
static const char *unescaped(Arena *arena, const char *path)
{
    Text text = {.arena = arena};
    for (; *path; path += str_starts(path, "\"\"") ? 2 : 1)
        text_add_bytes(&text, path, 1);
    return text_string(&text);
}

static const Error *damaged(Arena *arena, const char *name, const char *fault)
{
    return error_new(arena, ERROR_DAMAGED, "is damaged: %s %s", name, fault);
}

// NULL if the member is as the row says.
static const char *fault_of(Arena *arena, const Contents *contents, const RecordRow *row)
{
    SCRATCH(scratch, arena);
    Source file;
    if (contents_open(scratch, contents, row->path, &file))
        return "is in RECORD, but not in the wheel";
    if (*row->size && strtoull(row->size, NULL, 10) != file.size)
        return "has another size than RECORD says";
    if (!*row->hash)
        return NULL;
    const char *algorithm = str_slice(scratch, row->hash, strcspn(row->hash, "="));
    if (!hash_size(algorithm))
        return "has a kind of hash in RECORD that cannot be tested";
    const char *hash = record_hash_with(scratch, algorithm, file);
    return hash && str_starts(row->hash, hash) ? NULL : "has another hash than RECORD says";
}

static void compare_row(Arena *arena, void *context, size_t index)
{
    Comparison *comparison = context;
    const RecordRow *row = &comparison->rows.items[index];
    if (!str_ends(row->path, "/"))
        comparison->faults[index] = fault_of(arena, comparison->contents, row);
}

static const Error *check_names(Arena *arena, const Wheel *wheel, const Map *listed)
{
    const char *record = path_join(arena, wheel->dist_info, "RECORD");
    Map seen = {0};
    EACH (name, &wheel->names)
        if (str_starts(*name, record) && (str_ends(*name, ".jws") || str_ends(*name, ".p7s")))
            return error_new(arena, ERROR_UNSUPPORTED,
                             "is signed (%s), and a stamp would break that; stamp first, then sign",
                             path_name(*name));
    EACH (name, &wheel->names) {
        if (!map_add(arena, &seen, *name))
            return damaged(arena, *name, "is in it twice");
        if (!map_get(listed, *name) && !str_ends(*name, "/") && !str_equal(*name, record))
            return damaged(arena, *name, "is not in RECORD");
    }
    return NULL;
}

const Error *wheel_check(Arena *arena, const Wheel *wheel, const Contents *contents,
                         const char *record)
{
    RecordRows rows = {0};
    if (!record_rows(arena, str_copy(arena, record), any_path, &rows))
        return damaged(arena, "RECORD", "has lines that are not rows of path, hash and size");
    Map listed = {0};
    EACH (row, &rows) {
        row->path = unescaped(arena, row->path);
        if (!map_add(arena, &listed, row->path))
            return damaged(arena, row->path, "is in RECORD twice");
    }
    TRY(check_names(arena, wheel, &listed));
    Comparison comparison = {contents, rows, NEW_ARRAY(arena, const char *, rows.count)};
    run_jobs(arena, NULL, compare_row, &comparison, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        if (comparison.faults[i])
            return damaged(arena, rows.items[i].path, comparison.faults[i]);
    return NULL;
}

const char *record_with(Arena *arena, const char *record, const NewMember *members, size_t count)
{
    const char *ending = strstr(record, "\r\n") ? "\r\n" : "\n";
    Strings lines = str_split(arena, record, "\r\n");
    Text text = {.arena = arena};
    EACH (line, &lines) {
        const char *path = *line + (**line == '"');
        bool is_replaced = false;
        for (const NewMember *member = members; member < members + count; member++)
            is_replaced |=
                str_starts(path, member->name) && strspn(path + strlen(member->name), "\",");
        if (!is_replaced)
            text_add(&text, "%s%s", *line, ending);
    }
    for (const NewMember *member = members; member < members + count; member++) {
        size_t size = member->text ? strlen(member->text) : 0;
        if (member->text)
            text_add(&text, "%s,%s,%zu%s", member->name,
                     record_hash(arena, source_of_memory(member->text, size)), size, ending);
        else // RECORD itself
            text_add(&text, "%s,,%s", member->name, ending);
    }
    return text.chars;
}
