#include "fix/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "io/digest.h"
#include "io/search.h"
#include "report/json.h"

#define APPLYING "applying"
#define UNDO "undo"
#define JOURNAL "journal.json"

enum { MAX_JOURNAL_BYTES = 64 << 20 };

typedef struct {
    const char *folder; // holds the journal and the backup
    PackageChanges changes;
    ManagedProject project;
    bool is_finished; // the next two fields are known
    MirrorDifferences differences;
    Strings fingerprint;
} Journal;

static Mirror backup_of(Arena *arena, const Workspace *workspace, const Journal *journal)
{
    return (Mirror){workspace->prefix, path_join(arena, journal->folder, "files"),
                    .private_folders = workspace->copy.private_folders};
}

static Mirror project_backup_of(Arena *arena, const Journal *journal)
{
    return (Mirror){journal->project.folder, path_join(arena, journal->folder, "project")};
}

// A summary that changes when a package is installed or removed, or the project's files are edited.
static Strings fingerprint_of(Arena *arena, const char *prefix, const ManagedProject *project)
{
    static const char *const globs[] = {"lib/python*/site-packages/*.dist-info",
                                        "conda-meta/*.json"};
    Strings lines = {0};
    EACH_ROW (glob, globs) {
        Strings records = host_glob(arena, &(Host){0}, prefix, *glob);
        EACH (record, &records)
            PUSH(arena, &lines, path_name(*record));
    }
    EACH (name, &project->files) {
        SCRATCH(scratch, arena);
        Source file;
        if (!source_open(scratch, scratch, path_join(scratch, project->folder, *name), &file))
            PUSH(arena, &lines, str_format(arena, "%s %s", *name, record_hash(scratch, file)));
    }
    return lines;
}

static const Error *write_journal(Arena *arena, const Journal *journal)
{
    Json document = json_document(arena);
    Json changes = put_list(document, "changes");
    EACH (change, &journal->changes) {
        Json item = put_object(changes, NULL);
        put_string(item, "name", change->name);
        put_string(item, "from", change->from);
        put_string(item, "to", change->to);
    }
    put_string(document, "project", journal->project.folder);
    put_strings(document, "project_files", &journal->project.files);
    put_bool(document, "finished", journal->is_finished);
    put_strings(document, "added", &journal->differences.added);
    put_strings(document, "lost", &journal->differences.lost);
    put_strings(document, "fingerprint", &journal->fingerprint);
    Text text = json_write(arena, document.value, JSON_INDENT(1));
    return write_whole_file(arena, path_join(arena, journal->folder, JOURNAL), text_string(&text),
                            DEFFILEMODE);
}

static bool stay_inside(Arena *arena, const Strings *paths)
{
    EACH (path, paths)
        if (!**path || **path == '/' || str_equal(*path, ".") ||
            strstr(str_format(arena, "/%s/", *path), "/../"))
            return false;
    return true;
}

static const Error *read_journal(Arena *arena, const char *folder, Journal *journal)
{
    const char *path = path_join(arena, folder, JOURNAL);
    const char *text = host_read_text(arena, &(Host){0}, path, MAX_JOURNAL_BYTES);
    const json_t *root = text ? json_parse(arena, text, 0, NULL) : NULL;
    *journal = (Journal){
        folder,
        .project = {.folder = json_text_at(root, "project"),
                    .files = json_texts_at(arena, root, "project_files")},
        .is_finished = json_is_true(json_object_get(root, "finished")),
        .differences = {json_texts_at(arena, root, "added"), json_texts_at(arena, root, "lost")},
        .fingerprint = json_texts_at(arena, root, "fingerprint")};
    const json_t *changes = json_object_get(root, "changes");
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *item = json_array_get(changes, i);
        if (json_text_at(item, "name"))
            PUSH(
                arena, &journal->changes,
                {json_text_at(item, "name"), json_text_at(item, "from"), json_text_at(item, "to")});
    }
    bool is_valid = json_integer_value(json_object_get(root, "schema")) == 1 &&
                    (journal->project.folder || !journal->project.files.count) &&
                    stay_inside(arena, &journal->differences.added) &&
                    stay_inside(arena, &journal->differences.lost) &&
                    stay_inside(arena, &journal->project.files);
    return is_valid ? NULL : error_new(arena, ERROR_DAMAGED, "%s is damaged", path);
}

// The journal is deleted first, so that a half-deleted backup is never taken for a whole one.
static const Error *discard(Arena *arena, const char *folder)
{
    TRY(remove_tree(arena, path_join(arena, folder, JOURNAL)));
    return remove_tree(arena, folder);
}

