// Splits a text among the nodes that wrote it, and only then reads each one's share.
#include <string.h>

#include "machine/machine.h"
#include "paste/labels.h"
#include "paste/paste.h"

#define DIGITS "0123456789"

enum { MAX_NESTED_LABELS = 2, MAX_QUOTED = 120 };

typedef struct {
    Arena *arena;
    NameCache *names;
    Map labels; // of the outermost nodes
    size_t task_count;
} Reader;

// The node that a piece of text belongs to.
typedef struct {
    const char *name;
    unsigned depth; // how many labels it had
} Owner;

typedef struct {
    const LabelledText *labelled;
    PastedMachines description;
    const Error *error;
} Part;

typedef VEC(Part) Parts;

static const Error *read_text(Reader *reader, Owner owner, const char *text, LabelStyle first,
                              PastedMachines *description);

Machine unread_machine(const char *name, const char *why)
{
    return (Machine){.name = name, .gpus_are_untold = true, .why_unread = why};
}

static bool is_task(const char *label)
{
    return !label[strspn(label, DIGITS)];
}

static const char *name_within(Arena *arena, Owner owner, const char *label)
{
    if (is_task(label))
        return str_format(arena, "%s, task %s", owner.name, label);
    return owner.depth ? str_format(arena, "%s, %s", owner.name, label) : str_copy(arena, label);
}

static bool is_like_host(const char *label, LabelStyle style)
{
    return is_task(label) ? style == LABELS_WITH_COLON : strpbrk(label, DIGITS "/") != NULL;
}

typedef struct {
    size_t described;
    size_t failed; // parts that are empty, or only complain of nvidia-smi
    Certainty best;
    bool has_host, has_sure_label, has_lower_case, has_lone_rule;
} Tally;

static Tally tally_of(const Parts *parts, LabelStyle style)
{
    Tally tally = {.has_host = style == LABELS_OF_LAUNCHER};
    EACH (part, parts) {
        const LabelledText *labelled = part->labelled;
        const char *text = text_string(&labelled->text);
        tally.has_lone_rule |= str_starts(text, "+--") && !text[strspn(text, "+-= \n")];
        Certainty certainty = part->description.certainty;
        tally.failed +=
            !certainty && (!text[strspn(text, " \t\n")] || strcasestr(text, "nvidia-smi"));
        bool is_index = is_task(labelled->label) && style != LABELS_WITH_COLON;
        if (!certainty || (certainty < DESCRIBES_BY_TOOL && (labelled->may_be_key || is_index)))
            continue;
        tally.described++;
        tally.best = MAX(tally.best, certainty);
        tally.has_sure_label |= !labelled->may_be_key;
        tally.has_host |= !labelled->may_be_key && is_like_host(labelled->label, style);
        tally.has_lower_case |= labelled->label[0] >= 'a';
    }
    return tally;
}

// Whether the labels name nodes. "n1: " is a host and "main: " may be a function, so the text after
// the labels decides.
static bool are_nodes(const Parts *parts, LabelStyle style, Certainty of_the_rest)
{
    Tally tally = tally_of(parts, style);
    size_t described = tally.described;
    // If a table's ruled line has a label to itself, the labels count lines or seconds, and not
    // nodes.
    if (!described || tally.has_lone_rule || (described == 1 && !tally.has_sure_label))
        return false;
    // A log next to a tool's output, or next to more of the same log, is about the same machine.
    if (tally.best < of_the_rest ||
        (described == 1 && tally.best == DESCRIBES_BY_MENTION && of_the_rest))
        return false;
    if (style == LABELS_IN_FRAME)
        return tally.has_host || described == parts->count ||
               (tally.best == DESCRIBES_BY_TOOL && described + tally.failed == parts->count);
    if (style == LABELS_AS_TITLE && parts->count == 1)
        return false;
    bool are_most =
        described == parts->count || (2 * described >= parts->count && tally.has_lower_case);
    return tally.has_host || tally.best == DESCRIBES_BY_TOOL || are_most;
}

// The paragraphs, and a label, of the parts that were read.
typedef struct {
    size_t first, last;
    const char *label;
} Surroundings;

static Surroundings surroundings_of(const Parts *parts)
{
    Surroundings read = {SIZE_MAX, 0, ""};
    EACH (part, parts)
        if (part->description.certainty) {
            read.first = MIN(read.first, part->labelled->first_paragraph);
            read.last = MAX(read.last, part->labelled->last_paragraph);
            read.label = part->labelled->label;
        }
    return read;
}

