#include "locks/detect.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/span.h"
#include "facts/catalogue.h"
#include "facts/read.h"
#include "formats/formats.h"
#include "io/folder.h"
#include "locks/lock.h"
#include "locks/readers.h"
#include "tables/python_packages.h"

enum { HEAD_BYTES = 512, MAX_LINES_TRIED = 200 };

static LockKind kind_by_name(const char *path)
{
    static const struct {
        const char *glob;
        LockKind kind;
    } names[] = {
        {"@(pyproject.toml|setup.py|setup.cfg)", LOCK_PROJECT},
        {"pixi.lock", LOCK_PIXI},
        {"@(pylock*.toml|uv.lock|poetry.lock|*.py.lock)", LOCK_PYLOCK},
        {"environment*.y?(a)ml", LOCK_CONDA_ENVIRONMENT},
        {"@(*requirements*.@(txt|in)|*.lock)", LOCK_REQUIREMENTS},
    };
    EACH_ROW (name, names)
        if (glob_matches(name->glob, path_name(path)))
            return name->kind;
    return LOCK_NONE;
}

static bool begins_like_text(Arena *arena, Source file)
{
    char head[HEAD_BYTES];
    const char *text = source_peek_text(file, 0, head, sizeof head);
    if (str_starts(text, "\xFF\xFE") || str_starts(text, "\xFE\xFF"))
        return true;
    return file.size && strlen(text) == MIN(file.size, sizeof head - 1) &&
           !is_facts_file(arena, file) && file_signature(arena, file, true).type == FILE_UNKNOWN;
}

// Peeks at standard input without consuming it: with pread() for a file, and tee() for a pipe.
static bool standard_input_is_text(Arena *arena)
{
    enum { SHORTEST_SURE = 3 }; // a compressed stream's magic may come a byte at a time
    char head[HEAD_BYTES];
    int copy[2];
    ssize_t size = pread(STDIN_FILENO, head, sizeof head, 0);
    if (size < 0 && pipe2(copy, O_CLOEXEC) == 0) {
        if (tee(STDIN_FILENO, copy[1], sizeof head, 0) > 0)
            size = read(copy[0], head, sizeof head);
        close(copy[0]);
        close(copy[1]);
    }
    return size >= SHORTEST_SURE && begins_like_text(arena, source_of_memory(head, (size_t)size));
}

bool holds_text(Arena *arena, const char *path)
{
    SCRATCH(scratch, arena);
    if (str_equal(path, "-"))
        return standard_input_is_text(scratch);
    if (is_shell_pipe(path) || (kind_at(arena, path) == NODE_FILE && kind_by_name(path)))
        return true;
    // Leave a file that is named like a binary to the binary readers, whose errors say more.
    if (glob_matches("*.@(so?(.*)|a|o|dll|pyd|exe|whl|conda|deb|zip|tar?(.*)|tgz|sif|sqsh|fatbin|"
                     "cubin|ptx|hsaco|co)",
                     path_name(path)))
        return false;
    Source file;
    return kind_at(arena, path) == NODE_FILE && !source_open(scratch, scratch, path, &file) &&
           file.size <= LOCK_MAX_BYTES && begins_like_text(scratch, file);
}

static bool has_line(const char *text, const char *start)
{
    for (; *text; text = str_next_line(text))
        if (str_starts(text, start))
            return true;
    return false;
}

