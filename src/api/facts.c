#include "api/call.h"
#include "facts/saved.h"
#include "io/folder.h"
#include "report/report.h"
#include "stamp/draft.h"
#include "world/world.h"

static void write_text(Page *page, const void *saving)
{
    write_saving(page, saving);
}

static const Error *facts(const void *given, gpuvet_result *result)
{
    Arena *arena = result->arena;
    gpuvet_facts_options options = {0};
    Host host;
    TRY(take_options(arena, given, &options, sizeof options));
    if (!options.path || !options.output)
        return error_new(arena, ERROR_USAGE, "name a package, and with -o the file for its facts");
    TRY(take_host(arena, options.host, &host));
    if (host.root)
        return error_new(arena, ERROR_USAGE, "facts cannot be saved from under a root");
    const char *identity = file_identity(arena, options.output);
    if (identity && str_equal(identity, file_identity(arena, options.path)))
        return error_new(arena, ERROR_USAGE, "%s: its facts would replace it", options.path);
    TRY(check_replaceable(arena, options.output));
    Profiles *profiles;
    TRY(take_profiles(arena, options.profiles, &profiles));

    SavedPackage package;
    Outputs outputs = {0};
    const char *path = str_copy(arena, options.path), *output = str_copy(arena, options.output);
    TRY(read_all_facts(arena, &host, profiles, path, &package));
    TRY(write_if_changed(arena, output, facts_text(arena, &package), &outputs));
    Saving *saving = NEW(arena, Saving);
    *saving = (Saving){path, output, package.sha256, package.files.count};
    EACH (file, &package.files) {
        saving->binaries += file->binary != NULL;
        if (file->error)
            PUSH(arena, &saving->unread,
                 str_format(arena, "%s: %s", file->name, file->error->message));
    }
    put_saving(result->document, saving);
    result->answer = saving;
    result->write_text = write_text;
    return NULL;
}

gpuvet_error *gpuvet_facts(const gpuvet_facts_options *options, gpuvet_result **result)
{
    return ask(facts, options, result);
}
