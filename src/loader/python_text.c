#include "loader/python_text.h"

#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "tables/frameworks.h"

enum { MAX_SOURCE_BYTES = 4 << 20, MAX_FOLDER_BYTES = 4 << 20 };

const char *read_python_source(Arena *arena, const Host *host, const char *path)
{
    const char *text = host_read_text(arena, host, path, MAX_SOURCE_BYTES);
    return text ? text : "";
}

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

// The first place from `from` on where `word` is not part of a longer one, or NULL.
static const char *find_word(const char *text, const char *from, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = length ? strstr(from, word) : NULL; at; at = strstr(at + 1, word))
        if ((at == text || !is_word_character(at[-1])) && !is_word_character(at[length]))
            return at;
    return NULL;
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (is_word_character(text[length]))
        length++;
    return length;
}

static void add_imports(Arena *arena, PythonText *python, const char *keyword)
{
    const char *text = python->text;
    for (const char *at = text; (at = find_word(text, at, keyword));) {
        at += strlen(keyword);
        const char *word = *at == ' ' ? str_slice(arena, at + 1, word_length(at + 1)) : "";
        if (*word && map_add(arena, &python->is_imported, word))
            PUSH(arena, &python->imported, word);
    }
}

static void add_files(Text *text, const Host *host, const char *folder, const char *glob)
{
    Strings paths = host_list(text->arena, host, folder, glob);
    for (size_t i = 0; i < paths.count && text->length < MAX_FOLDER_BYTES; i++) {
        const char *source = read_python_source(text->arena, host, paths.items[i]);
        text_add_bytes(text, source, strlen(source));
        text_add(text, "\n");
    }
}

static const char *joined_sources(Arena *arena, const Host *host, const char *folder)
{
    SCRATCH(scratch, arena);
    Text text = {.arena = scratch};
    add_files(&text, host, folder, "*.py");
    if (strstr(text_string(&text), "CDLL")) // which may get its names from a file of settings
        add_files(&text, host, folder, "*.@(json|toml|yaml|yml)");
    return str_copy(arena, text_string(&text));
}

static PythonText *folder_text(Environment *environment, const char *folder)
{
    Arena *arena = environment->arena;
    PythonText *python = map_get(&environment->python_texts, folder);
    if (python)
        return python;
    python = NEW(arena, PythonText);
    python->text = joined_sources(arena, environment->host, folder);
    python->opens_globally = strstr(python->text, "RTLD_GLOBAL") != NULL;
    python->may_preload = text_preloads(python->text, ""); // every text holds the empty name
    add_imports(arena, python, "import");
    add_imports(arena, python, "from");
    map_put(arena, &environment->python_texts, folder, python);
    return python;
}

const PythonText *python_text_for(Environment *environment, const char *path)
{
    static const PythonText none = {.text = ""};
    const SiteFile *file = map_get(&environment->site_file_at, path);
    return file ? folder_text(environment, site_file_top(environment->arena, file)) : &none;
}

bool text_imports(const PythonText *python, const char *module)
{
    return map_get(&python->is_imported, module) != NULL;
}

static void place_words(Arena *arena, PythonText *python)
{
    char *words = str_copy(arena, python->text); // each is ended where it stands
    for (char *at = words, *end = words + strlen(words); at < end; at++) {
        size_t length = word_length(at);
        at[length] = '\0';
        if (length && !map_get(&python->first_places, at))
            map_put(arena, &python->first_places, at, python->text + (at - words));
        at += length;
    }
}

// A name such as libfoo-1 is several words, and cannot stand before the first of them does.
static const char *first_mention(Arena *arena, PythonText *python, const char *name)
{
    if (!python->first_places.count)
        place_words(arena, python);
    const char *word = str_slice(arena, name, word_length(name));
    const char *from = *word ? map_get(&python->first_places, word) : python->text;
    return from ? find_word(python->text, from, name) : NULL;
}

// Whether the line that holds `at` comes straight after "try:".
static bool follows_try(const char *text, const char *at)
{
    while (at > text && at[-1] != '\n')
        at--;
    while (at > text && isspace((unsigned char)at[-1]))
        at--;
    return at - text >= 4 && str_starts(at - 4, "try:");
}

Naming naming_of(Environment *environment, const char *path)
{
    Arena *arena = environment->arena;
    const SiteFile *file = map_get(&environment->site_file_at, path);
    const char *name = path_name(path), *stem = str_slice(arena, name, strcspn(name, "."));
    Naming naming = NAMED_NOWHERE;
    for (const char *folder = path_folder(arena, path); file && path_below(file->folder, folder);
         folder = path_folder(arena, folder)) {
        PythonText *python = folder_text(environment, folder);
        const char *first = first_mention(arena, python, stem);
        // Later mentions are uses of what the first one imported.
        if (first)
            naming = MAX(naming,
                         follows_try(python->text, first) ? NAMED_ONLY_AFTER_TRY : NAMED_PLAINLY);
    }
    return naming;
}
