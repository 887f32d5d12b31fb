#include "paste/slurm.h"

#include <string.h>

#include "base/json.h"
#include "base/map.h"
#include "paste/paste.h"

#define BLANKS " \t\n"

// A MIG profile, as in "a100_3g.20gb". Its count is of slices, not of GPUs.
static bool is_mig_type(const char *type)
{
    const char *mark = strstr(type, "g.");
    return mark && mark > type && strchr("1234567", mark[-1]);
}

// One item: "gpu[:TYPE][:no_consume][:COUNT]". TYPE is whatever the site chose.
static const Error *read_resource(Arena *arena, const char *item, Machine *node)
{
    Strings parts = str_split(arena, item, ":");
    if (!parts.count || !str_equal(parts.items[0], "gpu"))
        return NULL;
    const char *type = NULL;
    size_t count = 1;
    for (size_t i = 1; i < parts.count; i++) {
        const char *part = parts.items[i], *end = part + strspn(part, "0123456789");
        if (i + 1 == parts.count && end > part && (!*end || (strchr("KMGTP", *end) && !end[1])))
            count = *end ? MAX_GPUS + 1 : strtoul(part, NULL, 10);
        else if (!str_equal(part, "no_consume"))
            type = part;
    }
    count = type && is_mig_type(type) ? MIN(count, 1) : count;
    if (count > MAX_GPUS - node->gpus.count)
        return error_new(arena, ERROR_LIMIT, "node %s has more than %d GPUs", node->name, MAX_GPUS);
    while (count--)
        PUSH(arena, &node->gpus, {.name = type});
    return NULL;
}

static const Error *read_gres(Arena *arena, char *list, Machine *node)
{
    // Brackets hold sockets or indexes, with commas and colons of their own.
    for (char *at = list; (at = strchr(at, '('));) {
        size_t length = strcspn(at, ")");
        memset(at, ',', length + (at[length] != '\0'));
    }
    Strings items = str_split(arena, list, ",");
    EACH (item, &items)
        TRY(read_resource(arena, *item, node));
    node->gpus_are_untold = false;
    node->is_cpu_node = !node->gpus.count;
    return NULL;
}

static const Error *check_size(Arena *arena, const Machines *machines, size_t gpu_count)
{
    if (machines->count > MAX_MACHINES || gpu_count > MAX_CLUSTER_GPUS)
        return error_new(arena, ERROR_LIMIT, "lists more than %d nodes or %d GPUs", MAX_MACHINES,
                         MAX_CLUSTER_GPUS);
    return NULL;
}

static char *value_of(Arena *arena, const char *word, const char *key)
{
    if (!str_starts(word, key))
        return NULL;
    word += strlen(key);
    return str_slice(arena, word, strcspn(word, BLANKS));
}

const Error *scontrol_read(Arena *arena, const char *text, Machines *machines)
{
    Machine *node = NULL;
    bool starts_line = true;
    size_t gpu_count = 0;
    for (const char *word = text + strspn(text, BLANKS); *word;) {
        char *value;
        // Reason= and Comment= hold free text, which may name a node.
        if (starts_line && (value = value_of(arena, word, "NodeName="))) {
            PUSH(arena, machines, {.name = value, .gpus_are_untold = true});
            node = &machines->items[machines->count - 1];
        } else if (node && !node->cpu && (value = value_of(arena, word, "Arch="))) {
            node->cpu = cpu_from_name(value);
        } else if (node && node->gpus_are_untold && (value = value_of(arena, word, "Gres="))) {
            TRY(read_gres(arena, value, node));
            gpu_count += node->gpus.count;
        } else if (node && !node->features &&
                   (value = value_of(arena, word, "AvailableFeatures="))) {
            node->features = value;
        }
        TRY(check_size(arena, machines, gpu_count));
        size_t length = strcspn(word, BLANKS), blanks = strspn(word + length, BLANKS);
        starts_line =
            memchr(word + length, '\n', blanks) || (starts_line && strspn(word, ">#*`") == length);
        word += length + blanks;
    }
    return NULL;
}

// One line of sinfo, or one item of JSON, may stand for many nodes.
typedef struct {
    const char *hosts, *gres, *features, *cpu;
} NodeSet;

// `seen` drops repeats, since a node is listed once for each of its partitions.
static const Error *add_nodes(Arena *arena, NodeSet set, Map *seen, size_t *gpu_count,
                              Machines *machines)
{
    Machine node = {.name = set.hosts,
                    .cpu = cpu_from_name(set.cpu),
                    .gpus_are_untold = true,
                    .features = str_copy(arena, set.features)};
    if (set.gres)
        TRY(read_gres(arena, str_copy(arena, set.gres), &node));
    Strings names = {0};
    TRY(hostlist_expand(arena, set.hosts, &names));
    EACH (name, &names) {
        *gpu_count += MAX(node.gpus.count, 1);
        node.name = *name;
        if (map_add(arena, seen, str_format(arena, "%s %.200s", *name, set.gres ? set.gres : "")))
            PUSH(arena, machines, node);
        TRY(check_size(arena, machines, *gpu_count));
    }
    return NULL;
}

