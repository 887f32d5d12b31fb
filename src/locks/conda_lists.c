// conda's environment.yml, and pixi.lock.
#include <string.h>

#include "base/conda_spec.h"
#include "base/json.h"
#include "base/path.h"
#include "base/python_packaging.h"
#include "base/span.h"
#include "formats/formats.h"
#include "locks/lock.h"
#include "locks/readers.h"
#include "tables/python_packages.h"

// ".../pytorch-2.2.2-py3.10_cuda11.8_cudnn8.7.0_0.tar.bz2" becomes "pytorch=2.2.2=py3.10_...".
static const char *spec_of_file(Arena *arena, const char *url)
{
    char *name = str_copy(arena, path_name(str_slice(arena, url, strcspn(url, "#?"))));
    name[strlen(name) - strlen(str_ends(name, ".conda")     ? ".conda"
                               : str_ends(name, ".tar.bz2") ? ".tar.bz2"
                                                            : "")] = '\0';
    for (int i = 0; i < 2; i++) {
        char *dash = strrchr(name, '-');
        if (!dash)
            return "";
        *dash = '=';
    }
    return name;
}

bool parse_conda_package(Arena *arena, const char *text, LockedPackage *package)
{
    CondaSpec spec;
    bool is_file = glob_matches("*.@(conda|tar.bz2)?([#?]*)",
                                str_slice(arena, text, strnlen(text, CONDA_SPEC_MAX_LENGTH)));
    if (!conda_spec_parse(arena, is_file ? spec_of_file(arena, text) : text, &spec))
        return false;
    const char *name = python_name_normalise(arena, spec.name);
    const char *version = spec.version ? spec.version + strspn(spec.version, "=") : "";
    // "=2.1" allows any 2.1.*, so a version is exact only with three numbers or a build string.
    bool is_exact =
        python_version_is_valid(version) && (spec.build || version_scan(version, NULL).count >= 3);
    const char *build = spec.build ? spec.build
                        : str_equal(name, "pytorch-cpu") || str_equal(name, "tensorflow-cpu")
                            ? "cpu*"
                            : NULL;
    *package = (LockedPackage){pypi_name_of_conda(name), is_exact ? version : NULL, spec.version,
                               .is_conda = true, .build = build};
    return *name;
}

const Error *add_conda_package(Reading *reading, Lock *lock, const Place *place,
                               LockedPackage package)
{
    const char *bounds = package.specifiers ? package.specifiers : "";
    Version version = version_scan(bounds + strspn(bounds, "="), NULL);
    if (str_equal(package.name, "python") && version.count > 1 && version.part[0] == 3)
        lock->python = version;
    else if (str_equal(package.name, "python") && *bounds && python_specifiers_are_valid(bounds))
        lock->requires_python = bounds;
    return add_package(reading, lock, place, package);
}

static const Error *read_pip_section(Reading *reading, Lock *lock, const json_t *lines)
{
    const json_t *item;
    EACH_JSON (item, lines) {
        const char *text = json_string_value(item);
        Place place = place_of_text(lock->name, lock->text, text ? text : "pip:");
        if (!text)
            return error_at(reading->arena, &place,
                            error_new(reading->arena, ERROR_DAMAGED,
                                      "has an item under pip that is not a requirement"));
        const char *line = next_requirements_line(reading->arena, &text, &(size_t){0});
        if (*line)
            TRY(read_requirements_line(reading, lock, &place, line));
    }
    return NULL;
}

const Error *read_conda_environment(Reading *reading, Lock *lock)
{
    Arena *arena = reading->arena;
    json_t *document;
    TRY(error_about(arena, lock->name, yaml_parse(arena, lock->text, &document)));
    const json_t *list = json_object_get(document, "dependencies"), *item;
    if (!json_is_array(list))
        return error_new(arena, ERROR_DAMAGED, "%s: has no list named dependencies", lock->name);
    EACH_JSON (item, list) {
        if (json_is_array(json_object_get(item, "pip"))) {
            TRY(read_pip_section(reading, lock, json_object_get(item, "pip")));
            continue;
        }
        if (str_equal(json_text_at(item, "pip"), ""))
            continue;
        // mamba's selectors: "sel(linux): cudatoolkit"
        const char *key = json_object_iter_key(json_object_iter((json_t *)item));
        if (key && glob_matches("sel\\(@(win|osx)\\)", key))
            continue;
        const char *text =
            key && str_starts(key, "sel(") ? json_text_at(item, key) : json_string_value(item);
        Place place = place_of_text(lock->name, lock->text,
                                    text  ? text
                                    : key ? key
                                          : "dependencies");
        LockedPackage package;
        if (!text || !parse_conda_package(arena, text, &package))
            return error_at(arena, &place,
                            error_new(arena, ERROR_DAMAGED, "is not a conda package: %.80s",
                                      without_credentials(arena, text  ? text
                                                                 : key ? key
                                                                       : "a list")));
        TRY(add_conda_package(reading, lock, &place, package));
    }
    return NULL;
}

