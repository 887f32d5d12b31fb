#include "scan/file_cache.h"

#include "base/path.h"
#include "base/text.h"
#include "io/files.h"
#include "io/workers.h"
#include "scan/origin.h"
#include "scan/readers.h"
#include "tables/libraries.h"

static CachedFile *add_file(FileCache *cache, const char *inner_path, const char *outer_path)
{
    CachedFile *file = NEW(cache->arena, CachedFile);
    file->inner_path = file->binary.name = inner_path;
    file->binary.path = str_copy(cache->arena, outer_path);
    file->binary.origin = origin_of_file(cache->arena, cache->host, outer_path);
    file->error = reader_of(&file->binary)->read_links(cache->arena, file);
    if (cache->label)
        cache->label(cache->label_context, inner_path, &file->binary);
    return file;
}

bool file_cache_leaves_out(const FileCache *cache, const char *inner_path)
{
    if (!cache->is_isolated)
        return false;
    const char *name = path_name(inner_path);
    if (library_name(name).info ? is_driver_library(name)
                                : safe_fnmatch("@(nvcc|ptxas|libnvvm.so*|libdevice*.bc|cuda_*.h)",
                                               name, FNM_EXTMATCH) != 0)
        return false;
    SCRATCH(scratch, cache->arena);
    const char *real = host_real_folder(scratch, cache->host, inner_path);
    EACH (folder, &cache->own_folders)
        if (path_below(*folder, real) || path_below(*folder, path_collapse(scratch, inner_path)))
            return false;
    return true;
}

static const char *with_future_links(const FileCache *cache, const char *path)
{
    enum { MAX_LINKS = 8 };
    for (int i = 0; i < MAX_LINKS && cache->future_links.count; i++) {
        const char *target = map_get(&cache->future_links, path_collapse(cache->arena, path));
        if (!target)
            break;
        path = target;
    }
    return path;
}

CachedFile *file_cache_get(FileCache *cache, const char *inner_path)
{
    static const char absent;
    void *known = map_get(&cache->by_path, inner_path);
    if (known)
        return known == &absent ? NULL : known;
    Arena *arena = cache->arena;
    inner_path = str_copy(arena, inner_path);
    const char *outer_path =
        file_cache_leaves_out(cache, inner_path)
            ? NULL
            : host_outer_path(arena, cache->host, with_future_links(cache, inner_path));
    const char *identity = outer_path && outer_is_file(arena, cache->host, outer_path)
                               ? outer_identity(arena, cache->host, outer_path)
                               : NULL;
    CachedFile *file = identity ? map_get(&cache->by_identity, identity) : NULL;
    if (identity && !file) {
        file = add_file(cache, inner_path, outer_path);
        const CachedFile *earlier =
            cache->earlier ? map_get(&cache->earlier->by_identity, identity) : NULL;
        file->earlier_symbols = earlier ? earlier->symbols : NULL;
        map_put(arena, &cache->by_identity, identity, file);
    }
    map_put(arena, &cache->by_path, inner_path, file ? (const void *)file : &absent);
    return file;
}

CachedFile *file_cache_adopt(FileCache *cache, const char *inner_path, const Binary *binary)
{
    CachedFile *file = file_cache_get(cache, inner_path);
    if (file && !file->is_adopted) {
        file->binary = *binary;
        file->is_adopted = true;
    }
    return file;
}

static void scan_job(Arena *arena, void *files, size_t index)
{
    CachedFile *file = ((CachedFile **)files)[index];
    file->error = reader_of(&file->binary)->read_symbols(arena, file);
}

// Marks the file as scanned. True if it is readable and still had to be scanned.
static bool claim(CachedFile *file)
{
    bool is_due = !file->is_scanned && !file->error;
    file->is_scanned = true;
    return is_due;
}

