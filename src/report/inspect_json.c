// The result of `inspect`.
#include "report/finding.h"
#include "report/parts.h"
#include "report/report.h"

static void put_targets(Json parent, const Targets *targets)
{
    Json list = put_list(parent, "targets");
    EACH (target, targets)
        put_string(list, NULL, target_name(parent.arena, *target));
}

static void put_section(Json item, const SectionSummary *section)
{
    Arena *arena = item.arena;
    put_string(item, "section", section->section);
    put_number(item, "containers", section->containers);
    put_number(item, "bare_pieces", section->bare_pieces);
    Json entries = put_object(item, "targets"), bytes = put_object(item, "bytes");
    Strings compressions = {0};
    Version ptx_isa = {0};
    EACH (target, &section->targets) {
        put_number(entries, target_name(arena, target->target), target->entries);
        put_number(bytes, target_name(arena, target->target), target->stored_bytes);
        ptx_isa = version_max(ptx_isa, target->ptx_isa);
        EACH (compression, &target->compressions)
            strings_add_new(arena, &compressions, *compression);
    }
    strings_sort(&compressions);
    put_strings(item, "compression", &compressions);
    put_version(item, "ptx_version", ptx_isa);
    Json sets = put_list(item, "sets");
    EACH (mix, &section->mixes) {
        Json set = put_object(sets, NULL);
        Strings targets = str_split(arena, mix->targets, " ");
        put_strings(set, "targets", &targets);
        put_number(set, "containers", mix->containers);
    }
}

static void put_container(Json item, const Container *container)
{
    put_string(item, "section", container->section);
    put_string(item, "member", container->member);
    put_number(item, "offset", container->offset);
    put_bool(item, "bare", container->bare);
    Json entries = put_list(item, "entries");
    EACH (entry, &container->entries) {
        Json piece = put_object(entries, NULL);
        put_string(piece, "target", target_name(item.arena, entry->form.target));
        put_version(piece, "ptx_version", entry->form.ptx_isa);
        put_string(piece, "compression", compression_name(entry->form.compression));
        put_number(piece, "bytes", entry->stored_size);
        put_number(piece, "uncompressed_bytes", entry->plain_size);
    }
}

static void put_kernels(Json file, const Kernels *kernels)
{
    Json list = put_list(file, "kernels");
    EACH (kernel, kernels) {
        Json item = put_object(list, NULL);
        put_string(item, "name", kernel->name);
        put_string(item, "mangled_name", kernel->mangled_name);
        put_targets(item, &kernel->targets);
    }
}

static void put_origin(Json file, const Binary *binary)
{
    if (binary->library.name) {
        Json library = put_object(file, "library");
        put_string(library, "name", binary->library.name);
        put_string(library, "version", library_version_text(file.arena, &binary->library));
        put_string(library, "version_from",
                   binary->library.version.count ? version_source_name(binary->library.source)
                                                 : NULL);
    } else {
        put_string(file, "library", NULL);
    }
    put_version(file, "toolkit", binary_toolkit(binary));
    if (binary->has_static_cudart)
        put_version(put_object(file, "static_cudart"), "version", binary->static_cudart);
    else
        put_string(file, "static_cudart", NULL);
    put_version(file, "min_glibc", binary->glibc);
}

static void put_file(Json file, const Inspection *inspection, const Binary *binary)
{
    put_string(file, "path", binary->path);
    put_string(file, "package", binary->package ? binary->package->name : NULL);
    put_string(file, "kind", binary_kind_name(binary->kind));
    put_string(file, "cpu", cpu_name(binary->cpu));
    put_string(file, "soname", binary->soname);
    put_strings(file, "needed", &binary->needed);
    put_origin(file, binary);
    Json code = put_list(file, "code");
    SectionSummaries sections = summarise_code(file.arena, binary);
    EACH (section, &sections)
        put_section(put_object(code, NULL), section);
    if (inspection->list_containers) {
        Json containers = put_list(file, "containers");
        EACH (container, &binary->containers)
            put_container(put_object(containers, NULL), container);
    }
    const Kernels *kernels = map_get(&inspection->kernels, binary->path);
    if (kernels)
        put_kernels(file, kernels);
}

static void put_gpus(Json list, const Inspection *inspection)
{
    EACH (gpu, &inspection->gpus) {
        Json item = put_object(list, NULL);
        put_string(item, "input", inspection->inventory->input);
        put_string(item, "arch", arch_name(list.arena, gpu->gpu.arch));
        put_string(item, "verdict", verdict_name(gpu->verdict));
        put_string(item, "min_driver", driver_version_text(list.arena, gpu->min_driver.version));
    }
}

static void put_package(Json item, const Package *package)
{
    put_string(item, "name", package->name);
    put_string(item, "version", package->version);
    put_string(item, "installer", installer_name(package->installer));
    put_strings(item, "requires", &package->requirements);
    if (!package->build.framework) {
        put_string(item, "build", NULL);
        return;
    }
    Json build = put_object(item, "build");
    put_bool(build, "cpu_only", package->build.is_cpu_only);
    put_version(build, "cuda", package->build.cuda);
    put_version(build, "cudnn", package->build.cudnn);
}

static void put_environments(Json document, const Inspections *inspections)
{
    Json packages = put_list(document, "packages");
    EACH (inspection, inspections)
        EACH (package, &inspection->inventory->packages)
            put_package(put_object(packages, NULL), *package);
    Json requirements = put_list(document, "requirements");
    EACH (inspection, inspections)
        put_requirements(requirements, inspection->inventory);
    if (!inspections->items[0].shows_tree)
        return;
    Json tree = put_list(document, "tree");
    EACH (inspection, inspections)
        put_tree(tree, inspection->inventory);
}

void put_inspect(Json document, const Inspections *inspections)
{
    Floor driver = {0}, glibc = {0};
    Findings findings = {0};
    EACH (inspection, inspections) {
        floor_raise(&driver, inspection->min_driver);
        floor_raise(&glibc, inspection->min_glibc);
        APPEND(document.arena, &findings, &inspection->findings);
    }
    put_string(document, "min_driver", driver_version_text(document.arena, driver.version));
    put_string(document, "min_driver_file", driver.file);
    put_version(document, "min_glibc", glibc.version);
    put_string(document, "min_glibc_file", glibc.file);
    Json gpus = put_list(document, "gpus"), files = put_list(document, "files");
    EACH (inspection, inspections) {
        put_gpus(gpus, inspection);
        EACH (binary, &inspection->inventory->binaries)
            put_file(put_object(files, NULL), inspection, *binary);
    }
    put_environments(document, inspections);
    put_findings(document, &findings);
}
