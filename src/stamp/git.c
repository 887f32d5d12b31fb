#include "stamp/git.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "io/folder.h"

enum { MAX_OUTPUT_BYTES = 256 * 1024 };

typedef struct {
    Arena *arena;
    const char *program, *folder;
    Strings environment; // ends with NULL
} Git;

static const char *find_git(Arena *arena, const Host *host)
{
    const char *path = host_variable(host, "PATH");
    Strings folders = str_split(arena, path ? path : "/usr/local/bin:/usr/bin:/bin", ":");
    EACH (folder, &folders) {
        const char *program = path_join(arena, *folder, "git");
        if (is_file(program) && access(program, X_OK) == 0)
            return program;
    }
    return NULL;
}

// A git hook that runs the build sets variables that would point git away from the folder.
static Strings git_environment(Arena *arena, const Host *host)
{
    Strings kept = {0};
    EACH (setting, &host->environment)
        if (fnmatch("@(GIT_DIR|GIT_WORK_TREE|GIT_INDEX_FILE|LC_ALL)=*", *setting, FNM_EXTMATCH))
            PUSH(arena, &kept, *setting);
    PUSH(arena, &kept, "LC_ALL=C");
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
    EACH (argument, &arguments)
        PUSH(arena, &words, *argument);
    PUSH(arena, &words, NULL);
    char *text = arena_buffer(arena, MAX_OUTPUT_BYTES + 1);
    int output = memfd_create("git", MFD_CLOEXEC);
    bool is_done = output >= 0 && spawn_and_wait(git, &words, output);
    ssize_t size = output >= 0 ? pread(output, text, MAX_OUTPUT_BYTES, 0) : 0;
    if (output >= 0)
        close(output);
    text[MAX(size, 0)] = '\0';
    *lines = str_split(arena, text, "\n");
    return is_done;
}

static void read_status(const Strings *lines, Build *build)
{
    static const char label[] = "# branch.oid ";
    bool is_dirty = false;
    EACH (line, lines) {
        if (str_starts(*line, label) && !strchr(*line, '(')) // "(initial)" before the first commit
            build->commit = *line + strlen(label);
        is_dirty |= fnmatch("[12u] *", *line, 0) == 0;
    }
    if (build->commit)
        build->dirty = truth_of(is_dirty);
}

static bool is_tagged(const Git *git, const char *version)
{
    Strings tags;
    return version && run_git(git, "tag --no-column --points-at HEAD", &tags) &&
           (strings_contain(&tags, version) ||
            strings_contain(&tags, str_format(git->arena, "v%s", version)));
}

const Error *read_checkout(Arena *arena, const Host *host, const char *folder, Build *build,
                           Strings *warnings)
{
    if (!is_folder(folder))
        return error_new(arena, ERROR_UNREADABLE, "%s: the source is not a folder", folder);
    Git git = {arena, find_git(arena, host), folder, git_environment(arena, host)};
    Strings lines = {0};
    if (git.program &&
        run_git(&git, "status --porcelain=v2 --branch --untracked-files=no", &lines)) {
        read_status(&lines, build);
        build->is_tagged = truth_of(build->commit && is_tagged(&git, build->version));
        return NULL;
    }
    const char *why = lines.count   ? lines.items[0]
                      : git.program ? "git failed"
                                    : "git is not on PATH";
    if (!strstr(why, "not a git repository"))
        PUSH(arena, warnings, str_format(arena, "the commit is unknown: %s", why));
    return NULL;
}
