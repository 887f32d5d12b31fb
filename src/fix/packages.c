#include "fix/packages.h"

#include "base/conda_spec.h"
#include "base/python_packaging.h"

static const char *key_of(Arena *arena, const char *name, bool is_conda)
{
    return str_format(arena, "%s%s", is_conda ? "conda:" : "", package_key(arena, name));
}

// conda's names are not normalised: it has both typing_extensions and typing-extensions.
static const char *name_for_installer(Arena *arena, const Package *package)
{
    return package->is_conda_record ? package->name : package_key(arena, package->name);
}

// A trial's profiles are freed with it, so copy the two fields that the search reads.
static const Profile *profile_copy(Arena *arena, const Profile *profile)
{
    if (!profile)
        return NULL;
    Profile *copy = NEW(arena, Profile);
    copy->role = profile->role;
    copy->libraries = str_copy(arena, profile->libraries);
    return copy;
}

PythonRequirements requirements_that_apply(Arena *arena, const Strings *lines,
                                           MarkerEnvironment python, const Strings *extras)
{
    PythonRequirements found = {0};
    python.extras = extras ? *extras : (Strings){0};
    EACH (line, lines) {
        PythonRequirement requirement;
        if ((python.extras.count || !strstr(*line, "extra ==")) &&
            python_requirement_parse(arena, *line, &requirement) && !requirement.url &&
            python_marker_holds(arena, requirement.marker, &python) == ANSWER_YES) {
            requirement.name = package_key(arena, requirement.name);
            PUSH(arena, &found, requirement);
        }
    }
    return found;
}

static void add_conda_pins(Arena *arena, Installed *installed, const Package *user)
{
    EACH (line, &user->requirements) {
        CondaSpec spec;
        if (conda_spec_parse(arena, *line, &spec) && spec.version && !str_starts(spec.name, "__"))
            PUSH(arena, &installed->pins, {user, spec.name, spec.version});
    }
}

// torch pins its NVIDIA wheels through the extras of cuda-toolkit, so those count as torch's pins.
static void add_wheel_pins(Arena *arena, Installed *installed, const Package *user,
                           const MarkerEnvironment *python)
{
    PythonRequirements direct = requirements_that_apply(arena, &user->requirements, *python, NULL);
    EACH (requirement, &direct) {
        PUSH(arena, &installed->pins, {user, requirement->name, requirement->specifiers});
        const Package *used = installed_named(arena, installed, requirement->name, false);
        if (!used || !requirement->extras.count || !package_profile(used)->role)
            continue;
        PythonRequirements more =
            requirements_that_apply(arena, &used->requirements, *python, &requirement->extras);
        EACH (extra, &more)
            PUSH(arena, &installed->pins, {user, extra->name, extra->specifiers});
    }
}

Installed installed_from(Arena *arena, const Packages *packages, const MarkerEnvironment *python)
{
    Installed installed = {0};
    EACH (original, packages) {
        const Package *from = *original;
        const char *key = key_of(arena, from->name, from->is_conda_record);
        bool is_shadow_of_conda = is_conda_installer(from->installer) && !from->is_conda_record;
        if (!from->version || is_shadow_of_conda || map_get(&installed.by_key, key))
            continue;
        Package copy = {str_copy(arena, name_for_installer(arena, from)),
                        str_copy(arena, from->version),
                        from->installer,
                        strings_copy(arena, &from->requirements),
                        .profile = profile_copy(arena, from->profile),
                        .is_conda_record = from->is_conda_record,
                        .found_through = str_copy(arena, from->found_through)};
        const Package *kept = arena_copy(arena, &copy, sizeof copy);
        PUSH(arena, &installed.packages, kept);
        map_put(arena, &installed.by_key, key, kept);
    }
    EACH (user, &installed.packages) {
        if ((*user)->is_conda_record)
            add_conda_pins(arena, &installed, *user);
        else
            add_wheel_pins(arena, &installed, *user, python);
    }
    return installed;
}

const Package *installed_named(Arena *arena, const Installed *installed, const char *name,
                               bool is_conda)
{
    return map_get(&installed->by_key, key_of(arena, name, is_conda));
}

const Package *installed_counterpart(Arena *arena, const Installed *installed,
                                     const Package *package)
{
    if (!package)
        return NULL;
    bool is_conda = is_conda_installer(package->installer);
    const Package *found = installed_named(arena, installed, package->name, is_conda);
    if (found || !is_conda) // conda calls torch "pytorch"
        return found;
    return installed_named(arena, installed, str_format(arena, "py%s", package->name), true);
}

