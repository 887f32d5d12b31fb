#include "io/digest.h"

#include <nettle/base16.h>
#include <nettle/base64.h>
#include <nettle/sha2.h>

static bool hash_file(Arena *arena, Source file, uint8_t digest[SHA256_DIGEST_SIZE])
{
    enum { BLOCK_SIZE = 128 * 1024 };
    SCRATCH(scratch, arena);
    uint8_t *block = arena_buffer(scratch, BLOCK_SIZE);
    struct sha256_ctx hash;
    sha256_init(&hash);
    for (; file.size; file = source_from(file, BLOCK_SIZE)) {
        size_t size = MIN(file.size, BLOCK_SIZE);
        if (!source_read(file, 0, size, block))
            return false;
        sha256_update(&hash, size, block);
    }
    sha256_digest(&hash, SHA256_DIGEST_SIZE, digest);
    return true;
}

const char *sha256_digits(Arena *arena, Source file)
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    if (!hash_file(arena, file, digest))
        return NULL;
    char *digits = NEW_ARRAY(arena, char, BASE16_ENCODE_LENGTH(sizeof digest) + 1);
    base16_encode_update(digits, sizeof digest, digest);
    return digits;
}

const char *record_hash(Arena *arena, Source file)
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    if (!hash_file(arena, file, digest))
        return NULL;
    char text[BASE64_ENCODE_RAW_LENGTH(sizeof digest) + BASE64_ENCODE_FINAL_LENGTH];
    struct base64_encode_ctx encoder;
    base64url_encode_init(&encoder);
    size_t length = base64_encode_update(&encoder, text, sizeof digest, digest);
    length += base64_encode_final(&encoder, text + length);
    return str_format(arena, "sha256=%.*s", (int)length - 1, text); // 32 bytes leave one "="
}
