#include "report/fix_text.h"

#include "base/path.h"
#include "model/driver_version.h"
#include "model/lock.h"
#include "tables/suppliers.h"
#include "tables/tables.h"

static bool is_plain_upgrade(const Fix *step)
{
    return step->kind == FIX_MOVE && step->direction == MOVE_NEWER && !step->suits && !step->text &&
           !step->remark && !step->is_for_list;
}

// Whether the step's wording is only a shell command.
static bool is_command(const Fix *step)
{
    if (step->is_for_list)
        return false;
    switch (step->kind) {
    case FIX_PLAN:
        return !step->plan->is_for_lock;
    case FIX_INSTALL:
    case FIX_REINSTALL:
    case FIX_REMOVE:
    case FIX_REPLACE:
    case FIX_SET_VARIABLE:
    case FIX_PREPEND_PATH:
        return !step->dropped;
    default:
        return is_plain_upgrade(step);
    }
}

static const char *move_text(Arena *arena, const Fix *step)
{
    static const char *const releases[] = {
        [MOVE_EITHER_WAY] = "a release of", [MOVE_NEWER] = "a newer", [MOVE_OLDER] = "an older"};
    if (is_plain_upgrade(step))
        return upgrade_package_command(arena, step->installer, step->package->name);
    Text text = {.arena = arena};
    text_add(&text, "try %s %s", releases[step->direction], step->package->name);
    if (step->text)
        text_add(&text, " that %s", step->text);
    else if (step->suits)
        text_add(&text, " that is made for %s", package_label(arena, step->suits));
    return text_string(&text);
}

static const char *variable_text(Arena *arena, const Fix *step)
{
    const char *name = step->variable;
    const char *command =
        step->value ? str_format(arena, "export %s=%s", name, str_shell_word(arena, step->value))
                    : str_format(arena, "unset %s", name);
    if (step->kind == FIX_PREPEND_PATH)
        return str_format(arena, "%s${%s:+:$%s}", command, name, name);
    return step->dropped ? str_format(arena, "take %s off %s: %s", step->dropped, name, command)
                         : command;
}

static const char *driver_text(Arena *arena, const Fix *step)
{
    const char *install =
        str_format(arena, "install driver %s or later", driver_version_text(arena, step->version));
    return step->compat.count ? str_format(arena, "%s, or put cuda-compat %s on LD_LIBRARY_PATH",
                                           install, version_text(arena, step->compat))
                              : install;
}

static const char *rebuild_text(Arena *arena, const WantedBuild *build)
{
    Text text = {.arena = arena};
    text_add(&text,
             build->is_own ? "build it with code for %s" : "install a build that has code for %s",
             build->target);
    if (build->toolkit.count)
        text_add(&text, ", %s CUDA %s or %s", build->is_own ? "using" : "made with",
                 version_text(arena, build->toolkit), build->toolkit_is_last ? "older" : "later");
    if (build->is_own)
        text_add(&text, " (-gencode arch=compute_%u,code=%s)", build->arch, build->target);
    return text_string(&text);
}

bool split_around_original(Arena *arena, const VariableChange *variable, const char **before,
                           const char **after)
{
    if (!variable->value || !variable->original || !*variable->original ||
        !str_ends(variable->name, "PATH"))
        return false;
    const char *entries = str_format(arena, ":%s:", variable->value),
               *found = strstr(entries, str_format(arena, ":%s:", variable->original));
    if (!found)
        return false;
    *before = str_slice(arena, variable->value, (size_t)(found - entries));
    *after = variable->value + (found - entries) + strlen(variable->original);
    return true;
}

static const char *export_text(Arena *arena, const VariableChange *variable)
{
    const char *name = variable->name, *before, *after;
    if (variable->is_prepended && (!variable->original || !*variable->original))
        return variable_text(arena, fix_prepend_path(arena, name, variable->value));
    if (!split_around_original(arena, variable, &before, &after))
        return variable_text(arena, fix_set_variable(arena, name, variable->value));
    return str_format(arena, "export %s=%s\"$%s\"%s", name,
                      *before ? str_shell_word(arena, before) : "", name,
                      *after ? str_shell_word(arena, after) : "");
}

Strings plan_lines(Arena *arena, const FixPlan *plan)
{
    Strings lines = {0};
    PlanCommands commands = plan_commands(arena, &plan->recipe, &plan->project);
    EACH (command, &commands) {
        Text line = {.arena = arena};
        text_add(&line, "%s",
                 command->tool == TOOL_CONDA && plan->conda ? plan->conda
                                                            : package_tool_name(command->tool));
        EACH (word, &command->words)
            text_add(&line, " %s", str_shell_word(arena, *word));
        PUSH(arena, &lines, text_string(&line));
    }
    EACH (variable, &plan->recipe.variables)
        PUSH(arena, &lines, export_text(arena, variable));
    return lines;
}

