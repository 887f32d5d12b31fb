#include "machine/gpu_names.h"

#include <string.h>

#include "base/safe_fnmatch.h"
#include "machine/product_names.h"
#include "tables/amd_archs.h"
#include "tables/archs.h"
#include "tables/products.h"

static const char *plain_instance_type(Arena *arena, const char *type)
{
    char *plain = str_trim(arena, type);
    if (str_starts(plain, "standard_"))
        plain += strlen("standard_");
    if (str_starts(plain, "ml.")) // SageMaker's name for the same machine
        plain += strlen("ml.");
    plain[strcspn(plain, ".")] = '\0';
    return plain;
}

static const Error *gpu_from_instance(Arena *arena, const char *text, Gpu *gpu)
{
    char *provider = str_lower(arena, text), *colon = strchr(provider, ':');
    *colon = '\0';
    const char *type = plain_instance_type(arena, colon + 1);
    if (str_equal(provider, "gcp") && str_starts(type, "nvidia-")) // an accelerator's name
        return gpu_from_product(arena, type, gpu);
    Strings known = {0};
    InstanceRows rows = instance_rows();
    EACH (row, &rows) {
        Strings patterns =
            str_split(arena, str_equal(row->provider, provider) ? row->patterns : "", " ");
        EACH (pattern, &patterns) {
            if (safe_fnmatch(*pattern, type, 0) != 0)
                PUSH(arena, &known, *pattern);
            else if (row->product)
                return gpu_from_product(arena, row->product, gpu);
            else
                return error_new(arena, ERROR_USAGE, "'%s' takes one of several GPUs; name the GPU",
                                 text);
        }
    }
    if (!known.count)
        return error_new(arena, ERROR_USAGE, "unknown cloud in '%s'. Candidates: aws, azure, gcp",
                         text);
    return error_new(arena, ERROR_USAGE, "unknown instance type '%s'. Candidates: %s", text,
                     str_join(arena, &known, ", "));
}

bool arch_from_name(Arena *arena, const char *name, Arch *arch)
{
    const char *text = str_lower(arena, name), *end;
    bool has_prefix = str_starts(text, "sm") || str_starts(text, "compute");
    if (has_prefix)
        text += strcspn(text, "0123456789");
    Version number = version_scan(text, &end);
    end += *end == 'a' || *end == 'f';
    if (*end && !str_equal(end, "+ptx"))
        return false;
    if (number.count == 2 && number.part[0] < 100 && number.part[1] < 10)
        *arch = number.part[0] * 10 + number.part[1];
    else if (number.count == 1 && (has_prefix || number.part[0] < 300)) // 980 is a product
        *arch = number.part[0];
    else
        return false;
    return true;
}

static const Error *gpu_from_arch(Arena *arena, const char *text, Arch arch, Gpu *gpu)
{
    if (arch_info(arch) || arch_may_be_new(arch)) {
        *gpu = (Gpu){.arch = arch};
        return NULL;
    }
    Strings known = {0};
    ArchInfos infos = arch_infos();
    EACH (info, &infos)
        PUSH(arena, &known, str_format(arena, "%u.%u", info->arch / 10, info->arch % 10));
    return error_new(arena, ERROR_USAGE, "unknown compute capability '%s'. Candidates: %s", text,
                     str_join(arena, &known, ", "));
}

static const Error *gpu_from_gfx(Arena *arena, const char *text, Gpu *gpu)
{
    Target target;
    const char *end = target_scan_processor(str_lower(arena, text), &target);
    const AmdArch *arch = amd_arch(target.arch);
    if (end && !*end && arch &&
        ((target.modes.xnack && !arch->has_xnack) || (target.modes.sramecc && !arch->has_sramecc)))
        return error_new(arena, ERROR_USAGE, "'%s' names a mode that %s does not have", text,
                         arch_name(arena, arch->arch));
    if (end && !*end && (arch || amd_arch_may_be_new(target.arch))) {
        *gpu = (Gpu){.arch = target.arch, .modes = target.modes};
        return NULL;
    }
    Strings known = {0};
    ListedArchs listed = listed_archs(arena, VENDOR_AMD);
    EACH (row, &listed)
        PUSH(arena, &known, arch_name(arena, row->arch));
    return error_new(
        arena, ERROR_USAGE,
        "unknown AMD processor '%s'. Name one GPU's, as in gfx90a or gfx90a:xnack+. Candidates: %s",
        text, str_join(arena, &known, ", "));
}

const Error *gpu_from_name(Arena *arena, const char *name, Gpu *gpu)
{
    if (strlen(name) > MAX_NAME_LENGTH)
        return error_new(arena, ERROR_USAGE, "a GPU's name has at most %d bytes", MAX_NAME_LENGTH);
    if (str_starts(str_lower(arena, name), "gfx"))
        return gpu_from_gfx(arena, name, gpu);
    Arch arch;
    if (arch_from_name(arena, name, &arch))
        return gpu_from_arch(arena, name, arch, gpu);
    return strchr(name, ':') ? gpu_from_instance(arena, name, gpu)
                             : gpu_from_product(arena, name, gpu);
}
