#include <errno.h>
#include <string.h>

#include "api/call.h"
#include "api/check_lock.h"
#include "base/path.h"
#include "base/python_packaging.h"
#include "io/folder.h"
#include "io/interrupt.h"
#include "locks/lock.h"
#include "locks/read_lock.h"
#include "machine/machine.h"
#include "pick/search.h"
#include "report/report.h"
#include "tables/python_packages.h"

static void write_text(Page *page, const void *picking)
{
    write_pick(page, picking);
}

static const Error *read_typed(Arena *arena, const Strings *lines, Search *search)
{
    EACH (line, lines) {
        PythonRequirement requirement;
        if (!python_requirement_parse(arena, *line, &requirement) || requirement.url ||
            (*line)[str_printable_length(*line)])
            return error_new(arena, ERROR_USAGE,
                             "'%s' is not a package's name, with or without bounds such as <2.9",
                             without_credentials(arena, *line));
        PUSH(arena, &search->typed, python_name_normalise(arena, requirement.name));
    }
    return lock_of_lines(arena, lines, &search->lock);
}

// A project's lock has already chosen the releases, so its pyproject.toml is read instead.
static const Error *add_file(Arena *arena, const Host *host, const char *path,
                             const ProjectChoice *choice, Lock *asked)
{
    Lock lock;
    if (!str_equal(path, "-") && !is_file(path) && !is_folder(path))
        return error_about(arena, path, error_from_errno(arena, ENOENT));
    TRY(lock_open(arena, host, path, choice, &lock));
    const char *project = path_join(arena, path, "pyproject.toml");
    if (lock.is_whole && is_file(project))
        TRY(lock_open(arena, host, project, choice, &lock));
    if (!lock.kind || lock.is_whole)
        return error_new(
            arena, ERROR_USAGE, "%s: %s", path,
            lock.kind ? "is a lock, whose releases are chosen already; `gpuvet check` judges it"
                      : "is neither a requirements file nor a project");
    if (lock.previewed)
        return error_new(arena, ERROR_USAGE,
                         "%s: a plain install has no known GPU package; give %s", path,
                         offer_option(arena, lock.previewed));
    EACH (package, &lock.packages)
        if (package->is_conda && is_gpu_package(package->name) &&
            !is_conda_cuda_part(package->name))
            return error_new(
                arena, ERROR_USAGE,
                "%s: takes %s from conda, and `pick` chooses only wheels; `gpuvet check` judges it",
                lock.name, package->name);
    lock.torch_index = lock.torch_index ? lock.torch_index : asked->torch_index;
    APPEND(arena, &lock.packages, &asked->packages);
    APPEND(arena, &lock.bounds, &asked->bounds);
    APPEND(arena, &lock.overrides, &asked->overrides);
    APPEND(arena, &lock.requirements, &asked->requirements);
    APPEND(arena, &lock.constraints, &asked->constraints);
    APPEND(arena, &lock.indexes, &asked->indexes);
    APPEND(arena, &lock.index_options, &asked->index_options);
    lock.skips_pypi |= asked->skips_pypi;
    *asked = lock;
    return NULL;
}

static const Error *read_asked(Arena *arena, const gpuvet_pick_options *options, const Host *host,
                               Search *search)
{
    Strings lines = take_list(arena, options->requirements),
            files = take_list(arena, options->files);
    ProjectChoice choice = {take_list(arena, options->extras), take_list(arena, options->groups)};
    if (!lines.count && !files.count)
        return error_new(arena, ERROR_USAGE,
                         "name the packages to pick releases of, or give -r FILE");
    if (!files.count && (choice.extras.count || choice.groups.count))
        return error_new(arena, ERROR_USAGE,
                         "--extra and --group are for a project; name it with -r");
    TRY(read_typed(arena, &lines, search));
    EACH (file, &files)
        TRY(add_file(arena, host, *file, &choice, &search->lock));
    obey_index_variables(arena, host, &search->lock);
    return NULL;
}

