#include "stamp/contents.h"

#include <limits.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "formats/python_records.h"
#include "io/files.h"
#include "world/predict.h"

enum { MAX_TEXT_BYTES = 64 << 20 };

static const Host this_system = {0};

const Error *contents_open(Arena *arena, const Contents *contents, const char *name, Source *file)
{
    return outer_open(arena, arena, contents->host, path_join(arena, contents->folder, name), file);
}

const Error *contents_read(Arena *arena, const Contents *contents, const char *name, char **text)
{
    const char *path = path_join(arena, contents->folder, name);
    *text = NULL;
    if (!outer_is_file(arena, contents->host, path))
        return NULL;
    return error_about(arena, name,
                       outer_read_text(arena, contents->host, path, MAX_TEXT_BYTES, text));
}

bool contents_file_starts(Arena *arena, const Contents *contents, const char *name,
                          const char *start)
{
    SCRATCH(scratch, arena);
    size_t size = strlen(start) + 1;
    Source file;
    return !contents_open(scratch, contents, name, &file) &&
           str_equal(source_peek_text(file, 0, arena_buffer(scratch, size), size), start);
}

// `dist_info` may be NULL.
static const Error *read_surroundings(Arena *arena, const char *dist_info, Contents *contents)
{
    Strings neighbours = host_list(arena, contents->host, contents->folder, "*");
    EACH (neighbour, &neighbours)
        PUSH(arena, &contents->neighbours, path_name(*neighbour));
    if (!dist_info)
        return NULL;
    contents->dist_info = path_name(dist_info);
    char *text;
    TRY(contents_read(arena, contents, path_join(arena, contents->dist_info, "METADATA"), &text));
    Strings names = metadata_values(arena, text ? text : "", "Name");
    Strings versions = metadata_values(arena, text ? text : "", "Version");
    contents->name = names.count ? names.items[0] : NULL;
    contents->version = versions.count ? versions.items[0] : NULL;
    return NULL;
}

static const Error *add_walked_names(Arena *arena, const char *folder, Contents *contents)
{
    Nodes nodes;
    TRY(outer_walk(arena, contents->host, folder, (WalkFilter){".git"}, &nodes));
    EACH (node, &nodes) {
        const char *name = path_below(contents->folder, node->path);
        if (node->error)
            PUSH(arena, &contents->unread,
                 {node->path, name, error_about(arena, node->path, node->error)});
        else if (node->kind == NODE_FILE)
            PUSH(arena, &contents->names, name);
    }
    return NULL;
}

const Error *contents_of_archive(Arena *arena, const Inventory *archive, Contents *contents)
{
    if (archive->archive_info.kind == ARCHIVE_KIND_IMAGE)
        return error_new(arena, ERROR_UNSUPPORTED, "is an image, not one package");
    *contents = (Contents){.host = archive->host, .archive = archive, .folder = archive->top};
    if (archive->archive_info.kind == ARCHIVE_KIND_CONDA) {
        Strings sites = host_glob(arena, archive->host, archive->top, "lib/python*/site-packages");
        if (!sites.count)
            sites = host_glob(arena, archive->host, archive->top, "site-packages");
        contents->folder = sites.count ? sites.items[0] : archive->top;
    }
    Strings inside = host_list(arena, contents->host, contents->folder, "*.dist-info");
    TRY(read_surroundings(arena, inside.count == 1 ? inside.items[0] : NULL, contents));
    return add_walked_names(arena, contents->folder, contents);
}

static bool is_in_site_folder(const char *path)
{
    return path[0] != '/' && !str_starts(path, "../");
}

// Empty if it has no RECORD, as in Debian and conda.
static Strings recorded_names(Arena *arena, const char *dist_info)
{
    char *text =
        host_read_text(arena, &this_system, path_join(arena, dist_info, "RECORD"), MAX_TEXT_BYTES);
    RecordRows rows = {0};
    if (text)
        record_rows(arena, text, is_in_site_folder, &rows);
    Strings names = {0};
    EACH (row, &rows)
        PUSH(arena, &names, row->path);
    return names;
}

// The .dist-info that lists a file in the folder, or else that is named after it. NULL if none is.
static const char *owner_of(Arena *arena, const char *folder)
{
    Strings all = host_list(arena, &this_system, path_folder(arena, folder), "*.dist-info");
    const char *name = path_name(folder), *owner = NULL;
    EACH (dist_info, &all)
        if (str_equal(dist_info_key(arena, path_name(*dist_info)), package_key(arena, name)))
            return *dist_info;
    EACH (dist_info, &all) {
        SCRATCH(scratch, arena);
        Strings names = recorded_names(scratch, *dist_info);
        EACH (recorded, &names) {
            if (!path_below(name, *recorded) || owner == *dist_info)
                continue;
            if (owner)
                return NULL; // a folder that several packages share
            owner = *dist_info;
        }
    }
    return owner;
}

