// Sources: EasyBuild's and Spack's module generators, and the modulefiles of NVIDIA's HPC SDK.
#include "find/sites.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"

// `subject` is the variable's name without EBROOT or its ending, as "OLCF_CUDA".
static ComponentSet components_named_by(const char *subject)
{
    static const struct {
        const char *glob;
        ComponentSet components;
    } rows[] = {
        {"?(*_)CUDNN", 1U << COMPONENT_CUDNN},
        {"?(*_)NCCL", 1U << COMPONENT_NCCL},
        {"?(*_)@(TENSORRT|TRT)", 1U << COMPONENT_TENSORRT},
        {"?(*_)@(ROCM|HIP)", 1U << COMPONENT_ROCM},
        {"?(*_)@(CUDA?(CORE|TOOLKIT)|NVHPC|NVIDIAMINCOMPILERS)", EVERYTHING},
    };
    EACH_ROW (row, rows)
        if (glob_matches(row->glob, subject))
            return row->components;
    return 0;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const ModuleVariable *)a)->name, ((const ModuleVariable *)b)->name);
}

ModuleVariables module_variables(Arena *arena, const Host *host)
{
    ModuleVariables variables = {0};
    EACH (setting, &host->environment) {
        const char *name = str_slice(arena, *setting, strcspn(*setting, "="));
        bool is_home = str_ends(name, "_HOME");
        const char *subject = str_starts(name, "EBROOT") ? name + strlen("EBROOT")
                              : is_home || str_ends(name, "_ROOT")
                                  ? str_slice(arena, name, strlen(name) - strlen("_ROOT"))
                                  : NULL;
        // These three variables have their own places in the search order.
        if (!subject || glob_matches("@(CUDAToolkit_ROOT|CUDA_HOME|ROCM_HOME)", name))
            continue;
        ComponentSet components = components_named_by(subject);
        if (components || !is_home)
            PUSH(arena, &variables, {name, components});
    }
    SORT(&variables, by_name);
    return variables;
}

static void add_expansion(Finder *finder, const char *base, const char *globs, Strings *prefixes)
{
    APPEND(finder->arena, prefixes, finder_expand(finder, base, globs));
}

static bool is_sdk_release(Finder *finder, const char *folder)
{
    return host_has_folder(finder->arena, finder->host,
                           path_join(finder->arena, folder, "math_libs"));
}

// A release has cuda/12.5, math_libs/12.5 and comm_libs/12.5/nccl for each CUDA that it bundles.
Strings hpc_sdk_prefixes(Finder *finder, const char *prefix)
{
    Arena *arena = finder->arena;
    Strings prefixes = {0}, releases = {0};
    const char *parent = path_folder(arena, prefix), *above = path_folder(arena, parent);
    if (glob_matches("+([0-9.])", path_name(prefix)) && str_equal(path_name(parent), "cuda") &&
        is_sdk_release(finder, above)) {
        add_expansion(finder, above,
                      str_format(arena, "math_libs/%s comm_libs/%s/nccl", path_name(prefix),
                                 path_name(prefix)),
                      &prefixes);
        return prefixes;
    }
    if (glob_matches("@(compilers|cuda)", path_name(prefix)))
        PUSH(arena, &releases, parent);
    add_expansion(finder, prefix, ". Linux_*/[0-9]*.*", &releases);
    EACH (release, &releases)
        if (is_sdk_release(finder, *release))
            add_expansion(finder, *release, "cuda/[0-9]* math_libs/[0-9]* comm_libs/[0-9]*/nccl",
                          &prefixes);
    return prefixes;
}

const char *hpc_sdk_toolkit(Finder *finder, const char *prefix)
{
    Arena *arena = finder->arena;
    const char *parent = path_folder(arena, prefix);
    if (!glob_matches("@(cuda|math_libs)", path_name(parent)) ||
        !is_sdk_release(finder, path_folder(arena, parent)))
        return NULL;
    return path_join(arena, path_folder(arena, parent),
                     path_join(arena, "cuda", path_name(prefix)));
}

bool is_named_for_component(const char *path)
{
    return glob_matches("@(cuda?(core)|cudnn|nccl|tensorrt|nvhpc|hpc_sdk|rocm|hip)?(-[0-9]*)",
                        path_name(path));
}