static const Error *read_machines(Arena *arena, const gpuvet_pick_options *options,
                                  const Host *host, Machines *groups)
{
    MachineNames names = {take_list(arena, options->gpus), options->driver, options->min_driver,
                          options->glibc, options->cpu};
    Strings on = take_list(arena, options->on);
    Machines given;
    TRY(take_machines(arena, options->machines, &given));
    TRY(machines_to_judge(arena, host, &names, &on, given, groups));
    EACH (machine, groups)
        if (machine->has_no_gpu)
            return error_new(arena, ERROR_USAGE,
                             "%s has no GPU that can be judged; name one with --gpu",
                             machine->name && !machine->is_live ? machine->name : "this machine");
    *groups = split_by_cpu(arena, groups);
    EACH (machine, groups)
        if (machine_cpu(machine) != machine_cpu(groups->items))
            return error_new(arena, ERROR_USAGE,
                             "these machines differ in CPU, and so in wheels; pick for each kind");
    return NULL;
}

// Suggests the catalogue's GPU forms of the typed packages: cupy-cuda12x[ctk] for cupy, and
// jax[cuda12] for jax. Empty if there are none.
static const char *other_forms(const Search *search)
{
    Arena *arena = search->arena;
    Strings forms = {0};
    EACH (package, &search->lock.packages) {
        EACH (form, &search->known->catalogue->asked) {
            if (package->extras.count || !str_starts(*form, package->name))
                continue;
            const char *rest = *form + strlen(package->name);
            if (strchr(rest, '[') && (*rest == '[' || *rest == '-'))
                strings_add_new(arena, &forms, str_format(arena, "'%s'", *form));
        }
    }
    return forms.count ? str_format(arena, "for a GPU, try %s", str_join(arena, &forms, " or "))
                       : "";
}

static const Error *check_known(Search *search, bool has_backend)
{
    Arena *arena = search->arena;
    const KnownFacts *known = search->known;
    const char *forms = other_forms(search);
    bool has_known = false;
    EACH (package, &search->lock.packages) {
        KnownReleases releases = known_releases(arena, known, NULL, &search->platform, package),
                      own = known_releases(arena, known, &search->lock, &search->platform, package);
        bool is_listed = is_known_without_gpu_code(package->name),
             is_catalogued =
                 !is_listed && catalogue_wheels_of(known->catalogue, package->name)->count;
        bool is_read = false;
        APPEND(arena, &releases, &own);
        EACH (release, &releases)
            is_read |=
                !is_listed && (release->is_read || has_backend || strchr(release->version, '+'));
        has_known |= is_read || is_catalogued || implied_requirements(arena, package->name).count;
        if (!strings_contain(&search->typed, package->name) || is_read)
            continue;
        if (is_listed)
            PUSH(arena, &search->picking->notes,
                 str_format(arena, "%s has no GPU code, so any release will do", package->name));
        else if (!is_catalogued)
            return error_new(arena, ERROR_USAGE,
                             "%s is not in the catalogue; give --download to read its releases%s%s",
                             package->name, *forms ? "; or, " : "", forms);
        else if (search->platform.cpu != CPU_X86_64)
            return error_new(arena, ERROR_USAGE,
                             "the catalogue has only x86-64 wheels; give --download, or for torch "
                             "--torch-backend auto");
    }
    return has_known ? NULL
                     : error_new(arena, ERROR_USAGE,
                                 "none of these is in the catalogue; give --download%s%s",
                                 *forms ? "; or, " : "", forms);
}

static void add_index_options(const Search *search)
{
    Arena *arena = search->arena;
    Picking *picking = search->picking;
    EACH (option, &search->lock.index_options)
        strings_add_new(arena, &picking->index_options, without_credentials(arena, *option));
    EACH (package, &search->lock.packages)
        if (package->index && pick_named(&picking->picks, package->name))
            strings_add_new(arena, &picking->index_options,
                            str_format(arena, "--extra-index-url %s",
                                       without_credentials(arena, package->index)));
}

