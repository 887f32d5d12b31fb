// Finds where a package disagrees with the others that are installed.
#include <string.h>
#include <strings.h>

#include "base/conda_spec.h"
#include "base/path.h"
#include "base/python_packaging.h"
#include "base/text.h"
#include "load/load.h"
#include "plan/draft.h"
#include "plan/graph.h"

enum { MAX_CONFLICTS = 256 };

typedef struct {
    Arena *arena;
    const PackageGraph *graph;
    const PackageNode *node;
    const EntryPoints *entries;
    Conflicts *conflicts;
} ConflictFinder;

// The node's specifiers for the package `key`, joined. NULL if the node does not require that one.
static const char *declared(const PackageGraph *graph, const PackageNode *node, const char *key)
{
    Arena *arena = graph->arena;
    SCRATCH(scratch, arena);
    MarkerEnvironment here = marker_environment(graph, node);
    Strings parts = {0};
    bool is_required = false;
    EACH (line, &node->package->requirements) {
        PythonRequirement requirement;
        if (node->package->is_conda_record || strncasecmp(*line, key, strcspn(key, "-")) != 0 ||
            !str_equal(package_key(scratch, *line), key) ||
            !python_requirement_parse(scratch, *line, &requirement) ||
            python_marker_holds(scratch, requirement.marker, &here) != ANSWER_YES)
            continue;
        is_required = true;
        if (*requirement.specifiers)
            strings_add_new(scratch, &parts, requirement.specifiers);
    }
    return is_required ? str_copy(arena, str_join(scratch, &parts, ",")) : NULL;
}

// `wanted`, joined with the specifiers of every package that requires `other`.
static const char *allowed_by_all(const PackageGraph *graph, const PackageNode *other,
                                  const char *wanted)
{
    Strings parts = str_split(graph->arena, wanted, ",");
    EACH (user, &other->users) {
        const char *specifiers = declared(graph, *user, other->key);
        Strings own = str_split(graph->arena, specifiers ? specifiers : "", ",");
        EACH (part, &own)
            strings_add_new(graph->arena, &parts, *part);
    }
    return str_join(graph->arena, &parts, ",");
}

// Whether installing that release of `name` keeps every installed package's requirement.
static bool keeps_requirements(const PackageGraph *graph, const char *name, const char *version)
{
    const PackageNode *node = graph_node_named(graph, name);
    return !node || python_version_satisfies(version, allowed_by_all(graph, node, "")) != ANSWER_NO;
}

// Whether the specifiers can all hold. If any release meets them, then so does a release at one of
// their bounds, just above a bound, or below every bound.
static bool allows_some_release(Arena *arena, const char *specifiers)
{
    Strings parts = str_split(arena, specifiers, ",");
    EACH (part, &parts) {
        const char *start = *part + strspn(*part, " <>=!~");
        const char *bound =
            str_slice(arena, start, strlen(start) - (str_ends(start, ".*") ? 2 : 0));
        const char *above =
            str_format(arena, "%s.0.0.1", version_text(arena, python_version_release(bound)));
        if (python_version_satisfies(bound, specifiers) != ANSWER_NO ||
            python_version_satisfies(above, specifiers) != ANSWER_NO)
            return true;
    }
    return python_version_satisfies("0", specifiers) != ANSWER_NO;
}

// NULL unless the specifiers allow just one release.
static const char *exact_pin(const char *specifiers)
{
    return str_starts(specifiers, "==") && !strpbrk(specifiers, ",*") ? specifiers + 2 : NULL;
}

static const char *public_version(Arena *arena, const Package *package)
{
    return str_slice(arena, package->version, strcspn(package->version, "+"));
}

