// Version 4.0, as Linux's Documentation/filesystems/squashfs.rst and squashfs-tools-ng's
// doc/format.adoc describe it. libsquashfuse serves one thread, and its builds link GPL code.
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "archive/readers.h"
#include "archive/squashfs_blocks.h"
#include "base/budget.h"

enum { TABLE_BLOCK_SIZE = 8192, MIN_BLOCK_LOG = 12, MAX_BLOCK_LOG = 20, MAX_RUN = 256 };
enum { TABLE_IS_PLAIN = 1 << 15, DATA_IS_PLAIN = 1 << 24, NO_FRAGMENT = UINT32_MAX };
enum { INODE_FOLDER = 1, INODE_FILE, INODE_LINK, EXTENDED = 7 }; // an extended type is 7 more

typedef struct {
    char magic[4];
    uint32_t inodes, time, block_size, fragments;
    uint16_t compressor, block_log, flags, ids, major, minor;
    uint64_t root, size, id_table, attribute_table, inode_table, folder_table, fragment_table;
} Superblock;

// Reads on through the small blocks in which the tables are stored.
typedef struct {
    uint64_t position, next; // of the block that is loaded, and of the one after it
    size_t size, offset;
    uint8_t plain[TABLE_BLOCK_SIZE];
} Cursor;

typedef struct {
    Unpacking *unpacking;
    Arena *scratch;
    Source image;
    Superblock super;
    SquashBlocks *blocks;
    Cursor inodes, folders, fragments;
    int failure;     // an errno; once it is set, every read gives zeros
    Map first_names; // of the files that have hard links, by their inode's place
    Listing *listing;
} Reader;

static void seek(Reader *reader, Cursor *cursor, uint64_t position, size_t offset)
{
    uint16_t header = 0;
    if (!reader->failure && (position != cursor->position || !cursor->size)) {
        source_read(reader->image, position, sizeof header, &header);
        SquashBlock block = {position + sizeof header, header & (TABLE_IS_PLAIN - 1),
                             !(header & TABLE_IS_PLAIN)};
        cursor->position = position;
        cursor->next = block.position + block.stored_size;
        cursor->size = TABLE_BLOCK_SIZE;
        reader->failure = squash_block_load(reader->blocks, block, cursor->plain, &cursor->size);
    }
    if (!reader->failure && (offset > cursor->size || !cursor->size))
        reader->failure = EBADMSG;
    cursor->offset = offset;
}

static void take(Reader *reader, Cursor *cursor, void *into, size_t size)
{
    memset(into, 0, size);
    for (size_t done = 0; done < size && !reader->failure;) {
        size_t count = MIN(size - done, cursor->size - cursor->offset);
        memcpy((char *)into + done, cursor->plain + cursor->offset, count);
        cursor->offset += count;
        done += count;
        if (done < size)
            seek(reader, cursor, cursor->next, 0);
    }
}

static uint64_t take_number(Reader *reader, Cursor *cursor, size_t size)
{
    uint64_t number = 0;
    take(reader, cursor, &number, size);
    return number;
}

static void require(Reader *reader, bool holds)
{
    if (!holds && !reader->failure)
        reader->failure = EBADMSG;
}

static const Error *failure_of(const Reader *reader)
{
    Arena *arena = reader->unpacking->arena;
    if (reader->failure == ENOMEM)
        arena_out_of_memory(arena);
    TRY(budget_error(arena));
    TRY(source_failure(arena, reader->image));
    return reader->failure
               ? error_new(arena, ERROR_DAMAGED, "is damaged: its squashfs tables are malformed")
               : NULL;
}

static SquashBlock data_block(uint64_t position, uint64_t word)
{
    return (SquashBlock){position, word & (DATA_IS_PLAIN - 1), !(word & DATA_IS_PLAIN)};
}

// A fragment is a block that holds the ends of several files.
static SquashBlock fragment_at(Reader *reader, uint64_t index)
{
    enum { ENTRY_SIZE = 16, PER_BLOCK = TABLE_BLOCK_SIZE / ENTRY_SIZE };
    Source places = source_from(reader->image, reader->super.fragment_table);
    uint64_t place = 0;
    require(reader,
            index < reader->super.fragments &&
                source_read(places, index / PER_BLOCK * sizeof place, sizeof place, &place));
    seek(reader, &reader->fragments, place, index % PER_BLOCK * ENTRY_SIZE);
    uint64_t position = take_number(reader, &reader->fragments, 8);
    return data_block(position, take_number(reader, &reader->fragments, 4));
}

