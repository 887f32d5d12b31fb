// What kind of install a prefix is, and what its package records say.
#include <string.h>

#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "find/sites.h"
#include "find/steps.h"
#include "tables/components.h"

enum { MAX_VERSION_JSON_BYTES = 1 << 20 };

static void add_record(Arena *arena, Origin *origin, const char *given_name, const char *version)
{
    char *name = str_lower(arena, given_name);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    Record record = {name, .version = version_cut(version_scan(version, NULL), 3)};
    for (char *at = name; !record.cuda.count && (at = strstr(at, "_cu")); at++) {
        const char *end;
        record.cuda = version_scan(at + strlen("_cu"), &end);
        if (record.cuda.count)
            memmove(at, end, strlen(end) + 1);
    }
    if (record.version.count)
        PUSH(arena, &origin->records, record);
}

// NAME-VERSION.dist-info, and NAME-VERSION-BUILD.json. The file's name is all that is read.
static void add_named_records(Finder *finder, Origin *origin, const char *folder,
                              const char *ending)
{
    EACH (file, finder_list(finder, folder)) {
        if (!str_ends(*file, ending))
            continue;
        char *name = str_copy(finder->arena, *file), *dash;
        name[strlen(name) - strlen(ending)] = '\0';
        if (str_equal(ending, ".json") && (dash = strrchr(name, '-')))
            *dash = '\0';
        if ((dash = strrchr(name, '-'))) {
            *dash = '\0';
            add_record(finder->arena, origin, name, dash + 1);
        }
    }
}

// A toolkit's version.json: {"cuda_nvcc": {"version": "12.4.131"}, ...}
static void add_toolkit_records(Finder *finder, Origin *origin, const char *prefix)
{
    SCRATCH(scratch, finder->arena);
    const char *name,
        *text = host_read_text(scratch, finder->host, path_join(scratch, prefix, "version.json"),
                               MAX_VERSION_JSON_BYTES);
    json_t *part, *parts = text ? json_parse(scratch, text, 0, NULL) : NULL;
    json_object_foreach (parts, name, part) {
        const char *version = json_text_at(part, "version");
        if (version)
            add_record(finder->arena, origin, name, version);
    }
}

// NULL unless the prefix is where a wheel puts its files.
static const char *site_packages_of(Finder *finder, const char *prefix)
{
    const char *site = path_folder(finder->arena, prefix);
    if (str_equal(path_name(site), "nvidia"))
        site = path_folder(finder->arena, site);
    else if (!str_starts(path_name(prefix), "tensorrt") &&
             !str_starts(path_name(prefix), "_rocm_sdk"))
        return NULL;
    EACH (name, finder_list(finder, site))
        if (str_ends(*name, ".dist-info"))
            return site;
    return str_ends(site, "-packages") ? site : NULL;
}

static const char *plain_source(Finder *finder, const char *prefix)
{
    if (str_equal(prefix, "/usr") || str_equal(prefix, "/") || path_below("/usr/lib", prefix))
        return str_starts(prefix, "/usr/lib/wsl") ? "wsl" : "system";
    if (finder_expand(finder, prefix, ".spack")->count)
        return "spack";
    if (finder_expand(finder, prefix, "easybuild")->count)
        return "easybuild";
    return finder_expand(finder, prefix,
                         "bin/nvcc version.json version.txt nvvm include/cuda.h .info/version")
                   ->count
               ? "toolkit"
               : "folder";
}

const Origin *origin_of(Finder *finder, const char *prefix)
{
    Arena *arena = finder->arena;
    const char *site = site_packages_of(finder, prefix), *sdk = hpc_sdk_toolkit(finder, prefix);
    const char *home = site ? site : sdk ? sdk : prefix;
    const char *key = str_format(arena, "%d%s", site != NULL, home);
    Origin *origin = map_get(&finder->records, key);
    if (origin)
        return origin;
    origin = NEW(arena, Origin);
    origin->home = home;
    map_put(arena, &finder->records, key, origin);
    if (site) {
        origin->source = "pip";
        add_named_records(finder, origin, site, ".dist-info");
    } else if (finder_expand(finder, prefix, "conda-meta")->count) {
        origin->source = "conda";
        add_named_records(finder, origin, path_join(arena, prefix, "conda-meta"), ".json");
    } else {
        origin->source = sdk ? "hpc-sdk" : plain_source(finder, prefix);
        add_toolkit_records(finder, origin, home);
    }
    return origin;
}

const Record *origin_record(const Origin *origin, Component component, Version major)
{
    const Record *found = NULL;
    EACH (record, &origin->records) {
        if (version_compare_shared(record->version, major) != 0 ||
            safe_fnmatch(component_info(component)->packages, record->name, FNM_EXTMATCH) != 0)
            continue;
        if (found && (version_compare(found->version, record->version) != 0 ||
                      version_compare(found->cuda, record->cuda) != 0))
            return NULL;
        found = record;
    }
    return found;
}
