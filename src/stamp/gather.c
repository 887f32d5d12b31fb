// Settles the facts of a build from all that speak of it.
#include "stamp/steps.h"
#include "tables/archs.h"
#include "tables/components.h"
#include "tables/cuda_releases.h"

typedef struct {
    Arena *arena;
    const BuildSources *sources;
    Stamping *stamping;
    Discovery machine;
} Gathering;

#define WARN(gathering, ...)                                                                       \
    PUSH((gathering)->arena, &(gathering)->stamping->warnings,                                     \
         str_format((gathering)->arena, __VA_ARGS__))

static Version installed_version(const Gathering *gathering, Component component)
{
    const Install *install = gathering->machine.winners[component];
    return install ? version_cut(install->version, component == COMPONENT_CUDA ? 2 : 3)
                   : (Version){0};
}

static bool is_used(const Gathering *gathering, Component component)
{
    const BuildSources *sources = gathering->sources;
    if (sources->settings.has_with)
        return sources->settings.with.named[component];
    if (sources->traces.components[component].is_used ||
        sources->record.components[component].count)
        return true;
    // A machine may have both vendors' toolkits, and the targets tell which was used.
    const Settings *settings = &sources->settings;
    Vendors vendors =
        targets_vendors(settings->sets_targets ? &settings->build.targets : &settings->archs);
    if (vendors && !(vendors & (component == COMPONENT_ROCM ? VENDOR_AMD : VENDOR_NVIDIA)))
        return false;
    return !sources->traces.has_binaries && component != COMPONENT_DRIVER &&
           installed_version(gathering, component).count;
}

// From "--with cudnn=9.1".
static Version stated_version(const Settings *settings, Component component)
{
    EACH (condition, &settings->with.conditions)
        if (condition->component == component && !condition->below && !condition->above)
            return condition->version;
    return (Version){0};
}

static void warn_if_other(Gathering *gathering, Component component, const char *who,
                          Version theirs)
{
    Arena *arena = gathering->arena;
    Version ours = gathering->stamping->build.components[component];
    if (ours.count && version_compare_shared(ours, theirs) != 0)
        WARN(gathering, "the stamp says %s %s, but %s %s", component_info(component)->title,
             version_text(arena, ours), who, version_text(arena, theirs));
}

static const Error *settle_component(Gathering *gathering, Component component)
{
    const BuildSources *sources = gathering->sources;
    const Settings *settings = &sources->settings;
    const Trace *trace = &sources->traces.components[component];
    const ComponentInfo *info = component_info(component);
    Version *version = &gathering->stamping->build.components[component];
    if (!settings->sets_component[component] && is_used(gathering, component)) {
        Version versions[] = {trace->version, stated_version(settings, component),
                              sources->record.components[component],
                              installed_version(gathering, component)};
        EACH_ROW (source, versions)
            *version = version_completed(*version, *source);
        bool is_missed = !version->count && is_main_component(component);
        if ((is_missed && trace->is_linked) || (!version->count && settings->has_with))
            return error_new(gathering->arena, ERROR_USAGE,
                             "the build uses %s, but neither its binaries nor this machine show "
                             "which version; give --set %s=VERSION",
                             info->title, info->name);
        if (is_missed)
            WARN(gathering,
                 "the stamp leaves out %s: %s may use it, but nothing shows which version",
                 info->title, trace->file);
        warn_if_other(gathering, component, "--with says", stated_version(settings, component));
        if (is_main_component(component))
            warn_if_other(gathering, component, "this machine has",
                          installed_version(gathering, component));
    }
    warn_if_other(gathering, component, "the binaries show", trace->version);
    if (trace->is_linked && !version->count && is_main_component(component))
        WARN(gathering, "the stamp leaves out %s, which %s uses", info->title, trace->file);
    return NULL;
}

// Searches this machine's installs. A copy that fits the binaries can complete their version
// numbers, even if `find` would choose another copy.
static const Error *search_machine(Gathering *gathering)
{
    Arena *arena = gathering->arena;
    const BuildSources *sources = gathering->sources;
    const Settings *settings = &sources->settings;
    if (sources->traces.is_for_windows ||
        (settings->has_with && !request_names_any(&settings->with)))
        return NULL;
    FindRequest request = {.conditions = settings->with.conditions};
    TRY(find_installs(arena, sources->host, &request, &gathering->machine));
    EACH_COMPONENT (component) {
        Version shown = sources->traces.components[component].version;
        if (component == COMPONENT_CUDA && shown.count > 1)
            continue;
        EACH (copy, &gathering->machine.copies[component]) {
            const Install **winner = &gathering->machine.winners[component];
            if (shown.count && !(*copy)->fault &&
                version_compare_shared((*copy)->version, shown) == 0 &&
                (!*winner || version_compare_shared((*winner)->version, shown) != 0))
                *winner = *copy;
        }
    }
    return NULL;
}

