// The tracer's files and the record, on disk.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/path.h"
#include "io/digest.h"
#include "trace/events.h"
#include "trace/trace.h"

__asm__(".pushsection .rodata\n"
        "tracer_auditor: .incbin \"" GPUVET_AUDITOR "\"\n"
        "tracer_hook: .incbin \"" GPUVET_TRACER "/sitecustomize.py\"\n"
        "tracer_describer: .incbin \"" GPUVET_TRACER "/describe.py\"\n"
        "tracer_end:\n.popsection");
extern __attribute__((visibility("hidden"))) const char tracer_auditor[], tracer_hook[],
    tracer_describer[], tracer_end[];

#define AUDITOR "auditor.so"

enum { MAX_FOLDER = 400, MAX_PART = 2 * PART_SIZE, BLOCK = 4096 };

static const char *const parts[] = {FIRST_PART, OLDER_PART, CURRENT_PART};

static Source between(const char *start, const char *end)
{
    return source_of_memory(start, (uintptr_t)end - (uintptr_t)start);
}

static bool holds(Arena *arena, const char *path, Source wanted)
{
    SCRATCH(scratch, arena);
    Source file;
    if (access(path, R_OK) != 0 || source_open(scratch, scratch, path, &file) ||
        file.size != wanted.size)
        return false;
    const void *bytes = source_load(scratch, file, 0, file.size);
    return bytes && memcmp(bytes, wanted.memory, wanted.size) == 0;
}

// Writes through a draft, since many ranks may do this at once while others have the file mapped.
// Returns an errno.
static int place_file(Arena *arena, const char *folder, const char *name, Source bytes)
{
    const char *path = path_join(arena, folder, name);
    if (holds(arena, path, bytes))
        return 0;
    char *draft = str_format(arena, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return errno;
    errno = ENOSPC; // which a short write does not set
    bool is_written =
        write(file, bytes.memory, bytes.size) == (ssize_t)bytes.size && fchmod(file, 0644) == 0;
    int failure = close(file) == 0 && is_written && rename(draft, path) == 0 ? 0 : errno;
    if (failure)
        unlink(draft);
    return failure;
}

static void make_folders(Arena *arena, const char *folder)
{
    if (mkdir(folder, 0755) != 0 && errno == ENOENT && strlen(folder) > 1) {
        make_folders(arena, path_folder(arena, folder));
        mkdir(folder, 0755);
    }
}

static const Error *install_in(Arena *arena, const char *folder)
{
    if (strpbrk(folder, ":$") || strlen(folder) > MAX_FOLDER)
        return error_new(arena, ERROR_UNSUPPORTED, "cannot be named in LD_AUDIT");
    make_folders(arena, folder);
    struct stat status;
    struct statvfs system;
    if (lstat(folder, &status) != 0 || statvfs(folder, &system) != 0)
        return error_new(arena, ERROR_UNREADABLE, "cannot be made");
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || status.st_mode & 022)
        return error_new(arena, ERROR_UNREADABLE, "can be changed by another user");
    if (system.f_flag & ST_NOEXEC)
        return error_new(arena, ERROR_UNREADABLE, "is mounted with noexec");
    int failure = place_file(arena, folder, AUDITOR, between(tracer_auditor, tracer_hook));
    if (!failure)
        failure = place_file(arena, folder, "describe.py", between(tracer_describer, tracer_end));
    if (!failure)
        failure =
            place_file(arena, folder, "sitecustomize.py", between(tracer_hook, tracer_describer));
    return failure ? error_from_errno(arena, failure) : NULL;
}

static const char *absolute_variable(const Host *host, const char *name)
{
    const char *value = host_variable(host, name);
    return value && *value == '/' ? value : NULL;
}

static const char *temporary_folder(const Host *host)
{
    return absolute_variable(host, "TMPDIR") ? absolute_variable(host, "TMPDIR") : "/tmp";
}

// The user's cache comes first, since the nodes of a cluster share it.
const Error *install_tracer(Arena *arena, const Host *host, const char **folder)
{
    const char *hash = hash_digits(arena, "sha256", between(tracer_auditor, tracer_end));
    const char *cache = absolute_variable(host, "XDG_CACHE_HOME"),
               *home = absolute_variable(host, "HOME");
    cache = cache || !home ? cache : path_join(arena, home, ".cache");
    if (cache) {
        *folder = path_collapse(arena, str_format(arena, "%s/gpuvet/tracer-%.16s", cache, hash));
        if (!install_in(arena, *folder))
            return NULL;
    }
    *folder = path_collapse(arena, str_format(arena, "%s/gpuvet-%u-tracer-%.16s",
                                              temporary_folder(host), geteuid(), hash));
    return error_about(arena, *folder, install_in(arena, *folder));
}

