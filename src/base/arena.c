#include "base/arena.h"

#include <errno.h>
#include <setjmp.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// A new arena and its first bytes are one allocation of 1 KiB, for which glibc has a quick path.
// Under a sanitizer each allocation is a block of its own, so that an overrun is seen.
#ifdef GPUVET_SANITIZED
enum { FIRST_BYTES = 0, BLOCK_BYTES = 0 };
#else
enum { FIRST_BYTES = 928, BLOCK_BYTES = 32 * 1024 };
#endif

typedef struct Block {
    struct Block *next;
    alignas(max_align_t) char bytes[];
} Block;

typedef struct Deferred {
    struct Deferred *next;
    void (*release)(void *);
    void *resource;
} Deferred;

// What an arena shares with all its children, on whichever threads they are.
typedef struct {
    atomic_size_t size;
    atomic_bool is_full, has_fatal_error;
    char fatal_error[1024];
    Budget budget;
    ReadLog read_log;
} Family;

struct Arena {
    Family *family;
    Arena *parent, *first_child, *next_sibling;
    Arena *first_idle, *next_idle; // the children that arena_borrow() may hand out again
    Block *blocks;
    size_t size; // of the blocks
    char *unused;
    size_t unused_size;
    Deferred *deferred;
    jmp_buf *escape;
    alignas(max_align_t) char first_bytes[];
};

Arena *arena_create(void)
{
    Arena *arena = calloc(1, sizeof(Arena) + sizeof(Family));
    if (arena)
        arena->family = (Family *)(arena + 1);
    return arena;
}

Arena *arena_child(Arena *parent)
{
    Arena *child = malloc(sizeof(Arena) + FIRST_BYTES);
    if (!child)
        arena_out_of_memory(parent);
    *child = (Arena){parent->family, parent, .next_sibling = parent->first_child,
                     .unused = child->first_bytes, .unused_size = FIRST_BYTES};
    parent->first_child = child;
    return child;
}

Arena *arena_borrow(Arena *parent)
{
    Arena *child = parent->first_idle;
    if (!child)
        return arena_child(parent);
    parent->first_idle = child->next_idle;
    return child;
}

void arena_give_back(Arena *child)
{
    child->next_idle = child->parent->first_idle;
    child->parent->first_idle = child;
}

static void release_tree(Arena *arena)
{
    for (Arena *child = arena->first_child, *next; child; child = next) {
        next = child->next_sibling;
        release_tree(child);
    }
    for (Deferred *deferred = arena->deferred, *next; deferred; deferred = next) {
        next = deferred->next;
        deferred->release(deferred->resource);
        free(deferred);
    }
    for (Block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    if (arena->size) // most arenas have no block, and the count is shared between threads
        arena->family->size -= arena->size;
    if (!arena->parent)
        arena_empty_read_log(arena);
    free(arena);
}

void arena_destroy(Arena *arena)
{
    if (!arena)
        return;
    if (arena->parent) {
        Arena **link = &arena->parent->first_child;
        while (*link != arena)
            link = &(*link)->next_sibling;
        *link = arena->next_sibling;
    }
    release_tree(arena);
}

bool arena_run(Arena *arena, void (*work)(void *), void *context)
{
    jmp_buf escape, *const before = arena->escape;
    arena->escape = &escape;
    errno = 0; // so that an ENOMEM can only come from this work
    if (setjmp(escape) != 0) {
        arena->escape = before;
        return false;
    }
    work(context);
    arena->escape = before;
    return true;
}

bool arena_try(Arena *arena, void (*work)(void *), void *context)
{
    while (!arena->escape && arena->parent)
        arena = arena->parent;
    return arena_run(arena, work, context);
}

_Noreturn void arena_out_of_memory(Arena *arena)
{
    for (; arena; arena = arena->parent)
        if (arena->escape)
            longjmp(*arena->escape, 1);
    abort(); // an arena was used outside arena_run(), which is a bug
}

size_t arena_size(const Arena *arena)
{
    return FIRST_BYTES + arena->size - arena->unused_size;
}

bool arena_is_full(const Arena *arena)
{
    return arena->family->is_full;
}

void arena_set_fatal_error(Arena *arena, const char *subject, const char *why)
{
    Family *family = arena->family;
    if (!atomic_exchange(&family->has_fatal_error, true))
        snprintf(family->fatal_error, sizeof family->fatal_error, "%.800s: %s", subject, why);
}

const char *arena_fatal_error(const Arena *arena)
{
    return arena->family->has_fatal_error ? arena->family->fatal_error : NULL;
}

Budget *arena_budget(Arena *arena)
{
    return &arena->family->budget;
}

ReadLog *arena_read_log(Arena *arena)
{
    return &arena->family->read_log;
}

void arena_empty_read_log(Arena *arena)
{
    ReadNote *note = atomic_exchange(&arena->family->read_log.latest, NULL);
    for (ReadNote *next; note; note = next) {
        next = note->next;
        free(note);
    }
}

static char *add_block(Arena *arena, size_t size)
{
    const size_t most = (size_t)ARENA_MAX_GIB << 30;
    if (size > most || arena->family->size + size > most) {
        arena->family->is_full = true;
        arena_out_of_memory(arena);
    }
    // On a thread, glibc may fail in one heap, succeed in another, and leave ENOMEM behind, which
    // error_new() would take for a failure.
    int number = errno;
    Block *block = malloc(sizeof(Block) + size);
    if (!block)
        arena_out_of_memory(arena);
    errno = number;
    arena->size += size;
    arena->family->size += size;
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *arena_buffer(Arena *arena, size_t size)
{
    if (BLOCK_BYTES == 0 || size > BLOCK_BYTES / 4)
        return add_block(arena, size);
    size = (MAX(size, 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (size > arena->unused_size) {
        arena->unused = add_block(arena, BLOCK_BYTES);
        arena->unused_size = BLOCK_BYTES;
    }
    arena->unused += size;
    arena->unused_size -= size;
    return arena->unused - size;
}

char *arena_chars(Arena *arena, size_t size)
{
    if (!size || size > arena->unused_size)
        return arena_buffer(arena, size);
    arena->unused_size -= size; // from the block's end, so that its start stays aligned
    return arena->unused + arena->unused_size;
}

void *arena_array(Arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        arena_out_of_memory(arena);
    return memset(arena_buffer(arena, total), 0, total);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_buffer(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

void arena_defer(Arena *arena, void (*release)(void *), void *resource)
{
    Deferred *deferred = malloc(sizeof *deferred);
    if (!deferred) {
        release(resource);
        arena_out_of_memory(arena);
    }
    *deferred = (Deferred){arena->deferred, release, resource};
    arena->deferred = deferred;
}
