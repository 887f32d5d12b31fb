// Adjusts a judgement by a recorded run: adds the causes of its failures, and softens the
// predictions that did not come true.
#include "rules/failure.h"

#include "base/path.h"
#include "base/text.h"
#include "tables/tables.h"

static void add_used(Arena *arena, Map *used, const Package *package)
{
    if (package)
        map_add(arena, used, package_key(arena, package->name));
}

static bool is_used(Arena *arena, const Map *used, const Package *package)
{
    return !package || map_get(used, package_key(arena, package->name));
}

static Map used_packages(Owners *owners, const Run *run, const Inventory *inventory)
{
    Arena *arena = owners->arena;
    Map used = {0}, modules = {0};
    EACH (package, &inventory->opened_packages)
        add_used(arena, &used, *package);
    EACH (name, &inventory->asked_for)
        map_add(arena, &used, package_key(arena, *name));
    EACH (module, &run->record.modules)
        add_used(arena, &used, owner_of_module(owners, *module));
    EACH (recorded, &run->record.exceptions) { // a module that raises is not in sys.modules
        Exceptions exceptions = read_exceptions(arena, recorded->traceback);
        EACH (exception, &exceptions)
            EACH (frame, &exception->frames)
                if (map_add(arena, &modules, frame->path))
                    add_used(arena, &used, owner_of_file(owners, frame->path));
    }
    return used;
}

static bool links_framework(const Inventory *inventory, const Binary *binary)
{
    EACH (profile, &inventory->frameworks)
        EACH (name, &binary->needed)
            if ((*profile)->libraries &&
                safe_fnmatch((*profile)->libraries, *name, FNM_EXTMATCH) == 0)
                return true;
    return false;
}

static bool is_in_fatal_traceback(Owners *owners, const Run *run, const Package *package)
{
    EACH (recorded, &run->record.exceptions) {
        Exceptions chain =
            read_exceptions(owners->arena, recorded->fate == FATE_FATAL ? recorded->traceback : "");
        EACH (exception, &chain)
            EACH (frame, &exception->frames)
                if (owner_of_file(owners, frame->path) == package)
                    return true;
    }
    return false;
}

// Whether the package was imported on purpose: the user's code names it, a package that the run
// used requires it, or the program died in it. The last test is needed because `import torchvision`
// binds no name if it raises.
static bool is_wanted(Owners *owners, const Run *run, const Map *used, const Package *package)
{
    Arena *arena = owners->arena;
    EACH (module, &run->record.named_modules)
        if (owner_of_module(owners, *module) == package)
            return true;
    EACH (other, &owners->inventory->packages)
        EACH (requirement, &(*other)->requirements)
            if (str_equal(package_key(arena, *requirement), package_key(arena, package->name)) &&
                !strstr(*requirement, "extra") && is_used(arena, used, *other))
                return true;
    return !run->record.named_modules.count || is_in_fatal_traceback(owners, run, package);
}

// Whether the entry is a framework's extension that did not load, and that nobody asked for.
// transformers imports torchao merely because it is installed, and the work still reaches the GPU
// through torch.
static bool is_idle_extension(Owners *owners, const Run *run, const Map *used,
                              const EntryPoint *entry)
{
    return entry->request->observed && entry->request->observed->outcome != LOAD_OPENED &&
           entry->request->need == NEED_FEATURE && entry->request->package &&
           links_framework(owners->inventory, entry->request->binary) &&
           !is_wanted(owners, run, used, entry->request->package);
}

// Whether the run raised the predicted import fault. Only the module's top-level name is compared,
// since Python's message stops at the first part that it cannot find.
static bool was_raised(Arena *arena, const Run *run, const ImportFault *fault)
{
    if (fault->name)
        return run_mentions(run, str_format(arena, "'%s'", fault->name));
    return run_mentions(run, str_format(arena, "No module named '%.*s",
                                        (int)strcspn(fault->module, "."), fault->module));
}

