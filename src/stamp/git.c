// What git says about a checkout.
#include <errno.h>
#include <fcntl.h>
#include <linux/memfd.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "io/folder.h"
#include "io/program.h"
#include "stamp/steps.h"

enum { MAX_OUTPUT_BYTES = 256 * 1024 };

#define CUT_SHORT "(cut short)" // the last line, if there was more output

typedef struct {
    Arena *arena;
    const char *program, *folder;
    Strings environment; // ends with NULL
} Git;

// A git hook that runs the build sets variables that would point git away from the folder.
static Strings git_environment(Arena *arena, const Host *host)
{
    Strings kept = {0};
    EACH (setting, &host->environment)
        if (safe_fnmatch("@(GIT_@(DIR|WORK_TREE|INDEX_FILE|ALLOW_PROTOCOL)|LC_ALL)=*", *setting,
                         FNM_EXTMATCH))
            PUSH(arena, &kept, *setting);
    PUSH(arena, &kept, "LC_ALL=C");
    PUSH(arena, &kept, "GIT_ALLOW_PROTOCOL="); // a partial clone would fetch what it lacks
    PUSH(arena, &kept, NULL);
    return kept;
}

static bool spawn_and_wait(const Git *git, const Strings *words, int output)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return false;
    pid_t child;
    bool is_started =
        !posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) &&
        !posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO) &&
        !posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) &&
        !posix_spawn(&child, git->program, &actions, NULL, (char *const *)words->items,
                     (char *const *)git->environment.items);
    posix_spawn_file_actions_destroy(&actions);
    int status = -1;
    while (is_started && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

// `lines` is what it printed, whether or not it succeeded.
static bool run_git(const Git *git, const char *command, Strings *lines)
{
    Arena *arena = git->arena;
    Strings words = str_split(arena, "git --no-optional-locks -c core.fsmonitor= -C", " ");
    Strings arguments = str_split(arena, command, " ");
    PUSH(arena, &words, git->folder);
    APPEND(arena, &words, &arguments);
    PUSH(arena, &words, NULL);
    char *text = arena_buffer(arena, MAX_OUTPUT_BYTES + 1);
    int output = (int)syscall(SYS_memfd_create, "git", MFD_CLOEXEC); // glibc 2.17 has no function
    bool is_done = output >= 0 && spawn_and_wait(git, &words, output);
    ssize_t size = output >= 0 ? pread(output, text, MAX_OUTPUT_BYTES, 0) : 0;
    if (output >= 0)
        close(output);
    text[MAX(size, 0)] = '\0';
    *lines = str_split(arena, text, "\n");
    if (size == MAX_OUTPUT_BYTES)
        PUSH(arena, lines, CUT_SHORT);
    return is_done;
}

static bool has_line(const Strings *lines, const char *glob)
{
    EACH (line, lines)
        if (safe_fnmatch(glob, *line, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

// Whether the checkout's own settings name filters, which git would run in order to compare files.
static bool names_programs(const Git *git, Strings *keys)
{
    static const char programs[] = "@(filter.*|lfs.@(extension|customtransfer).*)";
    Strings more = {0};
    return !run_git(git, "config --local --includes --name-only --list", keys) ||
           (has_line(keys, "extensions.worktreeconfig") &&
            !run_git(git, "config --worktree --includes --name-only --list", &more) &&
            !has_line(&more, "*No such file*")) ||
           has_line(keys, programs) || has_line(&more, programs) ||
           strings_contain(keys, CUT_SHORT) || strings_contain(&more, CUT_SHORT);
}

// Submodules are checked one by one, since their own settings may name programs too.
static Truth is_dirty(const Git *git, bool with_submodules)
{
    Strings keys, lines;
    if (names_programs(git, &keys) ||
        !run_git(git, "status --porcelain=v2 --untracked-files=no --ignore-submodules=dirty",
                 &lines))
        return TRUTH_UNKNOWN;
    Truth dirty = truth_of(has_line(&lines, "[12u] *"));
    if (dirty == TRUTH_YES || !with_submodules || !has_line(&keys, "submodule.*"))
        return dirty;
    if (!run_git(git, "submodule --quiet foreach --recursive pwd", &lines))
        return TRUTH_UNKNOWN;
    for (size_t i = 0; i < lines.count && dirty == TRUTH_NO; i++)
        dirty = is_dirty(&(Git){git->arena, git->program, lines.items[i], git->environment}, false);
    return dirty;
}

// The version that one of HEAD's tags gives, or NULL. An exact tag is preferred to one with a
// suffix.
static const char *tagged_version(const Git *git, const char *version, bool takes_suffix)
{
    Strings tags;
    const char *longer = NULL;
    if (!version || !run_git(git, "tag --no-column --points-at HEAD", &tags))
        return NULL;
    EACH (tag, &tags) {
        const char *bare = *tag + (**tag == 'v');
        if (str_equal(*tag, version) || str_equal(bare, version))
            return version;
        if (takes_suffix && str_starts(bare, version) &&
            safe_fnmatch("?([-.+])[a-zA-Z]*([a-zA-Z0-9.+-])", bare + strlen(version),
                         FNM_EXTMATCH) == 0)
            longer = bare;
    }
    return longer;
}

const Error *read_checkout(Arena *arena, const Host *host, const char *folder,
                           bool completes_version, Build *build, Strings *warnings)
{
    if (!is_folder(folder))
        return error_new(arena, ERROR_UNREADABLE, "%s: the source is not a folder", folder);
    Git git = {arena, program_on_path(arena, host, "git"), folder, git_environment(arena, host)};
    Strings lines = {0};
    if (git.program && run_git(&git, "rev-parse --revs-only HEAD", &lines)) {
        build->commit = lines.count ? lines.items[lines.count - 1] : NULL; // warnings come first
        const char *tagged =
            build->commit ? tagged_version(&git, build->version, completes_version) : NULL;
        build->is_tagged = truth_of(tagged);
        build->version = tagged ? tagged : build->version;
        if (build->commit && build->dirty == TRUTH_UNKNOWN)
            build->dirty = is_dirty(&git, true);
        if (build->commit && build->dirty == TRUTH_UNKNOWN)
            PUSH(arena, warnings,
                 "dirty is unknown: git failed, or would run a filter that the checkout's own "
                 "settings name; state it with --set dirty=true or false");
        return NULL;
    }
    const char *why = lines.count   ? lines.items[0]
                      : git.program ? "git failed"
                                    : "git is not on PATH";
    if (!strstr(why, "not a git repository"))
        PUSH(arena, warnings, str_format(arena, "the commit is unknown: %s", why));
    return NULL;
}
