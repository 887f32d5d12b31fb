// Seeded truncations and mutations of AMD's device code.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/vec.h"
#include "gpuvet.h"
#include "inspect_bytes.h"
#include "testing.h"

#define AMD_FIXTURES FIXTURES "../amd/built/"

static const char *const fixtures[] = {
    AMD_FIXTURES "libkernels.so", AMD_FIXTURES "unlinked.o",   AMD_FIXTURES "gfx90a.hsaco",
    AMD_FIXTURES "plain.hipfb",   AMD_FIXTURES "zstd-1.hipfb", AMD_FIXTURES "zstd-2.hipfb",
    AMD_FIXTURES "zstd-3.hipfb",  AMD_FIXTURES "zlib-1.hipfb", AMD_FIXTURES "zlib-2.hipfb",
};

static uint8_t bytes[64 * 1024];

static size_t load(const char *path)
{
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    size_t size = fread(bytes, 1, sizeof bytes, stream);
    fclose(stream);
    return size;
}

static void every_cut_is_refused(void **state)
{
    (void)state;
    uint64_t seed = 4;
    EACH_ROW (path, fixtures) {
        size_t size = load(*path);
        assert_int_equal(inspect_bytes(bytes, size), 0);
        for (size_t round = 0; round < 200; round++)
            assert_int_equal(inspect_bytes(bytes, round < 40 ? round : next_random(&seed) % size),
                             GPUVET_ERROR_DAMAGED);
    }
}

static void changed_bytes_give_a_result_or_a_refusal(void **state)
{
    (void)state;
    uint64_t seed = 5;
    size_t read = 0, refused = 0;
    EACH_ROW (path, fixtures) {
        for (int round = 0; round < 200; round++) {
            size_t size = load(*path);
            for (uint32_t changes = 1 + next_random(&seed) % 4; changes; changes--)
                bytes[next_random(&seed) % (round % 2 ? size : 256)] =
                    (uint8_t)(next_random(&seed) % 3 ? next_random(&seed) : 0xFF);
            int code = inspect_bytes(bytes, size);
            assert_true(code == 0 || (code >= GPUVET_ERROR_DAMAGED && code <= GPUVET_ERROR_LIMIT));
            *(code ? &refused : &read) += 1;
        }
    }
    assert_true(read > 100 && refused > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cut_is_refused),
        cmocka_unit_test(changed_bytes_give_a_result_or_a_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
