// Sorts machines into groups that get the same verdicts, so that each is judged once.
#include <string.h>

#include "base/map.h"
#include "machine/machine.h"

static Gpus distinct_gpus(Arena *arena, const Gpus *gpus, bool hidden)
{
    Gpus distinct = {0};
    EACH (gpu, gpus) {
        bool is_new = gpu->is_hidden == hidden;
        EACH (other, &distinct)
            is_new = is_new && !gpus_are_alike(other, gpu);
        if (is_new)
            PUSH(arena, &distinct, *gpu);
    }
    return distinct;
}

static void add_version(Text *key, Version version)
{
    text_add(key, "%u:%u.%u.%u.%u ", version.count, version.part[0], version.part[1],
             version.part[2], version.part[3]);
}

// The length comes first, so that no name can be mistaken for other fields of the key.
static void add_string(Text *key, const char *string)
{
    text_add(key, "%zu:%s ", string ? strlen(string) : 0, string ? string : "");
}

static void add_gpus(Text *key, const Gpus *gpus)
{
    text_add(key, "%zu ", gpus->count);
    EACH (gpu, gpus) {
        text_add(key, "%u %d %d %d %u %d %d ", gpu->arch, gpu->is_prohibited, gpu->is_listed,
                 gpu->has_mig_on, gpu->passed_off_as, gpu->modes.sramecc, gpu->modes.xnack);
        add_string(key, gpu->name);
    }
}

// The key holds everything about a machine that any rule reads.
static const char *key_of(Arena *arena, const MachineGroup *group)
{
    Text key = {.arena = arena};
    const DriverState *state = &group->state;
    text_add(&key, "%d %d %d %d %d %d %u %d ", group->cpu, group->platform, group->gpus_are_untold,
             group->driver.jit, group->driver.cuda_is_floor, state->status, state->error,
             state->nvml_is_mismatched);
    add_version(&key, driver_number(&group->driver));
    add_version(&key, group->driver.cuda);
    add_version(&key, group->glibc);
    add_string(&key, state->library);
    add_string(&key, group->why_unread);
    add_gpus(&key, &group->gpus);
    if (!group->gpus.count) {
        add_string(&key, state->visible_devices);
        add_gpus(&key, &group->hidden);
    }
    return key.chars;
}

MachineGroups group_machines(Arena *arena, const Machines *machines)
{
    SCRATCH(scratch, arena);
    VEC(Machine *) found = {0};
    Map by_key = {0};
    EACH (machine, machines) {
        Machine alike = *machine;
        alike.gpus = distinct_gpus(arena, &machine->gpus, false);
        alike.hidden = distinct_gpus(arena, &machine->gpus, true);
        const char *key = key_of(scratch, &alike);
        Machine *group = map_get(&by_key, key);
        if (!group) {
            group = arena_copy(scratch, &alike, sizeof alike);
            map_put(scratch, &by_key, key, group);
            PUSH(scratch, &found, group);
        }
        PUSH(arena, &group->members, machine->name);
    }
    MachineGroups groups = {0};
    EACH (group, &found) {
        (*group)->has_no_gpu = !(*group)->gpus.count;
        if ((*group)->has_no_gpu)
            PUSH(arena, &(*group)->gpus, {0});
        PUSH(arena, &groups, **group);
    }
    return groups;
}
