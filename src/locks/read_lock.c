#include "locks/read_lock.h"

#include <string.h>

#include "base/path.h"
#include "base/python_packaging.h"
#include "io/folder.h"
#include "locks/builds.h"
#include "locks/detect.h"
#include "locks/lock.h"
#include "locks/readers.h"
#include "tables/python_packages.h"

static const Error *listed_packages(Arena *arena, const Lock *lock,
                                    const MarkerEnvironment *environment, LockedPackages *packages)
{
    LockedPackages all = lock->packages;
    if (lock->kind == LOCK_UV)
        return uv_lock_packages(arena, lock, environment, packages);
    MarkerEnvironment here = *environment;
    here.extras = lock->choice.extras;
    here.groups = lock_groups(arena, lock);
    EACH (package, &all)
        if (python_marker_holds(arena, package->marker, &here) != ANSWER_NO)
            PUSH(arena, packages, *package);
    return NULL;
}

bool lock_has_gpu_package(Arena *arena, const Lock *lock)
{
    SCRATCH(scratch, arena);
    LockedPackages packages = {0};
    if (listed_packages(scratch, lock, &(MarkerEnvironment){0}, &packages))
        return true; // the full read meets this error too, and reports it
    EACH (package, &packages)
        if (!package->is_project && leads_to_gpu_code(package->name, &package->extras))
            return true;
    return false;
}

// As pyenv and uv keep it: "3.12", "3.13t" or "cpython-3.12.4".
static void read_python_version(Arena *arena, Lock *lock)
{
    const char *text, *end;
    if (lock->python.count ||
        lock_read_text(arena, path_join(arena, lock->folder, ".python-version"), &text))
        return;
    while (*text == '#')
        text = str_next_line(text);
    Version version = version_scan(text + strcspn(text, "0123456789"), &end);
    if (version.count < 2 || version.part[0] != 3)
        return;
    lock->python = version;
    lock->is_free_threaded = *end == 't' || str_starts(end, "+freethreaded");
}

static const Error *check_chosen(Arena *arena, const Lock *lock, const Strings *chosen,
                                 bool is_group)
{
    enum { MAX_NAMED = 12 };
    Strings offered = {0};
    EACH (offer, &lock->offers)
        if (offer->is_group == is_group)
            PUSH(arena, &offered, offer->name);
    const char *noun = is_group ? "group" : "extra";
    EACH (name, chosen)
        if (!strings_contain(&offered, *name))
            return error_new(arena, ERROR_USAGE, "%s: has no %s named %s%s%s", lock->name, noun,
                             *name, offered.count ? "; it has " : "",
                             str_join_some(arena, &offered, MAX_NAMED));
    return NULL;
}

// Source packages are left out, since a resolver would build them and so run their code.
static void add_resolver_lines(Arena *arena, Lock *lock)
{
    Map built = {0};
    EACH (package, &lock->packages)
        if (package->has_source || package->is_conda)
            map_add(arena, &built, package->name);
    EACH (package, &lock->packages)
        if (!lock->is_whole && !map_get(&built, package->name))
            PUSH(arena, &lock->requirements, requirement_line_of(arena, package));
    EACH (bound, &lock->bounds)
        if (!bound->has_source)
            PUSH(arena, &lock->constraints, requirement_line_of(arena, bound));
}

static Strings normalised(Arena *arena, const Strings *lists)
{
    Strings names = {0};
    EACH (list, lists) {
        Strings parts = str_split(arena, *list, ", ");
        EACH (part, &parts)
            PUSH(arena, &names, python_name_normalise(arena, *part));
    }
    return names;
}

static const Error *read_path(Arena *arena, const Host *host, const char *path,
                              const ProjectChoice *choice, Lock *lock)
{
    Reading reading = {arena, host};
    *lock = (Lock){0};
    if (kind_at(arena, path) == NODE_FOLDER)
        return read_project_folder(&reading, path, choice, lock);
    return holds_text(arena, path) ? read_lock_file(&reading, path, choice, lock) : NULL;
}

// The extra or group to show when a plain install has no GPU package. In order of preference: one
// named "gpu" or the like, one that has torch, any other, and one for another vendor. A CPU extra
// is never shown. NULL if there is none.
static const Offer *offer_to_preview(const Lock *lock)
{
    const Offer *best = NULL;
    int best_rank = 0;
    EACH (offer, &lock->offers) {
        int rank = !offer->gpu_packages.count || glob_matches("*cpu*", offer->name)       ? 0
                   : glob_matches("*@(rocm|amd|intel|xpu|tpu|npu|windows)*", offer->name) ? 1
                   : glob_matches("@(gpu|cuda|torch|pytorch)", offer->name)               ? 4
                   : strings_contain(&offer->gpu_packages, "torch")                       ? 3
                                                                                          : 2;
        best = rank > best_rank ? offer : best;
        best_rank = MAX(rank, best_rank);
    }
    return best;
}

