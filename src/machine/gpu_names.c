// What people call a GPU: a product, a target or a cloud instance type, perhaps with a count.
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "machine/machine.h"
#include "machine/name_words.h"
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

// A NULL provider stands for any.
static const InstanceRow *find_instance(Arena *arena, const char *provider, const char *type)
{
    InstanceRows rows = instance_rows();
    EACH (row, &rows) {
        bool is_searched = !provider || str_equal(row->provider, provider);
        Strings patterns = str_split(arena, is_searched ? row->patterns : "", " ");
        EACH (pattern, &patterns)
            if (**pattern == *type && safe_fnmatch(*pattern, type, 0) == 0)
                return row;
    }
    return NULL;
}

static const Error *gpu_of_product(Arena *arena, const ProductTable *table, const char *name,
                                   Gpu *gpu)
{
    return gpu_from_product(arena, table, name, gpu) ? NULL
                                                     : product_name_error(arena, table, name);
}

static const Error *gpu_of_instance(Arena *arena, const ProductTable *table, const char *text,
                                    const InstanceRow *row, Gpu *gpu)
{
    if (row->product)
        return gpu_of_product(arena, table, row->product, gpu);
    return error_new(arena, ERROR_USAGE, "'%s' takes one of several GPUs; name the GPU", text);
}

// "aws:p5.48xlarge"
static const Error *gpu_from_cloud(Arena *arena, const ProductTable *table, const char *text,
                                   Gpu *gpu)
{
    char *provider = str_lower(arena, text), *colon = strchr(provider, ':');
    *colon = '\0';
    const char *type = plain_instance_type(arena, colon + 1);
    if (str_equal(provider, "gcp") && str_starts(type, "nvidia-")) // an accelerator's name
        return gpu_of_product(arena, table, type, gpu);
    const InstanceRow *found = find_instance(arena, provider, type);
    if (found)
        return gpu_of_instance(arena, table, text, found, gpu);
    Strings known = {0};
    InstanceRows rows = instance_rows();
    EACH (row, &rows) {
        Strings patterns =
            str_split(arena, str_equal(row->provider, provider) ? row->patterns : "", " ");
        APPEND(arena, &known, &patterns);
    }
    if (!known.count)
        return error_new(arena, ERROR_USAGE, "unknown cloud in '%s'. Candidates: aws, azure, gcp",
                         text);
    return error_new(arena, ERROR_USAGE, "unknown instance type '%s'. Candidates: %s", text,
                     str_join(arena, &known, ", "));
}

// Finds an instance type that is given without its cloud. A family alone is too ambiguous: "a2" is
// also a GPU, and two clouds have a "g4". Only AWS puts a size after a dot.
static const InstanceRow *find_bare_instance(Arena *arena, const char *name)
{
    const char *text = str_lower(arena, name), *type = plain_instance_type(arena, text);
    if (strlen(text) <= 2 || safe_fnmatch("a2-[0-9]*", text, 0) == 0) // "A2-16" is a virtual A2 GPU
        return NULL;
    return find_instance(arena, strchr(text, '.') ? "aws" : NULL, type);
}

bool arch_from_name(Arena *arena, const char *name, Arch *arch)
{
    const char *text = str_lower(arena, name), *end;
    bool has_prefix =
        str_starts(text, "sm") || str_starts(text, "compute") || str_starts(text, "cc");
    if (has_prefix)
        text += strcspn(text, "0123456789");
    Version number = version_scan(text, &end);
    end += *end == 'a' || *end == 'f';
    if (safe_fnmatch("?(+ptx|-real|-virtual)", end, FNM_EXTMATCH) != 0)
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

const Error *gpu_from_name(Arena *arena, const ProductTable *table, const char *typed, Gpu *gpu)
{
    if (strlen(typed) > MAX_NAME_LENGTH)
        return error_new(arena, ERROR_USAGE, "a GPU's name has at most %d bytes", MAX_NAME_LENGTH);
    Arch arch;
    if (arch_from_name(arena, typed, &arch))
        return gpu_from_arch(arena, typed, arch, gpu);
    const char *name = name_without_count(arena, typed);
    if (str_starts(str_lower(arena, name), "gfx"))
        return gpu_from_gfx(arena, name, gpu);
    if (!isdigit((unsigned char)*name) && arch_from_name(arena, name, &arch))
        return gpu_from_arch(arena, name, arch, gpu);
    if (strchr(name, ':'))
        return gpu_from_cloud(arena, table, name, gpu);
    // An instance type with no GPU must not be taken for a product: "t4g.micro" has no T4G.
    if (glob_matches("+([-a-z0-9]).@(nano|micro|small|medium|*large|metal*)", name))
        return gpu_from_cloud(arena, table, str_format(arena, "aws:%s", name), gpu);
    const InstanceRow *instance = find_bare_instance(arena, name);
    return instance ? gpu_of_instance(arena, table, name, instance, gpu)
                    : gpu_of_product(arena, table, name, gpu);
}
