#include "loader/search.h"

#include <ctype.h>
#include <string.h>

#include "base/path.h"

bool is_loader_name(const char *soname)
{
    return str_equal(soname, "ld-linux-x86-64.so.2") || str_equal(soname, "ld-linux-aarch64.so.1");
}

// The loader's built-in folders. Debian has one for each CPU, and other systems have lib64.
static Strings system_folders(Arena *arena, const FileCache *files, Cpu cpu)
{
    const char *multiarch = str_format(arena, "/lib/%s-linux-gnu", cpu_name(cpu));
    const char *in_usr = str_format(arena, "/usr%s", multiarch);
    bool is_debian =
        files_has_folder(arena, files, multiarch) || files_has_folder(arena, files, in_usr);
    return str_split(arena,
                     is_debian ? str_format(arena, "%s:%s:/lib:/usr/lib", multiarch, in_usr)
                               : "/lib64:/usr/lib64",
                     ":");
}

Loader loader_create(FileCache *files, Cpu cpu)
{
    Arena *arena = files->arena;
    Loader loader = {arena,
                     files,
                     cpu,
                     files_variable(files, "LD_LIBRARY_PATH"),
                     files_library_cache(files, cpu),
                     .system_folders = system_folders(arena, files, cpu),
                     .index = NEW(arena, FolderIndex),
                     .symbols = NEW(arena, SymbolIndex)};
    *loader.index = (FolderIndex){.arena = arena, .files = files, .cpu = cpu};
    return loader;
}

Strings split_search_path(Arena *arena, const char *path, const char *separators)
{
    Strings entries = {0};
    for (const char *at = path && *path ? path : NULL; at;) {
        size_t length = strcspn(at, separators);
        PUSH(arena, &entries, length ? str_slice(arena, at, length) : ".");
        at = at[length] ? at + length + 1 : NULL;
    }
    return entries;
}

// The length of "$NAME" or "${NAME}" at the start of `text`, or 0.
static size_t token_length(const char *text, const char *name)
{
    size_t length = strlen(name);
    if (text[1] == '{')
        return str_starts(text + 2, name) && text[2 + length] == '}' ? length + 3 : 0;
    if (!str_starts(text + 1, name))
        return 0;
    return isalnum((unsigned char)text[1 + length]) || text[1 + length] == '_' ? 0 : length + 1;
}

// $ORIGIN is the folder where the owner was found, with links not followed.
static const char *expand(Arena *arena, const Loader *loader, const char *entry,
                          const LoadedFile *owner)
{
    if (!strchr(entry, '$'))
        return entry;
    const char *const tokens[][2] = {
        {"ORIGIN", owner ? path_folder(arena, owner->path) : "."},
        {"LIB", loader->system_folders.items[0] + 1},
        {"PLATFORM", cpu_name(loader->cpu)},
    };
    Text expanded = {.arena = arena};
    while (*entry) {
        size_t length = 0;
        for (size_t i = 0; *entry == '$' && i < COUNT(tokens) && !length; i++)
            if ((length = token_length(entry, tokens[i][0])))
                text_add_bytes(&expanded, tokens[i][1], strlen(tokens[i][1]));
        size_t plain = length ? 0 : 1 + strcspn(entry + 1, "$");
        text_add_bytes(&expanded, entry, plain);
        entry += length + plain;
    }
    return text_string(&expanded);
}

typedef struct {
    Loader *loader;
    Arena *scratch;
    Found found;
} LibrarySearch;

// A file for another CPU is passed over in silence, and so is one that may not be read.
// A damaged one ends the search.
static bool try_path(LibrarySearch *search, const char *path, Via via)
{
    CachedFile *file = file_cache_get(search->loader->files, path);
    if (!file)
        return false;
    if (file->is_foreign || (file->binary.cpu && file->binary.cpu != search->loader->cpu) ||
        (file->error && file->error->code == ERROR_UNREADABLE)) {
        search->found.passed_over = search->found.passed_over ? search->found.passed_over : file;
        return false;
    }
    search->found.file = file;
    search->found.place.path = str_copy(search->loader->arena, path);
    search->found.place.via = via;
    return true;
}

