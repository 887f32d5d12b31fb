// Predicts what a build of CUDA code would find in a world.
#include "world/predict.h"

#include "base/path.h"
#include "plan/tools.h"
#include "scan/locate.h"

// The environment that is named, or else the project's own .venv, or else the active one.
static void find_environment(Arena *arena, const World *world, const char *project,
                             Environment *environment)
{
    const char *const paths[] = {project, project ? path_join(arena, project, ".venv") : NULL,
                                 active_environment(&world->host)};
    EACH_ROW (path, paths)
        if (*path && environment_locate(arena, &world->host, *path, environment))
            return;
    *environment = (Environment){.arena = arena, .host = &world->host};
}

Inventory *predict_build(Arena *arena, const ScanOptions *options, const World *given,
                         const BuildProject *project)
{
    const World *world = arena_copy(arena, given, sizeof *given);
    Environment *environment = NEW(arena, Environment);
    find_environment(arena, world, world->top, environment);
    environment->profiles = options->profiles;
    FileCache *files = NEW(arena, FileCache);
    *files = (FileCache){.arena = arena, .host = &world->host};
    environment->files = files;
    files->is_isolated = options->is_isolated;
    if (environment->prefix)
        PUSH(arena, &files->own_folders, environment->prefix);
    PackageGraph graph = {arena, environment, files};
    InstalledFramework torch = read_framework_record(environment, "torch");
    if (torch.package)
        PUSH(arena, &graph.frameworks, torch);
    Places places = {&graph, NULL, torch.package ? torch.package->build.cuda : (Version){0}};

    Inventory *inventory = NEW(arena, Inventory);
    *inventory = (Inventory){world->name,
                             world,
                             .is_folder = true,
                             .is_environment = environment->prefix != NULL,
                             .is_whole_system = true,
                             .is_build = true,
                             .is_isolated = options->is_isolated,
                             .top = environment->prefix,
                             .installer = environment->installer};
    for (Builder builder = BUILDER_NVCC; builder <= BUILDER_TORCH; builder++)
        if (project->names_builder ? builder == project->builder
                                   : (builder == BUILDER_TORCH) == (torch.package != NULL))
            PUSH(arena, &inventory->entry_points, plan_build(&places, builder, project));
    return inventory;
}
