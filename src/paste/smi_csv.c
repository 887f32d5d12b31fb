// nvidia-smi --query-gpu=... --format=csv, with any columns and from any number of machines, also
// after a trip through a spreadsheet.
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/map.h"
#include "paste/paste.h"
#include "paste/tool_output.h"
#include "tables/archs.h"
#include "tables/cuda_releases.h"
#include "tables/name_words.h"

#define DIGITS "0123456789"

typedef enum {
    NAME,
    CAPABILITY,
    DRIVER,
    PCI_DEVICE, // a header has one of these
    UUID,
    BUS_ID,
    INDEX, // which tell the GPUs apart
    HOST,
    COMPUTE_MODE,
    FIELD_COUNT,
} Field;

static const struct {
    const char *title;
    Field field;
    bool is_vague; // counts as a header only beside another title
} titles[] = {
    {"name", NAME},
    {"gpu_name", NAME},
    {"gpu_model", NAME},
    {"gpu_type", NAME, true},
    {"product_name", NAME, true},
    {"gpu", NAME, true},
    {"model", NAME, true},
    {"compute_cap", CAPABILITY},
    {"compute_capability", CAPABILITY, true},
    {"driver_version", DRIVER},
    {"kmd_version", DRIVER},
    {"driver", DRIVER, true},
    {"pci.device_id", PCI_DEVICE},
    {"uuid", UUID},
    {"gpu_uuid", UUID},
    {"pci.bus_id", BUS_ID},
    {"gpu_bus_id", BUS_ID},
    {"index", INDEX},
    {"host", HOST},
    {"hostname", HOST},
    {"host_name", HOST},
    {"node", HOST},
    {"node_name", HOST},
    {"nodename", HOST},
    {"server", HOST},
    {"machine", HOST},
    {"compute_mode", COMPUTE_MODE},
};

typedef struct {
    char separator;
    VEC(Field) fields;
} Header;

typedef struct {
    const char *host;
    Version driver;
    Gpu gpu;
    bool has_gpu;
    Text identity; // the same for each sample of one GPU
} Row;

// Rows with the same host and driver are one machine.
typedef struct {
    Arena *arena;
    Machines *machines;
    Map places, seen;
} Table;

static void add_row(Table *table, const Row *row)
{
    Arena *arena = table->arena;
    const char *driver = version_text(arena, row->driver);
    const char *key = str_format(arena, "%s\n%s", row->host ? row->host : "", driver ? driver : "");
    size_t *place = map_get(&table->places, key);
    if (!place) {
        place = arena_copy(arena, &table->machines->count, sizeof *place);
        map_put(arena, &table->places, key, place);
        PUSH(arena, table->machines, {.name = row->host, .driver.version = row->driver});
    }
    const char *name = row->gpu.name ? row->gpu.name : "";
    if (row->has_gpu && (!row->identity.length ||
                         map_add(arena, &table->seen,
                                 str_format(arena, "%s\n%s%s", key, row->identity.chars, name))))
        PUSH(arena, &table->machines->items[*place].gpus, row->gpu);
}

// "Driver Version" is driver_version, as someone retyped it.
static bool is_title(const char *typed, const char *title)
{
    for (; *typed && *title; typed++, title++)
        if (strncasecmp(typed, title, 1) != 0 && !(strchr(" -", *typed) && strchr("_.", *title)))
            return false;
    return *typed == *title;
}

static bool read_header(Arena *arena, const char *line, Header *header)
{
    static const char *const words[] = {"name",   "gpu",      "model",    "compute",
                                        "driver", "_version", "device_id"};
    bool is_likely = false;
    EACH_ROW (word, words)
        is_likely = is_likely || strcasestr(line, *word);
    if (!is_likely || strchr(line, ':'))
        return false;
    SCRATCH(scratch, arena);
    Header found = {csv_separator(line)};
    Strings cells = csv_row(scratch, &(Strings){&line, 1, 0}, &(size_t){0}, found.separator);
    size_t weight = 0;
    bool has_fact = false;
    Field *fields = NEW_ARRAY(scratch, Field, cells.count);
    for (size_t i = 0; i < cells.count; i++) {
        fields[i] = FIELD_COUNT;
        EACH_ROW (row, titles)
            if (is_title(cells.items[i], row->title)) {
                fields[i] = row->field;
                weight += row->is_vague ? 1 : 2;
                has_fact |= row->field <= PCI_DEVICE;
            }
    }
    if (!has_fact || weight < 2)
        return false;
    found.fields.items = arena_copy(arena, fields, cells.count * sizeof *fields);
    found.fields.count = cells.count;
    *header = found;
    return true;
}

