// Recognises files that are builds of one thing for different GPUs or CUDA releases.
#include "plan/variants.h"

#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "base/safe_fnmatch.h"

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
                length = MAX(length, strcmp(*start, "gfx") == 0 ? gfx_label_length(at)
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

// "cu12", "cuda118", "cuda_v12" or "cuda-12.4", among the labels.
static Version cuda_of_labels(const char *labels)
{
    const char *label = strstr(labels, "cu");
    Version number =
        label ? version_scan(label + strcspn(label, "0123456789"), NULL) : (Version){0};
    unsigned packed = number.part[0];
    return number.count == 1 && packed >= 80 ? (Version)V2(packed / 10, packed % 10) : number;
}

// EasyBuild's "OSU/7.4-CUDA-12.4.0" is an install of its own, which the user chooses.
static bool lies_in_versioned_install(const char *name)
{
    return safe_fnmatch("?(*/)+([0-9]).+([0-9])*([!/])-@(cuda|rocm)-[0-9]*/*", name,
                        FNM_EXTMATCH) == 0;
}

Variant variant_of(Arena *arena, const Binary *binary)
{
    Text labels = {.arena = arena};
    const char *name = str_lower(arena, binary->name);
    if (lies_in_versioned_install(name))
        return (Variant){0};
    const char *folder = blank_folder(arena, path_folder(arena, name), &labels);
    char *file = str_copy(arena, blank(arena, path_name(name), TOOLKITS, &labels));
    // A program tries k.cubin, and then k.ptx.
    char *extension =
        binary->kind == BINARY_CUBIN || binary->kind == BINARY_PTX ? strrchr(file, '.') : NULL;
    if (extension) {
        text_add(&labels, "%s", extension);
        *extension = '\0';
    }
    const char *blanked = blank(arena, file, ARCHS, &labels);
    if (!labels.length)
        return (Variant){0};
    // Each GPU may have its own files of kernels, under names that differ in more than the arch.
    // Two libraries whose names differ in more than that are no alternatives.
    bool is_any_kernel = !binary->cpu && !str_equal(blanked, file);
    return (Variant){path_join(arena, folder, is_any_kernel ? "#" : blanked), labels.chars,
                     cuda_of_labels(labels.chars)};
}
