// Writing a build down, and reading it back.
#include "stamp/stamp.h"
#include "api/call.h"
#include "base/failed_reads.h"
#include "report/report.h"
#include "rules/judge.h"
#include "scan/kernels.h"

static Version driver_floor(Arena *arena, const Inventory *inventory)
{
    KernelLookup facts = kernel_lookup_from_files(arena);
    return survey(arena, &facts, inventory).min_driver.version;
}

static const Error *take_own_host(Arena *arena, const gpuvet_host *given, Host *host)
{
    TRY(take_host(arena, given, host));
    return host->root ? error_new(arena, ERROR_USAGE, "stamp and show take no root") : NULL;
}

static void write_stamp_text(Page *page, const void *stamping)
{
    write_stamping(page, stamping);
}

// The name and the version are settings like any other, which a later one overrides.
static Strings pairs_of(Arena *arena, const gpuvet_stamp_options *options)
{
    Strings pairs = {0}, settings = take_list(arena, options->settings);
    if (options->name)
        PUSH(arena, &pairs, str_format(arena, "name=%s", options->name));
    if (options->version)
        PUSH(arena, &pairs, str_format(arena, "version=%s", options->version));
    APPEND(arena, &pairs, &settings);
    return pairs;
}

static Strings wheels_of(Arena *arena, const gpuvet_stamp_options *options)
{
    Strings wheels = {0}, more = take_list(arena, options->wheels);
    if (options->wheel)
        PUSH(arena, &wheels, str_copy(arena, options->wheel));
    APPEND(arena, &wheels, &more);
    return wheels;
}

static const Error *stamp(const void *given, gpuvet_result *result)
{
    Arena *arena = result->arena;
    gpuvet_stamp_options options = {0};
    Host host;
    TRY(take_options(arena, given, &options, sizeof options));
    TRY(check_flags(arena, options.flags, GPUVET_STAMP_VERSION_FROM_TAG));
    TRY(take_own_host(arena, options.host, &host));
    StampRequest request = {
        .host = &host,
        .format = options.format,
        .output = str_copy(arena, options.output),
        .wheels = wheels_of(arena, &options),
        .completes_version = options.flags & GPUVET_STAMP_VERSION_FROM_TAG,
        .checkout = options.source,
        .dialect = options.dialect,
        .from = take_list(arena, options.binaries),
        .archs = take_list(arena, options.archs),
        .with = take_list(arena, options.components),
        .pairs = pairs_of(arena, &options),
        .driver_floor = driver_floor,
        .stamp_text = stamp_json,
    };
    Stamping *stamping = NEW(arena, Stamping);
    TRY(stamp_build(arena, &request, stamping));
    put_stamping(result->document, stamping);
    result->answer = stamping;
    result->write_text = write_stamp_text;
    return NULL;
}

gpuvet_error *gpuvet_stamp(const gpuvet_stamp_options *options, gpuvet_result **result)
{
    return ask(stamp, options, result);
}

static void write_show_text(Page *page, const void *showing)
{
    write_showing(page, showing);
}

static const Error *show(const void *given, gpuvet_result *result)
{
    Arena *arena = result->arena;
    gpuvet_show_options options = {0};
    Host host;
    TRY(take_options(arena, given, &options, sizeof options));
    TRY(check_flags(arena, options.flags, GPUVET_SHOW_VERIFY));
    TRY(take_own_host(arena, options.host, &host));
    ShowRequest request = {&host, str_copy(arena, options.path), options.flags & GPUVET_SHOW_VERIFY,
                           take_list(arena, options.binaries), driver_floor};
    if (!request.path)
        return error_new(arena, ERROR_USAGE, "name a wheel, module, binary or installed package");
    if (request.from.count && !request.verifies)
        return error_new(arena, ERROR_USAGE, "--from goes with --verify");
    Showing *showing = NEW(arena, Showing);
    failed_reads_keep(arena);
    TRY(show_build(arena, &request, showing));
    put_showing(result->document, showing);
    result->answer = showing;
    result->write_text = write_show_text;
    return NULL;
}

gpuvet_error *gpuvet_show(const gpuvet_show_options *options, gpuvet_result **result)
{
    return ask(show, options, result);
}
