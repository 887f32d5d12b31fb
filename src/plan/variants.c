#include "plan/variants.h"

#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "tables/libraries.h"

enum { MAX_OFFERED = 64 };

// False if `cuda` is of another major than the release that was seen before.
static bool note_cuda(Version *seen, Version cuda)
{
    bool agrees = !cuda.count || !seen->count || seen->part[0] == cuda.part[0];
    *seen = seen->count ? *seen : cuda;
    return agrees;
}

Version environment_cuda(const PackageGraph *graph)
{
    Version of_frameworks = {0}, of_bindings = {0}, of_runtimes = {0};
    bool frameworks_agree = true, runtimes_agree = true;
    EACH (node, &graph->nodes) {
        const Package *package = (*node)->package;
        const Profile *profile = package_profile(package);
        frameworks_agree &= note_cuda(&of_frameworks, package->build.cuda);
        if (profile->role == ROLE_DRIVER_BINDING && package->version)
            note_cuda(&of_bindings, version_cut(version_scan(package->version, NULL), 1));
        EACH (library, &(*node)->libraries) {
            const char *name = path_name((*library)->inner_path);
            if (profile->role == ROLE_VENDOR_LIBRARIES && str_starts(name, "libcudart.so."))
                runtimes_agree &= note_cuda(&of_runtimes, library_name_cuda(library_name(name)));
        }
    }
    if (of_frameworks.count)
        return frameworks_agree ? of_frameworks : (Version){0};
    return of_bindings.count ? of_bindings : runtimes_agree ? of_runtimes : (Version){0};
}

bool is_for_another_cuda(const PackageGraph *graph, const PackageNode *node, Version cuda)
{
    const char *suffix = strrchr(node->key, '-');
    if (!cuda.count || !suffix || !str_starts(suffix, "-cu") ||
        !version_parse(suffix + strlen("-cu")).count)
        return false;
    const PackageNode *selected =
        graph_node_named(graph, str_format(graph->arena, "%.*s-cu%u", (int)(suffix - node->key),
                                           node->key, cuda.part[0]));
    return selected && selected != node;
}

// "torch29", "pt210", "torch_2_9" or "pytorch_2.1.0".
typedef struct {
    const char *start, *end; // NULL if the name has none
    Version release;
} ReleaseLabel;

static ReleaseLabel release_label(const char *name, const char *word)
{
    for (const char *at = strstr(name, word); at; at = strstr(at + 1, word)) {
        const char *digits = at + strlen(word), *end;
        digits += *digits == '_' || *digits == '-';
        Version number = version_scan(digits, &end);
        if (!number.count || (at > name && isalpha((unsigned char)at[-1])))
            continue;
        if (number.count == 1 && end - digits == 1 && *end == '_' && isdigit((unsigned char)end[1]))
            number = (Version)V2(number.part[0], version_scan(end + 1, &end).part[0]);
        else if (number.count == 1 && end - digits > 1)
            number = (Version)V2((uint32_t)(*digits - '0'), version_scan(digits + 1, NULL).part[0]);
        if (number.count > 1)
            return (ReleaseLabel){at, end, number};
    }
    return (ReleaseLabel){0};
}

Version labelled_release(const char *text, const char *word)
{
    return release_label(text, word).release;
}

typedef struct {
    const Package *framework; // NULL if it is not installed
    const char *group;        // NULL if the file names no framework's release
    Version release;
} ForRelease;

static ForRelease framework_release_of(const PackageGraph *graph, const char *name)
{
    EACH (file, &graph->environment->profiles->files) {
        EACH (word, &file->general.release_labels) {
            ReleaseLabel label = release_label(name, *word);
            if (!label.start)
                continue;
            ForRelease found = {
                NULL,
                str_format(graph->arena, "%.*s#%s", (int)(label.start - name), name, label.end),
                label.release};
            EACH (installed, &graph->frameworks)
                if (str_equal(installed->package->build.framework, file->general.module))
                    found.framework = installed->package;
            return found;
        }
    }
    return (ForRelease){0};
}

