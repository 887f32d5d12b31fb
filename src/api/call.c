#include "api/call.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "archive/cluster_image.h"
#include "base/budget.h"
#include "base/failed_reads.h"

typedef struct {
    Arena *arena;
    Question *question;
    const void *options;
    gpuvet_result *result;
    gpuvet_error *error;
} Call;

static gpuvet_error_code public_code(ErrorCode code)
{
    switch (code) {
    case ERROR_USAGE:
        return GPUVET_ERROR_USAGE;
    case ERROR_UNREADABLE:
        return GPUVET_ERROR_UNREADABLE;
    case ERROR_DAMAGED:
        return GPUVET_ERROR_DAMAGED;
    case ERROR_LIMIT:
        return GPUVET_ERROR_LIMIT;
    default:
        return GPUVET_ERROR_UNSUPPORTED;
    }
}

static void answer(void *context)
{
    Call *call = context;
    call->result = NEW(call->arena, gpuvet_result);
    call->result->arena = call->arena;
    call->result->time = time(NULL);
    call->result->document = json_document(call->arena);
    const Error *error = call->question(call->options, call->result);
    if (budget_error(call->arena) && (!error || error->code != ERROR_LIMIT))
        error = error_about(call->arena, "the input", budget_error(call->arena));
    // A failed read that no verdict reported.
    const Error *failure = take_system_failure(call->arena);
    error = failure ? failure : error;
    if (arena_fatal_error(call->arena))
        error = error_new(call->arena, ERROR_UNREADABLE, "%s", arena_fatal_error(call->arena));
    if (error)
        call->error =
            public_error(public_code(error->code), str_printable(call->arena, error->message));
}

gpuvet_error *memory_error(const Arena *arena)
{
    if (!arena || !arena_is_full(arena))
        return out_of_memory_error();
    char message[64];
    snprintf(message, sizeof message, "the input needs more than %d GiB of memory", ARENA_MAX_GIB);
    return public_error(GPUVET_ERROR_LIMIT, message);
}

gpuvet_error *ask(Question *question, const void *options, gpuvet_result **result)
{
    if (!result)
        return public_error(GPUVET_ERROR_USAGE, "there is no place for the result");
    Call call = {.arena = arena_create(), .question = question, .options = options};
    if (!call.arena || !arena_run(call.arena, answer, &call))
        call.error = memory_error(call.arena);
    if (call.error)
        arena_destroy(call.arena);
    *result = call.error ? NULL : call.result;
    return call.error;
}

const Error *take_options(Arena *arena, const void *given, void *own, size_t own_size)
{
    size_t size = given ? *(const size_t *)given : 0;
    if (size < sizeof size)
        return error_new(arena, ERROR_USAGE, "the options must begin with their own size");
    for (size_t at = own_size; at < size; at++)
        if (((const char *)given)[at])
            return error_new(arena, ERROR_USAGE, "an option needs a later libgpuvet than %s",
                             gpuvet_version());
    memcpy(own, given, MIN(size, own_size));
    return NULL;
}

const Error *check_flags(Arena *arena, uint64_t flags, uint64_t known)
{
    if (flags & ~known)
        return error_new(arena, ERROR_USAGE, "a flag needs a later libgpuvet than %s",
                         gpuvet_version());
    return NULL;
}

const Error *take_host(Arena *arena, const gpuvet_host *given, Host *host)
{
    gpuvet_host own = {0};
    if (given)
        TRY(take_options(arena, given, &own, sizeof own));
    *host = (Host){
        .environment =
            take_list(arena, own.environment ? own.environment : (const char *const *)environ),
        .progress = own.progress,
        .progress_data = own.progress_data,
        .driver_timeout_ms = own.driver_timeout_ms,
    };
    if (own.root)
        TRY(error_about(arena, own.root, host_set_root(arena, host, own.root)));
    if (host->root && is_sandbox(arena, host, "/"))
        enter_sandbox(arena, host);
    return NULL;
}

const Error *take_profiles(Arena *arena, const char *const *folders, Profiles **profiles)
{
    *profiles = profiles_built_in(arena);
    Strings list = take_list(arena, folders);
    EACH (folder, &list)
        TRY(profiles_add_folder(arena, *profiles, *folder));
    return NULL;
}

const Error *take_waivers(Arena *arena, const char *const *list, Waivers *waivers)
{
    Strings texts = take_list(arena, list);
    EACH (text, &texts) {
        Waiver waiver;
        TRY(waiver_parse(arena, *text, &waiver));
        PUSH(arena, waivers, waiver);
    }
    return NULL;
}

Strings take_list(Arena *arena, const char *const *list)
{
    Strings strings = {0};
    for (; list && *list; list++)
        PUSH(arena, &strings, str_copy(arena, *list));
    return strings;
}

const char *gpuvet_version(void)
{
    return GPUVET_VERSION;
}
