// Sources, for the lists of architectures:
// - 2.0 to 2.5: the release branches of pytorch/builder.
// - 2.6 to 2.13: copies of .ci/manywheel/build_cuda.sh and build_env_setup.py,
//   .ci/aarch64_linux/aarch64_ci_build.sh and .ci/docker/manywheel/build.sh in pytorch/pytorch;
//   its RELEASE.md; and lists that users pasted from torch.cuda.get_arch_list().
// - 2.14 and later: PYTORCH_RELEASES_CODE_CC in torch/cuda/__init__.py of PyPI's wheels.
// For the variants: the release branches of pytorch/test-infra to 2.14, and then users' reports.
// No wheel of PyTorch's index was read. tests/cli/projects/test_torch_builds.py holds the rows of
// PyPI's x86-64 builds to the bytes of those wheels.
#include "tables/torch_builds.h"

#include "base/python_packaging.h"

static const TorchRelease releases[] = {
    {"2.16.0", "0.29.2", "2.11.1"}, {"2.15.0", "0.29.1", "2.11.1"}, {"2.14.1", "0.29.1", "2.11.0"},
    {"2.14.0", "0.29.0", "2.11.0"}, {"2.13.0", "0.28.0", "2.11.0"}, {"2.12.1", "0.27.1", "2.11.0"},
    {"2.12.0", "0.27.0", "2.11.0"}, {"2.11.0", "0.26.0", "2.11.0"}, {"2.10.0", "0.25.0", "2.10.0"},
    {"2.9.1", "0.24.1", "2.9.1"},   {"2.9.0", "0.24.0", "2.9.0"},   {"2.8.0", "0.23.0", "2.8.0"},
    {"2.7.1", "0.22.1", "2.7.1"},   {"2.7.0", "0.22.0", "2.7.0"},   {"2.6.0", "0.21.0", "2.6.0"},
    {"2.5.1", "0.20.1", "2.5.1"},   {"2.5.0", "0.20.0", "2.5.0"},   {"2.4.1", "0.19.1", "2.4.1"},
    {"2.4.0", "0.19.0", "2.4.0"},   {"2.3.1", "0.18.1", "2.3.1"},   {"2.3.0", "0.18.0", "2.3.0"},
    {"2.2.2", "0.17.2", "2.2.2"},   {"2.2.1", "0.17.1", "2.2.1"},   {"2.2.0", "0.17.0", "2.2.0"},
    {"2.1.2", "0.16.2", "2.1.2"},   {"2.1.1", "0.16.1", "2.1.1"},   {"2.1.0", "0.16.0", "2.1.0"},
    {"2.0.1", "0.15.2", "2.0.2"},   {"2.0.0", "0.15.1", "2.0.1"},
};

#define X86 CPU_X86_64
#define ARM CPU_AARCH64
#define PTX TORCH_MAY_HAVE_PTX
#define INFERRED TORCH_INFERRED
#define UNCONFIRMED TORCH_UNCONFIRMED
#define ON_PYPI TORCH_ON_PYPI

