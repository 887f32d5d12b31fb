// The auditor, which glibc loads into each process through LD_AUDIT.
//
// It links no C library. A second copy of one would slow each start, and would have to match the
// loader of every program, in every container. Its data fits in one page, which saves a mapping.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

#include "../src/trace/events.h"

enum { MAX_PATH = 4096 };

// Any further arguments are 0. Returns the negated errno on failure.
static inline long system_call(long number, long a, long b, long c, long d)
{
#ifdef __aarch64__
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                     x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = 0,
                     x5 __asm__("x5") = 0;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#else
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = 0, r9 __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#endif
}

#define SYSTEM(name, a, b, c, d) system_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d))

// Text in a fixed buffer. What does not fit is left out, and a NUL always follows.
typedef struct {
    char *chars;
    size_t length, capacity;
} Buffer;

#define BUFFER_OF(array) ((Buffer){array, 0, sizeof(array)})

// events.c
void append(Buffer *buffer, const char *text);
void append_number(Buffer *buffer, unsigned long number);
// What follows `prefix` in `text`, or NULL.
const char *after(const char *text, const char *prefix);
void add_event(Buffer *events, EventKind kind, long process, const char *first, const char *second);
// False if the variables name no record.
bool find_record(char *const *variables);
// Appends the events to the record, and empties the buffer.
void write_events(Buffer *events);

// crash.c
void watch_for_crashes(const struct link_map *program);

// static_tls.c
// The bytes of static thread-local storage that a library needs.
size_t static_tls_of(const struct link_map *library);
bool has_room_for_tls(char *const *variables, size_t size);
// Starts the program again, with more room or else with no auditor. Returns only if that fails.
void restart(char *const *arguments, char *const *variables, size_t more_room);
