// The table that nvidia-smi prints by default.
#include <string.h>

#include "paste/paste.h"
#include "paste/tool_output.h"

// The heading's first number is nvidia-smi's own version, which under WSL differs from the
// driver's.
static bool is_heading(Arena *arena, const char *line)
{
    (void)arena;
    bool has_driver = strstr(line, "Driver Version:") || strstr(line, "KMD Version:");
    return has_driver &&
           (strstr(line, "NVIDIA-SMI") || (strchr(line, '|') && strstr(line, "CUDA")));
}

static void read_heading(const char *line, Driver *driver)
{
    const char *version = line_find_value(line, "KMD Version");
    const char *cuda = line_find_value(line, "CUDA UMD Version");
    driver->version =
        scan_driver_version(version ? version : line_find_value(line, "Driver Version"));
    driver->cuda = scan_cuda_level(cuda ? cuda : line_find_value(line, "CUDA Version"));
}

// "0 Tesla T4 Off": an index, a name and a mode. Rows of MIG devices and processes have no mode.
static void read_gpu(Arena *arena, const char *cell, const char *next_cell, Machine *machine)
{
    static const char *modes[] = {"On", "Off", "N/A", "ERR!", "WDDM", "TCC", "MCDM"};
    Strings words = str_split(arena, cell, " \t");
    if (words.count < 3 || version_parse(words.items[0]).count != 1 ||
        !strings_contain(&(Strings){modes, COUNT(modes), 0}, words.items[words.count - 1]))
        return;
    Strings place = str_split(arena, next_cell, " \t");
    if (!place.count || !(strchr(place.items[0], ':') || str_equal(place.items[0], "N/A")))
        return;
    Strings name = {words.items + 1, words.count - 2, 0};
    PUSH(arena, &machine->gpus,
         {.name = known_text(str_join(arena, &name, " ")),
          .pci_bus_id = known_text(place.items[0])});
}

// A GPU in MIG mode is unusable until it has an instance. This is noted only if every GPU is in
// that mode.
static void note_empty_mig(const Strings *lines, Machine *machine)
{
    size_t enabled = 0;
    bool has_no_instance = false;
    EACH (line, lines) {
        enabled += strstr(*line, " Enabled |") != NULL;
        has_no_instance |= strstr(*line, "No MIG devices found") != NULL;
    }
    if (has_no_instance && enabled >= machine->gpus.count)
        EACH (gpu, &machine->gpus)
            gpu->has_mig_on = gpu->is_hidden = true;
}

static const Error *read_table(Arena *arena, const Strings *lines, Machine *machine)
{
    EACH (line, lines) {
        if (is_heading(arena, *line))
            read_heading(*line, &machine->driver);
        // Every cell is tried, since a paste may have lost its line ends.
        Strings cells = strchr(*line, '|') ? str_split(arena, *line, "|") : (Strings){0};
        for (size_t i = 0; i < cells.count; i++) {
            if (i + 1 < cells.count)
                read_gpu(arena, cells.items[i], cells.items[i + 1], machine);
            if (machine->gpus.count && strstr(cells.items[i], " Prohibited"))
                machine->gpus.items[machine->gpus.count - 1].is_prohibited = true;
        }
    }
    note_empty_mig(lines, machine);
    return NULL;
}

const ToolOutput smi_table_output = {is_heading, read_table};

DriverStatus smi_read_failure(const Strings *lines)
{
    static const struct {
        const char *words;
        DriverStatus status;
    } failures[] = {
        {"Failed to initialize NVML: Driver/library version mismatch", DRIVER_MISMATCHED},
        {"NVIDIA-SMI has failed because", DRIVER_FAILS},
        {"No devices were found", DRIVER_FINDS_NO_GPU},
    };
    EACH (line, lines)
        EACH_ROW (failure, failures)
            if (strstr(*line, failure->words))
                return failure->status;
    return DRIVER_WORKS;
}

void smi_add_lost_gpus(Arena *arena, const Strings *lines, Machine *machine)
{
    EACH (line, lines)
        if (strstr(*line, "Unable to determine the device handle") &&
            machine->gpus.count < MAX_GPUS)
            PUSH(arena, &machine->gpus, {0});
}
