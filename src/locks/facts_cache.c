#include "locks/facts_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "facts/saved.h"
#include "formats/wheel_tags.h"
#include "io/digest.h"
#include "io/interrupt.h"
#include "locks/lock.h"
#include "locks/requirements.h"

#define WORK_PREFIX "work-"
enum { SHA256_DIGITS = 64 };

// Adds one file of the cache folder to the list. A wheel's facts are in SHA256-WHEEL.json. The file
// SHA256-WHEEL.json.KEY says that the index with that key serves the wheel, and holds the wheel's
// requirements.
static void list_file(Arena *arena, FactsCache *cache, const char *path)
{
    const char *name = path_name(path), *end = strstr(name, ".whl.json");
    if (strcspn(name, "-") != SHA256_DIGITS || !end)
        return;
    const char *rest = name + SHA256_DIGITS + 1, *key = end + strlen(".whl.json");
    const char *facts = str_slice(arena, path, (size_t)(key - path));
    // Search backwards: the folder is listed in order, so a key's wheel is nearly always the last
    // one.
    for (size_t i = cache->wheels.count; *key && i--;) {
        if (str_equal(cache->wheels.items[i].wheel.path, facts)) {
            strings_add_new(arena, &cache->wheels.items[i].indexes, key + strlen("."));
            return;
        }
    }
    const char *file_name = str_slice(arena, rest, (size_t)(end - rest) + strlen(".whl"));
    if (!*key && wheel_name_tag(file_name))
        PUSH(arena, &cache->wheels,
             {{file_name, str_slice(arena, name, SHA256_DIGITS), .path = path},
              python_name_normalise(arena, str_slice(arena, rest, strcspn(rest, "-"))),
              wheel_version(arena, file_name)});
}

const char *index_key(Arena *arena, const Host *host, const Lock *lock,
                      const LockedPackage *package)
{
    enum { KEY_DIGITS = 16 };
    static const char *const variables[] = {
        "UV_DEFAULT_INDEX", "UV_INDEX_URL",     "UV_INDEX",      "UV_EXTRA_INDEX_URL",
        "UV_FIND_LINKS",    "UV_TORCH_BACKEND", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL",
    };
    Text places = {.arena = arena};
    const char *url = package->wheel && !package->wheel->sha256 ? package->wheel->url : NULL;
    if (url || package->index) {
        text_add(&places, "%s", url ? url : package->index);
    } else {
        if (lock && lock->indexes.count)
            text_add(&places, "%d %s", lock->skips_pypi, str_join(arena, &lock->indexes, " "));
        if (lock && lock->torch_index)
            text_add(&places, " %s", lock->torch_index);
        EACH_ROW (name, variables)
            if (host_variable(host, *name))
                text_add(&places, " %s=%s", *name, host_variable(host, *name));
    }
    const char *text = without_credentials(arena, text_string(&places));
    return str_slice(arena, hash_digits(arena, "sha256", source_of_memory(text, strlen(text))),
                     KEY_DIGITS);
}

Strings facts_cache_requirements(Arena *arena, const CachedWheel *cached, const char *index)
{
    enum { MAX_BYTES = 1 << 20 };
    const char *text = host_read_text(
        arena, &(Host){0}, str_format(arena, "%s.%s", cached->wheel.path, index), MAX_BYTES);
    return str_split(arena, text ? text : "", "\n");
}

// Each release of gpuvet has its own folder, since a later release may store more facts.
FactsCache facts_cache_open(Arena *arena, const Host *host)
{
    const char *base = host_variable(host, "XDG_CACHE_HOME"), *home = host_variable(host, "HOME");
    if (!base || *base != '/')
        base = home && *home == '/' ? path_join(arena, home, ".cache") : NULL;
    FactsCache cache = {base ? path_join(arena, base, "gpuvet/facts-" GPUVET_VERSION) : NULL};
    Nodes nodes = {0};
    if (cache.folder && !folder_list(arena, cache.folder, &nodes))
        EACH (node, &nodes)
            list_file(arena, &cache, node->path);
    return cache;
}