// The loader prefers glibc-hwcaps folders, but the target CPU's level is not known, so they are
// tried last.
static bool try_capability_folders(LibrarySearch *search, const char *folder, Via via)
{
    const Strings *levels = capability_folders(search->loader->index, folder);
    EACH (level, levels)
        if (try_path(search, path_join(search->scratch, *level, search->found.place.name), via))
            return true;
    return false;
}

static bool try_folders(LibrarySearch *search, const Strings *folders, Via via,
                        const LoadedFile *owner)
{
    EACH (entry, folders) {
        const char *folder = expand(search->scratch, search->loader, *entry, owner);
        if (try_path(search, path_join(search->scratch, folder, search->found.place.name), via) ||
            try_capability_folders(search, folder, via)) {
            search->found.place.folder = str_copy(search->loader->arena, *entry);
            search->found.place.folder_from = via == VIA_RPATH || via == VIA_RUNPATH ? owner : NULL;
            return true;
        }
    }
    return false;
}

static bool try_own_path(LibrarySearch *search, const LoadedFile *owner, Via via)
{
    const Links *links = &cached_file_of(owner->binary)->links;
    Strings folders =
        split_search_path(search->scratch, via == VIA_RPATH ? links->rpath : links->runpath, ":");
    return try_folders(search, &folders, via, owner);
}

static bool try_rpaths(LibrarySearch *search, const LoadedFile *asker, const LoadedFile *program)
{
    if (asker && cached_file_of(asker->binary)->links.runpath)
        return false;
    for (const LoadedFile *owner = asker; owner;
         owner = owner->opened_at_run_time ? NULL : owner->requester)
        if (try_own_path(search, owner, VIA_RPATH))
            return true;
    return program && try_own_path(search, program, VIA_RPATH);
}

static bool try_library_path(LibrarySearch *search, const LoadedFile *program)
{
    Loader *loader = search->loader;
    if (loader->split.text != loader->library_path) {
        loader->split.text = loader->library_path;
        loader->split.folders = split_search_path(loader->files->arena, loader->library_path, ":;");
    }
    Strings folders =
        folders_to_try(loader->index, &loader->split.folders, search->found.place.name);
    return try_folders(search, &folders, VIA_LIBRARY_PATH, program);
}

static bool try_system(LibrarySearch *search, const LoadedFile *asker)
{
    const Loader *loader = search->loader;
    bool shuns_system = asker && links_shun_system_folders(&cached_file_of(asker->binary)->links);
    const char *cached = map_get(&loader->cache, search->found.place.name);
    EACH (folder, &loader->system_folders)
        if (cached && shuns_system && path_below(*folder, cached))
            cached = NULL;
    return (cached && try_path(search, cached, VIA_CACHE)) ||
           (!shuns_system && try_folders(search, &loader->system_folders, VIA_SYSTEM_FOLDER, NULL));
}

Found loader_search(Loader *loader, const char *name, const LoadedFile *asker,
                    const LoadedFile *program)
{
    SCRATCH(scratch, loader->arena);
    LibrarySearch search = {loader, scratch, {.place.name = name}};
    if (strchr(name, '/')) {
        try_path(&search, expand(scratch, loader, name, asker), VIA_PATH);
        return search.found;
    }
    if (!try_rpaths(&search, asker, program) && !try_library_path(&search, program) &&
        !(asker && try_own_path(&search, asker, VIA_RUNPATH)))
        try_system(&search, asker);
    return search.found;
}

Found loader_search_folders(Loader *loader, const char *name, const Strings *folders, Via via)
{
    SCRATCH(scratch, loader->arena);
    LibrarySearch search = {loader, scratch, {.place.name = name}};
    Strings likely = folders_to_try(loader->index, folders, name);
    try_folders(&search, &likely, via, NULL);
    return search.found;
}
