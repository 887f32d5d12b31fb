#include "report/check.h"

#include "api/call.h"
#include "api/check_for.h"
#include "machine/named.h"
#include "rules/judge.h"
#include "scan/inventory.h"
#include "scan/kernels.h"

static const Error *read_policy(Arena *arena, const gpuvet_check_options *options, Policy *policy)
{
    TRY(check_flags(arena, options->flags, GPUVET_CHECK_STRICT | GPUVET_CHECK_NO_DEPS));
    policy->strict = options->flags & GPUVET_CHECK_STRICT;
    Strings waivers = take_list(arena, options->ignore);
    EACH (text, &waivers) {
        Waiver waiver;
        TRY(waiver_parse(arena, *text, &waiver));
        PUSH(arena, &policy->waivers, waiver);
    }
    return NULL;
}

static void write_text(Page *page, const void *judgements)
{
    write_check(page, judgements);
}

static const Error *check(const void *given, gpuvet_result *result)
{
    Arena *arena = result->arena;
    gpuvet_check_options options = {0};
    TRY(take_options(arena, given, &options, sizeof options));
    DearFacts facts = dear_facts_from_files(arena);
    Policy policy = {.facts = &facts};
    TRY(read_policy(arena, &options, &policy));
    Strings paths = take_list(arena, options.paths);
    if (options.compatible_with)
        return check_for(options.host, &paths, options.compatible_with, result);
    if (!paths.count)
        return error_new(arena, ERROR_USAGE, "name a file or folder to check");
    Machine *machine = NEW(arena, Machine);
    MachineNames names = {take_list(arena, options.gpus), options.driver, options.min_driver};
    TRY(machine_from_names(arena, &names, machine));

    Judgements *judgements = NEW(arena, Judgements);
    EACH (path, &paths) {
        Inventory *inventory = NEW(arena, Inventory);
        TRY(inventory_read(arena, *path, inventory));
        EACH (gpu, &machine->gpus)
            PUSH(arena, judgements, judge(arena, &policy, inventory, machine, gpu));
    }
    put_check(result->document, judgements);
    result->answer = judgements;
    result->write_text = write_text;
    return NULL;
}

gpuvet_error *gpuvet_check(const gpuvet_check_options *options, gpuvet_result **result)
{
    return ask(check, options, result);
}
