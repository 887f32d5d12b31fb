#include "api/check_lock.h"

#include "base/span.h"
#include "locks/detect.h"
#include "locks/fetch.h"
#include "locks/read_lock.h"
#include "locks/selection.h"
#include "machine/machine.h"
#include "tables/products.h"
#include "tables/python_packages.h"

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

const Error *read_locks(Arena *arena, const gpuvet_check_options *options, const Host *host,
                        Strings *paths, Locks *locks)
{
    ProjectChoice choice = {take_list(arena, options->extras), take_list(arena, options->groups)};
    bool may_be_listed = !options->into && !host->root, has_typed = false;
    EACH (path, paths)
        has_typed |= may_be_listed && is_typed_requirement(arena, *path, false);
    Strings typed = {0}, inputs = {0};
    *locks = (Locks){0};
    EACH (path, paths) {
        if (has_typed && is_typed_requirement(arena, *path, true)) {
            PUSH(arena, &typed, *path);
            continue;
        }
        Lock lock = {0};
        if (may_be_listed)
            TRY(lock_open(arena, host, *path, &choice, &lock));

        PUSH(arena, locks, lock);
        PUSH(arena, &inputs, *path);
    }
    bool has_list = false;
    EACH (lock, locks)
        has_list |= lock->kind != LOCK_NONE;
    if (!has_list && (choice.extras.count || choice.groups.count))
        return error_new(arena, ERROR_USAGE,
                         "--extra and --group are for a project, and none is named");
    if (typed.count) {
        Lock lock;
        TRY(lock_of_lines(arena, &typed, &lock));
        PUSH(arena, locks, lock);
        PUSH(arena, &inputs, lock.name);
    }
    EACH (lock, locks)
        if (lock->kind)
            obey_index_variables(arena, host, lock);
    *paths = inputs;
    return NULL;
}

Machines split_by_cpu(Arena *arena, const Machines *machines)
{
    Machines split = {0};
    EACH (machine, machines) {
        Machine parts[CPU_AARCH64 + 1] = {0};
        EACH (gpu, &machine->gpus) {
            Machine alone = *machine;
            alone.gpus = (Gpus){gpu, 1};
            Machine *part = &parts[machine_cpu(machine->gpus_are_named ? &alone : machine)];
            alone.gpus = part->gpus;
            *part = alone;
            PUSH(arena, &part->gpus, *gpu);
        }
        EACH_ROW (part, parts)
            if (part->gpus.count)
                PUSH(arena, &split, *part);
    }
    return split;
}

const Error *read_python(Arena *arena, const char *text, PythonPlatform *python)
{
    *python = (PythonPlatform){0};
    if (!text)
        return NULL;
    Span rest = span_trim(span_of(text));
    span_take(&rest, "python");
    python->is_free_threaded = span_take_last(&rest, "t");
    python->python = version_parse(str_trim(arena, str_slice(arena, rest.chars, rest.length)));
    if (python->python.count < 2 || python->python.part[0] != 3 || python->python.part[1] > 99)
        return error_new(arena, ERROR_USAGE, "'%s' is no Python; give one such as 3.12", text);
    if (python->python.part[1] == 1)
        return error_new(arena, ERROR_USAGE, "Python 3.1 is too old; for 3.10, put it in quotes");
    return NULL;
}

const Error *add_reported_machines(Arena *arena, const Lock *lock, Machines *machines)
{
    PastedMachines description = {0};
    if (lock->is_report)
        TRY(error_about(arena, lock->name,
                        describe_machines(arena, &(NameCache){arena}, lock->text, &description)));
    APPEND(arena, machines, &description.machines);
    return NULL;
}

static const LockedPackage *first_unpinned(const Selection *selection)
{
    EACH (package, &selection->info.packages)
        if ((!package->version || package->is_assumed) && !package->has_source &&
            !package->is_conda && package->place)
            return package;
    return NULL;
}

// For a list that was not resolved. A package such as timm has no GPU code, but only its own
// metadata says what it requires, so it is marked as unknown.
static void doubt_implied_requirements(Selection *selection)
{
    EACH (package, &selection->info.packages) {
        if (package->source != FACTS_NOT_NEEDED || package->is_project || package->is_conda ||
            package->has_source || !is_known_without_gpu_code(package->name) ||
            !leads_to_gpu_code(package->name, &package->extras))
            continue;
        package->source = FACTS_UNKNOWN;
        package->hides_requirements = true;
    }
}

// Resolves the list with uv. If that fails and every package is pinned, the list is judged as it
// stands, as for a `pip freeze` with a broken pin.
static const Error *select_resolved(Arena *arena, KnownFacts *known, Selection *selection)
{
    const Lock *lock = selection->lock;
    const LockedPackage *unpinned = first_unpinned(selection);
    Lock *resolved = NEW(arena, Lock);
    bool has_no_solution;
    const Error *error =
        resolve_lock(arena, known, lock, &selection->platform, resolved, &has_no_solution);
    if (error && !unpinned && (has_no_solution || known->why_no_uv)) {
        doubt_implied_requirements(selection);
        return NULL;
    }
    TRY(error_about(arena, unpinned ? unpinned->place : lock->name, error));
    TRY(error_about(arena, lock->name,
                    select_packages(arena, known, resolved, selection->platform, selection)));
    PUSH(arena, &selection->info.notes, "uv resolved it to today's releases");
    return NULL;
}

static const Error *select_all(Arena *arena, KnownFacts *known, const LockOptions *options,
                               const Lock *lock, PythonPlatform platform, Selection *selection)
{
    TRY(error_about(arena, lock->name, select_packages(arena, known, lock, platform, selection)));
    if (!options->may_download)
        return NULL;
    if (lock->requirements.count && lock->kind != LOCK_INSTALLED)
        TRY(select_resolved(arena, known, selection));
    return error_about(arena, lock->name, fetch_all_facts(arena, known, selection));
}

const Error *predict_lock(Arena *arena, const ScanOptions *scan, const LockOptions *options,
                          const Lock *lock, const Machines *machines, Cpu cpu, Inventory *inventory)
{
    KnownFacts known = known_facts_open(arena, scan->host, scan->profiles);
    Selection selection;
    TRY(select_all(arena, &known, options, lock, platform_for(options->python, machines, cpu),
                   &selection));
    selection.info.as_written = lock->packages;
    bool has_bare_pin = false;
    EACH (package, &selection.info.packages)
        has_bare_pin |= package->facts && !package->is_assumed && !package->is_added &&
                        !package->hashes.count && !(package->wheel && package->wheel->sha256) &&
                        package->source != FACTS_READ;
    if (has_bare_pin)
        PUSH(arena, &selection.info.notes, "a version with no hash is taken for PyPI's build");
    return predict_selection(arena, scan, selection, inventory);
}