// A list has no install location yet, so its folders are named relative to the environment. NULL if
// the value has no such folder.
static const char *list_folders_text(Arena *arena, const char *variable, const char *value)
{
    Strings entries = str_split(arena, value ? value : "", ":");
    bool has_own = false;
    EACH (entry, &entries) {
        const char *inside = path_below(EMPTY_PREFIX, *entry);
        *entry = inside ? inside : *entry;
        has_own |= inside != NULL;
    }
    return has_own ? str_format(arena, "put the environment's %s on %s",
                                str_join(arena, &entries, " and "), variable)
                   : NULL;
}

// NULL if the step reads the same for a list.
static const char *list_step_text(Arena *arena, const Fix *step)
{
    const char *named = str_join(arena, &step->requirements, " ");
    switch (step->kind) {
    case FIX_INSTALL:
        return str_format(arena, "pin %s", named);
    case FIX_REMOVE:
        return str_format(arena, "leave out %s", named);
    case FIX_REPLACE:
        return str_format(arena, "pin %s in place of %s", named,
                          package_spec(arena, step->package));
    case FIX_REINSTALL:
        return str_format(arena, "keep %s", package_spec(arena, step->package));
    case FIX_SET_VARIABLE:
    case FIX_PREPEND_PATH:
        return list_folders_text(arena, step->variable, step->value);
    default:
        return NULL;
    }
}

static const char *plan_text(Arena *arena, const FixPlan *plan)
{
    if (!plan->is_for_lock) {
        Strings lines = plan_lines(arena, plan);
        return str_join(arena, &lines, " && ");
    }
    Strings pins = {0}, dropped = {0}, parts = {0};
    EACH (step, &plan->recipe.steps)
        PUSH(arena, step->action == STEP_REMOVE ? &dropped : &pins, step->requirement);
    if (pins.count)
        PUSH(arena, &parts, str_format(arena, "pin PyPI's %s", str_join(arena, &pins, " ")));
    if (dropped.count)
        PUSH(arena, &parts, str_format(arena, "leave out %s", str_join(arena, &dropped, " ")));
    EACH (variable, &plan->recipe.variables) {
        const char *folders = list_folders_text(arena, variable->name, variable->value);
        PUSH(arena, &parts, folders ? folders : export_text(arena, variable));
    }
    return str_join(arena, &parts, "; ");
}

static const char *step_text(Arena *arena, const Fix *step)
{
    const char *for_list = step->is_for_list ? list_step_text(arena, step) : NULL;
    if (for_list)
        return for_list;
    switch (step->kind) {
    case FIX_INSTALL:
        return install_command(arena, step->installer, &step->requirements, false);
    case FIX_PLAN:
        return plan_text(arena, step->plan);
    case FIX_REINSTALL: {
        const char *spec = package_spec(arena, step->package);
        return install_command(arena, step->installer, &(Strings){&spec, 1, 1}, true);
    }
    case FIX_REMOVE:
        return uninstall_command(arena, step->installer, &step->requirements);
    case FIX_REPLACE: {
        const char *name = step->package->name;
        return str_format(arena, "%s && %s",
                          uninstall_command(arena, step->installer, &(Strings){&name, 1, 1}),
                          install_command(arena, step->installer, &step->requirements, false));
    }
    case FIX_MOVE:
        return move_text(arena, step);
    case FIX_SET_VARIABLE:
    case FIX_PREPEND_PATH:
        return variable_text(arena, step);
    case FIX_DRIVER:
        return driver_text(arena, step);
    case FIX_SYSTEM_PACKAGE:
        return step->value ? str_format(arena, "install %s (on Debian or Ubuntu: apt install %s)",
                                        step->text, step->value)
                           : str_format(arena, "install %s", step->text);
    case FIX_REBUILD:
        return rebuild_text(arena, &step->build);
    default:
        return step->text;
    }
}

const char *fix_way_text(Arena *arena, const Fix *way)
{
    Text text = {.arena = arena};
    EACH_STEP (step, way) {
        text_add(&text, "%s", step_text(arena, step));
        if (step->then)
            text_add(&text, is_command(step) && is_command(step->then) ? " && "
                            : is_command(step->then)                   ? ", then: "
                                                                       : "; then ");
    }
    EACH_STEP (step, way) // after a command, a remark becomes a shell comment
        if (step->remark)
            text_add(&text, is_command(step) ? "  # %s" : "; %s", step->remark);
    return text_string(&text);
}

const char *fix_text(Arena *arena, const Fix *fix)
{
    if (!fix)
        return NULL;
    Text text = {.arena = arena};
    EACH_WAY (way, fix) {
        text_add(&text, "%s", fix_way_text(arena, way));
        if (way->otherwise)
            text_add(&text, "%s or %s",
                     way->kind == FIX_DRIVER ? ","
                     : is_command(way)       ? "  #"
                                             : ";",
                     is_command(way->otherwise) ? "else: " : "");
    }
    return text_string(&text);
}
