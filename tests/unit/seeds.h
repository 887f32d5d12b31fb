// Puts the fuzz targets' questions to their seeds, for tests that disturb a question as it runs.
#pragma once

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "targets.h"
#include "testing.h"

typedef struct {
    int code;   // of the error, or 0
    char *text; // the JSON, or the error's message. The caller frees it.
} Answer;

static inline Answer answer_of(gpuvet_error *error, gpuvet_result *result)
{
    Answer answer = {0};
    error = error ? error : gpuvet_result_render(result, GPUVET_FORMAT_JSON, &answer.text);
    if (error)
        answer =
            (Answer){(int)gpuvet_error_get_code(error), strdup(gpuvet_error_get_message(error))};
    gpuvet_error_free(error);
    gpuvet_result_free(result);
    return answer;
}

// What `stamp` wrote last time would change its answer.
static inline void remove_outputs(const Input *input)
{
    for (const char *const *ending = LIST("", ".c", ".h"); *ending; ending++) {
        char path[PATH_MAX + 2];
        snprintf(path, sizeof path, "%s%s", input->output, *ending);
        remove(path);
    }
}

static inline Answer ask_question(Question *question, const Input *input)
{
    gpuvet_result *result;
    remove_outputs(input);
    gpuvet_error *error = question(input, &result);
    return answer_of(error, result);
}

typedef void Visit(const Target *target, const Input *input, const char *path);

// Each file that the glob names lies in a folder that is called after its target.
static inline size_t each_input(const char *pattern, Visit *visit)
{
    glob_t found = {0};
    glob(pattern, GLOB_BRACE, NULL, &found);
    size_t count = found.gl_pathc;
    for (size_t i = 0; i < count; i++) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s", found.gl_pathv[i]);
        *strrchr(folder, '/') = '\0';
        const Target *target = target_named(strrchr(folder, '/') + 1);
        Input input;
        input_load(&input, target->form, found.gl_pathv[i]);
        visit(target, &input, found.gl_pathv[i]);
        input_remove(&input);
    }
    globfree(&found);
    return count;
}
