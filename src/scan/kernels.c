#include "scan/kernels.h"

#include <inttypes.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "formats/bundle.h"
#include "formats/code_object.h"
#include "formats/cubin.h"
#include "formats/fatbin.h"
#include "formats/ptx.h"
#include "io/workers.h"
#include "scan/origin.h"

enum { MAX_PTX_BYTES = 512 << 20, MAX_SAMPLED_SETS = 256 };
enum { SMALL_SAMPLE_BYTES = 1 << 20, MAX_SAMPLE_BYTES = 32 << 20 };

// What one container's entries are read from.
typedef struct {
    Source file;
    BundleContents *bundle; // NULL for NVIDIA's, whose entries are compressed one by one
} Contents;

static Contents contents_of(Arena *arena, Source file, const Container *container)
{
    bool is_amd = container_vendor(container) == VENDOR_AMD;
    return (Contents){file, is_amd ? bundle_open(arena, file, container) : NULL};
}

static bool read_amd_kernel_names(Arena *arena, Source payload, Strings *names)
{
    CodeObject object;
    if (!is_code_object(payload) || code_object_open(arena, payload, &object))
        return false;
    *names = code_object_kernel_names(arena, &object);
    return true;
}

// Mangled, and in `arena`. False if the payload cannot be decoded.
static bool read_kernel_names(Arena *arena, Contents contents, const Entry *entry,
                              bool one_is_enough, Strings *names)
{
    Source payload;
    CodeKind kind = entry->form.target.kind;
    if (kind == CODE_GFX)
        return read_amd_kernel_names(arena, bundle_payload(contents.bundle, entry), names);
    if ((kind != CODE_CUBIN && kind != CODE_PTX) ||
        !fatbin_payload(arena, contents.file, entry, &payload))
        return false;
    if (kind == CODE_PTX) {
        const char *text =
            payload.size <= MAX_PTX_BYTES ? source_load(arena, payload, 0, payload.size) : NULL;
        if (text)
            *names = ptx_kernel_names(arena, text, one_is_enough ? 1 : SIZE_MAX);
        return text && *text;
    }
    Cubin cubin;
    if (!is_cubin(payload) || cubin_open(arena, payload, &cubin) ||
        !elf_section_of_type(&cubin.elf, SHT_STRTAB))
        return false;
    *names = cubin_kernel_names(arena, &cubin);
    return true;
}

static const Entry *smallest_cubin(const CodeSet *set)
{
    const Entry *smallest = NULL;
    EACH (container, &set->containers)
        EACH (entry, &(*container)->entries)
            if (entry->form.target.kind == CODE_CUBIN &&
                (!smallest || entry->plain_size < smallest->plain_size))
                smallest = entry;
    return smallest;
}

static Version toolkit_of(Arena *arena, Source file, const Entry *entry)
{
    SCRATCH(scratch, arena);
    Source payload;
    Cubin cubin;
    if (!fatbin_payload(scratch, file, entry, &payload) || !is_cubin(payload) ||
        cubin_open(scratch, payload, &cubin))
        return (Version){0};
    return version_cut(cubin.toolkit, 2);
}

static int compare_versions(const void *a, const void *b)
{
    return version_compare(*(const Version *)a, *(const Version *)b);
}

static void sample_set(Arena *arena, Source file, const Entry *sample, CodeSet *set, Binary *binary)
{
    set->toolkit = toolkit_of(arena, file, sample);
    bool is_new = set->toolkit.count;
    EACH (known, &binary->toolkits)
        is_new &= version_compare(*known, set->toolkit) != 0;
    if (is_new)
        PUSH(arena, &binary->toolkits, set->toolkit);
}

static uint64_t unpacked_bytes(const Entry *entry)
{
    return entry->form.compression == COMPRESSION_NONE ? 0 : entry->plain_size;
}

// If a vendor's library has the same toolkit in all its small cubins, the large ones are not read.
void sample_toolkits(Arena *arena, Source file, Binary *binary)
{
    CodeSets sets = {binary->code_sets.items, MIN(binary->code_sets.count, MAX_SAMPLED_SETS)};
    VEC(CodeSet *) large = {0};
    EACH (set, &sets) {
        const Entry *sample = smallest_cubin(set);
        if (sample && unpacked_bytes(sample) <= SMALL_SAMPLE_BYTES)
            sample_set(arena, file, sample, set, binary);
        else if (sample && unpacked_bytes(sample) <= MAX_SAMPLE_BYTES)
            PUSH(arena, &large, set);
    }
    bool is_uniform = binary->library.name && binary->toolkits.count == 1;
    EACH (set, &large) {
        if (is_uniform)
            (*set)->toolkit = binary->toolkits.items[0];
        else
            sample_set(arena, file, smallest_cubin(*set), *set, binary);
    }
    SORT(&binary->toolkits, compare_versions);
}

