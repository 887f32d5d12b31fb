// Lists as people paste them: what pip, uv, conda or collect_env printed, among prompts, banners,
// fences and prose.
#include <string.h>

#include "base/json.h"
#include "base/python_packaging.h"
#include "base/span.h"
#include "locks/lock.h"
#include "locks/readers.h"
#include "paste/paste.h"
#include "tables/python_packages.h"

#define REPORT_HEADING "Collecting environment information"

typedef enum {
    ROW_BLANK,
    ROW_FENCE,
    ROW_SHELL_NOISE, // a prompt, a banner or a table's rule
    ROW_HEADING,     // of a table
    ROW_PROSE,
    ROW_NAME,        // one word, which is a package only within a list
    ROW_REQUIREMENT, // a line that pip would take
    ROW_TABLE,       // "torch  2.8.0"
    ROW_CONDA,
} RowKind;

typedef struct {
    RowKind kind;
    size_t line;
    const char *text;
    bool is_decorated;     // pip would not take the line as it stands
    bool is_marked;        // by collect_env, as in "[pip3] torch==2.8.0"
    LockedPackage package; // of a table's row, or conda's
} Row;

typedef VEC(Row) Rows;

typedef struct {
    Arena *arena;
    bool is_report, is_in_table, is_conda;
} Context;

static bool is_shell_noise(const char *text)
{
    return glob_matches("?(\\(*\\) )@([$%!]|❯|➜|PS [A-Z]:|[A-Z]:\\\\|*@*[$#%] |*[$#%] "
                        "@(pip|uv|python|conda))*",
                        text) ||
           glob_matches("?(uv |python* -m )@(pip?(3)|conda|mamba|micromamba) @(list|freeze|env)*",
                        text) ||
           glob_matches("@(Using Python|\\[notice\\]|WARNING:|DEPRECATION:|Note:|List of "
                        "packages|@EXPLICIT|~)*",
                        text) ||
           !text[strspn(text, "-=:+. ")] || str_starts(text, "─");
}

// Takes off the marks of a quotation, of a list and of collect_env, and a Markdown table's bars.
static void undecorate(Arena *arena, Row *row)
{
    Span rest = span_of(row->text);
    span_take_all(&rest, "> ");
    row->is_marked = span_take(&rest, "[pip3]") || span_take(&rest, "[pip]") ||
                     span_take(&rest, "[uv]") || span_take(&rest, "[conda]");
    if (!span_take(&rest, "- ") && !span_take(&rest, "+ "))
        span_take(&rest, "* ");
    char *text = str_slice(arena, rest.chars, rest.length);
    for (char *bar = text; *rest.chars == '|' && (bar = strchr(bar, '|'));)
        *bar = ' ';
    if (glob_matches("`[!`]*`", text))
        text = str_slice(arena, text + 1, strlen(text) - 2);
    text = str_trim(arena, text);
    row->is_decorated = !str_equal(text, row->text);
    row->text = text;
}

static bool is_gpu_name(Arena *arena, const char *name)
{
    return leads_to_gpu_code(python_name_normalise(arena, name), &(Strings){0});
}

// Whether a table's row is conda's. Its third column is a build string, while pip's is a folder, a
// build number or a newer version.
static bool has_conda_build(const Context *context, const Strings *words)
{
    if (words->count < 3 || words->count > 4 || glob_matches("@(/*|[a-z]:*)", words->items[2]))
        return false;
    const char *build = words->items[2];
    if (python_version_is_valid(build) && !context->is_conda)
        return words->count == 4 && !glob_matches("@(wheel|sdist|/*)", words->items[3]);
    return context->is_conda || strpbrk(build, DIGITS);
}

