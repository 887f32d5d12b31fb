#include "archive/squashfs_blocks.h"

#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <lzma.h>
#include <pthread.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "archive/compressed.h"
#include "archive/readers.h"
#include "base/budget.h"

enum { CACHE_BYTES = 32 << 20, MIN_SLOTS = 16, MAX_SLOTS = 256, MAX_XZ_MEMORY = 16 << 20 };

// `size` comes as the room in `plain`. Returns 0 or an errno.
typedef int Decompressor(const void *stored, size_t stored_size, void *plain, size_t *size);

static int decompress_zlib(const void *stored, size_t stored_size, void *plain, size_t *size)
{
    struct inflate_state *state = malloc(sizeof *state); // too large for a caller's thread
    if (!state)
        return ENOMEM;
    isal_inflate_init(state);
    state->next_in = (uint8_t *)stored;
    state->avail_in = (uint32_t)stored_size;
    state->next_out = plain;
    state->avail_out = (uint32_t)*size;
    state->crc_flag = ISAL_ZLIB;
    bool is_whole = isal_inflate_stateless(state) == ISAL_DECOMP_OK;
    *size -= state->avail_out;
    free(state);
    return is_whole ? 0 : EBADMSG;
}

static int decompress_lzo(const void *stored, size_t stored_size, void *plain, size_t *size)
{
    return lzo_decompress(stored, stored_size, plain, size) ? 0 : EBADMSG;
}

static int decompress_xz(const void *stored, size_t stored_size, void *plain, size_t *size)
{
    uint64_t memory = MAX_XZ_MEMORY;
    size_t taken = 0, room = *size;
    *size = 0;
    lzma_ret status =
        lzma_stream_buffer_decode(&memory, 0, NULL, stored, &taken, stored_size, plain, size, room);
    return status == LZMA_OK ? 0 : status == LZMA_MEM_ERROR ? ENOMEM : EBADMSG;
}

static int decompress_lz4(const void *stored, size_t stored_size, void *plain, size_t *size)
{
    int count = LZ4_decompress_safe(stored, plain, (int)stored_size, (int)*size);
    *size = (size_t)MAX(count, 0);
    return count < 0 ? EBADMSG : 0;
}

static int decompress_zstd(const void *stored, size_t stored_size, void *plain, size_t *size)
{
    *size = ZSTD_decompress(plain, *size, stored, stored_size);
    if (!ZSTD_isError(*size))
        return 0;
    return ZSTD_getErrorCode(*size) == ZSTD_error_memory_allocation ? ENOMEM : EBADMSG;
}

typedef struct {
    Decompressor *decompress;
    uint64_t cost; // of a byte, in the budget
} Compressor;

// Indexed by the superblock's number. Linux does not mount number 2, the old lzma.
static const Compressor compressors[] = {
    [1] = {decompress_zlib, 1},
    [3] = {decompress_lzo, 1},
    [4] = {decompress_xz, 1 + XZ_EXTRA_COST},
    [5] = {decompress_lz4, 1},
    [6] = {decompress_zstd, 1},
};

// One slot of the cache. Each block maps to exactly one slot.
typedef struct {
    pthread_mutex_t lock;
    SquashBlock block;
    size_t size;
    uint8_t *plain;
} Slot;

struct SquashBlocks {
    Arena *owner; // other threads only spend its budget, and set its fatal error
    const char *name;
    Source image;
    const Compressor *compressor;
    uint32_t block_size;
    Slot *slots;
    size_t slot_count;
};

const Error *squash_blocks_open(Arena *arena, Arena *owner, const char *name, Source image,
                                unsigned compressor, uint32_t block_size, SquashBlocks **blocks)
{
    if (compressor >= COUNT(compressors) || !compressors[compressor].decompress)
        return error_new(arena, ERROR_UNSUPPORTED,
                         "is a squashfs image whose compressor is not gzip, lzo, xz, lz4 or zstd");
    size_t count = MIN(MIN(CACHE_BYTES / block_size, MAX_SLOTS), image.size / 4096 + MIN_SLOTS);
    Slot *slots = NEW_ARRAY(owner, Slot, count);
    uint8_t *cache = arena_buffer(owner, count * block_size);
    for (size_t i = 0; i < count; i++)
        slots[i] = (Slot){PTHREAD_MUTEX_INITIALIZER, .plain = cache + i * block_size};
    *blocks = NEW(owner, SquashBlocks);
    **blocks = (SquashBlocks){
        owner, str_copy(owner, name), image, &compressors[compressor], block_size, slots, count};
    return NULL;
}

