// Tells from its files that a package with no profile compiles its kernels on the user's machine.
#include "base/path.h"
#include "base/text.h"
#include "plan/gpu_use.h"
#include "plan/tools.h"

typedef enum { COMPILES_NOTHING, CALLS_NVCC, CALLS_TORCHS_BUILDER } Compiling;

typedef struct {
    const PythonModule *module;
    Compiling how;
    bool is_guarded;
} CompilingModule;

typedef VEC(CompilingModule) CompilingModules;

typedef struct {
    Arena *arena;
    NameResolver *resolver;
    const PackageNode *node;
    PythonModules sources;
    Map reached; // the paths of the modules that imports lead to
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

static void add_reached(CallSearch *search, PythonModule *module, PythonModules *added)
{
    if (module && path_below(search->node->main_module, module->path) &&
        map_add(search->arena, &search->reached, module->path))
        PUSH(search->arena, added, module);
}

// Follows the imports that have no handler, in functions too, as gsplat's main functions import
// the module that compiles.
static void reach_from(CallSearch *search, PythonModules modules)
{
    static const char *word = "import";
    while (modules.count) {
        Bodies bodies = functions_that_mention(search->arena, search->resolver->graph->modules,
                                               &modules, &(Strings){&word, 1, 1});
        modules = (PythonModules){0};
        EACH (body, &bodies) {
            Frame frame = {body->module, body->function};
            EACH (step, body->steps)
                if (reach_in(search->resolver, &frame, step) != ANSWER_NO)
                    add_reached(search, module_taken_by(search, body->module, step), &modules);
        }
    }
}

static void reach_from_public_children(CallSearch *search)
{
    PythonModules children = {0};
    EACH (module, &search->sources) {
        const char *child = strchr(module_name(search->resolver->graph->modules, *module), '.');
        if (child && child[1] != '_' && !strchr(child + 1, '.'))
            add_reached(search, *module, &children);
    }
    reach_from(search, children);
}

static Need most_needed_of_reached(const CallSearch *search, const CompilingModules *modules)
{
    Need need = NEED_UNSEEN;
    EACH (each, modules)
        if (map_get(&search->reached, each->module->path))
            need = MAX(need, each->is_guarded ? NEED_OPTIONAL : NEED_FEATURE);
    return need;
}

// How much the package needs a compiler, by the modules that its import reaches. If its top module
// imports nothing, as in nvdiffrast, its public submodules count in full; otherwise they are
// optional. transformers compiles only in a few models that no import reaches: NEED_UNSEEN.
static Need need_of_compiler(CallSearch *search, const CompilingModules *modules)
{
    PythonModules top = {0};
    add_reached(search, find_module_at(search->resolver->graph->modules, search->node->main_module),
                &top);
    reach_from(search, top);
    Need need = most_needed_of_reached(search, modules);
    bool top_is_bare = search->reached.count == top.count;
    if (need > NEED_UNSEEN)
        return need;
    reach_from_public_children(search);
    need = most_needed_of_reached(search, modules);
    return top_is_bare ? need : MIN(need, NEED_OPTIONAL);
}

static Compiling compiling_in_step(const CallSearch *search, const Body *body,
                                   const PythonStep *step)
{
    if (step->reach == ANSWER_NO)
        return COMPILES_NOTHING;
    if (search->node->package->ships_cuda_source && step->kind == STEP_CALL &&
        calls_torchs_builder(search, body, step))
        return CALLS_TORCHS_BUILDER;
    return calls_nvcc(search, body, step) ? CALLS_NVCC : COMPILES_NOTHING;
}

// A module that catches one failed compile is taken to expect them all, as rwkv's does.
static void add_compiling(Arena *arena, CompilingModules *modules, CompilingModule found)
{
    EACH (each, modules) {
        if (each->module == found.module && each->how == found.how) {
            each->is_guarded |= found.is_guarded;
            return;
        }
    }
    PUSH(arena, modules, found);
}

static Compiling compiling_in_python(CallSearch *search, Need *need)
{
    static const char *words[] = {"load", "load_inline", "_jit_compile", "nvcc"};
    bool ships_source = search->node->package->ships_cuda_source;
    Strings wanted = ships_source ? (Strings){words, COUNT(words)} : (Strings){words + 3, 1};
    Bodies bodies = functions_that_mention(search->arena, search->resolver->graph->modules,
                                           &search->sources, &wanted);
    Compiling found = COMPILES_NOTHING;
    CompilingModules modules = {0};
    EACH (body, &bodies) {
        EACH (step, body->steps) {
            Compiling how = compiling_in_step(search, body, step);
            if (how)
                add_compiling(search->arena, &modules,
                              (CompilingModule){body->module, how,
                                                (step->catches & CATCHES_ALL) == CATCHES_ALL});
            found = MAX(found, how);
        }
    }
    *need = found ? need_of_compiler(search, &modules) : NEED_UNSEEN;
    return *need > NEED_UNSEEN ? found : COMPILES_NOTHING;
}

void note_compiling(NameResolver *resolver, PackageNode *node)
{
    Arena *arena = resolver->graph->arena;
    const Profile *known = package_profile(node->package);
    if (known->tools.count || known->role || !node->main_module)
        return;
    bool uses_gpu = false, names_nvcc = false, ships_source = node->package->ships_cuda_source;
    EACH (file, &node->native_files) {
        if ((*file)->has_fatbin || binary_has_fatbin(&(*file)->binary))
            return; // it has kernels of its own
        uses_gpu |= shows_gpu_use(*file);
    }
    if (!ships_source && !uses_gpu && !node->is_read_in_full)
        return;
    EACH (file, &node->native_files) {
        if (!ships_source || file_evidence(*file) < GPU_NAMED)
            continue;
        file_cache_scan(resolver->graph->files, *file);
        names_nvcc |= (*file)->binary.names_nvcc;
    }
    CallSearch search = {arena, resolver, node,
                         sources_below(resolver->graph->modules, node->main_module)};
    Need need = NEED_FEATURE;
    Compiling compiling = names_nvcc ? CALLS_NVCC : compiling_in_python(&search, &need);
    if (!compiling)
        return;
    Profile *profile = arena_copy(arena, known, sizeof *known);
    profile->uses_gpu = node->may_lead_to_native_code = true;
    // torch's builder turns CUDA into HIP.
    profile->serves_both_vendors = compiling == CALLS_TORCHS_BUILDER;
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
