// Picks among the builds of PyTorch's own index, as uv's --torch-backend does, but by the GPU too.
#include <string.h>

#include "base/path.h"
#include "base/python_packaging.h"
#include "locks/builds.h"
#include "locks/readers.h"
#include "pick/search.h"
#include "tables/torch_builds.h"

typedef struct {
    const TorchRelease *release;
    const char *variant;
} Candidate;

typedef VEC(Candidate) Candidates;

// Newest first. Within a release, the variant that PyPI has comes first, since its facts are known.
static Candidates candidates_for(const Search *search, const char *backend)
{
    Candidates candidates = {0};
    TorchReleases releases = torch_releases();
    TorchBuilds builds = torch_builds();
    bool is_auto = str_equal(backend, "auto");
    EACH (release, &releases) {
        for (int is_on_pypi = 1; is_on_pypi >= 0; is_on_pypi--) {
            EACH (build, &builds) {
                bool is_wanted = is_auto ? *build->archs : str_equal(build->variant, backend);
                if (is_wanted && !(build->flags & TORCH_UNCONFIRMED) &&
                    !(build->flags & TORCH_ON_PYPI) == !is_on_pypi &&
                    torch_build(release, build->variant, search->platform.cpu) == build)
                    PUSH(search->arena, &candidates, {release, build->variant});
            }
        }
    }
    return candidates;
}

// Adds PyTorch's index for the variant, unless the project already names one, such as a mirror.
static void add_variant_index(Arena *arena, const char *variant, Lock *lock)
{
    EACH (index, &lock->indexes)
        if (str_equal(variant_of_index(arena, *index), variant))
            return;
    lock->indexes.capacity = lock->indexes.count; // force copies: the search shares these lists
    lock->index_options.capacity = lock->index_options.count;
    add_index(arena, lock, "--extra-index-url", str_format(arena, TORCH_INDEX "%s", variant));
}

// Pins the companions too. PyPI may have a later torchvision that allows this torch but is built
// for another CUDA.
static Strings pins_of(Arena *arena, const Candidate *candidate)
{
    static const char *const names[] = {"torch", "torchvision", "torchaudio"};
    Strings pins = {0};
    EACH_ROW (name, names)
        PUSH(arena, &pins,
             str_format(arena, "%s==%s+%s", *name, torch_release_version(candidate->release, *name),
                        candidate->variant));
    return pins;
}

static bool is_allowed(const Search *search, const Candidate *candidate)
{
    const char *version =
        str_format(search->arena, "%s+%s", candidate->release->torch, candidate->variant);
    EACH (package, &search->lock.packages)
        if (str_equal(package->name, "torch") && !package->marker &&
            python_version_satisfies(version, package->specifiers) == ANSWER_NO)
            return false;
    return torch_serves_python(search->arena, search->known, "torch", version, search->platform);
}

static const Error *screen(const Search *search, const Candidate *candidate, Attempt *attempt)
{
    return screen_release(
        search, "torch",
        str_format(search->arena, "%s+%s", candidate->release->torch, candidate->variant), attempt);
}

static const Error *check_backend(const Search *search, const char *backend)
{
    TorchBuilds builds = torch_builds();
    Strings variants = {0};
    EACH (build, &builds)
        if (build->cpu == search->platform.cpu && *build->archs &&
            !(build->flags & TORCH_UNCONFIRMED))
            strings_add_new(search->arena, &variants, build->variant);
    if (str_equal(backend, "auto") || strings_contain(&variants, backend))
        return NULL;
    return error_new(
        search->arena, ERROR_USAGE,
        "'%s' is no GPU build of torch for %s that gpuvet knows; give auto, or one of %s", backend,
        cpu_name(search->platform.cpu), str_join(search->arena, &variants, ", "));
}

const Error *search_torch_builds(Search *search, const char *backend)
{
    Arena *arena = search->arena;
    backend = str_lower(arena, str_trim(arena, backend));
    TRY(check_backend(search, backend));
    Candidates candidates = candidates_for(search, backend);
    const Lock asked = search->lock;
    const TorchRelease *reported = NULL;
    for (size_t i = 0;
         i < candidates.count && !search->picking->picks.count && !search->is_out_of_budget; i++) {
        const Candidate *candidate = &candidates.items[i];
        search->lock = asked;
        if (!is_allowed(search, candidate))
            continue;
        Attempt attempt;
        TRY(screen(search, candidate, &attempt));
        // Report only the first failure of each release. Its other variants are still tried.
        if (attempt.objection.reason && reported != candidate->release)
            pass_over(search, &attempt);
        reported = candidate->release;
        if (attempt.objection.reason)
            continue;
        add_variant_index(arena, candidate->variant, &search->lock);
        Strings pins = pins_of(arena, candidate);
        TRY(search_stack(search, &pins));
    }
    // A stack without torch needs no index of PyTorch's.
    if (!pick_named(&search->picking->picks, "torch"))
        search->lock = asked;
    return NULL;
}

const Error *mention_newer_build(Search *search)
{
    const Pick *picked = pick_named(&search->picking->picks, "torch");
    if (!search->lock.packages.count || search->lock.indexes.count ||
        !search->picking->passed_over.count ||
        !pick_named(&search->picking->passed_over.items[0].releases, "torch"))
        return NULL;
    Candidates candidates = candidates_for(search, "auto");
    EACH (candidate, &candidates) {
        const char *version = candidate->release->torch;
        if (picked && python_version_compare(version, picked->version) <= 0)
            break;
        const TorchBuild *build =
            torch_build(candidate->release, candidate->variant, search->platform.cpu);
        if (build->flags & TORCH_ON_PYPI || !is_allowed(search, candidate))
            continue;
        Attempt attempt;
        TRY(screen(search, candidate, &attempt));
        if (attempt.objection.reason)
            continue;
        PUSH(search->arena, &search->picking->notes,
             str_format(search->arena,
                        "PyTorch's own index declares that torch %s+%s fits; --torch-backend auto "
                        "picks from there",
                        version, candidate->variant));
        break;
    }
    return NULL;
}
