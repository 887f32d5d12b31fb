// nvidia-smi -L, which collect_env also prints, without the UUIDs.
#include <string.h>

#include "base/map.h"
#include "paste/paste.h"
#include "paste/tool_output.h"
#include "tables/name_words.h"

#define UUID_MARK "(UUID:"

static bool is_heading(Arena *arena, const char *line)
{
    (void)arena;
    return str_starts(line, "GPU 0:") && strstr(line, UUID_MARK);
}

// "GPU 0: Tesla T4 (UUID: GPU-...)". Returns the index, or NULL for another line.
static const char *read_gpu(Arena *arena, const char *line, Gpu *gpu)
{
    const char *after_key = line_value(line, "GPU models and configuration"), *colon;
    line = after_key ? after_key : line;
    if (!str_starts(line, "GPU") || !strspn(line + 3, " \t") ||
        version_scan(line + 4, &colon).count != 1 || *colon != ':')
        return NULL;
    const char *mark = strstr(colon, UUID_MARK), *end = mark ? mark : strchr(colon, '\0');
    *gpu = (Gpu){.name = str_trim(arena, str_slice(arena, colon + 1, (size_t)(end - colon - 1)))};
    if (mark) {
        Strings rest = str_split(arena, mark + strlen(UUID_MARK), " \t)");
        gpu->uuid = rest.count ? rest.items[0] : NULL;
    }
    // Logs have such lines too: "GPU 0: out of memory".
    gpu->is_tentative = !mark && !after_key;
    return str_slice(arena, line + 4, (size_t)(colon - line - 4));
}

// A paste may have lost its line ends, or have words before its first line.
static Strings one_gpu_a_line(Arena *arena, const Strings *lines)
{
    Strings split = {0};
    EACH (line, lines) {
        const char *start = *line;
        bool is_list =
            strstr(start, UUID_MARK) || line_value(start, "GPU models and configuration");
        for (const char *at = start; is_list && (at = strstr(at + 1, "GPU "));)
            if (pattern_match("GPU #: ", at, NULL)) {
                PUSH(arena, &split, str_slice(arena, start, (size_t)(at - start)));
                start = at;
            }
        PUSH(arena, &split, start);
    }
    return split;
}

static const Error *read_list(Arena *arena, const Strings *pasted, Machine *machine)
{
    Strings split = one_gpu_a_line(arena, pasted), *lines = &split;
    Map indexes = {0};
    bool is_in_list = false;
    EACH (line, lines) {
        Gpu gpu;
        const char *index = read_gpu(arena, *line, &gpu);
        is_in_list = index ? is_in_list || !gpu.is_tentative
                           : line_value(*line, "GPU models and configuration") ||
                                 (is_in_list && str_starts(*line, "MIG"));
        // Two nodes' lists may have run together, so a repeat must match in both index and name.
        if (!index || !is_in_list ||
            !map_add(arena, &indexes, str_format(arena, "%s %s", index, gpu.name)))
            continue;
        gpu.is_tentative = false;
        PUSH(arena, &machine->gpus, gpu);
    }
    return NULL;
}

const ToolOutput smi_list_output = {is_heading, read_list};
