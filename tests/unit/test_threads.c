// Several threads ask every question at once, and each gets the answer that it would get alone.
// It is meant for ThreadSanitizer too, which then also sees the library's own threads.
#include <pthread.h>
#include <time.h>

#include "seeds.h"

enum { THREADS = 3 };

typedef struct {
    const Target *target;
    Input input; // with an output of its own
    pthread_t thread;
    const gpuvet_result *shared;
    Answer answers[MAX_QUESTIONS];
    char *rendered[GPUVET_FORMAT_HTML + 1];
} Caller;

static void *ask_all(void *context)
{
    Caller *caller = context;
    for (size_t i = 0; caller->target->questions[i]; i++)
        caller->answers[i] = ask_question(caller->target->questions[i], &caller->input);
    for (gpuvet_format format = 0; format <= GPUVET_FORMAT_HTML; format++)
        gpuvet_error_free(gpuvet_result_render(caller->shared, format, &caller->rendered[format]));
    return NULL;
}

static void require_same(char *alone, char *together)
{
    assert_string_equal(alone ? alone : "", together ? together : "");
    free(alone);
    free(together);
}

static void ask_together(const Target *target, const Input *input, const char *path)
{
    (void)path;
    static Caller alone[THREADS], together[THREADS];
    gpuvet_result *shared;
    gpuvet_error_free(target->questions[0](input, &shared));
    for (int i = 0; i < THREADS; i++) {
        alone[i] = (Caller){target, *input, .shared = shared};
        snprintf(alone[i].input.output, PATH_MAX, "%s/output%d", input->scratch, i);
        together[i] = alone[i];
        assert_int_equal(pthread_create(&together[i].thread, NULL, ask_all, &together[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(together[i].thread, NULL);
    for (int i = 0; i < THREADS; i++) {
        ask_all(&alone[i]);
        for (size_t n = 0; n < MAX_QUESTIONS; n++)
            require_same(alone[i].answers[n].text, together[i].answers[n].text);
        for (size_t n = 0; n <= GPUVET_FORMAT_HTML; n++)
            require_same(alone[i].rendered[n], together[i].rendered[n]);
    }
    gpuvet_result_free(shared);
}

static void every_question_from_several_threads(void **state)
{
    (void)state;
    assert_true(each_input(SEEDS "*/*", ask_together) > 0);
}

// Large members are unpacked on several threads, each of which has another that writes.
static void a_large_wheel_from_several_threads(void **state)
{
    (void)state;
    enum { MEMBER_BYTES = 5 << 20 };
    char *bytes;
    size_t size;
    FILE *parts = open_memstream(&bytes, &size);
    for (int i = 0; i < 3; i++)
        fprintf(parts, "\n==> %d.txt <==\n%*s", i, MEMBER_BYTES, "");
    fclose(parts);
    Input input;
    input_create(&input, FORM_WHEEL, (const uint8_t *)bytes, size);
    const Target check = {"", FORM_WHEEL, {target_named("zip")->questions[0]}};
    Answer answer = ask_question(check.questions[0], &input);
    assert_int_equal(answer.code, 0);
    ask_together(&check, &input, NULL);
    input_remove(&input);
    free(answer.text);
    free(bytes);
}

int main(void)
{
    // With no TZ, each mktime() in libzip replaces a string under a lock that TSan cannot see.
    setenv("TZ", "UTC0", 1);
    tzset();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_question_from_several_threads),
        cmocka_unit_test(a_large_wheel_from_several_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
