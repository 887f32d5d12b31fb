// The logs and reports of any program. Each line is searched separately for a GPU's name, its
// index, its compute capability and the driver, so no program needs a pattern of its own.
#include <ctype.h>
#include <string.h>

#include "base/map.h"
#include "paste/paste.h"
#include "paste/tool_output.h"
#include "tables/archs.h"
#include "tables/cuda_releases.h"
#include "tables/name_words.h"

#define DIGITS "0123456789"

enum { MAX_LINE = 2000, MAX_NAME_WORDS = 8 }; // the rest of a longer line is not searched

// All rows are patterns of pattern_match(), and are tried at the start of each word.
static const char *const name_starts[] = {
    "NVIDIA GeForce ",
    "NVIDIA RTX",
    "NVIDIA GTX ",
    "NVIDIA Tesla ",
    "NVIDIA Quadro ",
    "NVIDIA TITAN ",
    "NVIDIA Graphics Device",
    "NVIDIA Jetson ",
    "NVIDIA Tegra ",
    "NVIDIA Thor",
    "NVIDIA CMP ",
    "NVIDIA A#",
    "NVIDIA B#",
    "NVIDIA H#",
    "NVIDIA L#",
    "NVIDIA T#",
    "NVIDIA V#",
    "NVIDIA GB#",
    "NVIDIA GH#",
    "NVIDIA-A#",
    "NVIDIA-B#",
    "NVIDIA-H#",
    "NVIDIA-L#",
    "NVIDIA-GeForce-",
    "NVIDIA-RTX-",
    "Tesla-",
    "GeForce GT",
    "GeForce RTX ",
    "GeForce MX",
    "GeForce #",
    "Tesla K#",
    "Tesla M#",
    "Tesla P#",
    "Tesla T#",
    "Tesla V#",
    "Quadro %",
    "GRID A#",
    "GRID T#",
    "GRID V#",
    "GRID K#",
    "TITAN V",
    "TITAN X",
    "TITAN RTX",
    "RTX #",
    "RTX A#",
    "RTX PRO #",
    "GTX #",
    "A100-",
    "Orin",
    "AMD Radeon",
    "AMD Instinct ",
    "Radeon RX ",
    "Radeon Pro ",
    "Radeon #",
    "Instinct MI",
};

// After these keys a GPU's name needs no maker: "GPU: 8x H100".
static const char *const name_keys[] = {"GPU~:~", "GPUs~:~", "GPU model~:~", "GPU type~:~",
                                        "GPU name~:~"};

// A name within a sentence may be anyone's GPU, so it counts only after one of these words.
static const char *const introductions[] = {"device ", "GPU ", "using ", "detected ", "found "};

static const char *const index_forms[] = {
    "device~{#}", "device:~{#}", "device \\#{#}", "GPU~{#}", "GPU:~{#}", "GPU[{#}]",
    "GPU \\#{#}", "cuda:{#}",    "cuda{#}",       "id={%}",  "id {#}",   "{#:%:%}",
};

static const struct {
    const char *pattern;
    bool needs_name; // without a GPU's name, it may be the program's build target
} capability_keys[] = {
    {"compute capability"},
    {"compute_capability"},
    {"computeCapability"},
    {"compute cap"},
    {"compute_cap"},
    {"CUDA capability"},
    {"device capability"},
    {"compute="},
    {"gcnArchName"},
    {"CudaDeviceProperties(*major"},
    {"gpu_type="},
    {"GFX Version"},
    {"TARGET_GRAPHICS_VERSION"},
    {"capability", true},
    {"compute", true},
    {"major", true},
    {"cc", true},
    {"sm", true},
};

static const char *const driver_keys[] = {"driver", "cudaDriver", "CUDA API (", "kernel reported",
                                          "kernel module"};

// What may stand between a key and its value.
static const char *const fillers[] = {"version", "api",  "is ",    "of ",  "sm",
                                      "major",   "full", "nvidia", "cuda", "v"};

