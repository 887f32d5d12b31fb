// The device code of OpenMP and OpenACC, as clang and gcc embed it.
#include <string.h>

#include "base/budget.h"
#include "formats/code_object.h"
#include "formats/cubin.h"
#include "formats/formats.h"
#include "formats/ptx.h"
#include "scan/device_code.h"

enum { MAX_IMAGES = 4096, IMAGE_PADDING = 64 };

static bool is_bitcode(Source image)
{
    char head[5];
    return str_equal(source_peek_text(image, 0, head, sizeof head), "BC\xC0\xDE");
}

// Bitcode is compiled when it is linked, for the target that it names, or else when it is run.
static bool form_of_bitcode(const OffloadBinary *binary, bool awaits_link, CodeForm *form)
{
    if (str_starts(binary->arch, "gfx"))
        return awaits_link && target_scan_gfx(binary->arch, &form->target);
    if (str_starts(binary->arch, "sm_"))
        target_scan_arch(binary->arch + strlen("sm_"), &form->target);
    form->target.kind = awaits_link ? CODE_LTO_IR : CODE_UNKNOWN;
    return form->target.arch;
}

// False for an image of another kind, such as a fatbin, or code for the CPU.
static bool form_of(Arena *arena, const OffloadBinary *binary, bool awaits_link, CodeForm *form)
{
    SCRATCH(scratch, arena);
    Source image = binary->image;
    Cubin cubin;
    CodeObject object;
    char head[1024];
    if (is_bitcode(image))
        return form_of_bitcode(binary, awaits_link, form);
    if (is_cubin(image) && !cubin_open(scratch, image, &cubin))
        form->target = cubin.target;
    else if (is_code_object(image) && !code_object_open(scratch, image, &object))
        form->target = object.target;
    else if (!ptx_read_header(source_peek_text(image, 0, head, sizeof head), form))
        return false;
    return true;
}

static void add_image(Arena *arena, const OffloadBinary *binary, CodeForm form, Source whole,
                      Container *container)
{
    Source image = binary->image;
    container->offset = container->size ? container->offset : whole.start;
    container->size += binary->size;
    PUSH(arena, &container->entries, {form, false, image.start, image.size, image.size});
}

const Error *scan_offload_images(CodeScan *scan, Source section, bool awaits_link)
{
    SCRATCH(scratch, scan->arena);
    Container for_nvidia = {.relocatable = awaits_link}, for_amd = for_nvidia;
    OffloadBinary binary = {0};
    for (size_t count = 1;
         (section = scan_skip_zeros(source_from(section, binary.size), IMAGE_PADDING)).size;
         count++) {
        if (count > MAX_IMAGES || !budget_spend(scratch, BUDGET_ITEM))
            return error_new(scan->arena, ERROR_LIMIT, "has more than %d offload images",
                             MAX_IMAGES);
        const Error *error = offload_binary_read(scratch, section, &binary);
        if (error && error->code == ERROR_UNSUPPORTED)
            return scan_data(scan, OFFLOAD_SECTION, section); // the images themselves are plain
        TRY(error_copy(scan->arena, error));
        CodeForm form = {0};
        scan->binary->has_amd_code |= str_starts(binary.arch, "gfx");
        if (form_of(scratch, &binary, awaits_link, &form))
            add_image(scratch, &binary, form, section,
                      arch_vendor(form.target.arch) == VENDOR_AMD ? &for_amd : &for_nvidia);
        else
            TRY(scan_data(scan, OFFLOAD_SECTION, binary.image));
    }
    if (for_nvidia.size)
        scan_add_container(scan, OFFLOAD_SECTION, for_nvidia);
    if (for_amd.size)
        scan_add_container(scan, OFFLOAD_SECTION, for_amd);
    return NULL;
}

static const Target *bare_ptx_target(const Container *container)
{
    const Target *target = container->bare ? &container->entries.items[0].form.target : NULL;
    return target && target->kind == CODE_PTX ? target : NULL;
}

void mark_gcc_helpers(Binary *binary)
{
    Arch highest = 0;
    EACH (container, &binary->containers)
        if (bare_ptx_target(container))
            highest = MAX(highest, bare_ptx_target(container)->arch);
    EACH (container, &binary->containers)
        if (bare_ptx_target(container))
            container->relocatable |= bare_ptx_target(container)->arch < highest;
}
