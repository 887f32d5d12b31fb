#include "rules/judge.h"

#include "base/map.h"
#include "rules/device_code.h"
#include "rules/driver.h"
#include "rules/jit_settings.h"
#include "rules/machine_state.h"
#include "rules/unread.h"
#include "tables/cuda_releases.h"

static Driver driver_for(const Machine *machine, const Gpu *gpu)
{
    unsigned first = first_sure_branch(gpu);
    Version version = machine->driver.version;
    if (machine->driver_is_minimum && version.count && version.part[0] < first)
        return driver_of_version((Version)V1(first));
    return machine->driver;
}

static Driver newest_driver_for(const ArchInfo *arch)
{
    if (arch && arch->last_branch)
        return driver_of_version((Version)V1(arch->last_branch));
    Driver newest = driver_of_cuda(cuda_release_newest()->cuda);
    newest.cuda_is_floor = true;
    return newest;
}

// Marks the waived findings, and returns the verdict of the rest.
static Verdict settle(const Policy *policy, Findings *findings)
{
    Verdict verdict = VERDICT_RUNS;
    EACH (finding, findings) {
        finding->ignored = is_waived(&policy->waivers, finding);
        verdict = finding->ignored ? verdict : MAX(verdict, finding->effect);
    }
    return verdict;
}

static Outcome judge_file(const Trial *trial, const Binary *binary)
{
    Outcome outcome = {0};
    judge_driver_imports(trial, binary, &outcome);
    bool starts = judge_runtime(trial, binary, &outcome);
    judge_device_code(trial, binary, starts, &outcome);
    return outcome;
}

typedef struct {
    Outcome outcome;
    Verdict verdict;
} Candidate;

static bool is_better(const Candidate *a, const Candidate *b)
{
    if (a->verdict != b->verdict)
        return a->verdict < b->verdict;
    return version_compare(a->outcome.min_driver.version, b->outcome.min_driver.version) < 0;
}

// Of alternatives, only the one that does best counts.
static void judge_entry_points(const Trial *trial, const Policy *policy, const Inventory *inventory,
                               Outcome *outcome)
{
    Map best_of_group = {0};
    VEC(Candidate *) counted = {0};
    EACH (entry, &inventory->entry_points) {
        Candidate *candidate = NEW(trial->arena, Candidate);
        candidate->outcome = judge_file(trial, entry->binary);
        candidate->verdict = settle(policy, &candidate->outcome.findings);
        Candidate *best =
            entry->variant_group ? map_get(&best_of_group, entry->variant_group) : NULL;
        if (!best) {
            PUSH(trial->arena, &counted, candidate);
            if (entry->variant_group)
                map_put(trial->arena, &best_of_group, entry->variant_group, candidate);
        } else if (is_better(candidate, best)) {
            *best = *candidate;
        }
    }
    EACH (candidate, &counted)
        outcome_absorb(trial->arena, outcome, &(*candidate)->outcome);
}

static void report_cpu_only(const Trial *trial, const Inventory *inventory, Outcome *outcome)
{
    const Binary *file = inventory->is_folder ? NULL : inventory->binaries.items[0];
    report(trial, outcome, RULE_NO_GPU_CODE, VERDICT_CPU_ONLY, file,
           "%s holds no GPU code, and uses no GPU library", inventory->input);
}

static void report_new_gpu(const Trial *trial, Outcome *outcome)
{
    Finding *finding = report(trial, outcome, RULE_NO_KERNEL_IMAGE, VERDICT_UNKNOWN, NULL,
                              "%s is newer than gpuvet's tables, so neither its driver nor the "
                              "code that it accepts is known",
                              gpu_label(trial->arena, &trial->gpu));
    finding->symptom = NULL;
    finding->fix = "update gpuvet; `gpuvet inspect` shows the targets, and a later GPU usually "
                   "needs its own, or plain PTX";
}

static Outcome apply_rules(const Trial *trial, const Policy *policy, const Inventory *inventory)
{
    Outcome outcome = {0};
    judge_unread_files(trial, inventory, &outcome);
    if (!inventory_uses_gpu(inventory)) {
        if (!inventory->unread.count)
            report_cpu_only(trial, inventory, &outcome);
    } else if (!trial->arch) {
        if (trial->gpu.arch) // else judge_machine_state() says why there is none
            report_new_gpu(trial, &outcome);
    } else {
        judge_entry_points(trial, policy, inventory, &outcome);
        judge_gpu_support(trial, &outcome);
    }
    return outcome;
}

static void merge_into(Arena *arena, Finding *kept, Finding other)
{
    if (other.weight > kept->weight) {
        Finding lighter = *kept;
        Strings files = lighter.files;
        *kept = other;
        kept->files = files;
        PUSH(arena, &kept->files, files.items[0]);
        kept->files.items[0] = other.files.items[0];
    } else if (other.files.count) {
        PUSH(arena, &kept->files, other.files.items[0]);
    }
}

// One finding for each root cause, the worst first.
static Findings merge(Arena *arena, const Findings *findings)
{
    VEC(Finding *) causes = {0};
    Map by_cause = {0};
    EACH (finding, findings) {
        const char *key = finding->cause
                              ? str_format(arena, "%d %d %d %s", finding->rule, finding->effect,
                                           finding->ignored, finding->cause)
                              : NULL;
        Finding *same = key ? map_get(&by_cause, key) : NULL;
        if (same) {
            merge_into(arena, same, *finding);
            continue;
        }
        PUSH(arena, &causes, finding);
        if (key)
            map_put(arena, &by_cause, key, finding);
    }
    Findings merged = {0};
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
        EACH (finding, &causes)
            if ((int)(*finding)->severity == severity)
                PUSH(arena, &merged, **finding);
    return merged;
}

static bool some_driver_would_do(const Trial *trial, const Outcome *outcome)
{
    EACH (finding, &outcome->findings)
        if (finding->no_known_driver_helps && !finding->ignored)
            return false;
    unsigned last = trial->arch ? trial->arch->last_branch : 0;
    return !last || outcome->min_driver.version.part[0] <= last;
}

Judgement judge(Arena *arena, const Policy *policy, const Inventory *inventory,
                const Machine *machine, const Gpu *gpu)
{
    Judgement judgement = {inventory, machine, *gpu, driver_for(machine, gpu),
                           .verdict = VERDICT_RUNS};
    Trial trial = {arena, policy->facts,        policy->strict,  policy->brief,
                   *gpu,  arch_info(gpu->arch), judgement.driver};
    if (!trial.driver.cuda.count)
        trial.driver = newest_driver_for(trial.arch);
    trial.driver.jit = machine->driver.jit;
    Outcome outcome = apply_rules(&trial, policy, inventory);
    judge_machine_state(&trial, machine, inventory, &outcome);
    judgement.verdict = settle(policy, &outcome.findings);
    if (some_driver_would_do(&trial, &outcome))
        judgement.min_driver = outcome.min_driver;
    judgement.findings = merge(arena, &outcome.findings);
    if (machine->driver.jit != JIT_AS_NEEDED) {
        Machine unset = *machine;
        unset.driver.jit = JIT_AS_NEEDED;
        Judgement usual = judge(arena, policy, inventory, &unset, gpu);
        blame_jit_setting(arena, &judgement, &usual);
    }
    return judgement;
}
