#include "archive/archive.h"

#include <string.h>

#include "archive/cluster_image.h"
#include "archive/gzip.h"
#include "archive/listing.h"
#include "archive/place.h"
#include "archive/readers.h"
#include "base/json.h"
#include "base/path.h"
#include "io/files.h"
#include "io/search.h"

static ArchiveKind wrapping_of(Source file)
{
    static const struct {
        size_t offset;
        Needle magic;
        ArchiveKind kind;
    } rows[] = {
        {0, NEEDLE("\177ELF"), ARCHIVE_KIND_NONE},
        {0, NEEDLE("PK\3\4"), ARCHIVE_KIND_ZIP},
        {0, NEEDLE("PK\5\6"), ARCHIVE_KIND_ZIP},
        {0, NEEDLE("!<arch>\ndebian-binary"), ARCHIVE_KIND_DEB},
        {0, NEEDLE(GZIP_MAGIC), ARCHIVE_KIND_TAR},
        {0, NEEDLE("BZh"), ARCHIVE_KIND_TAR},
        {0, NEEDLE("\3757zXZ"), ARCHIVE_KIND_TAR},
        {0, NEEDLE("\x28\xB5\x2F\xFD"), ARCHIVE_KIND_TAR},
        {257, NEEDLE("ustar"), ARCHIVE_KIND_TAR},
        {0, NEEDLE(SQUASHFS_MAGIC), ARCHIVE_KIND_SQUASHFS},
        {SIF_MAGIC_OFFSET, NEEDLE(SIF_MAGIC), ARCHIVE_KIND_IMAGE},
    };
    char head[32];
    EACH_ROW (row, rows)
        if (source_read(file, row->offset, row->magic.length, head) &&
            memcmp(head, row->magic.bytes, row->magic.length) == 0)
            return row->kind;
    return ARCHIVE_KIND_NONE;
}

bool is_file_system_image(Source file)
{
    ArchiveKind kind = wrapping_of(file);
    return kind == ARCHIVE_KIND_SQUASHFS || kind == ARCHIVE_KIND_IMAGE;
}

static bool is_archive(Source file)
{
    return wrapping_of(file) != ARCHIVE_KIND_NONE;
}

static const Error *unpack_part(Unpacking *unpacking, const Listing *wrapper, const char *glob,
                                Listing *members)
{
    const Listed *part = listed_like(wrapper, glob);
    if (!part)
        return error_new(unpacking->arena, ERROR_DAMAGED, "is cut short: it has no %s", glob);
    return error_about(unpacking->arena, part->name,
                       tar_unpack(unpacking, part->bytes, false, members));
}

// Turns the members into what conda would install: the files outside info/, and a record in
// conda-meta.
static const Error *install_as_conda(Arena *arena, Listing *members)
{
    const Listed *index = listed_like(members, "info/index.json");
    if (!index)
        return error_new(arena, ERROR_DAMAGED, "is damaged: it has no info/index.json");
    json_t *record = NULL;
    TRY(error_about(arena, index->name, record_parse(arena, index->bytes, &record)));
    const char *name = json_text_at(record, "name");
    if (!name)
        return error_new(arena, ERROR_DAMAGED, "%s: names no package", index->name);
    json_t *files = json_array();
    if (json_object_set_new(record, "files", files) != 0)
        arena_out_of_memory(arena);
    Listing installed = {0};
    EACH (item, members) {
        const char *path = path_tidy(arena, item->name);
        if (str_equal(path, "info") || path_below("info", path))
            continue;
        PUSH(arena, &installed, *item);
        if (json_array_append_new(files, json_string(str_utf8(arena, path))) != 0)
            arena_out_of_memory(arena);
    }
    Text text = json_write(arena, record, JSON_COMPACT);
    PUSH(arena, &installed,
         {str_format(arena, "conda-meta/%s.json", path_name(name)), NODE_FILE, NULL,
          source_of_memory(text.chars, text.length)});
    *members = installed;
    return NULL;
}

static const Error *open_zip(Unpacking *unpacking, Source file, Archive *archive)
{
    Listing listing = {0};
    TRY(zip_unpack(unpacking, file, &listing));
    if (listed_like(&listing, "metadata.json") && listed_like(&listing, "pkg-*.tar.zst")) {
        archive->kind = ARCHIVE_KIND_CONDA;
        TRY(unpack_part(unpacking, &listing, "info-*.tar.zst", &archive->members));
        TRY(unpack_part(unpacking, &listing, "pkg-*.tar.zst", &archive->members));
        return install_as_conda(unpacking->arena, &archive->members);
    }
    archive->members = listing;
    if (!listed_like(&listing, "*.dist-info/WHEEL"))
        return NULL;
    archive->kind = ARCHIVE_KIND_WHEEL;
    EACH (item, &archive->members)
        if (item->kind == NODE_LINK) // installers write its target as the text of a file
            *item = (Listed){item->name, NODE_FILE, NULL, item->bytes};
    return NULL;
}

