// Which processors rocBLAS has kernels for, by the names of its files. None of them is opened.
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "io/files.h"
#include "scan/origin.h"
#include "scan/readers.h"

// Empty if it cannot be listed.
static Nodes nodes_in(Arena *arena, const Host *host, const char *folder)
{
    Nodes nodes;
    return outer_list(arena, host, folder, &nodes) ? (Nodes){0} : nodes;
}

static bool is_named(const Node *node, const char *glob)
{
    return safe_fnmatch(glob, path_name(node->path), FNM_EXTMATCH) == 0;
}

// Each processor has an index file of its own. Older releases share one index, so there the code
// objects name the processors.
static void add_targets(Arena *arena, const Nodes *nodes, Targets *targets)
{
    const char *glob = "TensileLibrary_?(lazy_)gfx*.@(dat|yaml)*";
    EACH (node, nodes)
        if (is_named(node, "TensileLibrary.@(dat|yaml)"))
            glob = "*gfx*co";
    EACH (node, nodes) {
        Target target;
        if (is_named(node, glob) && target_scan_gfx(strstr(path_name(node->path), "gfx"), &target))
            targets_add(arena, targets, target);
    }
}

KernelFiles rocblas_files_in(Arena *arena, const Host *host, const char *outer_folder)
{
    SCRATCH(scratch, arena);
    KernelFiles files = {.are_needed = true};
    Nodes nodes = nodes_in(scratch, host, outer_folder);
    add_targets(arena, &nodes, &files.targets);
    EACH (node, &nodes) {
        Nodes inside = is_named(node, "gfx*") ? nodes_in(scratch, host, node->path) : (Nodes){0};
        add_targets(arena, &inside, &files.targets);
    }
    files.folder = files.targets.count ? str_copy(arena, outer_folder) : NULL;
    return files;
}

static void add_places(Arena *arena, const Host *host, const char *library, Strings *places)
{
    const char *folder = path_folder(arena, library), *own = path_join(arena, folder, "rocblas");
    PUSH(arena, places, path_join(arena, folder, "library"));
    PUSH(arena, places, path_join(arena, path_folder(arena, folder), "rocblas/library"));
    PUSH(arena, places, path_join(arena, own, "library"));
    Nodes releases = nodes_in(arena, host, own); // Debian has a folder for each
    EACH (release, &releases)
        if (is_named(release, "[0-9]*"))
            PUSH(arena, places, path_join(arena, release->path, "library"));
}

static KernelFiles rocblas_files_beside(Arena *arena, const Binary *library)
{
    SCRATCH(scratch, arena);
    Strings places = {0};
    add_places(scratch, host_of(library), library->path, &places);
    const char *real = outer_real_path(scratch, host_of(library), library->path);
    if (real)
        add_places(scratch, host_of(library), real, &places);
    KernelFiles files = {.are_needed = true};
    for (size_t i = 0; i < places.count && !files.folder; i++)
        files = rocblas_files_in(arena, host_of(library), places.items[i]);
    return files;
}

void find_kernel_files(Arena *arena, Binary *binary)
{
    if (str_equal(binary->library.name, "rocblas") && binary->kind == BINARY_SHARED_LIBRARY)
        binary->kernel_files = rocblas_files_beside(arena, binary);
}
