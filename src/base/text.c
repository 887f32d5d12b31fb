#include "base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static char *reserve(Text *text, size_t extra)
{
    if (text->length + extra >= text->capacity) {
        text->capacity = MAX(text->capacity * 2, text->length + extra + 1);
        char *grown = arena_buffer(text->arena, text->capacity);
        text->chars = text->length ? memcpy(grown, text->chars, text->length) : grown;
    }
    char *end = text->chars + text->length;
    text->length += extra;
    end[extra] = '\0';
    return end;
}

void text_add_list(Text *text, const char *format, va_list arguments)
{
    char usual[256]; // so that most text is formatted only once
    va_list first_try;
    va_copy(first_try, arguments);
    int length =
        vsnprintf(usual, sizeof usual, format, first_try); // NOLINT(clang-analyzer-valist.*)
    va_end(first_try);
    if (length < 0)
        arena_out_of_memory(text->arena);
    if ((size_t)length < sizeof usual)
        text_add_bytes(text, usual, (size_t)length);
    else
        vsnprintf(reserve(text, (size_t)length), (size_t)length + 1, format, arguments);
}

void text_add(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add_list(text, format, arguments);
    va_end(arguments);
}

void text_add_bytes(Text *text, const char *bytes, size_t length)
{
    memcpy(reserve(text, length), bytes, length);
}

const char *text_string(const Text *text)
{
    return text->chars ? text->chars : "";
}

char *str_format(Arena *arena, const char *format, ...)
{
    Text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    return text.chars;
}

char *str_copy(Arena *arena, const char *string)
{
    return string ? arena_copy(arena, string, strlen(string) + 1) : NULL;
}

Strings strings_copy(Arena *arena, const Strings *strings)
{
    Strings copy = {0};
    EACH (string, strings)
        PUSH(arena, &copy, str_copy(arena, *string));
    return copy;
}

char *str_slice(Arena *arena, const char *start, size_t length)
{
    char *slice = arena_chars(arena, length + 1);
    *(char *)mempcpy(slice, start, length) = '\0';
    return slice;
}

char *str_lower(Arena *arena, const char *string)
{
    char *lower = str_slice(arena, string, strlen(string));
    for (char *c = lower; *c; c++)
        if (*c >= 'A' && *c <= 'Z') // not tolower(), which follows the caller's locale
            *c += 'a' - 'A';
    return lower;
}

char *str_trim(Arena *arena, const char *string)
{
    while (isspace((unsigned char)*string))
        string++;
    size_t length = strlen(string);
    while (length && isspace((unsigned char)string[length - 1]))
        length--;
    return str_slice(arena, string, length);
}

const char *str_join(Arena *arena, const Strings *strings, const char *separator)
{
    Text text = {.arena = arena};
    EACH (string, strings) {
        text_add_bytes(&text, separator, string == strings->items ? 0 : strlen(separator));
        text_add_bytes(&text, *string, strlen(*string));
    }
    return text_string(&text);
}

const char *str_join_some(Arena *arena, const Strings *strings, size_t most)
{
    Strings first = {strings->items, MIN(strings->count, most), 0};
    const char *joined = str_join(arena, &first, ", ");
    if (first.count == strings->count)
        return joined;
    return str_format(arena, "%s and %zu more", joined, strings->count - first.count);
}

Strings str_split(Arena *arena, const char *string, const char *separators)
{
    Strings pieces = {0};
    for (string += strspn(string, separators); *string; string += strspn(string, separators)) {
        size_t length = strcspn(string, separators);
        PUSH(arena, &pieces, str_slice(arena, string, length));
        string += length;
    }
    return pieces;
}

const char *str_address(Arena *arena, const void *pointer)
{
    char *key = arena_buffer(arena, 2 * sizeof pointer + 1), *at = key;
    for (uintptr_t rest = (uintptr_t)pointer; rest; rest >>= 4)
        *at++ = (char)('a' + (rest & 0xF));
    *at = '\0';
    return key;
}