typedef struct {
    uint64_t start, size, unused;
    uint32_t links, fragment, fragment_offset, attributes;
} FileInode;

static FileInode take_file_inode(Reader *reader, bool is_extended)
{
    FileInode inode;
    uint32_t basic[4];
    if (is_extended) {
        take(reader, &reader->inodes, &inode, sizeof inode);
        return inode;
    }
    take(reader, &reader->inodes, basic, sizeof basic);
    return (FileInode){basic[0], basic[3], .links = 1, basic[1], basic[2]};
}

// The size of each of its blocks follows the inode.
static Source take_contents(Reader *reader, FileInode inode)
{
    uint32_t block_size = reader->super.block_size;
    bool has_tail = inode.fragment != NO_FRAGMENT;
    size_t count = (inode.size + (has_tail ? 0 : block_size - 1)) / block_size;
    SquashBlock *whole = NEW_ARRAY(reader->unpacking->spool.owner, SquashBlock, count);
    for (size_t i = 0; i < count && !reader->failure; i++) {
        whole[i] = data_block(inode.start, take_number(reader, &reader->inodes, 4));
        inode.start += whole[i].stored_size;
        require(reader, whole[i].stored_size <= block_size);
    }
    SquashBlock tail = has_tail ? fragment_at(reader, inode.fragment) : (SquashBlock){0};
    require(reader, !has_tail || (tail.stored_size && tail.stored_size <= block_size &&
                                  inode.fragment_offset + inode.size % block_size <= block_size));
    return squash_file_source(reader->blocks,
                              (SquashFile){inode.size, whole, count, tail, inode.fragment_offset});
}

static const Error *add_file(Reader *reader, const char *path, uint64_t place, bool is_extended)
{
    FileInode inode = take_file_inode(reader, is_extended);
    const char *key =
        inode.links > 1 ? str_format(reader->scratch, "%llx", (unsigned long long)place) : NULL;
    Listed item = {path, NODE_FILE, key ? map_get(&reader->first_names, key) : NULL};
    TRY(admit_member(reader->unpacking, path, item.target ? 0 : inode.size));
    if (!item.target)
        item.bytes = take_contents(reader, inode);
    if (key && !item.target)
        map_put(reader->scratch, &reader->first_names, key, path);
    PUSH(reader->unpacking->arena, reader->listing, item);
    return NULL;
}

static const Error *add_link(Reader *reader, const char *path)
{
    Arena *arena = reader->unpacking->arena;
    uint32_t links_and_length[2];
    take(reader, &reader->inodes, links_and_length, sizeof links_and_length);
    size_t length = MIN(links_and_length[1], PATH_MAX); // a name of that length is refused later
    char *target = NEW_ARRAY(arena, char, length + 1);
    take(reader, &reader->inodes, target, length);
    require(reader, strlen(target) == length);
    PUSH(arena, reader->listing, {path, NODE_LINK, target});
    return check_name(arena, target);
}

typedef struct {
    const char *path;
    uint64_t place; // of its inode: the block's, shifted by 16 bits, and the offset in it
} FolderEntry;

typedef VEC(FolderEntry) Entries;

// Entries come in runs, whose inodes share a block.
static void take_entries(Reader *reader, Arena *scratch, const char *folder, int64_t size,
                         Entries *entries)
{
    while (size > 0 && !reader->failure) {
        uint32_t run[3]; // the count less one, the inodes' block, and a base for their numbers
        take(reader, &reader->folders, run, sizeof run);
        size -= (int64_t)sizeof run;
        require(reader, run[0] < MAX_RUN);
        for (size_t i = 0; i <= run[0] && !reader->failure; i++) {
            uint16_t
                entry[4]; // the inode's offset, number and type, and the name's length less one
            char name[NAME_MAX + 2] = "";
            take(reader, &reader->folders, entry, sizeof entry);
            size_t length = MIN(entry[3], NAME_MAX) + 1U;
            take(reader, &reader->folders, name, length);
            size -= (int64_t)(sizeof entry + length);
            require(reader, strcspn(name, "/") == entry[3] + 1U && !str_equal(name, ".") &&
                                !str_equal(name, "..") && size >= 0 &&
                                budget_spend(scratch, BUDGET_ITEM / 8 + strlen(folder)));
            PUSH(scratch, entries,
                 {str_format(reader->unpacking->arena, "%s%s%s", folder, *folder ? "/" : "", name),
                  (uint64_t)run[1] << 16 | entry[0]});
        }
    }
}