bool smi_csv_is_heading(Arena *arena, const char *line)
{
    Header header;
    return read_header(arena, line, &header);
}

// A spreadsheet writes 9.0 as "9", and 8.9 perhaps as "8,9".
static const char *as_decimal(Arena *arena, const char *cell)
{
    char *number = str_format(arena, "%s%s", cell, strpbrk(cell, ".,") ? "" : ".0");
    char *comma = strchr(number, ',');
    if (comma)
        *comma = '.';
    return version_parse(number).count ? number : ""; // prose after the table is no number
}

static Version driver_of_cell(Arena *arena, const char *cell)
{
    if (version_parse(cell).count == 1) // a branch
        return scan_driver_version(cell);
    const char *number = as_decimal(arena, cell), *point = strchr(number, '.');
    bool lost_zero = point && strlen(point) == 2; // 595.8 was 595.80
    return scan_driver_version(lost_zero ? str_format(arena, "%s0", number) : number);
}

// A table may have both a "name" and a "gpu" column, one of which holds the host or the index.
static bool is_better_name(const char *name, const char *known)
{
    return !known || (!starts_like_gpu_name(known) && strlen(name) > 2) ||
           starts_like_gpu_name(name);
}

// False for a line that is no row.
static bool read_row(Arena *arena, const Header *header, const Strings *cells, Row *row)
{
    const char *values[FIELD_COUNT + 1] = {0};
    for (size_t i = 0; i < MIN(cells->count, header->fields.count); i++) {
        Field field = header->fields.items[i];
        const char *value = known_text(cells->items[i]);
        if (!value || (field == NAME && !is_better_name(value, values[NAME])))
            continue;
        if (field == DRIVER)
            row->driver = version_max(row->driver, driver_of_cell(arena, value));
        if (field >= UUID && field <= INDEX)
            text_add(&row->identity, "%s,", value);
        values[field] = value;
    }
    Gpu *gpu = &row->gpu;
    *gpu = (Gpu){
        .name = values[NAME],
        .arch = values[CAPABILITY] ? scan_capability(as_decimal(arena, values[CAPABILITY])) : 0,
        .uuid = values[UUID],
        .pci_device = scan_pci_device(values[PCI_DEVICE]),
        .is_prohibited = is_prohibited_mode(values[COMPUTE_MODE]),
    };
    if (values[HOST] && strcasecmp(values[HOST], "total") == 0) // a sheet's sums
        return false;
    row->host =
        values[HOST] ? values[HOST] : row->host; // a sheet may name the host on its first row only
    row->has_gpu =
        row->driver.count || gpu->arch || gpu->pci_device ||
        str_starts(gpu->uuid ? gpu->uuid : "", "GPU-") ||
        (gpu->name && starts_like_gpu_name(gpu->name) && cells->count >= header->fields.count);
    if (!row->has_gpu && gpu->name && cells->count >= header->fields.count) {
        // Any table may have a column called "name".
        gpu->is_tentative = true;
        row->has_gpu = is_amd_name(gpu->name) ||
                       (strpbrk(gpu->name, DIGITS) && (values[HOST] || !strchr(gpu->name, ' ')));
    }
    return row->has_gpu ||
           (values[HOST] && pattern_match("%$", values[HOST], NULL) && cells->count > 1);
}

// A comma that was not quoted moves every later cell into the wrong column.
static bool is_shifted(const Header *header, const Strings *cells)
{
    bool has_gpu = false, has_more = false;
    for (size_t i = 0; i < cells->count; i++) {
        has_gpu |= starts_like_gpu_name(cells->items[i]);
        has_more |= i >= header->fields.count && *cells->items[i];
    }
    return has_gpu && has_more && header->fields.count > 1;
}

const Error *smi_csv_read(Arena *arena, const Strings *lines, Machines *machines)
{
    Table table = {arena, machines};
    Header header = {0};
    const char *host = NULL;
    for (size_t at = 0; at < lines->count && machines->count <= MAX_MACHINES; at++) {
        const char *line = lines->items[at];
        if (read_header(arena, line, &header) || !header.fields.count)
            continue;
        Strings cells = csv_row(arena, lines, &at, header.separator);
        if (is_shifted(&header, &cells))
            return error_new(arena, ERROR_DAMAGED,
                             "the row '%.80s' has %zu cells, and its header %zu; put quotes around "
                             "a cell that holds a separator",
                             line, cells.count, header.fields.count);
        Row row = {host, .identity.arena = arena};
        if (!read_row(arena, &header, &cells, &row))
            continue;
        host = row.host;
        add_row(&table, &row);
    }
    return NULL;
}

