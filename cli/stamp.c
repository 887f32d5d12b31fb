#include <signal.h>
#include <stdlib.h>

#include "cli.h"

enum {
    FORMAT,
    WHEEL,
    OUTPUT,
    NAME,
    VERSION,
    VERSION_FROM_TAG,
    SOURCE,
    FROM,
    ARCHS,
    DIALECT,
    WITH,
    SET,
    QUIET
};

static const Choice formats[] = {{"python"}, {"paddle"}, {"tensorflow"}, {"c"}, {"json"}, {0}};
static const Choice dialects[] = {{"pytorch"}, {"cmake"}, {"tensorflow"},
                                  {"paddle"},  {"nvcc"},  {0}};

static const Option options[] = {
    [FORMAT] = {"format", "FORMAT", "write a file:", .choices = formats},
    [WHEEL] = {"wheel", "FILE", "stamp a wheel and any that follow, in place unless -o is given",
               TAKES_PATH},
    [OUTPUT] = {"output", "FILE", "the file to write; for c, FILE.h and FILE.c", TAKES_PATH,
                .letter = 'o'},
    [NAME] = {"name", "NAME", "the package; a wheel supplies its own"},
    [VERSION] = {"version", "VERSION", "its version; a wheel supplies its own"},
    [VERSION_FROM_TAG] = {"version-from-tag", NULL,
                          "if HEAD's tag adds a suffix such as rc1 to the version, take it"},
    [SOURCE] = {"source", "DIR", "the git checkout; default: the current folder", TAKES_FOLDER},
    [FROM] = {"from", "PATH", "built binaries, to read targets and versions from; repeatable",
              TAKES_PATH, .repeats = true},
    [ARCHS] = {"archs", "LIST", "targets as the build tool spelled them, if there is no binary yet",
               .repeats = true},
    [DIALECT] = {"dialect", "TOOL", "that tool:", .choices = dialects},
    [WITH] = {"with", "LIST", "the components that the build used, or none",
              .choices = component_choices, .repeats = true},
    [SET] = {"set", "KEY=VALUE", "override a fact or add one; repeatable", .repeats = true},
    [QUIET] = {"quiet", NULL, "print only warnings and errors"},
    {0},
};

static int run(const Arguments *arguments)
{
    if (arguments->operands[0] && option_value(arguments, FORMAT))
        return complain("an operand is a wheel to stamp; with --format, name binaries with --from");
    // libzip converts members' times through local time, which would shift any that fall in a
    // daylight-saving gap.
    setenv("TZ", "UTC0", 1);
    signal(SIGXFSZ, SIG_IGN); // so that a limit on file size is an error, and the draft is removed
    gpuvet_host host = host_at(NULL);
    gpuvet_stamp_options request = {
        .size = sizeof request,
        .format = option_value(arguments, FORMAT),
        .wheel = option_value(arguments, WHEEL),
        .output = option_value(arguments, OUTPUT),
        .name = option_value(arguments, NAME),
        .version = option_value(arguments, VERSION),
        .source = option_value(arguments, SOURCE),
        .binaries = arguments->values[FROM],
        .archs = arguments->values[ARCHS],
        .dialect = option_value(arguments, DIALECT),
        .components = arguments->values[WITH],
        .settings = arguments->values[SET],
        .host = &host,
        .wheels = arguments->operands,
        .flags = option_value(arguments, VERSION_FROM_TAG) ? GPUVET_STAMP_VERSION_FROM_TAG : 0U,
    };
    gpuvet_result *result;
    gpuvet_error *error = gpuvet_stamp(&request, &result);
    const gpuvet_value *warnings = gpuvet_value_member(gpuvet_result_root(result), "warnings");
    for (size_t i = 0; i < gpuvet_value_count(warnings); i++)
        complain("warning: %s", gpuvet_value_string(gpuvet_value_item(warnings, i)));
    if (error || !option_value(arguments, QUIET))
        return finish(error, result, arguments->json, STATUS_OK);
    gpuvet_result_free(result);
    return STATUS_OK;
}

const Command stamp_command = {
    "stamp",
    "Record how a package was built, in a generated module or in a wheel",
    {.value = "[WHEEL...]", "A WHEEL is stamped, as with --wheel.", TAKES_PATH},
    options,
    "Example: gpuvet stamp dist/*.whl\n"
    "Example: gpuvet stamp --format python -o ops/build_info.py --version 1.0 --from build/\n"
    "Without --with, the components are those that the binaries link or open; with no binaries, "
    "all that `gpuvet find` finds. A file that would not change is not rewritten.",
    run,
};
