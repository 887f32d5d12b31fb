// Turns findings into faults, and their typed fixes into things to try.
#include "base/span.h"
#include "fix/mirror.h"
#include "fix/planning.h"
#include "report/fix_text.h"
#include "tables/module_suppliers.h"
#include "tables/tables.h"

#define COMMAND_FAULT "the command"

enum { RANK_OF_GUESS = 2, RANK_OF_WARNING = 3, MAX_LEADS = 200 };

// The state for reading the leads of one fault.
typedef struct {
    Arena *arena;
    const Problem *problem;
    const Lab *lab;
    State *state;
    const char *fault;
    unsigned rank; // added to the rank of each of its leads
    bool is_for_name;
} Reader;

static const char *kept_text(const Reader *reader, const char *text)
{
    const char *copy = reader->lab->copy;
    return text && copy ? with_folder_replaced(reader->arena, text, &(Strings){&copy, 1, 1},
                                               reader->lab->prefix)
                        : str_copy(reader->arena, text);
}

// Drops the words with digits or slashes. Releases, addresses and temporary paths change from trial
// to trial, which would look like progress.
static const char *without_details(Arena *arena, const char *text)
{
    Strings words = str_split(arena, text, BLANKS), kept = {0};
    EACH (word, &words)
        if (!strpbrk(*word, DIGITS "/"))
            PUSH(arena, &kept, *word);
    return str_join(arena, &kept, " ");
}

static const char *key_of(Arena *arena, const Finding *finding)
{
    const ImportFault *import = finding->import_fault;
    const char *detail =
        import ? str_format(arena, "%s %s", import->module, import->name ? import->name : "")
        : finding->rule == RULE_LIBRARY_MISSING || finding->rule == RULE_PACKAGE_OVERLAP
            ? finding->cause
        : finding->is_failure ? without_details(arena, finding->message)
                              : NULL;
    bool has_owner = finding->package && finding->rule != RULE_PACKAGE_OVERLAP;
    return str_format(arena, "%s %s %s", rule_text(finding->rule)->id,
                      has_owner ? package_key(arena, finding->package->name) : "",
                      detail && !strchr(detail, '/') ? detail : "");
}

const char *fault_key(Arena *arena, const Problem *problem, const Finding *finding)
{
    bool stops = finding->effect != VERDICT_UNKNOWN &&
                 !verdict_passes(finding->effect, problem->fails_on_jit);
    if (finding->ignored || !(stops || finding->is_failure))
        return NULL;
    // With a command, the lack of a GPU or GPU package is no fault, so it can be mended on a login
    // node.
    if (problem->has_command &&
        (finding->rule == RULE_NO_GPU || (finding->rule == RULE_NO_GPU_CODE && !finding->package)))
        return NULL;
    return key_of(arena, finding);
}

bool has_fault(const Faults *faults, const char *key)
{
    EACH (fault, faults)
        if (str_equal(fault->key, key))
            return true;
    return false;
}

bool has_lead(const State *state, const char *fault)
{
    EACH (lead, &state->leads)
        if (str_equal(lead->fault, fault))
            return true;
    return false;
}

bool may_move(const Problem *problem, const Package *package)
{
    return package && !str_equal(package->found_through, ON_PYTHON_PATH) &&
           !strings_contain(&problem->local_packages, package->name);
}

static const Package *installed_as(const Reader *reader, const Package *package)
{
    return installed_counterpart(reader->arena, &reader->state->installed, package);
}

static void add_lead(const Reader *reader, Lead lead)
{
    lead.fault = reader->fault;
    lead.is_for_name = reader->is_for_name;
    lead.rank += lead.is_root_cause ? 0 : reader->rank;
    EACH (other, &reader->state->leads)
        if (lead.moved && other->moved == lead.moved && str_equal(other->fault, lead.fault))
            return;
    if (reader->state->leads.count < MAX_LEADS)
        PUSH(reader->arena, &reader->state->leads, lead);
}

static void add_move(const Reader *reader, const Package *moved, MoveDirection direction,
                     const Package *suits, unsigned rank)
{
    if (may_move(reader->problem, moved))
        add_lead(reader, (Lead){.rank = rank, .moved = moved, direction, suits});
}