static RowKind read_table_row(Context *context, Row *row)
{
    Arena *arena = context->arena;
    Strings words = str_split(arena, row->text, " ");
    if (words.count < 2 || !strchr(DIGITS, *words.items[1]))
        return ROW_PROSE;
    const char *version = words.items[1];
    const char *name = str_slice(arena, words.items[0], strcspn(words.items[0], ":"));
    bool is_labelled = !str_equal(name, words.items[0]); // "torch: 2.8.0"
    if (!glob_matches("[a-z0-9_]*([-a-z0-9_.])", name) ||
        (is_labelled && !is_gpu_name(arena, name)))
        return ROW_PROSE;
    bool is_conda = has_conda_build(context, &words);
    context->is_conda |= is_conda;
    if (is_conda && !str_starts(words.items[2], "pypi_") && !str_starts(words.items[2], "dev_"))
        return parse_conda_package(arena,
                                   str_format(arena, "%s=%s=%s", name, version, words.items[2]),
                                   &row->package)
                   ? ROW_CONDA
                   : ROW_PROSE;
    bool is_valid = python_version_is_valid(version);
    bool has_words =
        words.count > 2 && !is_conda && !glob_matches("@([0-9/]*|[a-z]:*)", words.items[2]);
    if (!context->is_in_table && !is_conda &&
        (!is_valid || has_words || (context->is_report && !row->is_marked) ||
         glob_matches("@(python|cuda|cudnn|rocm|ubuntu|debian|windows|driver|gcc|pytorch)", name)))
        return ROW_PROSE;
    row->package = (LockedPackage){python_name_normalise(arena, name), is_valid ? version : NULL};
    // An editable install names its folder, and `pip list -v` names site-packages.
    row->package.has_source = words.count > 2 && glob_matches("@(dev_*|/*)", words.items[2]) &&
                              !str_ends(words.items[2], "-packages");
    return ROW_TABLE;
}

// "pytorch=2.1.0=py3.10_cuda12.1_cudnn8.9.2_0", or a file's URL
static RowKind read_conda_row(Arena *arena, Row *row)
{
    if (!glob_matches("@(+([! =])=?(=)+([! =])=+([! =;])|*/*.@(conda|tar.bz2)?(#*))", row->text) ||
        glob_matches("@(*[<>,;]*|-*)", row->text) ||
        (strstr(row->text, ".tar.bz2") &&
         !glob_matches("*/@(noarch|+([a-z])-*64*)/*", row->text)) ||
        !parse_conda_package(arena, row->text, &row->package))
        return ROW_PROSE;
    if (!row->package.build || !str_starts(row->package.build, "pypi_"))
        return ROW_CONDA;
    row->package = (LockedPackage){row->package.name, row->package.version};
    return ROW_TABLE;
}

static RowKind read_requirement_row(Arena *arena, const Row *row)
{
    const char *text = row->text, *options = strstr(text, " -");
    LockedPackage package;
    if (glob_matches("-@([rcefi]|-[a-z])*", text))
        return ROW_REQUIREMENT;
    if (!parse_requirement(arena, ".",
                           options ? str_slice(arena, text, (size_t)(options - text)) : text,
                           &package))
        return ROW_PROSE;
    if (package.has_source && !package.specifiers) // a path or URL may be mere prose
        return glob_matches("+([a-z])+*://*", text) ? ROW_REQUIREMENT
               : strchr(text, ' ')                  ? ROW_PROSE
                                                    : ROW_NAME;
    bool is_bare = !package.version && !package.has_source &&
                   !strpbrk(package.specifiers, DIGITS) && !package.marker && !package.extras.count;
    return is_bare ? ROW_NAME : ROW_REQUIREMENT;
}

static RowKind classify(Context *context, Row *row)
{
    if (!*row->text)
        return ROW_BLANK;
    if (str_starts(row->text, "```") || str_starts(row->text, "~~~"))
        return ROW_FENCE;
    if (glob_matches("@(Package|Name)+( )Version*", row->text))
        return ROW_HEADING;
    if (is_shell_noise(row->text))
        return ROW_SHELL_NOISE;
    RowKind kind = read_conda_row(context->arena, row);
    kind = kind == ROW_PROSE ? read_table_row(context, row) : kind;
    return kind == ROW_PROSE ? read_requirement_row(context->arena, row) : kind;
}

static Rows split_rows(Context *context, const char *text, size_t most)
{
    Rows rows = {0};
    for (size_t count = 0; *text && rows.count < most;) {
        Row row = {.line = count + 1};
        const char *start = text + strspn(text, " \t>");
        bool is_conda_heading =
            *start == '#' && glob_matches("# Name+([ \t])Version*",
                                          str_slice(context->arena, start, strcspn(start, "\n")));
        row.text = next_requirements_line(context->arena, &text, &count);
        undecorate(context->arena, &row);
        context->is_report |= row.is_marked || str_starts(row.text, REPORT_HEADING);
        context->is_conda |= is_conda_heading || (row.is_marked && str_starts(start, "[conda]"));
        row.kind = is_conda_heading ? ROW_HEADING : classify(context, &row);
        if (row.kind == ROW_HEADING)
            context->is_conda = is_conda_heading || glob_matches("Name*", row.text);
        context->is_in_table =
            row.kind == ROW_HEADING ||
            (context->is_in_table && row.kind != ROW_FENCE && row.kind != ROW_PROSE);
        if (row.kind != ROW_BLANK || (rows.count && rows.items[rows.count - 1].kind != ROW_BLANK))
            PUSH(context->arena, &rows, row);
    }
    return rows;
}