// What to install so that the package has a release for this framework. Empty if it is not known.
static Strings release_for_framework(const PackageGraph *graph, const PackageNode *node,
                                     const Package *framework, bool is_pinned)
{
    Arena *arena = graph->arena;
    const char *own = is_pinned ? node->key : NULL;
    Version release = python_version_release(framework->version);
    EACH (pair, &package_profile(node->package)->pairs) {
        if (!str_equal(pair->package, package_key(arena, framework->name)) ||
            python_version_satisfies(framework->version, pair->versions) != ANSWER_YES)
            continue;
        own = pair->release ? str_format(arena, "%s%s", node->key, pair->release)
                            : str_format(arena, "%s==%u.%u.*", node->key,
                                         release.part[0] - (unsigned)pair->major_less,
                                         release.part[1] + (unsigned)pair->minor_more);
        break;
    }
    Strings mend = {0};
    if (own && framework->version) {
        PUSH(arena, &mend, own);
        PUSH(arena, &mend,
             str_format(arena, "%s==%s", framework->name, public_version(arena, framework)));
    }
    return mend;
}

static bool links(const ConflictFinder *finder, const Package *framework)
{
    EACH (entry, finder->entries)
        EACH (needed, &entry->request->binary->needed)
            if (package_profile(framework)->libraries &&
                safe_fnmatch(package_profile(framework)->libraries, *needed, FNM_EXTMATCH) == 0)
                return true;
    return false;
}

// A framework stays as it is, since everything else is built on it. Any other package moves, if
// there may be a release that all its users allow.
static Conflict *add_version_conflict(const ConflictFinder *finder, const PackageNode *other,
                                      const char *wanted, Need need)
{
    Arena *arena = finder->arena;
    Conflict conflict = {CONFLICT_VERSION, need, other->package->name, other->package, wanted};
    conflict.is_built_for = other->framework && links(finder, other->package);
    const char *allowed = allowed_by_all(finder->graph, other, wanted);
    // The installer moves the package only for a limit that its metadata declares.
    bool is_declared =
        python_version_satisfies(other->package->version,
                                 declared(finder->graph, finder->node, other->key)) == ANSWER_NO;
    if (other->framework)
        conflict.mend =
            release_for_framework(finder->graph, finder->node, other->package, is_declared);
    else if (allows_some_release(arena, allowed))
        PUSH(arena, &conflict.mend,
             str_format(arena, "%s%s", other->key, exact_pin(wanted) ? wanted : allowed));
    PUSH(arena, finder->conflicts, conflict);
    return &finder->conflicts->items[finder->conflicts->count - 1];
}

static bool is_reported(const ConflictFinder *finder, const Package *other)
{
    EACH (conflict, finder->conflicts)
        if (conflict->kind == CONFLICT_VERSION && conflict->other == other)
            return true;
    return finder->conflicts->count >= MAX_CONFLICTS;
}

// "==0.6.1", or ">=0.4.34,<=0.4.36" for one that may be a patch release apart.
static const char *same_release(Arena *arena, const Package *package, int patches_apart)
{
    Version own = python_version_release(package->version);
    unsigned apart = (unsigned)patches_apart;
    if (!apart)
        return str_format(arena, "==%s", version_text(arena, own));
    return str_format(arena, ">=%u.%u.%u,<=%u.%u.%u", own.part[0], own.part[1],
                      own.part[2] - MIN(own.part[2], apart), own.part[0], own.part[1],
                      own.part[2] + apart);
}

static Version cuda_of_files(const EntryPoints *entries, const Binary **file)
{
    EACH (entry, entries) {
        if (!entry->request->binary->toolkits.count || entry->request->need < NEED_OPTIONAL)
            continue;
        *file = entry->request->binary;
        return binary_toolkit(entry->request->binary);
    }
    return (Version){0};
}

