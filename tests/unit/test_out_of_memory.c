// Fails the first allocation of a question, then the second, and so on, whoever makes it: gpuvet,
// the C library or another. The answer must be "out of memory", or else the right one.
//
// Each try asks again, so CI takes a sample. GPUVET_THOROUGH=1 tries every one, of every seed.
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "seeds.h"

#ifdef GPUVET_SANITIZED
#define REAL(name) __interceptor_##name
enum { TRIES = 10 }; // for each question
#else
#define REAL(name) __libc_##name
enum { TRIES = 50 };
#endif
// The sanitizers allocate before they are ready to check anything.
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))
#define HOOK UNCHECKED __attribute__((visibility("default")))

static atomic_long allocations, doomed = -1, live;
static const void **culprit; // whose allocation failed, in memory that a child shares
static long tries, excused;
static bool is_thorough, success_sets_errno;

UNCHECKED static bool must_fail(const void *caller)
{
    if (allocations++ != doomed)
        return false;
    *culprit = caller;
    errno = ENOMEM;
    return true;
}

UNCHECKED static void *counted(void *block)
{
    live += block != NULL;
    if (success_sets_errno)
        errno = ENOMEM;
    return block;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-*)
void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *block, size_t size);
void REAL(free)(void *block);

// LeakSanitizer leaves out what the dynamic loader allocates for dlopen(). It tells that by the
// caller of malloc(), which here is the hook below.
const char *__lsan_default_suppressions(void);
HOOK const char *__lsan_default_suppressions(void)
{
    return "leak:ld-linux";
}

HOOK void *malloc(size_t size)
{
    return must_fail(__builtin_return_address(0)) ? NULL : counted(REAL(malloc)(size));
}

HOOK void *calloc(size_t count, size_t size)
{
    return must_fail(__builtin_return_address(0)) ? NULL : counted(REAL(calloc)(count, size));
}

HOOK void *realloc(void *block, size_t size)
{
    if (must_fail(__builtin_return_address(0)))
        return NULL;
    return block ? REAL(realloc)(block, size) : counted(REAL(realloc)(block, size));
}

HOOK void free(void *block)
{
    live -= block != NULL;
    REAL(free)(block);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-*)

static int count_entries(const char *path)
{
    int count = 0;
    DIR *folder = opendir(path);
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

// The JSON and the text together.
static Answer ask_with_failure(Question *question, const Input *input, long which, long *count)
{
    gpuvet_result *result;
    char *json = NULL, *text = NULL;
    remove_outputs(input);
    allocations = 0;
    doomed = which;
    gpuvet_error *error = question(input, &result);
    error = error ? error : gpuvet_result_render(result, GPUVET_FORMAT_JSON, &json);
    error = error ? error : gpuvet_result_render(result, GPUVET_FORMAT_TEXT, &text);
    doomed = -1;
    *count = allocations;
    Answer answer = {error ? (int)gpuvet_error_get_code(error) : 0};
    assert_true(asprintf(&answer.text, "%s%s", error ? gpuvet_error_get_message(error) : json,
                         error ? "" : text) > 0);
    free(json);
    free(text);
    gpuvet_error_free(error);
    gpuvet_result_free(result);
    remove_outputs(input);
    return answer;
}

typedef enum { END_WELL, END_DIED, END_WRONG = 10, END_LEAKED_MEMORY, END_LEAKED_FILE } End;

static End try_failure(Question *question, const Input *input, long which, Answer right)
{
    long count, live_before = live;
    int descriptors = count_entries("/proc/self/fd"), files = count_entries(input->scratch);
    Answer answer = ask_with_failure(question, input, which, &count);
    if (answer.code != GPUVET_ERROR_MEMORY && strcmp(answer.text, right.text) != 0) {
        fprintf(stderr, "%s\n", answer.text);
        return END_WRONG;
    }
    free(answer.text);
    if (count_entries("/proc/self/fd") != descriptors || count_entries(input->scratch) != files)
        return END_LEAKED_FILE;
    return live > live_before ? END_LEAKED_MEMORY : END_WELL;
}

// What these libraries do when some of their own allocations fail. SECURITY.md says so too.
static bool is_excused(const char *library, End end)
{
    if (end == END_LEAKED_MEMORY)
        return strstr(library, "libzip") || strstr(library, "libarchive");
    return end == END_DIED && (strstr(library, "libarchive") || strstr(library, "liblzma") ||
                               strstr(library, "libjansson"));
}

static void try_in_child(Question *question, const Input *input, long which, Answer right)
{
    int status;
    *culprit = NULL;
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL); // cmocka would carry on with the tests
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        _exit((int)try_failure(question, input, which, right));
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    End end = !status                            ? END_WELL
              : WEXITSTATUS(status) >= END_WRONG ? WEXITSTATUS(status)
                                                 : END_DIED;
    Dl_info place = {.dli_fname = ""};
    dladdr(*culprit, &place);
    if (end && !is_excused(place.dli_fname, end))
        fail_msg("end %d when allocation %ld failed, in %s", end, which, place.dli_fname);
    tries++;
    excused += end != END_WELL;
}

