#include "stamp/stamp.h"

#include <string.h>
#include <strings.h>

#include "base/path.h"
#include "base/text.h"
#include "formats/stamp.h"
#include "io/folder.h"
#include "stamp/draft.h"
#include "stamp/generate.h"
#include "stamp/records.h"
#include "stamp/steps.h"
#include "stamp/wheel.h"
#include "world/predict.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._+-"

typedef struct {
    Arena *arena;
    const StampRequest *request;
    Stamping *stamping;
    BuildSources sources;
    Inventory inventory;
    const char *wheel;
} Job;

typedef const char *Generator(Arena *arena, const Build *build, const char *json);

typedef struct {
    const char *name;
    const Error *(*write)(const Job *job, Generator *generate);
    Generator *generate;
} Format;

static bool is_made_of(const char *text, const char *characters)
{
    return text && *text && !text[strspn(text, characters)];
}

static const char *stamp_text(const Job *job, bool is_one_line)
{
    return job->request->stamp_text(job->arena, &job->stamping->build, is_one_line);
}

static const Error *write_output(const Job *job, const char *path, const char *text)
{
    return write_if_changed(job->arena, path, text, &job->stamping->outputs);
}

// With no generator, writes the stamp as JSON.
static const Error *write_one_file(const Job *job, Generator *generate)
{
    return write_output(job, job->request->output,
                        generate
                            ? generate(job->arena, &job->stamping->build, stamp_text(job, true))
                            : stamp_text(job, false));
}

static const Error *write_c_pair(const Job *job, Generator *unused)
{
    (void)unused;
    Arena *arena = job->arena;
    const char *output = job->request->output;
    bool is_source = safe_fnmatch("*.@(c|cc|cpp|cxx|cu)", output, FNM_EXTMATCH) == 0;
    const char *base = is_source || str_ends(output, ".h")
                           ? str_slice(arena, output, (size_t)(strrchr(output, '.') - output))
                           : output;
    const char *stem = path_name(base);
    if (!is_made_of(stem, PLAIN_CHARACTERS))
        return error_new(arena, ERROR_USAGE,
                         "%s: the file's name begins each C name, so use letters, digits and _",
                         output);
    TRY(write_output(job, str_format(arena, "%s.h", base), c_header(arena, stem)));
    return write_output(job, is_source ? output : str_format(arena, "%s.c", base),
                        c_source(arena, &job->stamping->build, stamp_text(job, true), stem));
}

static const Format formats[] = {
    {"python", write_one_file, python_module},
    {"paddle", write_one_file, paddle_module},
    {"tensorflow", write_one_file, tensorflow_module},
    {"c", write_c_pair, NULL},
    {"json", write_one_file, NULL},
};

// Takes the package's own record as evidence, unless it is unreadable or about to be replaced.
static void read_own_record(Job *job, const Contents *contents)
{
    Arena *arena = job->arena;
    Description record = {0};
    if (describe_modules(arena, contents, &record) || !record.source)
        return;
    if (contents->archive ||
        !str_equal(file_identity(arena, path_join(arena, contents->folder, record.source)),
                   file_identity(arena, job->request->output ? job->request->output : "")))
        job->sources.record = record.build;
}

static const Error *hear_binaries(Job *job, const char *path)
{
    Arena *arena = job->arena;
    Inventory part;
    TRY(inventory_read(arena, job->request->host, path, &part));
    TRY(inventory_add(arena, &part, &job->inventory));
    if (!part.binaries.count && !part.unread.count)
        return error_new(arena, ERROR_USAGE, "%s: holds no binaries", path);
    Contents contents;
    if (part.is_folder && !(part.archive_info.kind ? contents_of_archive(arena, &part, &contents)
                                                   : contents_of_folder(arena, path, &contents)))
        read_own_record(job, &contents);
    return NULL;
}

// A binary of a kind that gpuvet cannot read is an error, unless the user gives the facts with
// --with.
static const Error *refuse_unread(const Job *job)
{
    UnreadFiles files = unread_that_count(job->arena, &job->inventory);
    EACH (file, &files) {
        if (file->error->code != ERROR_UNSUPPORTED)
            return file->error;
        if (!job->sources.settings.has_with)
            return error_new(job->arena, ERROR_UNSUPPORTED,
                             "%s; so state what the build used, with --with and --archs",
                             file->error->message);
    }
    return NULL;
}

