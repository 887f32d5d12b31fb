#include "locks/builds.h"

#include <string.h>

#include "base/path.h"
#include "base/python_packaging.h"
#include "base/text.h"
#include "tables/torch_builds.h"

#define VARIANT "@(cpu|cu+([0-9])|rocm+([0-9.]))"

static bool matches(const char *glob, const char *text)
{
    return safe_fnmatch(glob, text, FNM_EXTMATCH) == 0;
}

static Strings indexes_of(const Lock *lock, const LockedPackage *package)
{
    if (package->index)
        return (Strings){(const char **)&package->index, 1};
    if (lock && lock->torch_index && is_built_for_each_variant(package->name))
        return (Strings){(const char **)&lock->torch_index, 1};
    return lock ? lock->indexes : (Strings){0};
}

// The mirrors of Aliyun and SJTU call the folder pytorch-wheels.
bool is_pytorch_index(const char *url)
{
    return strstr(url, "://download.pytorch.org/whl") || strstr(url, "/pytorch-wheels");
}

// Whether an index may serve its own builds under PyPI's names: Jetson AI Lab's /jp6/cu126,
// FlashInfer's /whl/cu124, or a folder of wheels.
static bool may_have_own_builds(const char *index)
{
    return !strstr(index, "://") || matches("@(*/@(whl|cu1[0-9][0-9]|rocm)*|*.htm?(l))", index);
}

static bool has_find_links(const Lock *lock, const char *index)
{
    for (size_t i = 0; lock && i < lock->index_options.count; i++)
        if (matches("@(-f|--find-links)*", lock->index_options.items[i]) &&
            strstr(lock->index_options.items[i], index))
            return true;
    return false;
}

const char *public_version(Arena *arena, const char *version)
{
    return str_slice(arena, version, strcspn(version, "+"));
}

static const char *label_of(const char *version)
{
    const char *plus = strchr(version, '+');
    return plus ? plus + 1 : NULL;
}

// The torch release that a version of torch, torchvision or torchaudio belongs to. A companion that
// serves several releases of torch was built with the oldest of them.
static const TorchRelease *release_of(const char *name, const char *version)
{
    char plain[PYTHON_VERSION_MAX_LENGTH] = "";
    strncat(plain, version, MIN(strcspn(version, "+"), sizeof plain - 1));
    TorchReleases releases = torch_releases();
    const TorchRelease *oldest = NULL;
    EACH (release, &releases) {
        const char *own = torch_release_version(release, name);
        if (!own)
            return NULL;
        oldest = python_version_compare(own, plain) == 0 ? release : oldest;
    }
    return oldest;
}

const char *variant_of_index(Arena *arena, const char *url)
{
    const char *folder = path_tidy(arena, url);
    return is_pytorch_index(url) && matches("*/@(whl|pytorch-wheels)/" VARIANT, folder)
               ? path_name(folder)
               : NULL;
}

// Whether the variant's folder on PyTorch's index has that release. Unsure if the table does not
// say.
static Answer is_published(const char *name, const char *version, const char *variant, Cpu cpu)
{
    Answer answer = variant && release_of(name, version) ? ANSWER_NO : ANSWER_UNSURE;
    TorchReleases releases = torch_releases();
    EACH (release, &releases) {
        const char *own = variant ? torch_release_version(release, name) : NULL;
        const TorchBuild *build = own && python_version_compare(own, version) == 0
                                      ? torch_build(release, variant, cpu)
                                      : NULL;
        if (build)
            answer =
                answer_or(answer, build->flags & TORCH_UNCONFIRMED ? ANSWER_UNSURE : ANSWER_YES);
    }
    return answer;
}

// Whether the installer is pip, which takes the highest version on any index. uv stops at the first
// index that has the name.
static bool searches_every_index(const Lock *lock, const LockedPackage *package)
{
    return lock && !package->index && !lock->torch_index && lock->kind != LOCK_PROJECT &&
           !lock->is_whole;
}

