// The lab that needs no network: it resolves among the releases whose facts are known, lays those
// facts over the environment, and judges the result.
#include "base/python_packaging.h"
#include "fix/fix.h"
#include "locks/builds.h"
#include "tables/module_suppliers.h"

// Each try judges every package again, so a large environment such as vllm's gets fewer.
enum { MIN_TRIES = 2, MAX_TRIES = 6, PACKAGES_IN_ALL_TRIES = 500 };
enum { MAX_FAULTS_LEFT = 3, MAX_CHANGES = 200 };

typedef struct {
    Lab lab;
    Arena *arena;
    const Problem *problem;
    const Examiner *examiner;
    const Inventory *inventory;
    KnownFacts known; // opened at the first use
    Map releases;     // name -> KnownReleases
} FactsLab;

static const KnownFacts *known_of(FactsLab *lab)
{
    if (!lab->known.catalogue)
        lab->known =
            known_facts_open(lab->arena, lab->examiner->scan.host, lab->examiner->scan.profiles);
    return &lab->known;
}

// The releases whose files have been read, newest first. There are none for conda's packages.
static const KnownReleases *releases_of(FactsLab *lab, const char *name, Installer installer)
{
    static const KnownReleases none;
    if (is_conda_installer(installer))
        return &none;
    KnownReleases *kept = map_get(&lab->releases, name);
    if (kept)
        return kept;
    kept = NEW(lab->arena, KnownReleases);
    KnownReleases all = known_releases(lab->arena, known_of(lab), NULL, &lab->problem->platform,
                                       &(LockedPackage){name});
    EACH (release, &all)
        if (release->is_read)
            PUSH(lab->arena, kept, *release);
    map_put(lab->arena, &lab->releases, name, kept);
    return kept;
}

static const Error *find_release(Lab *base, const ReleaseQuery *query, Release *release)
{
    const KnownReleases *releases = releases_of((FactsLab *)base, query->name, query->installer);
    *release = (Release){0};
    EACH (known, releases)
        if ((query->takes_lowest || !release->version) &&
            python_version_satisfies(known->version, query->specifiers) == ANSWER_YES)
            release->version = known->version;
    return NULL;
}

typedef struct {
    FactsLab *lab;
    const Recipe *recipe;
    Resolution *resolution;
    PythonRequirements pending;
    Recipe added; // steps that the recipe turns out to need
    Map visited;  // packages, with their extras, whose requirements have been followed
} Resolver;

// The release that a package will have, as far as that is decided. NULL if it is absent or open.
static const char *planned_version(const Resolver *resolver, const char *name,
                                   bool counts_installed)
{
    const PackageChange *change = change_of(&resolver->resolution->changes, name);
    const PackageStep *step = recipe_step(resolver->recipe, name);
    if (change)
        return change->is_open ? NULL : change->to;
    if (step)
        return is_exact(step_specifiers(step)) ? step_specifiers(step) + strlen("==") : NULL;
    const Package *present =
        installed_named(resolver->lab->arena, &resolver->lab->problem->installed, name, false);
    return present && counts_installed ? present->version : NULL;
}

// How many other packages this release would force to change. SIZE_MAX if it contradicts a
// decision.
static size_t count_disturbed(const Resolver *resolver, const char *name,
                              const KnownRelease *release)
{
    SCRATCH(scratch, resolver->lab->arena);
    const Problem *problem = resolver->lab->problem;
    PythonRequirements required =
        requirements_that_apply(scratch, &release->requires, problem->python, NULL);
    size_t count = 0;
    EACH (requirement, &required) {
        const char *version = planned_version(resolver, requirement->name, true);
        if (python_version_satisfies(version, requirement->specifiers) != ANSWER_NO)
            continue;
        if (planned_version(resolver, requirement->name, false))
            return SIZE_MAX;
        count++;
    }
    EACH (pin, &problem->installed.pins)
        count += str_equal(pin->name, name) && !recipe_step(resolver->recipe, pin->user->name) &&
                 !change_of(&resolver->resolution->changes, pin->user->name) &&
                 python_version_satisfies(release->version, pin->specifiers) == ANSWER_NO;
    return count;
}

// The newest of the releases that disturb the fewest other packages. NULL if none is known.
static const KnownRelease *choose_release(const Resolver *resolver, const char *name,
                                          const char *specifiers, Installer installer)
{
    const KnownRelease *best = NULL;
    size_t fewest = SIZE_MAX;
    EACH (release, releases_of(resolver->lab, name, installer)) {
        if (python_version_satisfies(release->version, specifiers) != ANSWER_YES)
            continue;
        size_t count = count_disturbed(resolver, name, release);
        if (count < fewest || (!best && is_exact(specifiers))) {
            best = release;
            fewest = count;
        }
    }
    return best;
}