// clang-format off
static const TorchBuild builds[] = {
    {"cu135", X86, V3(2, 16, 0), V3(2, 16, 0), "75 80 86 90 100 120", PTX | UNCONFIRMED},
    {"cu134", X86, V3(2, 16, 0), V3(2, 16, 0), "75 80 86 90 100 120", PTX | UNCONFIRMED},
    {"cu134", X86, V3(2, 15, 0), V3(2, 15, 0), "75 80 86 90 100 120", PTX | INFERRED},
    {"cu132", X86, V3(2, 15, 0), V3(2, 16, 0), "75 80 86 90 100 120", ON_PYPI},
    {"cu132", X86, V3(2, 12, 0), V3(2, 14, 1), "75 80 86 90 100 120", PTX},
    {"cu130", X86, V3(2, 16, 0), V3(2, 16, 0), "75 80 86 90 100 120", UNCONFIRMED},
    {"cu130", X86, V3(2, 15, 0), V3(2, 15, 0), "75 80 86 90 100 120", INFERRED},
    {"cu130", X86, V3(2, 11, 0), V3(2, 14, 1), "75 80 86 90 100 120", ON_PYPI},
    {"cu130", X86, V3(2, 9, 0), V3(2, 10, 0), "75 80 86 90 100 120", PTX},
    {"cu129", X86, V3(2, 12, 1), V3(2, 13, 0), "75 80 86 90 100 120", PTX},
    {"cu129", X86, V3(2, 11, 0), V3(2, 11, 0), "75 80 86 90 100 120", PTX | INFERRED},
    {"cu129", X86, V3(2, 10, 0), V3(2, 10, 0), "70 75 80 86 90 100 120", PTX},
    {"cu129", X86, V3(2, 9, 0), V3(2, 9, 1), "70 75 80 86 90 100 120", PTX | INFERRED},
    {"cu129", X86, V3(2, 8, 0), V3(2, 8, 0), "70 75 80 86 90 100 120", PTX},
    {"cu128", X86, V3(2, 11, 0), V3(2, 11, 0), "75 80 86 90 100 120"},
    {"cu128", X86, V3(2, 8, 0), V3(2, 10, 0), "70 75 80 86 90 100 120", ON_PYPI},
    {"cu128", X86, V3(2, 7, 0), V3(2, 7, 1), "75 80 86 90 100 120", PTX},
    {"cu126", X86, V3(2, 8, 0), V3(2, 14, 1), "50 60 70 75 80 86 90"},
    {"cu126", X86, V3(2, 7, 0), V3(2, 7, 1), "50 60 70 75 80 86 90", ON_PYPI},
    {"cu126", X86, V3(2, 6, 0), V3(2, 6, 0), "50 60 70 75 80 86 90"},
    {"cu124", X86, V3(2, 5, 0), V3(2, 6, 0), "50 60 70 75 80 86 90", ON_PYPI},
    {"cu124", X86, V3(2, 4, 0), V3(2, 4, 1), "50 60 70 75 80 86 90"},
    {"cu121", X86, V3(2, 5, 0), V3(2, 5, 1), "50 60 70 75 80 86 90"},
    {"cu121", X86, V3(2, 1, 0), V3(2, 4, 1), "50 60 70 75 80 86 90", ON_PYPI},
    {"cu118", X86, V3(2, 7, 0), V3(2, 7, 1), "37 50 60 70 75 80 86 90", INFERRED},
    {"cu118", X86, V3(2, 0, 0), V3(2, 6, 0), "37 50 60 70 75 80 86 90"},
    {"cu117", X86, V3(2, 0, 0), V3(2, 0, 1), "37 50 60 70 75 80 86", ON_PYPI},
    {"rocm10.0", X86, V3(2, 15, 0), V3(2, 15, 0), "", UNCONFIRMED},
    {"rocm7.14", X86, V3(2, 14, 0), V3(2, 15, 0), ""},
    {"rocm7.2", X86, V3(2, 13, 0), V3(2, 14, 1), "900 906 908 90a 942 950 1030 1100 1101 1102 1103 1150 1151 1200 1201", INFERRED},
    {"rocm7.2", X86, V3(2, 11, 0), V3(2, 12, 1), "900 906 908 90a 942 950 1030 1100 1101 1102 1150 1151 1200 1201", INFERRED},
    {"rocm7.1", X86, V3(2, 13, 0), V3(2, 13, 0), "900 906 908 90a 942 950 1030 1100 1101 1102 1103 1150 1151 1200 1201", INFERRED},
    {"rocm7.1", X86, V3(2, 10, 0), V3(2, 12, 1), "900 906 908 90a 942 950 1030 1100 1101 1102 1150 1151 1200 1201", INFERRED},
    {"rocm7.0", X86, V3(2, 10, 0), V3(2, 10, 0), "900 906 908 90a 942 950 1030 1100 1101 1102 1150 1151 1200 1201", INFERRED},
    {"rocm6.4", X86, V3(2, 9, 0), V3(2, 9, 1), "900 906 908 90a 942 1030 1100 1101 1102 1200 1201", INFERRED},
    {"rocm6.4", X86, V3(2, 8, 0), V3(2, 8, 0), "900 906 908 90a 942 1030 1100 1101 1102 1200 1201"},
    {"rocm6.3", X86, V3(2, 9, 0), V3(2, 9, 1), "900 906 908 90a 942 1030 1100 1101 1102 1200 1201", INFERRED},
    {"rocm6.3", X86, V3(2, 8, 0), V3(2, 8, 0), "900 906 908 90a 942 1030 1100 1101 1102 1200 1201"},
    {"rocm6.3", X86, V3(2, 7, 0), V3(2, 7, 1), "900 906 908 90a 942 1030 1100 1101 1102 1200 1201", INFERRED},
    {"rocm6.2", X86, V3(2, 5, 0), V3(2, 5, 1), "900 906 908 90a 942 1030 1100", INFERRED},
    {"rocm6.2.4", X86, V3(2, 7, 0), V3(2, 7, 1), "900 906 908 90a 942 1030 1100 1101 1102 1200 1201", INFERRED},
    {"rocm6.2.4", X86, V3(2, 6, 0), V3(2, 6, 0), "900 906 908 90a 942 1030 1100 1101", INFERRED},
    {"rocm6.1", X86, V3(2, 6, 0), V3(2, 6, 0), "900 906 908 90a 942 1030 1100 1101", INFERRED},
    {"rocm6.1", X86, V3(2, 5, 0), V3(2, 5, 1), "900 906 908 90a 942 1030 1100", INFERRED},
    {"rocm6.1", X86, V3(2, 4, 0), V3(2, 4, 1), "900 906 908 90a 942 1030 1100"},
    {"rocm6.0", X86, V3(2, 3, 0), V3(2, 4, 1), "900 906 908 90a 942 1030 1100"},
    {"rocm5.7", X86, V3(2, 2, 0), V3(2, 3, 1), "900 906 908 90a 1030 1100"},
    {"rocm5.6", X86, V3(2, 1, 0), V3(2, 2, 2), "900 906 908 90a 1030 1100"},
    {"rocm5.5", X86, V3(2, 1, 0), V3(2, 1, 2), "900 906 908 90a 1030 1100"},
    {"rocm5.4.2", X86, V3(2, 0, 0), V3(2, 0, 1), "900 906 908 90a 1030"},
    {"rocm5.3", X86, V3(2, 0, 0), V3(2, 0, 1), "900 906 908 90a 1030"},
    {"cpu", X86, V3(2, 0, 0), V3(2, 16, 0), ""},
    {"cu134", ARM, V3(2, 16, 0), V3(2, 16, 0), "80 90 100 110 120", PTX | UNCONFIRMED},
    {"cu134", ARM, V3(2, 15, 0), V3(2, 15, 0), "80 90 100 110 120", PTX | INFERRED | UNCONFIRMED},
    {"cu132", ARM, V3(2, 16, 0), V3(2, 16, 0), "80 90 100 110 120", PTX | ON_PYPI},
    {"cu132", ARM, V3(2, 15, 0), V3(2, 15, 0), "80 90 100 110 120", ON_PYPI},
    {"cu132", ARM, V3(2, 12, 0), V3(2, 14, 1), "80 90 100 110 120", PTX},
    {"cu130", ARM, V3(2, 16, 0), V3(2, 16, 0), "80 90 100 110 120", PTX | UNCONFIRMED},
    {"cu130", ARM, V3(2, 15, 0), V3(2, 15, 0), "80 90 100 110 120", PTX | INFERRED},
    {"cu130", ARM, V3(2, 14, 0), V3(2, 14, 1), "80 90 100 110 120", PTX | ON_PYPI},
    {"cu130", ARM, V3(2, 13, 0), V3(2, 13, 0), "80 90 100 110 120", ON_PYPI},
    {"cu130", ARM, V3(2, 11, 0), V3(2, 12, 1), "80 90 100 110 120", PTX | ON_PYPI},
    {"cu130", ARM, V3(2, 9, 0), V3(2, 10, 0), "80 90 100 110 120", PTX},
    {"cu129", ARM, V3(2, 12, 1), V3(2, 13, 0), "80 90 100 120", PTX | INFERRED},
    {"cu129", ARM, V3(2, 11, 0), V3(2, 11, 0), "80 90 100 120", PTX | INFERRED},
    {"cu129", ARM, V3(2, 10, 0), V3(2, 10, 0), "80 90 100 120", PTX},
    {"cu129", ARM, V3(2, 9, 0), V3(2, 9, 1), "80 90 100 120", PTX | INFERRED},
    {"cu129", ARM, V3(2, 8, 0), V3(2, 8, 0), "80 90 100 120", PTX},
    {"cu128", ARM, V3(2, 9, 0), V3(2, 11, 0), "80 90 100 120"},
    {"cu128", ARM, V3(2, 7, 0), V3(2, 7, 1), "90 100 120", PTX},
    {"cu126", ARM, V3(2, 9, 0), V3(2, 14, 1), "80 90"},
    {"cu126", ARM, V3(2, 6, 0), V3(2, 6, 0), "90", PTX},
    {"cu124", ARM, V3(2, 4, 0), V3(2, 5, 1), "50 80 86 89 90", PTX | INFERRED},
    {"cpu", ARM, V3(2, 11, 0), V3(2, 16, 0), ""},
    {"cpu", ARM, V3(2, 0, 0), V3(2, 10, 0), "", ON_PYPI},
};
// clang-format on

