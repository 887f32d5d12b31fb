#include <string.h>

#include "api/call.h"
#include "machine/machine.h"
#include "report/report.h"

static void redact(Machine *machine)
{
    machine->name = NULL;
    if (machine->why_unread) // the reason quotes the node's output
        machine->why_unread = "gave no description";
    EACH (gpu, &machine->gpus)
        gpu->uuid = NULL;
    const char *visible = machine->state.visible_devices;
    if (visible && (strcasestr(visible, "GPU-") || strcasestr(visible, "MIG-")))
        machine->state.visible_devices = "(UUIDs)";
}

static void write_text(Page *page, const void *machines)
{
    write_machines(page, machines);
}

const Error *take_machines(Arena *arena, const gpuvet_result *given, Machines *machines)
{
    *machines = (Machines){0};
    if (!given)
        return NULL;
    if (given->write_text != write_text)
        return error_new(arena, ERROR_USAGE, "`machines` takes a result of gpuvet_machine()");
    borrow_result(arena, given);
    EACH (machine, (const Machines *)given->answer) {
        Machine copy = *machine;
        copy.gpus = (Gpus){0};
        APPEND(arena, &copy.gpus, &machine->gpus);
        PUSH(arena, machines, copy);
    }
    return NULL;
}

static const Error *describe(const void *given, gpuvet_result *result)
{
    Arena *arena = result->arena;
    gpuvet_machine_options options = {0};
    TRY(take_options(arena, given, &options, sizeof options));
    TRY(check_flags(arena, options.flags, GPUVET_MACHINE_REDACT));
    Host host;
    TRY(take_host(arena, options.host, &host));
    Strings files = take_list(arena, options.files);
    Machines *machines = NEW(arena, Machines);
    TRY(machines_from_files(arena, &files, machines));
    if (!files.count) {
        LiveMachine live;
        TRY(live_machine_probe(arena, &host, &live));
        PUSH(arena, machines, live.machine);
        result->is_one_line = true; // srun and mpirun interleave the lines of their tasks
    }
    if (options.flags & GPUVET_MACHINE_REDACT)
        EACH (machine, machines)
            redact(machine);
    put_machines(result->document, machines);
    result->answer = machines;
    result->write_text = write_text;
    return NULL;
}

gpuvet_error *gpuvet_machine(const gpuvet_machine_options *options, gpuvet_result **result)
{
    return ask(describe, options, result);
}
