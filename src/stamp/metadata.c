// A build in a wheel's METADATA.
#include <string.h>

#include "base/text.h"
#include "formats/python_records.h"
#include "stamp/generate.h"
#include "stamp/steps.h"
#include "tables/build_tools.h"
#include "tables/components.h"

#define SENTENCE_END " was built with these NVIDIA components:"
#define ITEM_START "- NVIDIA "
#define ROCM_SENTENCE " was built with AMD ROCm"

static const Component platform_order[] = {COMPONENT_CUDA, COMPONENT_CUDNN, COMPONENT_TENSORRT,
                                           COMPONENT_NCCL};

// METADATA as lines, without their endings.
typedef struct {
    Arena *arena;
    Strings headers, body;
    Strings folded; // the Description header, where older tools put the text
} Metadata;

static Metadata split(Arena *arena, const char *text)
{
    Metadata metadata = {.arena = arena};
    Strings *part = &metadata.headers;
    while (*text) {
        size_t length = strcspn(text, "\n");
        const char *line = str_slice(arena, text, length - (length && text[length - 1] == '\r'));
        text += length + (text[length] == '\n');
        if (part != &metadata.body && !*line) {
            part = &metadata.body;
            continue;
        }
        if (part != &metadata.body && *line != ' ' && *line != '\t')
            part = glob_matches("Description:*", line) ? &metadata.folded : &metadata.headers;
        PUSH(arena, part, line);
    }
    return metadata;
}

// The stamp's classifiers are those that follow its Platform lines. Any others are the author's,
// and stay.
static Strings headers_without_stamp(const Metadata *metadata, bool was_stamped)
{
    Arena *arena = metadata->arena;
    Strings kept = {0};
    bool follows_ours = false;
    EACH (line, &metadata->headers) {
        bool is_ours = glob_matches("Platform:*( )@(cuda|cudnn|tensorrt|nccl)_version:*", *line) ||
                       (was_stamped && follows_ours && str_starts(*line, "Classifier: ") &&
                        is_cuda_classifier(strchr(*line, ' ') + 1));
        if (!is_ours && !glob_matches("Platform:*( )UNKNOWN", *line))
            PUSH(arena, &kept, *line);
        follows_ours = is_ours;
    }
    return kept;
}

static void stamp_headers(Metadata *metadata, const Build *build, bool was_stamped)
{
    Arena *arena = metadata->arena;
    metadata->headers = headers_without_stamp(metadata, was_stamped);
    Strings own = metadata_values(arena, str_join(arena, &metadata->headers, "\n"), "Classifier");
    EACH_ROW (component, platform_order) {
        const char *version = short_version(arena, build, *component);
        PUSH(arena, &metadata->headers,
             str_format(arena, "Platform: %s_version:%s", component_info(*component)->name,
                        version ? version : "None"));
    }
    Strings classifiers = cuda_classifiers(arena, build->components[COMPONENT_CUDA]);
    EACH (classifier, &classifiers)
        if (!strings_contain(&own, *classifier))
            PUSH(arena, &metadata->headers, str_format(arena, "Classifier: %s", *classifier));
}

static void drop_blank_end(Strings *lines, const char *margin)
{
    for (; lines->count; lines->count--) {
        const char *line = lines->items[lines->count - 1];
        line += str_starts(line, margin) ? strlen(margin) : 0;
        if (line[strspn(line, " \t")])
            return;
    }
}

static void drop_closing_block(Strings *lines, const char *margin)
{
    enum { BLOCK_LINES = MAIN_COMPONENT_COUNT + 2 };
    drop_blank_end(lines, margin);
    if (lines->count &&
        glob_matches("*" ROCM_SENTENCE "?( +([0-9.])).", lines->items[lines->count - 1])) {
        lines->count--;
        drop_blank_end(lines, margin);
    }
    if (lines->count < BLOCK_LINES ||
        !str_ends(lines->items[lines->count - BLOCK_LINES], SENTENCE_END))
        return;
    for (size_t i = lines->count - MAIN_COMPONENT_COUNT; i < lines->count; i++)
        if (!strstr(lines->items[i], ITEM_START))
            return;
    lines->count -= BLOCK_LINES;
    drop_blank_end(lines, margin);
}

// A sentence and a list of dashes mean the same in Markdown and in reStructuredText.
static void add_nvidia_block(Arena *arena, Strings *lines, const char *margin, const char *quote,
                             const Build *build)
{
    if (lines->count)
        PUSH(arena, lines, margin);
    PUSH(arena, lines,
         str_format(arena, "%s%s%s %s%s" SENTENCE_END, margin, quote, build->name, build->version,
                    quote));
    PUSH(arena, lines, margin);
    EACH_ROW (component, main_components) {
        const char *version = short_version(arena, build, *component);
        PUSH(arena, lines,
             str_format(arena, "%s" ITEM_START "%s %s", margin, component_info(*component)->title,
                        version ? version : "not enabled"));
    }
}

static void add_closing_block(Arena *arena, Strings *lines, const char *margin, const char *quote,
                              const Build *build)
{
    drop_closing_block(lines, margin);
    if (!is_rocm_build(build) || build->components[COMPONENT_CUDA].count)
        add_nvidia_block(arena, lines, margin, quote, build);
    if (!is_rocm_build(build))
        return;
    const char *version = version_text(arena, version_cut(build->components[COMPONENT_ROCM], 2));
    if (lines->count)
        PUSH(arena, lines, margin);
    PUSH(arena, lines,
         str_format(arena, "%s%s%s %s%s" ROCM_SENTENCE "%s%s.", margin, quote, build->name,
                    build->version, quote, version ? " " : "", version ? version : ""));
}

static void add_lines(Text *text, const Strings *lines, const char *ending)
{
    EACH (line, lines)
        text_add(text, "%s%s", *line, ending);
}

const char *metadata_stamped(Arena *arena, const char *old, const Build *build, bool was_stamped)
{
    Metadata metadata = split(arena, old);
    stamp_headers(&metadata, build, was_stamped);
    // Only an underscore in a name could be taken for markup.
    Strings types = metadata_values(arena, old, "Description-Content-Type");
    bool is_plain = types.count && glob_matches("text/plain*", types.items[0]);
    const char *quote = !is_plain && strchr(build->name, '_') ? "``" : "";
    drop_blank_end(&metadata.body, "");
    if (metadata.folded.count && !metadata.body.count) {
        bool has_bars =
            metadata.folded.count > 1 && str_starts(metadata.folded.items[1], "       |");
        add_closing_block(arena, &metadata.folded, has_bars ? "       |" : "        ", quote,
                          build);
    } else {
        add_closing_block(arena, &metadata.body, "", quote, build);
    }
    const char *ending = old[strcspn(old, "\r\n")] == '\r' ? "\r\n" : "\n";
    Text text = {.arena = arena};
    add_lines(&text, &metadata.headers, ending);
    add_lines(&text, &metadata.folded, ending);
    text_add(&text, "%s", metadata.body.count ? ending : "");
    add_lines(&text, &metadata.body, ending);
    return text.chars;
}