typedef struct {
    size_t hosts, gres, features; // counted from 1; 0: there is none
} Columns;

static Columns columns_of_header(const Strings *titles)
{
    Columns columns = {0};
    for (size_t i = 0; i < titles->count; i++) {
        const char *title = titles->items[i];
        if (str_equal(title, "NODELIST") || str_equal(title, "HOSTNAMES") ||
            (str_equal(title, "PARTITION") && !columns.hosts))
            columns.hosts = i + 1;
        else if (str_equal(title, "GRES"))
            columns.gres = i + 1;
        else if (str_starts(title, "AVAIL_FE") || str_equal(title, "FEATURES"))
            columns.features = i + 1;
    }
    return columns;
}

static bool is_gres(const char *cell)
{
    return str_starts(cell, "gpu:") || strstr(cell, ",gpu:");
}

// With --noheader: the nodes are the cell that has a range, or else the first.
static Columns columns_of_row(const Strings *cells)
{
    Columns columns = {1};
    for (size_t i = 0; i < cells->count; i++)
        if (i && !columns.gres && is_gres(cells->items[i]))
            columns.gres = i + 1;
        else if (pattern_match("%[#", cells->items[i], NULL))
            columns.hosts = i + 1;
    columns.features = columns.gres ? columns.gres + 1 : 0;
    return columns;
}

static const char *cell_at(const Strings *cells, size_t column)
{
    return column && column <= cells->count ? cells->items[column - 1] : NULL;
}

// Logs have "gpu:0" too, so without a header some line must name a GPU type or sockets.
static bool has_sure_gres(const Strings *lines)
{
    EACH (line, lines)
        if (pattern_match("%*gpu:%:#", *line, NULL) || pattern_match("%*gpu:#(S:", *line, NULL))
            return true;
    return false;
}

// sinfo always puts a count after a GPU's type, so "gpu:a10" was cut off by a narrow column.
static const char *whole_gres(Arena *arena, const char *gres)
{
    const char *last = strrchr(gres, ':');
    bool is_cut = last && !strchr(gres, '(') && !pattern_match(":#$", last, NULL);
    return is_cut ? str_format(arena, "%s...:1", gres) : gres;
}

const Error *sinfo_read(Arena *arena, const Strings *lines, Machines *machines)
{
    Columns titled = {0};
    bool reads_bare_rows = has_sure_gres(lines);
    Map seen = {0};
    size_t gpu_count = 0;
    EACH (line, lines) {
        SCRATCH(scratch, arena);
        Strings cells = str_split(scratch, *line, " \t|;");
        Columns header = columns_of_header(&cells);
        bool is_header = header.hosts && header.gres;
        titled = is_header ? header : titled;
        Columns columns = titled.gres ? titled : columns_of_row(&cells);
        const char *hosts = cell_at(&cells, columns.hosts), *gres = cell_at(&cells, columns.gres);
        if (is_header || !hosts || !gres || strchr(hosts, ':'))
            continue;
        if (titled.gres ? !strchr(gres, ':') && !str_equal(gres, "(null)") : !reads_bare_rows)
            continue;
        NodeSet set = {str_copy(arena, hosts), whole_gres(scratch, gres),
                       cell_at(&cells, columns.features)};
        TRY(add_nodes(arena, set, &seen, &gpu_count, machines));
    }
    return NULL;
}

// Releases of Slurm give a list as a string, as an array, or as an object that holds either.
static const char *joined(Arena *arena, const json_t *value, const char *inner_key)
{
    value = json_is_object(value) ? json_object_get(value, inner_key) : value;
    if (!json_is_array(value))
        return json_string_value(value);
    Strings items = {0};
    for (size_t i = 0; i < json_array_size(value); i++)
        if (json_is_string(json_array_get(value, i)))
            PUSH(arena, &items, json_string_value(json_array_get(value, i)));
    return str_join(arena, &items, ",");
}

const Error *slurm_json_read(Arena *arena, const json_t *document, size_t *gpu_count,
                             Machines *machines)
{
    const json_t *list = json_object_get(document, "sinfo");
    const char *hosts_key = list ? "nodes" : "name";
    list = list ? list : json_object_get(document, "nodes");
    Map seen = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        NodeSet set = {joined(arena, json_object_get(item, hosts_key), "nodes"),
                       joined(arena, json_object_get(item, "gres"), "total"),
                       joined(arena, json_object_get(item, "features"), "total"),
                       json_text_at(item, "architecture")};
        if (set.hosts && set.gres)
            TRY(add_nodes(arena, set, &seen, gpu_count, machines));
    }
    return NULL;
}
