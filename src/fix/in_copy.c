// The lab that installs each candidate into a copy of the environment, and runs the command there.
#include "base/python_packaging.h"
#include "fix/fix.h"
#include "fix/installer.h"
#include "fix/journal.h"
#include "io/interrupt.h"
#include "report/fix_text.h"

// A release may have been withdrawn, so one failed download does not end the search.
enum { MAX_FAILURES = 3, MAX_STOPPED_WRITES = 20, INSTALL_TIMEOUT_MS = 60 * 60 * 1000 };

typedef struct {
    Lab lab;
    Arena *arena;
    const Problem *problem;
    const Examiner *examiner;
    Workspace *workspace;
    const TrialOptions *options;
    Installers installers;
    Arena *lease_owner;
    bool is_reset; // the copy still matches the environment
    Map releases;  // a query -> its Release
    size_t trials, failures;
    const Error *first_failure;
} CopyLab;

static void show_step(const TrialOptions *options, Arena *arena, const char *line)
{
    if (options->progress)
        options->progress(options->progress_data, str_printable(arena, line));
}

static const Error *protect(CopyLab *lab)
{
    Leases *leases = &lab->installers.supervision.leases;
    mirror_note_writes(lab->arena, &lab->workspace->copy, leases);
    *leases = (Leases){0};
    lab->installers.has_broken_lease = false;
    arena_destroy(lab->lease_owner);
    lab->lease_owner = arena_child(lab->arena);
    return error_about(lab->arena, "cannot copy the environment",
                       mirror_protect(lab->arena, lab->lease_owner, &lab->workspace->copy, leases));
}

static const Error *reset(CopyLab *lab)
{
    if (lab->is_reset)
        return NULL;
    TRY(workspace_reset(lab->arena, lab->workspace));
    lab->is_reset = true;
    return protect(lab);
}

// Counts a failed candidate. Returns NULL if the search can go on without it.
static const Error *note_failure(CopyLab *lab, const Error *error)
{
    TRY(check_interruption(lab->arena));
    if (!error || error->code == ERROR_USAGE || is_lack_of_space(error))
        return error;
    lab->first_failure = lab->first_failure ? lab->first_failure : error;
    return ++lab->failures < MAX_FAILURES ? NULL : lab->first_failure;
}

static const Error *find_release(Lab *base, const ReleaseQuery *query, Release *release)
{
    CopyLab *lab = (CopyLab *)base;
    *release = (Release){0};
    if (!lab->options->may_download)
        return NULL;
    const char *key =
        str_format(lab->arena, "%s %d %s %d %s", query->name, query->installer, query->specifiers,
                   query->takes_lowest, query->before ? query->before : "");
    Release *known = map_get(&lab->releases, key);
    if (!known) {
        known = NEW(lab->arena, Release);
        TRY(reset(lab));
        TRY(note_failure(lab, installer_find_release(&lab->installers, query, known)));
        map_put(lab->arena, &lab->releases, key, known);
    }
    *release = *known;
    return NULL;
}

typedef enum { KEEP_RELEASES, KEEP_PINS, KEEP_NOTHING } Restraint;

// uv and pip ignore the requirements of installed packages that they were not asked about, and
// would silently break them. So those requirements are passed as constraints.
static Strings constraints_for(const CopyLab *lab, const Recipe *recipe, Restraint restraint)
{
    Arena *arena = lab->arena;
    const Installed *installed = &lab->problem->installed;
    Strings lines = {0};
    EACH (package, &installed->packages)
        if (restraint == KEEP_RELEASES && !(*package)->is_conda_record &&
            !recipe_step(recipe, (*package)->name) && python_version_is_valid((*package)->version))
            PUSH(arena, &lines, str_format(arena, "%s==%s", (*package)->name, (*package)->version));
    EACH (pin, &installed->pins) {
        const PackageStep *step = recipe_step(recipe, pin->name);
        const Package *used = installed_named(arena, installed, pin->name, false);
        if (restraint <= KEEP_PINS && *pin->specifiers && !pin->user->is_conda_record &&
            !recipe_step(recipe, pin->user->name) && !(step && is_exact(step_specifiers(step))) &&
            (step || !used ||
             python_version_satisfies(used->version, pin->specifiers) == ANSWER_YES))
            PUSH(arena, &lines, str_format(arena, "%s%s", pin->name, pin->specifiers));
    }
    return lines;
}

