#include "loader/python_text.h"

#include <ctype.h>
#include <string.h>

#include "base/path.h"

enum { MAX_SOURCE_BYTES = 4 << 20, MAX_FOLDER_BYTES = 4 << 20 };

const char *read_python_source(Arena *arena, const Host *host, const char *path)
{
    const char *text = host_read_text(arena, host, path, MAX_SOURCE_BYTES);
    return text ? text : "";
}

static const char *folder_text(Environment *environment, const char *folder)
{
    const char *known = map_get(&environment->python_texts, folder);
    if (known)
        return known;
    SCRATCH(scratch, environment->arena);
    Text text = {.arena = scratch};
    Strings sources = host_list(scratch, environment->host, folder, "*.py");
    for (size_t i = 0; i < sources.count && text.length < MAX_FOLDER_BYTES; i++) {
        const char *source = read_python_source(scratch, environment->host, sources.items[i]);
        text_add_bytes(&text, source, strlen(source));
        text_add(&text, "\n");
    }
    known = str_copy(environment->arena, text_string(&text));
    map_put(environment->arena, &environment->python_texts, folder, known);
    return known;
}

const char *python_text_for(Environment *environment, const char *path)
{
    const SiteFile *file = map_get(&environment->site_file_at, path);
    return file ? folder_text(environment, site_file_top(environment->arena, file)) : "";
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

bool text_imports(Arena *arena, const char *python_text, const char *module)
{
    return find_word(python_text, python_text, str_format(arena, "import %s", module)) ||
           find_word(python_text, python_text, str_format(arena, "from %s", module));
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
        const char *text = folder_text(environment, folder), *first = find_word(text, text, stem);
        // Later mentions are uses of what the first one imported.
        if (first)
            naming = MAX(naming, follows_try(text, first) ? NAMED_ONLY_AFTER_TRY : NAMED_PLAINLY);
    }
    return naming;
}
