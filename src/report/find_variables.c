#include <string.h>

#include "base/path.h"
#include "report/report.h"
#include "tables/components.h"

typedef struct {
    const char *name, *value;
} Variable;

typedef struct {
    Arena *arena;
    VEC(Variable) list;
} Variables;

// Nothing if `value` is NULL.
static void add(Variables *variables, const char *name, const char *ending, const char *value)
{
    if (value)
        PUSH(variables->arena, &variables->list,
             {str_format(variables->arena, "%s%s", name, ending), value});
}

static const char *tensorflow_version(Arena *arena, const Discovery *discovery, Component component)
{
    const ComponentInfo *info = component_info(component);
    const Install *cuda = discovery->winners[COMPONENT_CUDA];
    bool takes_cudas = cuda && version_compare(cuda->version, info->tensorflow_own_from) < 0;
    Version version = (takes_cudas ? cuda : discovery->winners[component])->version;
    return version_text(arena, version_cut(version, info->tensorflow_digits));
}

static Variables build_variables(Arena *arena, const Discovery *discovery)
{
    Variables variables = {.arena = arena};
    EACH_COMPONENT (component) {
        const Install *install = discovery->winners[component];
        const ComponentInfo *info = component_info(component);
        const char *name = component_variable(arena, component);
        if (!install)
            continue;
        if (component == COMPONENT_CUDA) {
            add(&variables, "CUDA_HOME", "", install->prefix);
            add(&variables, "CUDA_PATH", "", install->prefix);
            add(&variables, "CUDAToolkit_ROOT", "", install->prefix);
        }
        if (info->path_variable && (component == COMPONENT_CUDA || !info->in_toolkit))
            add(&variables, info->path_variable, "", install->prefix);
        add(&variables, name, "_VERSION", install_version_text(arena, install));
        add(&variables, name, component == COMPONENT_NVCC ? "_EXECUTABLE" : "_LIBRARY",
            install->library);
        add(&variables, name, "_INCLUDE_DIR", install->include_dir);
        if (info->tensorflow_digits)
            add(&variables, "TF_", str_format(arena, "%s_VERSION", name),
                version_text(arena, version_cut(install->version, info->tensorflow_digits)));
    }
    return variables;
}

// Bypasses page_add()'s escaping, since each value must reach the build byte for byte.
void write_find_shell(Page *page, const Discovery *discovery)
{
    Variables variables = build_variables(page->arena, discovery);
    EACH (variable, &variables.list)
        text_add(&page->text, "export %s=%s\n", variable->name,
                 str_shell_word(page->arena, variable->value));
}

// CMake has no escape for most bytes, so one that is not printable goes through a variable.
static const char *cmake_value(Page *page, const char *value)
{
    Text text = {.arena = page->arena};
    for (const char *at = value; *at; at++) {
        for (const char *end = at + str_printable_length(at); at < end; at++)
            text_add(&text, "%s%c", strchr("\\\"$@", *at) ? "\\" : "", *at);
        unsigned byte = (unsigned char)*at;
        if (!byte)
            break;
        text_add(&page->text, "string(ASCII %u gpuvet_byte_%u)\n", byte, byte);
        text_add(&text, "${gpuvet_byte_%u}", byte);
    }
    return text_string(&text);
}

void write_find_cmake(Page *page, const Discovery *discovery)
{
    Variables variables = build_variables(page->arena, discovery);
    EACH (variable, &variables.list)
        text_add(&page->text, "set(%s \"%s\")\n", variable->name,
                 cmake_value(page, variable->value));
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const Variable *)a)->name, ((const Variable *)b)->name);
}

void write_find_tensorflow(Page *page, const Discovery *discovery)
{
    Arena *arena = page->arena;
    Variables keys = {.arena = arena};
    EACH_COMPONENT (component) {
        const Install *install = discovery->winners[component];
        const char *name = component_info(component)->name;
        if (!install)
            continue;
        const char *folder = path_folder(arena, install->library);
        if (component == COMPONENT_NVCC) {
            add(&keys, "cuda", "_binary_dir", folder);
            add(&keys, "cuda", "_toolkit_path", path_folder(arena, folder));
            continue;
        }
        add(&keys, name, "_version", tensorflow_version(arena, discovery, component));
        add(&keys, name, "_include_dir", install->include_dir);
        add(&keys, name, "_library_dir", folder);
    }
    add(&keys, "nvvm", "_library_dir", discovery->libdevice_dir);
    add(&keys, "nvml", "_header_dir", discovery->nvml_dir);
    SORT(&keys.list, by_name);
    EACH (key, &keys.list)
        page_line(page, "%s: %s", key->name, key->value);
}
