#include "formats/python_records.h"

#include <string.h>
#include <strings.h>

Strings metadata_values(Arena *arena, const char *text, const char *header)
{
    Strings values = {0};
    size_t length = strlen(header);
    // The headers end at the first empty line; the description follows.
    for (const char *line = text; *line && *line != '\n' && *line != '\r';
         line = str_next_line(line))
        if (strncasecmp(line, header, length) == 0 && line[length] == ':')
            PUSH(arena, &values,
                 str_trim(arena,
                          str_slice(arena, line + length + 1, strcspn(line + length + 1, "\n"))));
    return values;
}

// Only the path can hold a comma, so the line is cut from its end.
static bool cut_row(char *line, RecordRow *row)
{
    char *size = strrchr(line, ',');
    char *hash = size ? memrchr(line, ',', (size_t)(size - line)) : NULL;
    if (!hash)
        return false;
    *size = *hash = '\0';
    if (line[0] == '"' && hash - line >= 2 && hash[-1] == '"') {
        hash[-1] = '\0';
        line++;
    }
    *row = (RecordRow){line, hash + 1, size + 1};
    return true;
}

bool record_rows(Arena *arena, char *text, bool (*wanted)(const char *path), RecordRows *rows)
{
    bool is_whole = true;
    char *rest;
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        RecordRow row;
        if (!cut_row(line, &row))
            is_whole = false;
        else if (wanted(row.path))
            PUSH(arena, rows,
                 {str_copy(arena, row.path), str_copy(arena, row.hash), str_copy(arena, row.size)});
    }
    return is_whole;
}

static const char *value_at(Arena *arena, const char *text)
{
    text += strspn(text, " \t\r\n");
    if (*text == '\'' || *text == '"')
        return str_slice(arena, text + 1, strcspn(text + 1, "'\"\n"));
    return str_trim(arena, str_slice(arena, text, strcspn(text, ",)}#\n")));
}

const char *python_value(Arena *arena, const char *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = text; *line; line = str_next_line(line)) {
        if (!str_starts(line, key))
            continue;
        const char *after = line + length + strspn(line + length, " \t");
        const char *equals = after + strcspn(after, "=\n");
        if ((*after == '=' || *after == ':') && *equals == '=')
            return value_at(arena, equals + 1);
    }
    for (const char *at = strstr(text, key); at; at = strstr(at + 1, key)) {
        const char *after = at + length;
        bool is_quoted = at - text >= 2 && strchr("'\"", at[-1]) && *after == at[-1];
        if (is_quoted && (after[1] == ':' || (after[1] == ',' && strchr("({", at[-2]))))
            return value_at(arena, after + 2);
    }
    return NULL;
}
