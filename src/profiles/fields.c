// Reads a profile's JSON into its record, and refuses whatever schemas/profile.json would.
#include <stddef.h>
#include <string.h>

#include "base/python_packaging.h"
#include "base/text.h"
#include "model/target.h"
#include "profiles/fields.h"

enum { MAX_TEXT_BYTES = GLOB_MAX_LENGTH, MAX_NUMBER = 1 << 20 };

// clang-format off
#define FIELD(Record, member, type, ...) {#member, type, offsetof(Record, member), __VA_ARGS__}
#define OPTIONAL(Record, member, type) FIELD(Record, member, type, false)
#define REQUIRED(Record, member, type) FIELD(Record, member, type, true)
#define PACKAGE(Record, member, type, ...) \
    FIELD(Record, member, type, __VA_ARGS__, .is_package_name = true)
#define NEED(Record) \
    FIELD(Record, need, CHOICE, .choices = "where-it-fits optional feature essential", \
          .usual = NEED_ESSENTIAL)
#define PART(member, list) FIELD(Profile, member, RECORD, .fields = (list))
#define LIST(member, Record, list) \
    FIELD(Profile, member, RECORDS, .fields = (list), .size = sizeof(Record), \
          .record_type = #Record)
// clang-format on

_Static_assert(VENDOR_NVIDIA == 1 && VENDOR_AMD == 2, "the choices of only_for");

static const Field build_fields[] = {
    OPTIONAL(BuildLayout, record, TEXT),
    OPTIONAL(BuildLayout, cuda_key, TEXT),
    OPTIONAL(BuildLayout, cudnn_key, TEXT),
    OPTIONAL(BuildLayout, gpu_keys, TEXTS),
    OPTIONAL(BuildLayout, gpu_files, TEXTS),
    OPTIONAL(BuildLayout, rocm_keys, TEXTS),
    OPTIONAL(BuildLayout, rocm_files, TEXTS),
    OPTIONAL(BuildLayout, cuda_requirement, TEXT),
    OPTIONAL(BuildLayout, version_file, TEXT),
    OPTIONAL(BuildLayout, version_key, TEXT),
    OPTIONAL(BuildLayout, commit_key, TEXT),
    OPTIONAL(BuildLayout, tagged_key, TEXT),
    OPTIONAL(BuildLayout, nccl_key, TEXT),
    OPTIONAL(BuildLayout, tensorrt_key, TEXT),
    OPTIONAL(BuildLayout, targets_key, TEXT),
    FIELD(BuildLayout, dialect, TEXT, .choices = "pytorch cmake tensorflow paddle nvcc"),
    OPTIONAL(BuildLayout, cuda_folders, TEXT),
    OPTIONAL(BuildLayout, extra_keys, TEXTS),
    {0},
};

static const Field step_fields[] = {
    OPTIONAL(ImportStep, file, TEXT),
    OPTIONAL(ImportStep, library, TEXT),
    OPTIONAL(ImportStep, opener, TEXT),
    NEED(ImportStep),
    OPTIONAL(ImportStep, feature, TEXT),
    OPTIONAL(ImportStep, global, FLAG),
    OPTIONAL(ImportStep, if_present, FLAG),
    OPTIONAL(ImportStep, late, FLAG),
    OPTIONAL(ImportStep, lowest, VERSION),
    FIELD(ImportStep, only_for, CHOICE, .choices = "- nvidia amd"),
    {0},
};

static const Field wheel_fields[] = {
    FIELD(WheelLoading, use, CHOICE, true, .choices = "- fallback first"),
    REQUIRED(WheelLoading, file, TEXT),
    REQUIRED(WheelLoading, clue, TEXT),
    OPTIONAL(WheelLoading, helper, TEXT),
    OPTIONAL(WheelLoading, needs_all, FLAG),
    OPTIONAL(WheelLoading, leaves_loaded, TEXT),
    {0},
};

static const Field cudnn_fields[] = {
    REQUIRED(CudnnCheck, library, TEXT),
    OPTIONAL(CudnnCheck, skip_variable, TEXT),
    OPTIONAL(CudnnCheck, header, TEXT),
    OPTIONAL(CudnnCheck, key, TEXT),
    OPTIONAL(CudnnCheck, package, TEXT),
    OPTIONAL(CudnnCheck, requirement, TEXT),
    {0},
};

static const Field enforced_fields[] = {
    PACKAGE(Enforced, package, TEXT, true),
    OPTIONAL(Enforced, versions, SPECIFIERS),
    OPTIONAL(Enforced, same_version, FLAG),
    OPTIONAL(Enforced, same_post_release, FLAG),
    OPTIONAL(Enforced, patches_apart, NUMBER),
    NEED(Enforced),
    OPTIONAL(Enforced, feature, TEXT),
    OPTIONAL(Enforced, symptom, TEXT),
    OPTIONAL(Enforced, skip_variable, TEXT),
    FIELD(Enforced, same_cuda, CHOICE, .choices = "- major minor"),
    {0},
};

static const Field pair_fields[] = {
    PACKAGE(ReleasePair, package, TEXT, true),  OPTIONAL(ReleasePair, versions, SPECIFIERS),
    OPTIONAL(ReleasePair, release, SPECIFIERS), OPTIONAL(ReleasePair, major_less, NUMBER),
    OPTIONAL(ReleasePair, minor_more, NUMBER),  {0},
};

static const Field choice_fields[] = {
    REQUIRED(CudaChoice, framework, TEXT),
    OPTIONAL(CudaChoice, variable, TEXT),
    OPTIONAL(CudaChoice, same_minor, FLAG),
    {0},
};

static const Field tool_fields[] = {
    REQUIRED(ToolRule, name, TEXT),
    OPTIONAL(ToolRule, places, TEXTS),
    NEED(ToolRule),
    OPTIONAL(ToolRule, feature, TEXT),
    OPTIONAL(ToolRule, symptom, TEXT),
    OPTIONAL(ToolRule, fix, TEXT),
    OPTIONAL(ToolRule, if_present, FLAG),
    OPTIONAL(ToolRule, variables_decide, FLAG),
    OPTIONAL(ToolRule, unless_installed, TEXT),
    OPTIONAL(ToolRule, from_arch, NUMBER),
    OPTIONAL(ToolRule, below_arch, NUMBER),
    OPTIONAL(ToolRule, a_from_arch, NUMBER),
    OPTIONAL(ToolRule, caps_target, FLAG),
    OPTIONAL(ToolRule, matches, TEXT),
    OPTIONAL(ToolRule, same_minor_from, NUMBER),
    OPTIONAL(ToolRule, skip_variable, TEXT),
    OPTIONAL(ToolRule, in_releases, SPECIFIERS),
    OPTIONAL(ToolRule, in_toolkit, FLAG),
    OPTIONAL(ToolRule, if_variable, TEXT),
    OPTIONAL(ToolRule, accepts, SPECIFIERS),
    OPTIONAL(ToolRule, links, TEXT),
    OPTIONAL(ToolRule, read_by, TEXT),
    OPTIONAL(ToolRule, needed_from, VERSION),
    OPTIONAL(ToolRule, wheel_has_same_minor, FLAG),
    OPTIONAL(ToolRule, wheel, TEXT),
    OPTIONAL(ToolRule, install, TEXTS),
    OPTIONAL(ToolRule, system_package, TEXT),
    FIELD(ToolRule, compiler, CHOICE, .choices = "- ptxas nvrtc nvjitlink nvvm nvcc"),
    FIELD(ToolRule, writes, CHOICE, .choices = "either cubin ptx"),
    FIELD(ToolRule, belongs_to, CHOICE, .choices = "environment system driver"),
    {0},
};

static const Field failure_fields[] = {
    OPTIONAL(KnownFailure, from_arch, NUMBER),
    OPTIONAL(KnownFailure, below_arch, NUMBER),
    OPTIONAL(KnownFailure, unless_built_for_it, FLAG),
    NEED(KnownFailure),
    REQUIRED(KnownFailure, message, TEXT),
    OPTIONAL(KnownFailure, feature, TEXT),
    OPTIONAL(KnownFailure, symptom, TEXT),
    REQUIRED(KnownFailure, fix, TEXT),
    REQUIRED(KnownFailure, source, TEXT),
    OPTIONAL(KnownFailure, in_releases, SPECIFIERS),
    OPTIONAL(KnownFailure, from_driver, VERSION),
    OPTIONAL(KnownFailure, with_tool, TEXT),
    OPTIONAL(KnownFailure, install, TEXTS),
    OPTIONAL(KnownFailure, newer_mends, FLAG),
    {0},
};

static const Field file_fields[] = {
    REQUIRED(FileRule, files, TEXT),        NEED(FileRule),
    OPTIONAL(FileRule, feature, TEXT),      OPTIONAL(FileRule, from_arch, NUMBER),
    OPTIONAL(FileRule, below_arch, NUMBER), {0},
};

static const Field opening_fields[] = {
    REQUIRED(LateOpening, opener, TEXT),
    REQUIRED(LateOpening, library, TEXT),
    {0},
};

const Field profile_fields[] = {
    OPTIONAL(Profile, name, TEXT),
    PACKAGE(Profile, packages, TEXTS, false),
    OPTIONAL(Profile, sources, TEXTS),
    FIELD(Profile, role, CHOICE, .choices = "- vendor-libraries driver-binding"),
    OPTIONAL(Profile, library_folders, TEXT),
    OPTIONAL(Profile, serves_both_vendors, FLAG),
    OPTIONAL(Profile, uses_gpu, FLAG),
    PACKAGE(Profile, needs, TEXTS, false),
    OPTIONAL(Profile, entries, TEXTS),
    LIST(files, FileRule, file_fields),
    LIST(opens_late, LateOpening, opening_fields),
    LIST(enforces, Enforced, enforced_fields),
    LIST(pairs, ReleasePair, pair_fields),
    PART(cuda_choice, choice_fields),
    LIST(tools, ToolRule, tool_fields),
    LIST(known_failures, KnownFailure, failure_fields),
    OPTIONAL(Profile, floors_skip_variable, TEXT),
    OPTIONAL(Profile, module, TEXT),
    PART(build, build_fields),
    OPTIONAL(Profile, libraries, TEXT),
    OPTIONAL(Profile, gpu_libraries, TEXT),
    OPTIONAL(Profile, symbols, TEXTS),
    OPTIONAL(Profile, release_labels, TEXTS),
    LIST(steps, ImportStep, step_fields),
    PART(wheels, wheel_fields),
    PART(cudnn_check, cudnn_fields),
    OPTIONAL(Profile, cudnn_major, NUMBER),
    OPTIONAL(Profile, gpu_build, TEXT),
    OPTIONAL(Profile, gpu_advice, TEXT),
    OPTIONAL(Profile, computation, TEXTS),
    {"releases", ELSEWHERE},
    {"versions", ELSEWHERE},
    {"$schema", ELSEWHERE},
    {0},
};

static const Error *wrong(Arena *arena, const char *place, const char *expected)
{
    return error_new(arena, ERROR_USAGE, "%s must be %s", place, expected);
}

static const Error *read_choice(Arena *arena, json_t *value, const char *place, const Field *field,
                                int *choice)
{
    Strings choices = str_split(arena, field->choices, " "), offered = {0};
    EACH (name, &choices) {
        if (**name == '-')
            continue;
        PUSH(arena, &offered, *name);
        *choice = (int)(name - choices.items);
        if (str_equal(*name, json_string_value(value)))
            return NULL;
    }
    return wrong(arena, place, str_format(arena, "one of %s", str_join(arena, &offered, ", ")));
}

static bool is_dotted_number(const char *text)
{
    return text[strspn(text, "0123456789.")] == '\0' && *text != '.' && !strstr(text, "..") &&
           !str_ends(text, ".");
}

// Packages are matched by their normalised names, however a profile spells them.
static const char *normalised(Arena *arena, const char *glob)
{
    char *key = str_lower(arena, glob);
    for (char *at = key; (at = strpbrk(at, "_."));)
        *at = '-';
    return key;
}

static const Error *read_text(Arena *arena, json_t *value, const char *place, const Field *field,
                              const char **text)
{
    *text = json_string_value(value);
    if (!json_string_length(value))
        return wrong(arena, place, "a string, and not empty");
    if (json_string_length(value) > MAX_TEXT_BYTES)
        return wrong(arena, place, str_format(arena, "at most %d bytes long", MAX_TEXT_BYTES));
    if (field->type == SPECIFIERS && !python_specifiers_are_valid(*text))
        return wrong(arena, place, "specifiers, such as \">=2.8,<2.10\"");
    if (field->type == VERSION && !is_dotted_number(*text))
        return wrong(arena, place, "a version, such as \"12.1\"");
    if (field->is_package_name)
        *text = normalised(arena, *text);
    return field->choices ? read_choice(arena, value, place, field, &(int){0}) : NULL;
}

static const Error *read_texts(Arena *arena, json_t *list, const char *place, const Field *field,
                               Strings *texts)
{
    if (!json_is_array(list))
        return wrong(arena, place, "a list of strings");
    size_t count = json_array_size(list);
    *texts = (Strings){NEW_ARRAY(arena, const char *, count), count, count};
    for (size_t i = 0; i < count; i++)
        TRY(read_text(arena, json_array_get(list, i), str_format(arena, "%s[%zu]", place, i), field,
                      &texts->items[i]));
    return NULL;
}

// To JSON Schema, 80.0 is a whole number too.
static const Error *read_number(Arena *arena, json_t *value, const char *place, int *number)
{
    double given = json_number_value(value);
    *number = given >= 1 && given <= MAX_NUMBER ? (int)given : 0;
    if (!*number || given > *number)
        return wrong(arena, place, str_format(arena, "a whole number from 1 to %d", MAX_NUMBER));
    return NULL;
}

static const Error *read_record(Arena *arena, json_t *object, const char *place,
                                const Field *fields, char *record);

static const Error *read_records(Arena *arena, json_t *list, const char *place, const Field *field,
                                 void *vector)
{
    if (!json_is_array(list))
        return wrong(arena, place, "a list");
    size_t count = json_array_size(list);
    VEC(char) records = {arena_array(arena, count, field->size), count, count};
    memcpy(vector, &records, sizeof records);
    for (size_t i = 0; i < count; i++) {
        char *record = records.items + i * field->size;
        for (const Field *part = field->fields; part->key; part++)
            if (part->type == CHOICE)
                memcpy(record + part->offset, &part->usual, sizeof part->usual);
        TRY(read_record(arena, json_array_get(list, i), str_format(arena, "%s[%zu]", place, i),
                        field->fields, record));
    }
    return NULL;
}

static const Error *read_field(Arena *arena, json_t *value, const char *place, const Field *field,
                               void *into)
{
    switch (field->type) {
    case TEXT:
    case SPECIFIERS:
    case VERSION:
        return read_text(arena, value, place, field, into);
    case TEXTS:
        return read_texts(arena, value, place, field, into);
    case FLAG:
        *(bool *)into = json_is_true(value);
        return json_is_boolean(value) ? NULL : wrong(arena, place, "true or false");
    case NUMBER:
        return read_number(arena, value, place, into);
    case CHOICE:
        return read_choice(arena, value, place, field, into);
    case RECORD:
        return read_record(arena, value, place, field->fields, into);
    case RECORDS:
        return read_records(arena, value, place, field, into);
    default:
        return NULL;
    }
}

static const Error *read_record(Arena *arena, json_t *object, const char *place,
                                const Field *fields, char *record)
{
    if (!json_is_object(object))
        return wrong(arena, *place ? place : "a profile", "an object");
    const char *key, *dot = *place ? "." : "";
    json_t *value;
    json_object_foreach (object, key, value) {
        const Field *field = fields;
        while (field->key && strcmp(field->key, key) != 0)
            field++;
        const char *inner = str_format(arena, "%s%s%s", place, dot, key);
        if (!field->key)
            return error_new(arena, ERROR_USAGE, "%s is not a key that a profile has", inner);
        TRY(read_field(arena, value, inner, field, record + field->offset));
    }
    for (const Field *field = fields; field->key; field++)
        if (field->is_required && !json_object_get(object, field->key))
            return error_new(arena, ERROR_USAGE, "%s%s%s is missing", place, dot, field->key);
    return NULL;
}

const Error *profile_read_fields(Arena *arena, json_t *object, const char *place, Profile *profile)
{
    TRY(read_record(arena, object, place, profile_fields, (char *)profile));
    EACH (step, &profile->steps)
        if (step->file ? step->library || step->opener : !step->library || !step->opener)
            return error_new(arena, ERROR_USAGE,
                             "%s%ssteps[%td] must have a file, or else a library and an opener",
                             place, *place ? "." : "", step - profile->steps.items);
    if (profile->steps.count && !profile->module)
        return error_new(arena, ERROR_USAGE,
                         "%s%ssteps are only for a framework, and module is missing", place,
                         *place ? "." : "");
    const CudnnCheck *check = &profile->cudnn_check;
    if (!check->header != !check->key || !check->package != !check->requirement)
        return error_new(arena, ERROR_USAGE,
                         "%s%scudnn_check must have a key with a header, and a requirement with a "
                         "package",
                         place, *place ? "." : "");
    return NULL;
}
