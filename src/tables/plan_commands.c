// The installers' commands that carry a recipe out.
#include "tables/tables.h"

// The steps for wheels, or those for conda's packages.
typedef struct {
    Arena *arena;
    PlanCommands *commands;
    Installer installer;
    Strings installs, reinstalls; // requirements
    Strings reinstalled, removed; // names
} Group;

const char *package_tool_name(PackageTool tool)
{
    static const char *const names[] = {
        [TOOL_PIP] = "pip", [TOOL_UV_PIP] = "uv pip", [TOOL_CONDA] = "conda",
        [TOOL_UV] = "uv",   [TOOL_POETRY] = "poetry", [TOOL_PIXI] = "pixi"};
    return names[tool];
}

static Strings joined(Arena *arena, const Strings *first, const Strings *second)
{
    Strings both = {0};
    APPEND(arena, &both, first);
    APPEND(arena, &both, second);
    return both;
}

// Nothing if there are no operands.
static void add(const Group *group, PackageTool tool, const char *words, const Strings *operands)
{
    Strings start = str_split(group->arena, words, " ");
    if (operands->count)
        PUSH(group->arena, group->commands,
             {tool, joined(group->arena, &start, operands),
              !strings_contain(&start, "uninstall") && !strings_contain(&start, "remove")});
}

static const char *with_reinstalls(const Group *group, const char *words)
{
    Text text = {.arena = group->arena};
    text_add(&text, "%s", words);
    EACH (name, &group->reinstalled)
        text_add(&text, " --reinstall-package %s", *name);
    return text_string(&text);
}

static void add_for_uv(const Group *group)
{
    Strings all = joined(group->arena, &group->installs, &group->reinstalls);
    add(group, TOOL_UV_PIP, "uninstall", &group->removed);
    add(group, TOOL_UV_PIP,
        group->installs.count ? with_reinstalls(group, "install") : "install --reinstall --no-deps",
        &all);
}

// pip cannot reinstall only some of the packages that it installs, so those are removed first.
static void add_for_pip(const Group *group)
{
    Strings all = joined(group->arena, &group->installs, &group->reinstalls);
    Strings removed = joined(group->arena, &group->removed, &group->reinstalled);
    add(group, TOOL_PIP, "uninstall -y", group->installs.count ? &removed : &group->removed);
    add(group, TOOL_PIP, group->installs.count ? "install" : "install --force-reinstall --no-deps",
        &all);
}

static void add_for_conda(const Group *group)
{
    Strings all = joined(group->arena, &group->installs, &group->reinstalls);
    add(group, TOOL_CONDA, "remove --force", &group->removed);
    add(group, TOOL_CONDA,
        group->reinstalls.count ? "install -c conda-forge --force-reinstall"
                                : "install -c conda-forge",
        &all);
}

// A project's tool removes only what the project lists. Any other package was installed by hand,
// and is removed that way.
static void add_for_project(const Group *group, const ManagedProject *project)
{
    Arena *arena = group->arena;
    Strings listed = {0}, unlisted = {0};
    EACH (name, &group->removed)
        PUSH(arena, strings_contain(&project->dependencies, *name) ? &listed : &unlisted, *name);
    if (project->manager == MANAGER_UV) {
        add(group, TOOL_UV, "remove --no-sync", &listed);
        add(group, TOOL_UV_PIP, "uninstall", &group->removed);
        add(group, TOOL_UV, "add", &group->installs);
        add(group, TOOL_UV_PIP, "install --reinstall --no-deps", &group->reinstalls);
    } else {
        add(group, TOOL_POETRY, "remove", &listed);
        add(group, TOOL_POETRY, "run pip uninstall -y", &unlisted);
        add(group, TOOL_POETRY, "add", &group->installs);
        add(group, TOOL_POETRY, "run pip install --force-reinstall --no-deps", &group->reinstalls);
    }
}

static void add_for_pixi(const Group *group)
{
    bool is_conda = is_conda_installer(group->installer);
    add(group, TOOL_PIXI, is_conda ? "remove" : "remove --pypi", &group->removed);
    add(group, TOOL_PIXI, is_conda ? "add" : "add --pypi", &group->installs);
    add(group, TOOL_PIXI, "reinstall", &group->reinstalled);
}

static Group group_of(Arena *arena, const Recipe *recipe, const ManagedProject *project,
                      bool is_conda)
{
    Group group = {arena};
    bool is_managed = project && project->manager;
    EACH (step, &recipe->steps) {
        if (is_conda_installer(step->installer) != is_conda)
            continue;
        group.installer = MAX(group.installer, step->installer);
        if (step->action == STEP_REMOVE)
            PUSH(arena, &group.removed, step->name);
        if (step->action == STEP_INSTALL || (step->action == STEP_INSTALL_AFRESH && is_managed))
            PUSH(arena, &group.installs, step->requirement);
        if (step->action == STEP_REINSTALL || step->action == STEP_INSTALL_AFRESH) {
            bool moves = step->action == STEP_INSTALL_AFRESH && !is_managed;
            PUSH(arena, moves ? &group.installs : &group.reinstalls, step->requirement);
            PUSH(arena, &group.reinstalled, step->name);
        }
    }
    return group;
}

PlanCommands plan_commands(Arena *arena, const Recipe *recipe, const ManagedProject *project)
{
    PlanCommands commands = {0};
    for (int is_conda = 1; is_conda >= 0; is_conda--) {
        Group group = group_of(arena, recipe, project, is_conda);
        group.commands = &commands;
        if (project && (project->manager == MANAGER_PIXI || group.installer == INSTALLER_PIXI))
            add_for_pixi(&group);
        else if (is_conda)
            add_for_conda(&group);
        else if (project && project->manager)
            add_for_project(&group, project);
        else if (group.installer == INSTALLER_UV)
            add_for_uv(&group);
        else
            add_for_pip(&group);
    }
    return commands;
}
