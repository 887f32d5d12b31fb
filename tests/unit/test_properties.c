// Seeded property tests of the byte readers and of what they stand on.
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "gpuvet.h"
#include "inspect_bytes.h"
#include "io/search.h"
#include "testing.h"

static const char *const fixtures[] = {
    FIXTURES "libkernels.so",
    FIXTURES "libdevice_linked.so",
    FIXTURES "kernels.o",
    FIXTURES "made-up-nccl-aarch64.so",
    FIXTURES "lz4.fatbin",
    FIXTURES "zstd.fatbin",
    FIXTURES "cuda12-sm_90a.cubin",
    FIXTURES "cuda13-sm_100f.cubin",
    FIXTURES "cuda12-compute_80.ptx",
};

typedef struct {
    uint8_t bytes[64 * 1024];
    size_t size;
} File;

static void load(const char *path, File *file)
{
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    file->size = fread(file->bytes, 1, sizeof file->bytes, stream);
    fclose(stream);
}

static void every_cut_of_a_binary_is_refused(void **state)
{
    (void)state;
    static File file;
    uint64_t seed = 1;
    EACH_ROW (path, fixtures) {
        load(*path, &file);
        assert_int_equal(inspect_bytes(file.bytes, file.size), 0);
        for (int round = 0; round < 200 && !str_ends(*path, ".ptx"); round++)
            assert_int_equal(inspect_bytes(file.bytes, next_random(&seed) % file.size),
                             GPUVET_ERROR_DAMAGED);
    }
}

static void changed_bytes_give_a_result_or_a_refusal(void **state)
{
    (void)state;
    static File file;
    uint64_t seed = 2;
    size_t read = 0, refused = 0;
    EACH_ROW (path, fixtures) {
        for (int round = 0; round < 250; round++) {
            load(*path, &file);
            for (uint32_t changes = 1 + next_random(&seed) % 16; changes; changes--) {
                // Headers lie at the two ends.
                size_t distance = next_random(&seed) % (round % 2 ? file.size : 1024);
                file.bytes[changes % 2 ? distance : file.size - 1 - distance] =
                    (uint8_t)(next_random(&seed) % 3 ? next_random(&seed) : 0xFF);
            }
            int code = inspect_bytes(file.bytes, file.size);
            assert_true(code == 0 || (code >= GPUVET_ERROR_DAMAGED && code <= GPUVET_ERROR_LIMIT));
            *(code ? &refused : &read) += 1;
        }
    }
    assert_true(read > 100 && refused > 100);
}

static void compare_with_a_plain_search(Arena *arena, size_t vector_size)
{
    // More than the filter has groups, and one that is shorter than its bytes.
    static const Needle needles[] = {NEEDLE("abcabca"),   NEEDLE("bbbbb"),   NEEDLE("c\0\0\0"),
                                     NEEDLE("abcc\xED"),  NEEDLE("aaaac"),   NEEDLE("acbbb"),
                                     NEEDLE("ba\0cc"),    NEEDLE("cabbc"),   NEEDLE("\0abab"),
                                     NEEDLE("ccc\xED\0"), NEEDLE("\xED\xED")};
    static char bytes[300 * 1024];
    uint64_t seed = 3;
    for (size_t size = 0; size <= sizeof bytes; size = size * 3 + 1) {
        for (size_t i = 0; i < size; i++)
            bytes[i] = "abc\xED"[next_random(&seed) % 5];
        Search search = search_begin(arena, source_of_memory(bytes, size), needles, COUNT(needles));
        search.filter.vector_size = MIN(search.filter.vector_size, vector_size);
        for (size_t at = 0; at < size; at++) {
            EACH_ROW (needle, needles) {
                if (at + needle->length > size ||
                    memcmp(bytes + at, needle->bytes, needle->length) != 0)
                    continue;
                assert_true(search_next(&search));
                assert_int_equal(search.found_at, at);
                assert_int_equal(search.found_needle, needle - needles);
            }
        }
        assert_false(search_next(&search));
    }
}