static const Error *add_inode(Reader *reader, FolderEntry entry);

// A folder that contains itself is stopped by the limit on depth.
static const Error *add_folder(Reader *reader, const char *path, bool is_extended)
{
    enum { DOTS_SIZE = 3 }; // counted for "." and "..", which are not stored
    SCRATCH(scratch, reader->scratch);
    uint32_t words[5];
    take(reader, &reader->inodes, words, is_extended ? sizeof words : 3 * sizeof *words);
    uint32_t block = is_extended ? words[2] : words[0];
    uint32_t size = is_extended ? words[1] : words[2] & UINT16_MAX;
    Entries entries = {0};
    if (size > DOTS_SIZE) {
        seek(reader, &reader->folders, reader->super.folder_table + block,
             words[is_extended ? 4 : 2] >> 16);
        take_entries(reader, scratch, path, size - DOTS_SIZE, &entries);
    }
    PUSH(reader->unpacking->arena, reader->listing, {path, NODE_FOLDER});
    EACH (entry, &entries)
        TRY(add_inode(reader, *entry));
    return NULL;
}

static const Error *add_inode(Reader *reader, FolderEntry entry)
{
    uint16_t header[8]; // the type, and then the mode, owner, time and number
    seek(reader, &reader->inodes, reader->super.inode_table + (entry.place >> 16),
         entry.place & UINT16_MAX);
    take(reader, &reader->inodes, header, sizeof header);
    bool is_extended = header[0] > EXTENDED;
    unsigned type = is_extended ? header[0] - (unsigned)EXTENDED : header[0];
    require(reader, type && type <= EXTENDED && (*entry.path || type == INODE_FOLDER));
    TRY(failure_of(reader));
    if (type == INODE_FILE)
        return add_file(reader, entry.path, entry.place, is_extended);
    TRY(admit_member(reader->unpacking, entry.path, 0));
    if (type == INODE_LINK)
        return add_link(reader, entry.path);
    return type == INODE_FOLDER ? add_folder(reader, entry.path, is_extended) : NULL;
}

const Error *squashfs_list(Unpacking *unpacking, const char *name, Source image, Listing *listing)
{
    Arena *arena = unpacking->arena;
    SCRATCH(scratch, arena);
    Reader *reader = NEW(scratch, Reader);
    Superblock *super = &reader->super;
    bool has_header = source_read(image, 0, sizeof *super, super);
    TRY(source_failure(arena, image));
    if (has_header && memcmp(super->magic, SQUASHFS_MAGIC, sizeof super->magic) != 0)
        return error_new(arena, ERROR_DAMAGED, "is damaged: its file system is not squashfs");
    if (has_header && super->major != 4)
        return error_new(arena, ERROR_UNSUPPORTED, "is squashfs %u, and only 4 is read",
                         super->major);
    if (!has_header || super->size > image.size)
        return error_new(arena, ERROR_DAMAGED, "is cut short");
    if (super->block_log < MIN_BLOCK_LOG || super->block_log > MAX_BLOCK_LOG ||
        super->block_size != 1U << super->block_log)
        return error_new(arena, ERROR_DAMAGED, "is damaged: its size of blocks is not valid");
    reader->unpacking = unpacking;
    reader->scratch = scratch;
    reader->image = source_slice(image, 0, super->size);
    reader->listing = listing;
    TRY(squash_blocks_open(arena, unpacking->spool.owner, name, reader->image, super->compressor,
                           super->block_size, &reader->blocks));
    TRY(add_inode(reader, (FolderEntry){"", super->root}));
    return failure_of(reader);
}
