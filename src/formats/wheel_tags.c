// Sources: the PyPA's specification of compatibility tags, PEP 600, PEP 656 and PEP 803.
#include "formats/wheel_tags.h"

#include <string.h>

#include "base/text.h"
#include "tables/requirements.h"

static bool matches(const char *glob, const char *text)
{
    return safe_fnmatch(glob, text, FNM_EXTMATCH) == 0;
}

const char *wheel_name_tag(const char *file_name)
{
    if (!matches("*-*-*-*-*.whl", file_name))
        return NULL;
    const char *tag = file_name + strlen(file_name);
    for (int dashes = 0; dashes < 3; dashes += *tag == '-')
        tag--;
    return tag + 1;
}

static bool python_fits(Arena *arena, const char *python, const char *abi,
                        const PythonPlatform *platform)
{
    if (!matches("@(py3*([0-9])|cp3+([0-9]))", python))
        return false;
    bool is_known = platform->python.count > 1, is_generic = str_starts(python, "py");
    unsigned wanted = version_scan(python + strlen("py3"), NULL).part[0];
    unsigned minor = is_known ? platform->python.part[1] : wanted;
    if (str_equal(abi, "none"))
        return is_generic ? wanted <= minor : wanted == minor;
    if (is_generic)
        return false;
    if (matches("abi3?(t)", abi))
        return wanted <= minor && (!is_known || str_ends(abi, "t") == platform->is_free_threaded);
    const char *flags = !is_known                    ? "?([mt])"
                        : platform->is_free_threaded ? "t"
                        : minor < 8                  ? "m"
                                                     : "";
    return wanted == minor && matches(str_format(arena, "cp3%u%s", minor, flags), abi);
}

static bool system_fits(Arena *arena, const char *system, const PythonPlatform *platform)
{
    if (platform->cpu && !str_ends(system, str_format(arena, "_%s", cpu_name(platform->cpu))))
        return false;
    if (str_starts(system, "musllinux_"))
        return platform->libc != LIBC_GLIBC;
    Version glibc = manylinux_glibc(system);
    if (!glibc.count)
        return str_starts(system, "linux_");
    return platform->libc != LIBC_MUSL &&
           (!platform->glibc.count || version_compare(glibc, platform->glibc) <= 0);
}

bool wheel_tag_fits(Arena *arena, const char *tag, const PythonPlatform *platform)
{
    enum { MAX_TAG_BYTES = 255 }; // as it is part of a file's name
    SCRATCH(scratch, arena);
    Strings parts = str_split(scratch, str_lower(scratch, tag), "-");
    if (parts.count != 3 || strlen(tag) > MAX_TAG_BYTES)
        return false;
    Strings pythons = str_split(scratch, parts.items[0], "."),
            abis = str_split(scratch, parts.items[1], "."),
            systems = str_split(scratch, parts.items[2], ".");
    bool has_system = false, is_for_any = strings_contain(&systems, "any");
    EACH (system, &systems)
        has_system |= system_fits(scratch, *system, platform);
    EACH (python, &pythons)
        EACH (abi, &abis)
            if ((has_system || (is_for_any && str_equal(*abi, "none"))) &&
                python_fits(scratch, *python, *abi, platform))
                return true;
    return false;
}

const char *python_platform_text(Arena *arena, const PythonPlatform *platform)
{
    Text text = {.arena = arena};
    text_add(&text, "Python");
    if (platform->python.count)
        text_add(&text, " %s%s", version_text(arena, platform->python),
                 platform->is_free_threaded ? "t" : "");
    text_add(&text, " on %s", platform->cpu ? cpu_name(platform->cpu) : "Linux");
    if (platform->libc)
        text_add(&text, " with %s", platform->libc == LIBC_MUSL ? "musl" : "glibc");
    if (platform->glibc.count)
        text_add(&text, " %s", version_text(arena, platform->glibc));
    return text_string(&text);
}
