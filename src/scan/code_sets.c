// Sorts a file's containers into the sets that the rules judge.
#include "scan/device_code.h"

#include <string.h>

#include "base/map.h"

enum { MAX_FORMS = 4096 }; // as many as one container can hold

static int compare_forms(const void *left, const void *right)
{
    const CodeForm *a = left, *b = right;
    int order = target_compare(a->target, b->target);
    if (order == 0)
        order = version_compare(a->ptx_isa, b->ptx_isa);
    if (order == 0)
        order = a->is_damaged - b->is_damaged;
    return order ? order : (int)a->compression - (int)b->compression;
}

// LTO-IR is left out: it is an input of a linker, and the driver never loads it.
static void add_forms(Arena *arena, CodeSet *set, const Container *container)
{
    EACH (entry, &container->entries)
        if (entry->form.target.kind != CODE_LTO_IR && set->forms.count < MAX_FORMS)
            PUSH(arena, &set->forms, entry->form);
}

static void sort_forms(CodeSet *set)
{
    SORT(&set->forms, compare_forms);
    size_t kept = 0;
    EACH (form, &set->forms)
        if (kept == 0 || compare_forms(form, &set->forms.items[kept - 1]) != 0)
            set->forms.items[kept++] = *form;
    set->forms.count = kept;
}

static const Entry *find_target(const Container *container, Target target)
{
    EACH (entry, &container->entries)
        if (target_compare(entry->form.target, target) == 0)
            return entry;
    return NULL;
}

// A device link keeps only cubins. For another GPU the driver links the inputs again, so it needs
// PTX that every input has.
static CodeSet ptx_shared_by_relocatable(Arena *arena, const Binary *binary)
{
    CodeSet shared = {0};
    bool is_first = true;
    EACH (container, &binary->containers) {
        if (!container->relocatable || container->bare)
            continue;
        if (is_first)
            add_forms(arena, &shared, container);
        is_first = false;
        size_t kept = 0;
        EACH (form, &shared.forms) {
            const Entry *match =
                form->target.kind == CODE_PTX ? find_target(container, form->target) : NULL;
            if (match)
                shared.forms.items[kept++] =
                    compare_forms(form, &match->form) > 0 ? *form : match->form;
        }
        shared.forms.count = kept;
    }
    return shared;
}

// Formatted by hand: there is one key for each container, and a file can have 100,000.
static void write_key(Text *key, const CodeSet *set)
{
    key->length = 0;
    EACH (form, &set->forms) {
        Modes modes = form->target.modes;
        // The key holds the low 18 bits of each field.
        const uint32_t fields[] = {form->target.kind | arch_major(form->target.arch) << 4,
                                   form->target.arch,
                                   (uint8_t)form->target.suffix |
                                       (uint32_t)(modes.sramecc << 8 | modes.xnack << 10),
                                   form->compression | (uint32_t)form->is_damaged << 8,
                                   form->ptx_isa.part[0],
                                   form->ptx_isa.part[1]};
        char digits[3 * COUNT(fields)];
        for (size_t i = 0; i < sizeof digits; i++)
            digits[i] = (char)('0' + (fields[i / 3] >> (6 * (i % 3)) & 63));
        text_add_bytes(key, digits, sizeof digits);
    }
}

// Cubins and PTX with no container. The program chooses among them itself, so one that fits the GPU
// is enough.
static void add_bare_set(Arena *arena, const Binary *binary, Vendor vendor, CodeSets *sets)
{
    CodeSet set = {0};
    bool has_whole_piece = false; // if so, pieces that only serve a link do not count
    EACH (container, &binary->containers)
        has_whole_piece |= !container->relocatable && container_vendor(container) & vendor;
    EACH (container, &binary->containers) {
        if (container->bare && container_vendor(container) & binary->vendors & vendor &&
            !(container->relocatable && has_whole_piece)) {
            // Sorted only for a new form, as there may be millions of pieces.
            const CodeForm *form = &container->entries.items[0].form;
            if (!set.forms.count ||
                (set.forms.count < MAX_FORMS &&
                 !bsearch(form, set.forms.items, set.forms.count, sizeof *form, compare_forms))) {
                add_forms(arena, &set, container);
                sort_forms(&set);
            }
            PUSH(arena, &set.containers, container);
        }
    }
    if (set.forms.count)
        PUSH(arena, sets, set);
}

static bool has_device_link(const Binary *binary)
{
    EACH (container, &binary->containers)
        if (container->device_linked)
            return true;
    return false;
}

typedef struct {
    Arena *arena, *scratch;
    VEC(CodeSet *) sets;
    Map by_key;
    Text key;
} Sorter;

// `current` holds the container's forms, sorted.
static void file_under_forms(Sorter *sorter, const CodeSet *current, const Container *container)
{
    write_key(&sorter->key, current);
    CodeSet *set = map_get(&sorter->by_key, sorter->key.chars);
    if (!set) {
        set = NEW(sorter->scratch, CodeSet);
        APPEND(sorter->arena, &set->forms, &current->forms);
        map_put(sorter->scratch, &sorter->by_key, str_copy(sorter->scratch, sorter->key.chars),
                set);
        PUSH(sorter->scratch, &sorter->sets, set);
    }
    PUSH(sorter->arena, &set->containers, container);
}

CodeSets code_sets_of(Arena *arena, const Binary *binary)
{
    SCRATCH(scratch, arena);
    Sorter sorter = {arena, scratch, .key.arena = scratch};
    CodeSet current = {0}, lent = ptx_shared_by_relocatable(scratch, binary);
    bool is_linked = has_device_link(binary);
    EACH (container, &binary->containers) {
        if (container->bare || (container->relocatable && is_linked))
            continue;
        current.forms.count = 0;
        add_forms(scratch, &current, container);
        for (size_t i = 0; container->device_linked && i < lent.forms.count; i++)
            PUSH(scratch, &current.forms, lent.forms.items[i]);
        sort_forms(&current);
        if (current.forms.count)
            file_under_forms(&sorter, &current, container);
    }
    CodeSets sets = {0};
    EACH (set, &sorter.sets)
        PUSH(arena, &sets, **set);
    // Bare cubins and PTX are ignored in a file that has containers, and in vendors' libraries.
    // There they are only special cases for some GPUs.
    if (!sets.count && !binary->library.name) {
        add_bare_set(arena, binary, VENDOR_NVIDIA, &sets);
        add_bare_set(arena, binary, VENDOR_AMD, &sets);
    }
    return sets;
}
