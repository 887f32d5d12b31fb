// `kubectl get nodes -o json`: the labels of NVIDIA's GPU feature discovery, or else a cloud's.
#include <string.h>

#include "base/json.h"
#include "paste/machine_json.h"
#include "paste/paste.h"

// Joins the labels nvidia.com/STEM.major, .minor and .LAST, as far as they are there.
static const char *dotted(Arena *arena, const json_t *labels, const char *stem, const char *last)
{
    const char *const parts[] = {"major", "minor", last};
    Text text = {.arena = arena};
    EACH_ROW (part, parts) {
        const char *value =
            *part ? json_text_at(labels, str_format(arena, "nvidia.com/%s.%s", stem, *part)) : NULL;
        if (!value || !*value)
            break;
        text_add(&text, "%s%s", text.length ? "." : "", value);
    }
    return text.chars;
}

// What these labels call the runtime version is the driver's CUDA level.
static Driver read_driver(Arena *arena, const json_t *labels)
{
    const char *version = json_text_at(labels, "nvidia.com/cuda.driver-version.full");
    version = version ? version : dotted(arena, labels, "cuda.driver-version", "revision");
    version = version ? version : dotted(arena, labels, "cuda.driver", "rev");
    const char *cuda = json_text_at(labels, "nvidia.com/cuda.runtime-version.full");
    cuda = cuda ? cuda : dotted(arena, labels, "cuda.runtime-version", NULL);
    cuda = cuda ? cuda : dotted(arena, labels, "cuda.runtime", NULL);
    return (Driver){.version = scan_driver_version(version), .cuda = scan_cuda_level(cuda)};
}

static const char *product_name(Arena *arena, const json_t *labels)
{
    static const char *const keys[] = {"nvidia.com/gpu.product", "cloud.google.com/gke-accelerator",
                                       "karpenter.k8s.aws/instance-gpu-name",
                                       "amd.com/gpu.product-name"};
    static const char *const endings[] = {"-MIG-", "-SHARED"};
    char *name = NULL;
    EACH_ROW (key, keys)
        name = name ? name : str_copy(arena, json_text_at(labels, *key));
    EACH_ROW (ending, endings) {
        char *at = name ? strstr(name, *ending) : NULL;
        if (at)
            *at = '\0';
    }
    return name;
}

// As --gpu spells it: "aws:p5.48xlarge". The clouds' names collide, so the provider must be known.
static const char *instance_name(Arena *arena, const json_t *node, const json_t *labels)
{
    static const char *const clouds[][2] = {{"aws:", "aws"}, {"gce:", "gcp"}, {"azure:", "azure"}};
    const char *type = json_text_at(labels, "node.kubernetes.io/instance-type");
    const char *provider = json_text_at(json_object_get(node, "spec"), "providerID");
    EACH_ROW (cloud, clouds)
        if (type && provider && str_starts(provider, (*cloud)[0]))
            return str_format(arena, "%s:%s", (*cloud)[1], type);
    return NULL;
}

// The label is preferred to the capacity, which shared GPUs and MIG slices multiply.
static size_t count_gpus(const json_t *labels, const json_t *status)
{
    const char *product = json_text_at(labels, "nvidia.com/gpu.product");
    if (product && strstr(product, "-MIG-"))
        return 1; // the label counts slices too
    const char *count = json_text_at(labels, "nvidia.com/gpu.count");
    if (count)
        return strtoul(count, NULL, 10);
    json_t *capacity = json_object_get(status, "capacity");
    const char *whole = json_text_at(capacity, "nvidia.com/gpu"), *resource;
    whole = whole ? whole : json_text_at(capacity, "amd.com/gpu");
    size_t listed = whole ? strtoul(whole, NULL, 10) : 0;
    bool is_present =
        str_equal(json_text_at(labels, "nvidia.com/gpu.present"), "true") ||
        str_equal(json_text_at(labels, "feature.node.kubernetes.io/pci-10de.present"), "true");
    const json_t *amount;
    json_object_foreach (capacity, resource, amount)
        is_present |=
            str_starts(resource, "nvidia.com/") && !str_equal(json_string_value(amount), "0");
    return listed && listed <= MAX_GPUS ? listed : is_present;
}

static const Error *read_node(Arena *arena, const json_t *item, size_t *gpu_count,
                              Machines *machines)
{
    const json_t *metadata = json_object_get(item, "metadata");
    const json_t *labels = json_object_get(metadata, "labels");
    const json_t *status = json_object_get(item, "status");
    const char *kind = json_text_at(item, "kind"),
               *cpu = json_text_at(labels, "kubernetes.io/arch");
    if (!metadata || (kind && !str_equal(kind, "Node")))
        return NULL;
    cpu = cpu ? cpu : json_text_at(json_object_get(status, "nodeInfo"), "architecture");
    Machine node = {.name = str_copy(arena, json_text_at(metadata, "name")),
                    .driver = read_driver(arena, labels),
                    .cpu = cpu_from_name(cpu)};
    Gpu gpu = {.name = product_name(arena, labels),
               .arch = scan_capability(dotted(arena, labels, "gpu.compute", NULL))};
    size_t count = count_gpus(labels, status);
    if (count > MAX_GPUS)
        return error_new(arena, ERROR_LIMIT, "a node has more than %d GPUs", MAX_GPUS);
    if ((*gpu_count += count) > MAX_CLUSTER_GPUS || machines->count >= MAX_MACHINES)
        return error_new(arena, ERROR_LIMIT, "lists more than %d nodes or %d GPUs", MAX_MACHINES,
                         MAX_CLUSTER_GPUS);
    gpu.is_tentative = !count && !gpu.name && !gpu.arch;
    node.is_cpu_node = gpu.is_tentative; // unless its instance type turns out to have a GPU
    gpu.name = gpu.name || gpu.arch ? gpu.name : instance_name(arena, item, labels);
    if (!gpu.name && json_text_at(json_object_get(status, "capacity"), "amd.com/gpu") && count)
        gpu.name = "AMD GPU";
    for (size_t i = 0; i < MAX(count, 1); i++)
        PUSH(arena, &node.gpus, gpu);
    PUSH(arena, machines, node);
    return NULL;
}

const Error *kubernetes_read(Arena *arena, const json_t *document, size_t *gpu_count,
                             Machines *machines)
{
    if (str_equal(json_text_at(document, "kind"), "Node"))
        return read_node(arena, document, gpu_count, machines);
    const json_t *items = json_object_get(document, "items");
    for (size_t i = 0; i < json_array_size(items); i++)
        TRY(read_node(arena, json_array_get(items, i), gpu_count, machines));
    return NULL;
}
