#include "base/error.h"

#include <errno.h>
#include <string.h>

const Error *error_new(Arena *arena, ErrorCode code, const char *format, ...)
{
    // Libraries report a failed allocation as damage, which would be a wrong answer.
    if (errno == ENOMEM)
        arena_out_of_memory(arena);
    Text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    Error *error = NEW(arena, Error);
    *error = (Error){code, text_string(&text)};
    return error;
}

const Error *error_from_errno(Arena *arena, int number)
{
    if (number == ENOMEM)
        arena_out_of_memory(arena);
    char buffer[128];
    return error_new(arena, ERROR_UNREADABLE, "%s", strerror_r(number, buffer, sizeof buffer));
}

const Error *error_about(Arena *arena, const char *subject, const Error *error)
{
    return error ? error_new(arena, error->code, "%s: %s", subject, error->message) : NULL;
}

const Error *error_copy(Arena *arena, const Error *error)
{
    return error ? error_new(arena, error->code, "%s", error->message) : NULL;
}
