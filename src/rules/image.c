// Rules for container images: the runtime's NVIDIA_REQUIRE_* check, and cuda-compat.
#include <string.h>

#include "rules/image_gate.h"
#include "rules/rules.h"
#include "tables/cuda_releases.h"
#include "tables/tables.h"

RuleContext context_inside(const RuleContext *context, const Inventory *inventory)
{
    RuleContext inside = *context;
    if (inventory->archive_info.kind != ARCHIVE_KIND_IMAGE)
        return inside;
    Machine *machine = arena_copy(context->arena, context->machine, sizeof *machine);
    machine->glibc = (Version){0};
    inside.machine = machine;
    if (is_amd_context(context)) {
        const Strings *environment = &inventory->archive_info.environment;
        amd_settings_apply(image_variable(environment, OVERRIDE_VARIABLE),
                           image_variable(environment, XNACK_VARIABLE), &inside.gpu);
        return inside;
    }
    inside.driver = driver_inside(context, &inventory->archive_info.compat);
    return inside;
}

static void judge_gate(const RuleContext *context, const ArchiveInfo *image, Answer has_hook,
                       const char *contents, Outcome *outcome)
{
    bool names_driver = context->machine->driver.cuda.count;
    Gate gate = image_gate(context, &image->environment);
    if (has_hook == ANSWER_NO || !gate.variable || (gate.admits == ANSWER_YES && names_driver))
        return;
    int first = (int)strcspn(gate.expression, " ");
    // No driver was named, so the context has the newest, which the hook does not refuse. Only note
    // what the image asks for.
    if (!names_driver && gate.admits != ANSWER_NO) {
        Finding *note =
            report(context, outcome, RULE_IMAGE_REQUIREMENT, VERDICT_RUNS, NULL,
                   "the container runtime's hook asks for %.*s%s, whatever the contents need",
                   first, gate.expression, gate.expression[first] ? " or a listed branch" : "");
        note->severity = SEVERITY_NOTE;
        return;
    }
    Finding *finding = report(
        context, outcome, RULE_IMAGE_REQUIREMENT,
        effect_if_sure(has_hook, effect_if_sure(gate.admits, VERDICT_FAILS)), NULL,
        "the container runtime's hook %s the image on %s: %s asks for %.*s%s",
        gate.admits == ANSWER_NO ? "refuses" : "may refuse",
        driver_label(context->arena, &context->driver), gate.variable, first, gate.expression,
        !gate.expression[first]    ? ""
        : gate.admits == ANSWER_NO ? ", and no alternative holds"
                                   : ", and the alternatives depend on the GPU's brand");
    add_evidence(context, finding, "contents", contents);
    add_runtime_doubt(context, finding, has_hook);
}

// Lowers missing libraries to unknown. A command in the image's scripts that was not followed, such
// as `conda activate`, may put them in reach.
static void doubt_missing_libraries(const RuleContext *context, const char *command,
                                    Outcome *outcome, PackageVerdicts *packages)
{
    Verdict worst = VERDICT_UNKNOWN;
    EACH (finding, &outcome->findings) {
        if (finding->rule == RULE_LIBRARY_MISSING && finding->effect > VERDICT_UNKNOWN) {
            finding->effect = VERDICT_UNKNOWN;
            finding->severity = SEVERITY_WARNING;
            add_evidence(context, finding, "not run", command);
        }
        worst = MAX(worst, finding->effect);
    }
    EACH (item, packages)
        item->verdict = MIN(item->verdict, worst);
}

// Whether NVIDIA's hook starts the image. Apptainer does not use it: --nv binds the driver's files.
static Answer uses_hook(ContainerRuntime runtime, const ArchiveInfo *image)
{
    if (runtime == RUNTIME_EITHER)
        return image->is_for_apptainer ? ANSWER_NO : ANSWER_UNSURE;
    return runtime == RUNTIME_HOOK ? ANSWER_YES : ANSWER_NO;
}

void judge_image(const RuleContext *context, ContainerRuntime runtime, const Inventory *inventory,
                 Outcome *outcome, PackageVerdicts *packages)
{
    Arena *arena = context->arena;
    const ArchiveInfo *image = &inventory->archive_info;
    if (image->unfollowed)
        doubt_missing_libraries(context, image->unfollowed, outcome, packages);
    if (image->kind != ARCHIVE_KIND_IMAGE || is_amd_context(context))
        return;
    judge_compat(context, &image->compat, outcome);
    judge_capabilities(context, uses_hook(runtime, image), inventory, outcome);
    const char *lowest = driver_version_text(arena, outcome->min_driver.version);
    const char *contents =
        str_format(arena, "%s, with the check turned off%s%s",
                   verdict_name(apply_waivers(context->waivers, &outcome->findings)),
                   lowest ? "; their lowest driver is " : "", lowest ? lowest : "");
    judge_gate(context, image, uses_hook(runtime, image), contents, outcome);
}