static void check_cuda(const ConflictFinder *finder, const Enforced *rule, const PackageNode *other)
{
    Conflict conflict = {CONFLICT_CUDA,  (Need)rule->need,         other->package->name,
                         other->package, .symptom = rule->symptom, .is_built_for = true};
    Version own =
        version_cut(cuda_of_files(finder->entries, &conflict.file), (uint32_t)rule->same_cuda);
    if (!own.count || version_compare_shared(own, other->package->build.cuda) == 0)
        return;
    conflict.wanted = version_text(finder->arena, binary_toolkit(conflict.file));
    // Within one major, a release that compares only the majors will do, as torchaudio 2.11.1 does.
    // A framework with no local version is PyPI's, where paired releases share their CUDA.
    Strings mend = release_for_framework(finder->graph, finder->node, other->package, false);
    if (mend.count &&
        (own.part[0] == other->package->build.cuda.part[0] ||
         !strchr(other->package->version, '+')) &&
        python_version_satisfies(finder->node->package->version,
                                 mend.items[0] + strlen(finder->node->key)) == ANSWER_NO)
        conflict.mend = mend;
    PUSH(finder->arena, finder->conflicts, conflict);
}

static void check_enforced(const ConflictFinder *finder, const Enforced *rule,
                           const PackageNode *other)
{
    const Package *package = finder->node->package;
    if (rule->same_cuda) {
        check_cuda(finder, rule, other);
        return;
    }
    const char *wanted = rule->versions;
    if (rule->same_version && python_version_is_valid(package->version))
        wanted = rule->same_post_release
                     ? str_format(finder->arena, "==%s", public_version(finder->arena, package))
                     : same_release(finder->arena, package, rule->patches_apart);
    wanted = wanted ? wanted : declared(finder->graph, finder->node, other->key);
    const char *release =
        rule->same_post_release
            ? other->package->version
            : version_text(finder->arena, python_version_release(other->package->version));
    if (python_version_satisfies(release, wanted) != ANSWER_NO ||
        is_reported(finder, other->package))
        return;
    Conflict *conflict = add_version_conflict(finder, other, wanted, (Need)rule->need);
    conflict->feature = rule->feature;
    conflict->symptom = rule->symptom;
    if (!rule->same_version || !other->framework)
        return;
    conflict->mend = release_for_framework(finder->graph, finder->node, other->package, true);
    if (conflict->mend.count)
        conflict->mend.items[0] = str_format(finder->arena, "%s==%s", finder->node->key, release);
}

static void check_profile(const ConflictFinder *finder)
{
    const PackageGraph *graph = finder->graph;
    EACH (rule, &package_profile(finder->node->package)->enforces)
        EACH (other, &graph->nodes)
            if (safe_fnmatch(rule->package, (*other)->key, FNM_EXTMATCH) == 0 &&
                graph_node_named(graph, (*other)->key) == *other &&
                !files_variable_is_set(graph->files, rule->skip_variable))
                check_enforced(finder, rule, *other);
}

// "2.7.4+cu12torch2.4" and "2.1.2+pt24cu121" say what they were built for.
static void check_version_label(const ConflictFinder *finder)
{
    const char *version = finder->node->package->version,
               *label = version ? strchr(version, '+') : NULL;
    EACH (installed, &finder->graph->frameworks) {
        const Package *framework = installed->package;
        EACH (word, &framework->profile->release_labels) {
            Version release = label ? labelled_release(label, *word) : (Version){0};
            if (!release.count || !framework->version || is_reported(finder, framework) ||
                version_compare_shared(version_cut(release, 2),
                                       python_version_release(framework->version)) == 0)
                continue;
            add_version_conflict(
                finder, graph_node_of(finder->graph, framework),
                str_format(finder->arena, "==%u.%u.*", release.part[0], release.part[1]),
                NEED_OPTIONAL)
                ->mend.count = 0; // PyPI has no such labels
        }
    }
}

// "nvidia-nccl-cu13" for "nvidia-nccl-cu12". Installing both would overwrite the files of one.
static bool has_twin_of_other_cuda(const PackageGraph *graph, const char *key)
{
    const char *suffix = strstr(key, "-cu1");
    EACH (node, &graph->nodes)
        if (suffix && strncmp((*node)->key, key, (size_t)(suffix - key) + strlen("-cu1")) == 0)
            return true;
    return false;
}

