// The output of tools that describe one machine. Each reader takes the lines of paste_lines(),
// skips those that are not its own, and records what the rest state, without drawing conclusions.
#pragma once

#include "base/error.h"
#include "model/machine.h"

typedef struct {
    // Whether the line appears once in each output, so that a second one starts another machine.
    bool (*is_heading)(Arena *arena, const char *line);
    const Error *(*read)(Arena *arena, const Strings *lines, Machine *machine);
} ToolOutput;

extern const ToolOutput smi_xml_output, smi_query_output, smi_table_output, smi_list_output,
    device_query_output, collect_env_output, proc_nvidia_output, rocminfo_output, kfd_output;

// Rows of --format=csv make a machine for each host and driver.
bool smi_csv_is_heading(Arena *arena, const char *line);
const Error *smi_csv_read(Arena *arena, const Strings *lines, Machines *machines);
// Reads the rows of --format=csv,noheader. Prose can look like them, so call this only if the text
// has no tool's output.
void smi_read_bare_csv(Arena *arena, const Strings *lines, Machines *machines);

// These fill in what the tools above leave out.
void lspci_read(Arena *arena, const Strings *lines, Machine *machine);
void rocm_smi_read(Arena *arena, const Strings *lines, Machine *machine);
// Returns an error if the log names two drivers. Its GPUs are read all the same.
const Error *logs_read(Arena *arena, const Strings *lines, Machine *machine);

// What nvidia-smi prints in place of its table. DRIVER_WORKS if there is no such line.
DriverStatus smi_read_failure(const Strings *lines);
// Adds one of no known model for each GPU that nvidia-smi could not reach.
void smi_add_lost_gpus(Arena *arena, const Strings *lines, Machine *machine);
// Why rocminfo listed nothing. NULL if the text has no such line.
const Error *rocminfo_read_failure(Arena *arena, const char *text);
