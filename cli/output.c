#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

const char *const *command_line;

// A message may quote a file's name, so everything but printable ASCII becomes \xNN.
int complain(const char *format, ...)
{
    char text[BUFSIZ];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments); // NOLINT(clang-analyzer-valist.*)
    va_end(arguments);
    fputs("gpuvet: ", stderr);
    for (const unsigned char *at = (unsigned char *)text; *at; at++)
        fprintf(stderr, *at >= ' ' && *at <= '~' ? "%c" : "\\x%02x", *at);
    fputc('\n', stderr);
    return STATUS_USAGE;
}

gpuvet_format text_format(int descriptor)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool is_plain = (no_color && *no_color) || (terminal && strcmp(terminal, "dumb") == 0);
    return isatty(descriptor) && !is_plain ? GPUVET_FORMAT_COLOR_TEXT : GPUVET_FORMAT_TEXT;
}

// Set if the Python package is the caller. If the value is a path, the answer goes to that file.
static const char *python_answer;

bool hide_python_variable(void)
{
    python_answer = python_answer ? python_answer : getenv("_GPUVET_FOR_PYTHON");
    unsetenv("_GPUVET_FOR_PYTHON");
    return python_answer;
}

// For the Python package, which ships with this program: the JSON and the text, or an error's code
// and message, split by a NUL.
static int finish_for_python(gpuvet_error *error, gpuvet_result *result, int status)
{
    char *json = NULL, *text = NULL;
    if (*python_answer == '/' && !freopen(python_answer, "w", stdout))
        status = STATUS_USAGE;
    error = error ? error : gpuvet_result_render(result, GPUVET_FORMAT_JSON, &json);
    error = error ? error : gpuvet_result_render(result, GPUVET_FORMAT_TEXT, &text);
    if (error)
        printf("%d%c%s", gpuvet_error_get_code(error), '\0', gpuvet_error_get_message(error));
    else
        printf("%s%c%s", json, '\0', text);
    status = error ? STATUS_USAGE : status;
    free(json);
    free(text);
    gpuvet_error_free(error);
    gpuvet_result_free(result);
    return status;
}

static int finish_as(gpuvet_error *error, gpuvet_result *result, gpuvet_format format, int status)
{
    if (hide_python_variable())
        return finish_for_python(error, result, status);
    char *text = NULL;
    if (!error)
        error = gpuvet_result_render_command(
            result, format == GPUVET_FORMAT_TEXT ? text_format(STDOUT_FILENO) : format,
            command_line, &text);
    status = error ? STATUS_USAGE : status;
    if (error) // the library has made it printable
        fprintf(stderr, "gpuvet: %s\n", gpuvet_error_get_message(error));
    else
        fputs(text, stdout);
    fflush(stdout); // freeing the result of an interrupted search ends the process
    free(text);
    gpuvet_error_free(error);
    gpuvet_result_free(result);
    return status;
}

int finish(gpuvet_error *error, gpuvet_result *result, bool json, int status)
{
    return finish_as(error, result, json ? GPUVET_FORMAT_JSON : GPUVET_FORMAT_TEXT, status);
}

int finish_report(gpuvet_error *error, gpuvet_result *result, gpuvet_format format)
{
    return finish_as(error, result, format, (int)gpuvet_result_status(result));
}
