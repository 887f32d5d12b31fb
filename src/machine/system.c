#include "machine/system.h"

#include <gnu/libc-version.h>
#include <sched.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/path.h"
#include "io/host.h"
#include "paste/paste.h"
#include "paste/tool_output.h"

enum { DISPLAY_CLASS = 0x03, MAX_CPUS = 8192 };

static const char *read_in(Arena *arena, const Host *host, const char *folder, const char *name)
{
    return host_read_kernel_file(arena, host, path_join(arena, folder, name));
}

static Machine read_proc(Arena *arena, const Host *host, const char *folder, const char *name)
{
    Machine machine = {0};
    Strings lines = paste_lines(arena, read_in(arena, host, folder, name));
    proc_nvidia_output.read(arena, &lines, &machine);
    return machine;
}

// The variable with PTX in its name overrides the other.
static bool is_set(const Host *host, const char *variable, const char *weaker)
{
    const char *value = host_variable(host, variable);
    return str_equal(value ? value : host_variable(host, weaker), "1");
}

static JitMode jit_mode(const Host *host)
{
    return (is_set(host, "CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT") ? JIT_FORCED : 0) |
           (is_set(host, "CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT") ? JIT_FORBIDDEN : 0);
}

static Platform platform_of(Arena *arena, const Host *host)
{
    if (host_real_path(arena, host, "/dev/dxg"))
        return PLATFORM_WSL;
    if (host_has_file(arena, host, "/etc/nv_tegra_release") ||
        strcasestr(read_in(arena, host, "/sys/devices/soc0", "family"), "tegra"))
        return PLATFORM_JETSON;
    return PLATFORM_LINUX;
}

Machine system_describe(Arena *arena, const Host *host)
{
    struct utsname system = {0};
    uname(&system);
    // Prefer the scheduler's name for the node, since that is the name that users work with.
    const char *node = host_variable(host, "SLURMD_NODENAME");
    return (Machine){
        .name = str_copy(arena, node ? node : system.nodename),
        .driver.version = read_proc(arena, host, "/proc/driver/nvidia", "version").driver.version,
        .driver.jit = jit_mode(host),
        .state.visible_devices = host_variable(host, "CUDA_VISIBLE_DEVICES"),
        .platform = platform_of(arena, host),
        .glibc = version_scan(gnu_get_libc_version(), NULL),
        .cpu = cpu_from_name(system.machine),
        .is_live = true,
    };
}

const char *plain_pci_address(Arena *arena, const char *text)
{
    Strings parts = str_split(arena, text, ":.");
    unsigned long numbers[4] = {0};
    for (size_t i = 0; i < MIN(parts.count, COUNT(numbers)); i++)
        numbers[i] = strtoul(parts.items[i], NULL, 16);
    if (parts.count < 3)
        return NULL;
    return str_format(arena, "%04lx:%02lx:%02lx.%lx", numbers[0], numbers[1], numbers[2],
                      numbers[3]);
}

static unsigned read_hex(Arena *arena, const Host *host, const char *folder, const char *name)
{
    return (unsigned)strtoul(read_in(arena, host, folder, name), NULL, 16);
}

Gpus system_gpus(Arena *arena, const Host *host)
{
    Gpus gpus = {0};
    Strings taken = host_list(arena, host, "/proc/driver/nvidia/gpus", "*");
    EACH (folder, &taken) {
        Gpus described = read_proc(arena, host, *folder, "information").gpus;
        Gpu gpu = described.count ? described.items[0] : (Gpu){0};
        gpu.pci_bus_id = plain_pci_address(arena, path_name(*folder));
        PUSH(arena, &gpus, gpu);
    }
    Strings on_bus = host_list(arena, host, "/sys/bus/pci/devices", "*");
    EACH (folder, &on_bus) {
        if (read_hex(arena, host, *folder, "vendor") != NVIDIA_PCI_VENDOR ||
            read_hex(arena, host, *folder, "class") >> 16 != DISPLAY_CLASS)
            continue;
        const char *address = plain_pci_address(arena, path_name(*folder));
        size_t at = 0;
        while (at < gpus.count && !str_equal(gpus.items[at].pci_bus_id, address))
            at++;
        if (at == gpus.count)
            PUSH(arena, &gpus, {.pci_bus_id = address});
        gpus.items[at].pci_device = read_hex(arena, host, *folder, "device");
    }
    return gpus;
}

static void read_caches(Arena *arena, const Host *host, Device *cpu)
{
    uint64_t *sizes[] = {&cpu->l1_cache_size, &cpu->l2_cache_size, &cpu->l3_cache_size};
    Strings caches = host_list(arena, host, "/sys/devices/system/cpu/cpu0/cache", "index*");
    EACH (cache, &caches) {
        unsigned level = read_hex(arena, host, *cache, "level");
        if (level >= 1 && level <= COUNT(sizes) &&
            !str_starts(read_in(arena, host, *cache, "type"), "Instruction"))
            *sizes[level - 1] = strtoull(read_in(arena, host, *cache, "size"), NULL, 10) << 10;
    }
}

static const char *first_value(const Strings *lines, const char *key)
{
    EACH (line, lines)
        if (line_value(*line, key))
            return line_value(*line, key);
    return NULL;
}

Device system_cpu(Arena *arena, const Host *host)
{
    Strings lines = paste_lines(arena, read_in(arena, host, "/proc", "cpuinfo"));
    const char *megahertz = first_value(&lines, "cpu MHz"); // Arm has no such line
    const char *kilohertz =
        read_in(arena, host, "/sys/devices/system/cpu/cpu0/cpufreq", "cpuinfo_max_freq");
    Device cpu = {
        .type = DEVICE_CPU,
        .name = "CPU:0",
        .physical_id = NO_PHYSICAL_ID,
        .vendor = first_value(&lines, "vendor_id"),
        .model = first_value(&lines, "model name"),
        .frequency =
            megahertz ? strtoull(megahertz, NULL, 10) : strtoull(kilohertz, NULL, 10) / 1000,
        .memory_size = (uint64_t)MAX(sysconf(_SC_PHYS_PAGES), 0) * (uint64_t)getpagesize(),
    };
    cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
        cpu.num_cores = (uint64_t)CPU_COUNT_S(sizeof allowed, allowed);
    read_caches(arena, host, &cpu);
    return cpu;
}
