// Recognises alternative builds of one file, and keeps those that the environment selects.
#include "plan/draft.h"

#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"

enum { MAX_OFFERED = 64 };

// The length of "cuda_v12", "cu118", "cuda-12.4" or "sm_90a" at the start of `text`, or 0.
static size_t label_length(const char *text, const char *word)
{
    if (!str_starts(text, word))
        return 0;
    const char *at = text + strlen(word), *end;
    at += *at == '_' || *at == '-';
    at += *at == 'v';
    if (!version_scan(at, &end).count || end - at < 2)
        return 0;
    end += (*end == 'a' || *end == 'f') && !isalpha((unsigned char)end[1]);
    return (size_t)(end - text);
}

// The same for "gfx90a", "gfx11-generic" or, as Tensile names its files, "gfx90a-xnack+".
static size_t gfx_label_length(const char *text)
{
    Target target;
    const char *end = str_starts(text, "gfx") ? target_scan_gfx(text, &target) : NULL;
    if (end && (str_starts(end, "-xnack+") || str_starts(end, "-xnack-")))
        end += strlen("-xnack+");
    return end ? (size_t)(end - text) : 0;
}

// Replaces each label that begins with one of `words` by "#", and adds it to `labels`.
static const char *blank(Arena *arena, const char *name, const char *words, Text *labels)
{
    Strings starts = str_split(arena, words, " ");
    Text blanked = {.arena = arena};
    for (const char *at = name; *at;) {
        size_t length = 0;
        if (at == name || !isalpha((unsigned char)at[-1]))
            EACH (start, &starts)
                length = MAX(length, strcmp(*start, "gfx") == 0 ? gfx_label_length(at)
                                                                : label_length(at, *start));
        text_add_bytes(&blanked, length ? "#" : at, 1);
        text_add_bytes(labels, at, length);
        at += MAX(length, 1);
    }
    return text_string(&blanked);
}

#define TOOLKITS "cuda cu rocm"
#define ARCHS "sm compute gfx"

static const char *blank_folder(Arena *arena, const char *folder, Text *labels)
{
    Strings parts = str_split(arena, blank(arena, folder, TOOLKITS " " ARCHS, labels), "/");
    EACH (part, &parts) {
        Target target;
        const char *end = target_scan_arch(*part, &target);
        if (end && !*end) { // JIT caches name a folder by its target alone: "120a"
            text_add(labels, "%s", *part);
            *part = "#";
        }
    }
    return str_join(arena, &parts, "/");
}

// "cu12", "cuda118", "cuda_v12" or "cuda-12.4", among the labels.
static Version cuda_of_labels(const char *labels)
{
    const char *label = strstr(labels, "cu");
    Version number =
        label ? version_scan(label + strcspn(label, "0123456789"), NULL) : (Version){0};
    unsigned packed = number.part[0];
    return number.count == 1 && packed >= 80 ? (Version)V2(packed / 10, packed % 10) : number;
}

// EasyBuild's "OSU/7.4-CUDA-12.4.0" is an install of its own, which the user chooses.
static bool lies_in_versioned_install(const char *name)
{
    return safe_fnmatch("?(*/)+([0-9]).+([0-9])*([!/])-@(cuda|rocm)-[0-9]*/*", name,
                        FNM_EXTMATCH) == 0;
}

Variant variant_of(Arena *arena, const Binary *binary)
{
    Text labels = {.arena = arena};
    const char *name = str_lower(arena, binary->name);
    if (lies_in_versioned_install(name))
        return (Variant){0};
    const char *folder = blank_folder(arena, path_folder(arena, name), &labels);
    char *file = str_copy(arena, blank(arena, path_name(name), TOOLKITS, &labels));
    // A program tries k.cubin, and then k.ptx.
    char *extension =
        binary->kind == BINARY_CUBIN || binary->kind == BINARY_PTX ? strrchr(file, '.') : NULL;
    if (extension) {
        text_add(&labels, "%s", extension);
        *extension = '\0';
    }
    const char *blanked = blank(arena, file, ARCHS, &labels);
    if (!labels.length)
        return (Variant){0};
    // Bare kernel files in one folder are alternatives whenever their names have an arch. Libraries
    // are alternatives only if their names differ in nothing else.
    bool is_any_kernel = !binary->cpu && !str_equal(blanked, file);
    return (Variant){path_join(arena, folder, is_any_kernel ? "#" : blanked), labels.chars,
                     cuda_of_labels(labels.chars)};
}

