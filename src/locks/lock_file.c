// Reads one file with the reader for its kind.
#include <string.h>

#include "base/json.h"
#include "base/path.h"
#include "base/python_packaging.h"
#include "formats/formats.h"
#include "io/folder.h"
#include "locks/detect.h"
#include "locks/read_lock.h"
#include "locks/readers.h"

const Error *lock_of_toml(Arena *arena, const char *text, Lock *lock)
{
    json_t *table;
    TRY(toml_parse(arena, text, strlen(text), &table));
    lock->table = table;
    lock->is_whole = true;
    lock->requires_python = json_text_at(table, "requires-python");
    const json_t *version = json_object_get(table, "version");
    const char *standard = json_text_at(table, "lock-version");
    const char *poetry = json_string_value(json_at(table, "metadata.lock-version"));
    if (!standard && !poetry && !json_is_integer(version))
        return error_new(arena, ERROR_UNSUPPORTED,
                         "is not a pylock.toml, uv.lock or poetry.lock; export it as a "
                         "requirements file");
    lock->kind = standard ? LOCK_PYLOCK : poetry ? LOCK_POETRY : LOCK_UV;
    json_int_t major = standard || poetry ? version_scan(standard ? standard : poetry, NULL).part[0]
                                          : json_integer_value(version);
    if (major != 1 && !(poetry && major == 2))
        return error_new(arena, ERROR_UNSUPPORTED,
                         "is a lock of version %lld, which needs a later gpuvet", (long long)major);
    return lock->kind == LOCK_PYLOCK ? read_pylock(arena, lock)
           : lock->kind == LOCK_UV   ? read_uv_lock(arena, lock)
                                     : NULL;
}

// Blanks the Markdown fences around a list that was copied from a page. Line numbers stay the same.
static const char *without_fences(Arena *arena, const char *text)
{
    if (!str_starts(text + strspn(text, " \n"), "```"))
        return text;
    Text plain = {.arena = arena};
    for (; *text; text = str_next_line(text))
        text_add(&plain, "%.*s\n", str_starts(text, "```") ? 0 : (int)strcspn(text, "\n"), text);
    return text_string(&plain);
}

// Guesses which packages the user asked for. A list that pins NVIDIA's libraries is a freeze, and
// does not tell. A list of pins only may be part of a freeze, so its Triton is taken to have come
// with torch.
static void mark_direct(Lock *lock)
{
    bool has_range = false, has_library = false;
    EACH (package, &lock->packages) {
        has_range |= !package->version && !package->has_source && !package->is_conda;
        has_library |=
            package->version && glob_matches("nvidia-@(cublas|cuda-runtime)*", package->name);
    }
    EACH (package, &lock->packages)
        package->is_direct =
            !has_library &&
            (has_range || !glob_matches("@(*triton*|nvidia-*|cuda-*)", package->name));
}

static const Error *read_list(Reading *reading, Lock *lock)
{
    Arena *arena = reading->arena;
    const char *identity = file_identity(arena, lock->name);
    reading->open.count = 0;
    PUSH(arena, &reading->open, identity);
    const Error *error =
        lock->kind == LOCK_INSTALLED ? read_pasted_list(reading, lock)
        : lock->kind == LOCK_CONDA_ENVIRONMENT
            ? read_conda_environment(reading, lock)
            : read_requirements_text(reading, lock, (Place){lock->name}, lock->text);
    TRY(error);
    mark_direct(lock);
    error = add_project_requirements(reading, lock, NULL);
    reading->open.count = 0;
    return error;
}

const Error *read_lock_file(Reading *reading, const char *path, const ProjectChoice *choice,
                            Lock *lock)
{
    Arena *arena = reading->arena;
    const char *text, *member = lock->member;
    TRY(read_more_text(reading, path, &text));
    const char *advice = advice_for_file(path, text);
    if (advice)
        return error_new(arena, ERROR_UNSUPPORTED, "%s: %s", path, advice);
    *lock = (Lock){lock_kind_of(arena, path, text),
                   path,
                   has_file_at(arena, path) ? path_folder(arena, path) : ".",
                   text,
                   .choice = *choice,
                   .member = member};
    if (lock->kind != LOCK_INSTALLED)
        lock->text = without_fences(arena, text);
    if (lock->kind != LOCK_PROJECT)
        PUSH(arena, &lock->files, path);
    switch (lock->kind) {
    case LOCK_NONE:
        return error_new(arena, ERROR_UNKNOWN_KIND,
                         "%s: is text, but no list of packages, and no image, package or binary",
                         path);
    case LOCK_PYLOCK:
        TRY(error_about(arena, path, lock_of_toml(arena, lock->text, lock)));
        return lock->kind == LOCK_POETRY ? read_poetry_lock(reading, lock) : NULL;
    case LOCK_PIXI:
        return read_pixi_lock(reading, lock);
    case LOCK_PROJECT:
        reading->given = glob_matches("setup.@(py|cfg)", path_name(path)) ? NULL : lock;
        return add_project_requirements(reading, lock, lock->folder);
    default:
        return read_list(reading, lock);
    }
}