// With no header and no units, 350.00 is more likely watts than a driver, unless it is the row's
// only number.
static bool is_surely_driver(Version version, bool is_only_number)
{
    if (version.part[0] < cuda_release_oldest()->driver.part[0] || version.count != 2)
        return version.count == 3 && version.part[0] >= 100;
    const CudaRelease *release = cuda_release_find(driver_of_version(version).cuda);
    return version.part[1] && version.part[0] < 1000 &&
           (is_only_number || (release && release->driver.part[0] == version.part[0]));
}

// A loop may put the host before the first cell: "n1 NVIDIA A100", or "n1.txt:NVIDIA A100".
static const char *name_in_cell(Arena *arena, const char *cell, bool is_first, Row *row)
{
    size_t length = strcspn(cell, " \t:");
    const char *rest = cell + length + strspn(cell + length, " \t:");
    if (starts_like_gpu_name(cell))
        return cell;
    if (!is_first || !starts_like_gpu_name(rest) || strcspn(cell, DIGITS) >= length ||
        cell[length + 1] == ' ')
        return NULL;
    row->host = isalpha((unsigned char)*cell) ? str_slice(arena, cell, length) : NULL;
    return rest;
}

static Row read_bare_row(Arena *arena, const Strings *cells)
{
    Row row = {0};
    size_t large_numbers = 0;
    EACH (cell, cells)
        large_numbers += version_parse(*cell).count > 1 && version_parse(*cell).part[0] >= 100;
    EACH (cell, cells) {
        Version number = version_parse(*cell);
        const char *name = name_in_cell(arena, *cell, cell == cells->items, &row);
        if (name && !row.gpu.name)
            row.gpu.name = name;
        else if (str_starts(*cell, "GPU-"))
            row.gpu.uuid = *cell;
        else if (is_surely_driver(number, large_numbers == 1) && number.count >= row.driver.count)
            row.driver = number;
        else if (number.count == 2 && (*cell)[strlen(*cell) - 2] == '.' &&
                 arch_info(scan_capability(*cell)))
            row.gpu.arch = scan_capability(*cell);
        else if (cell == cells->items && pattern_match("%$", *cell, NULL) &&
                 !strspn(*cell, DIGITS) && !pattern_match("P#$", *cell, NULL))
            row.host = *cell;
        row.gpu.is_prohibited |= is_prohibited_mode(*cell);
    }
    row.gpu.is_tentative = !row.gpu.arch && !row.gpu.uuid && !row.driver.count;
    // A line with a driver's version is a row, whatever its GPU is called.
    if (!row.gpu.name && row.driver.count == 3 && cells->count > 1) {
        row.gpu.name = version_parse(cells->items[0]).count ? cells->items[1] : cells->items[0];
        row.host = NULL;
    }
    row.has_gpu = row.gpu.name != NULL;
    return row;
}

// A name alone is a row only if nothing else is on its line but short values.
static bool is_prose(const Row *row, const Strings *cells)
{
    enum { MAX_SPACES = 7 };
    size_t spaces = 0;
    for (const char *at = row->gpu.name; (at = strchr(at, ' ')); at++)
        spaces++;
    bool has_words = false;
    EACH (cell, cells)
        has_words |= !strstr(*cell, row->gpu.name) && pattern_match("% % %", *cell, NULL);
    return spaces > MAX_SPACES || strpbrk(row->gpu.name, ":=") ||
           (row->gpu.is_tentative && has_words);
}

void smi_read_bare_csv(Arena *arena, const Strings *lines, Machines *machines)
{
    Table table = {arena, machines};
    for (size_t at = 0; at < lines->count && machines->count <= MAX_MACHINES; at++) {
        const char *line = lines->items[at];
        if (!strpbrk(line, DIGITS) && !starts_like_gpu_name(line))
            continue;
        char separator = ',';
        if (!strchr(line, ',') || strchr(line, ';'))
            separator = csv_separator(line);
        Strings cells = csv_row(arena, lines, &at, separator);
        Row row = read_bare_row(arena, &cells);
        if (row.has_gpu && !is_prose(&row, &cells))
            add_row(&table, &row);
    }
}
