#include "fix/installer.h"

#include "base/json.h"
#include "base/path.h"
#include "base/python_packaging.h"
#include "base/span.h"
#include "formats/formats.h"
#include "io/program.h"
#include "io/search.h"
#include "locks/lock.h"

enum { MAX_QUOTED = 500, DATE_LENGTH = sizeof "2025-06-10" - 1 };

static const char *python_of(const Installers *installers)
{
    return path_join(installers->arena, installers->prefix, "bin/python");
}

static bool has_own_pip(const Installers *installers)
{
    return host_glob(installers->arena, &(Host){0}, installers->prefix,
                     "lib/python*/site-packages/pip/__main__.py")
        .count;
}

static const char *find_program(const Installers *installers, PackageTool tool)
{
    static const char *const names[] = {
        [TOOL_PIP] = "pip pip3", [TOOL_UV_PIP] = "uv",     [TOOL_CONDA] = "mamba conda micromamba",
        [TOOL_UV] = "uv",        [TOOL_POETRY] = "poetry", [TOOL_PIXI] = "pixi"};
    static const char *const variables[] = {"CONDA_EXE", "MAMBA_EXE"};
    if (tool == TOOL_PIP && has_own_pip(installers))
        return python_of(installers);
    EACH_ROW (variable, variables) {
        const char *path = host_variable(installers->host, *variable);
        if (tool == TOOL_CONDA && path && is_file(path))
            return path;
    }
    Strings list = str_split(installers->arena, names[tool], " ");
    EACH (name, &list) {
        const char *path = program_on_path(installers->arena, installers->host, *name);
        if (path)
            return path;
    }
    return NULL;
}

Installer usable_installer(const Installers *installers, Installer installer)
{
    if (is_conda_installer(installer))
        return installer;
    bool has_uv = find_program(installers, TOOL_UV_PIP),
         has_pip = find_program(installers, TOOL_PIP);
    return has_uv == has_pip ? installer : has_uv ? INSTALLER_UV : INSTALLER_PIP;
}

// The program, with the words that point it at the environment. Empty if it is not installed.
static Strings start_command(const Installers *installers, PackageTool tool, const char *verb)
{
    Arena *arena = installers->arena;
    Strings command = {0};
    const char *program = find_program(installers, tool);
    if (!program)
        return command;
    PUSH(arena, &command, program);
    if (tool == TOOL_PIP && has_own_pip(installers))
        add_words(arena, &command, "-m pip");
    else if (tool == TOOL_PIP)
        PUSH(arena, &command, str_format(arena, "--python=%s", python_of(installers)));
    if (tool == TOOL_UV_PIP)
        PUSH(arena, &command, "pip");
    add_words(arena, &command, verb);
    if (tool == TOOL_UV_PIP)
        PUSH(arena, &command, str_format(arena, "--python=%s", python_of(installers)));
    if (tool == TOOL_CONDA && !str_equal(verb, "search"))
        PUSH(arena, &command, str_format(arena, "--prefix=%s", installers->prefix));
    return command;
}

// Clears the user's variables that could send an install elsewhere, or let pip uninstall a package
// from outside the environment.
static Strings variables_for(const Installers *installers, PackageTool tool)
{
    const char *const settings[][2] = {
        {"PYTHONPATH"},
        {"PIP_TARGET"},
        {"PIP_PREFIX"},
        {"PIP_ROOT"},
        {"PIP_PYTHON"},
        {"UV_NO_SYNC"},
        {"PIP_USER", "0"},
        {"PYTHONNOUSERSITE", "1"},
        {"PIP_NO_INPUT", "1"},
        {"PIP_DISABLE_PIP_VERSION_CHECK", "1"},
        {"UV_PYTHON_DOWNLOADS", "never"},
        {"CONDA_REGISTER_ENVS", "false"},
        {"NO_COLOR", "1"},
        {"FORCE_COLOR"},
        {"UV_PROJECT_ENVIRONMENT", installers->prefix},
        {"VIRTUAL_ENV", tool == TOOL_POETRY ? installers->prefix : NULL},
    };
    Strings variables = installers->host->environment;
    EACH_ROW (setting, settings)
        variables = variables_with(installers->arena, &variables, (*setting)[0], (*setting)[1]);
    return variables;
}

