// Zip files.
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "archive/compressed.h"
#include "archive/libraries.h"
#include "archive/readers.h"
#include "archive/zip_member.h"
#include "base/budget.h"
#include "io/workers.h"

enum { BLOCK_SIZE = 2 << 20, LEAST_BATCH_BYTES = 8 << 20, BATCHES = 16 };

// Members for one job, which share its buffers.
typedef struct {
    VEC(size_t) indexes;
    uint64_t bytes;
    const Error *error;
} Batch;

typedef struct {
    const Unpacking *unpacking;
    Source file;
    const Listing *listing;
    const ZipData *data; // for each member
    VEC(Batch) batches;
    pthread_t caller;
    uint64_t total;
    atomic_uint_fast64_t done;
    atomic_bool failed;
} Inflation;

static void close_member(void *file)
{
    libzip.fclose(file);
}

static const Error *zip_failure(Arena *arena, zip_error_t *error)
{
    switch (libzip.error_code_zip(error)) {
    case ZIP_ER_MEMORY:
        arena_out_of_memory(arena);
#ifdef ZIP_ER_TRUNCATED_ZIP // newer releases of libzip tell this apart
    case ZIP_ER_TRUNCATED_ZIP:
#endif
    case ZIP_ER_NOZIP:
        return error_new(arena, ERROR_DAMAGED, "is cut short: the zip file has no directory");
    case ZIP_ER_CRC:
        return error_new(arena, ERROR_DAMAGED, "is damaged: its checksum is wrong");
    case ZIP_ER_COMPNOTSUPP:
        return error_new(arena, ERROR_UNSUPPORTED, "has a compression that gpuvet does not read");
    default:
        return error_new(arena, ERROR_DAMAGED, "is damaged: %s", libzip.error_strerror(error));
    }
}

static const Error *open_zip(Arena *arena, Arena *owner, Source file, zip_t **zip)
{
    TRY(libzip_load(arena));
    zip_error_t *error = NEW(owner, zip_error_t);
    libzip.error_init(error);
    arena_defer(owner, (void (*)(void *))libzip.error_fini, error);
    *zip = zip_open_source(owner, file, error);
    return *zip ? NULL : zip_failure(arena, error);
}

static NodeKind kind_of(zip_t *zip, const zip_stat_t *status)
{
    zip_uint8_t system = 0;
    zip_uint32_t attributes = 0;
    libzip.file_get_external_attributes(zip, status->index, 0, &system, &attributes);
    if (system == ZIP_OPSYS_UNIX && S_ISLNK(attributes >> 16) && status->size < PATH_MAX)
        return NODE_LINK;
    return str_ends(status->name, "/") ? NODE_FOLDER : NODE_FILE;
}

static const Error *list_members(Unpacking *unpacking, Source file, Listing *listing,
                                 ZipData **data)
{
    Arena *arena = unpacking->arena;
    SCRATCH(scratch, arena);
    zip_t *zip;
    TRY(open_zip(arena, scratch, file, &zip));
    zip_uint64_t count = (zip_uint64_t)libzip.get_num_entries(zip, 0);
    if (count > ARCHIVE_MAX_MEMBERS)
        return too_many_members(arena);
    for (zip_uint64_t i = 0; i < count; i++) {
        zip_stat_t status;
        if (libzip.stat_index(zip, i, ZIP_FL_ENC_RAW, &status) != 0)
            return zip_failure(arena, libzip.get_error(zip));
        TRY(admit_member(unpacking, status.name, status.size));
        if (status.comp_method != ZIP_CM_STORE && status.comp_method != ZIP_CM_DEFLATE &&
            !budget_spend(arena, BZIP2_EXTRA_COST * status.size))
            return budget_error(arena);
        if (status.encryption_method != ZIP_EM_NONE)
            return error_new(arena, ERROR_UNSUPPORTED, "%s: is encrypted", status.name);
        Listed item = {.name = str_copy(arena, status.name), .kind = kind_of(zip, &status)};
        item.bytes.size = status.size;
        PUSH(arena, listing, item);
    }
    *data = NEW_ARRAY(arena, ZipData, count);
    const Error *fault = zip_read_headers(arena, file, count, *data);
    TRY(source_failure(arena, file));
    return fault;
}

// A member that is not compressed is read where it lies.
static const Error *find_room(Unpacking *unpacking, const ZipData *data, Listed *item)
{
    if (data->method != ZIP_METHOD_STORED)
        return spool_reserve(unpacking->arena, &unpacking->spool, item->bytes.size, &item->bytes);
    if (data->bytes.size != item->bytes.size)
        return error_new(unpacking->arena, ERROR_DAMAGED, "%s: is damaged: its two sizes differ",
                         item->name);
    item->bytes = data->bytes;
    return NULL;
}

// The buffers and readers of one job.
typedef struct {
    Arena *owner;
    char *blocks[2];
    MemberReader *reader;
    zip_t *zip;       // opened for the first member of a rare method
    zip_file_t *file; // set while such a member is read
} Tools;

