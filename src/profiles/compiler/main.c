// Runs during the build: compile_profiles OUTPUT.c PROFILE.json...
// It reads the profiles as a user's are read, and writes the records as C, so that the command
// parses none when it starts.
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "profiles/fields.h"

typedef VEC(char) Records;

static void write_text(const char *text)
{
    putchar('"');
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        printf(isprint(*at) && !strchr("\"\\?", *at) ? "%c" : "\\%03o", *at);
    putchar('"');
}

// The items are constant, and the cast lets a vector point at them.
static void begin_vector(const char *item_type)
{
    printf("{(%s *)(%s const[]){", item_type, item_type);
}

static void end_vector(size_t count)
{
    printf("}, %zu, %zu}", count, count);
}

static void write_texts(const Strings *texts)
{
    begin_vector("const char *");
    EACH (text, texts) {
        write_text(*text);
        putchar(',');
    }
    end_vector(texts->count);
}

static void write_record(const Field *fields, const char *record);

static void write_records(const Field *field, const Records *records)
{
    begin_vector(field->record_type);
    for (size_t i = 0; i < records->count; i++) {
        write_record(field->fields, records->items + i * field->size);
        putchar(',');
    }
    end_vector(records->count);
}

static bool has_value(const Field *field, const void *value)
{
    if (field->type == TEXT || field->type == SPECIFIERS || field->type == VERSION)
        return *(const char *const *)value;
    if (field->type == TEXTS || field->type == RECORDS)
        return ((const Records *)value)->count;
    if (field->type != RECORD)
        return field->type != ELSEWHERE;
    for (const Field *part = field->fields; part->key; part++)
        if (has_value(part, (const char *)value + part->offset))
            return true;
    return false;
}

static void write_value(const Field *field, const void *value)
{
    if (field->type == TEXTS)
        write_texts(value);
    else if (field->type == FLAG)
        printf("%d", *(const bool *)value);
    else if (field->type == NUMBER || field->type == CHOICE)
        printf("%d", *(const int *)value);
    else if (field->type == RECORD)
        write_record(field->fields, value);
    else if (field->type == RECORDS)
        write_records(field, value);
    else
        write_text(*(const char *const *)value);
}

static void write_record(const Field *fields, const char *record)
{
    puts("{");
    for (const Field *field = fields; field->key; field++) {
        if (!has_value(field, record + field->offset))
            continue;
        printf(".%s = ", field->key);
        write_value(field, record + field->offset);
        puts(",");
    }
    putchar('}');
}

static void write_profile(const ProfileFile *file)
{
    puts("&(const ProfileFile){");
    write_record(profile_fields, (const char *)&file->general);
    if (file->releases.count) {
        putchar(',');
        begin_vector("ReleaseChanges");
        EACH (release, &file->releases) {
            putchar('{');
            write_text(release->versions);
            putchar(',');
            write_text(release->text);
            puts("},");
        }
        end_vector(file->releases.count);
    }
    puts("},");
}

static const Error *compile(Arena *arena, const char *path)
{
    static char *text;
    static size_t room;
    FILE *input = fopen(path, "r");
    bool is_read = input && getdelim(&text, &room, '\0', input) > 0;
    if (input)
        fclose(input);
    if (!is_read)
        return error_new(arena, ERROR_UNREADABLE, "cannot be read");
    ProfileFile file;
    TRY(profile_read(arena, text, &file));
    write_profile(&file);
    return NULL;
}

int main(int argc, char **argv)
{
    Arena *arena = arena_create();
    if (!arena || argc < 2 || !freopen(argv[1], "w", stdout))
        return 1;
    puts("#include \"profiles/profiles.h\"\nconst ProfileFile *const built_in_profiles[] = {");
    const Error *error = NULL;
    for (int i = 2; i < argc && !error; i++)
        error = error_about(arena, argv[i], compile(arena, argv[i]));
    puts("0};");
    if (error)
        fprintf(stderr, "%s\n", error->message);
    bool has_failed = error || fclose(stdout) != 0;
    arena_destroy(arena);
    return has_failed;
}