void keep_used_packages(Owners *owners, const Run *run, Inventory *inventory)
{
    Arena *arena = owners->arena;
    if (!inventory->is_environment || !run->record.processes.count)
        return;
    Map used = used_packages(owners, run, inventory);
    EntryPoints entries = {0};
    bool any_counts = false;
    EACH (entry, &inventory->entry_points) {
        if (!is_used(arena, &used, entry->request->package))
            continue;
        if (is_idle_extension(owners, run, &used, entry)) {
            Request *request = derive_request(arena, entry);
            request->need = NEED_OPTIONAL;
            request->feature = NULL;
            request->may_fail_to_load = true;
        }
        PUSH(arena, &entries, *entry);
        any_counts |= !entry->request->is_dependency && entry->request->uses_gpu;
    }
    EACH (entry, &entries)
        derive_request(arena, entry)->is_dependency &= any_counts;
    inventory->entry_points = entries;
    Packages cpu_builds = {0};
    EACH (package, &inventory->cpu_builds)
        if (is_used(arena, &used, *package))
            PUSH(arena, &cpu_builds, *package);
    inventory->cpu_builds = cpu_builds;
    // Keep only the import faults that the run raised. For the others, the prediction was wrong.
    ImportFaults faults = {0};
    EACH (fault, &inventory->import_faults)
        if (is_used(arena, &used, fault->imported_for) &&
            (fault->kind == IMPORT_UNREAD ? !run->record.named_modules.count
                                          : was_raised(arena, run, fault)))
            PUSH(arena, &faults, *fault);
    EACH (fault, &faults)
        fault->is_undecided = false;
    inventory->import_faults = faults;
}

static bool is_about(const Finding *finding, const Package *package)
{
    return package && (finding->package == package || finding->found_for == package ||
                       strstr(finding->message, package->name));
}

static bool is_load_rule(Rule rule)
{
    return str_equal(rule_text(rule)->family, rule_text(RULE_LIBRARY_MISSING)->family);
}

// Whether a finding that was predicted from the files is the cause of the observed failure.
// `is_failed_load` says that the record shows the finding's load failing.
static bool explains(const Finding *finding, const Blame *blame, bool is_failed_load)
{
    const ImportFault *fault = finding->import_fault;
    bool is_error = finding->severity == SEVERITY_ERROR;
    bool is_about_either = is_about(finding, blame->user) || is_about(finding, blame->provider);
    switch (blame->kind) {
    case BLAME_ABSENT_MODULE:
        return fault && !fault->name && str_starts(fault->module, blame->module);
    case BLAME_ABSENT_NAME:
        if (fault)
            return fault->name && str_ends(blame->name, fault->name);
        return is_error && is_failed_load && finding->package &&
               finding->package == blame->provider;
    case BLAME_KNOWN_ERROR:
        if (is_failed_load && is_error &&
            (is_load_rule(blame->rule) || (blame->is_hint && is_about_either)))
            return true;
        if (blame->rule == RULE_LIBRARY_MISSING && blame->library)
            return finding->rule == blame->rule &&
                   strstr(finding->message, path_name(blame->library));
        return blame->rules >> finding->rule & 1 &&
               (is_error || (!blame->is_hint && (is_about_either || !blame->provider)));
    case BLAME_CLASH:
        if (is_about(finding, blame->user) && is_about(finding, blame->provider))
            return is_error || is_failed_load;
        return is_error && is_failed_load && is_about(finding, blame->user);
    case BLAME_ABSENT_PROGRAM:
        return finding->rule == RULE_COMPILER_MISSING && blame->rule == finding->rule && is_error &&
               is_about_either;
    case BLAME_CRASH:
        if (finding->rule == RULE_PACKAGE_MISMATCH) // it must name both packages on the stack
            return is_about(finding, blame->user) && is_about(finding, blame->provider);
        return is_failed_load && blame->library && strstr(finding->message, blame->library);
    case BLAME_IMPORT:
    case BLAME_EITHER:
        return is_error && is_failed_load && is_about_either;
    default:
        return false;
    }
}

static void make_warning(Finding *finding)
{
    finding->severity = MIN(finding->severity, SEVERITY_WARNING);
    finding->effect = VERDICT_RUNS;
}