bool is_for_another_cuda(const PackageGraph *graph, const PackageNode *node)
{
    Version cuda = graph->cuda;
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

// A NULL module means the first framework that extensions can link.
static const Package *framework_named(const PackageGraph *graph, const char *module)
{
    EACH (installed, &graph->frameworks)
        if (module ? str_equal(installed->package->build.framework, module)
                   : installed->package->profile->libraries != NULL)
            return installed->package;
    return NULL;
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
            const char *group =
                str_format(graph->arena, "%.*s#%s", (int)(label.start - name), name, label.end);
            const char *module = file->general.module;
            return (ForRelease){module ? framework_named(graph, module) : NULL, group,
                                label.release};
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
    if (key)
        ++*(size_t *)map_get_or_add(arena, counts, key, sizeof(size_t));
}

static bool has_several(const Map *counts, const char *key)
{
    return key && *(const size_t *)map_get(counts, key) > 1;
}

// False if the file is for another release of an installed framework.
static bool label_request(const PackageGraph *graph, const Map *counts, Request *request)
{
    Arena *arena = graph->arena;
    Binary unlabelled = *request->binary;
    ForRelease label = framework_release_of(graph, unlabelled.name);
    bool has_releases = has_several(counts, label.group);
    unlabelled.name = has_releases ? label.group : unlabelled.name;
    request->variant = variant_of(arena, &unlabelled);
    const char *numbered = without_last_number(arena, request->binary->name);
    if (has_releases)
        request->variant = (Variant){request->variant.group ? request->variant.group : label.group,
                                     request->binary->name, request->variant.cuda};
    else if (!request->variant.group && has_several(counts, numbered))
        request->variant = (Variant){numbered, request->binary->name, .cuda = {0}};
    const char *installed = label.framework ? label.framework->version : NULL;
    return !has_releases || !installed ||
           version_compare_shared(version_scan(installed, NULL), label.release) == 0;
}

// Prefers the same CUDA major, and within it the newest minor up to `cuda`, or else the oldest.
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

// If only CUDA's major is known, every minor of the selected major stays.
static bool is_selected(const Map *best, const Variant *variant, Version cuda)
{
    const Version *selected = variant->cuda.count ? map_get(best, variant->group) : NULL;
    return !selected || version_compare(version_cut(*selected, cuda.count),
                                        version_cut(variant->cuda, cuda.count)) == 0;
}

static void keep_selected_cuda(Arena *arena, Version cuda, Requests *requests)
{
    Map best = {0};
    EACH (request, requests) {
        const Variant *variant = &request->variant;
        const Version *known = variant->group ? map_get(&best, variant->group) : NULL;
        if (variant->group && suits_better(variant->cuda, known ? *known : (Version){0}, cuda))
            map_put(arena, &best, variant->group, arena_copy(arena, &variant->cuda, sizeof cuda));
    }
    KEEP_IF(request, requests, is_selected(&best, &request->variant, cuda));
}

static bool is_sure(const Request *request)
{
    return request->is_inherited || (request->action && request->action->is_certain);
}

static bool has_group(const Requests *requests, const char *group)
{
    EACH (request, requests)
        if (str_equal(request->variant.group, group))
            return true;
    return false;
}

// Adds a conflict if every build of a needed file is for another release of the framework. A file
// is needed if the code must load one build, or if it has the package's only kernels.
static void note_lacking_release(const PackageGraph *graph, const Requests *kept,
                                 const Requests *dropped, Conflicts *conflicts)
{
    Arena *arena = graph->arena;
    const Request *lost = NULL;
    bool has_kernels = false;
    EACH (request, kept)
        has_kernels |= cached_file_of(request->binary)->has_fatbin;
    for (size_t i = 0; i < MIN(dropped->count, MAX_OFFERED) && !lost; i++) {
        const Request *request = &dropped->items[i];
        if ((must_load_one(request) ||
             (!has_kernels && cached_file_of(request->binary)->has_fatbin)) &&
            !has_group(kept, request->variant.group))
            lost = request;
    }
    if (!lost)
        return;
    const Package *framework = framework_release_of(graph, lost->binary->name).framework;
    Conflict conflict = {CONFLICT_NO_VARIANT,
                         NEED_ESSENTIAL,
                         framework->name,
                         framework,
                         package_label(arena, framework),
                         .file = lost->binary};
    for (size_t i = 0; i < MIN(dropped->count, MAX_OFFERED); i++) {
        Version release = framework_release_of(graph, dropped->items[i].binary->name).release;
        strings_add_new(arena, &conflict.offered,
                        str_format(arena, "%s %s", framework->name, version_text(arena, release)));
    }
    PUSH(arena, conflicts, conflict);
}

// Adds a conflict if the package has no build for this CUDA. Unless a profile says how the package
// picks, as bitsandbytes' does, the conflict only explains a failed load. Returns whether it is
// sure.
static bool note_lacking_cuda(const PackageGraph *graph, const CudaChoice *choice, Version cuda,
                              const Requests *requests, Conflicts *conflicts)
{
    Arena *arena = graph->arena;
    const Package *framework = framework_named(graph, choice->framework);
    Version wanted = version_cut(cuda, choice->same_minor ? 2 : 1);
    Conflict conflict = {CONFLICT_NO_VARIANT, choice->framework ? NEED_ESSENTIAL : NEED_UNSEEN,
                         .other = framework, .is_built_for = true};
    EACH (request, requests) {
        Version label = request->variant.cuda;
        if (label.count && version_compare_shared(label, wanted) == 0)
            return false;
        if (label.count && conflict.offered.count < MAX_OFFERED)
            strings_add_new(arena, &conflict.offered,
                            str_format(arena, "CUDA %s", version_text(arena, label)));
        conflict.file = label.count ? request->binary : conflict.file;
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
static Version chosen_cuda(const PackageGraph *graph, const CudaChoice *choice)
{
    const Package *framework = choice->framework ? framework_named(graph, choice->framework) : NULL;
    const char *value = choice->variable ? files_variable(graph->files, choice->variable) : NULL;
    unsigned packed = value ? version_parse(value).part[0] : 0;
    if (packed)
        return (Version)V2(packed / 10, packed % 10);
    return framework ? framework->build.cuda : graph->cuda;
}

void select_variants(const PackageGraph *graph, const PackageNode *node, PlannedImport *import)
{
    Arena *arena = graph->arena;
    Requests *requests = &import->requests;
    Map counts = {0};
    EACH (request, requests) {
        if (is_sure(request))
            continue;
        count(arena, &counts, framework_release_of(graph, request->binary->name).group);
        count(arena, &counts, without_last_number(arena, request->binary->name));
    }
    Requests kept = {0}, dropped = {0};
    EACH (request, requests) {
        bool stays = is_sure(request) || label_request(graph, &counts, request);
        PUSH(arena, stays ? &kept : &dropped, *request);
    }
    *requests = kept;
    note_lacking_release(graph, requests, &dropped, &import->conflicts);
    const CudaChoice *choice = &package_profile(node->package)->cuda_choice;
    Version cuda = chosen_cuda(graph, choice);
    if (!cuda.count)
        return;
    if (note_lacking_cuda(graph, choice, cuda, requests, &import->conflicts))
        KEEP_IF(request, requests, !request->variant.group);
    keep_selected_cuda(arena, cuda, requests);
}
