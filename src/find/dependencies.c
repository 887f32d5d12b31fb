#include "find/dependencies.h"

#include <errno.h>

#include "base/path.h"
#include "io/files.h"
#include "loader/load.h"
#include "plan/gpu_use.h"
#include "scan/origin.h"
#include "scan/readers.h"
#include "tables/components.h"
#include "tables/libraries.h"

Linker *linker_create(Arena *arena, const Host *host)
{
    Linker *linker = NEW(arena, Linker);
    linker->files = (FileCache){.arena = arena, .host = host};
    return linker;
}

Loader *linker_loader(Linker *linker, Cpu cpu)
{
    if (!linker->processes[cpu]) {
        Loader *loader = NEW(linker->files.arena, Loader);
        *loader = loader_create(&linker->files, cpu);
        linker->processes[cpu] = process_start(loader, NULL);
    }
    return linker->processes[cpu]->loader;
}

static LibraryName name_of(const CachedFile *file)
{
    return library_name(file->links.soname ? file->links.soname : path_name(file->inner_path));
}

static Component component_of(LibraryName name)
{
    return name.info ? component_named(name.info->name) : COMPONENT_COUNT;
}

static bool is_toolkit_part(LibraryName name)
{
    return component_of(name) != COMPONENT_COUNT && component_info(component_of(name))->in_toolkit;
}

// The tie that a soname implies. Its version is not known if there is none.
static Tie tie_of_name(LibraryName name)
{
    Component component = component_of(name);
    if (component == COMPONENT_CUDNN)
        return (Tie){COMPONENT_CUDNN, .version = version_cut(name.version, 1)};
    // Up to CUDA 10.0, every toolkit library had CUDA's version in its soname. libcublas.so.10 may
    // be 10.1 or 10.2.
    bool has_cuda_number =
        is_toolkit_part(name) && (name.info->soname_gives_cuda || name.version.count == 2 ||
                                  component_info(component)->has_cuda_version);
    Tie tie = {.component = COMPONENT_CUDA};
    tie.version = has_cuda_number ? cuda_series(name.version)
                                  : component_soname_cuda(component, name.version, &tie.up_to);
    return tie;
}

static void add_tie(Arena *arena, CudaDependencies *dependencies, Tie tie, const char *file,
                    const char *soname)
{
    tie.file = file;
    tie.soname = soname;
    if (tie.version.count)
        PUSH(arena, &dependencies->known, tie);
}

// A link to "libcudnn.so" binds to whichever release that name leads to.
static void add_link(Arena *arena, CudaDependencies *dependencies, const LoadedFile *file,
                     const LoadEdge *edge)
{
    LibraryName name = library_name(path_name(edge->name));
    bool is_open =
        !name.version.count && (component_of(name) == COMPONENT_CUDNN || is_toolkit_part(name));
    if (is_open && edge->file && edge->file->binary) {
        const CachedFile *found = cached_file_of(edge->file->binary);
        const char *real = outer_real_path(arena, host_of(&found->binary), found->binary.path);
        name.version = name_of(found).version;
        if (!name.version.count && real)
            name.version = library_name(path_name(real)).version;
    }
    Tie tie = tie_of_name(name);
    add_tie(arena, dependencies, tie, file->path, edge->name);
    if (is_open && !name.version.count)
        PUSH(arena, &dependencies->unversioned,
             {tie.component, .file = file->path, .soname = edge->name});
}

static Version static_runtime(Linker *linker, CachedFile *file)
{
    SCRATCH(scratch, linker->files.arena);
    Source bytes;
    Elf elf;
    Version version = {0};
    // The components' kernels come with a runtime at the end of the code, where it is quickly
    // found. Any other file is scanned, to learn whether it has one at all.
    if (file->has_fatbin && component_of(name_of(file)) != COMPONENT_COUNT &&
        !source_open(scratch, scratch, file->binary.path, &bytes) &&
        !elf_open(scratch, bytes, &elf))
        version = cudart_version(scratch, &elf);
    if (version.count)
        return version;
    file_cache_scan(&linker->files, file);
    return file->binary.static_cudart;
}

// libcudnn itself only opens its sub-libraries, so the static runtime is in those.
static Version companion_runtime(Linker *linker, const char *path, LibraryName name)
{
    Arena *arena = linker->files.arena;
    Version version = {0};
    Strings stems =
        str_split(arena, name.info && name.info->companions ? name.info->companions : "", " ");
    for (size_t i = 0; i < stems.count && !version.count; i++) {
        CachedFile *part = file_cache_get(&linker->files,
                                          str_format(arena, "%s/%s.so.%u", path_folder(arena, path),
                                                     stems.items[i], name.version.part[0]));
        if (part && !part->error)
            version = static_runtime(linker, part);
    }
    return version;
}