static void preview_gpu_offer(Arena *arena, const Host *host, const char *path, Lock *lock)
{
    const Offer *offer = offer_to_preview(lock);
    // The preview reads the input again, which a pipe does not allow.
    if (!offer || lock->choice.extras.count || lock->choice.groups.count ||
        (!has_file_at(arena, path) && !has_folder_at(arena, path)) ||
        lock_has_gpu_package(arena, lock))
        return;
    ProjectChoice choice = {0};
    PUSH(arena, offer->is_group ? &choice.groups : &choice.extras, offer->name);
    Lock with_offer;
    if (read_path(arena, host, path, &choice, &with_offer))
        return;
    *lock = with_offer;
    lock->previewed = offer;
}

// Only PyTorch's index is taken from the variables. Any other index is assumed to mirror PyPI.
void obey_index_variables(Arena *arena, const Host *host, Lock *lock)
{
    static const char *const variables[][2] = {
        {"PIP_INDEX_URL", "--index-url"},
        {"UV_INDEX_URL", "--index-url"},
        {"UV_DEFAULT_INDEX", "--index-url"},
        {"PIP_EXTRA_INDEX_URL", "--extra-index-url"},
        {"UV_EXTRA_INDEX_URL", "--extra-index-url"},
        {"UV_INDEX", "--extra-index-url"},
    };
    if (lock->is_whole || lock->kind == LOCK_INSTALLED)
        return;
    bool has_own_index = lock->skips_pypi;
    EACH_ROW (row, variables) {
        const char *value = index_setting(arena, host, lock, (*row)[0]);
        Strings urls = str_split(arena, value && !has_own_index ? value : "", " ");
        EACH (url, &urls) {
            if (!is_pytorch_index(*url))
                continue;
            add_index(arena, lock, (*row)[1], *url);
            PUSH(arena, &lock->notes,
                 str_format(arena, "%s names PyTorch's index",
                            host_variable(host, (*row)[0]) ? (*row)[0] : "pip.conf"));
        }
    }
    const char *backend = host_variable(host, "UV_TORCH_BACKEND");
    add_torch_backend(arena, lock, backend);
    if (backend && lock->torch_index)
        PUSH(arena, &lock->notes,
             str_format(arena, "UV_TORCH_BACKEND is %s", path_name(lock->torch_index)));
}

const Error *lock_open(Arena *arena, const Host *host, const char *path,
                       const ProjectChoice *choice, Lock *lock)
{
    *lock = (Lock){0};
    if (host->root)
        return NULL;
    TRY(read_path(
        arena, host, path,
        &(ProjectChoice){normalised(arena, &choice->extras), normalised(arena, &choice->groups)},
        lock));
    if (!lock->kind)
        return NULL;
    TRY(check_chosen(arena, lock, &lock->choice.extras, false));
    TRY(check_chosen(arena, lock, &lock->choice.groups, true));
    if (!lock->packages.count && !lock->table && !lock->gaps.count && !lock->offers.count)
        return error_new(arena, ERROR_DAMAGED, "%s: lists no packages", lock->name);
    preview_gpu_offer(arena, host, path, lock);
    if (lock->kind != LOCK_INSTALLED && (has_file_at(arena, path) || has_folder_at(arena, path)))
        read_python_version(arena, lock);
    add_resolver_lines(arena, lock);
    return NULL;
}

const Error *lock_of_lines(Arena *arena, const Strings *lines, Lock *lock)
{
    *lock = (Lock){LOCK_REQUIREMENTS, str_join(arena, lines, " "), ".", ""};
    Reading reading = {arena};
    EACH (line, lines) {
        LockedPackage package;
        if (!parse_requirement(arena, ".", *line, &package))
            return error_new(arena, ERROR_USAGE,
                             "'%s' is neither a file nor a requirement such as torch==2.7.1",
                             without_credentials(arena, *line));
        package.is_direct = true;
        TRY(add_package(&reading, lock, &(Place){lock->name}, package));
    }
    lock->name = without_credentials(arena, lock->name);
    add_resolver_lines(arena, lock);
    return NULL;
}

static bool is_same_release(const char *a, const char *b)
{
    // "2.8.0" allows "2.8.0+cu128".
    size_t length = strcspn(a, "+");
    return !python_version_compare(a, b) ||
           (length == strcspn(b, "+") && !strncmp(a, b, length) && (!a[length] || !b[length]));
}

// Whether `package` says more than `than` about which file is installed.
static bool is_more_exact(const LockedPackage *package, const LockedPackage *than)
{
    if (package->is_project != than->is_project)
        return package->is_project;
    bool is_located = package->has_source || package->wheels.count;
    if (is_located != (than->has_source || than->wheels.count))
        return is_located;
    return package->version && (!than->version || strlen(package->version) > strlen(than->version));
}

