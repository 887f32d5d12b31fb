#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

int complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("gpuvet: ", stderr);
    vfprintf(stderr, format, arguments); // NOLINT(clang-analyzer-valist.*)
    fputc('\n', stderr);
    va_end(arguments);
    return STATUS_USAGE;
}

static gpuvet_format text_format(void)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool is_plain = (no_color && *no_color) || (terminal && strcmp(terminal, "dumb") == 0);
    return isatty(STDOUT_FILENO) && !is_plain ? GPUVET_FORMAT_COLOR_TEXT : GPUVET_FORMAT_TEXT;
}

int finish(gpuvet_error *error, gpuvet_result *result, bool json, int status)
{
    char *text = NULL;
    if (!error)
        error = gpuvet_result_render(result, json ? GPUVET_FORMAT_JSON : text_format(), &text);
    if (error)
        status = complain("%s", gpuvet_error_get_message(error));
    else
        fputs(text, stdout);
    free(text);
    gpuvet_error_free(error);
    gpuvet_result_free(result);
    return status;
}
