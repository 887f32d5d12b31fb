// The result of `inspect`.
#include <inttypes.h>
#include <string.h>

#include "report/finding.h"
#include "report/parts.h"
#include "report/report.h"
#include "tables/archs.h"

enum { MAX_SHOWN_MIXES = 6, COLUMN = PAGE_FIELD_COLUMN + 2 };

static void write_wrapped_field(Page *page, const char *label, const char *text)
{
    page_add(page, STYLE_PLAIN, "  %s", label);
    page_tab(page, PAGE_FIELD_COLUMN);
    page_paragraph(page, text);
}

static void write_origin(Page *page, const Binary *binary)
{
    Arena *arena = page->arena;
    const LibraryIdentity *library = &binary->library;
    const char *version = library_version_text(arena, library);
    if (library->name && version)
        page_field(
            page, "is",
            str_format(arena, "%s %s%s", library->title, version,
                       library->source == VERSION_FROM_SONAME ? " (only the soname tells)" : ""));
    else
        page_field(page, "is", library->title);
    Strings toolkits = {0};
    EACH (toolkit, &binary->toolkits)
        PUSH(arena, &toolkits, version_text(arena, *toolkit));
    if (toolkits.count)
        page_field(page, "toolkit", str_format(arena, "CUDA %s", str_join(arena, &toolkits, ", ")));
    const char *cudart = version_text(arena, binary->static_cudart);
    if (binary->has_static_cudart)
        page_field(
            page, "runtime",
            str_format(arena, "static cudart %s", cudart ? cudart : "of an unknown version"));
    if (binary->needed.count)
        write_wrapped_field(page, "links", str_join(arena, &binary->needed, " "));
}

static void write_target(Page *page, const TargetSummary *target, int width)
{
    Arena *arena = page->arena;
    page_tab(page, COLUMN);
    page_add(page, STYLE_PLAIN, "%-*s %7zu %11s  %s", width, target_name(arena, target->target),
             target->entries, size_text(arena, target->stored_bytes),
             str_join(arena, &target->compressions, ", "));
    if (target->ptx_isa.count)
        page_add(page, STYLE_PLAIN, "; PTX %s", version_text(arena, target->ptx_isa));
    page_end_line(page);
}

static void write_section(Page *page, const SectionSummary *section)
{
    Arena *arena = page->arena;
    Strings counts = {0};
    if (section->containers)
        PUSH(arena, &counts, str_counted(arena, section->containers, "container"));
    if (section->bare_pieces)
        PUSH(arena, &counts, str_counted(arena, section->bare_pieces, "bare piece"));
    page_field(page, "code",
               str_format(arena, "%s%s%s", str_join(arena, &counts, " and "),
                          section->section ? " in " : "",
                          section->section ? section->section : ""));
    page_tab(page, COLUMN);
    int width = TARGET_COLUMN_WIDTH;
    EACH (target, &section->targets)
        width = MAX(width, (int)strlen(target_name(arena, target->target)));
    page_line(page, "%-*s %7s %11s  %s", width, "target", "entries", "size", "compression");
    EACH (target, &section->targets)
        write_target(page, target, width);
    for (size_t i = 0; section->mixes.count > 1 && i < MIN(section->mixes.count, MAX_SHOWN_MIXES);
         i++) {
        page_tab(page, COLUMN);
        page_add(page, STYLE_PLAIN, "%5zu with ", section->mixes.items[i].containers);
        page_paragraph(page, section->mixes.items[i].targets);
    }
    if (section->mixes.count > MAX_SHOWN_MIXES) {
        page_tab(page, COLUMN);
        page_line(page, "and %s of targets; --containers lists them all",
                  str_counted(arena, section->mixes.count - MAX_SHOWN_MIXES, "other set"));
    }
}

static void write_container(Page *page, const Container *container)
{
    Arena *arena = page->arena;
    page_field(
        page,
        container->bare                             ? "bare"
        : container_vendor(container) == VENDOR_AMD ? "bundle"
                                                    : "fatbin",
        str_format(arena, "at 0x%" PRIx64 "%s%s%s%s", container->offset,
                   container->section ? " in " : "", container->section ? container->section : "",
                   container->member ? " of " : "", container->member ? container->member : ""));
    int width = TARGET_COLUMN_WIDTH;
    EACH (entry, &container->entries)
        width = MAX(width, (int)strlen(target_name(arena, entry->form.target)));
    EACH (entry, &container->entries) {
        const char *compression = compression_name(entry->form.compression);
        write_target(page,
                     &(TargetSummary){entry->form.target,
                                      1,
                                      entry->stored_size,
                                      entry->plain_size,
                                      {&compression, 1, 1},
                                      entry->form.ptx_isa},
                     width);
    }
}

static void write_kernels(Page *page, const Kernels *kernels)
{
    page_field(page, "kernels", str_format(page->arena, "%zu", kernels->count));
    EACH (kernel, kernels) {
        page_tab(page, COLUMN);
        page_line(page, "%s  [%s]", kernel->name, targets_text(page->arena, &kernel->targets));
    }
}