static const Error *run(Installers *installers, PackageTool tool, const Strings *command,
                        SupervisedRun *result)
{
    Arena *arena = installers->arena;
    *result = (SupervisedRun){.output = "", .errors = ""};
    Strings variables = variables_for(installers, tool);
    TRY(supervised_run(arena, command, &variables, &installers->supervision, result));
    installers->has_broken_lease |= result->has_broken_lease;
    if (!result->status)
        return NULL;
    const char *said = *result->errors ? result->errors : result->output;
    Strings words = str_split(arena, without_credentials(arena, said), BLANKS);
    said = str_join(arena, &words, " ");
    const char *start = strcasestr(said, "error:");
    start = start ? start : said + strlen(said) - MIN(strlen(said), MAX_QUOTED);
    return error_new(
        arena,
        strstr(said, "No space left") || strstr(said, "quota exceeded") ? ERROR_LIMIT
                                                                        : ERROR_UNREADABLE,
        "%s failed: %.*s", package_tool_name(tool), MAX_QUOTED,
        result->has_broken_lease ? "it tried to write to a file that the backup shares" : start);
}

bool is_lack_of_space(const Error *error)
{
    return error->code == ERROR_LIMIT;
}

static const Error *lacks_tool(const Installers *installers, PackageTool tool)
{
    return error_new(installers->arena, ERROR_USAGE, "installing needs %s, which is not on PATH",
                     tool == TOOL_CONDA                        ? "conda, mamba or micromamba"
                     : tool == TOOL_PIP || tool == TOOL_UV_PIP ? "uv or pip"
                                                               : package_tool_name(tool));
}

// pip reports an unreachable index as a missing package too, but only after "Retrying".
static bool has_no_solution(const SupervisedRun *result)
{
    static const char *const phrases[] = {"No solution found",    "No matching distribution",
                                          "ResolutionImpossible", "Could not solve",
                                          "UnsatisfiableError",   "PackagesNotFoundError",
                                          "solver_problems",      "No entries matching"};
    EACH_ROW (phrase, phrases)
        if (strstr(result->errors, *phrase) || strstr(result->output, *phrase))
            return !strstr(result->errors, "Retrying (");
    return false;
}

static const Error *find_with_uv(Installers *installers, const ReleaseQuery *query,
                                 Release *release)
{
    Arena *arena = installers->arena;
    SCRATCH(scratch, arena);
    const char *list;
    TRY(program_input(arena, scratch, str_format(arena, "%s%s\n", query->name, query->specifiers),
                      &list));
    Strings command = start_command(installers, TOOL_UV_PIP, "compile");
    add_words(arena, &command, "--quiet --no-deps --only-binary=:all: --format=pylock.toml");
    PUSH(arena, &command, list);
    if (query->takes_lowest)
        PUSH(arena, &command, "--resolution=lowest");
    if (query->before)
        PUSH(arena, &command, str_format(arena, "--exclude-newer=%sT23:59:59Z", query->before));
    SupervisedRun result;
    const Error *error = run(installers, TOOL_UV_PIP, &command, &result);
    if (error)
        return has_no_solution(&result) ? NULL : error;
    json_t *lock;
    TRY(toml_parse(arena, result.output, strlen(result.output), &lock));
    const json_t *package = json_array_get(json_object_get(lock, "packages"), 0);
    const char *time =
        json_text_at(json_array_get(json_object_get(package, "wheels"), 0), "upload-time");
    *release =
        (Release){json_text_at(package, "version"),
                  time && strlen(time) >= DATE_LENGTH ? str_slice(arena, time, DATE_LENGTH) : NULL};
    return NULL;
}

typedef VEC(Release) Releases;

static const Error *list_with_pip(Installers *installers, const char *name, Releases *releases)
{
    static const char heading[] = "Available versions:";
    Arena *arena = installers->arena;
    Strings command = start_command(installers, TOOL_PIP, "index versions --only-binary=:all:");
    PUSH(arena, &command, name);
    SupervisedRun result;
    const Error *error = run(installers, TOOL_PIP, &command, &result);
    const char *line = strstr(result.output, heading);
    if (error || !line)
        return has_no_solution(&result) ? NULL : error;
    line += strlen(heading);
    Strings versions = str_split(arena, str_slice(arena, line, strcspn(line, "\n")), ", \r");
    EACH (version, &versions)
        PUSH(arena, releases, {*version});
    return NULL;
}

