#include "locks/installer.h"

#include <string.h>

#include "base/path.h"
#include "base/span.h"
#include "base/text.h"
#include "io/program.h"
#include "locks/lock.h"
#include "locks/read_lock.h"

enum { NEWEST_MANYLINUX = 40, OLDEST_MANYLINUX = 17 };

const Error *find_uv(Arena *arena, const Host *host, const char **uv)
{
    static const Version oldest = V3(0, 6, 17);
    const char *path = program_on_path(arena, host, "uv"), *words[] = {path, "--version"};
    *uv = NULL;
    if (!path)
        return error_new(arena, ERROR_USAGE,
                         "resolving needs uv, which is not on PATH; `pip install uv` installs it");
    ProgramRun run;
    TRY(program_run(arena, &(Strings){words, COUNT(words)}, &host->environment, "", &run));
    Version version = version_scan(run.output + strcspn(run.output, DIGITS), NULL);
    if (version.count && version_compare(version, oldest) < 0)
        return error_new(arena, ERROR_USAGE,
                         "resolving needs uv %s or later, and %s is %s; `pip install -U uv` or "
                         "`uv self update` gives a newer one",
                         version_text(arena, oldest), path, version_text(arena, version));
    *uv = path;
    return NULL;
}

// Rounds the glibc down to one that uv has a manylinux tag for: 2.17, 2.28, or any from 2.31.
static unsigned glibc_minor(const PythonPlatform *platform)
{
    unsigned minor = platform->glibc.count > 1 ? platform->glibc.part[1] : NEWEST_MANYLINUX;
    return minor >= 31 ? MIN(minor, NEWEST_MANYLINUX) : minor >= 28 ? 28 : OLDEST_MANYLINUX;
}

// uv stops at the first index that has a name, while pip searches all. Lists that are written for
// pip get pip's rule.
static bool wants_every_index(const Fetcher *fetcher)
{
    LockKind kind = fetcher->lock->kind;
    return kind != LOCK_PROJECT && kind != LOCK_UV &&
           !host_variable(fetcher->host, "UV_INDEX_STRATEGY");
}

static Strings uv_command(Arena *arena, const Fetcher *fetcher, const char *words)
{
    const PythonPlatform *platform = &fetcher->platform;
    Strings command = {0};
    PUSH(arena, &command, fetcher->uv);
    add_words(arena, &command, words);
    add_words(arena, &command,
              str_format(arena, "--quiet --color=never --no-python-downloads --python-version=%s",
                         version_text(arena, version_cut(platform->python, 2))));
    // uv has no option for a free-threaded Python, so it lists every platform's wheels for one.
    PUSH(arena, &command,
         platform->is_free_threaded ? "--universal"
                                    : str_format(arena, "--python-platform=%s-manylinux_2_%u",
                                                 cpu_name(platform->cpu), glibc_minor(platform)));
    if (fetcher->lock->torch_index)
        PUSH(arena, &command,
             str_format(arena, "--torch-backend=%s", path_name(fetcher->lock->torch_index)));
    if (wants_every_index(fetcher))
        PUSH(arena, &command, "--index-strategy=unsafe-best-match");
    return command;
}

static Strings pip_command(Arena *arena, const Fetcher *fetcher)
{
    const PythonPlatform *platform = &fetcher->platform;
    Strings command = {0};
    const char *pip = program_on_path(arena, fetcher->host, "pip"), *cpu = cpu_name(platform->cpu);
    PUSH(arena, &command, pip ? pip : program_on_path(arena, fetcher->host, "pip3"));
    add_words(arena, &command,
              str_format(arena,
                         "download --quiet --no-input --disable-pip-version-check --no-deps "
                         "--only-binary=:all: --python-version=%s --platform=linux_%s "
                         "-r /dev/stdin",
                         version_text(arena, version_cut(platform->python, 2)), cpu));
    for (unsigned minor = glibc_minor(platform); minor >= 5; minor--) {
        PUSH(arena, &command, str_format(arena, "--platform=manylinux_2_%u_%s", minor, cpu));
        if (minor == OLDEST_MANYLINUX)
            PUSH(arena, &command, str_format(arena, "--platform=manylinux2014_%s", cpu));
    }
    if (platform->is_free_threaded)
        PUSH(arena, &command, str_format(arena, "--abi=cp3%ut", platform->python.part[1]));
    return command;
}

