#include "api/call.h"
#include "report/report.h"
#include "rules/judge.h"
#include "scan/kernels.h"
#include "world/predict.h"

static const Error *add_kernels(Arena *arena, Inspection *inspection)
{
    EACH (binary, &inspection->inventory->binaries) {
        Kernels *kernels = NEW(arena, Kernels);
        TRY(error_about(arena, (*binary)->path, list_kernels(arena, *binary, kernels)));
        map_put(arena, &inspection->kernels, (*binary)->path, kernels);
    }
    return NULL;
}

static void write_text(Page *page, const void *inspections)
{
    write_inspect(page, inspections);
}

static const Error *inspect(const void *given, gpuvet_result *result)
{
    Arena *arena = result->arena;
    gpuvet_inspect_options options = {0};
    TRY(take_options(arena, given, &options, sizeof options));
    TRY(check_flags(arena, options.flags,
                    GPUVET_INSPECT_KERNELS | GPUVET_INSPECT_CONTAINERS | GPUVET_INSPECT_TREE));
    Strings paths = take_list(arena, options.paths);
    if (!paths.count)
        return error_new(arena, ERROR_USAGE, "name a file or folder to inspect");

    Host host;
    TRY(take_host(arena, options.host, &host));
    ScanOptions scan = {&host, options.flags & GPUVET_INSPECT_TREE, .lists_every_file = true};
    KernelLookup facts = kernel_lookup_from_files(arena);
    Inspections *inspections = NEW(arena, Inspections);
    EACH (path, &paths) {
        Inventory *inventory = NEW(arena, Inventory);
        SCRATCH(spool, arena);
        TRY(predict_input(arena, spool, &scan, *path, CPU_NONE, inventory));
        if (inventory->archive_info.saved_from &&
            options.flags & (GPUVET_INSPECT_KERNELS | GPUVET_INSPECT_CONTAINERS))
            return error_new(arena, ERROR_USAGE,
                             "%s: holds only facts; to list kernels or containers, name %s itself",
                             *path, inventory->archive_info.saved_from);
        Inspection inspection = survey(arena, &facts, inventory);
        inspection.list_containers = options.flags & GPUVET_INSPECT_CONTAINERS;
        inspection.shows_tree = options.flags & GPUVET_INSPECT_TREE;
        if (options.flags & GPUVET_INSPECT_KERNELS)
            TRY(add_kernels(arena, &inspection));
        PUSH(arena, inspections, inspection);
    }
    put_inspect(result->document, inspections);
    result->answer = inspections;
    result->write_text = write_text;
    return NULL;
}

gpuvet_error *gpuvet_inspect(const gpuvet_inspect_options *options, gpuvet_result **result)
{
    return ask(inspect, options, result);
}
