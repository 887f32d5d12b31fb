#include "archive/libraries.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>

// The build defines the soname of each library that it found as a shared one. A static one is
// linked in.
#if defined(GPUVET_LIBARCHIVE) || defined(GPUVET_LIBZIP)
typedef struct {
    const char *name;
    void *pointer; // the member that gets its address
} Function;

typedef struct {
    const char *soname;
    const Function *functions; // until one with no name
    bool is_loaded;
} Library;

static bool find_functions(const Library *library)
{
    void *handle = dlopen(library->soname, RTLD_LAZY | RTLD_LOCAL);
    for (const Function *function = library->functions; handle && function->name; function++) {
        void *address = dlsym(handle, function->name);
        if (!address)
            return false;
        memcpy(function->pointer, &address, sizeof address);
    }
    return handle;
}

static const Error *load(Arena *arena, Library *library)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!library->is_loaded)
        library->is_loaded = find_functions(library);
    bool is_loaded = library->is_loaded;
    pthread_mutex_unlock(&lock);
    if (is_loaded)
        return NULL;
    const Error *error = error_new(arena, ERROR_UNREADABLE, "%s", dlerror());
    arena_set_fatal_error(arena, "gpuvet's reader of archives cannot be loaded", error->message);
    return error;
}
#endif

#ifdef GPUVET_LIBARCHIVE
#define LIBARCHIVE_ROW(name) {"archive_" #name, &libarchive.name},
Libarchive libarchive;

const Error *libarchive_load(Arena *arena)
{
    static const Function functions[] = {LIBARCHIVE_FUNCTIONS(LIBARCHIVE_ROW){0}};
    static Library library = {GPUVET_LIBARCHIVE, functions};
    return load(arena, &library);
}
#else
#define LIBARCHIVE_ADDRESS(name) archive_##name,
Libarchive libarchive = {LIBARCHIVE_FUNCTIONS(LIBARCHIVE_ADDRESS)};

const Error *libarchive_load(Arena *arena)
{
    (void)arena;
    return NULL;
}
#endif

#ifdef GPUVET_LIBZIP
#define LIBZIP_ROW(name) {"zip_" #name, &libzip.name},
Libzip libzip;

const Error *libzip_load(Arena *arena)
{
    static const Function functions[] = {LIBZIP_FUNCTIONS(LIBZIP_ROW){0}};
    static Library library = {GPUVET_LIBZIP, functions};
    return load(arena, &library);
}
#else
#define LIBZIP_ADDRESS(name) zip_##name,
Libzip libzip = {LIBZIP_FUNCTIONS(LIBZIP_ADDRESS)};

const Error *libzip_load(Arena *arena)
{
    (void)arena;
    return NULL;
}
#endif

static void free_archive(void *archive)
{
    libarchive.read_free(archive);
}

static void free_entry(void *entry)
{
    libarchive.entry_free(entry);
}

ArchiveReader archive_reader_create(Arena *arena, archive_read_callback *read,
                                    archive_skip_callback *skip, void *context)
{
    struct archive *archive = libarchive.read_new();
    arena_defer(arena, free_archive, archive);
    struct archive_entry *entry = archive ? libarchive.entry_new2(archive) : NULL;
    if (!entry)
        arena_out_of_memory(arena);
    arena_defer(arena, free_entry, entry);
    if (libarchive.read_set_read_callback(archive, read) != ARCHIVE_OK ||
        libarchive.read_set_skip_callback(archive, skip) != ARCHIVE_OK ||
        libarchive.read_set_callback_data(archive, context) != ARCHIVE_OK)
        arena_out_of_memory(arena);
    return (ArchiveReader){archive, entry};
}
