// The `gpuvet` command of a wheel. It becomes the real program, which lies in site-packages beside
// its libraries. Installers choose where both go and edit neither, so it has to look.
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "build_mark.h"

enum { STATUS_CANNOT_RUN = 127 };

typedef struct {
    const char *launcher; // a pattern for this program's path
    const char *packages; // where they may be then, from its folder
} Layout;

static const Layout layouts[] = {
    {"*/bin/*", "../lib*/*/*-packages"}, // venv, conda, --user and --prefix
    {"*/bin/*", ".."},                   // --target
    {"*/bin/*", "../lib*/python"},       // --home
    {"*.data/scripts/*", "../.."},       // an unpacked wheel, to which uv may link
};

// Appends `length` bytes so that glob() takes them literally.
static char *append_literal(char *end, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (strchr("*?[\\", text[i]))
            *end++ = '\\';
        *end++ = text[i];
    }
    return end;
}

// Several Pythons may share one bin folder, each with a gpuvet of its own. BUILD_MARK is a file
// that only the one built with this launcher has.
static bool find_program(const char *launcher, Layout layout, char program[PATH_MAX])
{
    if (fnmatch(layout.launcher, launcher, 0) != 0)
        return false;
    char pattern[3 * PATH_MAX];
    char *end = append_literal(pattern, launcher, (size_t)(strrchr(launcher, '/') - launcher));
    snprintf(end, PATH_MAX, "/%s/gpuvet/bin/" BUILD_MARK, layout.packages);
    glob_t marks;
    if (glob(pattern, 0, NULL, &marks) != 0)
        return false;
    const char *mark = marks.gl_pathv[0];
    snprintf(program, PATH_MAX, "%.*sgpuvet", (int)(strlen(mark) - strlen(BUILD_MARK)), mark);
    globfree(&marks);
    return true;
}

static int fail(const char *action, const char *path)
{
    fprintf(stderr, "gpuvet: cannot %s %s: %s\n", action, path, strerror(errno));
    return STATUS_CANNOT_RUN;
}

int main(int argc, char **argv)
{
    (void)argc;
    // Unlike /proc/self/exe, this is there in a chroot too.
    const char *started_as =
        (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    char launcher[PATH_MAX], program[PATH_MAX];
    if (!realpath(started_as, launcher))
        return fail("find", started_as);
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (find_program(launcher, layouts[i], program)) {
            execv(program, argv);
            return fail("run", program);
        }
    fprintf(
        stderr,
        "gpuvet: the Python package that belongs to %s is gone. Install it again, or run "
        "`python -m gpuvet`. To use the command from elsewhere, link to it; a copy cannot work\n",
        launcher);
    return STATUS_CANNOT_RUN;
}
