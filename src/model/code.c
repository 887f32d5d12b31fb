#include "model/code.h"

const char *compression_name(Compression compression)
{
    static const char *const names[] = {
        [COMPRESSION_NONE] = "none",
        [COMPRESSION_LZ4] = "lz4",
        [COMPRESSION_ZSTD] = "zstd",
        [COMPRESSION_LEGACY] = "legacy",
    };
    return names[compression];
}

Targets container_targets(Arena *arena, const Container *container)
{
    Targets targets = {0};
    EACH (entry, &container->entries)
        targets_add(arena, &targets, entry->form.target);
    return targets;
}

Targets code_set_targets(Arena *arena, const CodeSet *set)
{
    Targets targets = {0};
    EACH (form, &set->forms)
        targets_add(arena, &targets, form->target);
    return targets;
}