// False if the line is no plain requirement, such as an option or a URL from a package's metadata.
static bool add_step(const Reader *reader, Recipe *recipe, StepAction action, Installer installer,
                     const char *line)
{
    Arena *arena = reader->arena;
    bool is_conda = is_conda_installer(installer);
    const char *name =
        is_conda ? str_slice(arena, line, strcspn(line, " <>=!~[")) : package_key(arena, line);
    if (!*line || !strchr(LETTERS DIGITS "_", *line) || strpbrk(line, "@/:;\\") ||
        line[str_printable_length(line)] ||
        (action != STEP_REMOVE && strings_contain(&reader->problem->local_packages, name)))
        return false;
    recipe_put(arena, recipe, (PackageStep){action, name, str_copy(arena, line), installer});
    return true;
}

static void add_variable(const Reader *reader, Recipe *recipe, const Fix *step)
{
    Arena *arena = reader->arena;
    const char *original = host_variable(reader->problem->host, step->variable),
               *value = kept_text(reader, step->value);
    const VariableChange *earlier = recipe_variable(recipe, step->variable);
    earlier = earlier ? earlier : recipe_variable(&reader->state->wanted, step->variable);
    const char *present = earlier ? earlier->value : original;
    if (step->kind == FIX_PREPEND_PATH && present && *present)
        value = str_format(arena, "%s:%s", value, present);
    if (value || present)
        recipe_put_variable(arena, recipe,
                            (VariableChange){str_copy(arena, step->variable), value, original,
                                             step->kind == FIX_PREPEND_PATH &&
                                                 (!earlier || earlier->is_prepended)});
}

// False if only a person can carry the step out.
static bool add_to_recipe(const Reader *reader, const Fix *step, Recipe *recipe)
{
    const Package *package = installed_as(reader, step->package);
    bool is_added = true;
    switch (step->kind) {
    case FIX_REINSTALL:
        return may_move(reader->problem, package) &&
               add_step(reader, recipe, STEP_REINSTALL, package->installer,
                        str_format(reader->arena, "%s==%s", package->name, package->version));
    case FIX_REPLACE:
        is_added =
            package && add_step(reader, recipe, STEP_REMOVE, package->installer, package->name);
        __attribute__((fallthrough));
    case FIX_INSTALL:
    case FIX_REMOVE:
        EACH (line, &step->requirements)
            is_added &=
                add_step(reader, recipe, step->kind == FIX_REMOVE ? STEP_REMOVE : STEP_INSTALL,
                         step->installer, *line);
        return is_added;
    case FIX_SET_VARIABLE:
    case FIX_PREPEND_PATH:
        add_variable(reader, recipe, step);
        return true;
    default:
        return false;
    }
}

static void add_ways(const Reader *reader, const Finding *finding)
{
    unsigned rank = 0;
    const ImportFault *import = finding->import_fault;
    EACH_WAY (way, finding->fix) {
        // For an absent module, prefer a release from the time of the package that imports it.
        Lead lead = {.rank = rank,
                     .suits = installed_as(reader, import ? import->user : way->suits)};
        bool is_typed = true;
        EACH_STEP (step, way)
            is_typed &= add_to_recipe(reader, step, &lead.recipe);
        if (way->kind == FIX_MOVE)
            add_move(reader, installed_as(reader, way->package), way->direction,
                     installed_as(reader, way->suits), rank);
        else if (is_typed && !recipe_is_empty(&lead.recipe))
            add_lead(reader, lead);
        // Rank the ways after a replacement much lower. The right build also mends features that
        // nothing has tried yet, which adding libraries may not.
        rank += way->kind == FIX_REPLACE ? RANK_OF_WARNING : is_typed || way->kind == FIX_MOVE;
    }
    EACH_WAY (way, finding->fix) // either of two packages can be moved to suit the other
        if (way->kind == FIX_MOVE && way->suits)
            add_move(reader, installed_as(reader, way->suits), MOVE_EITHER_WAY,
                     installed_as(reader, way->package), MAX(rank, RANK_OF_GUESS));
}

