// Carries out the planned steps of `import torch`, and the like.
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "load/load.h"
#include "loader/load.h"
#include "loader/search.h"
#include "tables/tables.h"

static const LoadedFile *loaded_like(const Process *process, const char *glob)
{
    EACH (file, &process->loaded)
        if ((*file)->path && safe_fnmatch(glob, path_name((*file)->path), 0) == 0)
            return *file;
    return NULL;
}

// NULL if the step is not taken, or its file does not load.
static const LoadedFile *take_step(Process *process, const PlannedStep *planned)
{
    const ImportStep *step = planned->step;
    Opening opening = {planned->name, step->file ? NULL : loaded_like(process, step->opener),
                       NEED_ESSENTIAL, step->global, .is_own_entry = step->need != NEED_ESSENTIAL};
    if (!opening.name || (!step->file && !opening.opener))
        return NULL;
    if (planned->older_name && !process_can_find(process, opening.name, opening.opener) &&
        process_can_find(process, planned->older_name, opening.opener))
        opening.name = planned->older_name;
    if (!step->file && step->if_present && !process_can_find(process, opening.name, opening.opener))
        return NULL;
    return open_and_follow(process, opening);
}

static bool is_listed(const void *context, const char *name)
{
    const InstalledFramework *installed = context;
    EACH (glob, &installed->named_libraries)
        if (safe_fnmatch(*glob, name, 0) == 0)
            return true;
    return !installed->wheel_libraries.count;
}

static bool is_left_loaded(const void *context, const char *name)
{
    const InstalledFramework *installed = context;
    return safe_fnmatch(installed->package->profile->wheels.leaves_loaded, name, FNM_EXTMATCH) ==
               0 &&
           is_listed(installed, name);
}

static const LoadedFile *first_from_wheels(const Process *process, size_t first)
{
    for (size_t i = first; i < process->loaded.count; i++)
        if (process->loaded.items[i]->via == VIA_PACKAGE)
            return process->loaded.items[i];
    return NULL;
}

// Once torch falls back on NVIDIA's wheels, it raises if they lack any library on its list.
static void require_all_wheels(Process *process, const InstalledFramework *installed,
                               const Strings *wheel_folders, const LoadedFile *asker)
{
    Arena *arena = process->loader->arena;
    EACH (glob, &installed->wheel_libraries) {
        size_t found = 0;
        EACH (folder, wheel_folders)
            found += files_list(arena, process->loader->files, *folder, *glob).count;
        const char *soname = soname_for_cuda(arena, str_slice(arena, *glob, strcspn(*glob, ".")),
                                             installed->package->build.cuda);
        if (!found && soname && !may_lie_elsewhere(process->loader, soname))
            process_fault(process, (LoadFault){FAULT_MISSING, NEED_ESSENTIAL, soname, asker,
                                               .culprit = NULL});
    }
}

static bool is_switched_on(const Process *process, const char *variable)
{
    const char *value = variable ? files_variable(process->loader->files, variable) : NULL;
    return value && *value && !str_equal(value, "0");
}

static void check_cudnn(Process *process, const InstalledFramework *installed)
{
    const CudnnCheck *check = &installed->package->profile->cudnn_check;
    const LoadedFile *user = check->library ? loaded_like(process, check->library) : NULL;
    if (user && process->loader->checks_symbols && !process->loader->unknowns.dependencies &&
        !is_switched_on(process, check->skip_variable))
        check_cudnn_release(process, user, installed->cudnn_floor);
}

static void check_floor(Process *process, const Profile *profile, const ImportStep *step,
                        const LoadedFile *library)
{
    Version found = library && library->binary ? library->binary->library.version : (Version){0};
    if (step->lowest && found.count > 1 &&
        !is_switched_on(process, profile->floors_skip_variable) &&
        version_compare_shared(found, version_parse(step->lowest)) < 0)
        process_fault(process, (LoadFault){FAULT_TOO_OLD, NEED_ESSENTIAL, library->name,
                                           loaded_like(process, step->opener), library,
                                           .detail = step->lowest});
}

static LoadedFiles take_essential_steps(Process *process, const FrameworkPlan *plan,
                                        const Strings *wheel_folders)
{
    const InstalledFramework *installed = plan->installed;
    const Profile *profile = installed->package->profile;
    const Preloads *before = process->preloads;
    if (installed->uses_wheels)
        process_add_preloads(process,
                             (Preloads){*wheel_folders, profile->wheels.use == WHEELS_FIRST,
                                        .helper = profile->wheels.helper});
    LoadedFiles roots = {0};
    EACH (planned, &plan->steps) {
        const ImportStep *step = planned->step;
        size_t first = process->loaded.count, first_fault = process->faults.count;
        const LoadedFile *root = take_step(process, planned);
        for (size_t i = first_fault; i < process->faults.count; i++)
            process->faults.items[i]->comes_late |= step->late;
        if (step->opener)
            check_floor(process, profile, step, root);
        if (root && step->file && process->loaded.count > first)
            PUSH(process->loader->arena, &roots, root);
        if (!profile->wheels.needs_all || step != profile->steps.items || !installed->uses_wheels)
            continue;
        if (first_from_wheels(process, first))
            require_all_wheels(process, installed, wheel_folders, root);
        else
            process->preloads = before;
        if (profile->wheels.leaves_loaded)
            process_add_preloads(process,
                                 (Preloads){*wheel_folders, false, is_left_loaded, installed});
    }
    check_cudnn(process, installed);
    return roots;
}

static EntryPoint entry_since(const Process *process, size_t first_fault, const Request *request,
                              LoadedFiles roots)
{
    return (EntryPoint){request, roots, whole_closure(process->loader->arena, &roots),
                        process_faults_since(process, first_fault)};
}

static void add_features(FrameworkImport *import, const FrameworkPlan *plan)
{
    Arena *arena = import->process->loader->arena;
    EACH (feature, &plan->features) {
        Process *process = process_fork(import->process);
        const LoadedFile *root = take_step(process, feature);
        LoadedFiles roots = {0};
        if (root && root->binary)
            PUSH(arena, &roots, root);
        EntryPoint entry =
            entry_since(process, import->process->faults.count, &feature->request, roots);
        if (roots.count) // only the search can tell which file a soname means
            derive_request(arena, &entry)->binary = root->binary;
        if (roots.count || entry.faults.count)
            PUSH(arena, &import->entries, entry);
    }
}

FrameworkImport import_framework(Process *process, const FrameworkPlan *plan,
                                 const Strings *wheel_folders)
{
    const InstalledFramework *installed = plan->installed;
    const Preloads *before = process->preloads;
    size_t first_fault = process->faults.count, first_file = process->loaded.count;
    FrameworkImport import = {process};
    LoadedFiles roots = take_essential_steps(process, plan, wheel_folders);
    if (plan->request.binary) {
        PUSH(process->loader->arena, &import.entries,
             entry_since(process, first_fault, &plan->request, roots));
        add_features(&import, plan);
    }
    import.own_preloads = process->preloads;
    process->preloads = before;
    const WheelLoading *wheels = &installed->package->profile->wheels;
    // After its fallback on NVIDIA's wheels, torch has loaded every library on its list.
    if (installed->uses_wheels && wheels->needs_all && first_from_wheels(process, first_file))
        process_add_preloads(process, (Preloads){*wheel_folders, false, is_listed, installed});
    if (installed->uses_wheels && wheels->leaves_loaded)
        process_add_preloads(process, (Preloads){*wheel_folders, true, is_left_loaded, installed});
    return import;
}
