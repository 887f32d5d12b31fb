#include "find/find.h"
#include "api/call.h"
#include "report/report.h"

static void write_text(Page *page, const void *discovery)
{
    write_find(page, discovery);
}

static void write_shell(Page *page, const void *discovery)
{
    write_find_shell(page, discovery);
}

static void write_cmake(Page *page, const void *discovery)
{
    write_find_cmake(page, discovery);
}

static void write_tensorflow(Page *page, const void *discovery)
{
    write_find_tensorflow(page, discovery);
}

static const Error *read_request(Arena *arena, const gpuvet_find_options *options,
                                 FindRequest *request)
{
    TRY(check_flags(arena, options->flags, GPUVET_FIND_AS_TENSORFLOW));
    *request = (FindRequest){.paths = take_list(arena, options->paths),
                             .prefer = take_list(arena, options->prefer),
                             .as_tensorflow = options->flags & GPUVET_FIND_AS_TENSORFLOW};
    if (strings_contain(&request->paths, "") || strings_contain(&request->prefer, ""))
        return error_new(arena, ERROR_USAGE, "the name of a folder to look in is empty");
    Strings components = take_list(arena, options->components);
    EACH (component, &components)
        TRY(request_add(arena, request, *component));
    return options->compatible_with ? stack_parse(arena, options->compatible_with, &request->stack)
                                    : NULL;
}

static const Error *find(const void *given, gpuvet_result *result)
{
    Arena *arena = result->arena;
    gpuvet_find_options options = {0};
    Host host;
    FindRequest request;
    TRY(take_options(arena, given, &options, sizeof options));
    TRY(take_host(arena, options.host, &host));
    TRY(read_request(arena, &options, &request));
    Discovery *discovery = NEW(arena, Discovery);
    TRY(find_installs(arena, &host, &request, discovery));
    put_find(result->document, discovery);
    result->answer = discovery;
    result->write_text = write_text;
    // A build must not go on with half of what it asked for, so a miss leaves it no format.
    if (discovery->misses.count)
        return NULL;
    result->writers[GPUVET_FORMAT_SHELL] = write_shell;
    result->writers[GPUVET_FORMAT_CMAKE] = write_cmake;
    if (discovery->is_for_tensorflow)
        result->writers[GPUVET_FORMAT_TENSORFLOW] = write_tensorflow;
    return NULL;
}

gpuvet_error *gpuvet_find(const gpuvet_find_options *options, gpuvet_result **result)
{
    return ask(find, options, result);
}
