// Tells from its files that a package with no profile compiles its kernels on the user's machine.
#include "base/path.h"
#include "base/safe_fnmatch.h"
#include "plan/gpu_use.h"
#include "plan/tools.h"

// In a package this small, a module that compiles is the point, wherever it lies: nvdiffrast's
// top module imports nothing.
enum { FEW_MODULES = 32 };

typedef enum { COMPILES_NOTHING, CALLS_NVCC, CALLS_TORCHS_BUILDER } Compiling;

typedef struct {
    Arena *arena;
    NameResolver *resolver;
    const PackageNode *node;
    PythonModules sources;
} CallSearch;

static bool calls_torchs_builder(const CallSearch *search, const Body *body, const PythonStep *call)
{
    const char *name = called_name(search->resolver, &(Frame){body->module, body->function}, call);
    if (!str_equal(name, "load") && !str_equal(name, "load_inline") &&
        !str_equal(name, "_jit_compile"))
        return false;
    if (strchr(call->name, '.'))
        return strstr(call->name, "cpp_extension.") != NULL;
    const PythonSteps *lists[] = {
        body->steps, &module_outline(search->resolver->graph->modules, body->module)->steps};
    EACH_ROW (steps, lists)
        EACH (step, *steps)
            if (step->kind == STEP_IMPORT && str_equal(step->name, "torch.utils.cpp_extension") &&
                str_equal(step->member, name))
                return true;
    return false;
}

static bool has_literal(const PythonStep *step, const char *glob)
{
    EACH (word, &step->words)
        if (**word == LITERAL_MARK && safe_fnmatch(glob, *word + 1, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

// Many packages start nvcc only to report its version, as mmengine does. One that compiles ships
// CUDA source, or gives nvcc a target.
static bool calls_nvcc(const CallSearch *search, const Body *body, const PythonStep *step)
{
    if (!has_literal(step, "?(*/)nvcc?( *)") || has_literal(step, "?(* )@(--version|-V)"))
        return false;
    bool compiles = search->node->package->ships_cuda_source;
    EACH (other, body->steps)
        compiles |= has_literal(other, "?(* )-?(-)@(arch|gencode|cubin|ptx|fatbin)*");
    return compiles;
}

static PythonModule *module_taken_by(const CallSearch *search, const PythonModule *from,
                                     const PythonStep *step)
{
    if (step->kind != STEP_IMPORT || step->catches)
        return NULL;
    const ImportChain *chain = resolve_import(search->resolver, from, step->name);
    PythonModule *submodule =
        step->member ? imported_submodule(search->resolver, chain, step) : NULL;
    return submodule ? submodule : chain->last;
}

// The package's own modules that its import runs.
static PythonModules modules_at_import(const CallSearch *search)
{
    ModuleFinder *finder = search->resolver->graph->modules;
    PythonModules modules = {0};
    Map seen = {0};
    PythonModule *top = find_module_at(finder, search->node->main_top);
    if (top)
        PUSH(search->arena, &modules, top);
    for (size_t i = 0; i < modules.count; i++) {
        PythonModule *from = modules.items[i];
        EACH (step, &module_outline(finder, from)->steps) {
            PythonModule *module = reach_in(search->resolver, &(Frame){from}, step) == ANSWER_YES
                                       ? module_taken_by(search, from, step)
                                       : NULL;
            if (module && module != top && path_below(search->node->main_top, module->path) &&
                map_add(search->arena, &seen, module->path))
                PUSH(search->arena, &modules, module);
        }
    }
    return modules;
}

// gsplat's main functions import the module that compiles. transformers has such modules too, but
// only for a few models, which its import does not reach.
static bool is_near_the_top(const CallSearch *search, const PythonModule *compiling)
{
    if (search->sources.count <= FEW_MODULES)
        return true;
    ModuleFinder *finder = search->resolver->graph->modules;
    PythonModules near = modules_at_import(search);
    EACH (module, &near)
        if (*module == compiling)
            return true;
    const char *name = last_part(module_name(finder, compiling));
    Bodies bodies = functions_that_mention(search->arena, finder, &near, &(Strings){&name, 1, 1});
    EACH (body, &bodies)
        EACH (step, body->steps)
            if (module_taken_by(search, body->module, step) == compiling)
                return true;
    return false;
}

// `need` is lowered if the package expects a compile to fail, as rwkv does.
static Compiling compiling_in_python(const CallSearch *search, Need *need)
{
    static const char *words[] = {"load", "load_inline", "_jit_compile", "nvcc"};
    bool ships_source = search->node->package->ships_cuda_source;
    Strings wanted = ships_source ? (Strings){words, COUNT(words)} : (Strings){words + 3, 1};
    Bodies bodies = functions_that_mention(search->arena, search->resolver->graph->modules,
                                           &search->sources, &wanted);
    Compiling found = COMPILES_NOTHING;
    EACH (body, &bodies) {
        EACH (step, body->steps) {
            Compiling here =
                ships_source && step->kind == STEP_CALL && calls_torchs_builder(search, body, step)
                    ? CALLS_TORCHS_BUILDER
                : calls_nvcc(search, body, step) ? CALLS_NVCC
                                                 : COMPILES_NOTHING;
            if (!here || step->reach == ANSWER_NO || !is_near_the_top(search, body->module))
                continue;
            found = MAX(found, here);
            *need = step->catches == CATCHES_ALL ? NEED_OPTIONAL : *need;
        }
    }
    return found;
}

void note_compiling(NameResolver *resolver, PackageNode *node)
{
    Arena *arena = resolver->graph->arena;
    const Profile *known = package_profile(node->package);
    if (known->tools.count || known->role || !node->main_top)
        return;
    bool uses_gpu = false, names_nvcc = false, ships_source = node->package->ships_cuda_source;
    EACH (file, &node->native_files) {
        if ((*file)->has_fatbin || binary_has_fatbin(&(*file)->binary))
            return; // it has kernels of its own
        uses_gpu |= shows_gpu_use(*file);
    }
    if (!ships_source && !uses_gpu && !node->is_read_in_full)
        return;
    EACH (file, &node->native_files)
        names_nvcc |=
            ships_source && shows_gpu_use(*file) && binary_names_nvcc(arena, &(*file)->binary);
    CallSearch search = {arena, resolver, node,
                         sources_below(resolver->graph->modules, node->main_top)};
    Need need = NEED_FEATURE;
    Compiling compiling = names_nvcc ? CALLS_NVCC : compiling_in_python(&search, &need);
    if (!compiling)
        return;
    Profile *profile = arena_copy(arena, known, sizeof *known);
    profile->uses_gpu = node->may_lead_to_native_code = true;
    profile->serves_both_vendors = compiling == CALLS_TORCHS_BUILDER; // which turns CUDA into HIP
    profile->tools = torch_load_tools(arena);
    profile->tools.count = compiling == CALLS_NVCC ? 1 : profile->tools.count;
    EACH (tool, &profile->tools) {
        if (tool->need < NEED_ESSENTIAL)
            continue;
        tool->need = (int)need;
        tool->feature = "the kernels that it compiles at first use";
        tool->symptom = tool->compiler ? NULL : tool->symptom;
    }
    node->package->profile = profile;
}
