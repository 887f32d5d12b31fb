// Short names for kernels, whose full names are mostly template arguments.
#include <ctype.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "model/kernels.h"

enum { MAX_FAMILY_LENGTH = 40, MAX_WRAPPERS = 3 };

// The last part of the qualified name that stands before the first "<", "(" or ",". `end` is set to
// that character.
static const char *plain_name(Arena *arena, const char *at, const char **end)
{
    static const char anonymous[] = "(anonymous namespace)";
    const char *start = at;
    while (*at && (!strchr("<(,>[", *at) || str_starts(at, anonymous))) {
        bool ends_part = *at == ' ' || *at == ':';
        at += *at == '(' ? strlen(anonymous) : 1;
        start = ends_part && *at && !strchr("<(,>[", *at) ? at : start;
    }
    *end = at;
    return str_slice(arena, start, (size_t)(at - start));
}

// The same for a name that was too long to demangle, in which each part follows its length.
static const char *mangled_name(Arena *arena, const char *at, const char **end)
{
    const char *name = "";
    at += *at == 'N';
    if (*at == 'S' && strchr(at, '_')) // it refers back to a namespace
        at = strchr(at, '_') + 1;
    while (isdigit((unsigned char)*at)) {
        char *start;
        size_t length = strtoul(at, &start, 10);
        length = strnlen(start, length);
        name = str_slice(arena, start, length);
        at = start + length;
    }
    *end = at;
    return name;
}

// The name says only that it is a kernel, or for which GPUs it is compiled. Such templates run the
// class that is their first argument.
static bool is_wrapper(const char *name)
{
    return glob_matches("@(*(_)?(device|global|launch|run|entry)?(_)kernel*([0-9_])|enable_*)",
                        name);
}

static const char *family_of(Arena *arena, const char *kernel)
{
    bool is_mangled = str_starts(kernel, "_Z");
    const char *(*read_name)(Arena *, const char *, const char **) =
        is_mangled ? mangled_name : plain_name;
    const char *end, *name = read_name(arena, is_mangled ? kernel + 2 : kernel, &end);
    if (str_equal(name, "EmptyKernel")) // CUB puts it in every file
        return "";
    for (int depth = 0;
         depth < MAX_WRAPPERS && is_wrapper(name) && *end == (is_mangled ? 'I' : '<'); depth++) {
        const char *inner = read_name(arena, end + 1, &end);
        if (!isupper((unsigned char)inner[0]) &&
            *end != (is_mangled ? 'I' : '<')) // a number, or a plain type
            break;
        name = inner;
    }
    size_t length = strlen(name);
    if (!is_wrapper(name) && (str_ends(name, "_kernel") || str_ends(name, "Kernel")))
        length -= strlen("Kernel") + str_ends(name, "_kernel");
    if (length > MAX_FAMILY_LENGTH)
        return str_format(arena, "%.*s...", MAX_FAMILY_LENGTH, name);
    return str_slice(arena, name, length);
}

typedef struct {
    const char *name;
    size_t count;
} Family;

static int compare_families(const void *a, const void *b)
{
    const Family *first = *(Family *const *)a, *second = *(Family *const *)b;
    if (first->count != second->count)
        return first->count > second->count ? -1 : 1;
    return strcmp(first->name, second->name);
}

// As gptq_marlin_repack is part of Marlin. Only the largest families take others in.
static bool is_part_of_any(const char *name, const Strings *larger)
{
    enum { MAX_COMPARED = 8, SHORTEST = 5 };
    for (size_t i = 0; i < MIN(larger->count, MAX_COMPARED); i++)
        if (strlen(larger->items[i]) >= SHORTEST && !is_wrapper(larger->items[i]) &&
            strcasestr(name, larger->items[i]))
            return true;
    return false;
}

Strings kernel_families(Arena *arena, const Strings *kernels)
{
    VEC(Family *) families = {0};
    Map by_name = {0};
    EACH (kernel, kernels) {
        const char *name = family_of(arena, *kernel);
        Family *family = map_get(&by_name, name);
        if (!family && *name) {
            family = arena_copy(arena, &(Family){name}, sizeof *family);
            map_put(arena, &by_name, name, family);
            PUSH(arena, &families, family);
        }
        if (family)
            family->count++;
    }
    SORT(&families, compare_families);
    Strings names = {0};
    EACH (family, &families)
        if (!is_part_of_any((*family)->name, &names))
            PUSH(arena, &names, (*family)->name);
    return names;
}
