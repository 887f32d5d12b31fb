// Replays the fuzzers' seeds, and the inputs that once showed a fault.
#include <unistd.h>

#include "seeds.h"

enum { SECONDS_FOR_A_HANG = 120 };

static void replay(const Target *target, const Input *input, const char *path)
{
    fprintf(stderr, "%s\n", path); // a fault ends the program
    alarm(SECONDS_FOR_A_HANG);
    target_try(target, input);
}

// A seed that is turned away at the door teaches the fuzzer nothing.
static void replay_seed(const Target *target, const Input *input, const char *path)
{
    replay(target, input, path);
    for (Question *const *question = target->questions; *question; question++) {
        Answer answer = ask_question(*question, input);
        free(answer.text);
        if (!answer.code)
            return;
    }
    fail_msg("every question refuses %s", path);
}

static void each_target_has_seeds_that_it_reads(void **state)
{
    (void)state;
    for (const Target *target = targets; target->name; target++) {
        char pattern[PATH_MAX];
        snprintf(pattern, sizeof pattern, SEEDS "%s/*", target->name);
        assert_true(each_input(pattern, replay_seed) > 0);
    }
}

static void what_was_found_stays_fixed(void **state)
{
    (void)state;
    assert_true(each_input(CASES "*/*", replay) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_target_has_seeds_that_it_reads),
        cmocka_unit_test(what_was_found_stays_fixed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
