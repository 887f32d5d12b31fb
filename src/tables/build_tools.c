#include "tables/build_tools.h"

#include <strings.h>

#include "base/text.h"

// Sources: docs/stamping.md.

Dialect dialect_named(const char *name)
{
    static const char *const names[] = {[DIALECT_PYTORCH] = "pytorch",
                                        [DIALECT_CMAKE] = "cmake",
                                        [DIALECT_TENSORFLOW] = "tensorflow",
                                        [DIALECT_PADDLE] = "paddle",
                                        [DIALECT_NVCC] = "nvcc"};
    for (Dialect dialect = DIALECT_PYTORCH; dialect < DIALECT_COUNT; dialect++)
        if (strcasecmp(name, names[dialect]) == 0)
            return dialect;
    return DIALECT_COUNT;
}

const char *generation_list(const char *name, Dialect dialect)
{
    static const struct {
        const char *name, *pytorch, *paddle;
    } generations[] = {
        {"kepler", "3.5+ptx", NULL},
        {"kepler+tesla", "3.7", NULL},
        {"maxwell", "5.0 5.2+ptx", "50"},
        {"maxwell+tegra", "5.3", NULL},
        {"pascal", "6.0 6.1+ptx", "60 61"},
        {"volta", "7.0+ptx", "70"},
        {"volta+tegra", "7.2", NULL},
        {"turing", "7.5+ptx", "75"},
        {"ampere", "8.0 8.6+ptx", "80 86"},
        {"ampere+tegra", "8.7", NULL},
        {"ada", "8.9+ptx", NULL},
        {"hopper", "9.0+ptx", "90"},
        {"blackwell", "10.0 10.3 12.0 12.1+ptx", "100"},
        {"blackwell+tegra", "11.0", NULL},
    };
    EACH_ROW (row, generations)
        if (str_equal(row->name, name))
            return dialect == DIALECT_PADDLE ? row->paddle : row->pytorch;
    return NULL;
}

bool is_open_ended_list(const char *name)
{
    return safe_fnmatch("@(all|all-major|native|auto|common|manual|off)", name, FNM_EXTMATCH) == 0;
}

#define CUDA_CLASSIFIER "Environment :: GPU :: NVIDIA CUDA"

Strings cuda_classifiers(Arena *arena, Version cuda)
{
    // As trove-classifiers lists them. Older releases have some too, but are before our tables.
    static const struct {
        uint32_t major, last_minor;
        bool has_major;
        const char *minors_under; // NULL if it has no minors
    } rows[] = {{8, 0, false, ""}, {9, 2, false, ""},       {10, 2, false, ""},
                {11, 8, true, ""}, {12, 6, true, "12 :: "}, {13, 0, true, NULL}};
    Strings classifiers = {0};
    if (cuda.count)
        PUSH(arena, &classifiers, CUDA_CLASSIFIER);
    EACH_ROW (row, rows) {
        if (row->major != cuda.part[0])
            continue;
        if (row->has_major)
            PUSH(arena, &classifiers, str_format(arena, CUDA_CLASSIFIER " :: %u", row->major));
        if (row->minors_under && cuda.count > 1 && cuda.part[1] <= row->last_minor)
            PUSH(arena, &classifiers,
                 str_format(arena, CUDA_CLASSIFIER " :: %s%u.%u", row->minors_under, row->major,
                            cuda.part[1]));
    }
    return classifiers;
}

bool is_cuda_classifier(const char *classifier)
{
    return str_starts(classifier, CUDA_CLASSIFIER);
}
