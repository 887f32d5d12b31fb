// Cuts the file short at the first read of a question, then at the second, and so on.
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "seeds.h"

static struct {
    const char *scratch; // only files in here are cut
    atomic_long reads_left;
    char path[PATH_MAX], bytes[256 << 10];
    ssize_t size;
} cut;
static long cuts;

static void before_read(int descriptor, off_t offset)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (!cut.scratch || readlink(link, path, sizeof path - 1) < 0 || !strstr(path, cut.scratch) ||
        cut.reads_left-- != 0)
        return;
    memcpy(cut.path, path, sizeof path);
    int file = open(path, O_RDWR);
    cut.size = read(file, cut.bytes, sizeof cut.bytes);
    if (ftruncate(file, offset < cut.size ? offset : cut.size) != 0)
        give_up("cannot cut", path);
    close(file);
}

static void restore(void)
{
    int file = open(cut.path, O_WRONLY);
    assert_int_equal(write(file, cut.bytes, (size_t)cut.size), cut.size);
    close(file);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t pread(int descriptor, void *into, size_t size, off_t offset)
{
    before_read(descriptor, offset);
    return pread64(descriptor, into, size, offset);
}

// False once the question has no more reads to cut at.
static bool try_cut(Question *question, const Input *input, long read)
{
    cut.reads_left = read;
    cut.scratch = strrchr(input->scratch, '/');
    Answer answer = ask_question(question, input);
    cut.scratch = NULL;
    bool was_cut = cut.reads_left < 0;
    if (was_cut)
        restore();
    if (was_cut &&
        (answer.code != GPUVET_ERROR_UNREADABLE || !strstr(answer.text, "became shorter")))
        fail_msg("after a cut at read %ld: %s", read, answer.text);
    cuts += was_cut;
    free(answer.text);
    return was_cut;
}

static void cut_at_each_read(const Target *target, const Input *input, const char *path)
{
    fprintf(stderr, "%s\n", path);
    for (Question *const *question = target->questions; *question; question++)
        for (long read = 0; try_cut(*question, input, read);)
            read++;
}

static void a_file_may_shrink_at_any_read(void **state)
{
    (void)state;
    const char *some = SEEDS "{elf/{module,static},fatbin/lz4*,bare_code/*90a.ptx,tar/tar.*,zip/*,"
                             "image/small,environment/venv,install/*,stamp/{module,*.json}}";
    each_input(getenv("GPUVET_THOROUGH") ? SEEDS "*/*" : some, cut_at_each_read);
    print_message("%ld cuts\n", cuts);
    assert_true(cuts > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_file_may_shrink_at_any_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