// conda gives {NAME: [...]}, and mamba {"result": {"pkgs": [...]}}.
static const Error *list_with_conda(Installers *installers, const char *name, Releases *releases)
{
    enum { SECONDS_A_DAY = 24 * 60 * 60 };
    Arena *arena = installers->arena;
    Strings command = start_command(installers, TOOL_CONDA, "search");
    add_words(arena, &command, "--json -c conda-forge");
    PUSH(arena, &command, name);
    SupervisedRun result;
    const Error *error = run(installers, TOOL_CONDA, &command, &result);
    if (error)
        return has_no_solution(&result) ? NULL : error;
    const json_t *root = json_parse(arena, result.output, 0, NULL),
                 *builds = json_object_get(root, name);
    builds = builds ? builds : json_object_get(json_object_get(root, "result"), "pkgs");
    for (size_t i = 0; i < json_array_size(builds); i++) {
        const json_t *build = json_array_get(builds, i);
        json_int_t time = json_integer_value(json_object_get(build, "timestamp"));
        time /= time > UINT32_MAX ? 1000 : 1; // conda's is in milliseconds
        if (json_text_at(build, "version") && str_equal(json_text_at(build, "name"), name))
            PUSH(arena, releases,
                 {json_text_at(build, "version"),
                  time > 0 ? days_later(arena, "1970-01-01", (int)(time / SECONDS_A_DAY)) : NULL});
    }
    return NULL;
}

static void choose_among(Arena *arena, const Releases *releases, const ReleaseQuery *query,
                         Release *best)
{
    bool is_conda = is_conda_installer(query->installer);
    EACH (release, releases) {
        if (release_satisfies(arena, is_conda, release->version, query->specifiers) != ANSWER_YES ||
            python_version_is_prerelease(release->version) ||
            (query->before && (!release->date || strcmp(release->date, query->before) > 0)))
            continue;
        int order = best->version ? release_compare(is_conda, release->version, best->version) : 0;
        bool is_earlier_build =
            !order && best->date && release->date && strcmp(release->date, best->date) < 0;
        if (!best->version || is_earlier_build || (query->takes_lowest ? order < 0 : order > 0))
            *best = *release;
    }
}

const Error *installer_find_release(Installers *installers, const ReleaseQuery *query,
                                    Release *release)
{
    Arena *arena = installers->arena;
    Installer installer = usable_installer(installers, query->installer);
    PackageTool tool = is_conda_installer(installer) ? TOOL_CONDA
                       : installer == INSTALLER_UV   ? TOOL_UV_PIP
                                                     : TOOL_PIP;
    *release = (Release){0};
    if (!find_program(installers, tool))
        return lacks_tool(installers, tool);
    if (tool == TOOL_UV_PIP)
        return find_with_uv(installers, query, release);
    const char *key = str_format(arena, "%d %s", tool, query->name);
    Releases *releases = map_get(&installers->listings, key);
    if (!releases) {
        releases = NEW(arena, Releases);
        TRY((tool == TOOL_PIP ? list_with_pip : list_with_conda)(installers, query->name,
                                                                 releases));
        map_put(arena, &installers->listings, key, releases);
    }
    choose_among(arena, releases, query, release);
    return NULL;
}

// The command as the plan prints it, with the options that make it safe to run unattended.
static const Error *whole_command(const Installers *installers, const PlanCommand *plan,
                                  Strings *command)
{
    Arena *arena = installers->arena;
    *command = start_command(installers, plan->tool, plan->words.items[0]);
    if (!command->count)
        return lacks_tool(installers, plan->tool);
    for (size_t i = 1; i < plan->words.count; i++)
        PUSH(arena, command, plan->words.items[i]);
    if (plan->tool == TOOL_CONDA)
        add_words(arena, command, "--yes --json");
    if (plan->installs && (plan->tool == TOOL_PIP || plan->tool == TOOL_UV_PIP))
        PUSH(arena, command, "--only-binary=:all:");
    if (plan->installs && plan->tool == TOOL_UV_PIP && installers->is_copy)
        PUSH(arena, command,
             "--link-mode=hardlink"); // with symbolic links, a program could write to the cache
    return NULL;
}

static void add_change(Arena *arena, PackageChanges *changes, const json_t *package, bool is_conda)
{
    const char *name = json_text_at(package, "name"), *version = json_text_at(package, "version");
    if (name && version)
        PUSH(arena, changes, {is_conda ? name : package_key(arena, name), NULL, version, is_conda});
}