// Whether the recipe gives the package a range that this exact pin can narrow.
static bool is_left_open(const Resolver *resolver, const PythonRequirement *requirement)
{
    const PackageStep *step = recipe_step(resolver->recipe, requirement->name);
    return step->action == STEP_INSTALL && !is_exact(step_specifiers(step)) &&
           is_exact(requirement->specifiers) &&
           python_version_satisfies(requirement->specifiers + strlen("=="),
                                    step_specifiers(step)) == ANSWER_YES;
}

static bool is_still_required(const Resolver *resolver, const char *name)
{
    EACH (pin, &resolver->lab->problem->installed.pins)
        if (str_equal(pin->name, name) && !recipe_step(resolver->recipe, pin->user->name) &&
            !change_of(&resolver->resolution->changes, pin->user->name))
            return true;
    return recipe_step(resolver->recipe, name) != NULL;
}

// cuDNN's wheels for CUDA 12 and 13 own the same files, so the one that is no longer needed must be
// removed. That deletes the shared files, so the other is reinstalled. True if a wheel was removed.
static bool replace_other_builds(Resolver *resolver, const char *name, Installer installer)
{
    Arena *arena = resolver->lab->arena;
    Resolution *resolution = resolver->resolution;
    unsigned own = str_starts(name, "nvidia-") ? cuda_of_build(arena, name) : 0;
    bool has_replaced = false;
    for (unsigned major = own - 2; own && major <= own + 2; major++) {
        const char *twin = build_for_cuda(arena, name, major);
        const Package *present =
            twin ? installed_named(arena, &resolver->lab->problem->installed, twin, false) : NULL;
        if (!present || change_of(&resolution->changes, twin) || is_still_required(resolver, twin))
            continue;
        PUSH(arena, &resolution->changes, {twin, present->version});
        PUSH(arena, &resolver->added.steps, {STEP_REMOVE, twin, twin, installer});
        has_replaced = true;
    }
    if (has_replaced && installed_named(arena, &resolver->lab->problem->installed, name, false))
        PUSH(arena, &resolver->added.steps, {STEP_INSTALL_AFRESH, name, name, installer});
    return has_replaced;
}

static void require(Resolver *resolver, const PythonRequirement *requirement, Installer installer,
                    bool is_forced)
{
    Arena *arena = resolver->lab->arena;
    const Problem *problem = resolver->lab->problem;
    Resolution *resolution = resolver->resolution;
    const char *name = requirement->name, *specifiers = requirement->specifiers;
    bool is_conda = is_conda_installer(installer);
    const Package *present = installed_named(arena, &problem->installed, name, is_conda);
    const PackageChange *decided = change_of(&resolution->changes, name);
    if (decided && decided->to && !decided->is_open &&
        release_satisfies(arena, is_conda, decided->to, specifiers) == ANSWER_NO)
        resolution->is_possible = false;
    if (decided || resolution->changes.count >= MAX_CHANGES)
        return;
    is_forced |= replace_other_builds(resolver, name, installer);
    bool stays =
        present && release_satisfies(arena, is_conda, present->version, specifiers) != ANSWER_NO;
    if (stays && !is_forced && !requirement->extras.count)
        return;
    const KnownRelease *release =
        stays && !is_forced ? NULL : choose_release(resolver, name, specifiers, installer);
    if (!stays || is_forced) {
        const char *exact = is_exact(specifiers) ? specifiers + strlen("==") : NULL;
        const char *version = release ? release->version : exact;
        PUSH(arena, &resolution->changes,
             {name, present ? present->version : NULL,
              version                     ? version
              : specifiers && *specifiers ? specifiers
                                          : "*",
              is_conda, .is_open = !version});
    }
    const Strings *lines = release              ? &release->requires
                           : stays && !is_conda ? &present->requirements
                                                : NULL;
    if (!lines ||
        !map_add(arena, &resolver->visited,
                 str_format(arena, "%s %s", name, str_join(arena, &requirement->extras, ","))))
        return;
    PythonRequirements required =
        requirements_that_apply(arena, lines, problem->python, &requirement->extras);
    EACH (next, &required)
        if (!recipe_step(resolver->recipe, next->name) || is_left_open(resolver, next))
            PUSH(arena, &resolver->pending, *next);
        else if (python_version_satisfies(planned_version(resolver, next->name, false),
                                          next->specifiers) == ANSWER_NO)
            resolution->is_possible = false;
}

// Exact pins are resolved first, or a bare requirement on cuBLAS would take another release than
// torch pins.
static void require_pending(Resolver *resolver, Installer installer)
{
    PythonRequirements *pending = &resolver->pending;
    while (pending->count && resolver->resolution->is_possible) {
        PythonRequirement *next = &pending->items[pending->count - 1];
        EACH (other, pending)
            next = str_starts(other->specifiers, "==") ? other : next;
        PythonRequirement taken = *next;
        *next = pending->items[--pending->count];
        require(resolver, &taken, installer, false);
    }
}