int squash_block_load(SquashBlocks *blocks, SquashBlock block, void *plain, size_t *size)
{
    if (!block.stored_size || block.stored_size > *size ||
        !source_holds(blocks->image, block.position, block.stored_size))
        return EBADMSG;
    if (!budget_spend(blocks->owner, block.stored_size))
        return EFBIG;
    if (!block.is_compressed) {
        *size = block.stored_size;
        return source_read(blocks->image, block.position, *size, plain) ? 0 : EIO;
    }
    void *stored = malloc(block.stored_size);
    if (!stored)
        return ENOMEM;
    int failure = source_read(blocks->image, block.position, block.stored_size, stored)
                      ? blocks->compressor->decompress(stored, block.stored_size, plain, size)
                      : EIO;
    free(stored);
    return failure || budget_spend(blocks->owner, blocks->compressor->cost * *size) ? failure
                                                                                    : EFBIG;
}

static int read_cached(SquashBlocks *blocks, SquashBlock block, size_t offset, size_t size,
                       void *into)
{
    const uint64_t spreader = 0x9E3779B97F4A7C15;
    Slot *slot = &blocks->slots[(block.position * spreader >> 32) % blocks->slot_count];
    int failure = 0;
    pthread_mutex_lock(&slot->lock);
    if (slot->block.position != block.position || slot->block.stored_size != block.stored_size) {
        slot->size = blocks->block_size;
        failure = squash_block_load(blocks, block, slot->plain, &slot->size);
        slot->block = failure ? (SquashBlock){0} : block;
    }
    if (!failure && offset + size > slot->size)
        failure = EBADMSG;
    if (!failure)
        memcpy(into, slot->plain + offset, size);
    pthread_mutex_unlock(&slot->lock);
    return failure;
}

static int read_block(SquashBlocks *blocks, SquashBlock block, size_t offset, size_t size,
                      void *into)
{
    if (!block.stored_size) {
        memset(into, 0, size);
        return 0;
    }
    if (block.is_compressed)
        return read_cached(blocks, block, offset, size, into);
    Source bytes = source_slice(blocks->image, block.position, block.stored_size);
    if (!source_holds(bytes, offset, size))
        return EBADMSG;
    return source_read(bytes, offset, size, into) ? 0 : EIO;
}

typedef struct {
    SquashBlocks *blocks;
    SquashFile file;
} OpenSquashFile;

static int read_file(void *context, uint64_t offset, size_t size, void *into)
{
    SquashBlocks *blocks = ((const OpenSquashFile *)context)->blocks;
    const SquashFile *file = &((const OpenSquashFile *)context)->file;
    int failure = 0;
    for (size_t done = 0, count; done < size && !failure; done += count) {
        uint64_t index = (offset + done) / blocks->block_size;
        size_t within = (offset + done) % blocks->block_size;
        count = MIN(size - done, blocks->block_size - within);
        bool is_whole = index < file->whole_count;
        failure =
            read_block(blocks, is_whole ? file->whole[index] : file->tail,
                       is_whole ? within : within + file->tail_offset, count, (char *)into + done);
    }
    // Make the failure fatal, since some readers would take a failed read for an absent fact.
    if (failure && failure != EFBIG)
        arena_set_fatal_error(blocks->owner, blocks->name,
                              failure == EBADMSG  ? "is damaged: a block of its data is malformed"
                              : failure == ENOMEM ? "out of memory"
                                                  : "a block of its data cannot be read");
    return failure;
}

Source squash_file_source(SquashBlocks *blocks, SquashFile file)
{
    OpenSquashFile *opened =
        arena_copy(blocks->owner, &(OpenSquashFile){blocks, file}, sizeof *opened);
    return source_of_function(blocks->owner, read_file, opened, file.size);
}