// Whether a part that describes nothing is a node. In doubt it is, since a lost node would pass
// every check.
static bool is_node(const LabelledText *part, LabelStyle style, Surroundings read)
{
    size_t stem = strcspn(read.label, DIGITS);
    if (style <= LABELS_IN_FRAME || (stem && strncmp(part->label, read.label, stem) == 0))
        return true;
    bool is_near = part->first_paragraph <= read.last && part->last_paragraph >= read.first;
    if (style == LABELS_AS_TITLE)
        return false;
    if (style == LABELS_BY_EXAMPLE)
        return is_near && (is_like_host(part->label, style) || part->label[0] >= 'a');
    return is_near || (!part->may_be_key && is_like_host(part->label, style));
}

static const char *why_unread(Arena *arena, const Part *part)
{
    if (part->error && part->error->code != ERROR_UNKNOWN_KIND)
        return part->error->message;
    const char *text = text_string(&part->labelled->text);
    text += strspn(text, " \t\n|!=>{}");
    if (!*text)
        return "printed nothing";
    const char *words = str_slice(arena, text, strnlen(text, MAX_QUOTED));
    Strings squeezed = str_split(arena, words, " \t\n");
    return part->error ? part->error->message
                       : str_format(arena, "printed \"%s\"", str_join(arena, &squeezed, " "));
}

static const Error *add_machine(Arena *arena, Machine machine, PastedMachines *description)
{
    PUSH(arena, &description->machines, machine);
    description->gpu_count += machine.gpus.count;
    if (description->machines.count > MAX_MACHINES || description->gpu_count > MAX_CLUSTER_GPUS)
        return error_new(arena, ERROR_LIMIT, "lists more than %d nodes or %d GPUs", MAX_MACHINES,
                         MAX_CLUSTER_GPUS);
    return NULL;
}

static size_t task_number(const char *label)
{
    return MIN(strtoul(label, NULL, 10), MAX_MACHINES);
}

static void note_label(Reader *reader, const char *label, LabelStyle style)
{
    if (style == LABELS_WITH_COLON && is_task(label)) {
        reader->task_count = MAX(reader->task_count, task_number(label) + 1);
        label = str_format(reader->arena, "%zu", task_number(label)); // it may be padded
    }
    map_add(reader->arena, &reader->labels, label);
}

// clush -b gives one output for a list of nodes.
static const Error *add_part(Reader *reader, Owner owner, LabelStyle style, Part *part,
                             PastedMachines *description)
{
    Arena *arena = reader->arena;
    const char *label = str_copy(arena, part->labelled->label);
    const char *name = name_within(arena, owner, label);
    Machines *found = &part->description.machines;
    if (!found->count)
        PUSH(arena, found, unread_machine(name, why_unread(arena, part)));
    Strings hosts = {&label, 1, 0};
    if (style == LABELS_IN_FRAME) {
        hosts = (Strings){0};
        TRY(hostlist_expand(arena, label, &hosts));
    }
    EACH (host, &hosts) {
        if (!owner.depth)
            note_label(reader, *host, style);
        EACH (machine, found) {
            Machine own = *machine;
            if (str_starts(own.name, name) && hosts.count > 1)
                own.name = str_format(arena, "%s%s", *host, own.name + strlen(name));
            TRY(add_machine(arena, own, description));
        }
    }
    description->certainty = MAX(description->certainty, part->description.certainty);
    return NULL;
}

static const Error *read_parts(Reader *reader, Arena *scratch, Owner owner, const SplitText *split,
                               Parts *parts)
{
    if (split->parts.count > MAX_MACHINES)
        return error_new(reader->arena, ERROR_LIMIT, "lists more than %d nodes", MAX_MACHINES);
    size_t count = 0;
    EACH (labelled, &split->parts) {
        SCRATCH(own, scratch);
        Part part = {*labelled};
        Owner inner = {name_within(reader->arena, owner, (*labelled)->label), owner.depth + 1};
        const char *text = paste_without_prefixes(own, text_string(&(*labelled)->text));
        part.error = read_text(reader, inner, text, 0, &part.description);
        if (part.error && part.error->code == ERROR_LIMIT)
            return error_about(reader->arena, inner.name, part.error);
        if ((count += part.description.machines.count) > MAX_MACHINES)
            return error_new(reader->arena, ERROR_LIMIT, "lists more than %d nodes", MAX_MACHINES);
        part.description = part.error ? (PastedMachines){0} : part.description;
        PUSH(scratch, parts, part);
    }
    return NULL;
}

