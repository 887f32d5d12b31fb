#include "scan/build_record.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "formats/python_records.h"
#include "io/host.h"
#include "scan/installed.h"
#include "scan/python_modules.h"
#include "scan/readers.h"

enum { MAX_RECORD_BYTES = 1 << 20 };

static Version version_under(Arena *arena, const char *text, const char *key)
{
    const char *value = key ? python_value(arena, text, key) : NULL;
    return value ? version_scan(value, NULL) : (Version){0};
}

static bool has_true_key(Arena *arena, const char *text, const Strings *keys)
{
    EACH (name, keys) {
        const char *value = python_value(arena, text, *name);
        if (value && *value && !str_equal(value, "None") && !str_equal(value, "False"))
            return true;
    }
    return false;
}

static const char *find_file(const Environment *environment, const char *folder,
                             const Strings *globs)
{
    EACH (glob, globs) {
        Strings matches = host_glob(environment->arena, environment->host, folder, *glob);
        if (matches.count)
            return matches.items[0];
    }
    return NULL;
}

// Any native file of the framework, preferring one that only its GPU build has.
static const SiteFile *own_file(const Environment *environment, const char *top,
                                const char *gpu_file)
{
    const SiteFile *found = NULL;
    EACH (file, &environment->site_files) {
        if (!path_below(top, file->path))
            continue;
        if (gpu_file && path_is_within(gpu_file, file->path))
            return file;
        found = found ? found : file;
    }
    return found;
}

// The CUDA major of a framework that does not record it. JAX has it in a folder's name, and recent
// TensorFlow only in the names of the wheels that it requires.
static Version cuda_by_names(const Package *package, const char *gpu_file)
{
    const char *label = gpu_file ? strstr(path_name(gpu_file), "_cuda") : NULL;
    if (label)
        return version_scan(label + strlen("_cuda"), NULL);
    const char *start = package->profile->build.cuda_requirement;
    EACH (requirement, &package->requirements)
        if (start && str_starts(*requirement, start))
            return version_scan(*requirement + strlen(start), NULL);
    return (Version){0};
}

// The cuDNN version is in a header, which conda's builds keep under the prefix. Old wheels have the
// version only in a library.
static Version cudnn_built_with(const Environment *environment, FileCache *files,
                                const CudnnCheck *check, const char *top)
{
    Arena *arena = environment->arena;
    const char *const folders[] = {top, environment->prefix ? environment->prefix : top};
    Version version = {0};
    EACH_ROW (folder, folders) {
        const char *text = host_read_text(
            arena, environment->host, path_join(arena, *folder, check->header), MAX_RECORD_BYTES);
        version = version.count || !text ? version : version_under(arena, text, check->key);
    }
    EACH_ROW (folder, folders) {
        const char *path = str_format(arena, "%s/lib/%s", *folder, check->library);
        const CachedFile *library = version.count ? NULL : file_cache_get(files, path);
        if (library && !library->error)
            version =
                binary_version_after(arena, &library->binary, str_format(arena, "%s=", check->key));
    }
    return version;
}

// The cuDNN that a framework was built with is the oldest that its wheel requires, under any extra.
static Version lowest_asked_for(const Environment *environment, const CudnnCheck *check)
{
    EACH (package, &environment->packages) {
        if (safe_fnmatch(check->package, package_key(environment->arena, (*package)->name),
                         FNM_EXTMATCH) != 0)
            continue;
        EACH (line, &(*package)->requirements) {
            const char *sign = strstr(*line, ">=") ? strstr(*line, ">=") : strstr(*line, "==");
            if (sign && str_starts(*line, check->requirement))
                return version_cut(version_scan(sign + strspn(sign, ">= "), NULL), 2);
        }
    }
    return (Version){0};
}

// CuPy writes "rocm-7.0" where the version of CUDA would stand.
static void read_rocm(const Environment *environment, const InstalledFramework *installed,
                      const char *text)
{
    Arena *arena = environment->arena;
    const BuildLayout *layout = &installed->package->profile->build;
    BuildRecord *build = &installed->package->build;
    const char *cuda = layout->cuda_key ? python_value(arena, text, layout->cuda_key) : NULL;
    bool in_cudas_place = cuda && str_starts(cuda, "rocm-");
    build->is_rocm =
        in_cudas_place || has_true_key(arena, text, &layout->rocm_keys) ||
        (!build->cuda.count && find_file(environment, installed->folder, &layout->rocm_files));
    const char *key = layout->rocm_keys.count ? layout->rocm_keys.items[0] : NULL;
    Version version = in_cudas_place ? version_scan(cuda + strlen("rocm-"), NULL)
                                     : version_under(arena, text, key);
    build->rocm = version_cut(version, 2); // the third number is HIP's build
}

static bool mentions(const PythonSteps *steps, const char *clue)
{
    EACH (step, steps)
        if (strstr(step->name, clue) || (step->member && strstr(step->member, clue)))
            return true;
    return false;
}

// torch lists "libcublas.so.*[0-9]" and the like. A library that it names outside that list, such
// as libnvToolsExt, is optional.
static void list_wheel_libraries(Arena *arena, const PythonSteps *steps,
                                 InstalledFramework *installed)
{
    EACH (step, steps) {
        Strings named = {0};
        EACH (word, &step->words)
            if (safe_fnmatch("\"lib*.so.\\**", *word, 0) == 0)
                PUSH(arena, &named, str_copy(arena, *word + 1));
        APPEND(arena, &installed->named_libraries, &named);
        if (step->kind == STEP_ASSIGN && named.count > installed->wheel_libraries.count)
            installed->wheel_libraries = named;
    }
}