static void add_static_runtime(Linker *linker, const LoadedFile *loaded,
                               CudaDependencies *dependencies)
{
    CachedFile *file = cached_file_of(loaded->binary);
    Version version = static_runtime(linker, file);
    if (!version.count)
        version = companion_runtime(linker, loaded->path, name_of(file));
    if (!version.count && file->binary.has_static_cudart)
        dependencies->unknown_runtime = loaded->path;
    add_tie(linker->files.arena, dependencies,
            (Tie){COMPONENT_CUDA, .version = cuda_series(version)}, loaded->path, NULL);
}

// Whether the file is shipped with the library, as opposed to being this machine's own copy.
static bool is_bundled(const LoadedFile *file)
{
    return file->via != VIA_CACHE && file->via != VIA_SYSTEM_FOLDER &&
           file->via != VIA_LIBRARY_PATH;
}

// Returns the files that were reached. The machine's own toolkit is not followed, since the CUDA
// that is asked about would bring its own libcusparse.so.12, with other links.
static LoadedFiles follow_links(Arena *arena, const LoadedFile *root,
                                CudaDependencies *dependencies)
{
    LoadedFiles files = {0};
    Map seen = {0};
    PUSH(arena, &files, root);
    map_add(arena, &seen, root->path);
    for (size_t i = 0; i < files.count; i++) {
        const LoadedFile *file = files.items[i];
        EACH (edge, &file->edges) {
            LibraryName name = library_name(path_name(edge->name));
            add_link(arena, dependencies, file, edge);
            if (!edge->file && !name.info)
                strings_add_new(arena, &dependencies->unread, edge->name);
            if (edge->file && edge->file->binary &&
                (is_bundled(edge->file) || !is_toolkit_part(name)) &&
                map_add(arena, &seen, edge->file->path))
                PUSH(arena, &files, edge->file);
        }
    }
    return files;
}

// Libraries in the same folder count as found, since NVIDIA's tarballs rely on LD_LIBRARY_PATH for
// them.
static const LoadedFile *load(Linker *linker, const char *path, Cpu cpu)
{
    Arena *arena = linker->files.arena;
    linker_loader(linker, cpu);
    Process *process = process_fork(linker->processes[cpu]);
    Preloads beside = {0};
    PUSH(arena, &beside.folders, path_folder(arena, path));
    process_add_preloads(process, beside);
    return process_open(process, (Opening){.name = path});
}

CudaDependencies read_cuda_dependencies(Linker *linker, const char *inner_path,
                                        Version recorded_cuda)
{
    Arena *arena = linker->files.arena;
    CudaDependencies dependencies = {0};
    CachedFile *file = file_cache_get(&linker->files, inner_path);
    const LoadedFile *root =
        file && !file->error ? load(linker, inner_path, file->binary.cpu) : NULL;
    if (!root || !root->binary) {
        PUSH(arena, &dependencies.unread, inner_path);
        return dependencies;
    }
    add_tie(arena, &dependencies, tie_of_name(name_of(file)), inner_path, NULL);
    add_tie(arena, &dependencies, (Tie){COMPONENT_CUDA, .version = recorded_cuda}, inner_path,
            NULL);
    LoadedFiles files = follow_links(arena, root, &dependencies);
    // Each of NVIDIA's libraries is built for a single CUDA, so the first evidence is enough.
    if (name_of(file).info && tied_version(&dependencies, COMPONENT_CUDA).count)
        return dependencies;
    add_static_runtime(linker, root, &dependencies);
    for (size_t i = 1; i < files.count; i++) {
        const CachedFile *linked = cached_file_of(files.items[i]->binary);
        if (is_bundled(files.items[i]) && shows_gpu_use(linked) &&
            !is_toolkit_part(name_of(linked)))
            add_static_runtime(linker, files.items[i], &dependencies);
    }
    return dependencies;
}

const Error *read_cuda_dependencies_of_typed(Linker *linker, const char *typed,
                                             CudaDependencies *dependencies)
{
    Arena *arena = linker->files.arena;
    const Host *host = linker->files.host;
    const char *inner = host_inner_path(arena, host, typed);
    CachedFile *file = file_cache_get(&linker->files, inner);
    if (!file)
        return error_about(
            arena, typed,
            error_from_errno(arena, host_has_folder(arena, host, inner) ? EISDIR : ENOENT));
    *dependencies = read_cuda_dependencies(linker, inner, (Version){0});
    if (!dependencies->known.count) // so a CUDA library is never scanned
        file_cache_scan(&linker->files, file);
    dependencies->is_for_rocm = file->binary.vendors == VENDOR_AMD;
    return error_about(arena, typed, file->error);
}