PackageChanges changes_between(Arena *arena, const Installed *before, const Installed *after)
{
    PackageChanges changes = {0};
    EACH (package, &after->packages) {
        const Package *now = *package,
                      *old = installed_named(arena, before, now->name, now->is_conda_record);
        if (!old || !str_equal(old->version, now->version))
            PUSH(arena, &changes,
                 {now->name, old ? old->version : NULL, now->version, now->is_conda_record});
    }
    EACH (old, &before->packages)
        if (!installed_named(arena, after, (*old)->name, (*old)->is_conda_record))
            PUSH(arena, &changes, {(*old)->name, (*old)->version, NULL, (*old)->is_conda_record});
    return changes;
}

const PackageChange *change_of(const PackageChanges *changes, const char *name)
{
    EACH (change, changes)
        if (str_equal(change->name, name))
            return change;
    return NULL;
}

int release_compare(bool is_conda, const char *a, const char *b)
{
    return is_conda ? conda_version_compare(a, b) : python_version_compare(a, b);
}

Answer release_satisfies(Arena *arena, bool is_conda, const char *version, const char *specifiers)
{
    if (!is_conda)
        return python_version_satisfies(version, specifiers);
    CondaSpec spec;
    return conda_spec_parse(arena, str_format(arena, "x %s", specifiers), &spec)
               ? conda_spec_matches(&(CondaSpec){spec.name, spec.version}, version, NULL)
               : ANSWER_UNSURE;
}

bool is_exact(const char *specifiers)
{
    return str_starts(specifiers, "==") && !strpbrk(specifiers, ",*");
}

Pins pins_broken_by(Arena *arena, const Installed *installed, const PackageChanges *changes,
                    bool counts_removals)
{
    Pins broken = {0};
    EACH (pin, &installed->pins) {
        const PackageChange *change = change_of(changes, pin->name),
                            *of_user = change_of(changes, pin->user->name);
        bool user_stays = !of_user || str_equal(of_user->from, of_user->to);
        if (!change || !user_stays || change->is_open || str_equal(change->from, change->to) ||
            change->is_conda != pin->user->is_conda_record)
            continue;
        if (change->to ? release_satisfies(arena, change->is_conda, change->to, pin->specifiers) ==
                             ANSWER_NO
                       : counts_removals)
            PUSH(arena, &broken, *pin);
    }
    return broken;
}

bool is_framework(const Package *package)
{
    return package && (package_profile(package)->libraries || str_equal(package->name, "pytorch"));
}

const char *step_specifiers(const PackageStep *step)
{
    const char *rest = step->requirement + strcspn(step->requirement, " <>=!~");
    return rest + strspn(rest, " ");
}

PackageStep step_to_release(Arena *arena, const PackageStep *step, const char *version)
{
    PackageStep pinned = *step;
    pinned.requirement = str_format(arena, "%.*s==%s", (int)strcspn(step->requirement, " <>=!~"),
                                    step->requirement, version);
    return pinned;
}

const PackageStep *recipe_step(const Recipe *recipe, const char *name)
{
    EACH (step, &recipe->steps)
        if (str_equal(step->name, name))
            return step;
    return NULL;
}

const VariableChange *recipe_variable(const Recipe *recipe, const char *name)
{
    EACH (variable, &recipe->variables)
        if (str_equal(variable->name, name))
            return variable;
    return NULL;
}

void recipe_put(Arena *arena, Recipe *recipe, PackageStep step)
{
    EACH (earlier, &recipe->steps) {
        if (!str_equal(earlier->name, step.name))
            continue;
        // Force the install, or the installer would skip a package that seems to be there already.
        if (earlier->action != STEP_INSTALL && step.action == STEP_INSTALL)
            step.action = STEP_INSTALL_AFRESH;
        if ((earlier->action == STEP_INSTALL || earlier->action == STEP_INSTALL_AFRESH) &&
            step.action == STEP_REINSTALL)
            step.action = STEP_INSTALL_AFRESH;
        *earlier = step;
        return;
    }
    PUSH(arena, &recipe->steps, step);
}

void recipe_put_variable(Arena *arena, Recipe *recipe, VariableChange variable)
{
    EACH (earlier, &recipe->variables) {
        if (str_equal(earlier->name, variable.name)) {
            earlier->value = variable.value;
            earlier->is_prepended = variable.is_prepended;
            return;
        }
    }
    PUSH(arena, &recipe->variables, variable);
}

Recipe recipe_merged(Arena *arena, const Recipe *earlier, const Recipe *later)
{
    Recipe merged = {0};
    const Recipe *const both[] = {earlier, later};
    EACH_ROW (recipe, both) {
        EACH (step, &(*recipe)->steps)
            recipe_put(arena, &merged, *step);
        EACH (variable, &(*recipe)->variables)
            recipe_put_variable(arena, &merged, *variable);
    }
    return merged;
}
