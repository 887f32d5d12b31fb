#include <string.h>

#include "base/span.h"
#include "locks/lock.h"

const char *without_credentials(Arena *arena, const char *text)
{
    Text clean = {.arena = arena};
    for (const char *scheme; (scheme = strstr(text, "://"));) {
        const char *start = scheme + strlen("://"), *end = start + strcspn(start, BLANKS);
        // A password may hold an unescaped slash, so the login ends at the last "@". In a
        // repository's URL, though, an "@" after the host's name starts a revision, as in
        // "apex.git@v1".
        const char *at = memrchr(start, '@', (size_t)(end - start));
        bool is_repository = memchr(text, '+', (size_t)(scheme - text)) != NULL;
        size_t authority = strcspn(start, "/" BLANKS);
        const char *login_end = memrchr(start, '@', authority),
                   *name = login_end ? login_end : start;
        size_t name_length = authority - (size_t)(name - start);
        const char *colon = memchr(name, ':', name_length);
        if (is_repository && memchr(name, '.', name_length) &&
            (!colon || colon + 1 + strspn(colon + 1, DIGITS) == start + authority))
            at = login_end;
        const char *host = at ? at + 1 : start;
        const char *query = memchr(start, '?', (size_t)(end - start));
        text_add_bytes(&clean, text, (size_t)(start - text));
        text_add_bytes(&clean, host, (size_t)(MAX(query ? query : end, host) - host));
        text = end;
    }
    text_add(&clean, "%s", text);
    return text_string(&clean);
}
