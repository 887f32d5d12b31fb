// Machines from a text that has no labels: saved ones, a scheduler's list, tools' output or a log.
#include <string.h>

#include "machine/machine.h"
#include "paste/machine_json.h"
#include "paste/paste.h"
#include "paste/slurm.h"
#include "paste/tool_output.h"

enum { MAX_PASTE_SIZE = 16 << 20 };

// Where two outputs state the same thing, the one listed first is believed.
static const ToolOutput *const outputs[] = {
    &smi_xml_output,      &smi_query_output, &smi_table_output,
    &device_query_output, &smi_list_output,  &collect_env_output,
    &proc_nvidia_output,  &rocminfo_output,  &kfd_output,
};

// Ranks lists of GPUs: by how many are identified, and then by length.
static size_t rank_of_list(const Gpus *gpus)
{
    size_t identified = 0;
    EACH (gpu, gpus)
        identified += gpu->arch != 0;
    return identified * (MAX_GPUS + 1) + gpus->count;
}

static void absorb(Arena *arena, NameCache *names, Machine *whole, Machine part)
{
    if (!whole->driver.version.count)
        whole->driver.version = part.driver.version;
    if (!whole->driver.cuda.count)
        whole->driver.cuda = part.driver.cuda;
    whole->glibc = whole->glibc.count ? whole->glibc : part.glibc;
    whole->cpu = whole->cpu ? whole->cpu : part.cpu;
    whole->gpus_are_untold |= part.gpus_are_untold;
    machine_identify(names, &part);
    // Each vendor's tools list only its own GPUs.
    Gpus rival = {0}, others = {0};
    EACH (gpu, &whole->gpus)
        PUSH(arena, gpu_vendor(gpu) & gpus_vendors(&part.gpus) ? &rival : &others, *gpu);
    if (!part.gpus.count || rank_of_list(&part.gpus) <= rank_of_list(&rival))
        return;
    APPEND(arena, &others, &part.gpus);
    whole->gpus = others;
}

static bool says_something(const Machine *machine)
{
    return machine->gpus.count || machine->driver.version.count || machine->driver.cuda.count ||
           machine->gpus_are_untold || machine->state.status != DRIVER_WORKS;
}

// Whether two outputs describe the same machine, as when nvidia-smi ran in a loop.
static bool is_repeat(const Machine *a, const Machine *b)
{
    if (a->gpus.count != b->gpus.count || !str_equal(a->name, b->name) ||
        version_compare(driver_number(&a->driver), driver_number(&b->driver)) != 0 ||
        version_compare(a->driver.cuda, b->driver.cuda) != 0)
        return false;
    for (size_t i = 0; i < a->gpus.count; i++) {
        const Gpu *one = &a->gpus.items[i], *other = &b->gpus.items[i];
        if (!gpus_are_alike(one, other) ||
            (one->uuid && other->uuid && !str_equal(one->uuid, other->uuid)))
            return false;
    }
    return true;
}

// People quote a table's first line in the prose around it. That is not a second machine.
static bool is_quotation(const Machine *machine, const Machine *beside)
{
    return machine->gpus_are_untold && machine->state.status == DRIVER_WORKS && !machine->name &&
           beside->gpus.count &&
           version_compare_shared(driver_number(&machine->driver),
                                  driver_number(&beside->driver)) == 0;
}

static void keep(Arena *arena, const Machine *machine, Machines *found)
{
    Machine *last = found->count ? &found->items[found->count - 1] : NULL;
    if (last && is_quotation(last, machine))
        *last = *machine;
    else if (!last || !(is_repeat(last, machine) || is_quotation(machine, last)))
        PUSH(arena, found, *machine);
}

static const Error *check_same_driver(Arena *arena, Version known, Version other)
{
    if (!known.count || !other.count || version_compare_shared(known, other) == 0)
        return NULL;
    return error_new(arena, ERROR_DAMAGED,
                     "has output for the drivers %s and %s; give each machine its own file",
                     driver_version_text(arena, known), driver_version_text(arena, other));
}

typedef struct {
    Arena *arena;
    NameCache *names;
    PastedMachines *description;
} Reader;

static const Error *check_gpu_count(Arena *arena, const Machine *machine)
{
    if (machine->gpus.count > MAX_GPUS)
        return error_new(arena, ERROR_LIMIT, "lists more than %d GPUs", MAX_GPUS);
    return NULL;
}

static const Error *add_output(const Reader *reader, Machine *whole, Machine part)
{
    TRY(check_gpu_count(reader->arena, &part));
    TRY(check_same_driver(reader->arena, whole->driver.version, part.driver.version));
    absorb(reader->arena, reader->names, whole, part);
    return NULL;
}