// uv reads none of pip's settings, so pip's indexes are copied to uv's variables where those are
// unset.
static Strings environment_of(Arena *arena, const Fetcher *fetcher)
{
    static const struct {
        const char *pip, *uv, *newer_uv;
    } indexes[] = {{"PIP_INDEX_URL", "UV_INDEX_URL", "UV_DEFAULT_INDEX"},
                   {"PIP_EXTRA_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_INDEX"}};
    const Host *host = fetcher->host;
    // In pip, a file's own --index-url overrides the variables. In uv it does not, so drop them.
    bool has_own_index = fetcher->lock->skips_pypi;
    Strings environment = {0};
    EACH (setting, &host->environment)
        if (!str_starts(*setting, "TMPDIR=") &&
            !(has_own_index &&
              (str_starts(*setting, "UV_INDEX_URL=") || str_starts(*setting, "UV_DEFAULT_INDEX="))))
            PUSH(arena, &environment, *setting);
    PUSH(arena, &environment, str_format(arena, "TMPDIR=%s", fetcher->work));
    for (size_t i = has_own_index; i < COUNT(indexes); i++) {
        const char *urls = index_setting(arena, host, fetcher->lock, indexes[i].pip);
        if (urls && !host_variable(host, indexes[i].uv) &&
            !host_variable(host, indexes[i].newer_uv))
            PUSH(arena, &environment, str_format(arena, "%s=%s", indexes[i].uv, urls));
    }
    return environment;
}

// The same fetcher, with one index in place of the lock's.
static Fetcher on_index(Arena *arena, Fetcher fetcher, const char *index)
{
    if (!index)
        return fetcher;
    Lock *lock = NEW(arena, Lock);
    lock->skips_pypi = true;
    PUSH(arena, &lock->index_options, str_format(arena, "--index-url %s", index));
    fetcher.lock = lock;
    return fetcher;
}

// Runs the installer. The requirements go to its standard input from memory, and never to a file,
// since they may hold credentials.
static const Error *run(Arena *arena, const Fetcher *fetcher, const Strings *command,
                        const Strings *lines, ProgramRun *result)
{
    enum { MAX_QUOTED = 600 };
    const Strings *options = &fetcher->lock->index_options;
    // An index's URL is untrusted text, which must not be able to add an option such as
    // --no-binary.
    EACH (option, options)
        if (strstr(*option, " -") || (*option)[str_printable_length(*option)])
            return error_new(arena, ERROR_DAMAGED, "has an index whose address is not one");
    Strings environment = environment_of(arena, fetcher);
    const char *input =
        str_format(arena, "%s\n%s\n", str_join(arena, options, "\n"), str_join(arena, lines, "\n"));
    TRY(program_run(arena, command, &environment, input, result));
    if (result->has_succeeded)
        return NULL;
    Strings words = str_split(arena, without_credentials(arena, result->errors), BLANKS);
    result->errors = str_join(arena, &words, " ");
    const char *last = strstr(result->errors, "ERROR:");
    return error_new(arena, ERROR_UNREADABLE, "%s failed: %.*s", path_name(command->items[0]),
                     MAX_QUOTED, last ? last : result->errors);
}

static const Error *add_file_option(Arena *arena, Arena *owner, const char *option,
                                    const Strings *lines, Strings *command)
{
    const char *path;
    if (!lines->count)
        return NULL;
    TRY(program_input(arena, owner, str_join(arena, lines, "\n"), &path));
    PUSH(arena, command, str_format(arena, "%s=%s", option, path));
    return NULL;
}

static Strings hinted_sources(Arena *arena, const char *errors)
{
    static const char hint[] = "Wheels are required for `";
    Strings names = {0};
    for (const char *at = errors; (at = strstr(at, hint));) {
        at += strlen(hint);
        strings_add_new(arena, &names, str_slice(arena, at, strspn(at, LETTERS DIGITS "-")));
    }
    return names;
}

const Error *resolve(Arena *arena, const Fetcher *given, const ResolveRequest *request,
                     Resolution *resolution)
{
    SCRATCH(owner, arena);
    Fetcher fetcher = on_index(arena, *given, request->index);
    *resolution = (Resolution){{.name = "uv's resolution", .folder = "."}};
    Strings command = uv_command(arena, &fetcher, "pip compile - --format=pylock.toml");
    if (request->mode != RESOLVE_ALL)
        PUSH(arena, &command, "--no-deps");
    if (request->mode != RESOLVE_RELEASES)
        PUSH(arena, &command, "--only-binary=:all:");
    TRY(add_file_option(arena, owner, "--constraints", &request->constraints, &command));
    TRY(add_file_option(arena, owner, "--overrides", &request->overrides, &command));
    ProgramRun result = {.errors = ""};
    const Error *error = NULL;
    if (request->is_fresh) {
        PUSH(arena, &command, "--offline");
        error = run(arena, &fetcher, &command, &request->requirements, &result);
        command.count--;
    }
    if (error || !request->is_fresh)
        error = run(arena, &fetcher, &command, &request->requirements, &result);
    resolution->has_no_solution = error && strstr(result.errors, "No solution found");
    resolution->without_wheels = hinted_sources(arena, result.errors);
    Lock *lock = &resolution->lock;
    return error ? error : error_about(arena, lock->name, lock_of_toml(arena, result.output, lock));
}

