// Reads the recorded build of a wheel, module, binary or installed package.
#include <string.h>

#include "base/path.h"
#include "formats/formats.h"
#include "formats/stamp.h"
#include "io/folder.h"
#include "scan/locate.h"
#include "stamp/records.h"
#include "stamp/stamp.h"
#include "stamp/steps.h"
#include "tables/components.h"
#include "world/predict.h"

// What `show` was asked about: one binary, or a package's files.
typedef struct {
    const char *binary; // a file that carries its own stamp and its own code
    Contents contents;  // otherwise
    bool has_contents;
} Subject;

static const char *locate(Arena *arena, const Host *host, const char *path)
{
    const char *active = active_environment(host);
    Environment environment;
    if (!active || !*path || strchr(path, '/') || file_identity(arena, path) ||
        !environment_locate(arena, host, host_inner_path(arena, host, active), &environment))
        return path;
    const char *installed = installed_package(arena, &environment.site_folders, path);
    return installed ? installed : path;
}

// The top folder of the Python package that a file is in, or else the file's own folder.
static const char *package_folder(Arena *arena, const char *file)
{
    static const Host here = {0};
    const char *real = host_real_path(arena, &here, host_inner_path(arena, &here, file));
    const char *top = path_folder(arena, real ? real : file);
    while (strlen(top) > 1 && is_file(path_join(arena, path_folder(arena, top), "__init__.py")))
        top = path_folder(arena, top);
    return top;
}

static bool is_binary(Arena *arena, const char *path)
{
    SCRATCH(scratch, arena);
    Source file;
    if (source_open(scratch, scratch, path, &file))
        return false;
    FileType type = file_signature(scratch, file, false).type;
    return type == FILE_ELF || type == FILE_AR;
}

static const Error *describe_package(Arena *arena, const Contents *contents,
                                     Description *description)
{
    TRY(describe_dist_info(arena, contents, description));
    if (!description->source)
        TRY(describe_modules(arena, contents, description));
    return description->source ? NULL : describe_notes(arena, contents, description);
}

static const Error *describe_loose_file(Arena *arena, const ShowRequest *request, const char *path,
                                        Subject *subject, Description *description)
{
    TRY(describe_file(arena, path, description));
    subject->binary = is_binary(arena, path) ? path : NULL;
    bool may_be_record = !description->source && str_ends(path, ".py");
    if (subject->binary || !(may_be_record || (description->source && request->verifies)))
        return NULL;
    subject->has_contents =
        !contents_of_folder(arena, package_folder(arena, path), &subject->contents);
    if (!may_be_record || !subject->has_contents)
        return NULL;
    Description record = {0};
    TRY(describe_modules(arena, &subject->contents, &record));
    if (record.source &&
        str_equal(file_identity(arena, path),
                  file_identity(arena, path_join(arena, subject->contents.folder, record.source))))
        *description = record;
    return NULL;
}

// `archive` is NULL for any other path. A file that is no binary either may yet be a module.
static const Error *unpack(Arena *arena, const Host *host, const char *path,
                           const Inventory **archive)
{
    *archive = NULL;
    if (!is_file(path) || is_binary(arena, path))
        return NULL;
    Inventory *inventory = NEW(arena, Inventory);
    const Error *error = inventory_read(arena, host, path, inventory);
    *archive = inventory->archive_info.kind ? inventory : NULL;
    return *archive || !inventory->input ? error : NULL;
}

static const Error *describe(Arena *arena, const ShowRequest *request, const char *path,
                             const Inventory *archive, Subject *subject, Description *description)
{
    subject->has_contents = archive || is_folder(path);
    if (subject->has_contents) {
        TRY(archive ? contents_of_archive(arena, archive, &subject->contents)
                    : contents_of_folder(arena, path, &subject->contents));
        TRY(describe_package(arena, &subject->contents, description));
    } else {
        TRY(describe_loose_file(arena, request, path, subject, description));
    }
    return description->source
               ? NULL
               : error_new(arena, ERROR_UNSUPPORTED,
                           "has no stamp and no framework's build record; `gpuvet inspect` tells "
                           "what its binaries show");
}

