// From the options of `check` to the machines that it judges against.
#include "machine/machine.h"

static void override_gpus(Arena *arena, const Gpus *named, Machine *machine)
{
    Gpus gpus = {0};
    EACH (gpu, named) {
        PUSH(arena, &gpus, *gpu);
        // A named GPU still counts as listed by the driver if it matches one that is, or replaces
        // one whose name was cut off.
        EACH (own, &machine->gpus)
            gpus.items[gpus.count - 1].is_listed |=
                own->is_listed && (own->arch == gpu->arch || (!own->arch && named->count == 1));
    }
    machine->gpus = gpus;
    machine->gpus_are_untold = false;
    machine->gpus_are_named = true;
    if (machine->state.status == DRIVER_FINDS_NO_GPU || machine->state.status == DRIVER_ABSENT)
        machine->state = (DriverState){0};
}

// Naming another driver clears the real driver's faults, and its claim to support the GPUs.
static void override_driver(const Machine *named, Machine *machine)
{
    JitMode jit = machine->driver.jit;
    machine->driver = named->driver;
    machine->driver.jit = jit;
    machine->driver_is_minimum = named->driver_is_minimum;
    machine->state = (DriverState){.visible_devices = machine->state.visible_devices};
    machine->libcuda = NULL;
    EACH (gpu, &machine->gpus)
        gpu->is_listed = false;
}

static void override(Arena *arena, const Machine *named, Machine *machine)
{
    // An unread node needs both a GPU and a driver to be named, or it would pass on any driver.
    if (machine->why_unread && !(named->gpus.count && named->driver.cuda.count))
        return;
    machine->why_unread = NULL;
    if (named->gpus.count)
        override_gpus(arena, &named->gpus, machine);
    if (named->driver.cuda.count)
        override_driver(named, machine);
    machine->glibc = named->glibc.count ? named->glibc : machine->glibc;
    machine->cpu = named->cpu ? named->cpu : machine->cpu;
}

// Leaves out a cluster's login and control nodes, unless there are no others. Returns how many.
static size_t leave_out_cpu_nodes(Machines *machines)
{
    size_t kept = 0, all = machines->count;
    EACH (machine, machines)
        if (!machine->is_cpu_node)
            machines->items[kept++] = *machine;
    machines->count = kept ? kept : all;
    return all - machines->count;
}

const Error *machines_to_judge(Arena *arena, const Host *host, const MachineNames *names,
                               const Strings *files, Machines machines, MachineGroups *groups)
{
    Machine named;
    TRY(machine_from_names(arena, names, &named));
    if (files->count || machines.count) {
        TRY(machines_from_files(arena, files, &machines));
    } else if (named.gpus.count) {
        PUSH(arena, &machines, {0});
    } else {
        Host here = *host;
        here.root = NULL;
        LiveMachine live;
        TRY(live_machine_probe(arena, &here, &live));
        PUSH(arena, &machines, live.machine);
    }
    size_t left_out = leave_out_cpu_nodes(&machines);
    EACH (machine, &machines) {
        override(arena, &named, machine);
        machine->cpu_nodes_left_out = left_out;
    }
    *groups = group_machines(arena, &machines);
    return NULL;
}