// Where a list of objects begins, perhaps after a prompt or a fence; or NULL.
static const char *json_list_in(const char *text)
{
    enum { MAX_LINES_BEFORE = 5 };
    for (int i = 0; i <= MAX_LINES_BEFORE && *text; i++, text = str_next_line(text)) {
        text += strspn(text, BLANKS);
        if (*text == '[' && text[1 + strspn(text + 1, BLANKS)] == '{')
            return text;
    }
    return NULL;
}

bool is_pasted_list(Arena *arena, const char *text)
{
    enum { MAX_ROWS_TRIED = 2000 };
    SCRATCH(scratch, arena);
    Context context = {scratch};
    Rows rows = split_rows(&context, text, MAX_ROWS_TRIED);
    bool has_row = false, is_plain = true;
    EACH (row, &rows) {
        bool is_command = row->kind <= ROW_PROSE && installed_words(row->text);
        has_row |= row->kind >= ROW_REQUIREMENT || row->kind == ROW_HEADING || is_command;
        is_plain &= !is_command && !row->is_decorated && row->kind != ROW_FENCE &&
                    row->kind != ROW_HEADING && row->kind < ROW_TABLE &&
                    (row->kind != ROW_SHELL_NOISE || glob_matches("@(.|..|${*)", row->text));
    }
    return json_list_in(text) || context.is_report || (has_row && !is_plain);
}

// `pip list --format=json`, or `conda list --json`
static const Error *read_json_list(Reading *reading, Lock *lock)
{
    Arena *arena = reading->arena;
    json_error_t fault;
    const json_t *list =
                     json_parse(arena, json_list_in(lock->text), JSON_DISABLE_EOF_CHECK, &fault),
                 *item;
    Place place = {lock->name};
    if (!list)
        return error_new(arena, ERROR_DAMAGED, "%s: is not valid JSON, at line %d: %s", lock->name,
                         fault.line, fault.text);
    EACH_JSON (item, list) {
        const char *name = json_text_at(item, "name"), *version = json_text_at(item, "version");
        const char *build = json_text_at(item, "build_string");
        if (!name || !version || !glob_matches("+([-a-z0-9_.])", name))
            return error_new(arena, ERROR_DAMAGED,
                             "%s: item %zu is not a package with a name and a version", lock->name,
                             item_at + 1);
        LockedPackage package;
        if (build && !str_starts(build, "pypi_") &&
            parse_conda_package(arena, str_format(arena, "%s=%s=%s", name, version, build),
                                &package)) {
            TRY(add_conda_package(reading, lock, &place, package));
            continue;
        }
        package = (LockedPackage){
            python_name_normalise(arena, name), python_version_is_valid(version) ? version : NULL,
            .has_source = json_text_at(item, "editable_project_location") != NULL};
        TRY(add_package(reading, lock, &place, package));
    }
    return NULL;
}

static void read_report_heading(Arena *arena, const char *line, Lock *lock)
{
    const char *version = line_value(line, "PyTorch version"),
               *python = line_value(line, "Python version");
    const char *cuda = line_value(line, "CUDA used to build PyTorch");
    if (version)
        lock->framework_version = str_trim(arena, version);
    if (cuda)
        lock->framework_cuda = str_trim(arena, cuda);
    if (python)
        lock->python = version_scan(python, NULL);
}

static bool is_beside_a_package(const Rows *rows, const Row *row, int step)
{
    enum { MAX_NAMES_BETWEEN = 200 };
    size_t at = (size_t)(row - rows->items) + (size_t)step;
    for (int i = 0; i < MAX_NAMES_BETWEEN && at < rows->count && rows->items[at].kind == ROW_NAME;
         i++)
        at += (size_t)step;
    return at < rows->count && rows->items[at].kind >= ROW_REQUIREMENT;
}