static const Error *start_member(Arena *arena, Arena *owner, const Inflation *inflation,
                                 size_t index, Tools *tools)
{
    tools->file = NULL;
    if (member_reader_takes(&inflation->data[index])) {
        member_reader_start(tools->reader, &inflation->data[index]);
        return NULL;
    }
    if (!tools->zip)
        TRY(open_zip(arena, tools->owner, inflation->file, &tools->zip));
    if (!(tools->file = libzip.fopen_index(tools->zip, index, 0)))
        return zip_failure(arena, libzip.get_error(tools->zip));
    arena_defer(owner, close_member, tools->file);
    return NULL;
}

static const Error *read_block(Arena *arena, const Tools *tools, char *block, size_t *size)
{
    *size = BLOCK_SIZE;
    if (!tools->file)
        return member_reader_read(arena, tools->reader, block, size);
    zip_int64_t count = libzip.fread(tools->file, block, BLOCK_SIZE);
    *size = (size_t)MAX(count, 0);
    return count < 0 ? zip_failure(arena, libzip.file_get_error(tools->file)) : NULL;
}

static const Error *inflate_member(Arena *arena, Inflation *inflation, size_t index, Tools *tools)
{
    SCRATCH(scratch, arena);
    Source room = inflation->listing->items[index].bytes;
    TRY(start_member(arena, scratch, inflation, index, tools));
    LateWrite *write = late_write_create(scratch, &inflation->unpacking->spool);
    uint64_t offset = 0;
    for (int turn = 0;; turn ^= 1) { // one block is written while the other fills
        size_t count = 0;
        TRY(read_block(arena, tools, tools->blocks[turn], &count));
        if (inflation->failed)
            return NULL;
        if (!count)
            break;
        if (inflation->data[index].method != ZIP_METHOD_STORED)
            TRY(late_write_start(arena, write, room, offset, tools->blocks[turn], count));
        offset += count;
        inflation->done += count;
        if (pthread_equal(pthread_self(), inflation->caller))
            report_bytes(inflation->unpacking->host, inflation->done, inflation->total);
    }
    TRY(late_write_wait(arena, write));
    return offset == room.size
               ? NULL
               : error_new(arena, ERROR_DAMAGED, "is damaged: it is shorter than its header says");
}

static const Error *inflate_batch(Arena *arena, Inflation *inflation, const Batch *batch)
{
    SCRATCH(scratch, arena);
    Tools tools = {scratch,
                   {arena_buffer(scratch, BLOCK_SIZE), arena_buffer(scratch, BLOCK_SIZE)},
                   member_reader_create(scratch)};
    EACH (index, &batch->indexes)
        TRY(error_about(arena, inflation->listing->items[*index].name,
                        inflate_member(arena, inflation, *index, &tools)));
    return NULL;
}

static void inflate_job(Arena *arena, void *context, size_t index)
{
    Inflation *inflation = context;
    Batch *batch = &inflation->batches.items[index];
    batch->error = inflation->failed ? NULL : inflate_batch(arena, inflation, batch);
    if (batch->error)
        inflation->failed = true;
}

static int largest_first(const void *left, const void *right)
{
    uint64_t a = ((const Batch *)left)->bytes, b = ((const Batch *)right)->bytes;
    return (a < b) - (a > b);
}

static void make_batches(Arena *arena, Inflation *inflation)
{
    const Listing *listing = inflation->listing;
    EACH (item, listing)
        inflation->total += item->bytes.size;
    uint64_t enough = MAX(inflation->total / BATCHES, LEAST_BATCH_BYTES);
    enough = MAX(enough, 4096 * (uint64_t)listing->count); // a batch may read the whole directory
    Batch *batch = NULL;
    EACH (item, listing) {
        if (!batch || batch->bytes + item->bytes.size > enough) {
            PUSH(arena, &inflation->batches, {.bytes = 0});
            batch = &inflation->batches.items[inflation->batches.count - 1];
        }
        PUSH(arena, &batch->indexes, (size_t)(item - listing->items));
        batch->bytes += item->bytes.size;
    }
    SORT(&inflation->batches, largest_first);
}

const Error *zip_unpack(Unpacking *unpacking, Source file, Listing *listing)
{
    Arena *arena = unpacking->arena;
    ZipData *data = NULL;
    TRY(list_members(unpacking, file, listing, &data));
    for (size_t i = 0; data && i < listing->count; i++)
        TRY(find_room(unpacking, &data[i], &listing->items[i]));
    Inflation inflation = {unpacking, file, listing, data, .caller = pthread_self()};
    make_batches(arena, &inflation);
    run_jobs(arena, NULL, inflate_job, &inflation, inflation.batches.count);
    report_bytes(unpacking->host, inflation.total, inflation.total);
    EACH (batch, &inflation.batches)
        TRY(batch->error);
    EACH (item, listing) {
        if (item->kind == NODE_LINK)
            item->target = source_load(arena, item->bytes, 0, item->bytes.size);
        TRY(item->target ? check_name(arena, item->target) : NULL);
    }
    return NULL;
}