static void add_machine(const Reader *reader, Machine machine, Certainty certainty)
{
    machine.gpus_are_untold = machine.state.status != DRIVER_FINDS_NO_GPU;
    machine_identify(reader->names, &machine);
    keep(reader->arena, &machine, &reader->description->machines);
    reader->description->certainty = MAX(reader->description->certainty, certainty);
}

static bool has_sure_gpu(const Machine *machine)
{
    EACH (gpu, &machine->gpus)
        if (!gpu->is_tentative)
            return true;
    return false;
}

// CSV rows of one machine are merged with its other outputs. Rows of several machines are added as
// they are.
static const Error *add_rows(const Reader *reader, Machines rows, Machine *whole)
{
    if (rows.count == 1) {
        whole->name = rows.items[0].gpus.count ? rows.items[0].name : NULL;
        return add_output(reader, whole, rows.items[0]);
    }
    bool has_gpu = false;
    EACH (machine, &rows) {
        TRY(check_gpu_count(reader->arena, machine));
        Machine identified = {0};
        absorb(reader->arena, reader->names, &identified, *machine);
        has_gpu |= identified.gpus.count != 0;
    }
    EACH (machine, &rows) {
        Machine alone = {machine->name};
        absorb(reader->arena, reader->names, &alone, *machine);
        if (has_gpu && (alone.name || says_something(&alone)))
            add_machine(reader, alone,
                        has_sure_gpu(machine) ? DESCRIBES_BY_TOOL : DESCRIBES_BY_MENTION);
    }
    return NULL;
}

// Adds GPU models that only a log names. CSV rows with no header may be just the log's lines that
// happen to look like rows, and so may miss some.
static void add_other_models(const Reader *reader, Gpus logged, Machine *machine)
{
    Machine found = {.gpus = logged};
    machine_identify(reader->names, &found);
    EACH (gpu, &found.gpus) {
        bool is_new = gpu->arch && machine->gpus.count < MAX_GPUS;
        EACH (known, &machine->gpus)
            is_new &= known->arch != gpu->arch;
        if (is_new)
            PUSH(reader->arena, &machine->gpus, *gpu);
    }
}

// Adds what the tools left out: the GPUs of a vendor for whom they listed none, or the driver.
static const Error *fill_in(const Reader *reader, const Strings *lines, bool has_bare_rows,
                            Machine *machine)
{
    Arena *arena = reader->arena;
    Machine on_bus = {0}, by_id = {0}, logged = {0}, found = {0};
    lspci_read(arena, lines, &on_bus);
    rocm_smi_read(arena, lines, &by_id);
    const Error *two_drivers = logs_read(arena, lines, &logged);
    TRY(add_output(reader, &found, (Machine){.gpus = on_bus.gpus}));
    TRY(add_output(reader, &found, (Machine){.gpus = by_id.gpus}));
    Vendors listed = gpus_vendors(&machine->gpus);
    Gpus named = {0};
    EACH (gpu, &logged.gpus) // an NVIDIA GPU in a log is already in the tool's list
        if (!machine->gpus.count || (gpu->name && str_starts(gpu->name, "AMD ")))
            PUSH(arena, &named, *gpu);
    if (!on_bus.gpus.count)
        TRY(add_output(reader, &found, (Machine){.gpus = named}));
    EACH (gpu, &found.gpus)
        if (!(gpu_vendor(gpu) & listed))
            PUSH(arena, &machine->gpus, *gpu);
    if (has_bare_rows)
        add_other_models(reader, logged.gpus, machine);
    if (machine->driver.version.count || machine->driver.cuda.count ||
        !(gpus_vendors(&machine->gpus) & VENDOR_NVIDIA))
        return NULL;
    machine->driver = logged.driver;
    return two_drivers;
}

static const Error *read_section(const Reader *reader, const Strings *lines)
{
    Arena *arena = reader->arena;
    Machine machine = {0};
    EACH_ROW (output, outputs) {
        Machine part = {0};
        TRY((*output)->read(arena, lines, &part));
        TRY(add_output(reader, &machine, part));
    }
    Machines rows = {0};
    TRY(smi_csv_read(arena, lines, &rows));
    bool is_tools = says_something(&machine);
    bool may_be_bare = !rows.count && !machine.gpus.count;
    if (may_be_bare)
        smi_read_bare_csv(arena, lines, &rows);
    size_t before = reader->description->machines.count;
    TRY(add_rows(reader, rows, &machine));
    is_tools |= has_sure_gpu(&machine);
    if (reader->description->machines.count == before)
        TRY(fill_in(reader, lines, may_be_bare && rows.count, &machine));
    smi_add_lost_gpus(arena, lines, &machine);
    // /proc lists the GPUs even when nvidia-smi fails, but only a working nvidia-smi gives the CUDA
    // level.
    if (!machine.gpus.count || !machine.driver.cuda.count)
        machine.state.status = smi_read_failure(lines);
    if (gpus_vendors(&machine.gpus) == VENDOR_AMD && machine.state.status == DRIVER_FINDS_NO_GPU)
        machine.state.status = DRIVER_WORKS;
    if (says_something(&machine))
        add_machine(reader, machine,
                    is_tools || machine.state.status ? DESCRIBES_BY_TOOL : DESCRIBES_BY_MENTION);
    return NULL;
}