// Works out which changes were the installer's. A venv may share its folder with a project, so a
// new or changed file outside the installers' folders is taken to be the user's.
static const Error *find_differences(Arena *arena, const Mirror *backup,
                                     MirrorDifferences *differences)
{
    MirrorDifferences all = {0};
    TRY(mirror_compare(arena, backup, false, &all));
    const char *installed = is_folder(path_join(arena, backup->to, "conda-meta"))
                                ? "*"
                                : "@(bin|etc|include|lib|lib64|man|share|.lock)?(/*)";
    EACH (path, &all.added)
        if (safe_fnmatch(installed, *path, FNM_EXTMATCH) == 0)
            PUSH(arena, &differences->added, *path);
    EACH (path, &all.lost)
        if (safe_fnmatch(installed, *path, FNM_EXTMATCH) == 0 ||
            access(path_join(arena, backup->from, *path), F_OK) != 0)
            PUSH(arena, &differences->lost, *path);
    return NULL;
}

static const Error *complete_differences(Arena *arena, const Workspace *workspace, Journal *journal)
{
    Mirror backup = backup_of(arena, workspace, journal);
    if (!journal->is_finished)
        TRY(find_differences(arena, &backup, &journal->differences));
    journal->is_finished = true;
    return NULL;
}

// Restoring may be repeated safely, and needs free space only for the project's files.
static const Error *restore(Arena *arena, const Workspace *workspace, Journal *journal)
{
    Mirror backup = backup_of(arena, workspace, journal),
           project = project_backup_of(arena, journal);
    TRY(complete_differences(arena, workspace, journal));
    EACH (path, &journal->differences.added)
        TRY(remove_tree(arena, path_join(arena, workspace->prefix, *path)));
    EACH (path, &journal->differences.lost)
        TRY(mirror_update(arena, &(Mirror){backup.to, backup.from, .links_all = true}, *path));
    EACH (name, &journal->project.files)
        TRY(mirror_update(arena, &(Mirror){project.to, project.from, .links_all = true}, *name));
    return discard(arena, journal->folder);
}

const Error *journal_check_settled(Arena *arena, const char *prefix)
{
    if (!is_file(path_join(arena, prefix, STATE_FOLDER "/" APPLYING "/" JOURNAL)))
        return NULL;
    return error_new(arena, ERROR_USAGE,
                     "a change to %s has not finished; if it was cut short, `gpuvet fix %s --undo` "
                     "restores the environment",
                     prefix, str_shell_word(arena, prefix));
}

static const Error *begin(Arena *arena, Arena *owner, const Workspace *workspace,
                          const Journal *journal, Leases *leases)
{
    Mirror backup = backup_of(arena, workspace, journal),
           project = project_backup_of(arena, journal);
    TRY(remove_tree(arena, workspace->copy.to)); // to free its space
    TRY(discard(arena, journal->folder));
    if (mkdir(journal->folder, ACCESSPERMS) != 0 || mkdir(project.to, ACCESSPERMS) != 0)
        return error_about(arena, journal->folder, error_from_errno(arena, errno));
    TRY(mirror_update(arena, &backup, ""));
    EACH (name, &journal->project.files) {
        struct stat status;
        if (lstat(path_join(arena, project.from, *name), &status) == 0 && S_ISLNK(status.st_mode))
            return error_new(arena, ERROR_USAGE, "%s is a link, so run the plan's command yourself",
                             *name);
        TRY(mirror_update(arena, &project, *name));
    }
    TRY(mirror_protect(arena, owner, &project, leases));
    TRY(mirror_protect(arena, owner, &backup, leases));

    return write_journal(arena, journal);
}

static const Error *finish(Arena *arena, const Workspace *workspace, Journal journal)
{
    Mirror backup = backup_of(arena, workspace, &journal);
    TRY(find_differences(arena, &backup, &journal.differences));
    journal.fingerprint = fingerprint_of(arena, workspace->prefix, &journal.project);
    journal.is_finished = true;
    TRY(write_journal(arena, &journal));
    const char *undo = path_join(arena, workspace->state, UNDO);
    TRY(discard(arena, undo));
    if (rename(journal.folder, undo) != 0)
        return error_about(arena, undo, error_from_errno(arena, errno));
    journal.folder = undo;
    backup = backup_of(arena, workspace, &journal);
    (void)mirror_compare(arena, &backup, true, &(MirrorDifferences){0}); // only to save space
    return NULL;
}

const Error *journal_apply(Arena *arena, const Workspace *workspace, const FixPlan *plan,
                           JournaledChange *change, void *context)
{
    Journal journal = {path_join(arena, workspace->state, APPLYING), plan->changes, plan->project};
    const Error *error;
    {
        SCRATCH(lease_owner, arena);
        Leases leases = {0};
        error = begin(arena, lease_owner, workspace, &journal, &leases);
        if (error) {
            (void)discard(arena, journal.folder);
            return error_new(arena, error->code, "cannot make a backup: %s; nothing was changed",
                             error->message);
        }
        error = change(context, arena, &leases);
    }
    error = error ? error : finish(arena, workspace, journal);
    if (!error)
        return NULL;
    const Error *second = restore(arena, workspace, &journal);
    if (!second)
        return error_new(arena, error->code, "%s; the environment is as it was", error->message);
    return error_new(arena, error->code,
                     "%s; restoring failed too (%s), so mend that and run `gpuvet fix %s --undo`",
                     error->message, second->message, str_shell_word(arena, workspace->prefix));
}

