#include <string.h>

#include "api/call.h"

struct gpuvet_error {
    gpuvet_error_code code;
    const char *message;
};

static const gpuvet_error no_memory = {GPUVET_ERROR_MEMORY, "out of memory"};

gpuvet_error *out_of_memory_error(void)
{
    return (gpuvet_error *)&no_memory;
}

gpuvet_error *public_error(gpuvet_error_code code, const char *message)
{
    size_t size = strlen(message) + 1;
    gpuvet_error *error = malloc(sizeof *error + size);
    if (!error)
        return out_of_memory_error();
    *error = (gpuvet_error){code, memcpy(error + 1, message, size)};
    return error;
}

gpuvet_error_code gpuvet_error_get_code(const gpuvet_error *error)
{
    return error->code;
}

const char *gpuvet_error_get_message(const gpuvet_error *error)
{
    return error->message;
}

void gpuvet_error_free(gpuvet_error *error)
{
    if (error != &no_memory)
        free(error);
}