// Reports the absent requirements that are frameworks or vendors' packages.
static void check_absent(const ConflictFinder *finder)
{
    const PackageGraph *graph = finder->graph;
    Map seen = {0};
    EACH (line, &finder->node->package->requirements) {
        const char *key = package_key(finder->arena, *line);
        if (map_get(&graph->by_key, key) || !map_add(finder->arena, &seen, key))
            continue;
        const ProfileFile *profile = profile_of_package(graph->environment->profiles, key);
        const char *wanted = profile && (profile->general.module || profile->general.role)
                                 ? declared(graph, finder->node, key)
                                 : NULL;
        Conflict conflict = {CONFLICT_VERSION, NEED_OPTIONAL, key, NULL, wanted};
        if (wanted && !has_twin_of_other_cuda(graph, key))
            PUSH(finder->arena, &conflict.mend, str_format(finder->arena, "%s%s", key, wanted));
        if (wanted && !is_reported(finder, finder->node->package))
            PUSH(finder->arena, finder->conflicts, conflict);
    }
}

static bool imports_cpp_of(const ConflictFinder *finder, const Binary *binary,
                           const Package *framework)
{
    SCRATCH(scratch, finder->arena);
    const Symbols *symbols = cached_file_of(binary)->symbols;
    for (size_t i = 0; symbols && i < symbols->imports.count; i++)
        EACH (part, &package_profile(framework)->symbols)
            if (str_ends(*part, "::") &&
                str_starts(demangle(scratch, symbols->imports.items[i].name), *part))
                return true;
    return false;
}

// A framework's C++ types change between minor releases, which no symbol shows. torchvision 0.23
// finds every symbol in torch 2.9, and crashes as it loads because KernelFunction has grown.
static void check_cpp_interface(const ConflictFinder *finder, Conflict *pin)
{
    const char *built_for = exact_pin(pin->wanted);
    if (!pin->is_built_for || !built_for ||
        version_compare_shared(version_cut(python_version_release(built_for), 2),
                               python_version_release(pin->other->version)) == 0)
        return;
    EACH (entry, finder->entries) {
        const Request *request = entry->request;
        if ((request->need >= NEED_FEATURE || request->is_main) &&
            imports_cpp_of(finder, request->binary, pin->other)) {
            pin->is_undecided = true;
            pin->need = NEED_ESSENTIAL;
        }
    }
}

// A vendor's metapackage, such as cuda-toolkit, passes its pins on to the package that requires it.
static void check_pins(const ConflictFinder *finder, const PackageNode *node, int depth)
{
    EACH (other, &node->required) {
        const char *wanted = declared(finder->graph, node, (*other)->key);
        if (python_version_satisfies((*other)->package->version, wanted) == ANSWER_NO &&
            !is_reported(finder, (*other)->package))
            check_cpp_interface(finder,
                                add_version_conflict(finder, *other, wanted, NEED_OPTIONAL));
        if (depth == 0 && package_profile((*other)->package)->role && !(*other)->modules.count)
            check_pins(finder, *other, depth + 1);
    }
}

static const Package *conda_package_named(const PackageGraph *graph, const char *name)
{
    EACH (package, &graph->environment->packages)
        if ((*package)->is_conda_record && str_equal((*package)->name, name))
            return *package;
    return NULL;
}

static void check_depends(const ConflictFinder *finder, const Package *package)
{
    Arena *arena = finder->arena;
    EACH (line, &package->requirements) {
        CondaSpec spec;
        const Package *other = conda_spec_parse(arena, *line, &spec)
                                   ? conda_package_named(finder->graph, spec.name)
                                   : NULL;
        const PackageNode *in_use = other ? graph_node_named(finder->graph, other->name) : NULL;
        // pip leaves conda's record behind when it puts another release in its place.
        if (in_use && in_use->package->installer != other->installer)
            other = in_use->package;
        if (!other || is_reported(finder, other) ||
            conda_spec_matches(&spec, other->version, NULL) != ANSWER_NO)
            continue;
        Conflict conflict = {CONFLICT_VERSION, NEED_OPTIONAL, other->name, other,
                             *line + strcspn(*line, " <>=!~")};
        PUSH(arena, &conflict.mend, *line);
        PUSH(arena, finder->conflicts, conflict);
    }
}

