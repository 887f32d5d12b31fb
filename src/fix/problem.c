// Reads what a search needs to know of an environment, beyond its findings.
#include "base/json.h"
#include "base/path.h"
#include "fix/fix.h"
#include "formats/formats.h"
#include "io/search.h"
#include "scan/kernels.h"
#include "scan/locate.h"

enum { MAX_MANIFEST_BYTES = 4 << 20 };

const Policy *policy_for_trial(Arena *arena, const Examiner *examiner)
{
    KernelLookup facts = kernel_lookup_from_files(arena);
    Policy *policy = arena_copy(arena, examiner->policy, sizeof *policy);
    policy->facts = arena_copy(arena, &facts, sizeof facts);
    policy->waivers = (Waivers){0};
    APPEND(arena, &policy->waivers, &examiner->policy->waivers);
    return policy;
}

void judge_trial(Arena *arena, const Examiner *examiner, const Host *host,
                 const Inventory *inventory, Judgements *judgements)
{
    examiner->judge(arena, policy_for_trial(arena, examiner), host, examiner->machines, inventory,
                    judgements);
}

const char *prefix_of(Arena *arena, const Inventory *inventory)
{
    const World *world = inventory->world;
    Environment environment;
    if (world->host.root || world->host.tree ||
        !world_locate(arena, world, world->top, &environment))
        return NULL;
    return environment.prefix;
}

const char *folder_of_own_copy(Arena *arena, const World *world, const char *library)
{
    const char *name = path_name(library), *major = strstr(name, ".so.");
    Environment environment;
    if (!major || !world || !world_locate(arena, world, world->top, &environment))
        return NULL;
    major += strlen(".so.");
    const char *glob =
        str_format(arena, "nvidia/*/lib/%.*s", (int)(major + strcspn(major, ".") - name), name);
    EACH (folder, &environment.site_folders) {
        Strings copies = host_glob(arena, environment.host, *folder, glob);
        if (copies.count)
            return path_folder(arena, copies.items[0]);
    }
    return NULL;
}

static bool is_from_source(Arena *arena, const Host *host, const char *direct_url)
{
    const char *text = host_read_text(arena, host, direct_url, MAX_MANIFEST_BYTES);
    const json_t *root = text ? json_parse(arena, text, 0, NULL) : NULL;
    return json_object_get(root, "dir_info") || json_object_get(root, "vcs_info");
}

// The packages that came from a folder or a URL. One that has a profile is public, as PyTorch's
// wheels by URL are, unless it is the user's own checkout or fork.
static Strings find_local_packages(Arena *arena, const Examiner *examiner,
                                   const Environment *environment, const Installed *installed)
{
    Strings names = {0};
    EACH (folder, &environment->site_folders) {
        Strings records =
            host_glob(arena, environment->host, *folder, "*.dist-info/direct_url.json");
        EACH (record, &records) {
            const char *name = dist_info_key(arena, path_name(path_folder(arena, *record)));
            if (installed_named(arena, installed, name, false) &&
                (!profile_of_package(examiner->scan.profiles, name) ||
                 is_from_source(arena, environment->host, *record)))
                PUSH(arena, &names, name);
        }
        Strings links = host_glob(arena, environment->host, *folder, "*.egg-link");
        EACH (link, &links) {
            const char *name = path_name(*link);
            name = str_slice(arena, name, strlen(name) - strlen(".egg-link"));
            PUSH(arena, &names, package_key(arena, name));
        }
    }
    return names;
}

// Records a bound that the user wrote, as a pin held by a package that cannot move.
static void add_users_pin(Problem *problem, const char *source, const char *name,
                          const char *specifiers)
{
    Arena *arena = problem->arena;
    if (!specifiers || !*specifiers)
        return;
    EACH (pin, &problem->installed.pins) // a project may be installed as a package too
        if (str_equal(pin->name, name) && str_equal(pin->specifiers, specifiers) &&
            !may_move(problem, pin->user))
            return;
    strings_add_new(arena, &problem->local_packages, source);
    PUSH(arena, &problem->installed.pins,
         {arena_copy(arena, &(Package){source}, sizeof(Package)), name, specifiers});
}

// A list's exact pins are left out, since those are what its plan rewrites.
static void add_users_pins(Problem *problem, const LockInfo *lock)
{
    PythonRequirements required = requirements_that_apply(
        problem->arena, &problem->project.requirements, problem->python, NULL);
    EACH (requirement, &required)
        add_users_pin(problem, "the project", requirement->name, requirement->specifiers);
    if (!lock)
        return;
    EACH (package, &lock->as_written)
        if (!package->version && !package->is_conda &&
            python_marker_holds(problem->arena, package->marker, &problem->python) == ANSWER_YES)
            add_users_pin(problem, "the list", package->name, package->specifiers);
}