const char *advice_for_file(const char *path, const char *text)
{
    static const char *const rows[][2] = {
        {"@(Dockerfile*|Containerfile*|*.dockerfile|?(docker-)compose*.y?(a)ml)",
         "describes an image that is not built yet; build it, then run `docker save IMAGE | gpuvet "
         "check -`. Or check the requirements that it installs"},
        {"*.def", "describes an image that is not built yet; build it, and check the .sif file"},
        {"Pipfile?(.lock)", "is Pipenv's; run `pipenv requirements | gpuvet check -`"},
        {"pdm.lock", "is PDM's; run `pdm export | gpuvet check -`"},
        {"pixi.toml", "is pixi's manifest; run `pixi lock`, and check pixi.lock"},
        {"*conda-lock.y?(a)ml",
         "is conda-lock's; run `conda-lock render`, and check the list that it writes"},
        {"@(meta|recipe).yaml", "is a conda recipe; build it, and check the package"},
        {"spack.@(yaml|lock)", "is Spack's; install it, and check the folder of its view"},
        {"@(CMakeLists.txt|Makefile|*.cu)",
         "is source; `gpuvet check --build` tells whether CUDA code compiles here"},
        {"*.ipynb",
         "is a notebook; check its project, or run `pip freeze | gpuvet check -` where it runs"},
        {"@(*.py|*.sh)",
         "is a script; check its project's folder, or watch it with `gpuvet run -- COMMAND`"},
    };
    if (kind_by_name(path) == LOCK_PROJECT)
        return NULL;
    EACH_ROW (row, rows)
        if (glob_matches((*row)[0], path_name(path)))
            return (*row)[1];
    return has_line(text, "FROM ") && has_line(text, "RUN ") ? rows[0][1] : NULL;
}

static bool is_known_name(Arena *arena, const char *name)
{
    name = python_name_normalise(arena, name);
    return leads_to_gpu_code(name, &(Strings){0}) || is_known_without_gpu_code(name);
}

static bool has_requirement(Arena *arena, const char *text)
{
    SCRATCH(scratch, arena);
    for (size_t tried = 0, count = 0; *text && tried < MAX_LINES_TRIED;) {
        const char *line = next_requirements_line(scratch, &text, &count),
                   *options = strstr(line, " -");
        tried += *line != '\0';
        LockedPackage package;
        if (glob_matches("@(-[recif] "
                         "|--@(?(extra-)index|pypi-url|find-links|requirement|pre|no-@(index|"
                         "binary))|git+)*",
                         line))
            return true;
        if (parse_requirement(scratch, ".",
                              options ? str_slice(scratch, line, (size_t)(options - line)) : line,
                              &package) &&
            (package.wheels.count ||
             (package.specifiers &&
              (*package.specifiers || package.has_source || is_known_name(scratch, package.name)))))
            return true;
    }
    return false;
}

LockKind lock_kind_of(Arena *arena, const char *path, const char *text)
{
    LockKind named = kind_by_name(path);
    if (named && named != LOCK_REQUIREMENTS)
        return named;
    if (has_line(text, "lock-version") || has_line(text, "[[package"))
        return LOCK_PYLOCK;
    if (has_line(text, "[project") || has_line(text, "[tool.poetry") ||
        has_line(text, "[dependency-groups"))
        return LOCK_PROJECT;
    if (has_line(text, "environments:"))
        return LOCK_PIXI;
    if (has_line(text, "dependencies:"))
        return LOCK_CONDA_ENVIRONMENT;
    if (glob_matches("*.@(toml|y?(a)ml)", path))
        return LOCK_NONE;
    if (is_pasted_list(arena, text))
        return LOCK_INSTALLED;
    return named || has_requirement(arena, text) ? LOCK_REQUIREMENTS : LOCK_NONE;
}

bool is_typed_requirement(Arena *arena, const char *operand, bool is_among_requirements)
{
    PythonRequirement requirement;
    if (kind_at(arena, operand) != NODE_OTHER || strpbrk(operand, "\r\n"))
        return false;
    bool is_valid = python_requirement_parse(arena, operand, &requirement);
    // Take "torch=>2" for a malformed requirement and not for a missing file, so that the error
    // helps.
    if (requirement.name && operand[strlen(requirement.name)] &&
        strchr("=<>~![ ", operand[strlen(requirement.name)]))
        return is_valid || strpbrk(operand, "=<>");
    return is_valid && !strchr(operand, '.') &&
           (is_among_requirements ||
            (leads_to_gpu_code(python_name_normalise(arena, operand), &(Strings){0}) &&
             !glob_matches("*@(env|build)*", operand)));
}
