#include "scan/build_record.h"

#include <string.h>

#include "base/path.h"
#include "formats/python_records.h"
#include "scan/installed.h"

enum { MAX_RECORD_BYTES = 1 << 20 };

static Version version_under(Arena *arena, const char *text, const char *key)
{
    const char *value = key ? python_value(arena, text, key) : NULL;
    return value ? version_scan(value, NULL) : (Version){0};
}

static bool has_true_key(Arena *arena, const char *text, const char *keys)
{
    Strings names = str_split(arena, keys ? keys : "", " ");
    EACH (name, &names) {
        const char *value = python_value(arena, text, *name);
        if (value && *value && !str_equal(value, "None") && !str_equal(value, "False"))
            return true;
    }
    return false;
}

static const char *find_gpu_file(const Environment *environment, const Framework *framework,
                                 const char *folder)
{
    Strings globs =
        str_split(environment->arena, framework->gpu_files ? framework->gpu_files : "", " ");
    EACH (glob, &globs) {
        Strings matches = host_glob(environment->arena, environment->host, folder, *glob);
        if (matches.count)
            return matches.items[0];
    }
    return NULL;
}

// A file that is the framework's own, and best one that only its GPU build has.
static const SiteFile *own_file(const Environment *environment, const char *top,
                                const char *gpu_file)
{
    const SiteFile *found = NULL;
    EACH (file, &environment->site_files) {
        if (!path_below(top, file->path))
            continue;
        if (gpu_file && (str_equal(gpu_file, file->path) || path_below(gpu_file, file->path)))
            return file;
        found = found ? found : file;
    }
    return found;
}

// JAX has the major in a folder's name, and recent TensorFlow only in the wheels that it asks for.
static Version cuda_by_names(const Package *package, const char *gpu_file)
{
    const char *label = gpu_file ? strstr(path_name(gpu_file), "_cuda") : NULL;
    if (label)
        return version_scan(label + strlen("_cuda"), NULL);
    EACH (requirement, &package->requirements)
        if (str_starts(*requirement, "nvidia-cudnn-cu"))
            return version_scan(*requirement + strlen("nvidia-cudnn-cu"), NULL);
    return (Version){0};
}

static Version cudnn_in_header(const Environment *environment, const Framework *framework,
                               const char *top)
{
    Arena *arena = environment->arena;
    const char *const folders[] = {top, environment->prefix ? environment->prefix : top};
    EACH_ROW (folder, folders) {
        const char *text = host_read_text(arena, environment->host,
                                          path_join(arena, *folder, framework->cudnn_check.header),
                                          MAX_RECORD_BYTES);
        if (text)
            return version_under(arena, text, framework->cudnn_check.key);
    }
    return (Version){0};
}

// CuPy writes "rocm-7.0" where the version of CUDA would stand.
static void read_rocm(const Environment *environment, const InstalledFramework *installed,
                      const char *text)
{
    Arena *arena = environment->arena;
    const Framework *framework = installed->framework;
    BuildRecord *build = &installed->package->build;
    const char *cuda = framework->cuda_key ? python_value(arena, text, framework->cuda_key) : NULL;
    bool in_cudas_place = cuda && str_starts(cuda, "rocm-");
    build->is_rocm =
        in_cudas_place || has_true_key(arena, text, framework->rocm_keys) ||
        (framework->rocm_files && !build->cuda.count &&
         host_glob(arena, environment->host, installed->folder, framework->rocm_files).count);
    Version version = in_cudas_place ? version_scan(cuda + strlen("rocm-"), NULL)
                                     : version_under(arena, text, framework->rocm_keys);
    build->rocm = version_cut(version, 2); // the third number is HIP's build
}

// False if it is not installed in that folder.
static bool read_framework(Environment *environment, InstalledFramework *installed)
{
    Arena *arena = environment->arena;
    const Framework *framework = installed->framework;
    const char *top = path_join(arena, installed->folder, framework->module);
    const char *text = framework->record
                           ? host_read_text(arena, environment->host,
                                            path_join(arena, installed->folder, framework->record),
                                            MAX_RECORD_BYTES)
                           : NULL;
    const char *gpu_file = find_gpu_file(environment, framework, installed->folder);
    const SiteFile *file = own_file(environment, top, gpu_file);
    // With no record, only a file that a GPU build would have can tell which build this is.
    bool lacks_gpu_file = framework->gpu_files && framework->gpu_advice;
    if (!text && !(file && (gpu_file || lacks_gpu_file)))
        return false;
    text = text ? text : "";
    installed->package = file ? environment_owner(environment, file->path)
                              : environment_package(environment, framework->module);
    installed->package->build = (BuildRecord){
        .framework = framework->module,
        .is_cpu_only = !gpu_file && !has_true_key(arena, text, framework->gpu_keys),
        .cuda = version_under(arena, text, framework->cuda_key),
        .cudnn = version_under(arena, text, framework->cudnn_key),
    };
    read_rocm(environment, installed, text);
    if (installed->package->build.is_rocm)
        return true;
    if (framework->cudnn_check.header)
        installed->package->build.cudnn = cudnn_in_header(environment, framework, top);
    if (!installed->package->build.cuda.count && !installed->package->build.is_cpu_only)
        installed->package->build.cuda = cuda_by_names(installed->package, gpu_file);
    return true;
}

InstalledFrameworks read_frameworks(Environment *environment)
{
    Arena *arena = environment->arena;
    Strings folders = {0};
    EACH (folder, &environment->site_folders)
        PUSH(arena, &folders, *folder);
    EACH (file, &environment->site_files)
        if (file->added_by)
            strings_add_new(arena, &folders, file->folder);
    InstalledFrameworks found = {0};
    Frameworks rows = frameworks();
    EACH (framework, &rows) {
        EACH (folder, &folders) {
            InstalledFramework installed = {framework, *folder, NULL};
            if (read_framework(environment, &installed)) {
                PUSH(arena, &found, installed);
                break; // the first on sys.path is the one that is imported
            }
        }
    }
    return found;
}
