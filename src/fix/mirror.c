#include "fix/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/span.h"
#include "io/interrupt.h"
#include "io/search.h"

#ifndef FICLONE // older than Linux 4.5
#define FICLONE _IOW(0x94, 9, int)
#endif

// A lease takes a descriptor, and a process often has only 1,024.
enum { LARGE_BYTES = 2 << 20, MAX_LEASES = 600, MAX_SCRIPT_BYTES = 256 << 10 };

static const Error *failure_at(Arena *arena, const char *path)
{
    return error_about(arena, path, error_from_errno(arena, errno));
}

static const char *below(Arena *arena, const char *folder, const char *relative)
{
    return !*relative ? folder : !*folder ? relative : path_join(arena, folder, relative);
}

const Error *remove_tree(Arena *arena, const char *path)
{
    if (unlink(path) == 0 || errno == ENOENT)
        return NULL;
    if (errno != EISDIR)
        return failure_at(arena, path);
    SCRATCH(scratch, arena);
    Nodes nodes = {0};
    chmod(path, S_IRWXU);
    TRY(error_copy(arena, folder_list(scratch, path, &nodes)));
    EACH (node, &nodes)
        TRY(remove_tree(arena, node->path));
    return rmdir(path) == 0 ? NULL : failure_at(arena, path);
}

const Error *write_whole_file(Arena *arena, const char *path, const char *text, unsigned mode)
{
    const char *draft = str_format(arena, "%s" STATE_FOLDER, path);
    int file = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, mode);
    if (file < 0)
        return failure_at(arena, path);
    errno = ENOSPC; // the cause of a short write
    bool is_written = write(file, text, strlen(text)) == (ssize_t)strlen(text);
    if (close(file) == 0 && is_written && rename(draft, path) == 0)
        return NULL;
    const Error *error = failure_at(arena, path);
    unlink(draft);
    return error;
}

static bool continues_name(char c)
{
    return c && (c < 0 || strchr(LETTERS DIGITS "._-+@~", c));
}

static size_t folder_at(const char *text, const char *at, const Strings *folders)
{
    // -I/x and -L/x are a compiler's options.
    bool follows_option = at - text >= 2 && at[-2] == '-' && strchr("IL", at[-1]);
    if (*at != '/' || (at > text && continues_name(at[-1]) && !follows_option))
        return 0;
    EACH (folder, folders)
        if (str_starts(at, *folder) && !continues_name(at[strlen(*folder)]))
            return strlen(*folder);
    return 0;
}

const char *with_folder_replaced(Arena *arena, const char *text, const Strings *from,
                                 const char *to)
{
    Text result = {.arena = arena};
    for (const char *at = text; *at;) {
        size_t length = folder_at(text, at, from);
        text_add_bytes(&result, length ? to : at, length ? strlen(to) : 1);
        at += MAX(length, 1);
    }
    return text_string(&result);
}

// Size and modification time are not enough, since conda gives the files of two releases the same
// time. So a file whose inode changed after `since` counts as different.
static bool is_same_file(const struct stat *kept, const struct stat *checked, struct timespec since)
{
    if (kept->st_ino == checked->st_ino && kept->st_dev == checked->st_dev)
        return true;
    bool is_older = checked->st_ctim.tv_sec != since.tv_sec
                        ? checked->st_ctim.tv_sec < since.tv_sec
                        : checked->st_ctim.tv_nsec <= since.tv_nsec;
    return is_older && kept->st_mode == checked->st_mode && kept->st_size == checked->st_size &&
           kept->st_mtim.tv_sec == checked->st_mtim.tv_sec &&
           kept->st_mtim.tv_nsec == checked->st_mtim.tv_nsec;
}

// `to` must not exist. The modification time is kept, since Python's cached bytecode depends on it.
// It is set last, so that a copy that was cut short never looks whole.
static bool copy_file(const char *from, const char *to, const struct stat *status, bool only_clones)
{
    int source = open(from, O_RDONLY | O_CLOEXEC);
    int target = source < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
    bool is_done = target >= 0 && ioctl(target, FICLONE, source) == 0;
    for (ssize_t sent = 1; target >= 0 && !is_done && !only_clones && sent > 0;) {
        sent = sendfile(target, source, NULL, 1 << 30);
        is_done = sent == 0;
    }
    is_done = is_done && fchmod(target, status->st_mode & ALLPERMS) == 0 &&
              futimens(target, (struct timespec[]){status->st_atim, status->st_mtim}) == 0;
    int failure = errno;
    is_done &= target >= 0 && close(target) == 0;
    if (source >= 0)
        close(source);
    if (target >= 0 && !is_done)
        unlink(to);
    errno = failure;
    return is_done;
}

