#include "loader/framework_import.h"

#include <string.h>

#include "base/path.h"
#include "base/safe_fnmatch.h"
#include "loader/python_text.h"
#include "loader/run_time.h"
#include "scan/library_version.h"
#include "tables/sonames.h"

static const char *step_path(Arena *arena, const Host *host, const InstalledFramework *installed,
                             const ImportStep *step)
{
    Vendor vendor = installed->package->build.is_rocm ? VENDOR_AMD : VENDOR_NVIDIA;
    if (step->only_for && step->only_for != vendor)
        return NULL;
    Strings matches = host_glob(arena, host, installed->folder, step->what);
    if (matches.count)
        return matches.items[0];
    return step->if_present ? NULL : path_join(arena, installed->folder, step->what);
}

const char *framework_main_file(Arena *arena, const Host *host, const InstalledFramework *installed)
{
    for (const ImportStep *step = installed->framework->steps; step->what; step++) {
        const char *path = step->opener ? NULL : step_path(arena, host, installed, step);
        if (path && host_has_file(arena, host, path))
            return path;
    }
    return NULL;
}

static const LoadedFile *loaded_like(const Process *process, const char *glob)
{
    EACH (file, &process->loaded)
        if ((*file)->path && safe_fnmatch(glob, path_name((*file)->path), 0) == 0)
            return *file;
    return NULL;
}

// NULL if the build record does not tell.
static const char *step_soname(Process *process, const BuildRecord *build, const ImportStep *step,
                               const LoadedFile *opener)
{
    Arena *arena = process->loader->arena;
    if (strstr(step->what, ".so"))
        return step->what;
    const char *soname = soname_for_cuda(arena, step->what, build->cuda);
    if (!str_equal(step->what, "libcudnn") || !soname)
        return soname;
    if (build->cudnn.count)
        return str_format(arena, "libcudnn.so.%u", build->cudnn.part[0]);
    // CUDA 12 has had both cuDNN 8 and 9.
    bool has_only_older = !process_can_find(process, soname, opener) && build->cuda.part[0] == 12 &&
                          process_can_find(process, "libcudnn.so.8", opener);
    return has_only_older ? "libcudnn.so.8" : soname;
}

static void open_by_name(Process *process, const BuildRecord *build, const ImportStep *step)
{
    const LoadedFile *opener = loaded_like(process, step->opener);
    const char *name = opener ? step_soname(process, build, step, opener) : NULL;
    if (name && (!step->if_present || process_can_find(process, name, opener)))
        open_and_follow(process, (Opening){name, opener, step->need, step->global});
}

static Preloads preloads_of(Arena *arena, const Host *host, const InstalledFramework *installed,
                            const Strings *wheel_folders)
{
    SCRATCH(scratch, arena);
    const Framework *framework = installed->framework;
    Strings sources = {0};
    if (framework->wheels != WHEELS_UNUSED)
        sources = host_glob(scratch, host, installed->folder, framework->wheels_source);
    EACH (source, &sources)
        if (strstr(read_python_source(scratch, host, *source), framework->wheels_clue))
            return (Preloads){*wheel_folders, framework->wheels == WHEELS_FIRST,
                              .helper = framework->helper};
    return (Preloads){0};
}

static void check_cudnn(Process *process, const InstalledFramework *installed)
{
    const Framework *framework = installed->framework;
    const LoadedFile *user = framework->cudnn_check.library
                                 ? loaded_like(process, framework->cudnn_check.library)
                                 : NULL;
    if (!user || !process->loader->checks_symbols || installed->package->build.is_rocm)
        return;
    Version *built_with = &installed->package->build.cudnn;
    if (!built_with->count)
        *built_with = version_after_text(
            process->loader->arena, user->binary,
            str_format(process->loader->arena, "%s=", framework->cudnn_check.key));
    const char *skip =
        host_variable(process->loader->files->host, framework->cudnn_check.skip_variable);
    if (!str_equal(skip, "1"))
        check_cudnn_release(process, user, *built_with);
}

LoadedFiles import_framework(Process *process, const InstalledFramework *installed,
                             const Strings *wheel_folders)
{
    Arena *arena = process->loader->arena;
    const Host *host = process->loader->files->host;
    LoadedFiles roots = {0};
    process->preloads = preloads_of(arena, host, installed, wheel_folders);
    for (const ImportStep *step = installed->framework->steps; step->what; step++) {
        if (step->opener) {
            open_by_name(process, &installed->package->build, step);
            continue;
        }
        size_t before = process->loaded.count;
        const char *path = step_path(arena, host, installed, step);
        const LoadedFile *root =
            path ? open_and_follow(process, (Opening){path, NULL, step->need, step->global}) : NULL;
        if (root && process->loaded.count > before)
            PUSH(arena, &roots, root);
    }
    check_cudnn(process, installed);
    return roots;
}