static bool is_machine_rule(Rule rule)
{
    return str_equal(rule_text(rule)->family, rule_text(RULE_DRIVER_TOO_OLD)->family) ||
           str_equal(rule_text(rule)->family, rule_text(RULE_NO_KERNEL_IMAGE)->family) ||
           rule == RULE_COMPILER_LACKS_GPU;
}

static void put_first(Arena *arena, Findings *findings, size_t index)
{
    Finding *moved = arena_copy(arena, &findings->items[index], sizeof *moved);
    memmove(findings->items + 1, findings->items, index * sizeof *moved);
    findings->items[0] = *moved;
}

static void add_failure(Arena *arena, const Failure *failure, Judgement *judgement)
{
    Findings *findings = &judgement->findings;
    const Blame *blame = &failure->blame;
    bool is_about_local_machine = blame->kind == BLAME_KNOWN_ERROR &&
                                  is_machine_rule(blame->rule) && blame->rule != RULE_NO_GPU_CODE &&
                                  !judgement->machine->is_live;
    EACH (finding, findings) {
        if (finding->severity == SEVERITY_NOTE && !finding->import_fault)
            continue;
        if (!explains(finding, blame, finding->is_observed) ||
            (is_about_local_machine && finding->severity != SEVERITY_ERROR))
            continue;
        finding->is_observed = finding->is_failure = true;
        finding->effect = finding->severity == SEVERITY_ERROR ? finding->effect : VERDICT_FAILS;
        finding->severity = SEVERITY_ERROR;
        finding->symptom = blame->line ? short_error(arena, blame->line) : finding->symptom;
        put_first(arena, findings, (size_t)(finding - findings->items));
        return;
    }
    Finding finding = finding_of_blame(arena, judgement->inventory, failure);
    if (is_about_local_machine) {
        make_warning(&finding);
        finding.message =
            str_format(arena, "%s; that is about the machine that it ran on", finding.message);
    }
    PUSH(arena, findings, finding);
    put_first(arena, findings, findings->count - 1);
}

// Whether the machine never had a GPU, or its user asked for none; nothing is broken then. A GPU
// that is out of reach for another reason is a fault, because programs fall back on the CPU
// unnoticed.
bool has_simply_no_gpu(const Machine *machine)
{
    const DriverState *state = &machine->state;
    bool is_chosen =
        str_equal(state->visible_devices, "") || str_equal(state->visible_devices, "-1");
    bool has_none = !machine->hidden.count && !machine->driver.version.count &&
                    (state->status == DRIVER_ABSENT || state->status == DRIVER_FINDS_NO_GPU ||
                     state->status == DRIVER_IS_STUB);
    return machine->is_live && machine->has_no_gpu && (is_chosen || has_none);
}

// Softens a predicted error that this run did not meet. Returns whether to keep the finding.
static bool soften_prediction(const Judgement *judgement, bool may_be_cause, Finding *finding)
{
    const Machine *machine = judgement->machine;
    const Inventory *inventory = judgement->inventory;
    bool wants_gpu = inventory_uses_gpu(inventory);
    bool is_about_no_gpu =
        finding->rule == RULE_NO_GPU || finding->rule == RULE_NO_GPU_CODE || finding->lacks_gpu;
    if (finding->is_observed || finding->severity != SEVERITY_ERROR)
        return true;
    if (is_about_no_gpu && !finding->package && !wants_gpu && finding->rule != RULE_NO_GPU_CODE)
        return false;
    if (is_about_no_gpu && !finding->package && !wants_gpu) {
        finding->severity = SEVERITY_NOTE;
        finding->fix = NULL;
    } else if (has_simply_no_gpu(machine) && !may_be_cause) {
        finding->severity = is_about_no_gpu ? SEVERITY_NOTE : SEVERITY_WARNING;
        finding->effect = is_about_no_gpu ? VERDICT_CPU_ONLY : VERDICT_RUNS;
    } else if (machine->is_live && finding->effect == VERDICT_PARTIAL && !may_be_cause) {
        make_warning(finding);
    }
    return true;
}

