#include "io/digest.h"

#include <nettle/base64.h>
#include <nettle/sha2.h>

const char *record_hash(Arena *arena, Source file)
{
    enum { BLOCK_SIZE = 128 * 1024 };
    SCRATCH(scratch, arena);
    uint8_t *block = arena_buffer(scratch, BLOCK_SIZE), digest[SHA256_DIGEST_SIZE];
    struct sha256_ctx hash;
    sha256_init(&hash);
    for (; file.size; file = source_from(file, BLOCK_SIZE)) {
        size_t size = MIN(file.size, BLOCK_SIZE);
        if (!source_read(file, 0, size, block))
            return NULL;
        sha256_update(&hash, size, block);
    }
    sha256_digest(&hash, sizeof digest, digest);
    char text[BASE64_ENCODE_RAW_LENGTH(sizeof digest) + BASE64_ENCODE_FINAL_LENGTH];
    struct base64_encode_ctx encoder;
    base64url_encode_init(&encoder);
    size_t length = base64_encode_update(&encoder, text, sizeof digest, digest);
    length += base64_encode_final(&encoder, text + length);
    return str_format(arena, "sha256=%.*s", (int)length - 1, text); // 32 bytes leave one "="
}