// Whether an application that needs the pin's package also rejects the installed framework, as
// whisperx does after `pip install -U torch`. Then the framework should go back, and moving the
// package to suit it would be a detour.
static bool is_held_by_application(const Reader *reader, const Pin *broken)
{
    const Installed *installed = &reader->state->installed;
    const Package *framework =
        installed_named(reader->arena, installed, broken->name, broken->user->is_conda_record);
    EACH (on_package, &installed->pins) {
        if (!str_equal(on_package->name, broken->user->name))
            continue;
        EACH (pin, &installed->pins)
            if (pin->user == on_package->user && str_equal(pin->name, broken->name) &&
                release_satisfies(reader->arena, framework->is_conda_record, framework->version,
                                  pin->specifiers) == ANSWER_NO)
                return true;
    }
    return false;
}

// A broken pin between two packages at fault is the likeliest cause.
static void add_broken_pins(const Reader *reader, const Finding *finding)
{
    Arena *arena = reader->arena;
    const Installed *installed = &reader->state->installed;
    const ImportFault *import = finding->import_fault;
    const Fix *move = fix_way_of_kind(finding->fix, FIX_MOVE);
    const Package *const at_fault[] = {installed_as(reader, finding->package),
                                       installed_as(reader, finding->found_for),
                                       import ? installed_as(reader, import->user) : NULL,
                                       import ? installed_as(reader, import->provider) : NULL,
                                       move ? installed_as(reader, move->package) : NULL};
    EACH (pin, &installed->pins) {
        bool is_conda = pin->user->is_conda_record, has_user = false, has_used = false;
        EACH_ROW (package, at_fault) {
            has_user |= *package == pin->user;
            has_used |= *package && str_equal((*package)->name, pin->name);
        }
        const Package *used =
            has_user || has_used ? installed_named(arena, installed, pin->name, is_conda) : NULL;
        if (!may_move(reader->problem, used) ||
            release_satisfies(arena, is_conda, used->version, pin->specifiers) != ANSWER_NO)
            continue;
        Lead lead = {.rank = has_used || is_framework(used) ? 0 : RANK_OF_GUESS,
                     .is_root_cause = is_framework(used) && is_held_by_application(reader, pin)};
        if (add_step(reader, &lead.recipe, STEP_INSTALL, used->installer,
                     str_format(arena, "%s%s%s", used->name, is_conda ? " " : "", pin->specifiers)))
            add_lead(reader, lead);
    }
}

// Whether another release of the package might end this finding, and in which direction.
static bool suggests_move(const Finding *finding, MoveDirection *direction)
{
    switch (finding->rule) {
    case RULE_NO_KERNEL_IMAGE:
    case RULE_KERNELS_MISSING:
    case RULE_NEEDS_JIT:
    case RULE_KNOWN_FAILURE:
    case RULE_SYMBOL_MISSING:
    case RULE_COMPILER_LACKS_GPU:
        *direction = MOVE_EITHER_WAY;
        return true;
    case RULE_LIBRARY_DROPPED_GPU:
    case RULE_DRIVER_TOO_OLD:
    case RULE_PTX_TOO_NEW:
    case RULE_COMPRESSION_TOO_NEW:
    case RULE_DRIVER_SYMBOL_MISSING:
    case RULE_SYMBOL_VERSION_MISSING:
        *direction = MOVE_OLDER;
        return true;
    case RULE_EXECUTABLE_STACK:
        *direction = MOVE_NEWER;
        return true;
    default:
        return false;
    }
}