// The worst verdict that the package can be given. The lack of a GPU is not counted against it.
static Verdict worst_for(const Judgement *judgement, const Package *package)
{
    if (!has_simply_no_gpu(judgement->machine))
        return judgement->verdict;
    Verdict worst = VERDICT_CPU_ONLY;
    EACH (finding, &judgement->findings)
        if (finding->package == package || finding->found_for == package)
            worst = MAX(worst, finding->effect);
    return worst;
}

static void set_package_verdicts(Arena *arena, Judgement *judgement)
{
    EACH (line, &judgement->packages)
        if (!line->is_dependency || has_simply_no_gpu(judgement->machine))
            line->verdict = MIN(line->verdict, worst_for(judgement, line->package));
    EACH (finding, &judgement->findings) {
        if (!finding->is_observed || !finding->package || finding->ignored ||
            finding->effect == VERDICT_RUNS)
            continue;
        PackageVerdict *own = NULL;
        EACH (line, &judgement->packages)
            own = line->package == finding->package ? line : own;
        if (own)
            *own = (PackageVerdict){own->package, MAX(own->verdict, finding->effect)};
        else if (!finding->found_for || !finding->files.count)
            PUSH(arena, &judgement->packages, {finding->package, finding->effect});
    }
}

// Whether a predicted finding may be the real cause of this failure. A script's own assertion or a
// bare exit status names no package, so either leaves that open.
static bool may_have_other_cause(const Blame *blame)
{
    if (blame->kind != BLAME_PROGRAM)
        return !is_definite(blame);
    return glob_matches("*@(cuda|gpu|device)*", blame->line) ||
           !(blame->is_original_error || blame->provider);
}

// keep_used_packages() left out the packages that the run never touched, and those may use a GPU.
static void reword_lack_of_gpu_code(Arena *arena, const Run *run, Judgement *judgement)
{
    const Inventory *inventory = judgement->inventory;
    if (!inventory->is_environment || !run->record.processes.count || inventory->asked_for.count)
        return;
    EACH (finding, &judgement->findings)
        if (finding->rule == RULE_NO_GPU_CODE && !finding->package && !finding->is_failure &&
            finding->effect == VERDICT_CPU_ONLY)
            finding->message =
                str_format(arena, "nothing that ran in %s can use CUDA or ROCm", inventory->input);
}

void judge_run(Arena *arena, const Policy *policy, const Run *run, const Failures *failures,
               Judgement *judgement)
{
    bool may_be_cause = false; // whether a predicted finding may have caused a failure
    EACH (failure, failures) {
        add_failure(arena, failure, judgement);
        may_be_cause |= may_have_other_cause(&failure->blame);
    }
    bool is_explained = failures->count && judgement->findings.items[0].severity == SEVERITY_ERROR;
    Findings kept = {0};
    reword_lack_of_gpu_code(arena, run, judgement);
    EACH (finding, &judgement->findings)
        if (soften_prediction(judgement, may_be_cause, finding) &&
            !((is_explained || run->unjudged) && finding->severity == SEVERITY_NOTE &&
              finding->effect == VERDICT_CPU_ONLY))
            PUSH(arena, &kept, *finding);
    EACH (what, &run->unseen)
        PUSH(arena, &kept,
             {RULE_NOT_TRACED, SEVERITY_WARNING, VERDICT_RUNS,
              .message = str_format(arena, "gpuvet did not see %s", *what),
              .fix = fix_from_text(arena, rule_text(RULE_NOT_TRACED)->fix)});
    if (run->unjudged)
        PUSH(arena, &kept,
             {RULE_NOT_TRACED, SEVERITY_ERROR, VERDICT_UNKNOWN,
              .message = str_format(arena, "what the command used could not be judged: %s",
                                    run->unjudged)});
    judgement->findings = kept;
    judgement->verdict = apply_waivers(&policy->waivers, &judgement->findings);
    set_package_verdicts(arena, judgement);
}