static void compare_at_each_vector_size(void *arena)
{
    for (size_t size = 16; size <= WIDEST_VECTOR; size *= 2)
        compare_with_a_plain_search(arena, size);
}

static void search_finds_what_a_plain_search_does(void **state)
{
    (void)state;
    Arena *arena = arena_create();
    assert_true(arena_run(arena, compare_at_each_vector_size, arena));
    arena_destroy(arena);
}

static void add_random_glob(char *glob, uint64_t *seed, int depth)
{
    static const char *const parts[] = {"a", "b",     "A",    ".",   "/",    "*",
                                        "?", "[a-b]", "[!a]", "\\*", "[]b]", "[[:digit:]]"};
    for (uint32_t count = 1 + next_random(seed) % 3; count; count--) {
        if (!depth || next_random(seed) % 3) {
            const char *part = parts[next_random(seed) % COUNT(parts)];
            strncat(glob, part, 16);
            continue;
        }
        // glibc misses some matches of a star with a group after it, or at a group's end.
        strncat(glob, (const char *[]){"a@(", "a?(", "a*(", "a+("}[next_random(seed) % 4], 4);
        for (uint32_t choices = 1 + next_random(seed) % 3; choices; choices--) {
            add_random_glob(glob, seed, depth - 1);
            strncat(glob, choices > 1 ? "b|" : ")", 3);
        }
    }
}

static void globs_match_as_in_the_c_library(void **state)
{
    (void)state;
    static const int all_flags[] = {0,
                                    FNM_PATHNAME,
                                    FNM_CASEFOLD,
                                    FNM_PERIOD,
                                    FNM_LEADING_DIR,
                                    FNM_EXTMATCH,
                                    FNM_EXTMATCH | FNM_PATHNAME,
                                    FNM_EXTMATCH | FNM_CASEFOLD};
    uint64_t seed = 5;
    size_t matches = 0;
    for (int round = 0; round < 200000; round++) {
        char glob[GLOB_MAX_LENGTH] = "", text[8] = "";
        int flags = all_flags[next_random(&seed) % COUNT(all_flags)];
        add_random_glob(glob, &seed, flags & FNM_EXTMATCH ? 2 : 0);
        for (uint32_t length = next_random(&seed) % sizeof text; length; length--)
            text[length - 1] = "aaabbA./*1"[next_random(&seed) % 10];
        int expected = fnmatch(glob, text, flags);
        if (safe_fnmatch(glob, text, flags) != expected)
            fail_msg("%s and %s, with flags %d, should give %d", glob, text, flags, expected);
        matches += expected == 0;
    }
    assert_true(matches > 5000);
}

static void fill_the_arena(void *arena)
{
    for (int i = 0; i <= ARENA_MAX_GIB; i++) { // what has been freed does not count
        SCRATCH(scratch, arena);
        arena_buffer(scratch, (size_t)1 << 30);
    }
    arena_set_fatal_error(arena, "the loop", "ended");
    arena_buffer(arena_child(arena), (size_t)1 << 30);
    arena_buffer(arena, ((size_t)ARENA_MAX_GIB - 1) << 30 | 1);
}

static void an_arena_and_its_children_have_one_limit(void **state)
{
    (void)state;
    Arena *arena = arena_create();
    assert_false(arena_run(arena, fill_the_arena, arena));
    assert_true(arena_is_full(arena));
    assert_string_equal(arena_fatal_error(arena), "the loop: ended");
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cut_of_a_binary_is_refused),
        cmocka_unit_test(changed_bytes_give_a_result_or_a_refusal),
        cmocka_unit_test(search_finds_what_a_plain_search_does),
        cmocka_unit_test(globs_match_as_in_the_c_library),
        cmocka_unit_test(an_arena_and_its_children_have_one_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
