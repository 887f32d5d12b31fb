// Loading as it goes on at run time: dlopen(), and then what the new files open in their turn.
#include "base/path.h"
#include "base/text.h"
#include "loader/load.h"
#include "loader/process.h"
#include "tables/libraries.h"
#include "tables/suppliers.h"

static bool is_cudnn_front(const LoadedFile *file)
{
    const LibraryInfo *info =
        file->binary && file->binary->soname ? library_name(file->binary->soname).info : NULL;
    return info && str_equal(info->stem, "libcudnn");
}

static const LoadedFile *open_from(Process *process, Opening opening)
{
    const LoadedFile *file = process_open(process, opening);
    if (opening.opener && !opening.is_own_entry) // no other process has seen the opener's edges
        PUSH(process->loader->arena, &((LoadedFile *)opening.opener)->edges,
             {opening.name, file, true});
    return file;
}

// cuDNN 9 tries .so.9.10.2, .so.9.10, .so.9 and .so, each along the whole search path.
static const char *part_name(Process *process, const LoadedFile *front, const char *stem)
{
    Arena *arena = process->loader->arena;
    Version version = front->binary->library.version;
    for (int count = (int)MIN(version.count, 3); version.part[0] >= 9 && count >= 0; count--) {
        const char *name =
            count ? str_format(arena, "%s.so.%s", stem,
                               version_text(arena, version_cut(version, (uint32_t)count)))
                  : str_format(arena, "%s.so", stem);
        if (process_can_find(process, name, front))
            return name;
    }
    return str_format(arena, "%s.so.%u", stem, version.part[0]);
}

static Version whole_version(const LoadedFile *file)
{
    Version version = file->binary->library.version;
    return version.count >= 3 ? version : (Version){0};
}

// A part of cuDNN whose version differs from that of most parts, or NULL.
static const LoadedFile *odd_part(const LoadedFiles *parts, Version *usual)
{
    size_t most = 0;
    EACH (part, parts) {
        size_t same = 0;
        EACH (other, parts)
            same += whole_version(*part).count &&
                    version_compare(whole_version(*part), whole_version(*other)) == 0;
        if (same > most) {
            most = same;
            *usual = whole_version(*part);
        }
    }
    EACH (part, parts)
        if (whole_version(*part).count && version_compare(whole_version(*part), *usual) != 0)
            return *part;
    return NULL;
}

// Parts of two cuDNN releases also lack each other's symbols, which is not a second fault.
static void drop_symbol_faults(Process *process, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < process->faults.count; i++)
        if (process->faults.items[i]->kind != FAULT_SYMBOL)
            process->faults.items[kept++] = process->faults.items[i];
    process->faults.count = kept;
}

static void open_cudnn_parts(Process *process, const LoadedFile *front, Need need)
{
    Arena *arena = process->loader->arena;
    file_cache_scan(process->loader->files, cached_file_of(front->binary));
    if (!symbols_import(symbols_of(front), "dlopen"))
        return;
    LoadedFiles loaded = {0};
    size_t first_fault = process->faults.count;
    CudnnParts parts = cudnn_parts(front->binary->library.version.part[0]);
    EACH (part, &parts) {
        const char *name = part_name(process, front, part->stem);
        const LoadedFile *file = NULL;
        if (!part->optional || process_can_find(process, name, front))
            file = open_from(process, (Opening){name, front, need, false});
        if (file && file->binary)
            PUSH(arena, &loaded, file);
    }
    Version usual = {0};
    const LoadedFile *odd = process->loader->checks_symbols ? odd_part(&loaded, &usual) : NULL;
    if (!odd)
        return;
    drop_symbol_faults(process, first_fault);
    process_fault(process, (LoadFault){FAULT_CUDNN_MIXED, need, odd->name, front, odd,
                                       .detail = version_text(arena, usual)});
}

