// A file's device code, added up by section and by target.
#include <string.h>

#include "base/map.h"
#include "report/parts.h"

static TargetSummary *summary_of_target(Arena *arena, SectionSummary *section, Target target)
{
    EACH (summary, &section->targets)
        if (target_compare(summary->target, target) == 0)
            return summary;
    PUSH(arena, &section->targets, {.target = target});
    return &section->targets.items[section->targets.count - 1];
}

static void add_entry(Arena *arena, SectionSummary *section, const Entry *entry)
{
    TargetSummary *summary = summary_of_target(arena, section, entry->form.target);
    summary->entries++;
    summary->stored_bytes += entry->stored_size;
    summary->plain_bytes += entry->plain_size;
    summary->ptx_isa = version_max(summary->ptx_isa, entry->form.ptx_isa);
    strings_add_new(arena, &summary->compressions, compression_name(entry->form.compression));
}

typedef struct {
    SectionSummary summary;
    Map mix_places; // targets -> their place in `summary.mixes`
} Tally;

static void add_mix(Arena *arena, Tally *tally, const Container *container)
{
    SCRATCH(scratch, arena);
    Targets targets = container_targets(scratch, container);
    const char *text = targets_text(scratch, &targets);
    const size_t *place = map_get(&tally->mix_places, text);
    if (!place) {
        text = str_copy(arena, text);
        place = arena_copy(arena, &tally->summary.mixes.count, sizeof *place);
        map_put(arena, &tally->mix_places, text, place);
        PUSH(arena, &tally->summary.mixes, {.targets = text});
    }
    tally->summary.mixes.items[*place].containers++;
}

static int compare_targets(const void *a, const void *b)
{
    return target_compare(((const TargetSummary *)a)->target, ((const TargetSummary *)b)->target);
}

static int compare_mixes(const void *left, const void *right)
{
    const TargetMix *a = left, *b = right;
    if (a->containers != b->containers)
        return a->containers > b->containers ? -1 : 1;
    return strcmp(a->targets, b->targets);
}

SectionSummaries summarise_code(Arena *arena, const Binary *binary)
{
    VEC(Tally *) tallies = {0};
    Map by_section = {0};
    EACH (container, &binary->containers) {
        const char *key = container->section ? container->section : "";
        Tally *tally = map_get(&by_section, key);
        if (!tally) {
            tally = NEW(arena, Tally);
            tally->summary.section = container->section;
            map_put(arena, &by_section, key, tally);
            PUSH(arena, &tallies, tally);
        }
        tally->summary.bare_pieces += container->bare;
        tally->summary.containers += !container->bare;
        EACH (entry, &container->entries)
            add_entry(arena, &tally->summary, entry);
        if (!container->bare)
            add_mix(arena, tally, container);
    }
    SectionSummaries sections = {0};
    EACH (tally, &tallies) {
        SORT(&(*tally)->summary.targets, compare_targets);
        SORT(&(*tally)->summary.mixes, compare_mixes);
        PUSH(arena, &sections, (*tally)->summary);
    }
    return sections;
}