// A value after one of these words is a requirement, and not what the machine has.
static const char *const demands[] = {"requir",   "minimum",   "supports ", "supported ",
                                      "at least", "recommend", "need",      "only ",
                                      "e.g",      "such as",   "upgrade",   "update"};

#define MATCH_ANY(rows, text, capture) match_any(rows, COUNT(rows), text, capture)

static const char *match_any(const char *const *rows, size_t count, const char *text,
                             Capture *capture)
{
    for (size_t i = 0; i < count; i++) {
        bool may_match = (*rows[i] | ' ') == (*text | ' ') || *rows[i] == '{';
        const char *rest = may_match ? pattern_match(rows[i], text, capture) : NULL;
        if (rest)
            return rest;
    }
    return NULL;
}

static const char *value_after(const char *key_end)
{
    for (const char *at = key_end; at; at = MATCH_ANY(fillers, key_end, NULL))
        key_end = at + strspn(at, " \t:=\"'(._-|");
    return key_end;
}

// "8.6", "86", "8, 6", "8, minor=6" or "gfx90a". Not "8.0+" or "8.0 or higher".
static Target scan_target(const char *value)
{
    Target target = {0};
    if (target_scan_processor(value, &target))
        return target;
    const char *end;
    Version number = version_scan(value, &end);
    Capture minor;
    if (number.count == 1 && number.part[0] < 30 &&
        (pattern_match(",~{#}", end, &minor) || pattern_match("* minor*{#}", end, &minor)))
        number = (Version)V2(number.part[0], (uint32_t)strtoul(minor.start, NULL, 10));
    Arch arch = number.count == 1 ? number.part[0]
                : number.count == 2 && number.part[0] < 100 && number.part[1] < 10
                    ? number.part[0] * 10 + number.part[1]
                    : 0;
    bool is_range =
        *end == '+' || pattern_match(" or ", end, NULL) || pattern_match(" and ", end, NULL);
    bool is_plausible = arch_info(arch) || (number.count == 2 && arch_may_be_new(arch));
    return (Target){.arch = is_plausible && !is_range ? arch : 0};
}

// Programs give either the driver's release or its CUDA level under the same label.
static Driver scan_driver(const char *value)
{
    const char *end;
    Version number = driver_of_windows_version(version_scan(value, &end));
    const CudaRelease *oldest = cuda_release_oldest(), *newest = cuda_release_newest();
    if (isalnum((unsigned char)*end) || *end == '+' || pattern_match(" or ", end, NULL))
        return (Driver){0};
    if (number.part[0] >= oldest->driver.part[0] && number.part[0] < 1000)
        return (Driver){.version = number};
    if (number.count == 1)
        number = version_of_packed_cuda(number.part[0]);
    bool is_level =
        number.part[0] >= oldest->cuda.part[0] && number.part[0] <= newest->cuda.part[0] + 1;
    return (Driver){.cuda = is_level ? version_cut(number, 2) : (Version){0}};
}

// Each word of a name starts with a capital or holds a digit. A word before a colon is the next
// key.
static size_t name_length(const char *name)
{
    const char *end = name;
    for (size_t words = 0; words < MAX_NAME_WORDS; words++) {
        const char *word = end + (words && *end == ' ');
        size_t length = strcspn(word, " \t,;:=\"'|()[]{}<>/\\");
        if (str_starts(word + length, "(TM)"))
            length += strlen("(TM)");
        bool is_key = words > 1 && word[length] && strchr(":=", word[length]) &&
                      strcspn(word, DIGITS) >= length;
        if (!length || is_key ||
            (words > 1 && !isupper((unsigned char)*word) && !isdigit((unsigned char)*word)))
            break;
        end = word + length;
        if (*end != ' ' || end[-1] == '.')
            break;
    }
    return (size_t)(end - name) - (end > name && end[-1] == '.' && !str_starts(end - 2, ".."));
}

