// Plans the files that no Python is known to load: each GPU file is judged for itself.
#include "base/path.h"
#include "plan/draft.h"
#include "plan/planner.h"
#include "tables/libraries.h"

// In an image, only programs and files with kernels count for themselves. Vendors' libraries count
// when something loads them, and object files never run.
static bool starts_by_itself(const Binary *binary)
{
    if (binary->library.name || binary->kind == BINARY_OBJECT ||
        binary->kind == BINARY_STATIC_LIBRARY)
        return false;
    return binary->containers.count || binary->has_amd_code || binary->kind == BINARY_PROGRAM;
}

bool lies_in_side_folder(const char *name)
{
    return safe_fnmatch("?(*/)" SIDE_FOLDERS "/*", name, FNM_EXTMATCH) == 0;
}

static bool counts(const Binary *binary, LoosePlace place)
{
    GpuEvidence evidence = binary_evidence(binary);
    if (!evidence || place == LOOSE_IN_FOLDER)
        return evidence;
    if (place == LOOSE_IN_SYSTEM)
        return starts_by_itself(binary);
    // The FFmpeg in PyAV and PyQt names the driver, and Numba's tests have PTX. Neither makes a GPU
    // package. Python would be seen to load a library of its own that opens the driver.
    bool has_python = place == LOOSE_IN_PYTHON_PACKAGE;
    if (evidence < (has_python ? GPU_SURE : GPU_NAMED) && !binary->vendors && !binary->is_windows)
        return false;
    if (has_python && lies_in_side_folder(binary->name))
        return false;
    return !str_equal(binary->library.name, "driver");
}

// A Windows package may bundle a library such as NCCL, which only one feature loads.
static bool is_bundled_for_one_feature(const Binary *binary, bool has_own_dll)
{
    return binary->is_windows && has_own_dll &&
           library_kernel_role(binary->library.name) == KERNELS_ONE_FEATURE;
}

Requests request_loose_files(Arena *arena, const Inventory *inventory, LoosePlace place,
                             bool counts_every_file)
{
    bool is_windows = place != LOOSE_IN_SYSTEM && is_for_windows(inventory), has_own_dll = false;
    EACH (binary, &inventory->binaries)
        has_own_dll |= (*binary)->is_windows && !(*binary)->library.name && counts(*binary, place);
    Requests requests = {0};
    EACH (item, &inventory->binaries) {
        const Binary *binary = *item;
        bool uses_gpu = counts(binary, place);
        if (inventory->is_folder && (!uses_gpu || is_bundled_for_one_feature(binary, has_own_dll)))
            continue;
        // A Python package chooses among the cubins and PTX in its data.
        bool is_data = !binary->cpu && place == LOOSE_IN_PYTHON_PACKAGE && !counts_every_file;
        bool is_for_another_system = binary->is_windows && !is_windows && inventory->is_folder;
        PUSH(arena, &requests,
             {binary, binary->package, uses_gpu,
              is_data || is_for_another_system ? NEED_OPTIONAL : NEED_ESSENTIAL,
              inventory->is_folder ? variant_of(arena, binary) : (Variant){0}});
    }
    if (inventory->archive_info.kind && inventory->packages.count)
        mark_files_picked_by_gpu(package_profile(inventory->packages.items[0]), &requests);
    return requests;
}

static const CachedFile *loadable(const Planner *planner, const Inventory *inventory,
                                  const char *top, const Binary *binary)
{
    if (!binary_is_loadable(binary) || (inventory->is_folder && binary->cpu != planner->cpu))
        return NULL;
    return file_cache_get(planner->uses->loader.files,
                          inventory->is_folder ? path_join(planner->arena, top, binary->name)
                                               : top);
}

// A folder's libraries are taken to find each other, and its plug-ins to be for its programs.
static PlannedImport plan_folder(Arena *arena, const Inventory *inventory, const char *top,
                                 Plan *plan)
{
    Map seen = {0};
    EACH (binary, &inventory->binaries) {
        const char *folder = path_folder(arena, path_join(arena, top, (*binary)->name));
        plan->has_programs |= (*binary)->kind == BINARY_PROGRAM;
        if (binary_is_loadable(*binary) && map_add(arena, &seen, folder))
            PUSH(arena, &plan->library_folders, folder);
    }
    PlannedImport import = {0};
    Preloads beside = {.folders = plan->library_folders};
    PUSH(arena, &import.actions,
         {ACTION_PRELOAD, .preloads = arena_copy(arena, &beside, sizeof beside)});
    return import;
}

void plan_loose_files(Planner *planner, const Inventory *inventory, const char *top,
                      const Requests *requests, Plan *plan)
{
    Arena *arena = planner->arena;
    bool is_folder = inventory->is_folder;
    PlannedImport import =
        is_folder ? plan_folder(arena, inventory, top, plan) : (PlannedImport){0};
    EACH (request, requests) {
        const CachedFile *file = loadable(planner, inventory, top, request->binary);
        if (!file) {
            PUSH(arena, &plan->unloaded, *request);
            continue;
        }
        Request loaded = *request;
        loaded.binary = &file->binary;
        loaded.path = file->inner_path;
        loaded.may_come_later = is_folder;
        loaded.uses_gpu =
            request->uses_gpu || gpu_use_of(planner->uses, file)->evidence == GPU_SURE;
        if (planner->graph && !is_folder)
            import = plan_single_file(planner, loaded);
        else
            PUSH(arena, &import.requests, loaded);
    }
    if (planner->graph && is_folder)
        import_linked_frameworks(planner, &import);
    PUSH(arena, &plan->imports, import);
}
