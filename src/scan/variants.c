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

// The same for "gfx90a", "gfx11-generic" or, as Tensile names its files, "gfx90a-xnack+".
static size_t gfx_label_length(const char *text)
{
    Target target;
    const char *end = str_starts(text, "gfx") ? target_scan_gfx(text, &target) : NULL;
    if (end && (str_starts(end, "-xnack+") || str_starts(end, "-xnack-")))
        end += strlen("-xnack+");
    return end ? (size_t)(end - text) : 0;
}

// Replaces each label that begins with one of `words` by "#", and adds it to `labels`.
static const char *blank(Arena *arena, const char *name, const char *words, Text *labels)
{
    Strings starts = str_split(arena, words, " ");
    Text blanked = {.arena = arena};
    for (const char *at = name; *at;) {
        size_t length = 0;
        if (at == name || !isalpha((unsigned char)at[-1]))
            EACH (start, &starts)
                length = MAX(length, str_equal(*start, "gfx") ? gfx_label_length(at)
                                                              : label_length(at, *start));
        text_add_bytes(&blanked, length ? "#" : at, 1);
        text_add_bytes(labels, at, length);
        at += MAX(length, 1);
    }
    return text_string(&blanked);
}

#define TOOLKITS "cuda cu rocm"
#define ARCHS "sm compute gfx"

static const char *blank_folder(Arena *arena, const char *folder, Text *labels)
{
    Strings parts = str_split(arena, blank(arena, folder, TOOLKITS " " ARCHS, labels), "/");
    EACH (part, &parts) {
        Target target;
        const char *end = target_scan_arch(*part, &target);
        if (end && !*end) { // JIT caches name a folder by its target alone: "120a"
            text_add(labels, "%s", *part);
            *part = "#";
        }
    }
    return str_join(arena, &parts, "/");
}

Variant variant_of(Arena *arena, const Binary *binary)
{
    Text labels = {.arena = arena};
    const char *name = str_lower(arena, binary->name);
    const char *folder = blank_folder(arena, path_folder(arena, name), &labels);
    char *file = str_copy(arena, blank(arena, path_name(name), TOOLKITS, &labels));
    // A program tries k.cubin, and then k.ptx.
    char *extension =
        binary->kind == BINARY_CUBIN || binary->kind == BINARY_PTX ? strrchr(file, '.') : NULL;
    if (extension) {
        text_add(&labels, "%s", extension);
        *extension = '\0';
    }
    // Each GPU may have its own kernels, under names that differ in more than the arch.
    bool names_arch = !str_equal(blank(arena, file, ARCHS, &labels), file);
    if (!labels.length)
        return (Variant){0};
    return (Variant){path_join(arena, folder, names_arch ? "#" : file), labels.chars};
}