typedef struct {
    Gpus gpus, mentions; // `mentions` count only beside a compute capability
    Strings indexes;
    Target target, target_of_name;
    Driver driver;
} LineFacts;

// A line may have several indexes, as in "GPU 0,1,2".
static void read_indexes(Arena *arena, const char *word, LineFacts *facts)
{
    Capture index;
    if (facts->indexes.count || !MATCH_ANY(index_forms, word, &index))
        return;
    size_t length = MAX(index.length, strspn(index.start, DIGITS ","));
    facts->indexes = str_split(arena, str_slice(arena, index.start, length), ",");
}

static void read_capability(const char *word, LineFacts *facts)
{
    EACH_ROW (key, capability_keys) {
        Target *target = key->needs_name ? &facts->target_of_name : &facts->target;
        const char *end = match_any(&key->pattern, 1, word, NULL);
        if (end && !target->arch)
            *target = scan_target(value_after(end));
    }
    if (str_starts(word, "gfx") && !facts->target_of_name.arch)
        facts->target_of_name = scan_target(word);
}

static void read_driver(const char *line, const char *word, LineFacts *facts)
{
    const char *end = MATCH_ANY(driver_keys, word, NULL);
    Driver driver = end ? scan_driver(value_after(end)) : (Driver){0};
    // A number such as 535.54.03 needs no key, unless it is part of a file's name.
    bool needs_no_key = word == line || strchr(" \t\"'(", word[-1]);
    if (needs_no_key && version_scan(word, NULL).count == 3)
        driver.version = scan_driver(word).version;
    facts->driver.version = version_max(facts->driver.version, driver.version);
    facts->driver.cuda = version_max(facts->driver.cuda, driver.cuda);
}

// Returns its length, or 0 if no name starts here.
static size_t read_name(Arena *arena, const char *word, bool is_introduced, LineFacts *facts)
{
    const char *value = MATCH_ANY(name_keys, word, NULL);
    bool is_bare =
        value && !MATCH_ANY(name_starts, value, NULL) &&
        (pattern_match("#~x~%", value, NULL) ||
         (isalpha((unsigned char)*value) && strcspn(value, DIGITS) <= 3 && strpbrk(value, DIGITS)));
    if (!is_bare && !MATCH_ANY(name_starts, word, NULL))
        return 0;
    const char *name = is_bare ? value : word;
    size_t length = name_length(name);
    PUSH(arena, is_bare || is_introduced ? &facts->gpus : &facts->mentions,
         {.name = str_slice(arena, name, length), .is_tentative = is_bare});
    return (size_t)(name - word) + length;
}

// Whether the word follows a key, a mark or a number, as opposed to another word of a sentence.
static bool stands_apart(const char *line, const char *word)
{
    while (word > line && word[-1] == ' ')
        word--;
    return word == line || !isalpha((unsigned char)word[-1]) || pattern_match("x ", word - 1, NULL);
}

static LineFacts read_line(Arena *arena, const char *line)
{
    LineFacts facts = {0};
    const char *introduced = NULL;
    for (const char *at = line; *at && at < line + MAX_LINE; at++) {
        if (!isalnum((unsigned char)*at) || (at > line && isalnum((unsigned char)at[-1])))
            continue;
        if (MATCH_ANY(demands, at, NULL))
            break;
        read_indexes(arena, at, &facts);
        size_t length = read_name(arena, at, at == introduced || stands_apart(line, at), &facts);
        if (length) {
            at += length - 1;
            continue;
        }
        introduced = MATCH_ANY(introductions, at, NULL);
        read_capability(at, &facts);
        read_driver(line, at, &facts);
    }
    if (!facts.gpus.count && (facts.target.arch || facts.target_of_name.arch))
        facts.gpus = facts.mentions;
    if (facts.gpus.count && !facts.target.arch)
        facts.target = facts.target_of_name;
    return facts;
}