static const Error *dry_run(CopyLab *lab, const Recipe *recipe, Restraint restraint,
                            PackageChanges *changes, bool *is_possible)
{
    Arena *arena = lab->arena;
    Strings constraints = constraints_for(lab, recipe, restraint);
    PlanCommands commands = plan_commands(arena, recipe, NULL);
    *changes = (PackageChanges){0};
    *is_possible = true;
    EACH (command, &commands)
        if (command->installs && *is_possible)
            TRY(installer_dry_run(&lab->installers, command, &constraints, changes, is_possible));
    EACH (step, &recipe->steps)
        if (step->action != STEP_INSTALL && !change_of(changes, step->name))
            PUSH(arena, changes,
                 {step->name, NULL, step->action == STEP_REMOVE ? NULL : "",
                  is_conda_installer(step->installer)});
    EACH (change, changes) {
        const Package *present =
            installed_named(arena, &lab->problem->installed, change->name, change->is_conda);
        change->from = present ? present->version : NULL;
        change->to = change->to && !*change->to ? change->from : change->to;
    }
    return NULL;
}

static bool are_same_changes(const PackageChanges *a, const PackageChanges *b)
{
    EACH (change, a)
        if (!change_of(b, change->name) || !str_equal(change_of(b, change->name)->to, change->to))
            return false;
    return a->count == b->count;
}

// The printed plan has no constraints, so it must pin enough releases to give the same result
// without them.
static const Error *pin_releases(CopyLab *lab, const Recipe *recipe, bool was_restrained,
                                 Resolution *resolution)
{
    Arena *arena = lab->arena;
    resolution->recipe = (Recipe){.variables = recipe->variables};
    EACH (step, &recipe->steps) {
        const PackageChange *change = change_of(&resolution->changes, step->name);
        if (change && change->to && step->action != STEP_REMOVE &&
            !is_conda_installer(step->installer))
            recipe_put(arena, &resolution->recipe, step_to_release(arena, step, change->to));
        // Otherwise the step does nothing.
        else if (change || !str_equal(step->requirement, step->name))
            recipe_put(arena, &resolution->recipe, *step);
    }
    PackageChanges unrestrained = resolution->changes;
    bool is_possible = true;
    if (was_restrained && resolution->changes.count > 0)
        TRY(dry_run(lab, &resolution->recipe, KEEP_NOTHING, &unrestrained, &is_possible));
    if (is_possible && are_same_changes(&resolution->changes, &unrestrained))
        return NULL;
    EACH (change, &resolution->changes)
        if (!recipe_step(&resolution->recipe, change->name) && !change->is_conda)
            recipe_put(
                arena, &resolution->recipe,
                (PackageStep){STEP_INSTALL, change->name,
                              str_format(arena, "%s==%s", change->name, change->to),
                              usable_installer(&lab->installers,
                                               recipe->steps.items[0].installer == INSTALLER_UV
                                                   ? INSTALLER_UV
                                                   : INSTALLER_PIP)});
    return NULL;
}

static const Error *resolve_steps(CopyLab *lab, const Recipe *recipe, Resolution *resolution)
{
    bool has_range = false, has_wheels = false;
    EACH (step, &recipe->steps) {
        has_range |= step->action != STEP_REMOVE && !is_exact(step_specifiers(step));
        has_wheels |= !is_conda_installer(step->installer);
    }
    Restraint restraint = !has_wheels ? KEEP_NOTHING : has_range ? KEEP_RELEASES : KEEP_PINS;
    for (; restraint <= KEEP_NOTHING; restraint++) {
        TRY(dry_run(lab, recipe, restraint, &resolution->changes, &resolution->is_possible));
        if (resolution->is_possible)
            return pin_releases(lab, recipe, restraint != KEEP_NOTHING, resolution);
    }
    return NULL;
}

static const Error *resolve(Lab *base, const Recipe *wanted, Resolution *resolution)
{
    CopyLab *lab = (CopyLab *)base;
    *resolution = (Resolution){!wanted->steps.count, *wanted};
    if (!wanted->steps.count || !lab->options->may_download)
        return NULL;
    TRY(reset(lab));
    Recipe recipe = recipe_merged(lab->arena, wanted, &(Recipe){0});
    EACH (step, &recipe.steps)
        step->installer = usable_installer(&lab->installers, step->installer);
    const Error *error = resolve_steps(lab, &recipe, resolution);
    resolution->is_possible &= !error;
    return note_failure(lab, error);
}

static const Error *run_installers(Installers *installers, const Recipe *recipe,
                                   const ManagedProject *project, const PackageChanges *changes)
{
    PlanCommands commands = plan_commands(installers->arena, recipe, project);
    EACH (command, &commands)
        TRY(installer_run(installers, command, changes));
    return NULL;
}

// An installer that tries to write to a shared file is stopped. The copy then gets its own file,
// and the installer is run again.
static const Error *install(CopyLab *lab, const Resolution *resolution, bool *is_made)
{
    for (int stops = 0;; stops++) {
        TRY(reset(lab));
        lab->is_reset = !resolution->recipe.steps.count;
        const Error *error =
            run_installers(&lab->installers, &resolution->recipe, NULL, &resolution->changes);
        *is_made = !error;
        if (!lab->installers.has_broken_lease || stops == MAX_STOPPED_WRITES)
            return note_failure(lab, error);
    }
}

