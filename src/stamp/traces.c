#include "stamp/traces.h"

#include "scan/kernels.h"
#include "tables/components.h"
#include "tables/libraries.h"

Version version_completed(Version sure, Version other)
{
    return other.count > sure.count && version_compare_shared(sure, other) == 0 ? other : sure;
}

// A linked library outweighs one that is opened by name, which may be one of several that are
// tried. Otherwise the newest wins.
static void add_trace(Trace *trace, Version version, bool is_linked, const char *file)
{
    Version kept = trace->version;
    if (!kept.count || version_compare_shared(kept, version) == 0)
        kept = version_completed(kept, version);
    else if (is_linked != trace->is_linked)
        kept = is_linked ? version : kept;
    else
        kept = version_max(kept, version);
    if (!trace->is_used || version_compare(kept, trace->version) != 0)
        trace->file = file;
    trace->version = kept;
    trace->is_used = true;
    trace->is_linked |= is_linked;
}

static void add_library(Traces *traces, LibraryName name, bool is_linked, const char *file)
{
    Component component = name.info ? component_named(name.info->name) : COMPONENT_COUNT;
    if (component == COMPONENT_COUNT || component == COMPONENT_DRIVER)
        return;
    Version cuda = library_name_cuda(name);
    // These sonames do not give the library's own version: every CUDA 11 has libcudart.so.11.0.
    Version version = name.info->soname_gives_cuda ? version_cut(cuda, 1) : name.version;
    add_trace(&traces->components[component], version, is_linked, file);
    if (!cuda.count) {
        Version last = {0}, first = component_soname_cuda(component, name.version, &last);
        cuda = last.count ? cuda : first; // a soname that two majors share gives no CUDA release
    }
    add_trace(&traces->components[COMPONENT_CUDA], cuda, is_linked && cuda.count, file);
}

static void add_set_targets(Arena *arena, Targets *targets, const CodeSet *set)
{
    EACH (form, &set->forms)
        if (form->target.kind != CODE_UNKNOWN)
            targets_add(arena, targets, form->target);
}

// Skips containers with no kernels, since nvcc links in an empty stub for its default target. They
// do count if the file has no kernels at all or is not linked yet, as they may hold device
// functions.
static void add_targets(Arena *arena, Targets *targets, const Binary *binary)
{
    KernelLookup lookup = kernel_lookup_from_files(arena);
    bool awaits_link = binary->kind == BINARY_OBJECT || binary->kind == BINARY_STATIC_LIBRARY;
    bool has_kernels = false;
    EACH (set, &binary->code_sets) {
        if (binary->code_sets.count == 1 ||
            (awaits_link && set->containers.items[0]->relocatable) ||
            lookup.has_kernels(lookup.context, binary, set)) {
            has_kernels = true;
            add_set_targets(arena, targets, set);
        }
    }
    EACH (set, &binary->code_sets)
        if (!has_kernels)
            add_set_targets(arena, targets, set);
}

static void add_own_binary(Arena *arena, Traces *traces, const Binary *binary)
{
    EACH (soname, &binary->needed)
        add_library(traces, library_name(*soname), true, binary->name);
    if (binary->vendors & VENDOR_AMD) // no file shows which release
        add_trace(&traces->components[COMPONENT_ROCM], (Version){0}, true, binary->name);
    EACH (soname, &binary->named_libraries)
        if (binary->uses_gpu_library && binary->vendors != VENDOR_AMD)
            add_library(traces, library_name(*soname), false, binary->name);
    if (binary->vendors != VENDOR_AMD && (binary->containers.count || binary->has_static_cudart))
        add_trace(&traces->components[COMPONENT_CUDA], version_cut(binary_toolkit(binary), 2), true,
                  binary->name);
    add_targets(arena, &traces->targets, binary);
}

static void add_bundled_library(Traces *traces, const Binary *binary)
{
    Component component = component_named(binary->library.name);
    if (component == COMPONENT_COUNT || component == COMPONENT_DRIVER)
        return;
    add_trace(&traces->components[component], binary->library.version, false, binary->name);
    Trace *cuda = &traces->components[COMPONENT_CUDA];
    if (component == COMPONENT_CUDART && cuda->is_used)
        cuda->version = version_completed(cuda->version, version_cut(binary->library.version, 2));
}

Traces traces_of(Arena *arena, const Inventory *inventory, DriverFloor *driver_floor)
{
    Traces traces = {.has_binaries = inventory->binaries.count};
    bool is_vendors_own = true;
    EACH (binary, &inventory->binaries)
        is_vendors_own &= (*binary)->library.name || !binary_has_gpu_trace(*binary);
    traces.is_for_windows = is_for_windows(inventory);
    EACH (binary, &inventory->binaries)
        if ((!(*binary)->library.name && !is_library_kernel_file((*binary)->name)) ||
            is_vendors_own)
            add_own_binary(arena, &traces, *binary);
    EACH (binary, &inventory->binaries)
        if ((*binary)->library.name)
            add_bundled_library(&traces, *binary);
    if (inventory_uses_gpu(inventory))
        traces.min_driver = driver_floor(arena, inventory);
    return traces;
}