static void resolve_step(Resolver *resolver, const PackageStep *step)
{
    Arena *arena = resolver->lab->arena;
    Resolution *resolution = resolver->resolution;
    bool is_conda = is_conda_installer(step->installer);
    const Package *present =
        installed_named(arena, &resolver->lab->problem->installed, step->name, is_conda);
    PythonRequirement requirement = {.specifiers = step_specifiers(step)};
    if (!is_conda && !python_requirement_parse(arena, step->requirement, &requirement))
        resolution->is_possible = false;
    requirement.name = step->name;
    if (step->action == STEP_REMOVE || step->action == STEP_REINSTALL)
        PUSH(arena, &resolution->changes,
             {step->name, present->version, step->action == STEP_REMOVE ? NULL : present->version,
              is_conda});
    else if (resolution->is_possible)
        require(resolver, &requirement, step->installer, step->action == STEP_INSTALL_AFRESH);
    require_pending(resolver, step->installer);
    const PackageChange *change = change_of(&resolution->changes, step->name);
    bool is_known = change && change->to && !change->is_open &&
                    choose_release(resolver, step->name, str_format(arena, "==%s", change->to),
                                   step->installer);
    resolution->is_doubtful |= change && change->to && !is_known;
    PUSH(arena, &resolution->recipe.steps,
         is_known ? step_to_release(arena, step, change->to) : *step);
}

static const Error *resolve(Lab *base, const Recipe *recipe, Resolution *resolution)
{
    *resolution = (Resolution){true, .recipe.variables = recipe->variables};
    Resolver resolver = {(FactsLab *)base, recipe, resolution};
    for (int wants_exact = 1; wants_exact >= 0; wants_exact--)
        EACH (step, &recipe->steps)
            if (is_exact(step_specifiers(step)) == wants_exact)
                resolve_step(&resolver, step);
    Arena *arena = resolver.lab->arena;
    EACH (step, &resolver.added.steps) {
        const PackageChange *change = change_of(&resolution->changes, step->name);
        recipe_put(arena, &resolution->recipe,
                   change && change->to && !change->is_open
                       ? step_to_release(arena, step, change->to)
                       : *step);
    }
    return NULL;
}

// Drops the Py* imports of a stand-in, since a build for this Python would import other symbols.
static void drop_python_imports(Arena *arena, const SavedPackage *facts)
{
    EACH (file, &facts->files) {
        if (!file->elf || !strstr(file->name, "python"))
            continue;
        SavedElf *elf = arena_copy(arena, file->elf, sizeof *elf);
        Strings all =
            elf->imports.part ? catalogue_words(arena, elf->imports.part) : elf->imports.items;
        elf->imports = (Words){0};
        EACH (symbol, &all)
            if (!str_starts(*symbol, "Py") && !str_starts(*symbol, "_Py"))
                PUSH(arena, &elf->imports.items, *symbol);
        file->elf = elf;
    }
}

static const Error *place(FactsLab *lab, Arena *arena, const PackageChange *change, World *world,
                          bool *is_unread)
{
    LockedPackage package = {change->name, change->is_open ? NULL : change->to};
    if (!change->is_conda)
        TRY(find_facts(arena, known_of(lab), NULL, &lab->problem->platform, &package));
    *is_unread |= package.source == FACTS_UNKNOWN;
    if (package.source == FACTS_STAND_IN)
        drop_python_imports(arena, package.facts);
    if (!package.facts && str_equal(change->from, change->to))
        return NULL; // a reinstall with unknown files changes nothing
    bool is_requested = false;
    EACH (placed, &world->placed)
        is_requested |= placed->is_requested && str_equal(placed->name, change->name);
    world_replace(arena, world, change->name,
                  &(WorldPackage){package.name, package.version, package.facts,
                                  .lacks_gpu_code = package.source != FACTS_UNKNOWN,
                                  .is_requested = is_requested});
    return NULL;
}

static const Error *try_out(Lab *base, Arena *arena, const Resolution *resolution,
                            TrialResult *trial)
{
    FactsLab *lab = (FactsLab *)base;
    World world = resolution->changes.count ? world_fork(arena, lab->inventory->world)
                                            : *lab->inventory->world;
    bool is_unread = resolution->is_doubtful;
    EACH (change, &resolution->changes)
        if (!change->to)
            world_replace(arena, &world, change->name, NULL);
    EACH (change, &resolution->changes)
        if (change->to)
            TRY(place(lab, arena, change, &world, &is_unread));
    EACH (variable, &resolution->recipe.variables)
        world = world_set_variable(arena, &world, variable->name, variable->value);
    const World *kept = arena_copy(arena, &world, sizeof world);
    Inventory *inventory = arena_copy(arena, &(Inventory){world.name}, sizeof *inventory);
    ScanOptions options = lab->examiner->scan;
    options.earlier = lab->inventory;
    if (world_predict(arena, &options, kept, inventory))
        return NULL; // as when the recipe replaced the one that --package names
    *trial = (TrialResult){true, inventory->packages};
    judge_trial(arena, lab->examiner, &kept->host, inventory, &trial->checked);
    trial->proof =
        !is_unread && verdict_passes(worst_verdict(&trial->checked), lab->problem->fails_on_jit)
            ? PROOF_CHECK
            : PROOF_NONE;
    return NULL;
}