static void follow_rocblas_setting(FileCache *cache, CachedFile *file)
{
    Arena *arena = cache->arena;
    const Host *host = cache->host;
    const char *folder = host_variable(host, "ROCBLAS_TENSILE_LIBPATH");
    if (!folder || !file->binary.kernel_files.are_needed)
        return;
    const char *outer = host_outer_path(arena, host, host_inner_path(arena, host, folder));
    file->binary.kernel_files = outer ? rocblas_files_in(arena, host_if_needed(host), outer)
                                      : (KernelFiles){.are_needed = true};
}

void file_cache_scan(FileCache *cache, CachedFile *file)
{
    if (!claim(file))
        return;
    scan_job(cache->arena, &file, 0);
    follow_rocblas_setting(cache, file);
}

bool file_cache_is_looked_up(FileCache *cache, CachedFile *file, const Import *import)
{
    return !import->is_weak && reader_of(&file->binary)->is_looked_up(cache->arena, file, import);
}

bool file_cache_is_driver_stub(FileCache *cache, const CachedFile *file)
{
    return reader_of(&file->binary)->is_driver_stub(cache->arena, &file->binary);
}

Version binary_version_after(Arena *arena, const Binary *binary, const char *text)
{
    return reader_of(binary)->version_after_text(arena, binary, text);
}

bool is_named_like_a_compiler(const char *path)
{
    return safe_fnmatch("@(ptxas*|nvcc|lib@(nvrtc|nvJitLink|nvvm)*)", path_name(path),
                        FNM_EXTMATCH) == 0;
}

const Compiler *file_cache_compiler(FileCache *cache, CachedFile *file)
{
    static const Compiler none;
    if (!file->compiler)
        file->compiler = reader_of(&file->binary)->read_compiler(cache->arena, &file->binary);
    file->compiler = file->compiler ? file->compiler : &none;
    return file->compiler;
}

static int largest_first(const void *left, const void *right)
{
    uint64_t a = (*(CachedFile *const *)left)->binary.size,
             b = (*(CachedFile *const *)right)->binary.size;
    return (a < b) - (a > b);
}

void file_cache_scan_all(FileCache *cache, const CachedFiles *files)
{
    CachedFiles due = {0};
    EACH (file, files)
        if (claim(*file))
            PUSH(cache->arena, &due, *file);
    SORT(&due, largest_first); // so that no worker is left alone with a long job
    run_jobs(cache->arena, cache->host, scan_job, due.items, due.count);
    EACH (file, &due)
        follow_rocblas_setting(cache, *file);
}

void file_cache_scan_beside(FileCache *cache, const CachedFiles *files, void (*task)(void *),
                            void *context)
{
    Arena *arena = cache->arena;
    CachedFiles due = {0};
    Map seen = {0};
    EACH (file, files)
        if (!(*file)->is_scanned && !(*file)->error && map_add(arena, &seen, (*file)->binary.path))
            PUSH(arena, &due, *file);
    SORT(&due, largest_first);
    CachedFile **copies = NEW_ARRAY(arena, CachedFile *, due.count);
    for (size_t i = 0; i < due.count; i++)
        copies[i] = arena_copy(arena, due.items[i], sizeof(CachedFile));
    run_jobs_beside((Task){task, context}, arena, cache->host, scan_job, copies, due.count);
    for (size_t i = 0; i < due.count; i++) {
        CachedFile *file = due.items[i];
        const CachedFile *copy = copies[i];
        if (file->is_adopted != copy->is_adopted || !claim(file)) // the task has read it too
            continue;
        file->binary = copy->binary;
        file->symbols = copy->symbols;
        file->error = copy->error;
        follow_rocblas_setting(cache, file);
    }
}

static void survey_job(Arena *arena, void *files, size_t index)
{
    CachedFile *file = ((CachedFile **)files)[index];
    if (file->error || file->is_scanned || file->is_adopted)
        return;
    file->error = reader_of(&file->binary)->read_binary(arena, false, &file->binary);
    file->is_adopted = true;
}

void file_cache_survey_all(FileCache *cache, const CachedFiles *files)
{
    SORT(files, largest_first);
    run_jobs(cache->arena, cache->host, survey_job, files->items, files->count);
}