// cuBLAS has a RUNPATH, so LD_LIBRARY_PATH can give it another release's cuBLASLt.
static void check_release_partner(Process *process, const LoadedFile *file, Need need)
{
    if (!file->binary || !process->loader->checks_symbols)
        return;
    Version own = version_cut(file->binary->library.version, 2);
    EACH (edge, &file->edges) {
        const Binary *other = edge->file ? edge->file->binary : NULL;
        if (other && are_released_together(file->binary->library.name, other->library.name) &&
            version_compare_shared(own, other->library.version) != 0)
            process_fault(process,
                          (LoadFault){FAULT_LIBRARY_MIXED, need, edge->name, file, edge->file,
                                      .detail = version_text(process->loader->arena, own)});
    }
}

// CTranslate2 opens cuBLAS at its first use. The soname in its data says which release.
static void open_late_library(Process *process, const LoadedFile *file, Need need)
{
    const char *stem = NULL;
    const Profiles *profiles = process->loader->profiles;
    LateOpenings openings = profiles ? profiles->opens_late : (LateOpenings){0};
    EACH (opening, &openings)
        if (file->binary && safe_fnmatch(opening->opener, path_name(file->path), FNM_EXTMATCH) == 0)
            stem = opening->library;
    if (!stem)
        return;
    file_cache_scan(process->loader->files, cached_file_of(file->binary));
    EACH (name, &file->binary->named_libraries) {
        if (!str_equal(library_name(*name).info->stem, stem))
            continue;
        size_t first_fault = process->faults.count;
        open_from(process, (Opening){*name, file, need, false});
        for (size_t i = first_fault; i < process->faults.count; i++)
            process->faults.items[i]->comes_late = true;
        return;
    }
}

// Opens what the files from `first` on open at run time. Their dlopen() calls see only the preloads
// that the package names one by one.
static void follow(Process *process, size_t first, Need need)
{
    const Preloads *preloads = process->preloads;
    process->preloads = NULL;
    for (const Preloads *each = preloads; each; each = each->next)
        if (each->go_first && each->serves)
            process_add_preloads(process, *each);
    for (size_t i = first; i < process->loaded.count; i++) {
        const LoadedFile *file = process->loaded.items[i];
        if (is_cudnn_front(file))
            open_cudnn_parts(process, file, MIN(need, NEED_FEATURE));
        check_release_partner(process, file, MIN(need, NEED_FEATURE));
        open_late_library(process, file, need);
        bool is_runtime = file->binary && (file->binary->has_static_cudart ||
                                           str_equal(file->binary->library.name, "cudart"));
        if (is_runtime && !process_loaded(process, "libcuda.so.1"))
            open_from(process, (Opening){"libcuda.so.1", file, need, false});
    }
    process->preloads = preloads;
}

const LoadedFile *open_and_follow(Process *process, Opening opening)
{
    size_t first = process->loaded.count;
    const LoadedFile *file = open_from(process, opening);
    follow(process, first, opening.need);
    return file;
}

Process *start_and_follow(Loader *loader, const char *program)
{
    Process *process = process_start(loader, program);
    follow(process, 0, NEED_ESSENTIAL);
    return process;
}

void check_cudnn_release(Process *process, const LoadedFile *user, Version built_with)
{
    EACH (front, &process->loaded) {
        if (!is_cudnn_front(*front))
            continue;
        const LoadedFile *reporter = *front; // or its first part, which answers cudnnGetVersion
        EACH (edge, &(*front)->edges)
            if (edge->at_run_time && edge->file && edge->file->binary && reporter == *front)
                reporter = edge->file;
        Version found = whole_version(reporter);
        if (found.part[0] == built_with.part[0] && found.part[1] < built_with.part[1])
            process_fault(process,
                          (LoadFault){FAULT_CUDNN_OLD, NEED_FEATURE, (*front)->name, user, reporter,
                                      .detail = version_text(process->loader->arena, built_with)});
        return;
    }
}