static Host host_with(Arena *arena, const Host *host, const Recipe *recipe)
{
    Host changed = *host;
    EACH (variable, &recipe->variables)
        changed.environment =
            variables_with(arena, &changed.environment, variable->name, variable->value);
    return changed;
}

static const Host *host_of_copy(Arena *arena, const CopyLab *lab, const Recipe *recipe)
{
    Host host = host_with(arena, lab->problem->host, recipe);
    host.environment = workspace_variables(arena, lab->workspace, &host.environment);
    return arena_copy(arena, &host, sizeof host);
}

static const Error *check_environment(Arena *arena, const Examiner *examiner, const Host *host,
                                      const char *prefix, TrialResult *trial)
{
    World *world = NEW(arena, World);
    Inventory *inventory = NEW(arena, Inventory);
    ScanOptions scan = examiner->scan;
    scan.host = host;
    TRY(world_open(arena, arena, host, prefix, CPU_NONE, world));
    TRY(world_predict(arena, &scan, world, inventory));
    *trial = (TrialResult){true, inventory->packages};
    judge_trial(arena, examiner, host, inventory, &trial->checked);
    trial->proof = verdict_passes(worst_verdict(&trial->checked), examiner->fails_on_jit)
                       ? PROOF_CHECK
                       : PROOF_NONE;
    return NULL;
}

static const Error *try_out(Lab *base, Arena *arena, const Resolution *resolution,
                            TrialResult *trial)
{
    CopyLab *lab = (CopyLab *)base;
    Strings lines = plan_lines(arena, &(FixPlan){resolution->recipe, .conda = lab->problem->conda});
    show_step(lab->options, arena,
              str_format(arena, "trial %zu of at most %zu: %s", ++lab->trials, base->most_trials,
                         str_join(arena, &lines, " && ")));
    bool is_made;
    TRY(install(lab, resolution, &is_made));
    return is_made ? check_environment(arena, lab->examiner,
                                       host_of_copy(arena, lab, &resolution->recipe),
                                       lab->workspace->copy.to, trial)
                   : NULL;
}

static bool has_broken_lease(const Leases *leases)
{
    EACH (lease, leases)
        if (lease_is_broken(lease))
            return true;
    return false;
}

static const Error *run_command(Lab *base, Arena *arena, const Resolution *resolution,
                                TrialResult *trial)
{
    CopyLab *lab = (CopyLab *)base;
    Strings command = workspace_command(arena, lab->workspace, &lab->options->command);
    const Host *host = host_of_copy(arena, lab, &resolution->recipe);
    for (int stops = 0; stops <= MAX_STOPPED_WRITES; stops++) {
        TRY(lab->is_reset ? NULL : protect(lab)); // the installer has made hard links to its cache
        lab->is_reset = false;
        Supervision supervision = {lab->options->timeout_ms, NULL,
                                   lab->installers.supervision.leases};
        trial->observed = (Judgements){0};
        const Error *error =
            lab->examiner->run(lab->examiner, arena, host, &command, &supervision, trial);
        TRY(check_interruption(arena));
        trial->proof = PROOF_COMMAND;
        EACH (prefix, &trial->python_prefixes)
            if (str_equal(real_path(arena, *prefix), lab->workspace->prefix))
                return error_new(arena, ERROR_USAGE,
                                 "the command finds the real environment by itself, so it cannot "
                                 "try a copy; start it with that environment's python");
        if (!has_broken_lease(&supervision.leases))
            return error;
        bool is_made;
        TRY(install(lab, resolution, &is_made));
    }
    return error_new(arena, ERROR_UNREADABLE,
                     "the command keeps writing to the environment's libraries");
}

// The findings that only the command's run shows, as they would read in the real environment.
static Findings observed_findings(Arena *arena, const CopyLab *lab, const TrialResult *trial)
{
    Findings findings = {0};
    if (!trial->observed.count)
        return findings;
    EACH (finding, &trial->observed.items[0].findings) {
        const char *key = fault_key(arena, lab->problem, finding);
        bool is_checked = !key;
        EACH (judgement, &trial->checked)
            EACH (other, &judgement->findings)
                is_checked |= str_equal(key, fault_key(arena, lab->problem, other));
        if (is_checked)
            continue;
        finding->message = workspace_map_back(arena, lab->workspace, finding->message);
        finding->path = workspace_map_back(arena, lab->workspace, finding->path);
        EACH (evidence, &finding->evidence)
            evidence->text = workspace_map_back(arena, lab->workspace, evidence->text);
        EACH (file, &finding->files)
            *file = workspace_map_back(arena, lab->workspace, *file);
        PUSH(arena, &findings, *finding);
    }
    return findings;
}