static int compare_kernels(const void *left, const void *right)
{
    const Kernel *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->mangled_name, b->mangled_name);
}

// An AMD entry that awaits a device link is LLVM bitcode.
static bool should_decode(const Container *container, const Entry *entry)
{
    CodeKind kind = entry->form.target.kind;
    if (kind == CODE_GFX)
        return container->section && str_starts(container->section, ".hip_fat") &&
               !entry->form.compression;
    return (kind == CODE_CUBIN || kind == CODE_PTX) && !entry->obfuscated &&
           entry->form.compression != COMPRESSION_LEGACY;
}

// Consecutive containers, which are decoded on all cores.
typedef struct {
    const Binary *binary;
    const Container *containers;
    Strings **names;      // for each container, and each of its entries; mangled
    const Error **errors; // for each container
} Batch;

static const Error *decode_container(Arena *arena, const Binary *binary, const Container *container,
                                     Strings *names)
{
    SCRATCH(unpacked, arena);
    Source file;
    TRY(binary_open(arena, unpacked, binary, &file));
    Contents contents = contents_of(unpacked, file, container);
    EACH (entry, &container->entries) {
        SCRATCH(scratch, arena);
        Strings found = {0};
        if (!read_kernel_names(scratch, contents, entry, false, &found) &&
            should_decode(container, entry)) {
            TRY(source_failure(arena, file));
            return error_new(arena, ERROR_DAMAGED,
                             "is damaged: its %s code at byte %" PRIu64 " cannot be decoded",
                             target_name(arena, entry->form.target), entry->offset);
        }
        EACH (name, &found)
            PUSH(arena, &names[entry - container->entries.items], str_copy(arena, *name));
    }
    return source_failure(arena, file);
}

static void decode_job(Arena *arena, void *context, size_t index)
{
    Batch *batch = context;
    const Container *container = &batch->containers[index];
    batch->names[index] = NEW_ARRAY(arena, Strings, container->entries.count);
    batch->errors[index] = decode_container(arena, batch->binary, container, batch->names[index]);
}

// `places` maps a mangled name to its place in `kernels`.
static void add_kernel(Arena *arena, const char *name, Target target, Map *places, Kernels *kernels)
{
    const size_t *place = map_get(places, name);
    if (!place) {
        const char *mangled = str_copy(arena, name);
        place = arena_copy(arena, &kernels->count, sizeof kernels->count);
        map_put(arena, places, mangled, place);
        PUSH(arena, kernels, {.name = demangle(arena, mangled), .mangled_name = mangled});
    }
    targets_add(arena, &kernels->items[*place].targets, target);
}

static const Error *list_batch(Arena *arena, Batch batch, size_t count, Map *places,
                               Kernels *kernels)
{
    SCRATCH(scratch, arena);
    batch.names = NEW_ARRAY(scratch, Strings *, count);
    batch.errors = NEW_ARRAY(scratch, const Error *, count);
    run_jobs(scratch, NULL, decode_job, &batch, count);
    for (size_t i = 0; i < count; i++) {
        TRY(error_copy(arena, batch.errors[i]));
        const Strings *names = batch.names[i];
        EACH (entry, &batch.containers[i].entries) {
            EACH (name, names)
                add_kernel(arena, *name, entry->form.target, places, kernels);
            names++;
        }
    }
    return NULL;
}

// A batch ends at a limit of unpacked bytes, which bounds its memory.
static size_t batch_size(const Container *first, const Container *end)
{
    enum { BATCH_BYTES = 512 << 20, BATCH_CONTAINERS = 1024 };
    size_t count = 0;
    for (uint64_t bytes = 0; first + count < end && count < BATCH_CONTAINERS && bytes < BATCH_BYTES;
         count++)
        EACH (entry, &first[count].entries)
            bytes += MAX(entry->plain_size, entry->stored_size);
    return count;
}

