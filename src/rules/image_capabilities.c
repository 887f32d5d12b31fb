// Whether NVIDIA_DRIVER_CAPABILITIES lets the hook bring the driver's libraries that an image
// needs. Sources: container_config.go of the NVIDIA Container Toolkit, and libnvidia-container's
// nvc_info.c.
#include "base/text.h"
#include "rules/image_gate.h"
#include "rules/rules.h"

#define VARIABLE "NVIDIA_DRIVER_CAPABILITIES"

typedef struct {
    const char *name;
    const char *libraries; // an extended glob; NULL if all GPU code needs the capability
} Capability;

static const Capability capabilities[] = {
    {"compute", NULL},
    {"utility", "libnvidia-ml.so*"},
    {"video", "lib@(nvcuvid|nvidia-encode|nvidia-opticalflow).so*"},
    {"graphics", "libnvoptix.so*"},
};

static const char *granted_capabilities(const Strings *environment)
{
    const char *given = image_variable(environment, VARIABLE);
    if (!given && image_is_legacy(environment))
        return "all";
    return given && *given ? given : "compute,utility";
}

// The library of that capability which the entry cannot load without, or NULL.
static const char *needed_library(const EntryPoint *entry, const Capability *capability,
                                  const Binary **user)
{
    const Binary *witness;
    *user = entry->request->binary;
    if (!entry->request->uses_gpu || entry->request->is_optional || entry->request->is_dependency ||
        entry->request->need < (capability->libraries ? NEED_ESSENTIAL : NEED_OPTIONAL) ||
        entry_vendors(entry, &witness) == VENDOR_AMD)
        return NULL;
    if (!capability->libraries)
        return "libcuda.so.1";
    for (size_t i = 0; i <= entry->loaded.count; i++) {
        const LoadedFile *file = i ? entry->loaded.items[i - 1] : NULL;
        *user = file ? file->binary : entry->request->binary;
        if (!*user || (file && file->opened_at_run_time))
            continue;
        EACH (needed, &(*user)->needed)
            if (safe_fnmatch(capability->libraries, *needed, FNM_EXTMATCH) == 0)
                return *needed;
    }
    return NULL;
}

void judge_capabilities(const RuleContext *context, Answer has_hook, const Inventory *inventory,
                        Outcome *outcome)
{
    Arena *arena = context->arena;
    const char *text = granted_capabilities(&inventory->archive_info.environment);
    Strings granted = str_split(arena, text, ", ");
    if (has_hook == ANSWER_NO || strings_contain(&granted, "all"))
        return;
    EACH_ROW (capability, capabilities) {
        const char *library = NULL;
        const Binary *user = NULL;
        if (strings_contain(&granted, capability->name))
            continue;
        for (size_t i = 0; i < inventory->entry_points.count && !library; i++)
            library = needed_library(&inventory->entry_points.items[i], capability, &user);
        if (!library)
            continue;
        Finding *finding =
            report(context, outcome, RULE_LIBRARY_MISSING, effect_if_sure(has_hook, VERDICT_FAILS),
                   user, "%s needs %s, which the runtime's hook brings only with the capability %s",
                   subject_of(context, user), library, capability->name);
        add_evidence(context, finding, "image has", text);
        add_runtime_doubt(context, finding, has_hook);
        finding->symptom = str_format(arena, "\"%s: cannot open shared object file\"", library);
        finding->fix =
            fix_advice(arena, "set " VARIABLE "=%s in the image",
                       str_shell_word(arena, str_format(arena, "%s,%s", text, capability->name)));
    }
}