// "libcodec7.so" or "codec_121.abi3.so", as "libcodec#.so". NULL for a name with no such number.
static const char *without_last_number(Arena *arena, const char *name)
{
    const char *end = path_name(name) + strcspn(path_name(name), "."), *start = end;
    while (start > path_name(name) && isdigit((unsigned char)start[-1]))
        start--;
    return start < end ? str_format(arena, "%.*s#%s", (int)(start - name), name, end) : NULL;
}

static void count(Arena *arena, Map *counts, const char *key)
{
    if (key && !map_get(counts, key))
        map_put(arena, counts, key, NEW(arena, size_t));
    if (key)
        ++*(size_t *)map_get(counts, key);
}

static bool has_several(const Map *counts, const char *key)
{
    return key && *(const size_t *)map_get(counts, key) > 1;
}

// False if the file is for another release of an installed framework.
static bool label_entry(const PackageGraph *graph, const Map *counts, EntryPoint *entry)
{
    Arena *arena = graph->arena;
    Binary unlabelled = *entry->binary;
    ForRelease label = framework_release_of(graph, unlabelled.name);
    bool has_releases = has_several(counts, label.group);
    unlabelled.name = has_releases ? label.group : unlabelled.name;
    entry->variant = variant_of(arena, &unlabelled);
    const char *numbered = without_last_number(arena, entry->binary->name);
    if (has_releases)
        entry->variant = (Variant){entry->variant.group ? entry->variant.group : label.group,
                                   entry->binary->name, entry->variant.cuda};
    else if (!entry->variant.group && has_several(counts, numbered))
        entry->variant = (Variant){numbered, entry->binary->name, .cuda = {0}};
    const char *installed = label.framework ? label.framework->version : NULL;
    return !has_releases || !installed ||
           version_compare_shared(version_scan(installed, NULL), label.release) == 0;
}

// The same major; then the newest minor that is not newer, or else the oldest.
static bool suits_better(Version label, Version other, Version cuda)
{
    if (!label.count || label.part[0] != cuda.part[0])
        return false;
    bool fits = version_compare_shared(label, cuda) <= 0;
    bool other_fits = version_compare_shared(other, cuda) <= 0;
    if (!other.count || fits != other_fits)
        return fits || !other.count;
    return fits == (version_compare(label, other) > 0);
}

static void keep_selected_cuda(Arena *arena, Version cuda, PlannedEntries *entries)
{
    Map best = {0};
    EACH (planned, entries) {
        const Variant *variant = &planned->entry.variant;
        const Version *known = variant->group ? map_get(&best, variant->group) : NULL;
        if (variant->group && suits_better(variant->cuda, known ? *known : (Version){0}, cuda))
            map_put(arena, &best, variant->group, arena_copy(arena, &variant->cuda, sizeof cuda));
    }
    size_t kept = 0;
    EACH (planned, entries) {
        const Variant *variant = &planned->entry.variant;
        const Version *selected = variant->cuda.count ? map_get(&best, variant->group) : NULL;
        // With the major alone known, any of its minors may be the one.
        if (!selected || version_compare(version_cut(*selected, cuda.count),
                                         version_cut(variant->cuda, cuda.count)) == 0)
            entries->items[kept++] = *planned;
    }
    entries->count = kept;
}

static bool is_sure(const PlannedEntry *planned)
{
    return planned->entry.is_inherited || (planned->action && planned->action->is_certain);
}

static bool has_group(const PlannedEntries *entries, const char *group)
{
    EACH (planned, entries)
        if (str_equal(planned->entry.variant.group, group))
            return true;
    return false;
}

// A file that holds no kernels, and that the package may do without, is no loss.
static void note_lacking_release(const PackageGraph *graph, const PlannedEntries *kept,
                                 const PlannedEntries *dropped, Conflicts *conflicts)
{
    Arena *arena = graph->arena;
    const PlannedEntry *lost = NULL;
    bool has_kernels = false;
    EACH (planned, kept)
        has_kernels |= cached_file_of(planned->entry.binary)->has_fatbin;
    for (size_t i = 0; i < MIN(dropped->count, MAX_OFFERED) && !lost; i++) {
        const PlannedEntry *planned = &dropped->items[i];
        if ((must_load_one(planned) ||
             (!has_kernels && cached_file_of(planned->entry.binary)->has_fatbin)) &&
            !has_group(kept, planned->entry.variant.group))
            lost = planned;
    }
    if (!lost)
        return;
    const Package *framework = framework_release_of(graph, lost->entry.binary->name).framework;
    Conflict conflict = {CONFLICT_NO_VARIANT,
                         NEED_ESSENTIAL,
                         framework->name,
                         framework,
                         package_label(arena, framework),
                         .file = lost->entry.binary};
    for (size_t i = 0; i < MIN(dropped->count, MAX_OFFERED); i++) {
        Version release = framework_release_of(graph, dropped->items[i].entry.binary->name).release;
        strings_add_new(arena, &conflict.offered,
                        str_format(arena, "%s %s", framework->name, version_text(arena, release)));
    }
    PUSH(arena, conflicts, conflict);
}