const Error *list_kernels(Arena *arena, const Binary *binary, Kernels *kernels)
{
    EACH (container, &binary->containers)
        EACH (entry, &container->entries)
            TRY(fatbin_check_size(arena, entry));
    Map places = {0};
    *kernels = (Kernels){0};
    const Container *all = binary->containers.items;
    for (size_t done = 0, count; done < binary->containers.count; done += count) {
        count = batch_size(all + done, all + binary->containers.count);
        TRY(list_batch(arena, (Batch){binary, all + done}, count, &places, kernels));
    }
    SORT(kernels, compare_kernels);
    return NULL;
}

typedef struct {
    Arena *arena;
    Map answers; // a set's address -> whether it has kernels
} Memory;

// Looks only at the start of a payload, as unpacking a whole cubin may take a hundred times as
// long. The start has the sections' names, and only a kernel has a section for shared memory.
static bool start_shows_a_kernel(Arena *arena, Source file, const Entry *entry)
{
    static const char section[] = "\0.nv.shared._Z";
    size_t size;
    CodeKind kind = entry->form.target.kind;
    if (kind != CODE_CUBIN && kind != CODE_PTX)
        return false;
    const char *start = fatbin_payload_start(arena, file, entry, &size);
    return kind == CODE_PTX ? ptx_kernel_names(arena, start, 1).count > 0
                            : memmem(start, size, section, sizeof section - 1) != NULL;
}

static bool entry_may_have_kernels(Arena *arena, Contents contents, const Entry *entry)
{
    SCRATCH(scratch, arena);
    Strings names;
    return entry->form.target.kind != CODE_LTO_IR &&
           (start_shows_a_kernel(scratch, contents.file, entry) ||
            !read_kernel_names(scratch, contents, entry, true, &names) || names.count);
}

// Reads every entry of the set, since a source file may have kernels for only some archs.
bool find_a_kernel(Arena *arena, const Binary *binary, const CodeSet *set)
{
    SCRATCH(scratch, arena);
    Source file;
    if (binary_open(scratch, scratch, binary, &file))
        return true;
    EACH (container, &set->containers) {
        SCRATCH(unpacked, scratch);
        Contents contents = contents_of(unpacked, file, *container);
        EACH (entry, &(*container)->entries)
            if (entry_may_have_kernels(scratch, contents, entry))
                return true;
    }
    return false;
}

static bool has_kernels(void *context, const Binary *binary, const CodeSet *set)
{
    Memory *memory = context;
    const char *key = str_address(memory->arena, set);
    const bool *answer = map_get(&memory->answers, key);
    if (!answer) {
        bool found = reader_of(binary)->has_kernels(memory->arena, binary, set);
        answer = arena_copy(memory->arena, &found, sizeof found);
        map_put(memory->arena, &memory->answers, key, answer);
    }
    return *answer;
}

// Only the first entry that has kernels is listed for each container.
static void name_container(Arena *arena, Source file, const Container *container, size_t most,
                           Strings *names)
{
    SCRATCH(unpacked, arena);
    Contents contents = contents_of(unpacked, file, container);
    EACH (entry, &container->entries) {
        SCRATCH(scratch, arena);
        Strings mangled = {0};
        read_kernel_names(scratch, contents, entry, false, &mangled);
        strings_sort(&mangled);
        for (size_t i = 0; i < mangled.count && names->count < most; i++)
            strings_add_new(arena, names, demangle(arena, mangled.items[i]));
        if (mangled.count)
            return;
    }
}

void name_kernels_of(Arena *arena, const Binary *binary, const CodeSet *set, size_t most,
                     Strings *names)
{
    SCRATCH(scratch, arena);
    Source file;
    if (binary_open(scratch, scratch, binary, &file))
        return;
    for (size_t i = 0; i < set->containers.count && names->count < most; i++)
        name_container(arena, file, set->containers.items[i], most, names);
}

static void name_kernels(void *context, const Binary *binary, const CodeSet *set, size_t most,
                         Strings *names)
{
    reader_of(binary)->name_kernels(((Memory *)context)->arena, binary, set, most, names);
}

KernelLookup kernel_lookup_from_files(Arena *arena)
{
    Memory *memory = NEW(arena, Memory);
    memory->arena = arena;
    return (KernelLookup){memory, has_kernels, name_kernels};
}
