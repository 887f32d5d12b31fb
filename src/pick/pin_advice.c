#include "pick/pin_advice.h"

#include <string.h>

#include "base/python_requirement.h"
#include "model/lock.h"
#include "pick/from_catalogue.h"

typedef VEC(Judgement *) JudgementList;

static bool could_be_helped(const Finding *finding)
{
    return finding->severity == SEVERITY_ERROR && !finding->ignored && finding->package &&
           is_about_gpu_or_driver(finding->rule);
}

static bool is_about_catalogue(Arena *arena, const Catalogue *catalogue, const Finding *finding)
{
    return could_be_helped(finding) && !finding->package->is_conda_record &&
           is_catalogued(catalogue, package_key(arena, finding->package->name));
}

static bool is_like_the_catalogue(const Judgement *judgement)
{
    EACH (entry, &judgement->inventory->entry_points)
        if (entry->binary->is_windows || entry->binary->cpu == CPU_AARCH64)
            return false;
    return machine_cpu(judgement->machine) == CPU_X86_64 &&
           gpu_vendor(&judgement->gpu) == VENDOR_NVIDIA;
}

// The packages at the top of the catalogue's stacks go together, so all that are there are pinned.
// Any other is pinned by itself only where nothing brought it.
static LockedPackages packages_to_pin(Arena *arena, const Catalogue *catalogue,
                                      const Inventory *inventory)
{
    LockedPackages wanted = {0};
    EACH (root, &catalogue->roots)
        EACH (package, &inventory->packages)
            if (str_equal(package_key(arena, (*package)->name), *root) &&
                (!wanted.count || wanted.items[wanted.count - 1].name != *root))
                PUSH(arena, &wanted, {*root});
    if (!wanted.count && inventory->packages.count == 1)
        PUSH(arena, &wanted, {package_key(arena, inventory->packages.items[0]->name)});
    return wanted;
}

static Version python_of(const Inventory *inventory)
{
    if (inventory->archive_info.lock)
        return inventory->archive_info.lock->python;
    EACH (entry, &inventory->entry_points) {
        const char *tag = strstr(entry->binary->name, ".cpython-3");
        if (tag)
            return (Version)V2(3, version_scan(tag + strlen(".cpython-3"), NULL).part[0]);
    }
    return USUAL_PYTHON;
}

// A package outside the catalogue that requires one exact release of `name`, or NULL.
static const char *pinned_by(Arena *arena, const Catalogue *catalogue, const Inventory *inventory,
                             const char *name)
{
    EACH (package, &inventory->packages) {
        EACH (line, &(*package)->requirements) {
            PythonRequirement requirement;
            if (str_equal(package_key(arena, *line), name) &&
                python_requirement_parse(arena, *line, &requirement) &&
                str_starts(requirement.specifiers, "==") && !strstr(*line, "extra") &&
                !is_catalogued(catalogue, package_key(arena, (*package)->name)))
                return (*package)->name;
        }
    }
    return NULL;
}

static bool is_installed(Arena *arena, const Inventory *inventory, const LockedPackage *wanted)
{
    EACH (package, &inventory->packages)
        if (str_equal(package_key(arena, (*package)->name), wanted->name))
            return str_equal((*package)->version, wanted->version);
    return false;
}

static const Fix *advice_for(Arena *arena, const Catalogue *catalogue, const Inventory *inventory,
                             const Lock *lock)
{
    Fix pin = {FIX_PIN};
    EACH (package, &lock->packages)
        PUSH(arena, &pin.requirements, locked_requirement(arena, package));
    if (is_installed(arena, inventory, lock->packages.items))
        pin.remark = "take the releases that it requires";
    const char *user = pinned_by(arena, catalogue, inventory, lock->packages.items[0].name);
    if (user)
        pin.remark =
            str_format(arena, "that needs a %s that takes it (`gpuvet pick %s --download`)", user,
                       str_shell_word(arena, user));
    return fix_new(arena, pin);
}

static void add_advice(Arena *arena, const Catalogue *catalogue, const Fix *advice,
                       Judgement *judgement)
{
    EACH (finding, &judgement->findings)
        if (is_about_catalogue(arena, catalogue, finding))
            finding->fix = fix_or(arena, advice, finding->fix);
}

// Those that get this stack's pin leave `waiting`.
static const Error *try_stack(Arena *arena, const Picker *picker, const Lock *lock,
                              const PythonPlatform *platform, JudgementList *waiting)
{
    SCRATCH(scratch, arena);
    Machines machines = {0};
    EACH (judgement, waiting) {
        Machine machine = *(*judgement)->machine;
        machine.gpus = (Gpus){0};
        PUSH(scratch, &machine.gpus, *(*judgement)->place);
        PUSH(scratch, &machines, machine);
    }
    Trial trial;
    TRY(error_copy(arena, try_lock(scratch, picker, lock, platform, &machines, true, &trial)));
    const Catalogue *catalogue = picker->known.catalogue;
    const Fix *advice = advice_for(arena, catalogue, waiting->items[0]->inventory, lock);
    size_t kept = 0;
    for (size_t i = 0; i < waiting->count; i++) {
        if (trial.objections[i].reason)
            waiting->items[kept++] = waiting->items[i];
        else
            add_advice(arena, catalogue, advice, waiting->items[i]);
    }
    waiting->count = kept;
    return NULL;
}

// All are of one input.
static const Error *advise_input(Arena *arena, const Picker *picker, JudgementList waiting)
{
    const Catalogue *catalogue = picker->known.catalogue;
    const Inventory *inventory = waiting.items[0]->inventory;
    LockedPackages wanted = packages_to_pin(arena, catalogue, inventory);
    PythonPlatform platform = {python_of(inventory), false, CPU_X86_64, LIBC_GLIBC};
    Map seen = {0};
    for (size_t i = 0; i < catalogue->stacks.count && wanted.count && waiting.count; i++) {
        Lock lock;
        if (stack_lock(arena, &catalogue->stacks.items[i], &wanted, &platform, &seen, &lock))
            TRY(try_stack(arena, picker, &lock, &platform, &waiting));
    }
    return NULL;
}

static bool wants_pin(Arena *arena, Picker *picker, const Judgement *judgement)
{
    EACH (finding, &judgement->findings) {
        if (!could_be_helped(finding))
            continue;
        if (!picker->known.catalogue)
            picker->known.catalogue = catalogue_open(arena);
        if (is_about_catalogue(arena, picker->known.catalogue, finding))
            return is_like_the_catalogue(judgement);
    }
    return false;
}

const Error *advise_pins(Arena *arena, const Host *host, const Profiles *profiles,
                         Judgements *judgements)
{
    Picker picker = {{arena, host, profiles}, {host, .follows_loader = true, .profiles = profiles}};
    JudgementList waiting = {0};
    EACH (judgement, judgements) {
        if (waiting.count && waiting.items[0]->inventory != judgement->inventory) {
            TRY(advise_input(arena, &picker, waiting));
            waiting.count = 0;
        }
        if (wants_pin(arena, &picker, judgement))
            PUSH(arena, &waiting, judgement);
    }
    return waiting.count ? advise_input(arena, &picker, waiting) : NULL;
}
