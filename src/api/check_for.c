#include "api/check_for.h"

#include "find/dependencies.h"
#include "find/find.h"
#include "report/report.h"

static void write_text(Page *page, const void *checks)
{
    write_stack_checks(page, checks);
}

const Error *check_stacks(Arena *arena, const Host *host, const Strings *paths,
                          const char *versions, const Waivers *waivers, StackChecks *checks)
{
    Stack stack;
    TRY(stack_parse(arena, versions, &stack));
    Linker *linker = linker_create(arena, host);
    EACH (path, paths) {
        CudaDependencies dependencies;
        TRY(read_cuda_dependencies_of_typed(linker, *path, &dependencies));
        PUSH(arena, checks, judge_stack(arena, *path, &dependencies, stack, waivers));
    }
    return NULL;
}

bool names_machine(const gpuvet_check_options *options)
{
    return (options->gpus && *options->gpus) || (options->on && *options->on) ||
           options->machines || options->driver || options->min_driver || options->glibc ||
           options->cpu || options->into;
}

const Error *set_stack_result(gpuvet_result *result, const StackChecks *checks,
                              const Waivers *waivers)
{
    Strings unused = unused_waivers(result->arena, waivers);
    put_stack_checks(result->document, checks);
    put_strings(result->document, "unused_waivers", &unused);
    result->answer = checks;
    result->write_text = write_text;
    return NULL;
}