static void write_binary(Page *page, const Inspection *inspection, const Binary *binary)
{
    Arena *arena = page->arena;
    page_add(page, STYLE_BOLD, "%s", binary->name);
    page_line(page, ": %s%s%s, %s", binary->cpu ? cpu_name(binary->cpu) : "",
              binary->cpu ? " " : "", binary_kind_name(binary->kind),
              size_text(arena, binary->size));
    page_field(page, "from", binary->package ? package_label(arena, binary->package) : NULL);
    write_origin(page, binary);
    SectionSummaries sections = summarise_code(arena, binary);
    EACH (section, &sections)
        write_section(page, section);
    if (binary->has_amd_code && !binary_has_code_for(binary, VENDOR_AMD))
        page_field(page, "code", "for AMD GPUs, in files or in a form that gpuvet does not read");
    else if (!sections.count)
        page_field(page, "code", "none for GPUs");
    if (binary->kernel_files.folder)
        write_wrapped_field(page, "files",
                            str_format(arena, "for %s, in %s",
                                       targets_text(arena, &binary->kernel_files.targets),
                                       binary->kernel_files.folder));
    if (inspection->list_containers)
        EACH (container, &binary->containers)
            write_container(page, container);
    const Kernels *kernels = map_get(&inspection->kernels, binary->path);
    if (kernels)
        write_kernels(page, kernels);
    page_end_line(page);
}

static const char *drivers_text(Arena *arena, const Judgement *gpu)
{
    const char *lowest = driver_version_text(arena, gpu->min_driver.version);
    if (!lowest || gpu->verdict == VERDICT_FAILS || arch_info(gpu->gpu.arch)->tegra)
        return NULL;
    unsigned last = arch_info(gpu->gpu.arch)->last_branch;
    return last ? str_format(arena, "%s to %u", lowest, last)
                : str_format(arena, "%s or later", lowest);
}

// The GPUs on which the input fails share one line, so that the rest stand out.
static void write_gpus(Page *page, const Judgements *gpus)
{
    Arena *arena = page->arena;
    Strings failing = {0};
    bool has_drivers = gpu_vendor(&gpus->items[0].gpu) == VENDOR_NVIDIA; // NVIDIA's come first
    page_add(page, STYLE_BOLD, "%-9s%-12s%-25s%s", "GPU", "generation", "such as",
             has_drivers ? "verdict  driver" : "verdict");
    page_end_line(page);
    EACH (gpu, gpus) {
        ListedArch arch = listed_arch(gpu->gpu.arch);
        if (gpu->verdict == VERDICT_FAILS) {
            PUSH(arena, &failing, arch_name(arena, arch.arch));
            continue;
        }
        page_add(page, STYLE_PLAIN, "%-9s%-12s%-25s", arch_name(arena, arch.arch), arch.generation,
                 arch.examples);
        page_verdict(page, gpu->verdict);
        if (drivers_text(arena, gpu)) {
            page_tab(page, 55);
            page_add(page, STYLE_PLAIN, "%s", drivers_text(arena, gpu));
        }
        page_end_line(page);
    }
    if (failing.count) {
        page_verdict(page, VERDICT_FAILS);
        page_add(page, STYLE_PLAIN, " on ");
        page_paragraph(page, str_join(arena, &failing, " "));
    }
    EACH (gpu, gpus) {
        if (gpu->verdict == VERDICT_PARTIAL || gpu->verdict == VERDICT_UNKNOWN) {
            page_line(page, "`gpuvet check` gives the cause of a verdict, as with --gpu %s",
                      arch_name(arena, gpu->gpu.arch));
            break;
        }
    }
    page_end_line(page);
}

static void write_floor(Page *page, const char *label, const char *version, const Floor *floor)
{
    if (version)
        page_line(page, "%-15s%-11s(%s)", label, version, floor_cause(page->arena, floor));
}

static void write_frameworks(Page *page, const Inventory *inventory)
{
    Arena *arena = page->arena;
    EACH (package, &inventory->packages) {
        const BuildRecord *build = &(*package)->build;
        if (!build->framework)
            continue;
        page_add(page, STYLE_PLAIN, "  %s: a %s build", package_label(arena, *package),
                 build->is_cpu_only ? "CPU-only" : "GPU");
        if (build->cuda.count)
            page_add(page, STYLE_PLAIN, ", for CUDA %s", version_text(arena, build->cuda));
        if (build->is_rocm)
            page_add(page, STYLE_PLAIN, ", for ROCm%s%s", build->rocm.count ? " " : "",
                     build->rocm.count ? version_text(arena, build->rocm) : "");
        if (build->cudnn.count)
            page_add(page, STYLE_PLAIN, ", with cuDNN %s", version_text(arena, build->cudnn));
        page_end_line(page);
    }
}

static void write_files(Page *page, const Inspection *inspection)
{
    const Inventory *inventory = inspection->inventory;
    size_t shown = 0;
    EACH (binary, &inventory->binaries) {
        if (inventory->is_folder && !binary_has_gpu_trace(*binary))
            continue;
        write_binary(page, inspection, *binary);
        shown++;
    }
    if (!inventory->is_folder)
        return;
    page_add(page, STYLE_BOLD, "%s", inventory->input);
    page_line(page, ": %zu of the %zu binaries read have to do with GPUs", shown,
              inventory->binaries.count);
    write_frameworks(page, inventory);
    page_end_line(page);
}

static void write_input(Page *page, const Inspection *inspection)
{
    Arena *arena = page->arena;
    if (inspection->shows_tree)
        write_tree(page, inspection->inventory);
    else
        write_files(page, inspection);
    if (inspection->gpus.count)
        write_gpus(page, &inspection->gpus);
    write_floor(page, "lowest driver", driver_version_text(arena, inspection->min_driver.version),
                &inspection->min_driver);
    write_floor(page, "lowest glibc", version_text(arena, inspection->min_glibc.version),
                &inspection->min_glibc);
    write_requirements(page, inspection->inventory);
    EACH (finding, &inspection->findings)
        write_finding(page, finding, NULL);
}

void write_inspect(Page *page, const Inspections *inspections)
{
    EACH (inspection, inspections) {
        if (inspection != inspections->items)
            page_end_line(page);
        write_input(page, inspection);
    }
}
