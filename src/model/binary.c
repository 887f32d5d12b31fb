#include "model/binary.h"

#include "model/driver_version.h"

const char *binary_kind_name(BinaryKind kind)
{
    static const char *const names[] = {
        [BINARY_SHARED_LIBRARY] = "shared library",
        [BINARY_PROGRAM] = "program",
        [BINARY_OBJECT] = "object",
        [BINARY_STATIC_LIBRARY] = "static library",
        [BINARY_FATBIN] = "fatbin",
        [BINARY_CUBIN] = "cubin",
        [BINARY_PTX] = "ptx",
        [BINARY_BUNDLE] = "offload bundle",
        [BINARY_CODE_OBJECT] = "code object",
    };
    return names[kind];
}

const char *cpu_name(Cpu cpu)
{
    static const char *const names[] = {[CPU_X86_64] = "x86_64", [CPU_AARCH64] = "aarch64"};
    return names[cpu];
}

const char *version_source_name(VersionSource source)
{
    static const char *const names[] = {
        [VERSION_FROM_SONAME] = "soname",
        [VERSION_FROM_FILE_NAME] = "file name",
        [VERSION_FROM_COMPANION] = "companion library",
        [VERSION_FROM_BYTES] = "bytes",
    };
    return names[source];
}

const char *library_version_text(Arena *arena, const LibraryIdentity *library)
{
    return str_equal(library->name, "driver") ? driver_version_text(arena, library->version)
                                              : version_text(arena, library->version);
}

Version binary_toolkit(const Binary *binary)
{
    size_t count = binary->toolkits.count;
    return count ? binary->toolkits.items[count - 1] : binary->static_cudart;
}

bool binary_has_code_for(const Binary *binary, Vendor vendor)
{
    EACH (set, &binary->code_sets)
        if (code_set_vendor(set) == vendor)
            return true;
    return false;
}

bool binary_has_fatbin(const Binary *binary)
{
    EACH (container, &binary->containers)
        if (!container->bare)
            return true;
    return false;
}

bool binary_is_for_chosen_gpus(const Binary *binary)
{
    EACH (set, &binary->code_sets)
        if (!is_for_chosen_gpus(set))
            return false;
    return binary->code_sets.count;
}

bool binary_is_loadable(const Binary *binary)
{
    return !binary->is_windows &&
           (binary->kind == BINARY_SHARED_LIBRARY || binary->kind == BINARY_PROGRAM);
}

bool binary_has_gpu_trace(const Binary *binary)
{
    return binary->containers.count || binary->has_amd_code || binary->library.name ||
           binary->has_static_cudart || binary->uses_gpu_library || binary->vendors;
}