// A vendor's library moves with the package that pins it, as cuDNN does with torch.
static void add_other_builds(const Reader *reader, const Finding *finding)
{
    MoveDirection direction;
    const Package *package = installed_as(reader, finding->package);
    // The default index has no release for the other vendor's GPUs.
    if (!package || finding->is_about_vendor || finding->package->build.is_rocm ||
        !suggests_move(finding, &direction))
        return;
    unsigned rank = has_lead(reader->state, reader->fault) ? RANK_OF_GUESS : 0;
    const char *twin = finding->rule == RULE_DRIVER_TOO_OLD && !package_profile(package)->role
                           ? build_for_cuda(reader->arena, package->name,
                                            cuda_of_build(reader->arena, package->name) - 1)
                           : NULL;
    // The builds for an older CUDA end first: cupy-cuda11x has no release 14.
    if (twin)
        add_ways(reader, &(Finding){.fix = fix_replace(reader->arena, package,
                                                       str_format(reader->arena, "%s<=%s", twin,
                                                                  package->version))});
    bool is_vendors = package_profile(package)->role, is_pinned = false;
    EACH (pin, &reader->state->installed.pins) {
        if (is_vendors && str_equal(pin->name, package->name) &&
            str_starts(pin->specifiers, "==") && !package_profile(pin->user)->role &&
            may_move(reader->problem, pin->user)) {
            add_move(reader, pin->user, direction, NULL, rank);
            is_pinned = true;
        }
    }
    if (!is_pinned)
        add_move(reader, package, direction, NULL, rank);
    if (is_vendors)
        add_move(reader, installed_as(reader, finding->found_for), direction, NULL, rank + 1);
}

// The driver's error about PTX names no package. So try compilers of the driver's own CUDA release,
// whose PTX it can read.
static void add_older_compilers(const Reader *reader, Version cuda)
{
    static const char *const compilers[] = {"nvidia-cuda-nvcc", "nvidia-cuda-nvrtc", "nvidia-nvvm"};
    Lead lead = {0};
    EACH (package, &reader->state->installed.packages) {
        Version release = version_cut(version_scan((*package)->version, NULL), 2);
        EACH_ROW (name, compilers)
            if (str_starts((*package)->name, *name) && release.part[0] == cuda.part[0] &&
                version_compare(release, cuda) > 0)
                add_step(reader, &lead.recipe, STEP_INSTALL, (*package)->installer,
                         str_format(reader->arena, "%s==%u.%u.*", (*package)->name, cuda.part[0],
                                    cuda.part[1]));
    }
    if (lead.recipe.steps.count)
        add_lead(reader, lead);
}

// A system's cuDNN for CUDA 13 has the same soname as a wheel's for CUDA 12, and may load in its
// place. So try putting the wheel's folder first.
static void add_own_copy(const Reader *reader, const Finding *finding, const Inventory *inventory)
{
    MoveDirection direction;
    if (finding->package || !suggests_move(finding, &direction))
        return;
    Arena *arena = reader->arena;
    Strings folders = {0};
    EACH (file, &finding->files) { // one finding may cover several libraries
        const char *folder =
            **file == '/' ? folder_of_own_copy(arena, inventory->world, *file) : NULL;
        if (folder)
            strings_add_new(arena, &folders, folder);
    }
    if (folders.count)
        add_ways(reader, &(Finding){.fix = fix_prepend_path(arena, "LD_LIBRARY_PATH",
                                                            str_join(arena, &folders, ":"))});
}

static void add_leads(const Reader *reader, const Finding *finding)
{
    if (finding->fix && finding->fix->kind == FIX_SYSTEM_PACKAGE)
        return;
    add_ways(reader, finding);
    if (finding->rule == RULE_PACKAGE_OVERLAP)
        return;
    add_other_builds(reader, finding);
    add_broken_pins(reader, finding);
    if (finding->is_failure && finding->fix && fix_way_of_kind(finding->fix, FIX_MOVE))
        add_move(reader, installed_as(reader, finding->found_for), MOVE_EITHER_WAY,
                 installed_as(reader, finding->fix->package), RANK_OF_WARNING);
}

// Starts a new fault, unless the state has it. Leads for later faults rank behind those for the
// first.
static bool start_fault(Reader *reader, const char *key, Rule rule, const char *message)
{
    if (has_fault(&reader->state->faults, key))
        return false;
    reader->fault = key;
    reader->rank = reader->state->leads.count ? 1 : 0;
    PUSH(reader->arena, &reader->state->faults, {key, rule, kept_text(reader, message)});
    return true;
}

// Whether the plan itself made two wheels own the same files. That is only a warning, but a plan
// must not leave it.
static bool is_overlap_of_plan(const Reader *reader, const Finding *finding)
{
    if (finding->rule != RULE_PACKAGE_OVERLAP || finding->ignored || !finding->fix)
        return false;
    const PackageChanges *changes = &reader->state->resolution.changes;
    EACH (owner, &finding->fix->requirements) {
        const char *name = package_key(reader->arena, *owner);
        if (change_of(changes, name))
            return true;
        EACH (pin, &reader->state->installed.pins)
            if (str_equal(pin->name, name) && change_of(changes, pin->user->name))
                return true;
    }
    return false;
}

