// This machine's AMD GPUs, from the kernel's topology.
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/path.h"
#include "io/host.h"
#include "machine/machine.h"
#include "paste/paste.h"
#include "tables/tables.h"

#define NODES "/sys/devices/virtual/kfd/kfd/topology/nodes"

typedef struct {
    Gpu gpu;
    Device device;
    bool may_open;
} Agent;
typedef VEC(Agent *) Agents;

static Strings lines_of(Arena *arena, const Host *host, const char *folder, const char *name)
{
    return paste_lines(arena, host_read_kernel_file(arena, host, path_join(arena, folder, name)));
}

static bool may_open(Arena *arena, const Host *host, const char *device)
{
    const char *outer = host_outer_path(arena, host, device);
    return outer && access(outer, R_OK | W_OK) == 0;
}

static Device device_of(Arena *arena, const Host *host, const char *node, const Strings *lines,
                        const Gpu *gpu)
{
    Strings memory = lines_of(arena, host, node, "mem_banks/0/properties");
    uint64_t per_unit = kfd_property(lines, "simd_per_cu");
    return (Device){DEVICE_GPU,
                    NULL,
                    "AMD",
                    gpu->name,
                    gpu->uuid,
                    gpu->pci_bus_id,
                    .arch = gpu->arch,
                    .frequency = kfd_property(lines, "max_engine_clk_fcompute"),
                    .num_cores = per_unit ? kfd_property(lines, "simd_count") / per_unit : 0,
                    .shared_memory_size = kfd_property(lines, "lds_size_in_kb") << 10,
                    .memory_size = kfd_property(&memory, "size_in_bytes")};
}

static const char *setting_of(Arena *arena, const Host *host, const char *variable)
{
    return str_format(arena, "%s=%s", variable,
                      str_shell_word(arena, host_variable(host, variable)));
}

// NULL for a CPU. An override that the runtime refuses stops it from starting at all.
static Agent *read_agent(Arena *arena, const Host *host, const char *node, AmdGpus *found)
{
    Strings lines = lines_of(arena, host, node, "properties");
    Agent *agent = NEW(arena, Agent);
    if (!kfd_read_gpu(arena, &lines, &agent->gpu))
        return NULL;
    const char *render =
        str_format(arena, "renderD%" PRIu64, kfd_property(&lines, "drm_render_minor"));
    Strings product =
        lines_of(arena, host, path_join(arena, "/sys/class/drm", render), "device/product_name");
    agent->gpu.name = agent->gpu.name || !product.count ? agent->gpu.name : product.items[0];
    agent->device = device_of(arena, host, node, &lines, &agent->gpu);
    agent->may_open = may_open(arena, host, "/dev/kfd") &&
                      may_open(arena, host, path_join(arena, "/dev/dri", render));
    const char *variable = str_format(arena, OVERRIDE_VARIABLE "_%s", path_name(node));
    variable = host_variable(host, variable) ? variable : OVERRIDE_VARIABLE;
    if (!amd_settings_apply(host_variable(host, variable), host_variable(host, XNACK_VARIABLE),
                            &agent->gpu))
        found->hiding_setting = setting_of(arena, host, variable);
    return agent;
}

// By index, or by the start of one UUID. NULL for an item that is invalid.
static Agent *agent_named(const Agents *agents, const char *item, bool is_for_hip)
{
    if (strncasecmp(item, "GPU-", strlen("GPU-")) != 0) {
        Version index = version_parse(item);
        bool is_padded = is_for_hip && item[0] == '0' && item[1];
        return index.count == 1 && !is_padded && index.part[0] < agents->count
                   ? agents->items[index.part[0]]
                   : NULL;
    }
    Agent *named = NULL;
    EACH (agent, agents) {
        if (!(*agent)->gpu.uuid || strncasecmp((*agent)->gpu.uuid, item, strlen(item)) != 0)
            continue;
        if (named || !item[strlen("GPU-")])
            return NULL;
        named = *agent;
    }
    return named;
}

// Applies a *_VISIBLE_DEVICES list. An invalid item ends the list. A repeated item ends it for the
// HSA runtime too, while HIP skips it.
static Agents choose(Arena *arena, const Agents *agents, const char *list, bool is_for_hip)
{
    Agents chosen = {0};
    for (char *rest = str_copy(arena, list), *item; (item = strsep(&rest, ","));) {
        Agent *agent = agent_named(agents, is_for_hip ? item : str_trim(arena, item), is_for_hip);
        bool is_repeat = false;
        EACH (earlier, &chosen)
            is_repeat |= *earlier == agent;
        if (!agent || (is_repeat && !is_for_hip))
            break;
        if (!is_repeat)
            PUSH(arena, &chosen, agent);
    }
    return chosen;
}

// ROCR_VISIBLE_DEVICES is applied first, and HIP's variable indexes the GPUs that remain.
static Agents visible_agents(Arena *arena, const Host *host, const Agents *all, AmdGpus *found)
{
    Agents agents = {0};
    EACH (agent, all)
        if ((*agent)->may_open && !found->hiding_setting)
            PUSH(arena, &agents, *agent);
    const char *const variables[] = {"ROCR_VISIBLE_DEVICES",
                                     host_variable(host, "HIP_VISIBLE_DEVICES")
                                         ? "HIP_VISIBLE_DEVICES"
                                         : "CUDA_VISIBLE_DEVICES"};
    EACH_ROW (variable, variables) {
        if (!agents.count || !host_variable(host, *variable))
            continue;
        agents = choose(arena, &agents, host_variable(host, *variable), variable != variables);
        if (!agents.count)
            found->hiding_setting = setting_of(arena, host, *variable);
    }
    return agents;
}

static int by_number(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

AmdGpus amd_gpus_probe(Arena *arena, const Host *host)
{
    AmdGpus found = {0};
    Agents all = {0};
    Strings nodes = host_list(arena, host, NODES, "[0-9]*");
    SORT(&nodes, by_number);
    EACH (node, &nodes) {
        Agent *agent = all.count < MAX_GPUS ? read_agent(arena, host, *node, &found) : NULL;
        if (!agent)
            continue;
        agent->device.physical_id = (int)all.count;
        PUSH(arena, &all, agent);
    }
    Agents visible = visible_agents(arena, host, &all, &found);
    EACH (agent, &visible) {
        (*agent)->device.name = str_format(arena, "GPU:%zu", found.visible.count);
        PUSH(arena, &found.visible, (*agent)->device);
    }
    EACH (agent, &all) {
        (*agent)->gpu.is_hidden = !(*agent)->device.name;
        PUSH(arena, &found.gpus, (*agent)->gpu);
        if ((*agent)->gpu.is_hidden)
            PUSH(arena, &found.hidden, (*agent)->device);
    }
    return found;
}