static bool has_fault_beyond_packages(const Faults *faults)
{
    EACH (fault, faults)
        if (fault->is_beyond_packages)
            return true;
    return false;
}

const Error *plan_in_copy(const Problem *problem, const Examiner *examiner, Workspace *workspace,
                          const TrialOptions *options, Lab *on_facts, const Judgements *checked,
                          FixPlan *plan, Findings *observed)
{
    Arena *arena = problem->arena;
    CopyLab lab = {{find_release, resolve, try_out, options->command.count ? run_command : NULL,
                    NULL, on_facts, options->most_trials, true, workspace->copy.to,
                    workspace->prefix},
                   arena,
                   problem,
                   examiner,
                   workspace,
                   options,
                   {arena,
                    problem->host,
                    workspace->copy.to,
                    true,
                    {INSTALL_TIMEOUT_MS, plan->project.folder}}};
    // No trial could end such a fault, so report it at once.
    if (has_fault_beyond_packages(&plan->unmended))
        return NULL;
    TrialResult before = {true, .checked = *checked, .proof = plan->proof};
    if (options->command.count) {
        show_step(options, arena, "running the command in a copy of the environment");
        TRY(reset(&lab));
        TRY(run_command(&lab.lab, arena, &(Resolution){0}, &before));
    }
    State first = first_state(problem, &lab.lab, &before);
    *observed = observed_findings(arena, &lab, &before);
    FixPlan found;
    TRY(search_plan(problem, &lab.lab, &first, &plan->recipe, &found));
    arena_destroy(lab.lease_owner);
    if (found.unmended.count && lab.first_failure)
        return lab.first_failure;
    if (found.unmended.count && !options->may_download && plan->recipe.steps.count) {
        // The offline plan stands, though the command could not be tried with it.
        EACH (fault, &first.faults)
            if (!has_fault(&plan->mended, fault->key) && !has_fault(&plan->unmended, fault->key))
                PUSH(arena, &plan->unmended, *fault);
        plan->proof = plan->unmended.count ? PROOF_NONE : plan->proof;
        return NULL;
    }
    found.project = plan->project;
    *plan = found;
    return NULL;
}

typedef struct {
    const Problem *problem;
    const Examiner *examiner;
    const Workspace *workspace;
    FixPlan *plan;
    Judgements *after;
} Applying;

// Compares the changed environment with the plan that was proven. They can differ, since a
// project's tool resolves afresh and an index may change.
static const Error *verify(Applying *applying, Arena *arena)
{
    const Problem *problem = applying->problem;
    FixPlan *plan = applying->plan;
    Host host = host_with(arena, problem->host, &plan->recipe);
    TrialResult trial;
    TRY(check_environment(arena, applying->examiner, arena_copy(arena, &host, sizeof host),
                          applying->workspace->prefix, &trial));
    State state = {.installed = installed_from(arena, &trial.packages, &problem->python)};
    PackageChanges real = changes_between(arena, &problem->installed, &state.installed);
    EACH (change, &plan->changes)
        if (str_equal(change->from, change->to) && !change_of(&real, change->name))
            PUSH(arena, &real, *change);
    EACH (step, &plan->recipe.steps) {
        const PackageChange *planned = change_of(&plan->changes, step->name),
                            *made = change_of(&real, step->name);
        if (planned && (!made || !str_equal(made->to, planned->to)))
            return error_new(arena, ERROR_UNREADABLE,
                             "the installer gave another release of %s than the plan has",
                             step->name);
    }
    add_faults(problem, &(Lab){0}, &trial.checked, &state);
    if (state.faults.count)
        return error_new(arena, ERROR_UNREADABLE, "after the install, %s",
                         state.faults.items[0].message);
    if (!are_same_changes(&plan->changes, &real)) {
        plan->changes = real;
        plan->proof = trial.proof;
    }
    *applying->after = trial.checked;
    return NULL;
}

static const Error *change_environment(void *context, Arena *arena, const Leases *leases)
{
    Applying *applying = context;
    const FixPlan *plan = applying->plan;
    Installers installers = {arena,
                             applying->problem->host,
                             applying->workspace->prefix,
                             false,
                             {INSTALL_TIMEOUT_MS, plan->project.folder, *leases}};
    const Error *error = run_installers(&installers, &plan->recipe, &plan->project, &plan->changes);
    TRY(check_interruption(arena));
    return error ? error : verify(applying, arena);
}

const Error *apply_plan(const Problem *problem, const Examiner *examiner, Workspace *workspace,
                        FixPlan *plan, Judgements *after)
{
    Applying applying = {problem, examiner, workspace, plan, after};
    return journal_apply(problem->arena, workspace, plan, change_environment, &applying);
}