static void add_notes(const Search *search)
{
    Arena *arena = search->arena;
    Picking *picking = search->picking;
    bool is_settled = picking->picks.count;
    EACH (pick, &picking->picks)
        is_settled &= !pick->is_unread;
    const char *forms = is_settled ? "" : other_forms(search);
    if (*forms)
        PUSH(arena, &picking->notes, forms);
    if (!picking->picks.count && !picking->passed_over.count && !picking->is_interrupted)
        PUSH(arena, &picking->notes, "no known releases meet these requirements");
    EACH (pick, &search->undecided)
        if (pick->is_requested)
            PUSH(arena, &picking->notes,
                 str_format(arena, "%s %s was being read, and nothing spoke against it so far",
                            pick->name, pick->version));
    PUSH(
        arena, &picking->notes,
        search->may_download
            ? str_format(
                  arena, "%s a budget of %d resolutions and %d GiB; it fetched %.1f MB",
                  search->is_out_of_budget ? "older releases were not tried: it used up" : "within",
                  PICK_MAX_RESOLUTIONS, PICK_MAX_DOWNLOAD_GIB, (double)search->downloaded / 1e6)
            : str_format(arena,
                         "from the catalogue of %s; --download also tries later and older releases",
                         picking->catalogue_date));
}

static const Error *run_search(Search *search, const char *backend)
{
    Picking *picking = search->picking;
    if (!search->may_download)
        TRY(check_known(search, backend));
    // A signal that interrupts the search is held until the result has been printed and freed.
    Arena *holder = arena_child(search->arena);
    if (search->may_download)
        hold_interruptions(holder);
    const Error *error =
        backend ? search_torch_builds(search, backend) : search_stack(search, &(Strings){0});
    picking->is_interrupted = error && is_interrupted();
    if (!picking->is_interrupted) {
        arena_destroy(holder);
        TRY(error || backend ? error : mention_newer_build(search));
    }
    if (picking->picks.count)
        add_index_options(search);
    add_notes(search);
    return NULL;
}

// The project's own Python, or else the first of the common ones that it allows.
static Version usual_python(Arena *arena, const Lock *lock)
{
    static const uint32_t minors[] = {12, 13, 11, 14, 10, 9};
    if (lock->python.count)
        return lock->python;
    EACH_ROW (minor, minors)
        if (python_version_satisfies(str_format(arena, "3.%u.99", *minor), lock->requires_python) !=
            ANSWER_NO)
            return (Version)V2(3, *minor);
    return USUAL_PYTHON;
}

static const Error *pick(const void *given, gpuvet_result *result)
{
    Arena *arena = result->arena;
    gpuvet_pick_options options = {0};
    Host host;
    Machines machines;
    Profiles *profiles;
    PythonPlatform python;
    Search search = {arena, .machines = &machines, .picking = NEW(arena, Picking)};
    TRY(take_options(arena, given, &options, sizeof options));
    TRY(check_flags(arena, options.flags, GPUVET_PICK_DOWNLOAD | GPUVET_PICK_FAIL_ON_JIT));
    TRY(take_host(arena, options.host, &host));
    TRY(read_asked(arena, &options, &host, &search));
    TRY(read_python(arena, options.python, &python));
    TRY(take_profiles(arena, options.profiles, &profiles));
    TRY(read_machines(arena, &options, &host, &machines));

    if (!python.python.count)
        python = (PythonPlatform){usual_python(arena, &search.lock), search.lock.is_free_threaded};
    python.cpu = machine_cpu(machines.items);
    KnownFacts known = known_facts_open(arena, &host, profiles);
    search.known = &known;
    search.scan = (ScanOptions){&host, .follows_loader = true, .profiles = profiles};
    search.fails_on_jit = options.flags & GPUVET_PICK_FAIL_ON_JIT;
    search.platform = platform_for(python, &machines, python.cpu);
    search.may_download = options.flags & GPUVET_PICK_DOWNLOAD;
    search.picking->platform = python_platform_text(arena, &python);
    search.picking->catalogue_date = known.catalogue->date;
    // The search sets each variant's index itself.
    const char *set_backend = search.lock.torch_index ? path_name(search.lock.torch_index) : NULL;
    search.lock.torch_index = NULL;
    TRY(run_search(&search, options.torch_backend ? options.torch_backend : set_backend));
    put_pick(result->document, search.picking);
    result->answer = search.picking;
    result->write_text = write_text;
    return NULL;
}

gpuvet_error *gpuvet_pick(const gpuvet_pick_options *options, gpuvet_result **result)
{
    return ask(pick, options, result);
}