// Whether a line that was not understood may be a package. Dropping such a line is an error.
static bool may_be_a_package(Arena *arena, const Rows *rows, const Row *row)
{
    const char *first = str_slice(arena, row->text, strspn(row->text, LETTERS DIGITS "-_."));
    int neighbours = is_beside_a_package(rows, row, -1) + is_beside_a_package(rows, row, 1);
    bool looks_pinned = glob_matches("+([-a-z0-9_.[]|])*( )[=<>~]*", row->text);
    return neighbours == 2 || (neighbours && looks_pinned) ||
           (is_gpu_name(arena, first) &&
            !glob_matches("@(cuda*|nvidia-smi|pytorch|torch.*)", first) &&
            strpbrk(row->text + strlen(first), DIGITS) &&
            str_split(arena, row->text, " ").count <= 3);
}

static const Error *add_row(Reading *reading, Lock *lock, const Rows *rows, const Row *row,
                            size_t *passed_over)
{
    Arena *arena = reading->arena;
    Place place = {lock->name, ROLE_REQUIREMENT, row->line};
    if (row->kind == ROW_CONDA)
        return add_conda_package(reading, lock, &place, row->package);
    if (row->kind == ROW_TABLE)
        return add_package(reading, lock, &place, row->package);
    if (row->kind == ROW_REQUIREMENT ||
        (row->kind == ROW_NAME && !lock->is_report &&
         (is_gpu_name(arena, row->text) || is_beside_a_package(rows, row, -1) ||
          is_beside_a_package(rows, row, 1))))
        return read_requirements_line(reading, lock, &place, row->text);
    if (row->kind == ROW_PROSE && !lock->is_report && may_be_a_package(arena, rows, row))
        return error_at(arena, &place,
                        error_new(arena, ERROR_DAMAGED,
                                  "is not a requirement, or a row of a table: %.80s",
                                  without_credentials(arena, row->text)));
    *passed_over += row->kind == ROW_PROSE || row->kind == ROW_NAME;
    return NULL;
}

// collect_env lists every copy that it finds, and Python imports the first. Its [conda] rows may be
// from another environment, so such a row counts only if its version agrees with pip's.
static void keep_first_copies(Arena *arena, LockedPackages *packages)
{
    Map firsts = {0};
    size_t kept = 0;
    EACH (package, packages) {
        LockedPackage *first = map_get(&firsts, package->name);
        if (!first) {
            packages->items[kept] = *package;
            map_put(arena, &firsts, package->name, &packages->items[kept++]);
        } else if (package->is_conda && str_equal(first->version, package->version)) {
            *first = *package;
        }
    }
    packages->count = kept;
}

const Error *read_pasted_list(Reading *reading, Lock *lock)
{
    enum { MAX_ROWS = 10 * LOCK_MAX_PACKAGES };
    Arena *arena = reading->arena;
    if (json_list_in(lock->text))
        return read_json_list(reading, lock);
    Context context = {arena};
    Rows rows = split_rows(&context, lock->text, MAX_ROWS);
    if (rows.count == MAX_ROWS)
        return error_new(arena, ERROR_LIMIT, "%s: has %d lines or more", lock->name, MAX_ROWS);
    lock->is_report = context.is_report;
    bool has_heading = false, has_pip = false, is_cut = false;
    size_t passed_over = 0;
    EACH (row, &rows) {
        read_report_heading(arena, row->text, lock);
        has_heading |= row->kind == ROW_HEADING;
        has_pip |= row->kind == ROW_TABLE && str_equal(row->package.name, "pip");
        is_cut |= row->kind == ROW_SHELL_NOISE && glob_matches("@(...*|*grep*|*head*)", row->text);
        TRY(add_row(reading, lock, &rows, row, &passed_over));
    }
    bool is_whole = has_heading && has_pip && !is_cut;
    size_t row_count = lock->packages.count;
    Map listed = {0};
    EACH (package, &lock->packages)
        map_add(arena, &listed, package->name);
    EACH (row, &rows)
        if (!lock->is_report && row->kind >= ROW_SHELL_NOISE && row->kind <= ROW_PROSE &&
            (!is_whole || installed_words(row->text)))
            TRY(read_pasted_prose(reading, lock, &(Place){lock->name, ROLE_REQUIREMENT, row->line},
                                  row->text, &listed));
    if (passed_over && !lock->is_report)
        PUSH(arena, &lock->notes,
             str_format(arena, "%s of other text named no package",
                        str_counted(arena, passed_over, "line")));
    if (lock->is_report)
        keep_first_copies(arena, &lock->packages);
    lock->is_whole = is_whole && lock->packages.count == row_count;
    return NULL;
}
