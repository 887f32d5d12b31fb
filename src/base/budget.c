#include "base/budget.h"

#include "base/vec.h"

// The budget that each byte of a file earns. The first MiB earns less, so that a small file is
// quick whatever it holds. The rest earns more than deflate's best ratio, which is 1,032.
enum { FREE_BYTES = 128 << 20, FIRST_BYTES = 1 << 20, FIRST_GROWTH = 128, LATER_GROWTH = 1100 };

// Keeps the sums from overflowing.
static const uint64_t most_at_once = (uint64_t)1 << 48;

void budget_add_file(Arena *arena, uint64_t size)
{
    uint64_t first = MIN(size, FIRST_BYTES), later = MIN(size - first, most_at_once / LATER_GROWTH);
    arena_budget(arena)->earned += first * FIRST_GROWTH + later * LATER_GROWTH;
}

void budget_add_inode(Arena *arena, uint64_t inode, uint64_t size)
{
    // The key includes the size, since some file systems give every file the same inode number.
    uint64_t key = inode ^ size << 32;
    if (atomic_exchange(&arena_budget(arena)->last_inode, key) != key)
        budget_add_file(arena, size);
}

bool budget_spend(Arena *arena, uint64_t cost)
{
    Budget *budget = arena_budget(arena);
    budget->spent += MIN(cost, most_at_once);
    if (budget->spent > FREE_BYTES + budget->earned)
        budget->is_exceeded = true;
    return !budget->is_exceeded;
}

const Error *budget_error(Arena *arena)
{
    if (!arena_budget(arena)->is_exceeded)
        return NULL;
    return error_new(arena, ERROR_LIMIT, "unpacks to far more than its size explains");
}
