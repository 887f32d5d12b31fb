#include "paste/paste.h"

#include <iconv.h>
#include <string.h>
#include <strings.h>

#include "model/machine.h"

#define DIGITS "0123456789"
#define BLANKS " \t"

// PowerShell saves a command's output as UTF-16.
static const Error *from_utf16(Arena *arena, const Text *bytes, const char **text)
{
    size_t left = bytes->length, room = 2 * left;
    char *in = bytes->chars, *out = arena_array(arena, room + 1, 1);
    *text = out;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return error_new(arena, ERROR_UNSUPPORTED, "is UTF-16; save it as UTF-8");
    iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    return left ? error_new(arena, ERROR_DAMAGED, "is not valid UTF-16") : NULL;
}

// A terminal's escape sequence, as ECMA-48 lays them out.
static size_t escape_length(const char *escape)
{
    const char *at = escape + 1;
    if (*at == ']') { // a title or a link, up to a bell or another escape
        at += strcspn(at, "\a\033\n");
        return (size_t)(at - escape) + (*at == '\a');
    }
    char last_inner = *at == '[' ? '?' : '/';
    at += *at == '[';
    while (*at >= ' ' && *at <= last_inner)
        at++;
    return (size_t)(at - escape) + (*at > ' ');
}

// Finds a plain replacement for the character at `at`. Returns how many bytes `*plain` replaces.
static size_t replacement(const char *at, const char **plain)
{
    static const char *const pairs[][2] = {
        {"\r\n", "\n"},  {"\r", "\n"},      {"\uFEFF", ""},   {"\u200B", ""},   {"\u00A0", " "},
        {"\u202F", " "}, {"\u2026", "..."}, {"\u201C", "\""}, {"\u201D", "\""}, {"\u2013", "-"},
        {"\u2502", "|"}, {"\u2212", "-"},   {"\u2011", "-"},  {"\u2018", "'"},  {"\u2019", "'"},
    };
    *plain = "";
    if (*at == '\033')
        return escape_length(at);
    EACH_ROW (pair, pairs)
        if (str_starts(at, (*pair)[0])) {
            *plain = (*pair)[1];
            return strlen((*pair)[0]);
        }
    return 0;
}

const Error *paste_clean(Arena *arena, const Text *bytes, const char **text)
{
    const char *at = text_string(bytes);
    if (str_starts(at, "\xFF\xFE") || str_starts(at, "\xFE\xFF"))
        TRY(from_utf16(arena, bytes, &at));
    else if (strlen(at) != bytes->length)
        return error_new(arena, ERROR_UNSUPPORTED, "is not UTF-8 text");
    char *out = arena_buffer(arena, strlen(at) + 1); // no replacement is longer than its original
    *text = out;
    while (*at) {
        size_t plain_length = strcspn(at, "\r\033\xC2\xE2\xEF");
        out = mempcpy(out, at, plain_length);
        at += plain_length;
        const char *plain;
        size_t replaced = replacement(at, &plain);
        if (replaced)
            out = stpcpy(out, plain);
        else if (*at)
            *out++ = *at++;
        at += replaced;
    }
    *out = '\0';
    return NULL;
}

static void squeeze(char *line, bool has_cells)
{
    char *out = line;
    for (const char *at = line; *at;) {
        size_t blanks = strspn(at, BLANKS);
        if (!blanks)
            *out++ = *at++;
        else if (at[blanks] && !memchr(at, '\t', blanks))
            *out++ = ' ';
        for (size_t i = 0; i < blanks; i++)
            if (at[i] == '\t' && (at[blanks] || has_cells))
                *out++ = '\t';
        at += blanks;
    }
    *out = '\0';
}

Strings paste_lines(Arena *arena, const char *text)
{
    Strings lines = {0};
    bool has_cells = false;
    for (char *rest = str_copy(arena, text), *line; (line = strsep(&rest, "\n"));) {
        char *start = line + strspn(line, BLANKS ">#*`-");
        // The first and last cells of a row may be empty.
        const char *tab = strchr(start, '\t');
        has_cells = ((tab && tab[strspn(tab, BLANKS)]) || (has_cells && *line == '\t')) &&
                    !strchr(start, ':');
        line = has_cells && *line == '\t' ? line : start;
        squeeze(line, has_cells);
        if (*line)
            PUSH(arena, &lines, line);
    }
    return lines;
}

const char *line_value(const char *line, const char *key)
{
    if (strncasecmp(line, key, strlen(key)) != 0)
        return NULL;
    const char *colon = line + strlen(key);
    colon += strspn(colon, BLANKS "*");
    return *colon == ':' ? colon + 1 + strspn(colon + 1, BLANKS "*") : NULL;
}

const char *line_find_value(const char *line, const char *key)
{
    const char *at = strcasestr(line, key);
    return at ? line_value(at, key) : NULL;
}

Version scan_driver_version(const char *text)
{
    Version version = version_scan(text ? text : "", NULL);
    return version.part[0] >= 100 && version.part[0] < 10000 ? version : (Version){0};
}

Version scan_cuda_level(const char *text)
{
    Version version = version_scan(text ? text : "", NULL);
    return version.count == 2 && version.part[0] && version.part[0] < 100 ? version : (Version){0};
}

unsigned scan_pci_device(const char *text)
{
    unsigned long both = text ? strtoul(text, NULL, 16) : 0;
    return (both & 0xFFFF) == NVIDIA_PCI_VENDOR && both <= UINT32_MAX ? (unsigned)(both >> 16) : 0;
}

unsigned scan_capability(const char *text)
{
    Version version = scan_cuda_level(text);
    return version.part[1] < 10 ? version.part[0] * 10 + version.part[1] : 0;
}

const char *known_text(const char *text)
{
    bool is_unknown = !text || !*text || *text == '[' || str_equal(text, "N/A") ||
                      str_equal(text, "Unknown") || strstr(text, "???") ||
                      str_equal(text, "ERR!") || str_equal(text, "Unknown Error");
    return is_unknown ? NULL : text;
}

bool is_prohibited_mode(const char *mode)
{
    return mode && strcasecmp(mode, "Prohibited") == 0;
}
