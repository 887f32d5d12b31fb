// Describes machines: this one, those that options name, and those in files or pasted text.
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "io/host.h"
#include "machine/product_names.h"
#include "model/devices.h"
#include "model/machine.h"

// named.c: a machine that is described by options.

typedef struct {
    Strings gpus; // each may be a list
    const char *driver, *min_driver, *glibc, *cpu;
} MachineNames;

// What is not named stays unknown.
const Error *machine_from_names(Arena *arena, const MachineNames *names, Machine *machine);

// gpu_names.c: what people call a GPU: a product, a target or a cloud instance type, perhaps with a
// count.

enum { MAX_NAME_LENGTH = 200 };

// An unknown or ambiguous name is an error that lists the candidates.
const Error *gpu_from_name(Arena *arena, const ProductTable *table, const char *typed, Gpu *gpu);
// "8.6", "86", "sm_86", "9.0a", "80-real" or "8.6+PTX". False for anything else.
bool arch_from_name(Arena *arena, const char *name, Arch *arch);

// identify.c: derives archs and CUDA levels from what a source states about a machine.

// A cache of looked-up GPU names, since a cluster repeats a few names many times.
typedef struct {
    Arena *arena; // the only field to set
    ProductTable *table;
    Map gpus;
} NameCache;

// Gives each GPU its arch, by name or PCI id, and the driver its CUDA level.
void machine_identify(NameCache *names, Machine *machine);

// pasted.c: machines from a text that has no labels: saved ones, a scheduler's list, tools' output
// or a log.

typedef enum {
    DESCRIBES_NOTHING,
    DESCRIBES_BY_MENTION, // a log or a note names a GPU
    DESCRIBES_BY_TOOL,
} Certainty;

typedef struct {
    Machines machines; // identified
    Certainty certainty;
    size_t gpu_count; // a running total, for callers that join descriptions
} PastedMachines;

// Fills in an empty description, which stays so if the text describes no machine.
const Error *describe_machines(Arena *arena, NameCache *names, const char *text,
                               PastedMachines *description);

// nodes.c: splits a text among the nodes that wrote it, and only then reads each one's share.

// Adds every node that the text names. It is an error if none could be read. A node that does not
// give its name is named after its label, or else after `source`.
const Error *machines_from_text(Arena *arena, NameCache *names, const char *source,
                                const char *text, Machines *machines);
// Stands for a node whose output is missing, or says nothing that can be used.
Machine unread_machine(const char *name, const char *why);

// described.c: machines that files describe: saved ones, pasted tool output, and a scheduler's
// nodes.

// Each path is a file, a pipe, a folder of files, or "-". One that describes no machine stands
// for a node that was not read. It is an error if none describes any.
const Error *machines_from_files(Arena *arena, const Strings *paths, Machines *machines);

// live.c: this machine, as its driver and its kernel describe it.

typedef struct {
    Machine machine;
    Devices visible; // by CUDA ordinal; MIG can give one GPU several
    Devices hidden;
} LiveMachine;

// The driver is called in this process, or in children if the host has a time-out for it.
const Error *live_machine_probe(Arena *arena, const Host *host, LiveMachine *live);

// amd_live.c: this machine's AMD GPUs, from the kernel's topology. No library of ROCm's is called.

typedef struct {
    Gpus gpus;
    Devices visible; // by HIP ordinal
    Devices hidden;
    const char *hiding_setting; // "NAME=VALUE", if that leaves no GPU
} AmdGpus;

AmdGpus amd_gpus_probe(Arena *arena, const Host *host);

// groups.c: sorts machines into groups that get the same verdicts, so that each is judged once.

// In the order of their first members. Each group has at least one item in `gpus`: where there is
// no GPU to judge, one with neither name nor arch stands in.
MachineGroups group_machines(Arena *arena, const Machines *machines);

// choose.c: from the options of `check` to the machines that it judges against.

// The machines in `files`. With no files, the machine that `names` describes if it names a GPU, and
// otherwise this one. `names` fills in or overrides details, and `machines` are any that were read
// before. The result has one item for each group. The host's root is not used, since an image runs
// on this machine's driver.
const Error *machines_to_judge(Arena *arena, const Host *host, const MachineNames *names,
                               const Strings *files, Machines machines, MachineGroups *groups);

// device_names.c: the names that frameworks give to devices.

typedef struct {
    DeviceType type;
    bool has_id;
    uint32_t id;
} DeviceName;

// "GPU:1", "/gpu:1", "/job:w/replica:0/task:0/device:GPU:1" or "cuda:1". Anything else has the
// type DEVICE_UNKNOWN.
DeviceName device_name_parse(Arena *arena, const char *text);
