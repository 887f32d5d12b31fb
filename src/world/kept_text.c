// Chooses the text that saved facts keep: that of the few files which a check reads as text.
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "world/world.h"

enum { MAX_RECORD_BYTES = 64 << 20 };

static bool ends_like(Arena *arena, const char *path, const char *glob)
{
    return glob && safe_fnmatch(str_format(arena, "*/%s", glob), path, FNM_EXTMATCH) == 0;
}

static bool is_record(Arena *arena, const Profiles *profiles, const char *path)
{
    static const char *const globs[] = {
        "*.dist-info/@(METADATA|RECORD|WHEEL|INSTALLER|entry_points.txt|top_level.txt)",
        "*.egg-info/PKG-INFO",
        "conda-meta/*.json",
        "*.pth",
        "crt/host_config.h",
    };
    EACH_ROW (glob, globs)
        if (ends_like(arena, path, *glob))
            return true;
    EACH (file, &profiles->files) {
        const Profile *profile = &file->general;
        if ((profile->build.record && str_ends(path, profile->build.record)) ||
            (profile->cudnn_check.header && str_ends(path, profile->cudnn_check.header)))
            return true;
    }
    return false;
}

// Hashes serve only to tell whose copy of a binary is installed.
static const char *without_most_hashes(Arena *arena, const char *record)
{
    Text kept = {.arena = arena};
    for (const char *line = record, *next; *line; line = next) {
        next = str_next_line(line);
        size_t length = (size_t)(next - line);
        const char *hash = memmem(line, length, ",sha256=", strlen(",sha256="));
        bool is_needed = !hash || memmem(line, length, ".so", strlen(".so")) ||
                         memmem(line, length, "bin/", strlen("bin/")) ||
                         memmem(line, length, ".pth,", 5);
        text_add_bytes(&kept, line, is_needed ? length : (size_t)(hash - line));
        text_add(&kept, "%s", is_needed ? "" : ",,\n");
    }
    return text_string(&kept);
}

static size_t length_of_headers(const char *text)
{
    const char *line = text;
    while (*line && *line != '\n' && !str_starts(line, "\r\n"))
        line = str_next_line(line);
    return (size_t)(line - text);
}

const char *kept_text(Arena *arena, const Profiles *profiles, const char *name, Source bytes)
{
    enum { MAX_PATH_FILE_BYTES = 1 << 20 }; // a larger .pth file holds a model's weights
    SCRATCH(scratch, arena);
    char *text;
    if (!is_record(scratch, profiles, path_join(scratch, "/", name)) ||
        source_load_text(scratch, bytes,
                         str_ends(name, ".pth") ? MAX_PATH_FILE_BYTES : MAX_RECORD_BYTES, &text))
        return NULL;
    if (str_ends(name, "/RECORD"))
        return without_most_hashes(arena, text);
    bool is_metadata = str_ends(name, "/METADATA") || str_ends(name, "/PKG-INFO");
    return str_slice(arena, text, is_metadata ? length_of_headers(text) : strlen(text));
}
