#include "model/package.h"

#include <string.h>

const char *installer_name(Installer installer)
{
    static const char *const names[] = {[INSTALLER_PIP] = "pip",
                                        [INSTALLER_UV] = "uv",
                                        [INSTALLER_CONDA] = "conda",
                                        [INSTALLER_PIXI] = "pixi"};
    return names[installer];
}

const Profile *package_profile(const Package *package)
{
    static const Profile none;
    return package && package->profile ? package->profile : &none;
}

const ToolRule *optional_compiler_of(const Package *package)
{
    const Profile *profile = package_profile(package);
    EACH (rule, &profile->tools)
        if (rule->compiler && rule->if_present && rule->need == NEED_ESSENTIAL &&
            rule->install.count && !profile->uses_gpu)
            return rule;
    return NULL;
}

const char *package_label(Arena *arena, const Package *package)
{
    const char *label = package->version
                            ? str_format(arena, "%s %s", package->name, package->version)
                            : package->name;
    return package->found_through ? str_format(arena, "%s (from %s)", label, package->found_through)
                                  : label;
}

const char *package_spec(Arena *arena, const Package *package)
{
    bool is_pinned = package->version && package->installer != INSTALLER_PIXI;
    return is_pinned ? str_format(arena, "%s==%s", package->name, package->version) : package->name;
}

const char *package_key(Arena *arena, const char *name_or_requirement)
{
    size_t length = strcspn(name_or_requirement, " \t[(<>=!~;@");
    char *name = str_lower(arena, str_slice(arena, name_or_requirement, length));
    if (!strpbrk(name, "-_."))
        return name;
    Strings words = str_split(arena, name, "-_.");
    return str_join(arena, &words, "-");
}

const char *dist_info_key(Arena *arena, const char *dist_info)
{
    return package_key(arena, str_slice(arena, dist_info, strcspn(dist_info, "-")));
}
