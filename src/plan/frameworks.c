// Plans `import torch`, and the like, by the steps in the framework's profile.
#include "plan/draft.h"

#include <string.h>

#include "base/path.h"
#include "tables/tables.h"

// NULL if the step is not taken.
static const char *step_path(const PackageGraph *graph, const InstalledFramework *installed,
                             const ImportStep *step)
{
    Vendor vendor = installed->package->build.is_rocm ? VENDOR_AMD : VENDOR_NVIDIA;
    if (step->only_for && step->only_for != (int)vendor)
        return NULL;
    Strings matches = files_glob(graph->arena, graph->files, installed->folder, step->file);
    if (matches.count)
        return matches.items[0];
    return step->if_present ? NULL : path_join(graph->arena, installed->folder, step->file);
}

// Leaves the name NULL if the framework's build record does not show which release it opens.
static void choose_soname(Arena *arena, const Package *package, PlannedStep *planned)
{
    const char *library = planned->step->library;
    const BuildRecord *build = &package->build;
    planned->name = strstr(library, ".so") ? library : soname_for_cuda(arena, library, build->cuda);
    if (!str_equal(library, "libcudnn") || !planned->name)
        return;
    unsigned major =
        build->cudnn.count ? build->cudnn.part[0] : (unsigned)package->profile->cudnn_major;
    if (major)
        planned->name = str_format(arena, "libcudnn.so.%u", major);
    else if (build->cuda.part[0] == 12) // which has had both cuDNN 8 and 9
        planned->older_name = "libcudnn.so.8";
}

FrameworkPlan plan_framework_import(const PackageGraph *graph, const InstalledFramework *installed)
{
    Arena *arena = graph->arena;
    const Package *package = installed->package;
    FrameworkPlan plan = {installed};
    EACH (step, &package->profile->steps) {
        PlannedStep planned = {step, step->file ? step_path(graph, installed, step) : NULL};
        if (!step->file)
            choose_soname(arena, package, &planned);
        else if (planned.name && files_has_file(arena, graph->files, planned.name))
            PUSH(arena, &plan.files, planned.name);
        PUSH(arena, step->need == NEED_ESSENTIAL ? &plan.steps : &plan.features, planned);
    }
    const CachedFile *main =
        plan.files.count ? file_cache_get(graph->files, plan.files.items[0]) : NULL;
    if (!main || package->build.is_cpu_only)
        return plan;
    plan.request = (Request){&main->binary, package, true, NEED_ESSENTIAL};
    EACH (feature, &plan.features)
        feature->request = (Request){&main->binary, package, true, (Need)feature->step->need,
                                     .feature = feature->step->feature};
    return plan;
}
