// Findings about how a package, or an environment with no system, was packed.
#include "rules/rules.h"

#include <string.h>

#include "base/path.h"
#include "tables/libraries.h"
#include "tables/requirements.h"

// A requirement that excludes this CUDA major while no other allows it, or NULL. Extras are the
// user's choice, and are skipped.
static const char *contrary_requirement(Arena *arena, const Package *package, unsigned major)
{
    const char *contrary = NULL;
    EACH (text, &package->requirements) {
        CudaMajors majors = requirement_cuda_majors(arena, *text);
        if (majors.lowest <= major && major <= majors.highest)
            return NULL;
        if (majors.lowest && !contrary && !strstr(*text, "extra"))
            contrary = *text;
    }
    return contrary;
}

// Warns of a package that links one CUDA major and requires another. A package that has a build for
// each major may require any of them.
static void judge_cuda_major(const RuleContext *context, const Inventory *inventory,
                             Outcome *outcome)
{
    const Requirement *unmet = NULL;
    const char *contrary = NULL;
    EACH (need, &inventory->archive_info.requirements) {
        unsigned major = library_name_cuda(library_name(need->library)).part[0];
        if (!major || !need->user->package)
            continue;
        contrary = contrary_requirement(context->arena, need->user->package, major);
        if (!contrary)
            return;
        unmet = need;
    }
    if (!unmet)
        return;
    Finding *finding = report(context, outcome, RULE_LIBRARY_MISSING, VERDICT_RUNS, unmet->user,
                              "%s links %s, but its metadata asks for another CUDA major",
                              subject_of(context, unmet->user), unmet->library);
    add_evidence(context, finding, "asks", contrary);
    finding->fix = fix_advice(context->arena, "require %s of CUDA %u instead", unmet->supplier,
                              library_name_cuda(library_name(unmet->library)).part[0]);
}

static void judge_bundled_driver(const RuleContext *context, const Inventory *inventory,
                                 Outcome *outcome)
{
    EACH (item, &inventory->binaries) {
        const Binary *binary = *item;
        if (!binary->soname ||
            !str_equal(library_name(binary->soname).info ? library_name(binary->soname).info->stem
                                                         : NULL,
                       "libcuda") ||
            binary->is_windows || strstr(binary->name, "stubs/") || strstr(binary->name, "compat/"))
            continue;
        Finding *finding = report(context, outcome, RULE_DRIVER_MISMATCH, VERDICT_RUNS, binary,
                                  "%s bundles %s, which must come from the machine's own driver",
                                  path_name(inventory->input), path_name(binary->name));
        finding->cause = "bundled";
        finding->fix = fix_advice(context->arena,
                                  "leave it out; with auditwheel, pass --exclude libcuda.so.1");
    }
}

static void judge_platform_tag(const RuleContext *context, const Inventory *inventory,
                               Outcome *outcome)
{
    const ArchiveInfo *archive_info = &inventory->archive_info;
    const Binary *newest = NULL;
    EACH (binary, &inventory->binaries)
        if (version_compare((*binary)->glibc,
                            newest ? newest->glibc : archive_info->promised_glibc) > 0)
            newest = *binary;
    if (!archive_info->platform_tag || !newest)
        return;
    Arena *arena = context->arena;
    const char *needed = version_text(arena, newest->glibc);
    Finding *finding =
        report(context, outcome, RULE_SYMBOL_VERSION_MISSING, VERDICT_RUNS, newest,
               "%s needs glibc %s, but its tag %s promises %s", subject_of(context, newest), needed,
               archive_info->platform_tag, version_text(arena, archive_info->promised_glibc));
    finding->symptom =
        str_format(arena, "\"version `GLIBC_%s' not found\", on a system that installs it", needed);
    finding->fix = fix_advice(arena, "tag it manylinux_%u_%u, or build it on an older system",
                              newest->glibc.part[0], newest->glibc.part[1]);
}

static void judge_packed_environment(const RuleContext *context, const Inventory *inventory,
                                     Outcome *outcome)
{
    enum { MAX_NAMED = 6 };
    if (!inventory->unknown_gpu_libraries.count)
        return;
    Finding *finding =
        report(context, outcome, RULE_LIBRARY_MISSING, VERDICT_UNKNOWN, NULL,
               "the image lacks %s, and cannot tell what the system that mounts it has",
               str_join_some(context->arena, &inventory->unknown_gpu_libraries, MAX_NAMED));
    finding->fix =
        fix_advice(context->arena,
                   "add the vendor's packages to the environment, or check it where it is mounted");
}

void judge_archive_info(const RuleContext *context, const Inventory *inventory, Outcome *outcome)
{
    if (inventory->archive_info.kind == ARCHIVE_KIND_SQUASHFS)
        judge_packed_environment(context, inventory, outcome);
    if (inventory->archive_info.kind != ARCHIVE_KIND_WHEEL &&
        inventory->archive_info.kind != ARCHIVE_KIND_CONDA)
        return;
    if (!is_amd_context(context)) {
        judge_cuda_major(context, inventory, outcome);
        judge_bundled_driver(context, inventory, outcome);
    }
    judge_platform_tag(context, inventory, outcome);
}