// Rules a torch release out by its declared CUDA and targets, which saves unpacking its facts.
static bool rules_out(Lab *base, const Resolution *resolution)
{
    FactsLab *lab = (FactsLab *)base;
    const PackageChange *change = change_of(&resolution->changes, "torch");
    if (!change || !change->to || change->is_conda)
        return false;
    SCRATCH(scratch, lab->arena);
    LockedPackage torch = {
        change->name, change->to,
        .declared = declared_build(scratch, change->name, change->to, lab->problem->platform.cpu)};
    const LockedPackage *unread = &torch;
    LockInfo lock = {.platform = "", .packages = {&torch, 1, 1}, .unknown = {&unread, 1, 1}};
    Inventory inventory = {change->name, .archive_info.lock = &lock};
    Judgements judgements = {0};
    if (torch.declared)
        judge_trial(scratch, lab->examiner, lab->problem->host, &inventory, &judgements);
    return worst_verdict(&judgements) == VERDICT_FAILS;
}

Lab *facts_lab(const Problem *problem, const Examiner *examiner, const Inventory *inventory)
{
    FactsLab *lab = NEW(problem->arena, FactsLab);
    size_t tries = PACKAGES_IN_ALL_TRIES / MAX(inventory->packages.count, 1);
    tries = MIN(MAX(tries, MIN_TRIES), MAX_TRIES);
    *lab = (FactsLab){{find_release, resolve, try_out, NULL, rules_out, .most_trials = tries},
                      problem->arena,
                      problem,
                      examiner,
                      inventory};
    return &lab->lab;
}

// Counts the faults that only a release unknown offline could mend. With many of them, as for vllm
// on an old driver, a search would be slow and mend too little to print.
static size_t count_out_of_reach(FactsLab *lab, const State *state)
{
    size_t count = 0;
    EACH (fault, &state->faults) {
        bool is_in_reach = fault->is_beyond_packages; // such a fault costs no search
        EACH (lead, &state->leads)
            is_in_reach |= str_equal(lead->fault, fault->key) &&
                           (!lead->moved ||
                            releases_of(lab, lead->moved->name, lead->moved->installer)->count);
        count += !is_in_reach;
    }
    return count;
}

static bool is_listed(const LockInfo *lock, const char *name)
{
    EACH (package, lock->as_written.count ? &lock->as_written : &lock->packages)
        if (str_equal(package->name, name))
            return !package->is_added;
    return false;
}

// A list is installed afresh, so packages that it does not name need no removal or reinstall. But
// each listed package that changes needs a new pin of its own.
static Recipe recipe_for_list(Arena *arena, const FixPlan *plan, const LockInfo *lock)
{
    Recipe recipe = {.variables = plan->recipe.variables};
    EACH (step, &plan->recipe.steps)
        if (step->action == STEP_INSTALL || is_listed(lock, step->name))
            PUSH(arena, &recipe.steps, *step);
    EACH (change, &plan->changes)
        if (change->to && !change->is_open && !recipe_step(&recipe, change->name) &&
            is_listed(lock, change->name))
            PUSH(arena, &recipe.steps,
                 {STEP_INSTALL, change->name,
                  str_format(arena, "%s==%s", change->name, change->to)});
    return recipe;
}

const Error *plan_offline(const Problem *problem, Lab *lab, const Judgements *judgements,
                          FixPlan *plan)
{
    const Inventory *inventory = judgements->items[0].inventory;
    bool passes = verdict_passes(worst_verdict(judgements), problem->fails_on_jit);
    State first = first_state(
        problem, lab,
        &(TrialResult){.checked = *judgements, .proof = passes ? PROOF_CHECK : PROOF_NONE});
    *plan = (FixPlan){.unmended = first.faults};
    if (count_out_of_reach((FactsLab *)lab, &first) <= MAX_FAULTS_LEFT)
        TRY(search_plan(problem, lab, &first, NULL, plan));
    plan->project = problem->project;
    plan->is_for_lock = inventory->archive_info.lock != NULL;
    if (plan->is_for_lock)
        plan->recipe = recipe_for_list(problem->arena, plan, inventory->archive_info.lock);
    return NULL;
}