// The name and URL are untrusted text, which must not be able to add an option or a line.
static const Error *check_name_and_url(Arena *arena, const char *name, const char *url)
{
    if (name[strspn(name, LETTERS DIGITS "-")] || *name == '-')
        return error_new(arena, ERROR_DAMAGED, "is not a package's name");
    if (url && (safe_fnmatch("http?(s)://+([!?]).whl?(\\?*)", url, FNM_EXTMATCH) != 0 ||
                url[str_printable_length(url)] || url[strcspn(url, BLANKS "$\\")]))
        return error_new(arena, ERROR_DAMAGED, "has a URL that is not a wheel's on the web");
    return NULL;
}

// uv has no command that only downloads, so the wheel is installed into a folder.
static const Error *unpack_with_uv(Arena *arena, const Fetcher *fetcher, const char *requirement,
                                   const char *sha256, const char *folder)
{
    Strings command = uv_command(arena, fetcher,
                                 "pip install -r - --no-deps --only-binary=:all: --require-hashes");
    PUSH(arena, &command, str_format(arena, "--target=%s", folder));
    const char *line = str_format(arena, "%s --hash=sha256:%s", requirement, sha256);
    ProgramRun result = {.errors = ""};
    const Error *error = run(arena, fetcher, &command, &(Strings){&line, 1, 1}, &result);
    return error && strstr(result.errors, "Hash mismatch")
               ? error_new(arena, ERROR_DAMAGED, "the hash of its wheel differs from the lock's")
               : error_about(arena, "could not be downloaded", error);
}

static const Error *download_with_pip(Arena *arena, const Fetcher *fetcher, const char *requirement,
                                      const char **path)
{
    Strings command = pip_command(arena, fetcher);
    if (!command.items[0])
        return error_new(arena, ERROR_USAGE, "downloading it needs %s, which is not on PATH",
                         fetcher->uv ? "its hash, or else pip" : "uv or pip");
    PUSH(arena, &command, str_format(arena, "--dest=%s", *path));
    ProgramRun result = {.errors = ""};
    const Error *error = run(arena, fetcher, &command, &(Strings){&requirement, 1, 1}, &result);
    // pip prints the same error when it cannot reach the index, but only after "Retrying".
    if (error && strstr(result.errors, "No matching distribution") &&
        !strstr(result.errors, "Retrying")) {
        *path = NULL;
        return NULL;
    }
    TRY(error_about(arena, "could not be downloaded", error));
    Strings files = host_list(arena, &(Host){0}, *path, "*.whl");
    *path = files.count ? files.items[0] : *path;
    return NULL;
}

const Error *download(Arena *arena, const Fetcher *given, const LockedPackage *package,
                      const char **path)
{
    const LockedWheel *wheel = package->wheel;
    const char *url = wheel ? wheel->url : NULL, *by_name = locked_requirement(arena, package);
    TRY(check_name_and_url(arena, package->name, url));
    const char *by_url = url ? str_format(arena, "%s @ %s", package->name, url) : NULL;
    Fetcher fetcher = on_index(arena, *given, package->index);
    *path = path_join(arena, fetcher.work, "wheel");
    bool uses_uv = fetcher.uv && url && wheel->sha256 && !fetcher.platform.is_free_threaded;
    // Ask by name first. uv caches a wheel under its index, so the user's later install would not
    // find one that was fetched by its URL.
    if (uses_uv && (package->is_located || package->index) &&
        !unpack_with_uv(arena, &fetcher, by_name, wheel->sha256, *path))
        return NULL;
    if (wheel) // the wheel is already chosen, so the installer must not refuse its glibc
        fetcher.platform.glibc = (Version){0};
    return uses_uv ? unpack_with_uv(arena, &fetcher, by_url, wheel->sha256, *path)
                   : download_with_pip(arena, &fetcher, by_url ? by_url : by_name, path);
}