// pip leaves conda's copy in place if that meets the requirement, and otherwise replaces it.
static void merge_with_conda(LockedPackage *kept, const LockedPackage *other)
{
    const LockedPackage *conda = kept->is_conda ? kept : other,
                        *pip = kept->is_conda ? other : kept;
    bool is_replaced = pip->has_source || pip->wheels.count ||
                       (pip->version && !str_equal(pip->version, conda->version)) ||
                       python_version_satisfies(conda->version, pip->specifiers) == ANSWER_NO;
    *kept = pip->is_conda ? (other->build ? *other : *kept) : is_replaced ? *pip : *conda;
}

static const Error *add_specifiers(Arena *arena, LockedPackage *package, const char *more)
{
    const char *own = package->specifiers;
    if (more && *more && !str_equal(own, more))
        package->specifiers = own && *own ? str_format(arena, "%s,%s", own, more) : more;
    if (package->specifiers && strlen(package->specifiers) > MARKER_MAX_LENGTH)
        return error_new(arena, ERROR_LIMIT, "has too many bounds on %s", package->name);
    if (python_version_satisfies(package->version, package->specifiers) == ANSWER_NO)
        return error_new(arena, ERROR_DAMAGED, "has both %s and %s%s, so it would not install",
                         locked_label(arena, package), package->name, more);
    return NULL;
}

// Merges two lines for one package. It is an error if they disagree.
static const Error *merge(Arena *arena, LockedPackage *kept, const LockedPackage *other)
{
    if (kept->is_conda || other->is_conda) {
        merge_with_conda(kept, other);
        return NULL;
    }
    if (kept->version && other->version && !is_same_release(kept->version, other->version))
        return error_new(arena, ERROR_DAMAGED, "has both %s and %s%s", locked_label(arena, kept),
                         locked_label(arena, other),
                         other->place && strstr(other->place, ": line")
                             ? str_format(arena, " (%s)", other->place)
                             : "");
    LockedPackage lesser = is_more_exact(other, kept) ? *kept : *other;
    *kept = is_more_exact(other, kept) ? *other : *kept;
    kept->extras.capacity = kept->extras.count; // force a copy, since the lock shares this list
    EACH (extra, &lesser.extras)
        strings_add_new(arena, &kept->extras, *extra);
    kept->hashes = kept->hashes.count ? kept->hashes : lesser.hashes;
    kept->index = kept->index ? kept->index : lesser.index;
    kept->is_direct |= lesser.is_direct;
    return kept->has_source && !kept->wheels.count ? NULL
                                                   : add_specifiers(arena, kept, lesser.specifiers);
}

bool is_overridden_away(Arena *arena, const Lock *lock, const MarkerEnvironment *environment,
                        const char *name)
{
    bool is_named = false;
    EACH (override, &lock->overrides) {
        if (!str_equal(override->name, name))
            continue;
        if (python_marker_holds(arena, override->marker, environment) != ANSWER_NO)
            return false;
        is_named = true;
    }
    return is_named;
}

const Error *apply_bounds(Arena *arena, const Lock *lock, const MarkerEnvironment *environment,
                          LockedPackage *package)
{
    if (package->is_conda || (package->has_source && !package->wheels.count))
        return NULL;
    bool is_overridden = false;
    EACH (override, &lock->overrides) {
        if (!str_equal(override->name, package->name) || package->wheels.count ||
            python_marker_holds(arena, override->marker, environment) == ANSWER_NO)
            continue;
        if (!is_overridden)
            package->version = package->specifiers = NULL;
        is_overridden = true;
        TRY(merge(arena, package, override));
    }
    EACH (bound, &lock->bounds)
        if (str_equal(bound->name, package->name) &&
            python_marker_holds(arena, bound->marker, environment) != ANSWER_NO)
            TRY(merge(arena, package, bound));
    package->has_source |=
        !package->wheels.count && (strings_contain(&lock->no_binary, package->name) ||
                                   strings_contain(&lock->no_binary, ":all:"));
    return NULL;
}

const Error *lock_packages(Arena *arena, const Lock *lock, const MarkerEnvironment *environment,
                           LockedPackages *packages, Strings *notes)
{
    LockedPackages listed = {0};
    TRY(listed_packages(arena, lock, environment, &listed));
    if (lock->kind == LOCK_PIXI && !listed.count)
        return error_new(arena, ERROR_USAGE, "has no packages for Linux on %s", environment->cpu);
    EACH (note, &lock->notes)
        PUSH(arena, notes, *note);
    Map places = {0};
    *packages = (LockedPackages){NEW_ARRAY(arena, LockedPackage, listed.count), 0, listed.count};
    EACH (package, &listed) {
        if (is_overridden_away(arena, lock, environment, package->name))
            continue;
        LockedPackage *same = map_get(&places, package->name);
        if (same) {
            TRY(merge(arena, same, package));
            continue;
        }
        packages->items[packages->count] = *package;
        map_put(arena, &places, package->name, &packages->items[packages->count++]);
    }
    EACH (package, packages)
        TRY(apply_bounds(arena, lock, environment, package));
    return NULL;
}