// Which outputs the line is the heading of, one bit for each.
static unsigned headings_of(Arena *arena, const char *line)
{
    unsigned headings = 0;
    for (unsigned i = 0; i < COUNT(outputs); i++)
        headings |= (unsigned)outputs[i]->is_heading(arena, line) << i;
    // A collect_env report is often pasted without its first line.
    bool is_report = line_value(line, "GPU models and configuration") != NULL;
    return headings << 2 | (unsigned)is_report << 1 | (unsigned)smi_csv_is_heading(arena, line);
}

static const Error *read_paste(const Reader *reader, const char *text)
{
    Strings lines = paste_lines(reader->arena, text), section = {lines.items, 0, 0};
    PastedMachines *description = reader->description;
    unsigned seen = 0;
    EACH (line, &lines) {
        unsigned headings = headings_of(reader->arena, *line);
        if (headings & seen) {
            TRY(read_section(reader, &section));
            section = (Strings){line, 0, 0};
            seen = 0;
        }
        seen |= headings;
        section.count++;
    }
    TRY(read_section(reader, &section));
    return description->machines.count ? NULL : rocminfo_read_failure(reader->arena, text);
}

static Machine copy_machine(Arena *arena, Machine machine)
{
    machine.name = str_copy(arena, machine.name);
    machine.features = NULL;
    Gpus gpus = {0};
    EACH (gpu, &machine.gpus) {
        Gpu own = *gpu;
        own.name = str_copy(arena, gpu->name);
        own.uuid = str_copy(arena, gpu->uuid);
        own.pci_bus_id = str_copy(arena, gpu->pci_bus_id);
        PUSH(arena, &gpus, own);
    }
    machine.gpus = gpus;
    return machine;
}

// Works in scratch memory, since a text is read once for each possible style of labels.
static const Error *add_pasted(Arena *arena, NameCache *names, const char *text,
                               PastedMachines *description)
{
    SCRATCH(scratch, arena);
    PastedMachines pasted = {0};
    TRY(error_copy(arena, read_paste(&(Reader){scratch, names, &pasted}, text)));
    if (pasted.certainty < description->certainty)
        return NULL;
    description->certainty = pasted.certainty;
    EACH (machine, &pasted.machines)
        PUSH(arena, &description->machines, copy_machine(arena, *machine));
    return NULL;
}

// Other text may stand beside a list of nodes; what is left for the other readers is in `rest`.
static const Error *read_lists(Arena *arena, const char *text, Machines *listed, Text *rest)
{
    TRY(machine_json_read(arena, text, listed, rest));
    if (!listed->count && strstr(text, "NodeName=") && strstr(text, "Gres="))
        return scontrol_read(arena, text, listed);
    if (listed->count)
        return NULL;
    if (strlen(text) > MAX_PASTE_SIZE)
        return error_new(arena, ERROR_LIMIT, "is no list of nodes, and a paste has at most %d MiB",
                         MAX_PASTE_SIZE >> 20);
    text_add_bytes(rest, text, strlen(text));
    if (!strstr(text, "gpu:") && !strstr(text, "GRES"))
        return NULL;
    Strings lines = paste_lines(rest->arena, text);
    return sinfo_read(arena, &lines, listed);
}

const Error *describe_machines(Arena *arena, NameCache *names, const char *text,
                               PastedMachines *description)
{
    SCRATCH(scratch, arena);
    Text rest = {.arena = scratch};
    TRY(read_lists(arena, text, &description->machines, &rest));
    EACH (machine, &description->machines) {
        TRY(check_gpu_count(arena, machine));
        machine_identify(names, machine);
        description->certainty = DESCRIBES_BY_TOOL;
    }
    if (strspn(text_string(&rest), " \t\n,[]") < rest.length && rest.length <= MAX_PASTE_SIZE)
        TRY(add_pasted(arena, names, rest.chars, description));
    if (description->certainty == DESCRIBES_BY_TOOL || !strstr(text, "NODELIST") ||
        strstr(text, "_NODELIST") || strstr(text, "JOBID"))
        return NULL;
    return error_new(
        arena, ERROR_UNSUPPORTED,
        "is sinfo's output without a GRES column that stands apart; run `sinfo -o '%%N %%G %%f'`");
}