const char *str_next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return end + (*end != '\0');
}

const char *str_counted(Arena *arena, size_t count, const char *noun)
{
    return str_format(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

bool str_ends(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

// The length of the UTF-8 character at `bytes`, or 0 if none starts there.
static size_t decode_utf8(const unsigned char *bytes, unsigned *code)
{
    static const unsigned lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return 0;
    size_t length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3F);
    }
    bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < lowest[length] || *code > 0x10FFFF || surrogate ? 0 : length;
}

// Whether a terminal would act on the character, or reorder or break the text around it.
static bool is_control(unsigned code)
{
    static const unsigned ranges[][2] = {{0, 0x1F},        {0x7F, 0x9F},     {0x61C, 0x61C},
                                         {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2066, 0x2069}};
    EACH_ROW (range, ranges)
        if (code <= (*range)[1])
            return code >= (*range)[0];
    return false;
}

size_t str_printable_length(const char *string)
{
    for (const char *at = string;;) {
        while (*at >= ' ' && *at <= '~')
            at++;
        unsigned code;
        size_t length = decode_utf8((const unsigned char *)at, &code);
        if (!length || is_control(code))
            return (size_t)(at - string);
        at += length;
    }
}

typedef enum { ESCAPE_BAD_BYTES, ESCAPE_CONTROLS_TOO, ESCAPE_AS_JSON } Escaping;

static const char *escape(Arena *arena, const char *string, Escaping escaping)
{
    Text text = {.arena = arena};
    const char *pending = string;
    for (const char *at = string; *(at += str_printable_length(at));) {
        unsigned code;
        size_t length = decode_utf8((const unsigned char *)at, &code);
        if (length &&
            (escaping == ESCAPE_BAD_BYTES || (escaping == ESCAPE_AS_JSON && *at == '\n'))) {
            at += length;
            continue;
        }
        bool is_whole = length && escaping == ESCAPE_AS_JSON;
        text_add_bytes(&text, pending, (size_t)(at - pending));
        text_add(&text, is_whole ? "\\u%04x" : "\\x%02x", is_whole ? code : (unsigned char)*at);
        pending = at += is_whole ? length : 1;
    }
    if (pending == string)
        return string;
    text_add_bytes(&text, pending, strlen(pending));
    return text.chars;
}

const char *str_utf8(Arena *arena, const char *string)
{
    return escape(arena, string, ESCAPE_BAD_BYTES);
}

const char *str_printable(Arena *arena, const char *string)
{
    return escape(arena, string, ESCAPE_CONTROLS_TOO);
}

const char *str_printable_json(Arena *arena, const char *json)
{
    return escape(arena, json, ESCAPE_AS_JSON);
}

// Spells a string with unprintable bytes through printf, which every shell has. $(...) drops
// trailing line ends, so those are spelled $'\n', which an old dash gets wrong, though harmlessly.
static const char *printed_word(Arena *arena, const char *string)
{
    Text text = {.arena = arena};
    text_add(&text, "\"$(printf '");
    const char *end = strchr(string, '\0');
    while (end > string && end[-1] == '\n')
        end--;
    for (; string < end; string++) {
        bool is_plain = (*string >= '.' && *string <= '9') || *string == '_' ||
                        ((*string | ' ') >= 'a' && (*string | ' ') <= 'z');
        text_add(&text, is_plain ? "%c" : "\\%03o", (unsigned char)*string);
    }
    text_add(&text, "')\"");
    for (; *string; string++)
        text_add(&text, "$'\\n'");
    return text.chars;
}

const char *str_shell_word(Arena *arena, const char *string)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@";
    if (*string && !string[strspn(string, plain)])
        return string;
    if (string[str_printable_length(string)])
        return printed_word(arena, string);
    Text text = {.arena = arena};
    text_add(&text, "'");
    for (; *string; string++)
        text_add_bytes(&text, *string == '\'' ? "'\\''" : string, *string == '\'' ? 4 : 1);
    text_add(&text, "'");
    return text.chars;
}
