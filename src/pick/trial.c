#include "pick/trial.h"

#include "locks/lock_world.h"
#include "rules/vendor.h"
#include "scan/kernels.h"
#include "tables/products.h"

Cpu machine_cpu(const Machine *machine)
{
    if (machine->cpu)
        return machine->cpu;
    bool is_arm = machine->platform == PLATFORM_JETSON;
    EACH (gpu, &machine->gpus)
        is_arm |= comes_only_with_arm(gpu->product, gpu->arch);
    return is_arm ? CPU_AARCH64 : CPU_X86_64;
}

PythonPlatform platform_for(PythonPlatform python, const Machines *machines, Cpu cpu)
{
    PythonPlatform platform = {python.python, python.is_free_threaded, cpu, LIBC_GLIBC};
    EACH (machine, machines)
        if (machine_cpu(machine) == cpu && machine->glibc.count &&
            (!platform.glibc.count || version_compare(machine->glibc, platform.glibc) < 0))
            platform.glibc = machine->glibc;
    return platform;
}

bool is_about_gpu_or_driver(Rule rule)
{
    return rule == RULE_NO_KERNEL_IMAGE || rule == RULE_KERNELS_MISSING ||
           rule == RULE_LIBRARY_DROPPED_GPU || rule == RULE_DRIVER_TOO_OLD ||
           rule == RULE_PTX_TOO_NEW || rule == RULE_COMPRESSION_TOO_NEW ||
           rule == RULE_DRIVER_SYMBOL_MISSING;
}

static void object(Arena *arena, const Judgement *judgement, const Finding *finding,
                   Objection *objection)
{
    const Package *blamed = finding->found_for ? finding->found_for : finding->package;
    const char *machine = judgement->machine->name;
    *objection =
        (Objection){finding->effect,
                    str_format(arena, "on %s%s%s, %s", machine ? machine : "", machine ? ": " : "",
                               gpu_label(arena, &judgement->gpu), finding->message),
                    blamed ? package_key(arena, blamed->name) : NULL};
}

static void judge_machine(Arena *arena, const Picker *picker, const Inventory *inventory,
                          const Machine *machine, bool is_part, Objection *objection)
{
    SCRATCH(scratch, arena);
    KernelLookup lookup = kernel_lookup_from_files(scratch);
    Policy policy = {&lookup, .brief = true};
    Judgements judgements = {0};
    machine = machine_for_input(scratch, machine, inventory);
    EACH (gpu, &machine->gpus)
        PUSH(scratch, &judgements, judge(scratch, &policy, inventory, machine, gpu));
    keep_better_vendor(&judgements, 0);
    *objection = (Objection){VERDICT_RUNS};
    EACH (judgement, &judgements) {
        EACH (finding, &judgement->findings) {
            if (finding->effect <= objection->verdict ||
                (is_part &&
                 (!is_about_gpu_or_driver(finding->rule) || finding->effect < VERDICT_PARTIAL)))
                continue;
            if (finding->effect == VERDICT_JIT && !picker->fails_on_jit)
                objection->verdict = VERDICT_JIT;
            else
                object(arena, judgement, finding, objection);
        }
    }
}

static const Error *try_selection(Arena *arena, const Picker *picker, const Selection *selection,
                                  const Machines *machines, bool is_part, Objection *objections)
{
    SCRATCH(scratch, arena);
    Inventory inventory = {.input = "it"};
    TRY(error_copy(arena, predict_selection(scratch, &picker->scan, *selection, &inventory)));
    for (size_t i = 0; i < machines->count; i++)
        if (!objections[i].reason)
            judge_machine(arena, picker, &inventory, &machines->items[i], is_part, &objections[i]);
    return NULL;
}

Objection worst_objection(const Objection *objections, size_t count)
{
    Objection worst = {VERDICT_RUNS};
    for (size_t i = 0; i < count; i++)
        worst = objections[i].verdict > worst.verdict ? objections[i] : worst;
    return worst;
}

const Error *try_on_all(Arena *arena, const Picker *picker, const Selection *selection,
                        const Machines *machines, Objection *worst)
{
    Objection *objections = NEW_ARRAY(arena, Objection, machines->count);
    TRY(try_selection(arena, picker, selection, machines, false, objections));
    *worst = worst_objection(objections, machines->count);
    return NULL;
}

// A framework's profile says which of its files load, so its thousands of others can wait.
static void keep_binaries_and_records(Arena *arena, const Picker *picker, LockedPackage *package)
{
    const ProfileFile *profile = profile_of_package(picker->known.profiles, package->name);
    if (!package->facts || !profile || !profile->general.steps.count)
        return;
    SavedPackage *part = arena_copy(arena, package->facts, sizeof *part);
    part->files.count = part->files.capacity = 0;
    const char *top = str_format(arena, "%s/__init__.py", profile->general.module);
    EACH (file, &package->facts->files) {
        if (file->elf || file->text)
            PUSH(arena, &part->files, *file);
        else if (str_equal(file->name, top))
            PUSH(arena, &part->files, {top, .python = NEW(arena, Outline)});
    }
    package->facts = part;
}

// Most releases are ruled out by the first package's own code, so that is tried by itself first.
const Error *try_lock(Arena *arena, const Picker *picker, const Lock *lock,
                      const PythonPlatform *platform, const Machines *machines, bool needs_each,
                      Trial *trial)
{
    *trial = (Trial){NEW_ARRAY(arena, Objection, machines->count)};
    Lock first = *lock;
    first.is_whole = true;
    first.packages.count = 1;
    for (int is_part = 1; is_part >= 0; is_part--) {
        SCRATCH(scratch, arena);
        Selection selection;
        TRY(error_copy(arena, select_packages(scratch, &picker->known, is_part ? &first : lock,
                                              *platform, &selection)));
        if (is_part)
            keep_binaries_and_records(scratch, picker, selection.info.packages.items);
        TRY(try_selection(arena, picker, &selection, machines, is_part, trial->objections));
        size_t ruled_out = 0;
        for (size_t i = 0; i < machines->count; i++)
            ruled_out += trial->objections[i].reason != NULL;
        if (ruled_out >= (needs_each ? machines->count : 1))
            break;
        trial->picks = picks_of(arena, picker, &selection, &lock->packages, true);
        EACH (package, &selection.info.packages)
            trial->has_stand_in |= package->source == FACTS_STAND_IN;
    }
    return NULL;
}

static void add_pick(Arena *arena, const Picker *picker, const LockedPackage *package,
                     bool is_requested, Picks *picks)
{
    EACH (pick, picks)
        if (str_equal(pick->name, package->name))
            return;
    const ProfileFile *profile = profile_of_package(picker->known.profiles, package->name);
    PUSH(arena, picks,
         {str_copy(arena, package->name), str_copy(arena, package->version), is_requested,
          profile && profile->general.module});
}

Picks picks_of(Arena *arena, const Picker *picker, const Selection *selection,
               const LockedPackages *requested, bool with_others)
{
    Picks picks = {0};
    EACH (wanted, requested) {
        const LockedPackage *package = selected_package(selection, wanted->name);
        if (package && package->version)
            add_pick(arena, picker, package, true, &picks);
    }
    EACH (package, &selection->info.packages)
        if (with_others && package->facts && package->version)
            add_pick(arena, picker, package, false, &picks);
    return picks;
}