// Refuses to undo if the environment has changed since the plan, as that could mix the files of two
// releases.
static const Error *check_unchanged(Arena *arena, const Workspace *workspace,
                                    const Journal *journal)
{
    Strings now = fingerprint_of(arena, workspace->prefix, &journal->project), changed = {0};
    const Strings *const sides[] = {&now, &journal->fingerprint};
    for (size_t i = 0; i < COUNT(sides); i++)
        EACH (line, sides[i])
            if (!strings_contain(sides[1 - i], *line))
                strings_add_new(arena, &changed, str_slice(arena, *line, strcspn(*line, " ")));
    if (!changed.count)
        return NULL;
    Strings steps = {0};
    EACH (change, &journal->changes)
        PUSH(arena, &steps,
             change->from ? str_format(arena, "install %s==%s", change->name, change->from)
                          : str_format(arena, "remove %s", change->name));
    return error_new(arena, ERROR_USAGE,
                     "%s has changed since the plan was applied (%s), so nothing was undone; to "
                     "take the plan back by hand, %s",
                     workspace->prefix, str_join_some(arena, &changed, 3),
                     str_join(arena, &steps, ", "));
}

// Where an undo saves each file that it would delete or replace, if the file is newer than the
// journal.
typedef struct {
    const char *state;
    struct timespec since;
    const char *folder; // made at the first such file
} Shelf;

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static const Error *shelve_file(Arena *arena, Shelf *shelf, const char *top, const char *relative)
{
    if (!shelf->folder)
        shelf->folder = mkdtemp(str_format(arena, "%s/kept-XXXXXX", shelf->state));
    if (!shelf->folder)
        return error_about(arena, shelf->state, error_from_errno(arena, errno));
    for (const char *slash = relative; (slash = strchr(slash, '/')); slash++)
        mkdir(str_format(arena, "%s/%.*s", shelf->folder, (int)(slash - relative), relative),
              ACCESSPERMS);
    return mirror_update(arena, &(Mirror){top, shelf->folder, .links_all = true}, relative);
}

static const Error *shelve_newer(Arena *arena, Shelf *shelf, const char *top, const char *relative)
{
    const char *path = path_join(arena, top, relative);
    struct stat status;
    if (lstat(path, &status) != 0 || str_equal(path_name(path), "__pycache__"))
        return NULL;
    if (S_ISREG(status.st_mode) && is_later(status.st_mtim, shelf->since))
        return shelve_file(arena, shelf, top, relative);
    Nodes nodes = {0};
    if (S_ISDIR(status.st_mode))
        TRY(folder_list(arena, path, &nodes));
    EACH (node, &nodes)
        TRY(shelve_newer(arena, shelf, top, path_join(arena, relative, path_name(node->path))));
    return NULL;
}

// Saves the user's later work. An undo may come weeks after the apply, when the user has edited the
// project's files or put their own in a folder that the plan added.
static const Error *keep_later_work(Arena *arena, const Workspace *workspace,
                                    const Journal *journal, const char **kept)
{
    const char *path = path_join(arena, journal->folder, JOURNAL);
    struct stat status;
    if (stat(path, &status) != 0)
        return error_about(arena, path, error_from_errno(arena, errno));
    Shelf shelf = {workspace->state, status.st_mtim};
    const Strings *const touched[] = {&journal->differences.added, &journal->differences.lost};
    EACH_ROW (paths, touched)
        EACH (relative, *paths)
            TRY(shelve_newer(arena, &shelf, workspace->prefix, *relative));
    EACH (name, &journal->project.files)
        TRY(shelve_newer(arena, &shelf, journal->project.folder, *name));
    *kept = shelf.folder;
    return NULL;
}

const Error *journal_undo(Arena *arena, const Workspace *workspace, PackageChanges *changes,
                          const char **kept)
{
    const char *applying = path_join(arena, workspace->state, APPLYING),
               *undo = path_join(arena, workspace->state, UNDO);
    Journal journal;
    if (!is_file(path_join(arena, applying, JOURNAL))) {
        // A run may have been cut short before it changed anything, or after it undid all.
        if (is_folder(applying))
            return discard(arena, applying);
        if (!is_file(path_join(arena, undo, JOURNAL))) {
            TRY(discard(arena, undo));
            return NULL;
        }
        TRY(read_journal(arena, undo, &journal));
        TRY(check_unchanged(arena, workspace, &journal));
        if (rename(undo, applying) != 0)
            return error_about(arena, undo, error_from_errno(arena, errno));
    }
    TRY(read_journal(arena, applying, &journal));
    EACH (change, &journal.changes)
        PUSH(arena, changes, {change->name, change->to, change->from});
    TRY(complete_differences(arena, workspace, &journal));
    TRY(keep_later_work(arena, workspace, &journal, kept));
    return restore(arena, workspace, &journal);
}
