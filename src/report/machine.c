// The result of `machine`.
#include "base/map.h"
#include "report/report.h"

enum { MAX_SHOWN_NAMES = 6 };

// Leaves out a CUDA level that is only a lower bound, since it would be read back as exact.
static Version sure_level(const Driver *driver)
{
    return driver->cuda_is_floor ? (Version){0} : driver->cuda;
}

static void write_gpus(Page *page, const Machine *machine)
{
    Arena *arena = page->arena;
    Gpus visible = {0}, hidden = {0};
    EACH (gpu, &machine->gpus)
        PUSH(arena, gpu->is_hidden ? &hidden : &visible, *gpu);
    const char *none = machine->gpus_are_untold ? "not given" : hidden.count ? NULL : "none";
    page_field(page, "GPUs", visible.count ? gpus_label(arena, &visible) : none);
    page_field(page, "hidden", hidden.count ? gpus_label(arena, &hidden) : NULL);
    EACH (gpu, &machine->gpus)
        if (!gpu->arch) {
            page_field(page, "",
                       gpu->is_amd ? "`rocminfo` prints the processors"
                                   : "`nvidia-smi -L` prints the full names");
            break;
        }
}

static void write_facts(Page *page, const Machine *machine)
{
    Arena *arena = page->arena;
    const DriverState *state = &machine->state;
    if (machine->why_unread) {
        page_field(page, "not read", machine->why_unread);
        return;
    }
    write_gpus(page, machine);
    const char *number = driver_version_text(arena, driver_number(&machine->driver));
    bool is_amd = gpus_vendors(&machine->gpus) == VENDOR_AMD;
    page_field(page, "driver", number || state->status || is_amd ? number : "not given");
    page_field(page, "CUDA", version_text(arena, sure_level(&machine->driver)));
    if (state->status != DRIVER_WORKS)
        page_field(page, "status",
                   str_format(arena, "driver %s; `gpuvet check` says more",
                              driver_status_names[state->status]));
    page_field(page, "libcuda", state->library);
    page_field(page, "JIT", machine->driver.jit ? jit_mode_names[machine->driver.jit] : NULL);
    page_field(page, "system", machine->platform ? platform_names[machine->platform] : NULL);
    page_field(page, "CPU", cpu_name(machine->cpu));
    page_field(page, "glibc", version_text(arena, machine->glibc));
}

typedef struct {
    const Machine *first;
    Strings names;
} Alike;

// Machines that would be printed alike are printed once.
void write_machines(Page *page, const Machines *machines)
{
    Arena *arena = page->arena;
    VEC(Alike *) groups = {0};
    Map by_text = {0};
    EACH (machine, machines) {
        Page context = {.arena = arena, .text.arena = arena};
        write_facts(&context, machine);
        Alike *group = map_get(&by_text, text_string(&context.text));
        if (!group) {
            group = NEW(arena, Alike);
            group->first = machine;
            map_put(arena, &by_text, text_string(&context.text), group);
            PUSH(arena, &groups, group);
        }
        PUSH(arena, &group->names, machine->name ? machine->name : "(unnamed)");
    }
    EACH (group, &groups) {
        if (group != groups.items)
            page_end_line(page);
        page_add(page, STYLE_BOLD, "%s", str_join_some(arena, &(*group)->names, MAX_SHOWN_NAMES));
        page_end_line(page);
        write_facts(page, (*group)->first);
    }
}

// The keys beyond the fixed ones are left out at their defaults, which keeps a node's line short
// enough for srun to pass it on in one piece.
static void put_if(Json parent, const char *key, const char *text)
{
    if (text)
        put_string(parent, key, text);
}

static void put_flag(Json parent, const char *key, bool is_set)
{
    if (is_set)
        put_bool(parent, key, true);
}

static void put_state(Json item, const Machine *machine)
{
    const DriverState *state = &machine->state;
    put_if(item, "platform", machine->platform ? platform_names[machine->platform] : NULL);
    put_if(item, "jit", machine->driver.jit ? jit_mode_names[machine->driver.jit] : NULL);
    put_flag(item, "nvml_mismatched", state->nvml_is_mismatched);
    put_flag(item, "gpus_untold", machine->gpus_are_untold);
    put_if(item, "unread", machine->why_unread);
    put_flag(item, "cpu_node", machine->is_cpu_node);
    if (state->status == DRIVER_WORKS)
        return;
    put_string(item, "driver_status", driver_status_names[state->status]);
    if (state->error)
        put_number(item, "cuda_error", state->error);
    put_if(item, "libcuda", state->library);
    put_if(item, "visible_devices", state->visible_devices);
}

static void put_machine(Json item, const Machine *machine)
{
    Arena *arena = item.arena;
    put_string(item, "name", machine->name);
    put_string(item, "driver", driver_version_text(arena, driver_number(&machine->driver)));
    put_version(item, "cuda", sure_level(&machine->driver));
    put_string(item, "cpu", cpu_name(machine->cpu));
    put_version(item, "glibc", machine->glibc);
    put_state(item, machine);
    Json gpus = put_list(item, "gpus");
    EACH (gpu, &machine->gpus) {
        Json entry = put_object(gpus, NULL);
        put_string(entry, "name", gpu->name);
        put_string(entry, "arch", gpu_arch_name(arena, gpu));
        put_if(entry, "target", gpu_target_name(arena, gpu));
        put_if(entry, "uuid", gpu->uuid);
        put_flag(entry, "hidden", gpu->is_hidden);
        put_flag(entry, "prohibited", gpu->is_prohibited);
        put_flag(entry, "mig", gpu->has_mig_on);
    }
}

void put_machines(Json document, const Machines *machines)
{
    Json list = put_list(document, "machines");
    EACH (machine, machines)
        put_machine(put_object(list, NULL), machine);
}
