#include "archive/cluster_image.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "archive/place.h"
#include "archive/readers.h"
#include "base/budget.h"
#include "base/path.h"
#include "io/files.h"

#define SCRIPTS ".singularity.d/env"

enum { MAX_SCRIPT_BYTES = 1 << 20, ENTRY_BYTES = 4096 };

bool is_sandbox(Arena *arena, const Host *host, const char *folder)
{
    return host_has_folder(arena, host, path_join(arena, folder, SCRIPTS));
}

const Error *sandbox_list(Unpacking *unpacking, const char *outer, Listing *listing)
{
    Arena *arena = unpacking->arena;
    Nodes nodes;
    TRY(outer_walk(arena, NULL, outer, (WalkFilter){0}, &nodes));
    if (nodes.count > ARCHIVE_MAX_MEMBERS)
        return too_many_members(arena);
    budget_add_file(arena, nodes.count * ENTRY_BYTES); // earns the budget to follow its links
    EACH (node, &nodes) {
        Listed item = {path_below(outer, node->path), node->kind, .on_disk = node->path};
        char target[PATH_MAX];
        ssize_t length = node->kind == NODE_LINK ? readlink(node->path, target, sizeof target) : 0;
        TRY(error_about(arena, item.name,
                        length < 0 ? error_from_errno(arena, errno) : node->error));
        item.target = length ? str_slice(arena, target, (size_t)length) : NULL;
        PUSH(arena, listing, item);
    }
    return NULL;
}

bool is_root_file_system(const Listing *listing)
{
    static const char *const signs[] = {"usr/lib*", "lib*/ld-*", "etc/os-release",
                                        "etc/environment", SCRIPTS};
    EACH_ROW (sign, signs)
        if (listed_like(listing, *sign))
            return true;
    return false;
}

// Apptainer's own scripts only add the driver's folder and what the command line gives.
static bool is_apptainer_script(const char *script)
{
    static const char *const names[] = {"01-base.sh", "94-appsbase.sh", "95-apps.sh", "99-base.sh",
                                        "99-runtimevars.sh"};
    EACH_ROW (name, names)
        if (str_equal(path_name(script), *name))
            return true;
    return false;
}

typedef struct {
    Strings environment;
    const char *unfollowed;
} ApptainerSettings;

static ApptainerSettings apptainer_settings(Arena *arena, const Host *host)
{
    ShellSettings shell = {.arena = arena};
    const char *unfollowed = NULL;
    shell_settings_read(&shell,
                        "export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
    Strings scripts = host_list(arena, host, "/" SCRIPTS, "*.sh");
    EACH (script, &scripts) {
        if (is_apptainer_script(*script))
            continue;
        const char *text = host_read_text(arena, host, *script, MAX_SCRIPT_BYTES);
        shell_settings_read(&shell, text ? text : "");
        if (!unfollowed && (!text || shell.unfollowed))
            unfollowed = str_format(arena, "%s: %.200s", *script,
                                    text ? shell.unfollowed : "cannot be read");
    }
    // As 99-base.sh does, whether or not the image's own scripts export it.
    shell_settings_read(&shell, "export LD_LIBRARY_PATH");
    return (ApptainerSettings){shell_settings_exported(&shell), unfollowed};
}

// As under Apptainer, the caller's variables stay, except for the paths that Apptainer resets.
void enter_sandbox(Arena *arena, Host *host)
{
    Strings environment = apptainer_settings(arena, host).environment;
    EACH (setting, &host->environment)
        if (!str_starts(*setting, "LD_LIBRARY_PATH="))
            PUSH(arena, &environment, *setting);
    host->environment = environment;
}

// enroot keeps the image's variables in /etc/environment, one a line, where the last one counts.
static Strings enroot_settings(Arena *arena, const Host *host)
{
    const char *text = host_read_text(arena, host, "/etc/environment", MAX_SCRIPT_BYTES);
    Strings lines = str_split(arena, text ? text : "", "\r\n"), settings = {0};
    Map seen = {0};
    for (size_t i = lines.count; i--;) {
        const char *name = str_slice(arena, lines.items[i], strcspn(lines.items[i], "=#"));
        const char *value = lines.items[i] + strlen(name);
        if (*value++ != '=' || !map_add(arena, &seen, name))
            continue;
        size_t length = strlen(value);
        bool is_quoted = length > 1 && strchr("\"'", *value) && value[length - 1] == *value;
        PUSH(arena, &settings,
             str_format(arena, "%s=%.*s", name, (int)length - 2 * is_quoted, value + is_quoted));
    }
    return settings;
}

ImageFiles cluster_image_of(Arena *arena, const Listing *listing, bool is_sif)
{
    ImageFiles image = {tree_create(arena)};
    place_all(arena, image.tree, "/", listing);
    Host inside = {.tree = image.tree};
    image.is_for_apptainer = image.tree->keeps_ld_cache = is_sif || is_sandbox(arena, &inside, "/");
    if (image.is_for_apptainer) {
        ApptainerSettings settings = apptainer_settings(arena, &inside);
        image.environment = settings.environment;
        image.unfollowed = settings.unfollowed;
    } else {
        image.environment = enroot_settings(arena, &inside);
    }
    return image;
}
