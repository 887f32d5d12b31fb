// Predicts a file, a folder or an environment on disk or in an image.
#include <errno.h>

#include "base/path.h"
#include "scan/installed.h"
#include "scan/inventory.h"
#include "world/prediction.h"

// False if the folder is some part of the environment in which there is nothing to import.
static bool predict_environment(Prediction *prediction)
{
    const Environment *environment = prediction->environment;
    Inventory *inventory = prediction->inventory;
    Scope scope = {prediction->path, !environment_is_whole(environment, prediction->path),
                   prediction->options.packages};
    // A system's Python has several folders of packages, and only this one was asked about.
    if (!scope.is_part && (environment->prefix || environment->search_path.count == 1))
        scope.path = NULL;
    inventory->is_environment = load_packages(prediction, &scope);
    if (inventory->is_environment && !scope.is_part)
        add_leftovers_of_environment(prediction);
    inventory->asked_for = inventory->is_environment ? scope.packages : (Strings){0};
    APPEND(prediction->arena, &inventory->packages, &environment->packages);
    return inventory->is_environment;
}

static bool is_windows_environment(const Prediction *prediction)
{
    Arena *arena = prediction->arena;
    const Environment *environment = prediction->environment;
    if (environment->prefix && !environment->site_folders.count)
        return host_has_folder(arena, environment->host,
                               path_join(arena, environment->prefix, "Lib/site-packages"));
    return !environment->site_files.count &&
           holds_windows_modules(arena, environment->host, prediction->path);
}

static void label_binaries(const Prediction *prediction)
{
    EACH (binary, &prediction->inventory->binaries) {
        const char *name = (*binary)->name;
        environment_label(prediction->environment,
                          prediction->inventory->is_folder
                              ? path_join(prediction->arena, prediction->path, name)
                              : prediction->path,
                          *binary);
        (*binary)->name = name;
    }
}

static bool is_python_package(const Prediction *prediction)
{
    const PythonModule *module = prediction->graph && prediction->inventory->is_folder
                                     ? find_module_at(prediction->graph->modules, prediction->path)
                                     : NULL;
    return module && module->kind == MODULE_SOURCE && module->folders.count;
}

static const Error *read_every_file(Prediction *prediction)
{
    Inventory *inventory = prediction->inventory, plain = {.input = inventory->input};
    TRY(inventory_read_at(prediction->arena, &prediction->world->host, prediction->path, NULL,
                          &plain));
    inventory->binaries = plain.binaries;
    if (prediction->environment)
        label_binaries(prediction);
    // An environment with nothing to import is still worth describing by its files.
    if (inventory->entry_points.count)
        return NULL;
    inventory->is_environment = false;
    inventory->unread = plain.unread;
    // Archives inside an environment or a whole system are data, which nothing loads.
    if (!prediction->environment && !str_equal(prediction->path, "/"))
        inventory->packed = plain.packed;
    load_loose_files(prediction,
                     is_python_package(prediction) ? LOOSE_IN_PYTHON_PACKAGE : LOOSE_IN_FOLDER);
    return NULL;
}

const Error *predict_path(Arena *arena, const ScanOptions *options, const World *world,
                          const char *inner, Inventory *inventory)
{
    const Host *host = &world->host;
    inventory->is_folder = host_has_folder(arena, host, inner);
    const char *path = inventory->is_folder ? host_real_path(arena, host, inner)
                                            : host_real_folder(arena, host, inner);
    if (!path)
        return error_about(arena, inventory->input, error_from_errno(arena, ENOENT));
    Prediction prediction = prediction_begin(arena, options, world, path, inventory);
    bool has_environment =
        (inventory->is_folder || options->follows_loader) && read_environment(&prediction);
    bool is_environment = has_environment && inventory->is_folder &&
                          !is_windows_environment(&prediction) && predict_environment(&prediction);
    if (!is_environment || options->lists_every_file)
        TRY(read_every_file(&prediction));
    add_denied_libraries(&prediction);
    return NULL;
}