// Leaves the description empty if the text has no labels of this style.
static const Error *read_labelled(Reader *reader, Owner owner, const char *text, LabelStyle style,
                                  PastedMachines *description)
{
    SCRATCH(scratch, reader->arena);
    SplitText split = paste_split(scratch, text, style);
    Parts parts = {0};
    TRY(read_parts(reader, scratch, owner, &split, &parts));
    if (!are_nodes(&parts, style, DESCRIBES_NOTHING))
        return NULL;
    PastedMachines rest = {0};
    const Error *error = read_text(reader, owner, text_string(&split.unlabelled), style + 1, &rest);
    if (error && error->code != ERROR_UNKNOWN_KIND)
        return error;
    if (!are_nodes(&parts, style, rest.certainty))
        return NULL;
    Surroundings read = surroundings_of(&parts);
    EACH (part, &parts)
        if (part->description.certainty || is_node(part->labelled, style, read))
            TRY(add_part(reader, owner, style, part, description));
    EACH (machine, &rest.machines)
        TRY(add_machine(reader->arena, *machine, description));
    return NULL;
}

static const Error *read_text(Reader *reader, Owner owner, const char *text, LabelStyle first,
                              PastedMachines *description)
{
    for (LabelStyle style = first; style < LABEL_STYLE_COUNT && owner.depth < MAX_NESTED_LABELS;
         style++) {
        TRY(read_labelled(reader, owner, text, style, description));
        if (description->machines.count)
            return NULL;
    }
    TRY(describe_machines(reader->arena, reader->names, text, description));
    Machines *found = &description->machines;
    EACH (machine, found)
        if (!machine->name)
            machine->name = found->count > 1 ? str_format(reader->arena, "%s #%td", owner.name,
                                                          machine - found->items + 1)
                                             : owner.name;
    return NULL;
}

// Adds the nodes that printed nothing, as far as a launcher's errors or gaps in its numbering show
// them.
static const Error *add_silent_nodes(Reader *reader, Owner owner, const char *text,
                                     PastedMachines *description)
{
    Arena *arena = reader->arena;
    LaunchFailures failures = paste_launch_failures(arena, text);
    EACH (machine, &description->machines)
        if (failures.count)
            map_add(arena, &reader->labels, machine->name);
    Strings hosts = {0};
    EACH (failure, &failures) {
        size_t first = hosts.count;
        if (failure->task && reader->task_count)
            reader->task_count = MAX(reader->task_count, task_number(failure->task) + 1);
        else
            TRY(hostlist_expand(arena, failure->hosts, &hosts));
        const char *why = str_format(arena, "was not reached: \"%.*s\"", MAX_QUOTED, failure->line);
        for (size_t i = first; i < hosts.count; i++)
            if (map_add(arena, &reader->labels, hosts.items[i]))
                TRY(add_machine(arena, unread_machine(hosts.items[i], why), description));
    }
    for (size_t task = 0; task < reader->task_count; task++) {
        const char *label = str_format(arena, "%zu", task);
        if (map_add(arena, &reader->labels, label))
            TRY(add_machine(arena,
                            unread_machine(name_within(arena, owner, label), "printed nothing"),
                            description));
    }
    return NULL;
}

const Error *machines_from_text(Arena *arena, NameCache *names, const char *source,
                                const char *text, Machines *machines)
{
    SCRATCH(scratch, arena);
    Reader reader = {arena, names};
    Owner owner = {source, 0};
    PastedMachines description = {0};
    text = paste_without_prefixes(scratch, text);
    TRY(read_text(&reader, owner, text, 0, &description));
    if (!description.machines.count)
        return error_new(arena, ERROR_UNKNOWN_KIND, "describes no machine");
    TRY(add_silent_nodes(&reader, owner, text, &description));
    if (description.machines.count > MAX_MACHINES - machines->count)
        return error_new(arena, ERROR_LIMIT, "makes more than %d machines", MAX_MACHINES);
    APPEND(arena, machines, &description.machines);
    return NULL;
}
