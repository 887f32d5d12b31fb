// Lists of nodes as Slurm, pdsh and clush fold them: "gpu[01-04,07],login".
#include <string.h>

#include "model/machine.h"
#include "paste/paste.h"

enum { MAX_NAME = 253, MAX_DIGITS = 9, MAX_BRACKETS = 4 };

// False past the limit. `name` may have several brackets, as in "rack[1-2]-n[1-4]".
static bool expand(Arena *arena, const char *start, const char *rest, unsigned depth,
                   Strings *names)
{
    const char *open = strchr(rest, '['), *close = open ? strchr(open, ']') : NULL;
    if (!close || depth == MAX_BRACKETS || !pattern_match("[#", open, NULL) ||
        open + 1 + strspn(open + 1, "0123456789,-") != close) {
        PUSH(arena, names, str_format(arena, "%s%.*s", start, MAX_NAME, rest));
        return names->count <= MAX_MACHINES;
    }
    int stem = (int)MIN(open - rest, MAX_NAME);
    for (const char *at = open + 1; at < close; at += strcspn(at, ",]") + 1) {
        char *end;
        unsigned long first = strtoul(at, &end, 10);
        int width = (int)MIN(end - at, MAX_DIGITS);
        unsigned long last = *end == '-' ? strtoul(end + 1, NULL, 10) : first;
        for (unsigned long step = 0; step <= MAX(first, last) - first; step++) {
            const char *name =
                str_format(arena, "%s%.*s%0*lu", start, stem, rest, width, first + step);
            if (!expand(arena, name, close + 1, depth + 1, names))
                return false;
        }
    }
    return true;
}

static size_t item_length(const char *list)
{
    bool is_in_bracket = false;
    size_t length = 0;
    for (; list[length] && (is_in_bracket || list[length] != ','); length++)
        is_in_bracket = list[length] == '[' || (is_in_bracket && list[length] != ']');
    return length;
}

const Error *hostlist_expand(Arena *arena, const char *list, Strings *names)
{
    enum { MAX_ITEM = 4096 };
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = item_length(list);
        if (length > MAX_ITEM)
            return error_new(arena, ERROR_LIMIT, "has a range of nodes of over %d bytes", MAX_ITEM);
        if (length && !expand(arena, "", str_slice(arena, list, length), 0, names))
            return error_new(arena, ERROR_LIMIT, "lists more than %d nodes", MAX_MACHINES);
    }
    return NULL;
}