typedef struct {
    Arena *arena;
    Gpus named, nameless;
    size_t last_named; // the first GPU that the latest line added
    Strings indexes;   // from a line that heads one GPU's lines
    Map seen, has_index, named_indexes;
} Log;

// An arch from the GPU's name is kept, since a line may give the capability that the program
// requires. An AMD GPU's target may differ from its name's because of an override.
static void give_target(Gpu *gpu, Target target)
{
    bool is_amd_gpu =
        gpu->name && is_amd_name(gpu->name); // HIP invents a CUDA capability for these
    if (gpu->arch || !target.arch || (is_amd_gpu && arch_vendor(target.arch) != VENDOR_AMD))
        return;
    gpu->arch = target.arch;
    gpu->modes = target.modes;
    gpu->is_tentative = arch_vendor(target.arch) == VENDOR_NVIDIA;
}

// A log names a GPU many times, with its index or without.
static void add_gpu(Log *log, Gpu gpu, Gpus *gpus, const Strings *indexes)
{
    Arena *arena = log->arena;
    const char *name = gpu.name ? gpu.name : arch_name(arena, gpu.arch);
    if (map_add(arena, &log->seen, name))
        PUSH(arena, gpus, gpu);
    EACH (index, indexes)
        if (gpus->count <= MAX_GPUS &&
            map_add(arena, &log->seen, str_format(arena, "%s\n%s", *index, name)) &&
            !map_add(arena, &log->has_index, name))
            PUSH(arena, gpus, gpu);
}

// A capability on a line with no name belongs to the GPU above, unless its index is another GPU's.
static void add_capability(Log *log, Target target, const Strings *indexes)
{
    bool is_another = indexes->count && log->named_indexes.count &&
                      !map_get(&log->named_indexes, indexes->items[0]);
    for (size_t i = log->last_named; !is_another && i < MIN(log->named.count, MAX_GPUS); i++)
        give_target(&log->named.items[i], target);
    Gpu gpu = {.arch = target.arch, .modes = target.modes};
    add_gpu(log, gpu, is_another ? &log->named : &log->nameless, indexes);
}

static void add_gpus(Log *log, const LineFacts *facts)
{
    const Strings *indexes = facts->indexes.count ? &facts->indexes : &log->indexes;
    size_t before = log->named.count;
    EACH (gpu, &facts->gpus) {
        if (facts->gpus.count == 1)
            give_target(gpu, facts->target);
        add_gpu(log, *gpu, &log->named, indexes);
    }
    if (facts->gpus.count) {
        log->last_named = before;
        EACH (index, indexes)
            map_add(log->arena, &log->named_indexes, *index);
    } else if (facts->target.arch) {
        add_capability(log, facts->target, indexes);
    }
}

static const Error *add_version(Arena *arena, Version *known, Version other,
                                const char *(*text)(Arena *, Version))
{
    if (known->count && other.count && version_compare_shared(*known, other) != 0)
        return error_new(arena, ERROR_DAMAGED,
                         "names the drivers %s and %s; give each machine its own file",
                         text(arena, *known), text(arena, other));
    *known = version_max(*known, other);
    return NULL;
}

const Error *logs_read(Arena *arena, const Strings *lines, Machine *machine)
{
    Log log = {arena};
    const Error *conflict = NULL;
    EACH (line, lines) {
        LineFacts facts = read_line(arena, *line);
        add_gpus(&log, &facts);
        if (pattern_match("GPU:~#$", *line, NULL))
            log.indexes = facts.indexes;
        Driver *driver = &machine->driver;
        conflict = conflict ? conflict
                            : add_version(arena, &driver->version, facts.driver.version,
                                          driver_version_text);
        conflict = conflict ? conflict
                            : add_version(arena, &driver->cuda, facts.driver.cuda, version_text);
    }
    machine->gpus = log.named.count ? log.named : log.nameless;
    return conflict;
}