static const Package *framework_named(const PackageGraph *graph, const char *module)
{
    EACH (installed, &graph->frameworks)
        if (module ? str_equal(installed->package->build.framework, module)
                   : installed->package->profile->libraries != NULL)
            return installed->package;
    return NULL;
}

// Adds a conflict if the package has no build for this CUDA. Unless a profile says how the package
// picks, as bitsandbytes' does, the conflict only explains a failed load. Returns whether it is
// sure.
static bool note_lacking_cuda(const PackageGraph *graph, const CudaChoice *choice, Version cuda,
                              const PlannedEntries *entries, Conflicts *conflicts)
{
    Arena *arena = graph->arena;
    const Package *framework = framework_named(graph, choice->framework);
    Version wanted = version_cut(cuda, choice->same_minor ? 2 : 1);
    Conflict conflict = {CONFLICT_NO_VARIANT, choice->framework ? NEED_ESSENTIAL : NEED_UNSEEN,
                         .other = framework, .is_built_for = true};
    EACH (planned, entries) {
        Version label = planned->entry.variant.cuda;
        if (label.count && version_compare_shared(label, wanted) == 0)
            return false;
        if (label.count && conflict.offered.count < MAX_OFFERED)
            strings_add_new(arena, &conflict.offered,
                            str_format(arena, "CUDA %s", version_text(arena, label)));
        conflict.file = label.count ? planned->entry.binary : conflict.file;
    }
    if (!framework || !framework->build.cuda.count ||
        conflict.offered.count < (choice->framework ? 1U : 2U))
        return false;
    conflict.name = framework->name;
    conflict.wanted = str_format(arena, "CUDA %s, that of %s", version_text(arena, cuda),
                                 package_label(arena, framework));
    PUSH(arena, conflicts, conflict);
    return choice->framework;
}

// "128" in the package's variable stands for 12.8.
static Version chosen_cuda(const PackageGraph *graph, const CudaChoice *choice, Version cuda)
{
    const Package *framework = choice->framework ? framework_named(graph, choice->framework) : NULL;
    const char *value = choice->variable ? files_variable(graph->files, choice->variable) : NULL;
    unsigned packed = value ? version_parse(value).part[0] : 0;
    if (packed)
        return (Version)V2(packed / 10, packed % 10);
    return framework ? framework->build.cuda : cuda;
}

void select_variants(const PackageGraph *graph, const PackageNode *node, Version cuda,
                     PlannedEntries *entries, Conflicts *conflicts)
{
    Arena *arena = graph->arena;
    Map counts = {0};
    EACH (planned, entries) {
        if (is_sure(planned))
            continue;
        count(arena, &counts, framework_release_of(graph, planned->entry.binary->name).group);
        count(arena, &counts, without_last_number(arena, planned->entry.binary->name));
    }
    PlannedEntries kept = {0}, dropped = {0};
    EACH (planned, entries) {
        bool stays = is_sure(planned) || label_entry(graph, &counts, &planned->entry);
        PUSH(arena, stays ? &kept : &dropped, *planned);
    }
    note_lacking_release(graph, &kept, &dropped, conflicts);
    const CudaChoice *choice = &package_profile(node->package)->cuda_choice;
    cuda = chosen_cuda(graph, choice, cuda);
    bool has_none = cuda.count && note_lacking_cuda(graph, choice, cuda, &kept, conflicts);
    entries->count = 0;
    EACH (planned, &kept)
        if (!has_none || !planned->entry.variant.group)
            entries->items[entries->count++] = *planned;
    if (cuda.count)
        keep_selected_cuda(arena, cuda, entries);
}
