#include "loader/search.h"

#include <ctype.h>
#include <string.h>

#include "base/path.h"

bool is_loader_name(const char *soname)
{
    return str_equal(soname, "ld-linux-x86-64.so.2") || str_equal(soname, "ld-linux-aarch64.so.1");
}

// They are built into the loader: Debian's has a folder for each CPU, and others have lib64.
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
} Hunt;

// A file for another CPU is passed over in silence, and so is one that may not be read.
// A damaged one ends the search.
static bool try_path(Hunt *hunt, const char *path, Via via)
{
    CachedFile *file = file_cache_get(hunt->loader->files, path);
    if (!file)
        return false;
    if (file->is_foreign || (file->binary.cpu && file->binary.cpu != hunt->loader->cpu) ||
        (file->error && file->error->code == ERROR_UNREADABLE)) {
        hunt->found.passed_over = hunt->found.passed_over ? hunt->found.passed_over : file;
        return false;
    }
    hunt->found.file = file;
    hunt->found.place.path = str_copy(hunt->loader->arena, path);
    hunt->found.place.via = via;
    return true;
}

// The loader prefers these, but which the CPU allows is not known, so they only fill a gap.
static bool try_capability_folders(Hunt *hunt, const char *folder, Via via)
{
    const Strings *levels = capability_folders(hunt->loader->index, folder);
    EACH (level, levels)
        if (try_path(hunt, path_join(hunt->scratch, *level, hunt->found.place.name), via))
            return true;
    return false;
}

static bool try_folders(Hunt *hunt, const Strings *folders, Via via, const LoadedFile *owner)
{
    EACH (entry, folders) {
        const char *folder = expand(hunt->scratch, hunt->loader, *entry, owner);
        if (try_path(hunt, path_join(hunt->scratch, folder, hunt->found.place.name), via) ||
            try_capability_folders(hunt, folder, via)) {
            hunt->found.place.folder = str_copy(hunt->loader->arena, *entry);
            hunt->found.place.folder_from = via == VIA_RPATH || via == VIA_RUNPATH ? owner : NULL;
            return true;
        }
    }
    return false;
}

static bool try_own_path(Hunt *hunt, const LoadedFile *owner, Via via)
{
    const Links *links = &cached_file_of(owner->binary)->links;
    Strings folders =
        split_search_path(hunt->scratch, via == VIA_RPATH ? links->rpath : links->runpath, ":");
    return try_folders(hunt, &folders, via, owner);
}

static bool try_rpaths(Hunt *hunt, const LoadedFile *asker, const LoadedFile *program)
{
    if (asker && cached_file_of(asker->binary)->links.runpath)
        return false;
    for (const LoadedFile *owner = asker; owner;
         owner = owner->opened_at_run_time ? NULL : owner->requester)
        if (try_own_path(hunt, owner, VIA_RPATH))
            return true;
    return program && try_own_path(hunt, program, VIA_RPATH);
}

static bool try_library_path(Hunt *hunt, const LoadedFile *program)
{
    Loader *loader = hunt->loader;
    if (loader->split.text != loader->library_path) {
        loader->split.text = loader->library_path;
        loader->split.folders = split_search_path(loader->files->arena, loader->library_path, ":;");
    }
    Strings folders = folders_to_try(loader->index, &loader->split.folders, hunt->found.place.name);
    return try_folders(hunt, &folders, VIA_LIBRARY_PATH, program);
}

static bool try_system(Hunt *hunt, const LoadedFile *asker)
{
    const Loader *loader = hunt->loader;
    bool shuns_system = asker && links_shun_system_folders(&cached_file_of(asker->binary)->links);
    const char *cached = map_get(&loader->cache, hunt->found.place.name);
    EACH (folder, &loader->system_folders)
        if (cached && shuns_system && path_below(*folder, cached))
            cached = NULL;
    return (cached && try_path(hunt, cached, VIA_CACHE)) ||
           (!shuns_system && try_folders(hunt, &loader->system_folders, VIA_SYSTEM_FOLDER, NULL));
}

Found loader_search(Loader *loader, const char *name, const LoadedFile *asker,
                    const LoadedFile *program)
{
    SCRATCH(scratch, loader->arena);
    Hunt hunt = {loader, scratch, {.place.name = name}};
    if (strchr(name, '/')) {
        try_path(&hunt, expand(scratch, loader, name, asker), VIA_PATH);
        return hunt.found;
    }
    if (!try_rpaths(&hunt, asker, program) && !try_library_path(&hunt, program) &&
        !(asker && try_own_path(&hunt, asker, VIA_RUNPATH)))
        try_system(&hunt, asker);
    return hunt.found;
}

Found loader_search_folders(Loader *loader, const char *name, const Strings *folders, Via via)
{
    SCRATCH(scratch, loader->arena);
    Hunt hunt = {loader, scratch, {.place.name = name}};
    Strings likely = folders_to_try(loader->index, folders, name);
    try_folders(&hunt, &likely, via, NULL);
    return hunt.found;
}