// Retries, since a process that outlives the command may write between the deletion of a part and
// that of the folder.
void delete_record(const char *folder)
{
    enum { MAX_TRIES = 100 };
    int opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0; opened >= 0 && i < MAX_TRIES; i++) {
        EACH_ROW (part, parts)
            unlinkat(opened, *part, 0);
        if (rmdir(folder) == 0 || errno != ENOTEMPTY)
            break;
    }
    if (opened >= 0)
        close(opened);
}

static void delete_with_arena(void *folder)
{
    delete_record(folder);
}

// Tests the record now, since the tracer cannot report that its own writes fail. Returns an errno.
static int try_writing(Arena *arena, const char *folder)
{
    static const char nothing[BLOCK];
    int file = open(path_join(arena, folder, CURRENT_PART),
                    O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600);
    if (file < 0)
        return errno;
    errno = ENOSPC;
    int failure = write(file, nothing, sizeof nothing) == sizeof nothing ? 0 : errno;
    close(file);
    return failure;
}

const Error *create_record(Arena *arena, Arena *owner, const Host *host, const char **folder)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < MAX_PART)
        return error_new(arena, ERROR_LIMIT, "`ulimit -f` leaves no room for the record");
    const char *parent = temporary_folder(host);
    char *path = str_format(owner, "%s/gpuvet-run-XXXXXX", parent);
    errno = ENAMETOOLONG;
    if (strlen(path) > MAX_FOLDER || !mkdtemp(path))
        return error_about(arena, parent, error_from_errno(arena, errno));
    arena_defer(owner, delete_with_arena, path);
    *folder = path;
    int failure = try_writing(arena, path);
    return failure ? error_about(arena, parent, error_from_errno(arena, failure)) : NULL;
}

// Under another `gpuvet run` the entry is there already, and a second would double each event.
static const char *in_front(Arena *arena, const Host *host, const char *name, const char *entry)
{
    const char *rest = host_variable(host, name);
    if (rest && str_starts(rest, entry))
        return str_format(arena, "%s=%s", name, rest);
    return str_format(arena, "%s=%s%s%s", name, entry, rest && *rest ? ":" : "", rest ? rest : "");
}

Strings tracing_variables(Arena *arena, const Host *host, const char *tracer, const char *record)
{
    Strings variables = {0};
    EACH (variable, &host->environment)
        if (!str_starts(*variable, "LD_AUDIT=") && !str_starts(*variable, "PYTHONPATH=") &&
            !str_starts(*variable, RECORD_VARIABLE "="))
            PUSH(arena, &variables, *variable);
    PUSH(arena, &variables, in_front(arena, host, "LD_AUDIT", path_join(arena, tracer, AUDITOR)));
    PUSH(arena, &variables, in_front(arena, host, "PYTHONPATH", tracer));
    PUSH(arena, &variables, str_format(arena, RECORD_VARIABLE "=%s", record));
    return variables;
}

static void add_part(Arena *arena, const char *path, Text *bytes)
{
    SCRATCH(scratch, arena);
    Source file;
    if (!is_file(path) || source_open(scratch, scratch, path, &file))
        return;
    size_t size = MIN(file.size, MAX_PART);
    const char *part = source_load(scratch, file, 0, size);
    text_add_bytes(bytes, part ? part : "", part ? size : 0);
}

void collect_record(Arena *arena, const char *folder, Run *run)
{
    const char *first = path_join(arena, folder, FIRST_PART),
               *older = path_join(arena, folder, OLDER_PART);
    bool has_gap =
        is_file(first) && !str_equal(file_identity(arena, first), file_identity(arena, older));
    Text bytes = {.arena = arena};
    if (has_gap) {
        add_part(arena, first, &bytes);
        PUSH(arena, &run->unseen,
             "the middle of the run, since the record keeps only its start and its end");
    }
    add_part(arena, older, &bytes);
    add_part(arena, path_join(arena, folder, CURRENT_PART), &bytes);
    run->record = record_read(arena, text_string(&bytes), bytes.length);
    int failure = try_writing(arena, folder);
    if (failure)
        PUSH(arena, &run->unseen,
             str_format(arena, "the end of the run, since the record could not be written: %s",
                        error_from_errno(arena, failure)->message));
}
