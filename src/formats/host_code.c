// The constants that host machine code loads, which is where libraries keep their versions.
#include <string.h>

#include "formats/formats.h"
#include "io/search.h"

enum { MAX_FUNCTION_BYTES = 4096 };

static uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

// How far the immediate lies from the opcode of a `mov`, or 0 if no such `mov` starts here.
static size_t x86_immediate_distance(const uint8_t *code)
{
    if (code[0] >= 0xB8 && code[0] <= 0xBF) // to a register
        return 1;
    unsigned mode = code[1] >> 6, operation = (code[1] >> 3) & 7, base = code[1] & 7;
    if (code[0] != 0xC7 || operation != 0) // to memory
        return 0;
    size_t index_byte = mode != 3 && base == 4;
    size_t displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    return 2 + index_byte + displacement;
}

static Constants x86_constants(Arena *arena, const uint8_t *code, size_t size)
{
    Constants constants = {0};
    for (size_t at = 0; at + 5 <= size; at++) {
        size_t distance = x86_immediate_distance(code + at);
        if (distance && at + distance + 4 <= size)
            PUSH(arena, &constants, word_at(code + at + distance));
    }
    return constants;
}

// A constant is a MOVZ for its low half and, if it is large, a later MOVK for the high one.
static Constants aarch64_constants(Arena *arena, const uint8_t *code, size_t size)
{
    enum { OPCODE_MASK = 0x7FE00000, MOVZ_LOW = 0x52800000, MOVK_HIGH = 0x72A00000 };
    Constants constants = {0};
    size_t latest[32] = {0}; // for each register, 1 + the index of its constant
    for (size_t at = 0; at + 4 <= size; at += 4) {
        uint32_t word = word_at(code + at), half = (word >> 5) & 0xFFFF, destination = word & 31;
        if ((word & OPCODE_MASK) == MOVZ_LOW) {
            PUSH(arena, &constants, half);
            latest[destination] = constants.count;
        } else if ((word & OPCODE_MASK) == MOVK_HIGH && constants.items && latest[destination]) {
            constants.items[latest[destination] - 1] |= half << 16;
        }
    }
    return constants;
}

Constants host_code_constants(Arena *arena, Cpu cpu, Source function)
{
    size_t size = MIN(function.size, MAX_FUNCTION_BYTES);
    const uint8_t *code = source_load(arena, function, 0, size);
    if (!code)
        return (Constants){0};
    return cpu == CPU_AARCH64 ? aarch64_constants(arena, code, size)
                              : x86_constants(arena, code, size);
}

// je; movl $constant, (%rdi); xor %eax, %eax
static uint32_t x86_stored_constant(Source code, uint64_t store_at)
{
    uint8_t bytes[10];
    bool matches = store_at >= 2 && source_read(code, store_at - 2, sizeof bytes, bytes) &&
                   bytes[0] == 0x74 && (bytes[8] == 0x30 || bytes[8] == 0x31) && bytes[9] == 0xC0;
    return matches ? word_at(bytes + 4) : 0;
}

// mov wN, #constant; mov w0, #0; str wN, [xM]; ret, with the first three in any order
static uint32_t aarch64_stored_constant(Source code, uint64_t return_at)
{
    enum { MOV_W0_0 = 0x52800000, MOVZ_W = 0x52800000 >> 21, STR_W = 0xB9000000 >> 10 };
    uint32_t words[3], load = 0, store = 0;
    bool returns_zero = false;
    if (return_at < sizeof words ||
        !source_read(code, return_at - sizeof words, sizeof words, words))
        return 0;
    EACH_ROW (word, words) {
        if (*word == MOV_W0_0)
            returns_zero = true;
        else if (*word >> 21 == MOVZ_W)
            load = *word;
        else if (*word >> 10 == STR_W)
            store = *word;
    }
    return returns_zero && store && (load & 31) == (store & 31) ? (load >> 5) & 0xFFFF : 0;
}

Constants host_code_stored_constants(Arena *arena, Cpu cpu, Source code)
{
    static const Needle x86_store = NEEDLE("\xC7\x07"), aarch64_return = NEEDLE("\xC0\x03\x5F\xD6");
    bool is_arm = cpu == CPU_AARCH64;
    Constants constants = {0};
    Search search = search_begin(arena, code, is_arm ? &aarch64_return : &x86_store, 1);
    while (search_next(&search)) {
        uint32_t constant = is_arm ? aarch64_stored_constant(code, search.found_at)
                                   : x86_stored_constant(code, search.found_at);
        if (constant)
            PUSH(arena, &constants, constant);
    }
    return constants;
}
