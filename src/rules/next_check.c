// The `gpuvet check` that looks for the cause of an error.
#include <string.h>

#include "base/text.h"
#include "rules/diagnosis.h"
#include "tables/runtime_errors.h"

#define PATH_ENDS " \t\r\n\"'`(),:=[]"

enum { MAX_PATH = 1024 };

const char *last_site(Arena *arena, const char *text)
{
    const char *start = NULL, *end = NULL;
    for (const char *at = text; (at = strstr(at, "-packages/")); at++) {
        const char *from = at;
        while (from > text && !strchr(PATH_ENDS, from[-1]) && at - from < MAX_PATH)
            from--;
        bool is_site =
            at - from > 4 && (str_starts(at - 5, "/site") || str_starts(at - 5, "/dist"));
        if (is_site && *from == '/') {
            start = from;
            end = at + strlen("-packages");
        }
    }
    return start ? str_slice(arena, start, (size_t)(end - start)) : NULL;
}

// The environment that holds a site-packages folder. For /usr and ~/.local, which hold much else,
// the folder itself.
static const char *environment_of(Arena *arena, const char *site)
{
    const char *lib = NULL;
    for (const char *at = site; (at = strstr(at, "/lib")); at++)
        lib = safe_fnmatch("/lib?(64)/python*/site-packages", at, FNM_EXTMATCH | FNM_PATHNAME) == 0
                  ? at
                  : lib;
    const char *prefix = lib ? str_slice(arena, site, (size_t)(lib - site)) : "";
    return safe_fnmatch("@(/usr|/usr/local|*/.local)", prefix, FNM_EXTMATCH) == 0 || !*prefix
               ? site
               : prefix;
}

// The file that an error of ld.so is about: "./app: error while loading ...", or "... (required by
// ./app)". NULL for any other line.
static const char *file_in(Arena *arena, const char *line)
{
    const char *asker = strstr(line, "(required by ");
    Strings words = str_split(arena, asker ? asker + strlen("(required by ") : line, PATH_ENDS);
    bool is_loader_error =
        asker || strstr(line, "error while loading") || strstr(line, "undefined symbol");
    EACH (word, &words)
        if (is_loader_error && (**word == '/' || str_starts(*word, "./")))
            return *word;
    return NULL;
}

const char *next_check(Arena *arena, Rule rule, const char *line, const char *text)
{
    if (rule == RULE_IMAGE_REQUIREMENT)
        return "docker save IMAGE | gpuvet check -";
    const char *site = last_site(arena, line), *package = package_named_in_error(line);
    site = site ? site : last_site(arena, text);
    const char *path = site ? environment_of(arena, site) : file_in(arena, line);
    Text command = {.arena = arena};
    text_add(&command, "gpuvet check");
    if (path)
        text_add(&command, " %s", str_shell_word(arena, path));
    if (package && (site || !path))
        text_add(&command, " --package %s", package);
    return command.chars;
}