// From format 6 on, a record is named by its `conda` or `pypi`; before that, by its `url` or
// `path`.
static const char *pixi_location(const json_t *record)
{
    static const char *const keys[] = {"conda", "pypi", "conda_source", "url", "path"};
    EACH_ROW (key, keys)
        if (json_text_at(record, *key))
            return json_text_at(record, *key);
    return NULL;
}

static const Error *read_pixi_package(Arena *arena, const Lock *lock, const Map *records,
                                      const json_t *entry, LockedPackage *package)
{
    const char *location = pixi_location(entry);
    const json_t *record = location ? map_get(records, location) : NULL;
    if (!record)
        return error_new(arena, ERROR_DAMAGED, "names %.200s, and has no record of it",
                         without_credentials(arena, location ? location : "a package"));
    if (json_object_get(entry, "conda") && parse_conda_package(arena, location, package) &&
        package->build) {
        package->depends = json_texts_at(arena, record, "depends");
        return NULL;
    }
    const char *name = json_text_at(record, "name"), *hash = json_text_at(record, "sha256");
    *package = (LockedPackage){name ? python_name_normalise(arena, name) : NULL};
    take_location(arena, lock->folder,
                  location + (str_starts(location, "direct+") ? strlen("direct+") : 0), package);
    package->folder = NULL; // pixi.lock lists its requirements, so its folder is not read
    if (package->wheels.count && hash && strlen(hash) == 64 && !hash[strspn(hash, DIGITS "abcdef")])
        package->wheels.items[0].sha256 = hash;
    return NULL;
}

// Each platform's packages, under a marker for its CPU.
static const Error *read_pixi_environment(Reading *reading, const Lock *lock, const Map *records,
                                          const json_t *environment, Lock *part)
{
    static const char *const platforms[][2] = {{"linux-64", "platform_machine == 'x86_64'"},
                                               {"linux-aarch64", "platform_machine == 'aarch64'"}};
    Place place = {lock->name};
    EACH_ROW (platform, platforms) {
        const json_t *entry,
            *list = json_object_get(json_object_get(environment, "packages"), (*platform)[0]);
        EACH_JSON (entry, list) {
            LockedPackage package = {0};
            TRY(error_at(reading->arena, &place,
                         read_pixi_package(reading->arena, lock, records, entry, &package)));
            package.marker = (*platform)[1];
            TRY(package.is_conda ? add_conda_package(reading, part, &place, package)
                                 : add_package(reading, part, &place, package));
        }
    }
    return NULL;
}

// --group chooses among pixi's environments.
const Error *read_pixi_lock(Reading *reading, Lock *lock)
{
    Arena *arena = reading->arena;
    json_t *document, *environment;
    TRY(error_about(arena, lock->name, yaml_parse(arena, lock->text, &document)));
    const json_t *environments = json_object_get(document, "environments"), *record;
    if (!json_object_size(environments))
        return error_new(arena, ERROR_DAMAGED,
                         "%s: has no environments; `pixi lock` writes it afresh", lock->name);
    if (lock->choice.groups.count > 1)
        return error_new(arena, ERROR_USAGE,
                         "%s: pixi installs one environment at a time; give one --group",
                         lock->name);
    Map records = {0};
    EACH_JSON (record, json_object_get(document, "packages"))
        if (pixi_location(record))
            map_put(arena, &records, pixi_location(record), record);
    const char *name;
    EACH_MEMBER(name, environment, environments)
    {
        Lock part = {0};
        TRY(read_pixi_environment(reading, lock, &records, environment, &part));
        bool is_default = str_equal(name, "default") || json_object_size(environments) == 1;
        if (add_offer(arena, lock, true, name, &part.packages) ||
            (is_default && !lock->choice.groups.count)) {
            lock->packages = part.packages;
            lock->python = part.python;
            PUSH(arena, &lock->default_groups, python_name_normalise(arena, name));
        }
    }
    lock->is_whole = true;
    return NULL;
}
