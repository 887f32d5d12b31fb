// Compares what a package says of its build with what its binaries show.
#include "base/map.h"
#include "stamp/steps.h"
#include "tables/components.h"

static bool holds(const Targets *targets, Target wanted, bool by_arch_alone)
{
    EACH (target, targets)
        if (by_arch_alone ? target->arch == wanted.arch : target_compare(*target, wanted) == 0)
            return true;
    return false;
}

static void compare_targets(Arena *arena, const Description *description, const Traces *traces,
                            Differences *differences)
{
    const Targets *claimed = &description->build.targets;
    EACH (target, claimed) {
        const char *name = target_name(arena, *target);
        if (!holds(&traces->targets, *target, description->has_only_archs))
            PUSH(arena, differences,
                 {"targets", name, NULL,
                  str_format(arena, "%s is claimed, but no binary holds it", name)});
    }
    EACH (target, &traces->targets) {
        const char *name = target_name(arena, *target);
        if (!holds(claimed, *target, description->has_only_archs))
            PUSH(arena, differences,
                 {"targets", NULL, name,
                  str_format(arena, "%s is in the binaries, but is not claimed", name)});
    }
}

// NULL if they agree.
static const char *component_fault(Arena *arena, const Description *description, const Trace *trace,
                                   Component component, bool is_vouched_for)
{
    Version claimed = description->build.components[component];
    const char *title = component_info(component)->title, *text = version_text(arena, claimed);
    if (version_compare_shared(claimed, trace->version) != 0)
        return str_format(arena, "%s %s is claimed, but %s shows %s", title, text, trace->file,
                          version_text(arena, trace->version));
    if (!is_main_component(component))
        return NULL;
    if (!claimed.count && trace->is_linked && !description->is_silent[component])
        return str_format(arena, "%s is not claimed, but %s uses it", title, trace->file);
    if (claimed.count && !trace->is_used && !is_vouched_for)
        return str_format(arena, "%s %s is claimed, but no binary links or opens it", title, text);
    return NULL;
}

static void compare_vendor(Arena *arena, const Description *description, const Traces *traces,
                           Differences *differences)
{
    const char *value = build_extra(&description->build, ROCM_BUILD_KEY);
    const Trace *trace = &traces->components[COMPONENT_ROCM];
    bool is_claimed = is_rocm_build(&description->build);
    if (is_claimed && !trace->is_used)
        PUSH(arena, differences,
             {ROCM_BUILD_KEY, value, NULL, "ROCm is claimed, but no binary uses it"});
    if (!is_claimed && trace->is_used && description->is_stamp)
        PUSH(arena, differences,
             {ROCM_BUILD_KEY, value, "True",
              str_format(arena, "ROCm is not claimed, but %s uses it", trace->file)});
}

Differences verify_build(Arena *arena, const Description *description, const Traces *traces,
                         const Build *record)
{
    const Build *build = &description->build;
    Differences differences = {0};
    EACH_COMPONENT (component) {
        const Trace *trace = &traces->components[component];
        const char *fault = component_fault(arena, description, trace, component,
                                            record->components[component].count);
        if (fault)
            PUSH(arena, &differences,
                 {component_info(component)->name,
                  version_text(arena, build->components[component]),
                  version_text(arena, trace->version), fault});
    }
    if (!description->lacks_targets)
        compare_targets(arena, description, traces, &differences);
    compare_vendor(arena, description, traces, &differences);
    const char *claimed = version_text(arena, build->min_driver);
    const char *needed = version_text(arena, traces->min_driver);
    if (version_compare_shared(build->min_driver, traces->min_driver) < 0)
        PUSH(arena, &differences,
             {"min_driver", claimed, needed,
              str_format(arena, "driver %s is claimed to be enough, but the binaries need %s",
                         claimed, needed)});
    return differences;
}

void verify_module(Arena *arena, const Description *module, const Build *stamp,
                   const Traces *traces, const Build *record, Differences *differences)
{
    Differences own = verify_build(arena, module, traces, record);
    const char *commit = module->build.commit;
    if (commit && stamp->commit && !str_starts(stamp->commit, commit))
        PUSH(arena, &own,
             {"commit", commit, stamp->commit,
              str_format(arena, "commit %s is claimed, but the stamp says %s", commit,
                         stamp->commit)});
    Map listed = {0};
    EACH (difference, differences)
        map_add(arena, &listed, difference->message);
    EACH (difference, &own) {
        if (map_get(&listed, difference->message))
            continue;
        difference->message = str_format(arena, "%s: %s", module->source, difference->message);
        PUSH(arena, differences, *difference);
    }
}