static const Error *read_traces(Arena *arena, const ShowRequest *request, const Subject *subject,
                                Traces *traces, Strings *undecided)
{
    Inventory *inventory = NEW(arena, Inventory);
    EACH (path, &request->from)
        TRY(inventory_add_path(arena, request->host, *path, inventory));
    if (!request->from.count && subject->binary)
        TRY(inventory_add_path(arena, request->host, subject->binary, inventory));
    else if (!request->from.count && subject->has_contents)
        TRY(inventory_add_contents(arena, &subject->contents, inventory));
    UnreadFiles unread = unread_that_count(arena, inventory);
    EACH (file, &unread)
        PUSH(arena, undecided, file->error->message);
    *traces = traces_of(arena, inventory, request->driver_floor);
    return NULL;
}

// PyTorch and JAX record neither their targets nor their libraries, so take those from the
// binaries.
static void fill_gaps(Arena *arena, const Traces *traces, Description *description)
{
    Build *build = &description->build;
    EACH_ROW (component, main_components) {
        Version shown = traces->components[*component].version;
        if (description->is_silent[*component] && !build->components[*component].count &&
            shown.count) {
            build->components[*component] = shown;
            PUSH(arena, &description->from_binaries, component_info(*component)->name);
        }
    }
    build->targets = traces->targets;
    if (build->targets.count)
        PUSH(arena, &description->from_binaries, "targets");
}

static const Error *verify(Arena *arena, const Subject *subject, const Traces *traces,
                           Showing *showing)
{
    const Description *description = &showing->description;
    // That a whole package has no binaries is a result. For a lone file with none beside it, it is
    // a usage error.
    if (!traces->has_binaries && !subject->contents.dist_info && !showing->undecided.count)
        return error_new(arena, ERROR_USAGE,
                         "has no binaries to compare with; name them with --from");
    Description module = {0};
    if (subject->has_contents && describe_modules(arena, &subject->contents, &module))
        module = (Description){0};
    const Build *vouching = module.is_framework_record ? &module.build : &(Build){0};
    Differences all = verify_build(arena, description, traces, vouching);
    // A stamp in .dist-info is the one shown, but the package's users read the module, so verify
    // that too.
    if (module.is_stamp && str_ends(description->source, ".dist-info/" STAMP_FILE))
        verify_module(arena, &module, &description->build, traces, vouching, &all);
    EACH (difference, &all)
        // An unread file may hold what was not found.
        if (difference->found || !showing->undecided.count)
            PUSH(arena, &showing->differences, *difference);
    showing->is_verified = true;
    return NULL;
}

const Error *show_build(Arena *arena, const ShowRequest *request, Showing *showing)
{
    Subject subject = {0};
    Description *description = &showing->description;
    const char *path = locate(arena, request->host, request->path);
    TRY(error_about(arena, path,
                    request->verifies ? NULL : describe_wheel(arena, path, description)));
    if (description->source)
        return NULL;
    const Inventory *archive;
    TRY(unpack(arena, request->host, path, &archive));
    TRY(error_about(arena, path, describe(arena, request, path, archive, &subject, description)));
    bool has_gaps =
        description->lacks_targets && (description->is_silent[COMPONENT_CUDA] ||
                                       description->build.components[COMPONENT_CUDA].count ||
                                       build_extra(&description->build, "hip") ||
                                       build_extra(&description->build, ROCM_BUILD_KEY));
    if (!request->verifies && !has_gaps)
        return NULL;
    Traces traces;
    Strings undecided = {0};
    TRY(read_traces(arena, request, &subject, &traces, &undecided));
    showing->undecided = request->verifies ? undecided : (Strings){0};
    if (request->verifies)
        TRY(error_about(arena, request->path, verify(arena, &subject, &traces, showing)));
    if (has_gaps && !undecided.count)
        fill_gaps(arena, &traces, description);
    return NULL;
}