static const Error *gather(Job *job)
{
    Arena *arena = job->arena;
    EACH (path, &job->request->from)
        TRY(hear_binaries(job, *path));
    TRY(refuse_unread(job));
    job->sources.traces = traces_of(arena, &job->inventory, job->request->driver_floor);
    TRY(gather_build(arena, &job->sources, job->stamping));
    return strlen(stamp_text(job, false)) < STAMP_MAX_BYTES
               ? NULL
               : error_new(arena, ERROR_LIMIT, "the stamp would be over 1 MiB");
}

static const Error *stamp_files(Job *job)
{
    const StampRequest *request = job->request;
    EACH_ROW (format, formats) {
        if (strcasecmp(format->name, request->format) != 0)
            continue;
        if (!request->output)
            return error_new(job->arena, ERROR_USAGE, "name the file to write with -o");
        TRY(gather(job));
        return format->write(job, format->generate);
    }
    return error_new(job->arena, ERROR_USAGE,
                     "unknown format '%s'; give python, paddle, tensorflow, c or json",
                     request->format);
}

// Wheels

typedef struct {
    Wheel wheel;
    Contents contents;
    char *metadata, *record, *stamp; // as they were; the stamp may be NULL
} OldWheel;

static const char *in_dist_info(Arena *arena, const OldWheel *old, const char *name)
{
    return path_join(arena, old->wheel.dist_info, name);
}

static const Error *take_identity(Arena *arena, const Contents *contents, Build *build)
{
    if (!is_made_of(contents->name, PLAIN_CHARACTERS) ||
        !is_made_of(contents->version, PLAIN_CHARACTERS "!") ||
        !is_made_of(contents->dist_info, PLAIN_CHARACTERS "!"))
        return error_new(arena, ERROR_DAMAGED, "is damaged: it has no valid name and version");
    if ((build->name &&
         !str_equal(package_key(arena, build->name), package_key(arena, contents->name))) ||
        (build->version && !str_equal(build->version, contents->version)))
        return error_new(arena, ERROR_USAGE, "is %s %s, and a stamp cannot rename it",
                         contents->name, contents->version);
    build->name = contents->name;
    build->version = contents->version;
    return NULL;
}

static const Error *read_old_wheel(Job *job, const Inventory *unpacked, OldWheel *old)
{
    Arena *arena = job->arena;
    Contents *contents = &old->contents;
    if (unpacked->archive_info.kind != ARCHIVE_KIND_WHEEL)
        return error_new(arena, ERROR_UNSUPPORTED, "is not a wheel");
    TRY(contents_of_archive(arena, unpacked, contents));
    TRY(take_identity(arena, contents, &job->sources.settings.build));
    const char *metadata = in_dist_info(arena, old, "METADATA");
    Source file;
    TRY(contents_open(arena, contents, metadata, &file));
    TRY(contents_read(arena, contents, metadata, &old->metadata));
    TRY(contents_read(arena, contents, in_dist_info(arena, old, "RECORD"), &old->record));
    TRY(contents_read(arena, contents, in_dist_info(arena, old, STAMP_FILE), &old->stamp));
    if (!old->metadata || file.size != strlen(old->metadata))
        return error_new(arena, ERROR_DAMAGED, "is damaged: its METADATA is not text");
    return old->record ? wheel_check(arena, &old->wheel, contents, old->record)
                       : error_new(arena, ERROR_DAMAGED, "is damaged: it has no RECORD");
}

static const Error *write_wheel(const Job *job, OldWheel *old)
{
    Arena *arena = job->arena;
    const char *input = job->wheel;
    const char *output = job->request->output ? job->request->output : input;
    if (is_folder(output))
        output = path_join(arena, output, path_name(input));
    NewMember members[] = {
        {in_dist_info(arena, old, "METADATA"),
         metadata_stamped(arena, old->metadata, &job->stamping->build, old->stamp)},
        {in_dist_info(arena, old, STAMP_FILE), stamp_text(job, false)},
        {in_dist_info(arena, old, "RECORD"), NULL},
    };
    members[2].text = record_with(arena, old->record, members, COUNT(members));
    bool is_changed = !str_equal(members[2].text, old->record) ||
                      !str_equal(file_identity(arena, input), file_identity(arena, output));
    PUSH(arena, &job->stamping->outputs, {output, is_changed});
    return is_changed
               ? wheel_rewrite(arena, &old->wheel, members, COUNT(members), members[0].name, output)
               : NULL;
}