// If NVIDIA's wheels for two CUDA majors overlap, keeps the one that a package requires.
static void keep_required_build(const Reader *reader, const Fix *removal, Recipe *recipe)
{
    const Installed *installed = &reader->state->installed;
    const Package *required = NULL;
    EACH (owner, &removal->requirements) {
        const char *name = package_key(reader->arena, *owner);
        EACH (pin, &installed->pins) {
            if (!str_starts(name, "nvidia-") || !str_equal(pin->name, name))
                continue;
            if (required && !str_equal(required->name, name))
                return;
            required = installed_named(reader->arena, installed, name, false);
        }
    }
    if (!required)
        return;
    add_to_recipe(reader, removal, recipe);
    add_to_recipe(reader, fix_reinstall(reader->arena, required), recipe);
}

// All overlaps are mended first and in one step, since they cause other faults.
static void add_overlaps(Reader *reader, const Judgements *judgements)
{
    Lead lead = {0};
    EACH (judgement, judgements) {
        EACH (finding, &judgement->findings) {
            if (finding->rule != RULE_PACKAGE_OVERLAP ||
                !(fault_key(reader->arena, reader->problem, finding) ||
                  is_overlap_of_plan(reader, finding)) ||
                !start_fault(reader, key_of(reader->arena, finding), finding->rule,
                             finding->message))
                continue;
            EACH_STEP (step, finding->fix)
                add_to_recipe(reader, step, &lead.recipe);
            keep_required_build(reader, finding->fix, &lead.recipe);
        }
    }
    EACH (fault, &reader->state->faults) {
        reader->fault = fault->key;
        if (fault->rule == RULE_PACKAGE_OVERLAP && lead.recipe.steps.count)
            add_lead(reader, lead);
    }
}

void add_faults(const Problem *problem, const Lab *lab, const Judgements *judgements, State *state)
{
    Reader reader = {problem->arena, problem, lab, state};
    add_overlaps(&reader, judgements);
    EACH (judgement, judgements) {
        EACH (finding, &judgement->findings) {
            const char *key = fault_key(problem->arena, problem, finding);
            if (!key || !start_fault(&reader, key, finding->rule, finding->message))
                continue;
            reader.is_for_name = finding->rule == RULE_NAME_MISSING;
            add_leads(&reader, finding);
            add_own_copy(&reader, finding, judgement->inventory);
            if (finding->rule == RULE_PTX_TOO_NEW && finding->is_failure)
                add_older_compilers(&reader, judgement->driver.cuda);
            Fault *fault = &state->faults.items[state->faults.count - 1];
            fault->is_observed = finding->is_observed;
            fault->advice = kept_text(&reader, fix_text(reader.arena, finding->fix));
            fault->is_beyond_packages =
                !has_lead(state, key) &&
                (!finding->is_failure || finding->rule != RULE_PROGRAM_FAILED);
        }
    }
}

void add_command_faults(const Problem *problem, const Lab *lab, const TrialResult *trial,
                        State *state)
{
    add_faults(problem, lab, &trial->observed, state);
    if (!trial->failure)
        return;
    Reader reader = {problem->arena, problem, lab, state};
    if (!state->faults.count)
        start_fault(&reader, COMMAND_FAULT, RULE_PROGRAM_FAILED, trial->failure);
    const Fault *last = &state->faults.items[state->faults.count - 1];
    if (last->is_beyond_packages)
        return;
    reader.fault = last->key;
    reader.rank = RANK_OF_WARNING;
    const Judgements *const both[] = {&trial->observed, &trial->checked};
    EACH_ROW (judgements, both)
        if ((*judgements)->count)
            EACH (finding, &(*judgements)->items[0].findings)
                if (finding->severity == SEVERITY_WARNING && !finding->ignored &&
                    !finding->is_failure)
                    add_ways(&reader, finding);
}