static bool is_large(const struct stat *status)
{
    return status->st_size >= LARGE_BYTES;
}

static bool place_file(const Mirror *mirror, const char *from, const char *to,
                       const struct stat *status)
{
    if (is_large(status) && !mirror->links_all && copy_file(from, to, status, true))
        return true;
    if ((is_large(status) || mirror->links_all) &&
        linkat(AT_FDCWD, from, AT_FDCWD, to, AT_SYMLINK_FOLLOW) == 0)
        return true;
    return copy_file(from, to, status, false);
}

// The text of a script or .pth file with the copy's path in it, or NULL if it needs no change. A
// script whose first line named the original would silently test the original.
static const char *relocated_text(Arena *arena, const Mirror *mirror, const char *relative,
                                  const struct stat *status)
{
    if (!mirror->spellings.count || !(str_starts(relative, "bin/") || str_ends(relative, ".pth")))
        return NULL;
    const char *text =
        host_read_text(arena, &(Host){0}, below(arena, mirror->from, relative), MAX_SCRIPT_BYTES);
    if (!text || strlen(text) != (size_t)status->st_size)
        return NULL;
    const char *relocated = with_folder_replaced(arena, text, &mirror->spellings, mirror->to);
    return str_equal(relocated, text) ? NULL : relocated;
}

static const Error *update_file(Arena *arena, const Mirror *mirror, const char *relative,
                                const struct stat *status)
{
    const char *from = below(arena, mirror->from, relative),
               *to = below(arena, mirror->to, relative);
    struct stat present;
    if (lstat(to, &present) == 0) {
        if (is_same_file(status, &present, mirror->made))
            return NULL;
        TRY(remove_tree(arena, to));
    }
    const char *text = relocated_text(arena, mirror, relative, status);
    if (text)
        return write_whole_file(arena, to, text, status->st_mode & ACCESSPERMS);
    return place_file(mirror, from, to, status) ? NULL : failure_at(arena, to);
}

static const char *link_target(Arena *arena, const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);
    return length < 0 ? NULL : str_slice(arena, target, (size_t)length);
}

static const Error *update_link(Arena *arena, const Mirror *mirror, const char *relative)
{
    const char *from = below(arena, mirror->from, relative),
               *to = below(arena, mirror->to, relative), *target = link_target(arena, from);
    if (!target)
        return failure_at(arena, from);
    if (mirror->spellings.count && *target != '/') {
        const char *reached = path_join(arena, path_folder(arena, from), target);
        target = path_below(mirror->from, path_collapse(arena, reached)) ? target : reached;
    }
    if (*target == '/' && !strstr(target, "/../"))
        target = with_folder_replaced(arena, target, &mirror->spellings, mirror->to);
    if (str_equal(target, link_target(arena, to)))
        return NULL;
    TRY(remove_tree(arena, to));
    return symlink(target, to) == 0 ? NULL : failure_at(arena, to);
}

// conda's base environment also holds its cache and the other environments.
static bool is_left_out(const char *relative)
{
    return str_equal(relative, STATE_FOLDER) || str_equal(relative, "pkgs") ||
           str_equal(relative, "envs");
}

// The relative paths of what either side has in a folder.
static const Error *list_both(Arena *arena, const Mirror *mirror, const char *relative,
                              Strings *paths)
{
    const char *const sides[] = {mirror->from, mirror->to};
    Map seen = {0};
    EACH_ROW (side, sides) {
        Nodes nodes = {0};
        TRY(folder_list(arena, below(arena, *side, relative), &nodes));
        EACH (node, &nodes) {
            const char *path = below(arena, relative, path_name(node->path));
            if (!is_left_out(path) && map_add(arena, &seen, path))
                PUSH(arena, paths, path);
        }
    }
    return NULL;
}

static const Error *update_folder(Arena *arena, const Mirror *mirror, const char *relative,
                                  const struct stat *status)
{
    const char *to = below(arena, mirror->to, relative);
    struct stat present;
    if (lstat(to, &present) != 0 || !S_ISDIR(present.st_mode)) {
        TRY(remove_tree(arena, to));
        if (mkdir(to, S_IRWXU) != 0 || chmod(to, (status->st_mode & ALLPERMS) | S_IRWXU) != 0)
            return failure_at(arena, to);
    }
    SCRATCH(scratch, arena);
    Strings paths = {0};
    TRY(error_copy(arena, list_both(scratch, mirror, relative, &paths)));
    EACH (path, &paths)
        TRY(error_copy(arena, mirror_update(scratch, mirror, *path)));
    return NULL;
}

