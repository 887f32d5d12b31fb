#include "stamp/records.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "formats/formats.h"
#include "formats/python_records.h"
#include "formats/stamp.h"
#include "profiles/profiles.h"
#include "stamp/wheel.h"

static const Error *take_stamp(Arena *arena, const char *json, const char *source,
                               Description *description)
{
    if (!json)
        return NULL;
    *description = (Description){.source = source, .is_stamp = true};
    return stamp_parse(arena, json, &description->build);
}

const Error *describe_file(Arena *arena, const char *path, Description *description)
{
    SCRATCH(scratch, arena);
    Source file;
    const char *json;
    TRY(source_open(arena, scratch, path, &file));
    TRY(stamp_in_binary(arena, file, &json));
    const char *text = json || file.size > 8 * (uint64_t)STAMP_MAX_BYTES
                           ? NULL
                           : source_load(scratch, file, 0, file.size);
    if (text)
        json = text[strspn(text, " \t\r\n")] == '{' ? text : stamp_in_code(scratch, text);
    return take_stamp(arena, json, path, description);
}

const Error *describe_dist_info(Arena *arena, const Contents *contents, Description *description)
{
    if (!contents->dist_info)
        return NULL;
    const char *name = path_join(arena, contents->dist_info, STAMP_FILE);
    char *json;
    TRY(contents_read(arena, contents, name, &json));
    return take_stamp(arena, json, name, description);
}

const Error *describe_notes(Arena *arena, const Contents *contents, Description *description)
{
    Strings names = contents_binary_names(arena, contents);
    EACH (name, &names) {
        SCRATCH(scratch, arena);
        Source file;
        const char *json = NULL;
        if (!contents_open(scratch, contents, *name, &file) &&
            !stamp_in_binary(scratch, file, &json) && json)
            return error_about(arena, *name, take_stamp(arena, json, *name, description));
    }
    return NULL;
}

const Error *describe_wheel(Arena *arena, const char *path, Description *description)
{
    SCRATCH(scratch, arena);
    Wheel wheel;
    if (wheel_open(scratch, path, &wheel))
        return NULL;
    const char *name = path_join(arena, wheel.dist_info, STAMP_FILE);
    char *json;
    TRY(error_copy(arena, wheel_read(scratch, &wheel, name, &json)));
    return take_stamp(arena, json, name, description);
}

// Frameworks' records

// NULL for each of the ways in which they write "nothing".
static const char *value_of(Arena *arena, const char *text, const char *key)
{
    const char *value = key ? python_value(arena, text, key) : NULL;
    return value && safe_fnmatch("?(None|False|[Uu]nknown|0)", value, FNM_EXTMATCH) ? value : NULL;
}

static void read_components(Arena *arena, const char *text, const BuildLayout *layout,
                            Description *description)
{
    const char *keys[COMPONENT_COUNT] = {
        [COMPONENT_CUDA] = layout->cuda_key,
        [COMPONENT_CUDNN] = layout->cudnn_key,
        [COMPONENT_NCCL] = layout->nccl_key,
        [COMPONENT_TENSORRT] = layout->tensorrt_key,
    };
    EACH_COMPONENT (component) {
        const char *value = value_of(arena, text, keys[component]);
        description->is_silent[component] =
            !keys[component] || !python_value(arena, text, keys[component]);
        if (value)
            description->build.components[component] = component_version_parse(component, value);
    }
}

static void read_targets(Arena *arena, const char *text, const BuildLayout *layout,
                         Description *description)
{
    const char *key = layout->targets_key ? strstr(text, layout->targets_key) : NULL;
    const char *list = key ? key + strcspn(key, "=,\n") : "";
    list += strspn(list, "=, \t\r\n");
    Dialect dialect = layout->dialect ? dialect_named(layout->dialect) : DIALECT_ANY;
    description->has_only_archs = dialect == DIALECT_PADDLE;
    Targets targets = {0};
    description->lacks_targets =
        !str_starts(list, "[]") &&
        (*list != '[' ||
         arch_list_parse(arena, str_slice(arena, list, strcspn(list, "]")), dialect, &targets));
    if (!description->lacks_targets)
        description->build.targets = targets;
}

static Version cuda_of_folders(const Contents *contents, const char *glob, const char *record)
{
    const char *named = strstr(record, "_cuda") ? record : NULL;
    EACH (name, &contents->neighbours)
        if (!named && glob && safe_fnmatch(glob, *name, FNM_LEADING_DIR) == 0)
            named = *name;
    return named ? version_scan(strstr(named, "_cuda") + strlen("_cuda"), NULL) : (Version){0};
}

static void read_record(Arena *arena, const Contents *contents, const char *text,
                        const Profile *profile, Description *description)
{
    const BuildLayout *layout = &profile->build;
    Build *build = &description->build;
    const char *version = value_of(arena, text, layout->version_key);
    build->name = contents->name    ? contents->name
                  : profile->module ? profile->module
                                    : profile->name;
    build->version = version ? version : contents->version;
    build->commit = value_of(arena, text, layout->commit_key);
    if (layout->tagged_key && python_value(arena, text, layout->tagged_key))
        build->is_tagged = truth_of(value_of(arena, text, layout->tagged_key));
    read_components(arena, text, layout, description);
    read_targets(arena, text, layout, description);
    if (layout->cuda_folders)
        build->components[COMPONENT_CUDA] =
            cuda_of_folders(contents, layout->cuda_folders, description->source);
    EACH (key, &layout->extra_keys)
        if (value_of(arena, text, *key))
            build_set_extra(arena, build, *key, value_of(arena, text, *key));
}

// The framework that describes its build in the file of that name, or NULL.
static const Profile *profile_of_record(const Profiles *profiles, const char *name)
{
    EACH (file, &profiles->files) {
        const BuildLayout *layout = &file->general.build;
        const char *glob = layout->version_file ? layout->version_file : layout->record;
        if (glob && (layout->version_key || layout->targets_key) &&
            safe_fnmatch(glob, name, FNM_EXTMATCH | FNM_PATHNAME) == 0)
            return &file->general;
    }
    return NULL;
}

static size_t depth_of(const char *name)
{
    size_t depth = 0;
    for (; *name; name++)
        depth += *name == '/';
    return depth;
}

// Takes the shallowest such module, since a deeper one may belong to a bundled package.
static const char *find_module(Arena *arena, const Profiles *profiles, const Contents *contents)
{
    const char *best = NULL;
    EACH (name, &contents->names)
        if (str_ends(*name, ".py") && (!best || depth_of(*name) < depth_of(best)) &&
            (profile_of_record(profiles, *name) ||
             contents_file_starts(arena, contents, *name, "# " STAMP_BANNER)))
            best = *name;
    return best;
}

const Error *describe_modules(Arena *arena, const Contents *contents, Description *description)
{
    const Profiles *profiles = profiles_built_in(arena);
    const char *name = find_module(arena, profiles, contents);
    char *text = NULL;
    if (name)
        TRY(contents_read(arena, contents, name, &text));
    const char *json = text ? stamp_in_code(arena, text) : NULL;
    const Profile *profile = text ? profile_of_record(profiles, name) : NULL;
    if (json) {
        TRY(error_about(arena, name, take_stamp(arena, json, name, description)));
    } else if (profile) {
        *description = (Description){.source = name};
        read_record(arena, contents, text, profile, description);
    }
    description->is_framework_record = profile;
    return NULL;
}
