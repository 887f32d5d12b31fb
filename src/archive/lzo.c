// Source: Linux's Documentation/staging/lzo.rst, which describes the instructions.
#include <stdint.h>
#include <string.h>

#include "archive/readers.h"

enum { FAR_DISTANCE = 16384, LONG_RUN = 4 };

typedef struct {
    const uint8_t *input;
    uint8_t *output;
    size_t read, input_size, written, output_size;
    bool has_failed;
} Decoder;

// A copy of earlier output, and then up to three literal bytes.
typedef struct {
    size_t length, distance, literals;
} Match;

static size_t take_byte(Decoder *decoder)
{
    decoder->has_failed |= decoder->read == decoder->input_size;
    return decoder->has_failed ? 1 : decoder->input[decoder->read++];
}

// A length field of all zeros continues in the bytes that follow.
static size_t take_length(Decoder *decoder, size_t instruction, size_t mask)
{
    if (instruction & mask)
        return instruction & mask;
    size_t length = mask, last;
    while ((last = take_byte(decoder)) == 0)
        length += UINT8_MAX;
    return length + last;
}

static void copy_literals(Decoder *decoder, size_t count)
{
    decoder->has_failed |= count > decoder->input_size - decoder->read ||
                           count > decoder->output_size - decoder->written;
    if (decoder->has_failed)
        return;
    memcpy(decoder->output + decoder->written, decoder->input + decoder->read, count);
    decoder->read += count;
    decoder->written += count;
}

// Byte by byte, since a match may overlap itself.
static void copy_match(Decoder *decoder, Match match)
{
    decoder->has_failed |=
        match.distance > decoder->written || match.length > decoder->output_size - decoder->written;
    for (; !decoder->has_failed && match.length; match.length--, decoder->written++)
        decoder->output[decoder->written] = decoder->output[decoder->written - match.distance];
}

// `before` is how many literals came last. A distance of 0 marks the end.
static Match take_match(Decoder *decoder, size_t instruction, size_t before)
{
    if (instruction >= 64)
        return (Match){(instruction >> 5) + 1,
                       (take_byte(decoder) << 3) + (instruction >> 2 & 7) + 1, instruction & 3};
    if (instruction < 16) {
        size_t distance = (take_byte(decoder) << 2) + (instruction >> 2) + 1;
        return before == LONG_RUN ? (Match){3, distance + 2048, instruction & 3}
                                  : (Match){2, distance, instruction & 3};
    }
    size_t length = take_length(decoder, instruction, instruction >= 32 ? 31 : 7) + 2;
    size_t low = take_byte(decoder);
    size_t distance = take_byte(decoder) << 6 | low >> 2;
    if (instruction >= 32)
        return (Match){length, distance + 1, low & 3};
    distance += instruction & 8 ? FAR_DISTANCE : 0;
    return (Match){length, distance ? distance + FAR_DISTANCE : 0, low & 3};
}

bool lzo_decompress(const void *stored, size_t stored_size, void *plain, size_t *size)
{
    enum { FIRST_RUN_BASE = 17 };
    Decoder decoder = {stored, plain, .input_size = stored_size, .output_size = *size};
    size_t literals = 0;
    if (stored_size && decoder.input[0] > FIRST_RUN_BASE) {
        literals = take_byte(&decoder) - FIRST_RUN_BASE;
        copy_literals(&decoder, literals);
    }
    while (!decoder.has_failed) {
        size_t instruction = take_byte(&decoder);
        if (instruction < 16 && !literals) {
            literals = take_length(&decoder, instruction, 15) + 3;
        } else {
            Match match =
                take_match(&decoder, instruction, literals < LONG_RUN ? literals : LONG_RUN);
            if (!match.distance)
                break;
            copy_match(&decoder, match);
            literals = match.literals;
        }
        copy_literals(&decoder, literals);
    }
    *size = decoder.written;
    return !decoder.has_failed && decoder.read == stored_size;
}
