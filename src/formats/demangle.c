#include "formats/demangle.h"

#include "base/text.h"

// From libsupc++, whose own header is C++.
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status); // NOLINT

const char *demangle(Arena *arena, const char *name)
{
    enum { STATUS_NO_MEMORY = -1 };
    int status = 0;
    // Without the prefix it would read a kernel called "f" as the type float.
    char *demangled = str_starts(name, "_Z") ? __cxa_demangle(name, NULL, NULL, &status) : NULL;
    if (status == STATUS_NO_MEMORY)
        arena_out_of_memory(arena);
    if (!demangled)
        return str_copy(arena, name);
    arena_defer(arena, free, demangled);
    return demangled;
}