static const Error *open_tar(Unpacking *unpacking, Source file, Cpu cpu, Archive *archive)
{
    Arena *arena = unpacking->arena;
    TRY(tar_unpack(unpacking, file, true, &archive->members));
    if (listed_like(&archive->members, "info/index.json")) {
        archive->kind = ARCHIVE_KIND_CONDA;
        return install_as_conda(arena, &archive->members);
    }
    if (!listed_like(&archive->members, "oci-layout") &&
        !listed_like(&archive->members, "manifest.json"))
        return NULL;
    Tree *tree = tree_create(arena);
    place_all(arena, tree, "/", &archive->members);
    Host store = {.tree = tree};
    if (!is_image_folder(arena, &store, "/"))
        return NULL;
    archive->kind = ARCHIVE_KIND_IMAGE;
    return image_unpack(unpacking, &store, "/", cpu, &archive->image);
}

static const Error *open_deb(Unpacking *unpacking, Source file, Archive *archive)
{
    Listing parts = {0};
    TRY(tar_unpack(unpacking, file, true, &parts));
    return unpack_part(unpacking, &parts, "data.tar*", &archive->members);
}

static const Error *open_squashfs(Unpacking *unpacking, Source file, Archive *archive)
{
    bool is_sif = archive->kind == ARCHIVE_KIND_IMAGE;
    if (is_sif)
        TRY(sif_root(unpacking->arena, file, &file));
    TRY(squashfs_list(unpacking, archive->path, file, &archive->members));
    if (is_sif || is_root_file_system(&archive->members)) {
        archive->kind = ARCHIVE_KIND_IMAGE;
        archive->image = cluster_image_of(unpacking->arena, &archive->members, is_sif);
    }
    return NULL;
}

static const Error *open_sandbox(Unpacking *unpacking, const char *outer, Archive *archive)
{
    TRY(sandbox_list(unpacking, outer, &archive->members));
    archive->kind = ARCHIVE_KIND_IMAGE;
    archive->image = cluster_image_of(unpacking->arena, &archive->members, false);
    return NULL;
}

static const Error *open_file(Unpacking *unpacking, Source file, Cpu cpu, Archive *archive)
{
    archive->kind = wrapping_of(file);
    if (archive->kind == ARCHIVE_KIND_SQUASHFS || archive->kind == ARCHIVE_KIND_IMAGE)
        return open_squashfs(unpacking, file, archive);
    if (archive->kind == ARCHIVE_KIND_ZIP)
        return open_zip(unpacking, file, archive);
    return archive->kind == ARCHIVE_KIND_DEB ? open_deb(unpacking, file, archive)
                                             : open_tar(unpacking, file, cpu, archive);
}

const Error *archive_open(Arena *arena, Arena *owner, const Host *host, const char *path, Cpu cpu,
                          Archive *archive)
{
    *archive = (Archive){.path = path};
    Unpacking unpacking = {arena, host, spool_prepare(owner, host)};
    Source file = {0};
    if (str_equal(path, "-")) {
        TRY(open_standard_input(&unpacking, is_archive, &file));
        return open_file(&unpacking, file, cpu, archive);
    }
    const char *inner = host_inner_path(arena, host, path);
    const char *outer = host->tree ? NULL : host_outer_path(arena, host, inner);
    if (outer && is_image_folder(arena, host, inner)) {
        archive->kind = ARCHIVE_KIND_IMAGE;
        return image_unpack(&unpacking, host, inner, cpu, &archive->image);
    }
    // Within a running container, "/" is the system itself.
    if (outer && !str_equal(outer, "/") && is_sandbox(arena, host, inner))
        return open_sandbox(&unpacking, outer, archive);
    Arena *opened = arena_child(owner);
    if (outer && !source_open(opened, opened, outer, &file) && is_archive(file))
        return open_file(&unpacking, file, cpu, archive);
    arena_destroy(opened); // the next reader will report what is wrong with the file
    return NULL;
}

const Host *archive_mount(Arena *arena, const Host *host, const char *path, const Archive *archive,
                          const char **top)
{
    Tree *tree = archive->image.tree;
    *top = tree ? "/" : path_collapse(arena, host_inner_path(arena, host, path));
    if (!tree) {
        tree = tree_create(arena);
        place_all(arena, tree, *top, &archive->members);
    }
    Host mounted = {.environment = archive->image.environment,
                    .progress = host->progress,
                    .progress_data = host->progress_data,
                    .tree = tree};
    return arena_copy(arena, &mounted, sizeof mounted);
}