// A Python package from conda has two records. This checks the one in conda-meta.
static void check_conda(const ConflictFinder *finder)
{
    Map seen = {0};
    EACH (entry, finder->entries) {
        const char *path = cached_file_of(entry->request->binary)->inner_path;
        for (const Claim *claim = map_get(&finder->graph->environment->claims, path); claim;
             claim = claim->next)
            if (claim->package->is_conda_record &&
                map_add(finder->arena, &seen, claim->package->name))
                check_depends(finder, claim->package);
    }
}

// The last wheels of NumPy 1 are for Python 3.12.
static bool has_numpy_1(const Environment *environment)
{
    return !environment->python ||
           version_scan(environment->python + strlen("python"), NULL).part[1] <= 12;
}

static void check_numpy(const ConflictFinder *finder)
{
    const PackageNode *numpy = graph_node_named(finder->graph, "numpy");
    if (!numpy || python_version_satisfies(numpy->package->version, ">=2") != ANSWER_YES)
        return;
    Conflict worst = {CONFLICT_NUMPY, NEED_UNSEEN, numpy->package->name, numpy->package};
    EACH (entry, finder->entries) {
        const Request *request = entry->request;
        EACH (file, &entry->loaded) {
            const Binary *binary = (*file)->binary;
            if (!binary || !binary->needs_numpy_1 ||
                (binary->package != request->package && binary->package &&
                 binary->package->build.framework))
                continue;
            // A module asks for NumPy as it is imported, and a library when it comes to use it.
            Need need = MIN(request->is_main ? MAX(request->need, NEED_FEATURE) : request->need,
                            binary->is_python_module ? NEED_ESSENTIAL : NEED_FEATURE);
            worst.file = need > worst.need ? binary : worst.file;
            worst.need = MAX(worst.need, need);
        }
    }
    worst.feature = "the exchange of arrays with NumPy";
    if (has_numpy_1(finder->graph->environment) &&
        keeps_requirements(finder->graph, "numpy", "1.26.4"))
        PUSH(finder->arena, &worst.mend, "numpy<2");
    if (worst.file)
        PUSH(finder->arena, finder->conflicts, worst);
}

void find_inherited_conflicts(const PackageGraph *graph, const PackageNode *node,
                              const EntryPoints *entries, Conflicts *conflicts)
{
    EntryPoints modules = {0};
    EACH (entry, entries)
        if (entry->request->is_inherited && entry->request->need == NEED_ESSENTIAL &&
            entry->request->binary->needs_numpy_1 && entry->request->binary->imports_numpy)
            PUSH(graph->arena, &modules, *entry);
    check_numpy(&(ConflictFinder){graph->arena, graph, node, &modules, conflicts});
}

void find_conflicts(const PackageGraph *graph, const PackageNode *node, const EntryPoints *entries,
                    Conflicts *conflicts)
{
    ConflictFinder finder = {graph->arena, graph, node, entries, conflicts};
    check_profile(&finder);
    bool uses_gpu = false;
    EACH (entry, entries)
        uses_gpu |= entry->request->uses_gpu;
    bool has_files = uses_gpu || entries->count > 1;
    if (has_files || node->breaks_a_pin)
        check_pins(&finder, node, 0);
    if (!has_files)
        return;
    check_version_label(&finder);
    check_numpy(&finder);
    check_conda(&finder);
    if (graph->environment->interpreter && uses_gpu)
        check_absent(&finder);
}