// uv prints " + torch==2.8.0" for each, and pip and conda give JSON.
static void read_dry_run(Arena *arena, PackageTool tool, const SupervisedRun *result,
                         PackageChanges *changes)
{
    Strings lines = str_split(arena, tool == TOOL_UV_PIP ? result->errors : "", "\n");
    EACH (line, &lines) {
        const char *version = strstr(*line, "==");
        if (str_starts(*line, " + ") && version)
            PUSH(arena, changes,
                 {package_key(arena, *line + strlen(" + ")), NULL,
                  str_slice(arena, version + 2, strcspn(version + 2, BLANKS))});
    }
    const json_t *root = json_parse(arena, result->output, 0, NULL);
    const json_t *wheels = json_object_get(root, "install"),
                 *linked = json_object_get(json_object_get(root, "actions"), "LINK");
    for (size_t i = 0; i < json_array_size(wheels); i++)
        add_change(arena, changes, json_object_get(json_array_get(wheels, i), "metadata"), false);
    for (size_t i = 0; i < json_array_size(linked); i++)
        add_change(arena, changes, json_array_get(linked, i), true);
}

// Refuses a configured target, prefix or root. No option or variable can undo one: with an empty
// --prefix, pip installs below /.
static const Error *check_settings(Installers *installers, PackageTool tool)
{
    static const struct {
        PackageTool tool;
        const char *shown, *name;
    } settings[] = {
        {TOOL_PIP, "global.target=", "global.target"},
        {TOOL_PIP, "install.target=", "install.target"},
        {TOOL_PIP, "global.prefix=", "global.prefix"},
        {TOOL_PIP, "install.prefix=", "install.prefix"},
        {TOOL_PIP, "global.root=", "global.root"},
        {TOOL_PIP, "install.root=", "install.root"},
        {TOOL_UV_PIP, " target: Some(", "pip.target"},
        {TOOL_UV_PIP, " prefix: Some(", "pip.prefix"},
    };
    bool is_pip = tool == TOOL_PIP;
    if (installers->has_safe_settings || (!is_pip && tool != TOOL_UV_PIP))
        return NULL;
    Strings command =
        start_command(installers, tool, is_pip ? "config list" : "install --show-settings pip");
    SupervisedRun result;
    TRY(run(installers, tool, &command, &result));
    EACH_ROW (setting, settings)
        if (setting->tool == tool && strstr(result.output, setting->shown))
            return error_new(installers->arena, ERROR_USAGE,
                             "%s's setting %s would send an install out of the environment; %s",
                             is_pip ? "pip" : "uv", setting->name,
                             is_pip ? "`pip config debug` names its file"
                                    : "see uv.toml and pyproject.toml");
    installers->has_safe_settings = true;
    return NULL;
}

const Error *installer_dry_run(Installers *installers, const PlanCommand *plan,
                               const Strings *constraints, PackageChanges *changes,
                               bool *is_possible)
{
    Arena *arena = installers->arena;
    SCRATCH(scratch, arena);
    Strings command;
    TRY(whole_command(installers, plan, &command));
    TRY(check_settings(installers, plan->tool)); // even a dry run of uv makes its target folder
    add_words(arena, &command,
              plan->tool == TOOL_PIP ? "--dry-run --quiet --report=-" : "--dry-run");
    // Conda respects installed packages' requirements anyway.
    if (constraints->count && plan->tool != TOOL_CONDA) {
        const char *list;
        TRY(program_input(arena, scratch, str_join(arena, constraints, "\n"), &list));
        PUSH(arena, &command, str_format(arena, "--constraint=%s", list));
    }
    SupervisedRun result;
    const Error *error = run(installers, plan->tool, &command, &result);
    *is_possible = !error;
    if (error)
        return has_no_solution(&result) ? NULL : error;
    read_dry_run(arena, plan->tool, &result, changes);
    return NULL;
}

const Error *installer_run(Installers *installers, const PlanCommand *plan,
                           const PackageChanges *changes)
{
    Arena *arena = installers->arena;
    Strings command, names = {0};
    TRY(whole_command(installers, plan, &command));
    TRY(check_settings(installers, plan->tool));
    EACH (change, changes) {
        PUSH(arena, &names, change->name);
        if (plan->tool == TOOL_UV && plan->installs)
            PUSH(arena, &command, str_format(arena, "--no-build-package=%s", change->name));
    }
    Host host = *installers->host;
    host.environment = variables_with(arena, &host.environment, "POETRY_INSTALLER_ONLY_BINARY",
                                      str_join(arena, &names, ","));
    Installers restricted = *installers;
    restricted.host = &host;
    const Error *error = run(&restricted, plan->tool, &command, &(SupervisedRun){0});
    installers->has_broken_lease = restricted.has_broken_lease;
    return error;
}