static void read_wheel_use(const Environment *environment, InstalledFramework *installed)
{
    Arena *arena = environment->arena;
    SCRATCH(scratch, arena);
    const WheelLoading *wheels = &installed->package->profile->wheels;
    Strings paths = wheels->use
                        ? host_glob(scratch, environment->host, installed->folder, wheels->file)
                        : (Strings){0};
    EACH (path, &paths) {
        const Outline *outline = read_outline(scratch, environment->host, *path);
        installed->uses_wheels |= mentions(&outline->steps, wheels->clue);
        EACH (function, &outline->functions) {
            installed->uses_wheels |=
                strstr(function->name, wheels->clue) || mentions(&function->steps, wheels->clue);
            if (wheels->needs_all)
                list_wheel_libraries(arena, &function->steps, installed);
        }
    }
}

// The owner of a framework that has no native file.
static Package *owner_of_folder(Environment *environment, const char *top)
{
    for (size_t i = environment->packages.count; i > 0; i--)
        if (strings_contain(&environment->packages.items[i - 1]->python_paths, top))
            return environment->packages.items[i - 1];
    return environment_package(environment, path_name(top), NULL);
}

// False if the framework is not installed in that folder.
static bool read_framework(Environment *environment, FileCache *files, const ProfileFile *profile,
                           InstalledFramework *installed)
{
    Arena *arena = environment->arena;
    const Profile *general = &profile->general;
    const BuildLayout *layout = &general->build;
    const char *top = path_join(arena, installed->folder, general->module);
    if (!host_has_folder(arena, environment->host, top))
        return false;
    const char *text =
        layout->record
            ? host_read_text(arena, environment->host,
                             path_join(arena, installed->folder, layout->record), MAX_RECORD_BYTES)
            : NULL;
    const char *gpu_file = find_file(environment, installed->folder, &layout->gpu_files);
    const SiteFile *file = own_file(environment, top, gpu_file);
    // Without a build record, only the files of a GPU build can tell a GPU build from a CPU one.
    bool lacks_gpu_file = layout->gpu_files.count && general->gpu_advice;
    if (!text && !(file && (gpu_file || lacks_gpu_file)))
        return false;
    text = text ? text : "";
    Package *package = installed->package =
        file ? environment_owner(environment, file->path) : owner_of_folder(environment, top);
    package->profile = profile_for_release(arena, profile, package->version);
    package->build = (BuildRecord){
        .framework = general->module,
        .is_cpu_only = !gpu_file && !has_true_key(arena, text, &layout->gpu_keys),
        .cuda = version_under(arena, text, layout->cuda_key),
        .cudnn = version_under(arena, text, layout->cudnn_key),
    };
    read_rocm(environment, installed, text);
    read_wheel_use(environment, installed);
    if (package->build.is_rocm || package->build.is_cpu_only)
        return true;
    if (general->cudnn_check.header)
        package->build.cudnn = cudnn_built_with(environment, files, &general->cudnn_check, top);
    installed->cudnn_floor = general->cudnn_check.package
                                 ? lowest_asked_for(environment, &general->cudnn_check)
                                 : package->build.cudnn;
    if (!package->build.cuda.count)
        package->build.cuda = cuda_by_names(package, gpu_file);
    return true;
}

InstalledFrameworks read_frameworks(Environment *environment, FileCache *files)
{
    Arena *arena = environment->arena;
    Strings folders = {0};
    EACH (folder, &environment->search_path)
        PUSH(arena, &folders, folder->path);
    EACH (file, &environment->site_files)
        if (file->added_by)
            strings_add_new(arena, &folders, file->folder);
    InstalledFrameworks found = {0};
    EACH (profile, &environment->profiles->files) {
        for (size_t i = 0; profile->general.module && i < folders.count; i++) {
            InstalledFramework installed = {folders.items[i], NULL};
            if (read_framework(environment, files, profile, &installed)) {
                PUSH(arena, &found, installed);
                break; // the first on sys.path is the one that is imported
            }
        }
    }
    return found;
}

InstalledFramework read_framework_record(const Environment *environment, const char *name)
{
    Arena *arena = environment->arena;
    const ProfileFile *file = profile_of_package(environment->profiles, name);
    const Profile *profile = file ? &file->general : package_profile(NULL);
    const BuildLayout *layout = &profile->build;
    for (size_t i = 0; layout->record && i < environment->search_path.count; i++) {
        const char *folder = environment->search_path.items[i].path;
        const char *text = host_read_text(
            arena, environment->host, path_join(arena, folder, layout->record), MAX_RECORD_BYTES);
        if (!text)
            continue;
        Package package = {
            name, layout->version_key ? python_value(arena, text, layout->version_key) : NULL,
            environment->installer,
            .build = {.framework = profile->module,
                      .cuda = version_under(arena, text, layout->cuda_key)},
            .profile = profile};
        return (InstalledFramework){folder, arena_copy(arena, &package, sizeof package)};
    }
    return (InstalledFramework){0};
}