// "mamba" or "micromamba", if that made the environment. Its user often has no `conda` command.
static const char *mamba_of(Arena *arena, const char *prefix)
{
    static const char heading[] = "# cmd: ";
    const char *history = host_read_text(
        arena, &(Host){0}, path_join(arena, prefix, "conda-meta/history"), MAX_MANIFEST_BYTES);
    const char *line = history ? strstr(history, heading) : NULL;
    if (!line)
        return NULL;
    line += strlen(heading);
    const char *program = path_name(str_slice(arena, line, strcspn(line, " \r\n")));
    return str_equal(program, "micromamba") || str_equal(program, "mamba") ? program : NULL;
}

Problem problem_of(Arena *arena, const Examiner *examiner, const Inventory *inventory)
{
    const World *world = inventory->world;
    Problem problem = {arena, &world->host, .fails_on_jit = examiner->fails_on_jit};
    Environment environment;
    bool has_site =
        world_locate(arena, world, world->top, &environment) && environment.site_folders.count;
    if (has_site)
        problem.platform = python_platform_of(&environment);
    if (inventory->archive_info.lock)
        problem.platform.python = inventory->archive_info.lock->python;
    problem.platform.cpu = problem.platform.cpu ? problem.platform.cpu : CPU_X86_64;
    EACH (entry, &inventory->entry_points)
        problem.platform.cpu =
            entry->request->binary->cpu ? entry->request->binary->cpu : problem.platform.cpu;
    problem.python = (MarkerEnvironment){problem.platform.python, cpu_name(problem.platform.cpu)};
    problem.installed = installed_from(arena, &inventory->packages, &problem.python);
    if (has_site)
        problem.local_packages =
            find_local_packages(arena, examiner, &environment, &problem.installed);
    const char *prefix = prefix_of(arena, inventory);
    if (prefix) {
        problem.project = find_managed_project(arena, problem.host, prefix);
        problem.conda = mamba_of(arena, prefix);
    }
    add_users_pins(&problem, inventory->archive_info.lock);
    return problem;
}

static void read_dependencies(Arena *arena, const char *manifest, ManagedProject *project)
{
    const char *text = host_read_text(arena, &(Host){0}, manifest, MAX_MANIFEST_BYTES);
    json_t *table = NULL;
    if (!text || toml_parse(arena, text, strlen(text), &table))
        return;
    project->requirements = json_texts_at(arena, json_object_get(table, "project"), "dependencies");
    EACH (line, &project->requirements)
        PUSH(arena, &project->dependencies, package_key(arena, *line));
    json_t *poetry_dependencies =
        json_object_get(json_object_get(json_object_get(table, "tool"), "poetry"), "dependencies");
    for (void *at = json_object_iter(poetry_dependencies); at;
         at = json_object_iter_next(poetry_dependencies, at))
        PUSH(arena, &project->dependencies, package_key(arena, json_object_iter_key(at)));
}

static bool take_project(Arena *arena, const char *folder, Manager manager, ManagedProject *project)
{
    static const char *const locks[] = {
        [MANAGER_UV] = "uv.lock", [MANAGER_POETRY] = "poetry.lock", [MANAGER_PIXI] = "pixi.lock"};
    const char *manifest = manager == MANAGER_PIXI && is_file(path_join(arena, folder, "pixi.toml"))
                               ? "pixi.toml"
                               : "pyproject.toml";
    if (!is_file(path_join(arena, folder, locks[manager])) ||
        !is_file(path_join(arena, folder, manifest)))
        return false;
    *project = (ManagedProject){manager, folder};
    PUSH(arena, &project->files, manifest);
    PUSH(arena, &project->files, locks[manager]);
    read_dependencies(arena, path_join(arena, folder, manifest), project);
    return true;
}

// For an environment that is stored outside its project, looks in the current folder and above it.
static void find_project_above(Arena *arena, Manager manager, ManagedProject *project)
{
    for (const char *folder = real_path(arena, "."); folder && strlen(folder) > 1;
         folder = path_folder(arena, folder))
        if (take_project(arena, folder, manager, project))
            return;
}

ManagedProject find_managed_project(Arena *arena, const Host *host, const char *prefix)
{
    ManagedProject project = {0};
    const char *pixi_folder = strstr(prefix, "/.pixi/envs/"), *parent = path_folder(arena, prefix),
               *uv_environment = host_variable(host, "UV_PROJECT_ENVIRONMENT");
    if (pixi_folder) {
        take_project(arena, str_slice(arena, prefix, (size_t)(pixi_folder - prefix)), MANAGER_PIXI,
                     &project);
    } else if (uv_environment && str_equal(real_path(arena, uv_environment), prefix)) {
        find_project_above(arena, MANAGER_UV, &project);
    } else if (str_equal(path_name(prefix), ".venv")) {
        if (!take_project(arena, parent, MANAGER_UV, &project))
            take_project(arena, parent, MANAGER_POETRY, &project);
    } else if (str_ends(parent, "/pypoetry/virtualenvs")) {
        find_project_above(arena, MANAGER_POETRY, &project);
    }
    return project;
}
