#include "scan/variants.h"

#include <ctype.h>
#include <string.h>

#include "base/path.h"

// The length of "cuda_v12", "cu118", "cuda-12.4" or "sm_90a" at the start of `text`, or 0.
static size_t label_length(const char *text, const char *word)
{
    if (!str_starts(text, word))
        return 0;
    const char *at = text + strlen(word), *end;
    at += *at == '_' || *at == '-';
    at += *at == 'v';
    if (!version_scan(at, &end).count || end - at < 2)
        return 0;
    end += (*end == 'a' || *end == 'f') && !isalpha((unsigned char)end[1]);
    return (size_t)(end - text);
}

// Replaces each label that begins with one of two words by "#".
static const char *blank_labels(Arena *arena, const char *name, const char *word, const char *other)
{
    Text blanked = {.arena = arena};
    for (const char *at = name; *at;) {
        bool starts_word = at == name || !isalpha((unsigned char)at[-1]);
        size_t length = starts_word ? MAX(label_length(at, word), label_length(at, other)) : 0;
        text_add_bytes(&blanked, length ? "#" : at, 1);
        at += MAX(length, 1);
    }
    return text_string(&blanked);
}

static const char *blank_cuda(Arena *arena, const char *name)
{
    return blank_labels(arena, name, "cuda", "cu");
}

static const char *blank_arch(Arena *arena, const char *name)
{
    return blank_labels(arena, name, "sm", "compute");
}

static const char *blank_folder(Arena *arena, const char *folder)
{
    Strings parts = str_split(arena, blank_arch(arena, blank_cuda(arena, folder)), "/");
    EACH (part, &parts) {
        Target target;
        const char *end = target_scan_arch(*part, &target);
        if (end && !*end) // JIT caches name a folder by its target alone: "120a"
            *part = "#";
    }
    return str_join(arena, &parts, "/");
}

const char *variant_group_of(Arena *arena, const Binary *binary)
{
    const char *name = str_lower(arena, binary->name), *file = path_name(name);
    const char *folder = blank_folder(arena, path_folder(arena, name));
    // Each GPU may have its own kernels, under names that differ in more than the arch.
    if (!str_equal(blank_arch(arena, file), file))
        return path_join(arena, folder, "#");
    char *group = str_copy(arena, path_join(arena, folder, blank_cuda(arena, file)));
    if (binary->kind != BINARY_CUBIN && binary->kind != BINARY_PTX)
        return strchr(group, '#') ? group : NULL;
    if (strchr(file, '.')) // a program tries k.cubin, and then k.ptx
        *strrchr(group, '.') = '\0';
    return group;
}