static void settle_targets(Gathering *gathering)
{
    const Settings *settings = &gathering->sources->settings;
    const Traces *traces = &gathering->sources->traces;
    Targets *targets = &gathering->stamping->build.targets;
    const char *found = targets_text(gathering->arena, &traces->targets);
    const char *given =
        targets_text(gathering->arena, settings->sets_targets ? targets : &settings->archs);
    if (traces->has_binaries && (settings->has_archs || settings->sets_targets) &&
        !str_equal(found, given))
        WARN(gathering, "the targets were given as %s, but the binaries hold %s",
             *given ? given : "none", *found ? found : "none");
    if (!settings->sets_targets)
        *targets = traces->targets.count ? traces->targets : settings->archs;
}

// The lowest driver when there are no binaries: what the CUDA release needs on the least demanding
// target.
static Version predicted_driver(const Build *build)
{
    Version cuda = version_cut(build->components[COMPONENT_CUDA], 2);
    const CudaRelease *release = cuda.count ? cuda_release_find(cuda) : NULL;
    Version lowest = {0};
    if (!release)
        return lowest;
    EACH (target, &build->targets) {
        if (arch_vendor(target->arch) == VENDOR_AMD)
            continue;
        const ArchInfo *arch = arch_info(target->arch);
        Version needed =
            version_max(target->kind == CODE_PTX ? release->driver : release->lowest_driver,
                        (Version)V1(arch ? arch->first_branch : 0));
        if (!lowest.count || version_compare(needed, lowest) < 0)
            lowest = needed;
    }
    return lowest.count ? lowest : release->lowest_driver;
}

static const Error *settle_commit(Gathering *gathering)
{
    const BuildSources *sources = gathering->sources;
    Build *build = &gathering->stamping->build;
    Build checkout = {.version = build->version, .is_tagged = TRUTH_NO, .dirty = build->dirty};
    TRY(read_checkout(gathering->arena, sources->host, sources->checkout ? sources->checkout : ".",
                      sources->completes_version, &checkout, &gathering->stamping->warnings));
    const Build *record = &sources->built_in;
    if (record->commit) {
        bool is_same = checkout.commit && str_starts(checkout.commit, record->commit);
        if (!is_same && sources->checkout && !sources->settings.sets_commit)
            WARN(gathering, "the stamp keeps the wheel's own commit %s, which is not HEAD of %s",
                 record->commit, sources->checkout);
        if (!is_same)
            checkout =
                (Build){.version = build->version, .commit = record->commit, .is_tagged = TRUTH_NO};
        if (record->is_tagged == TRUTH_YES && str_equal(record->version, build->version))
            checkout.is_tagged = TRUTH_YES;
        checkout.dirty = record->dirty ? record->dirty : checkout.dirty;
    }
    // If the user names another commit, what git says of HEAD does not apply.
    if (sources->settings.sets_commit && !str_equal(build->commit, checkout.commit))
        checkout =
            (Build){.version = build->version, .commit = build->commit, .is_tagged = TRUTH_NO};
    build->version = checkout.version;
    build->commit = checkout.commit;
    build->is_tagged = build->is_tagged ? build->is_tagged : checkout.is_tagged;
    build->dirty = build->dirty ? build->dirty : checkout.dirty;
    return NULL;
}

const Error *gather_build(Arena *arena, const BuildSources *sources, Stamping *stamping)
{
    Gathering gathering = {.arena = arena, .sources = sources, .stamping = stamping};
    Build *build = &stamping->build;
    *build = sources->settings.build;
    TRY(settle_commit(&gathering));
    TRY(search_machine(&gathering));
    EACH_COMPONENT (component)
        TRY(settle_component(&gathering, component));
    settle_targets(&gathering);
    bool is_rocm = targets_vendors(&build->targets) & VENDOR_AMD ||
                   build->components[COMPONENT_ROCM].count || is_used(&gathering, COMPONENT_ROCM);
    if (is_rocm && !build_extra(build, ROCM_BUILD_KEY))
        build_set_extra(arena, build, ROCM_BUILD_KEY, "True");
    Version shown = sources->traces.min_driver;
    if (!sources->settings.sets_min_driver)
        build->min_driver = shown.count ? shown : predicted_driver(build);
    return NULL;
}