// Whether pip falls back on PyPI because PyTorch's folder lacks the release. With
// `--extra-index-url .../whl/cu118`, it takes torch 2.8.0 from PyPI.
static bool falls_back_on_pypi(Arena *arena, const Lock *lock, const LockedPackage *package,
                               const char *index, const char *version)
{
    if (!version || label_of(version) || !searches_every_index(lock, package) || lock->skips_pypi)
        return false;
    const char *variant = variant_of_index(arena, index);
    return is_published(package->name, version, variant, CPU_X86_64) == ANSWER_NO &&
           is_published(package->name, version, variant, CPU_AARCH64) == ANSWER_NO;
}

bool comes_from_pypi(Arena *arena, const Lock *lock, const LockedPackage *package,
                     const char *version)
{
    Strings indexes = indexes_of(lock, package);
    EACH (index, &indexes)
        if (is_pytorch_index(*index)
                ? is_built_for_each_variant(package->name) &&
                      !falls_back_on_pypi(arena, lock, package, *index, version)
                : may_have_own_builds(*index) || has_find_links(lock, *index))
            return false;
    return true;
}

const char *labelled_version(Arena *arena, const Lock *lock, const LockedPackage *package,
                             const char *version, Cpu cpu)
{
    Strings indexes = indexes_of(lock, package);
    const char *best = NULL;
    for (size_t i = 0; i < indexes.count && !label_of(version); i++) {
        const char *variant = variant_of_index(arena, indexes.items[i]);
        if (is_published(package->name, version, variant, cpu) == ANSWER_YES &&
            (!best || (searches_every_index(lock, package) && strcmp(variant, best) > 0)))
            best = variant;
    }
    return best ? str_format(arena, "%s+%s", version, best) : NULL;
}

bool is_pypi_build(const char *name, const char *version, Cpu cpu)
{
    const TorchRelease *release = label_of(version) ? release_of(name, version) : NULL;
    const TorchBuild *build = release ? torch_build(release, label_of(version), cpu) : NULL;
    // Before 2.2, the index's wheel bundled NVIDIA's libraries, where PyPI's required them.
    return build && build->flags & TORCH_ON_PYPI &&
           python_version_compare(release->torch, "2.2") >= 0;
}

static Targets targets_of(Arena *arena, const TorchBuild *build, Vendor vendor)
{
    Targets targets = {0};
    Strings archs = str_split(arena, build->archs, " ");
    EACH (arch, &archs) {
        Target target = {CODE_CUBIN};
        if (vendor == VENDOR_AMD ? target_scan_gfx(str_format(arena, "gfx%s", *arch), &target)
                                 : target_scan_arch(*arch, &target))
            targets_add(arena, &targets, target);
    }
    return targets;
}

// A label such as "cu126" gives the vendor and the CUDA release, even for a release that the table
// lacks.
static DeclaredBuild build_of_variant(const char *variant)
{
    if (!str_starts(variant, "cu"))
        return (DeclaredBuild){str_starts(variant, "rocm") ? VENDOR_AMD : 0};
    uint32_t digits = version_scan(variant + strlen("cu"), NULL).part[0];
    return (DeclaredBuild){VENDOR_NVIDIA, V2(digits / 10, digits % 10)};
}

const DeclaredBuild *declared_build(Arena *arena, const char *name, const char *version, Cpu cpu)
{
    const char *variant = label_of(version);
    if (!is_built_for_each_variant(name) || (variant && !matches(VARIANT, variant)))
        return NULL;
    // Only torch's own targets are known. PyTorch does not publish those of torchvision and
    // torchaudio.
    const TorchRelease *release = str_equal(name, "torch") ? release_of(name, version) : NULL;
    const TorchBuild *row = release ? torch_build(release, variant, cpu) : NULL;
    if (!row && !variant)
        return NULL;
    DeclaredBuild build = build_of_variant(row ? row->variant : variant);
    if (row) {
        build.targets = targets_of(arena, row, build.vendor);
        build.may_have_ptx = row->flags & TORCH_MAY_HAVE_PTX;
        build.is_inferred = row->flags & TORCH_INFERRED;
    }
    return arena_copy(arena, &build, sizeof build);
}
