// Memory that is freed all at once, and the only place where running out of it is handled.
//
// An allocation never returns NULL: on failure it unwinds to the nearest arena_run(). So that
// nothing leaks on the way, every other resource is handed to an arena with arena_defer().
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Arena Arena;

// The limit for an arena and all its children together. It stops whatever no narrower limit
// foresaw.
enum { ARENA_MAX_GIB = 4 };

// NULL when there is no memory.
Arena *arena_create(void);
// An arena that may be destroyed early, and otherwise goes with its parent.
Arena *arena_child(Arena *parent);
void arena_destroy(Arena *arena);
// A child that lasts as long as its parent. Once it is given back, the next borrower adds to it.
Arena *arena_borrow(Arena *parent);
void arena_give_back(Arena *child);

// Calls work(context). False when this arena or one of its children ran out of memory.
bool arena_run(Arena *arena, void (*work)(void *), void *context);
// The same for part of the work of an arena_run(), which may use any arena that the whole may.
bool arena_try(Arena *arena, void (*work)(void *), void *context);
_Noreturn void arena_out_of_memory(Arena *arena);
// The bytes that have been allocated in it, not counting its children.
size_t arena_size(const Arena *arena);
// Whether ARENA_MAX_GIB ended the work, and not a failure of malloc().
bool arena_is_full(const Arena *arena);

// Notes that no result in this family of arenas can be trusted. It is for a failure that the
// callers would take for a fact, such as an absent file. Any thread may call it, and the first call
// counts.
void arena_set_fatal_error(Arena *arena, const char *subject, const char *why);
// "subject: why", or NULL.
const char *arena_fatal_error(const Arena *arena);

// One for a family of arenas. base/budget.h is the way to use it.
typedef struct {
    atomic_uint_least64_t earned, spent, last_inode;
    atomic_bool is_exceeded;
} Budget;

Budget *arena_budget(Arena *arena);

typedef struct ReadNote {
    struct ReadNote *next;
    int number;
    char path[];
} ReadNote;

// One for a family of arenas. base/failed_reads.h is the way to use it.
typedef struct {
    atomic_bool is_kept;
    _Atomic(ReadNote *) latest;
} ReadLog;

ReadLog *arena_read_log(Arena *arena);
void arena_empty_read_log(Arena *arena);

// Zeroed, and aligned for any type.
void *arena_array(Arena *arena, size_t count, size_t size);
// Not zeroed, for large buffers that are about to be filled.
void *arena_buffer(Arena *arena, size_t size);
// The same with no alignment, which would waste a third of the room of short strings.
char *arena_chars(Arena *arena, size_t size);
void *arena_copy(Arena *arena, const void *bytes, size_t size);
// Calls release(resource) when the arena is destroyed, or at once if there is no memory.
void arena_defer(Arena *arena, void (*release)(void *), void *resource);

#define NEW(arena, Type) ((Type *)arena_array(arena, 1, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_array(arena, count, sizeof(Type)))

static inline void arena_leave_scope(Arena **arena)
{
    arena_destroy(*arena);
}

// Declares a child arena that ends with the enclosing block.
#define SCRATCH(name, parent)                                                                      \
    __attribute__((cleanup(arena_leave_scope))) Arena *name = arena_child(parent) // NOLINT