const Error *contents_of_folder(Arena *arena, const char *path, Contents *contents)
{
    char real[PATH_MAX];
    const char *folder = str_copy(arena, realpath(path, real) ? real : path);
    Strings inside = host_list(arena, &this_system, folder, "*.dist-info");
    if (inside.count > 1 || is_file(path_join(arena, folder, "pyvenv.cfg")) ||
        is_folder(path_join(arena, folder, "conda-meta")))
        return error_new(arena, ERROR_USAGE, "holds several packages; name the folder of one");
    const char *dist_info = inside.count                     ? inside.items[0]
                            : str_ends(folder, ".dist-info") ? folder
                                                             : owner_of(arena, folder);
    *contents =
        (Contents){&this_system, .folder = inside.count ? folder : path_folder(arena, folder)};
    TRY(read_surroundings(arena, dist_info, contents));
    if (dist_info)
        contents->names = recorded_names(arena, dist_info);
    if (contents->names.count)
        return NULL;
    if (dist_info == folder) {
        const char *name = path_name(folder);
        folder = path_join(arena, contents->folder, str_slice(arena, name, strcspn(name, "-")));
    }
    return is_folder(folder) ? add_walked_names(arena, folder, contents) : NULL;
}

const char *installed_package(Arena *arena, const Strings *site_folders, const char *name)
{
    EACH (site, site_folders) {
        if (is_folder(path_join(arena, *site, name)))
            return path_join(arena, *site, name);
        Strings all = host_list(arena, &this_system, *site, "*.dist-info");
        EACH (dist_info, &all)
            if (str_equal(dist_info_key(arena, path_name(*dist_info)), package_key(arena, name)))
                return *dist_info;
    }
    return NULL;
}

Strings contents_binary_names(Arena *arena, const Contents *contents)
{
    Strings names = {0};
    EACH (name, &contents->names)
        if (!str_ends(*name, ".py") && !str_ends(*name, ".pyc") && !str_ends(*name, ".h") &&
            (safe_fnmatch("*.@(so|so.+([0-9.])|dll|pyd|cubin|fatbin|ptx|a|hsaco|co|hipfb)", *name,
                          FNM_EXTMATCH) == 0 ||
             contents_file_starts(arena, contents, *name, "\177ELF")))
            PUSH(arena, &names, *name);
    return names;
}

// CMake's probes of the compiler hold code for targets that the project does not build.
static bool is_scaffolding(const Inventory *part, const char *name)
{
    return part->is_folder && strstr(name, "CMakeFiles/");
}

const Error *inventory_add(Arena *arena, const Inventory *part, Inventory *whole)
{
    EACH (file, &part->unread) {
        if (is_scaffolding(part, file->name) || file->is_dangling_link)
            continue;
        const Error *error =
            error_about(arena, part->input, error_about(arena, file->name, file->error));
        if (error->code == ERROR_LIMIT || error->code == ERROR_DAMAGED)
            return error;
        PUSH(arena, &whole->unread, {file->path, file->name, error});
    }
    EACH (binary, &part->binaries)
        if (!is_scaffolding(part, (*binary)->name))
            PUSH(arena, &whole->binaries, *binary);
    EACH (entry, &part->entry_points)
        if (!is_scaffolding(part, entry->request->binary->name))
            PUSH(arena, &whole->entry_points, *entry);
    whole->input = part->input;
    whole->is_folder |= part->is_folder;
    return NULL;
}

const Error *inventory_add_path(Arena *arena, const Host *host, const char *path, Inventory *whole)
{
    Inventory part;
    TRY(inventory_read(arena, host, path, &part));
    return inventory_add(arena, &part, whole);
}

const Error *inventory_add_contents(Arena *arena, const Contents *contents, Inventory *whole)
{
    if (contents->archive)
        return inventory_add(arena, contents->archive, whole);
    APPEND(arena, &whole->unread, &contents->unread);
    Strings names = contents_binary_names(arena, contents);
    EACH (name, &names) {
        const char *path = path_join(arena, contents->folder, *name);
        const Error *error = inventory_add_path(arena, contents->host, path, whole);
        if (error && (error->code == ERROR_DAMAGED || error->code == ERROR_LIMIT))
            return error;
        if (error && error->code != ERROR_NOT_A_BINARY)
            PUSH(arena, &whole->unread, {path, *name, error});
    }
    return NULL;
}

UnreadFiles unread_that_count(Arena *arena, const Inventory *whole)
{
    UnreadFiles files = {0};
    EACH (file, &whole->unread)
        if (file->error->code != ERROR_UNSUPPORTED || !whole->entry_points.count)
            PUSH(arena, &files, *file);
    return files;
}
