// Container images that are made of layers.
#include <string.h>

#include "archive/place.h"
#include "archive/readers.h"
#include "base/json.h"
#include "base/path.h"
#include "io/host.h"

static const Error *apply_layer(Unpacking *unpacking, const Host *store, const char *folder,
                                Blob layer, Tree *tree)
{
    Source bytes = {0};
    Listing listing = {0};
    TRY(blob_open(unpacking->arena, unpacking->spool.owner, store, folder, layer, &bytes));
    if (bytes.size)
        TRY(tar_unpack(unpacking, bytes, false, &listing));
    place_layer(unpacking->arena, tree, &listing);
    return NULL;
}

enum { MAX_SCRIPT_BYTES = 1 << 20 };

static Strings startup_words(Arena *arena, const json_t *config)
{
    static const char *const keys[] = {"Entrypoint", "Cmd"};
    Strings words = {0};
    EACH_ROW (key, keys) {
        const json_t *list = json_object_get(config, *key);
        for (size_t i = 0; json_is_string(json_array_get(list, i)); i++)
            PUSH(arena, &words, json_string_value(json_array_get(list, i)));
    }
    return words;
}

// The text of the shell script that a word names, in the working folder or on PATH; or NULL.
static const char *script_named(Arena *arena, const Host *inside, const json_t *config,
                                const char *word)
{
    // NVIDIA's own entrypoint sources files that only print notices.
    if (str_equal(path_name(word), "nvidia_entrypoint.sh"))
        return NULL;
    const char *path = host_variable(inside, "PATH"), *start = json_text_at(config, "WorkingDir");
    Strings folders = str_split(
        arena, str_format(arena, "/%s:%s", start ? start : "", path ? path : "/usr/local/bin"),
        ":");
    EACH (folder, &folders) {
        const char *file = path_tidy(arena, *word == '/' ? word : path_join(arena, *folder, word)),
                   *text = host_read_text(arena, inside, file, MAX_SCRIPT_BYTES);
        if (text &&
            (str_ends(word, ".sh") ||
             safe_fnmatch("#!*[/ ]?(ba|da|z)sh?( *)", str_slice(arena, text, strcspn(text, "\r\n")),
                          FNM_EXTMATCH) == 0))
            return text;
    }
    return NULL;
}

// The part of the image's start-up command that may change where libraries are found, or NULL. The
// command is not followed, since a container may be started with another.
static const char *startup_doubt(Arena *arena, const ImageFiles *image, const json_t *config)
{
    enum { MAX_WORDS = 16 };
    Host inside = {.tree = image->tree, .environment = image->environment};
    Strings words = startup_words(arena, config);
    for (size_t i = 0; i < MIN(words.count, MAX_WORDS); i++) {
        const char *word = words.items[i];
        bool is_command = !i || safe_fnmatch("-*([a-z])c", words.items[i - 1], FNM_EXTMATCH) == 0;
        const char *first = str_slice(arena, word, strcspn(word, " \t")),
                   *script = script_named(arena, &inside, config, first);
        ShellSettings shell = {.arena = arena};
        shell_settings_read(&shell, is_command ? word : "");
        shell_settings_read(&shell, script ? script : "");
        if (shell.unfollowed || strings_contain(&shell.names, "LD_LIBRARY_PATH") ||
            strings_contain(&shell.names, "LD_PRELOAD"))
            return str_format(arena, "the image's command, %.200s", word);
    }
    return NULL;
}

const Error *image_unpack(Unpacking *unpacking, const Host *store, const char *folder, Cpu cpu,
                          ImageFiles *image)
{
    Arena *arena = unpacking->arena;
    StoredImage stored = {0};
    TRY(image_store_choose(arena, store, folder, cpu, &stored));
    *image = (ImageFiles){tree_create(arena), .has_other_platforms = stored.has_other_platforms};
    EACH (layer, &stored.layers)
        TRY(error_about(arena, layer->name,
                        apply_layer(unpacking, store, folder, *layer, image->tree)));
    const json_t *config = json_object_get(stored.config, "config"),
                 *settings = json_object_get(config, "Env");
    for (size_t i = 0; json_is_string(json_array_get(settings, i)); i++)
        PUSH(arena, &image->environment, json_string_value(json_array_get(settings, i)));
    image->unfollowed = startup_doubt(arena, image, config);
    return NULL;
}
