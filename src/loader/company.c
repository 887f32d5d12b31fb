#include "loader/company.h"

#include <string.h>

// No name that can be imported has a slash.
static const char *key_of_package(Arena *arena, const PlannedEntry *planned)
{
    return str_format(arena, "/%p", (const void *)planned->entry.package);
}

static void file_under(Arena *arena, Map *companions, const char *key, const PlannedEntry *planned)
{
    if (!map_get(companions, key))
        map_put(arena, companions, key, NEW(arena, Company));
    Company *company = map_get(companions, key);
    PUSH(arena, company, planned);
}

// Each stands under its package, and under the name that imports it.
Map file_companions(Arena *arena, const Plan *plan, const bool *failed)
{
    Map companions = {0};
    EACH (planned, &plan->entries) {
        if (failed[planned - plan->entries.items] || !planned->path || entry_is_program(planned) ||
            planned->entry.variant.group)
            continue;
        const char *name = planned->entry.binary->name;
        file_under(arena, &companions, key_of_package(arena, planned), planned);
        file_under(arena, &companions, str_slice(arena, name, strcspn(name, "/.")), planned);
    }
    return companions;
}

static void invite(Arena *arena, Company *company, const Company *others)
{
    for (size_t i = 0; others && i < others->count; i++)
        PUSH(arena, company, others->items[i]);
}

static int in_plan_order(const void *left, const void *right)
{
    const PlannedEntry *a = *(const PlannedEntry *const *)left,
                       *b = *(const PlannedEntry *const *)right;
    return (a > b) - (a < b);
}

Company company_of(Arena *arena, const Map *companions, const PlannedEntry *planned)
{
    Company invited = {0}, company = {0};
    invite(arena, &invited, map_get(companions, key_of_package(arena, planned)));
    if (planned->python_text)
        EACH (name, &planned->python_text->imported)
            invite(arena, &invited, map_get(companions, *name));
    SORT(&invited, in_plan_order);
    EACH (other, &invited)
        if (other == invited.items || *other != other[-1]) // a package may import itself
            PUSH(arena, &company, *other);
    return company;
}
