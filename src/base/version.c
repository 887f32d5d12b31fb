#include "base/version.h"

#include <string.h>

#include "base/text.h"

enum { MAX_DIGITS = 9 }; // so that a part fits 32 bits

Version version_scan(const char *text, const char **end)
{
    Version version = {0};
    const char *after = text;
    for (const char *at = text; version.count < VERSION_MAX_PARTS; at = after + 1) {
        size_t digits = strspn(at, "0123456789");
        if (digits == 0 || digits > MAX_DIGITS)
            break;
        version.part[version.count++] = (uint32_t)strtoul(at, NULL, 10);
        after = at + digits;
        if (*after != '.')
            break;
    }
    if (end)
        *end = after;
    return version;
}

Version version_parse(const char *text)
{
    const char *end;
    Version version = version_scan(text, &end);
    return *end ? (Version){0} : version;
}

int version_compare(Version a, Version b)
{
    for (size_t i = 0; i < VERSION_MAX_PARTS; i++)
        if (a.part[i] != b.part[i])
            return a.part[i] < b.part[i] ? -1 : 1;
    return 0;
}

int version_compare_shared(Version a, Version b)
{
    return version_compare(version_cut(a, b.count), version_cut(b, a.count));
}

Version version_max(Version a, Version b)
{
    int order = version_compare(a, b);
    return order > 0 || (order == 0 && a.count >= b.count) ? a : b;
}

Version version_cut(Version version, uint32_t count)
{
    while (version.count > count)
        version.part[--version.count] = 0;
    return version;
}

Version version_of_packed_cuda(uint32_t packed)
{
    return (Version)V2(packed / 1000, packed % 1000 / 10);
}

const char *version_text(Arena *arena, Version version)
{
    Text text = {.arena = arena};
    for (size_t i = 0; i < version.count; i++)
        text_add(&text, "%s%u", i ? "." : "", version.part[i]);
    return text.chars;
}