// Prefer a module's commit to a binary's note, which may come from a bundled library.
static void read_built_in_commit(Job *job, const Contents *contents)
{
    Arena *arena = job->arena;
    Description note = {0};
    if (job->sources.record.commit)
        job->sources.built_in = job->sources.record;
    else if (!describe_notes(arena, contents, &note) && note.build.name &&
             str_equal(package_key(arena, note.build.name), package_key(arena, contents->name)))
        job->sources.built_in = note.build;
}

static const Error *stamp_wheel(Job *job)
{
    Arena *arena = job->arena;
    const char *path = job->wheel;
    OldWheel old;
    Inventory *unpacked = NEW(arena, Inventory);
    TRY(error_about(arena, path, wheel_open(arena, path, &old.wheel)));
    TRY(inventory_read(arena, job->request->host, path, unpacked));
    TRY(error_about(arena, path, read_old_wheel(job, unpacked, &old)));
    TRY(inventory_add(arena, unpacked, &job->inventory));
    read_own_record(job, &old.contents);
    read_built_in_commit(job, &old.contents);
    TRY(gather(job));
    return write_wheel(job, &old);
}

// `wheel` is NULL for generated files.
static const Error *stamp_one(Arena *arena, const StampRequest *request, const char *wheel,
                              Stamping *stamping)
{
    Job job = {arena, request, stamping, .wheel = wheel,
               .sources = {request->host, request->checkout, request->completes_version}};
    TRY(settings_read(arena, &request->pairs, &request->with, &request->archs, request->dialect,
                      &job.sources.settings));
    return wheel ? stamp_wheel(&job) : stamp_files(&job);
}

// Keeps only each wheel's result, so that just one wheel is unpacked at a time.
static const Error *stamp_one_of_many(Arena *arena, const StampRequest *request, const char *wheel,
                                      Stamping *all)
{
    SCRATCH(scratch, arena);
    Stamping one = {0};
    const Error *error = stamp_one(scratch, request, wheel, &one);
    if (error)
        return error_copy(
            arena, strstr(error->message, wheel) ? error : error_about(scratch, wheel, error));
    Build *build = NEW(arena, Build);
    TRY(stamp_parse(arena, request->stamp_text(scratch, &one.build, true), build));
    if (!all->outputs.count)
        all->build = *build;
    EACH (output, &one.outputs)
        PUSH(arena, &all->outputs, {str_copy(arena, output->path), output->is_changed, build});
    EACH (warning, &one.warnings)
        PUSH(arena, &all->warnings, str_format(arena, "%s: %s", wheel, *warning));
    return NULL;
}

const Error *stamp_build(Arena *arena, const StampRequest *request, Stamping *stamping)
{
    const Strings *wheels = &request->wheels;
    if (!request->format == !wheels->count)
        return error_new(arena, ERROR_USAGE, "give either --format and -o, or --wheel");
    if (str_equal(request->output, "") || str_equal(request->output, "-"))
        return error_new(arena, ERROR_USAGE, "-o takes the name of a file");
    if (wheels->count && request->completes_version)
        return error_new(arena, ERROR_USAGE,
                         "a wheel has its own version, which no tag can change");
    if (wheels->count <= 1)
        return stamp_one(arena, request, wheels->count ? wheels->items[0] : NULL, stamping);
    if (request->output && !is_folder(request->output))
        return error_new(arena, ERROR_USAGE, "with several wheels, -o must be a folder");
    Map names = {0};
    EACH (wheel, wheels)
        if (request->output && !map_add(arena, &names, path_name(*wheel)))
            return error_new(arena, ERROR_USAGE, "two wheels are named %s", path_name(*wheel));
    EACH (wheel, wheels)
        TRY(stamp_one_of_many(arena, request, *wheel, stamping));
    return NULL;
}
