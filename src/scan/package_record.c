// Reads the record that an installer keeps of one package.
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "formats/formats.h"
#include "io/files.h"
#include "io/host.h"
#include "scan/readers.h"

enum { MAX_RECORD_BYTES = 64 << 20 };

bool is_cuda_source(const char *path)
{
    return str_ends(path, ".cu") || str_ends(path, ".cuh");
}

bool is_python_file(const char *path)
{
    return str_ends(path, ".py") || str_ends(path, ".pyc");
}

bool is_package_init(const char *path)
{
    return str_equal(path_name(path), "__init__.py") || str_equal(path_name(path), "__init__.pyc");
}

static bool may_be_loaded(const char *path)
{
    const char *name = path_name(path);
    if (is_python_file(name))
        return name == path || is_package_init(name);
    return strstr(name, ".so") || str_starts(path, "bin/") || strstr(path, "/bin/") ||
           str_ends(path, ".pth") || is_cuda_source(name);
}

static char *read_part(Arena *arena, Arena *scratch, const Host *host, PackageRecord *record,
                       const char *path)
{
    char *text = NULL;
    const char *outer = host_outer_path(scratch, host, path);
    const Error *error = outer ? outer_read_text(scratch, host, outer, MAX_RECORD_BYTES, &text)
                               : error_new(scratch, ERROR_UNREADABLE, "is missing");
    if (error)
        PUSH(arena, &record->unread, {str_copy(arena, path), .error = error_copy(arena, error)});
    return error ? NULL : text;
}

static void read_conda_record(Arena *arena, const Environment *environment, PackageRecord *record)
{
    SCRATCH(scratch, arena);
    Strings files = {0};
    const char *text = read_part(arena, scratch, environment->host, record, record->path);
    const Error *error =
        text ? conda_record_read(arena, text, may_be_loaded, &record->package, &files) : NULL;
    if (error)
        PUSH(arena, &record->unread, {record->path, .error = error});
    record->package.installer = environment->installer;
    record->package.is_conda_record = true;
    EACH (file, &files)
        PUSH(arena, &record->rows, {.path = path_join(arena, environment->prefix, *file)});
}

// The folder's own name, NAME-VERSION.dist-info, serves when METADATA does not.
static void read_metadata(Arena *arena, const char *text, PackageRecord *record)
{
    const char *folder = path_name(record->path);
    Strings parts =
        str_split(arena, str_slice(arena, folder, (size_t)(strrchr(folder, '.') - folder)), "-");
    Strings names = metadata_values(arena, text, "Name"),
            versions = metadata_values(arena, text, "Version");
    record->package.name = names.count ? names.items[0] : parts.count ? parts.items[0] : NULL;
    record->package.version = versions.count    ? versions.items[0]
                              : parts.count > 1 ? parts.items[1]
                                                : NULL;
    record->package.requirements = metadata_values(arena, text, "Requires-Dist");
}

static void read_installer(Arena *arena, const Environment *environment, PackageRecord *record)
{
    const Host *host = environment->host;
    const char *name = host_read_text(arena, host, path_join(arena, record->path, "INSTALLER"), 64);
    bool is_pip = name && str_starts(name, "pip");
    bool is_uv = name && str_starts(name, "uv") && environment->installer != INSTALLER_PIXI;
    record->package.installer = is_pip  ? INSTALLER_PIP
                                : is_uv ? INSTALLER_UV
                                        : environment->installer;
    // Only pip's REQUESTED means anything: uv marks every package, and a conda package keeps the
    // mark from the machine that built it.
    record->package.is_requested =
        is_pip && host_has_file(arena, host, path_join(arena, record->path, "REQUESTED"));
}

// The lines under [console_scripts] are "name = module:function", and "[extra]" may follow.
static void read_scripts(Arena *arena, const Environment *environment, PackageRecord *record)
{
    enum { MAX_SCRIPTS = 256 };
    SCRATCH(scratch, arena);
    const char *text =
        host_read_text(scratch, environment->host,
                       path_join(scratch, record->path, "entry_points.txt"), MAX_RECORD_BYTES);
    Strings lines = str_split(scratch, text ? text : "", "\r\n"),
            *modules = &record->package.script_modules;
    bool is_in_section = false;
    EACH (line, &lines) {
        Strings parts = str_split(scratch, *line, "=: \t");
        if (parts.count && parts.items[0][0] == '[')
            is_in_section = str_equal(parts.items[0], "[console_scripts]");
        else if (is_in_section && parts.count == 3 && modules->count < MAX_SCRIPTS &&
                 !strchr(*line, '['))
            strings_add_new(arena, modules, str_copy(arena, parts.items[1]));
    }
}

const char *without_data_folder(const char *path)
{
    bool moves = strstr(path, ".data/") &&
                 safe_fnmatch("+([!/]).data/@(purelib|platlib)/*", path, FNM_EXTMATCH) == 0;
    return moves ? strchr(strchr(path, '/') + 1, '/') + 1 : path;
}

static void read_dist_info(Arena *arena, const Environment *environment, PackageRecord *record)
{
    SCRATCH(scratch, arena);
    const Host *host = environment->host;
    bool is_egg = str_ends(record->path, ".egg-info"); // these list no files
    const char *metadata = host_read_text(
        scratch, host, path_join(scratch, record->path, is_egg ? "PKG-INFO" : "METADATA"),
        MAX_RECORD_BYTES);
    read_metadata(arena, metadata ? metadata : "", record);
    read_installer(scratch, environment, record);
    read_scripts(arena, environment, record);
    const char *list = path_join(arena, record->path, "RECORD"),
               *site = path_folder(scratch, record->path);
    // Debian and conda remove RECORD, so that pip leaves their packages alone.
    char *text =
        host_real_path(scratch, host, list) ? read_part(arena, scratch, host, record, list) : NULL;
    if (text && !record_rows(arena, text, may_be_loaded, &record->rows))
        PUSH(arena, &record->unread,
             {list, .error = error_new(arena, ERROR_DAMAGED,
                                       "has lines that are not rows of path, hash and size")});
    EACH (row, &record->rows)
        row->path = path_collapse(
            arena,
            row->path[0] == '/'
                ? row->path
                : path_join(scratch, site,
                            environment->is_wheel ? row->path : without_data_folder(row->path)));
}

void package_record_read(Arena *arena, const Environment *environment, PackageRecord *record)
{
    if (str_ends(record->path, ".json"))
        read_conda_record(arena, environment, record);
    else
        read_dist_info(arena, environment, record);
}
