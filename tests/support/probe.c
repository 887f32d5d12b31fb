// Prints what the library's inner functions answer, for the tests whose oracles are in Python.
// Each line of input is a question: its name, and then its arguments, with tabs between them.
#include <stdio.h>
#include <string.h>

#include "base/conda_spec.h"
#include "base/python_packaging.h"
#include "scan/readers.h"
#include "tables/tables.h"

enum { MAX_FIELDS = 8 };

static const char *const answers[] = {"no", "unknown", "yes"};

static const char *or_null(const char *field)
{
    return *field ? field : NULL;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static const char *order_sign(int order)
{
    return order < 0 ? "<" : order > 0 ? ">" : "=";
}

static const char *version(Arena *arena, char **fields)
{
    if (!python_version_is_valid(fields[0]))
        return "invalid";
    return str_format(arena, "%s %d", version_text(arena, python_version_release(fields[0])),
                      python_version_is_prerelease(fields[0]));
}

static const char *compare(Arena *arena, char **fields)
{
    (void)arena;
    return order_sign(python_version_compare(fields[0], fields[1]));
}

static const char *satisfies(Arena *arena, char **fields)
{
    (void)arena;
    return python_specifiers_are_valid(fields[1])
               ? answers[python_version_satisfies(fields[0], fields[1])]
               : "invalid";
}

static const char *requirement(Arena *arena, char **fields)
{
    PythonRequirement parsed;
    if (!python_requirement_parse(arena, fields[0], &parsed))
        return "invalid";
    return str_format(arena, "%s\t%s\t%s\t%s\t%s", parsed.name,
                      str_join(arena, &parsed.extras, ","), parsed.specifiers, or_empty(parsed.url),
                      or_empty(parsed.marker));
}

static const char *marker(Arena *arena, char **fields)
{
    MarkerEnvironment environment = {
        version_parse(fields[1]), or_null(fields[2]), str_equal(fields[3], "Windows"),
        str_split(arena, fields[4], ","), str_split(arena, fields[5], ",")};
    return answers[python_marker_holds(arena, fields[0], &environment)];
}

static const char *conda_compare(Arena *arena, char **fields)
{
    (void)arena;
    return order_sign(conda_version_compare(fields[0], fields[1]));
}

static const char *conda_matches(Arena *arena, char **fields)
{
    CondaSpec spec;
    if (!conda_spec_parse(arena, fields[0], &spec))
        return "invalid";
    Answer answer = conda_spec_matches(&spec, or_null(fields[1]), or_null(fields[2]));
    return str_format(arena, "%s %s", spec.name, answers[answer]);
}

static const char *compiler(Arena *arena, char **fields)
{
    Source file;
    Compiler read;
    const Error *error = source_open(arena, arena, fields[0], &file);
    if (error || (error = compiler_read(arena, file, &read)))
        return error->message;
    if (read.kind == COMPILER_NONE)
        return "none";
    return str_format(arena, "%s\t%s\t%s\t%s\t%s\t%s", compiler_kind_name(read.kind),
                      or_empty(version_text(arena, read.version)),
                      targets_text(arena, &read.targets),
                      read.targets_are_from_table ? "table" : "bytes", or_empty(read.builtins),
                      or_empty(version_text(arena, read.ptx_isa)));
}

static const char *host_compilers(Arena *arena, char **fields)
{
    HostCompilerLimits limits = host_compiler_limits(version_parse(fields[0]));
    return str_format(arena, "%u %u", limits.gcc, limits.clang);
}

static const struct {
    const char *name;
    const char *(*answer)(Arena *arena, char **fields);
} questions[] = {
    {"version", version},
    {"compare", compare},
    {"satisfies", satisfies},
    {"requirement", requirement},
    {"marker", marker},
    {"conda-compare", conda_compare},
    {"conda-matches", conda_matches},
    {"compiler", compiler},
    {"host-compilers", host_compilers},
};

static void answer_all(void *arena)
{
    static char line[1 << 20];
    while (fgets(line, sizeof line, stdin)) {
        SCRATCH(scratch, arena);
        line[strcspn(line, "\n")] = '\0';
        char *rest = line, *fields[MAX_FIELDS];
        for (size_t i = 0; i < MAX_FIELDS; i++)
            fields[i] = str_copy(scratch, or_empty(strsep(&rest, "\t")));
        EACH_ROW (question, questions)
            if (str_equal(question->name, fields[0]))
                puts(question->answer(scratch, fields + 1));
    }
}

int main(void)
{
    Arena *arena = arena_create();
    bool is_done = arena && arena_run(arena, answer_all, arena);
    arena_destroy(arena);
    return !is_done;
}
