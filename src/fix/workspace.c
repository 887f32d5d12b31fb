#include "fix/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"
#include "base/path.h"
#include "io/interrupt.h"
#include "io/search.h"

// The wait covers a killed run, whose watchdog holds the lock a moment longer.
enum { LOCK_WAIT_MS = 3000, LOCK_POLL_MS = 20 };
enum { MAX_RECORD_BYTES = 64 << 20 };

typedef struct {
    const char *folder, *path, *copy;
    int descriptor;
} HeldLock;

bool is_private_environment(Arena *arena, const char *folder)
{
    return is_file(path_join(arena, folder, "pyvenv.cfg")) ||
           is_folder(path_join(arena, folder, "conda-meta"));
}

static void release_lock(void *resource)
{
    const HeldLock *lock = resource;
    folder_remove(lock->copy);
    unlink(lock->path);
    rmdir(lock->folder); // fails, rightly, if it holds what --undo needs
    close(lock->descriptor);
}

// The last holder deletes the file, so a lock counts only if the path still leads to the locked
// file.
static bool is_held(const HeldLock *lock)
{
    struct stat held, named;
    return flock(lock->descriptor, LOCK_EX | LOCK_NB) == 0 && fstat(lock->descriptor, &held) == 0 &&
           stat(lock->path, &named) == 0 && held.st_ino == named.st_ino;
}

static const Error *take_lock(Arena *arena, const Workspace *workspace)
{
    HeldLock *lock = NEW(arena, HeldLock);
    *lock = (HeldLock){workspace->state, path_join(arena, workspace->state, "lock"),
                       workspace->copy.to};
    for (int waited = 0; waited < LOCK_WAIT_MS; waited += LOCK_POLL_MS) {
        bool has_folder = mkdir(lock->folder, ACCESSPERMS) == 0 || errno == EEXIST;
        lock->descriptor =
            has_folder ? open(lock->path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, DEFFILEMODE)
                       : -1;
        if (lock->descriptor < 0 && errno != ENOENT)
            return error_new(arena, ERROR_UNREADABLE, "cannot write in %s: %s; nothing was changed",
                             workspace->prefix, error_from_errno(arena, errno)->message);
        if (lock->descriptor >= 0 && is_held(lock)) {
            arena_defer(arena, release_lock, lock);
            return NULL;
        }
        if (lock->descriptor >= 0)
            close(lock->descriptor);
        TRY(check_interruption(arena));
        poll(NULL, 0, LOCK_POLL_MS);
    }
    return error_new(arena, ERROR_UNREADABLE,
                     "another `gpuvet fix` is at work on %s; try again when it has ended",
                     workspace->prefix);
}

static const Error *check_inside(Arena *arena, const char *prefix, const char *folder)
{
    const char *real = real_path(arena, folder);
    if (!real || path_is_within(prefix, real))
        return NULL;
    return error_new(arena, ERROR_UNSUPPORTED,
                     "%s is a link out of the environment, to %s, so no copy or backup can be made",
                     folder, real);
}

// A large package's folder is sometimes moved to another disk, with a link left in its place.
static const Error *check_recorded_folders(Arena *arena, const char *prefix, const char *record,
                                           Map *checked)
{
    SCRATCH(scratch, arena);
    const char *text = host_read_text(scratch, &(Host){0}, record, MAX_RECORD_BYTES),
               *site = path_folder(scratch, path_folder(scratch, record));
    Strings rows = str_split(scratch, text ? text : "", "\n");
    EACH (row, &rows) {
        const char *file = *row + (**row == '"');
        file = path_join(scratch, site, str_slice(scratch, file, strcspn(file, ",")));
        const char *folder = path_collapse(scratch, path_folder(scratch, file));
        if (!path_below(prefix, folder) || map_get(checked, folder))
            continue;
        map_add(arena, checked, str_copy(arena, folder));
        TRY(check_inside(arena, prefix, folder));
    }
    return NULL;
}

// An installer in the copy would follow a link out of the environment, and change the real files.
static const Error *check_self_contained(Arena *arena, const char *prefix)
{
    static const char *const globs[] = {"@(bin|etc|include|lib|lib64|share|conda-meta)",
                                        "lib?(64)/python*/site-packages"};
    EACH_ROW (glob, globs) {
        Strings folders = host_glob(arena, &(Host){0}, prefix, *glob);
        EACH (folder, &folders)
            TRY(check_inside(arena, prefix, *folder));
    }
    Map checked = {0};
    Strings records =
        host_glob(arena, &(Host){0}, prefix, "lib?(64)/python*/site-packages/*.dist-info/RECORD");
    EACH (record, &records)
        TRY(check_recorded_folders(arena, prefix, *record, &checked));
    return NULL;
}