static void fail_allocations(const Target *target, const Input *input, const char *path)
{
    static uint64_t seed = 4;
    fprintf(stderr, "%s\n", path);
    for (Question *const *question = target->questions; *question; question++) {
        long count;
        free(ask_with_failure(*question, input, -1, &count).text); // libraries set themselves up
        Answer right = ask_with_failure(*question, input, -1, &count);
        long step = is_thorough ? 1 : 1 + count / TRIES;
        for (long first = 0; first < count; first += step)
            try_in_child(*question, input, first + next_random(&seed) % step, right);
        free(right.text);
    }
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    const char *some = SEEDS "{elf/module,fatbin/compressed,bare_code/small,paste/xml,"
                             "nodes/kubernetes,tar/deb,zip/conda,image/linked,environment/venv,"
                             "install/toolkit,stamp/stamped,typed/11}";
    each_input(is_thorough ? SEEDS "*/*" : some, fail_allocations);
    print_message("%ld allocations failed; for %ld a library was excused\n", tries, excused);
    assert_true(tries > 20L * TRIES / 2);
}

// The machine is this one, whose driver is asked in child processes.
static gpuvet_error *list_devices(const Input *input, gpuvet_result **result)
{
    gpuvet_host host = {sizeof host, input->scratch, LIST("A=1"), .driver_timeout_ms = 60000};
    return gpuvet_devices(
        &(gpuvet_devices_options){.size = sizeof(gpuvet_devices_options), .host = &host}, result);
}

static gpuvet_error *fill_a_map(const Input *input, gpuvet_result **result)
{
    (void)input;
    gpuvet_device_map *map = gpuvet_device_map_new();
    gpuvet_error *error = NULL;
    for (uint32_t id = 0; map && !error && id < 100; id++)
        error = gpuvet_device_map_insert(map, id, id);
    gpuvet_device_map_free(map);
    *result = NULL;
    return error ? error : gpuvet_explain(NULL, result);
}

// Jansson's buffer grows within the name, and the number after it clears errno.
static void no_character_of_a_string_is_lost(void **state)
{
    (void)state;
    const char *saved = "{\"machines\": [{\"name\": \"a name of over sixteen bytes\", "
                        "\"gpus\": []}], \"schema\": 1}";
    Input input;
    input_create(&input, FORM_FILE, (const uint8_t *)saved, strlen(saved));
    is_thorough = true;
    fail_allocations(&(Target){"", FORM_FILE, {target_named("nodes")->questions[0]}}, &input,
                     saved);
    input_remove(&input);
}

// There they are C++ exceptions.
static void each_allocation_for_toml_may_fail(void **state)
{
    (void)state;
    bool was_thorough = is_thorough;
    is_thorough = true;
    each_input(SEEDS "config/*", fail_allocations);
    is_thorough = was_thorough;
}

static void make_an_error(void *arena)
{
    arena_buffer(arena, 1 << 20);
    error_new(arena, ERROR_DAMAGED, "damaged");
}

static void an_allocation_that_succeeds_may_set_errno(void **state)
{
    (void)state;
    Arena *arena = arena_create();
    success_sets_errno = true;
    bool is_done = arena_run(arena, make_an_error, arena);
    success_sets_errno = false;
    arena_destroy(arena);
    assert_true(is_done);
}

static void the_functions_that_read_no_file_too(void **state)
{
    (void)state;
    Input input;
    input_create(&input, FORM_FILE, (const uint8_t *)"", 0);
    fail_allocations(&(Target){"", FORM_FILE, {list_devices, fill_a_map}}, &input, "devices");
    input_remove(&input);
}

int main(void)
{
    is_thorough = getenv("GPUVET_THOROUGH");
    culprit =
        mmap(NULL, sizeof *culprit, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(each_allocation_for_toml_may_fail),
        cmocka_unit_test(the_functions_that_read_no_file_too),
        cmocka_unit_test(an_allocation_that_succeeds_may_set_errno),
        cmocka_unit_test(no_character_of_a_string_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