typedef struct {
    char *path;
    int lock; // held for as long as the folder is in use
} WorkFolder;

static void remove_work_folder(void *resource)
{

    const WorkFolder *folder = resource;
    folder_remove(folder->path);
    if (folder->lock >= 0)
        close(folder->lock);
}

static int lock_folder(const char *path, int how)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor >= 0 && flock(descriptor, LOCK_EX | how) != 0) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

// Returns an errno.
static int make_folders(Arena *arena, const char *path)
{
    if (mkdir(path, 0700) == 0 || errno == EEXIST)
        return 0;
    if (errno != ENOENT || strlen(path) <= 1)
        return errno;
    int failure = make_folders(arena, path_folder(arena, path));
    return failure || mkdir(path, 0700) == 0 || errno == EEXIST ? failure : errno;
}

static const Error *cannot_write(Arena *arena, const FactsCache *cache, int failure)
{
    return error_new(arena, ERROR_UNREADABLE,
                     "cannot write to the cache, %s: %s; set XDG_CACHE_HOME to a folder of yours",
                     cache->folder, error_from_errno(arena, failure)->message);
}

const Error *facts_cache_work_folder(Arena *arena, Arena *owner, const FactsCache *cache,
                                     const char **folder)
{
    if (!cache->folder)
        return error_new(arena, ERROR_USAGE, "--download needs HOME or XDG_CACHE_HOME to be set");
    int failure = make_folders(owner, cache->folder);
    if (failure)
        return cannot_write(arena, cache, failure);
    Nodes nodes = {0};
    folder_list(owner, cache->folder, &nodes);
    hold_interruptions(owner);
    WorkFolder *work = NEW(owner, WorkFolder);
    work->path = str_format(owner, "%s/" WORK_PREFIX "XXXXXX", cache->folder);
    // Lock the whole cache while stale work folders are removed, so that no other run's new folder
    // is taken for stale before that run has locked it.
    int whole = lock_folder(cache->folder, 0);
    EACH (node, &nodes) {
        int lock =
            str_starts(path_name(node->path), WORK_PREFIX) ? lock_folder(node->path, LOCK_NB) : -1;
        if (lock >= 0)
            remove_work_folder(&(WorkFolder){(char *)node->path, lock});
    }
    failure = mkdtemp(work->path) ? 0 : errno;
    work->lock = failure ? -1 : lock_folder(work->path, LOCK_NB);
    if (whole >= 0)
        close(whole);
    if (failure)
        return cannot_write(arena, cache, failure);
    arena_defer(owner, remove_work_folder, work);
    *folder = work->path;
    return NULL;
}

// There is no fsync(): facts that a power cut damages fail to parse, and are fetched again.
static const Error *add_file(Arena *arena, FactsCache *cache, const char *work, const char *path,
                             const char *text)
{
    const char *draft = path_join(arena, work, "draft");
    FILE *file = fopen(draft, "we");
    bool is_written = file && fputs(text, file) >= 0;
    if (!file || fclose(file) != 0 || !is_written || rename(draft, path) != 0)
        return cannot_write(arena, cache, errno);
    list_file(arena, cache, path);
    return NULL;
}

static const char *facts_path(Arena *arena, const FactsCache *cache, const SavedPackage *package)
{
    return str_format(arena, "%s/%s-%s.json", cache->folder, package->sha256, package->file_name);
}

const Error *facts_cache_add(Arena *arena, FactsCache *cache, const char *work,
                             const SavedPackage *package)
{
    SCRATCH(scratch, arena);
    return add_file(arena, cache, work, facts_path(arena, cache, package),
                    facts_text(scratch, package));
}

const Error *facts_cache_add_index(Arena *arena, FactsCache *cache, const char *work,
                                   const SavedPackage *package, const char *index,
                                   const Strings *requirements)
{
    return add_file(arena, cache, work,
                    str_format(arena, "%s.%s", facts_path(arena, cache, package), index),
                    str_join(arena, requirements, "\n"));
}
