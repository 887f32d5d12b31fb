// The compressed blocks of a squashfs image, which are decompressed as they are asked for.
#pragma once

#include "io/source.h"

typedef struct SquashBlocks SquashBlocks;

typedef struct {
    uint64_t position;
    uint32_t stored_size; // 0: all zeros
    bool is_compressed;
} SquashBlock;

// `compressor` is the superblock's number. The blocks can be read as long as `owner` lasts. A
// damaged block ends the whole call, with an error about `name`.
const Error *squash_blocks_open(Arena *arena, Arena *owner, const char *name, Source image,
                                unsigned compressor, uint32_t block_size, SquashBlocks **blocks);
// Reads a whole block, bypassing the cache. `size` comes as the room in `plain`. Returns 0 or an
// errno.
int squash_block_load(SquashBlocks *blocks, SquashBlock block, void *plain, size_t *size);

// Each of `whole` holds a block of the file, and the rest lies at `tail_offset` in `tail`.
typedef struct {
    uint64_t size;
    const SquashBlock *whole;
    size_t whole_count;
    SquashBlock tail;
    uint32_t tail_offset;
} SquashFile;

// Any thread may read it. `file.whole` must last as long as the blocks' owner.
Source squash_file_source(SquashBlocks *blocks, SquashFile file);