const Error *workspace_open(Arena *arena, const Host *host, const char *typed, Workspace *workspace)
{
    const char *prefix = real_path(arena, typed);
    if (!prefix || !is_private_environment(arena, prefix))
        return error_new(arena, ERROR_USAGE,
                         "%s is no venv or conda environment, and a system's own Python is never "
                         "changed; make one with `python3 -m venv`",
                         typed);
    TRY(check_self_contained(arena, prefix));
    const char *state = path_join(arena, prefix, STATE_FOLDER);
    *workspace = (Workspace){arena, host, prefix, state, {prefix, path_join(arena, state, "copy")}};
    Strings *spellings = &workspace->copy.spellings;
    PUSH(arena, spellings, prefix);
    const char *const others[] = {typed, host_variable(host, "VIRTUAL_ENV"),
                                  host_variable(host, "CONDA_PREFIX")};
    EACH_ROW (other, others)
        if (*other && **other == '/' && str_equal(real_path(arena, *other), prefix))
            strings_add_new(arena, spellings, path_tidy(arena, *other));
    TRY(take_lock(arena, workspace));
    return remove_tree(arena, workspace->copy.to); // left by a run that was killed
}

const Error *workspace_reset(Arena *arena, Workspace *workspace)
{
    TRY(error_about(arena, "cannot copy the environment",
                    mirror_update(arena, &workspace->copy, "")));
    clock_gettime(CLOCK_REALTIME, &workspace->copy.made);
    return NULL;
}

// Maps a path that reaches the environment from the current folder or through a link, or returns
// NULL. The last part is not followed, since a venv's bin/python is a link out of it.
static const char *mapped_path(Arena *arena, const Workspace *workspace, const char *path)
{
    if (!strchr(path, '/'))
        return NULL;
    if (str_equal(real_path(arena, path), workspace->prefix))
        return workspace->copy.to;
    const char *folder = real_path(arena, path_folder(arena, path));
    const char *rest =
        folder ? path_below(workspace->prefix, path_join(arena, folder, path_name(path))) : NULL;
    return rest ? path_join(arena, workspace->copy.to, rest) : NULL;
}

// Each word of a shell's script and each entry of a search path is mapped by itself.
static const char *mapped_text(Arena *arena, const Workspace *workspace, const char *text)
{
    const char *whole = mapped_path(arena, workspace, text);
    if (whole)
        return whole;
    Text result = {.arena = arena};
    while (*text) {
        size_t length = MAX(strcspn(text, " \t\n:;=\"'(),&|<>"), 1);
        const char *word = str_slice(arena, text, length);
        const char *mapped = *word == '/' ? NULL : mapped_path(arena, workspace, word);
        // A relative path becomes absolute here, and is mapped with the others below.
        text_add(&result, "%s", mapped ? workspace_map_back(arena, workspace, mapped) : word);
        text += length;
    }
    return with_folder_replaced(arena, text_string(&result), &workspace->copy.spellings,
                                workspace->copy.to);
}

Strings workspace_command(Arena *arena, const Workspace *workspace, const Strings *command)
{
    Strings mapped = {0};
    EACH (word, command)
        PUSH(arena, &mapped, mapped_text(arena, workspace, *word));
    return mapped;
}

Strings variables_with(Arena *arena, const Strings *variables, const char *name, const char *value)
{
    Strings changed = {0};
    EACH (setting, variables)
        if (!str_starts(*setting, name) || (*setting)[strlen(name)] != '=')
            PUSH(arena, &changed, *setting);
    if (value)
        PUSH(arena, &changed, str_format(arena, "%s=%s", name, value));
    return changed;
}

Strings workspace_variables(Arena *arena, const Workspace *workspace, const Strings *variables)
{
    const char *copy = workspace->copy.to;
    Host host = {0};
    EACH (setting, variables) {
        int name = (int)strcspn(*setting, "=");
        if ((*setting)[name])
            PUSH(arena, &host.environment,
                 str_format(arena, "%.*s=%s", name, *setting,
                            mapped_text(arena, workspace, *setting + name + 1)));
    }
    const char *path = host_variable(&host, "PATH"), *bin = path_join(arena, copy, "bin");
    Strings folders = str_split(arena, path ? path : "", ":");
    if (!strings_contain(&folders, bin))
        path = str_format(arena, "%s:%s", bin, path ? path : "/usr/local/bin:/usr/bin:/bin");
    bool is_venv = is_file(path_join(arena, workspace->prefix, "pyvenv.cfg"));
    // The last two make `uv run` use the copy as it is.
    const char *const settings[][2] = {{"PATH", path},
                                       {is_venv ? "VIRTUAL_ENV" : "CONDA_PREFIX", copy},
                                       {"UV_PROJECT_ENVIRONMENT", copy},
                                       {"UV_NO_SYNC", "1"}};
    EACH_ROW (setting, settings)
        host.environment = variables_with(arena, &host.environment, (*setting)[0], (*setting)[1]);
    return host.environment;
}

const char *workspace_map_back(Arena *arena, const Workspace *workspace, const char *text)
{
    const char *copy = workspace->copy.to;
    return text ? with_folder_replaced(arena, text, &(Strings){&copy, 1, 1}, workspace->prefix)
                : NULL;
}