TorchReleases torch_releases(void)
{
    return (TorchReleases){releases, COUNT(releases)};
}

TorchBuilds torch_builds(void)
{
    return (TorchBuilds){builds, COUNT(builds)};
}

const char *torch_release_version(const TorchRelease *release, const char *package)
{
    return str_equal(package, "torch")         ? release->torch
           : str_equal(package, "torchvision") ? release->torchvision
           : str_equal(package, "torchaudio")  ? release->torchaudio
                                               : NULL;
}

const TorchBuild *torch_build(const TorchRelease *release, const char *variant, Cpu cpu)
{
    Version version = python_version_release(release->torch);
    EACH_ROW (build, builds)
        if (build->cpu == cpu &&
            (variant ? str_equal(build->variant, variant) : build->flags & TORCH_ON_PYPI) &&
            version_compare(build->first, version) <= 0 &&
            version_compare(version, build->last) <= 0)
            return build;
    return NULL;
}

// PyTorch's index also serves copies of PyPI's wheels, such as NVIDIA's and Triton.
bool is_built_for_each_variant(const char *package)
{
    static const char *const names[] = {
        "fbgemm-gpu", "fbgemm-gpu-genai", "mslk",       "torch",    "torch-tensorrt", "torchao",
        "torchaudio", "torchcodec",       "torchcomms", "torchrec", "torchvision",    "xformers",
    };
    EACH_ROW (name, names)
        if (str_equal(*name, package))
            return true;
    return false;
}
