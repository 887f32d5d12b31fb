#include "model/build.h"

#include <string.h>

const Component main_components[] = {COMPONENT_CUDA, COMPONENT_CUDNN, COMPONENT_NCCL,
                                     COMPONENT_TENSORRT};

bool is_main_component(Component component)
{
    EACH_ROW (row, main_components)
        if (*row == component)
            return true;
    return false;
}

Truth truth_of(bool value)
{
    return value ? TRUTH_YES : TRUTH_NO;
}

const char *build_extra(const Build *build, const char *key)
{
    EACH (extra, &build->extra)
        if (str_equal(extra->key, key))
            return extra->value;
    return NULL;
}

bool is_rocm_build(const Build *build)
{
    const char *value = build_extra(build, ROCM_BUILD_KEY);
    return value && strcasecmp(value, "true") == 0;
}

void build_set_extra(Arena *arena, Build *build, const char *key, const char *value)
{
    size_t place = build->extra.count;
    while (place && strcmp(build->extra.items[place - 1].key, key) >= 0)
        place--;
    if (place == build->extra.count || !str_equal(build->extra.items[place].key, key)) {
        PUSH(arena, &build->extra, {0});
        memmove(build->extra.items + place + 1, build->extra.items + place,
                (build->extra.count - 1 - place) * sizeof(Extra));
    }
    build->extra.items[place] = (Extra){key, value};
}

VersionParts version_parts(const char *version)
{
    VersionParts parts = {.suffix = ""};
    if (!version)
        return parts;
    size_t epoch = strspn(version, "0123456789");
    version += version[epoch] == '!' ? epoch + 1 : version[0] == 'v';
    parts.numbers = version_scan(version, &parts.suffix);
    if (parts.numbers.count > 3)
        parts.suffix = strchr(strchr(strchr(version, '.') + 1, '.') + 1, '.');
    return parts;
}

Version component_version_parse(Component component, const char *text)
{
    Version version = version_parse(text);
    uint32_t packed = version.part[0], scale = packed >= 10000 ? 10000 : 1000;
    if (packed == 0)
        return (Version){0};
    if (version.count != 1 || packed < 1000)
        return version;
    if (component == COMPONENT_CUDA || component == COMPONENT_CUDART)
        return version_of_packed_cuda(packed);
    return (Version)V3(packed / scale, packed % scale / 100, packed % 100);
}

Strings target_names(Arena *arena, const Targets *targets)
{
    Strings names = {0};
    EACH (target, targets)
        PUSH(arena, &names, target_name(arena, *target));
    return names;
}

bool target_parse(const char *text, Target *target)
{
    const char *end = target_scan_gfx(text, target);
    if (end || (!str_starts(text, "sm_") && !str_starts(text, "compute_")))
        return end && !*end;
    *target = (Target){.kind = text[0] == 's' ? CODE_CUBIN : CODE_PTX};
    const char *rest = target_scan_arch(strchr(text, '_') + 1, target);
    return rest && !*rest;
}