// With uv's link mode "symlink", an installed file is a link into the cache, which a program in the
// copy must not write through.
static bool links_to_outside_file(Arena *arena, const Mirror *mirror, const char *relative)
{
    if (!mirror->spellings.count || !strstr(relative, "/site-packages/"))
        return false;
    const char *real = real_path(arena, below(arena, mirror->from, relative));
    return real && is_file(real) && !path_below(mirror->from, real) &&
           str_ends(real, strstr(relative, "/site-packages/") + strlen("/site-packages"));
}

const Error *mirror_update(Arena *arena, const Mirror *mirror, const char *relative)
{
    if (!mirror->links_all) // `links_all` restores a backup, which must not be interrupted
        TRY(check_interruption(arena));
    const char *from = below(arena, mirror->from, relative);
    struct stat status;
    if (lstat(from, &status) != 0)
        return errno == ENOENT ? remove_tree(arena, below(arena, mirror->to, relative))
                               : failure_at(arena, from);
    if (S_ISLNK(status.st_mode) &&
        !(links_to_outside_file(arena, mirror, relative) && stat(from, &status) == 0))
        return update_link(arena, mirror, relative);
    if (S_ISDIR(status.st_mode))
        return update_folder(arena, mirror, relative, &status);
    return S_ISREG(status.st_mode) ? update_file(arena, mirror, relative, &status) : NULL;
}

static const Error *make_private(Arena *arena, const char *path, const struct stat *status)
{
    const char *draft = str_format(arena, "%s" STATE_FOLDER, path);
    return copy_file(path, draft, status, false) && rename(draft, path) == 0
               ? NULL
               : failure_at(arena, path);
}

static const Error *protect_folder(Arena *arena, Arena *owner, const Mirror *mirror,
                                   const char *relative, Leases *leases)
{
    TRY(check_interruption(arena));
    SCRATCH(scratch, arena);
    Nodes nodes = {0};
    TRY(error_copy(arena, folder_list(scratch, below(scratch, mirror->to, relative), &nodes)));
    bool may_share = !strings_contain(&mirror->private_folders, relative);
    EACH (node, &nodes) {
        struct stat status;
        Lease lease;
        if (node->kind == NODE_FOLDER)
            TRY(protect_folder(arena, owner, mirror,
                               below(scratch, relative, path_name(node->path)), leases));
        if (node->kind != NODE_FILE || lstat(node->path, &status) != 0 || status.st_nlink == 1)
            continue;
        if (may_share && is_large(&status) && leases->count < MAX_LEASES &&
            lease_take(owner, node->path, &lease))
            PUSH(owner, leases, lease);
        else
            TRY(error_copy(arena, make_private(scratch, node->path, &status)));
    }
    return NULL;
}

const Error *mirror_protect(Arena *arena, Arena *owner, const Mirror *mirror, Leases *leases)
{
    return protect_folder(arena, owner, mirror, "", leases);
}

void mirror_note_writes(Arena *arena, Mirror *mirror, const Leases *leases)
{
    EACH (lease, leases) {
        const char *folder = path_below(mirror->to, path_folder(arena, lease->path));
        if (lease_is_broken(lease))
            strings_add_new(arena, &mirror->private_folders, folder ? folder : "");
    }
}

static const Error *compare_folder(Arena *arena, const Mirror *mirror, const char *relative,
                                   bool drops_same, MirrorDifferences *differences)
{
    SCRATCH(scratch, arena);
    Strings paths = {0};
    TRY(error_copy(arena, list_both(scratch, mirror, relative, &paths)));
    EACH (path, &paths) {
        const char *from = below(scratch, mirror->from, *path),
                   *to = below(scratch, mirror->to, *path);
        struct stat now = {0}, before = {0};
        bool is_there = lstat(from, &now) == 0, was_there = lstat(to, &before) == 0;
        bool is_same = S_ISLNK(before.st_mode)
                           ? str_equal(link_target(scratch, from), link_target(scratch, to))
                           : is_there && is_same_file(&before, &now, before.st_ctim);
        if (S_ISDIR(now.st_mode) && S_ISDIR(before.st_mode)) {
            TRY(compare_folder(arena, mirror, *path, drops_same, differences));
            is_same = true;
        } else if (was_there && !is_same) {
            PUSH(arena, &differences->lost, str_copy(arena, *path));
        } else if (!was_there &&
                   (S_ISDIR(now.st_mode) || S_ISREG(now.st_mode) || S_ISLNK(now.st_mode))) {
            PUSH(arena, &differences->added, str_copy(arena, *path));
        }
        if (is_same && drops_same)
            (void)remove(to); // remove() leaves a folder that is not empty
    }
    return NULL;
}

const Error *mirror_compare(Arena *arena, const Mirror *mirror, bool drops_same,
                            MirrorDifferences *differences)
{
    return compare_folder(arena, mirror, "", drops_same, differences);
}
