#include "loader/load.h"

#include <string.h>

#include "base/path.h"
#include "loader/process.h"
#include "loader/search.h"
#include "tables/libraries.h"
#include "tables/requirements.h"

static Found search_preloads(Process *process, const char *name, bool those_that_go_first)
{
    for (const Preloads *preloads = strchr(name, '/') ? NULL : process->preloads; preloads;
         preloads = preloads->next) {
        if (preloads->go_first != those_that_go_first ||
            (preloads->serves && !preloads->serves(preloads->context, name)))
            continue;
        Found found = loader_search_folders(process->loader, name, &preloads->folders, VIA_PACKAGE);
        found.helper = preloads->helper;
        if (found.file)
            return found;
    }
    return (Found){0};
}

static const char *interpreter_of(const Process *process)
{
    const Binary *program = process->program ? process->program->binary : NULL;
    return program ? cached_file_of(program)->interpreter : NULL;
}

static Found search(Process *process, const char *name, const LoadedFile *asker)
{
    if (is_loader_name(name) && interpreter_of(process)) {
        Found found = loader_search(process->loader, interpreter_of(process), NULL, NULL);
        found.place.name = name;
        return found;
    }
    // A package loads the libraries that it uses itself; what those need is left to the loader.
    bool may_go_first =
        !asker || !asker->binary->soname || !library_name(asker->binary->soname).info;
    Found preloaded = may_go_first ? search_preloads(process, name, true) : (Found){0};
    if (preloaded.file)
        return preloaded;
    Found found =
        loader_search(process->loader, name, asker ? asker : process->program, process->program);
    if (!found.file && !may_go_first)
        preloaded = search_preloads(process, name, true);
    if (!found.file && !preloaded.file)
        preloaded = search_preloads(process, name, false);
    return preloaded.file ? preloaded : found;
}

bool process_can_find(Process *process, const char *name, const LoadedFile *opener)
{
    return process_loaded(process, name) || search(process, name, opener).file;
}

static void report_unloadable(Process *process, const Found *found, const LoadedFile *asker,
                              Need need)
{
    const CachedFile *bad = found->file ? found->file : found->passed_over;
    LoadFault fault = {FAULT_MISSING, need, found->place.name, asker,
                       .bad_file = bad ? &bad->binary : NULL};
    if (bad) {
        bool is_other_cpu = !found->file && (bad->is_foreign || !bad->error);
        fault.kind = is_other_cpu ? FAULT_WRONG_CPU : FAULT_DAMAGED;
        fault.detail = is_other_cpu ? cpu_name(process->loader->cpu) : bad->error->message;
    }
    process_fault(process, fault);
}

static LoadedFile *add_loaded(Process *process, const Found *found, const LoadedFile *asker)
{
    Arena *arena = process->loader->arena;
    LoadedFile *file = arena_copy(arena, &found->place, sizeof *file);
    file->requester = asker;
    PUSH(arena, &process->loaded, file);
    if (found->file) {
        file->binary = &found->file->binary;
        process_remember(process, file->binary->path, file);
        process_remember(process, file->binary->soname, file);
    }
    return file;
}

// One call of dlopen(), or the start of the program.
typedef struct {
    Process *process;
    Need need;
    VEC(LoadedFile *) fresh;
    bool lacks_libraries, is_lazy;
    bool is_for_program; // and not for a library
} Load;

// The driver's libraries come from the target machine, so they always load. The search serves only
// to catch a stub that would be found first.
static const LoadedFile *load_driver(Load *load, Found found, const LoadedFile *asker)
{
    Process *process = load->process;
    if (found.file && process->loader->checks_symbols && !process->loader->unknowns.dependencies &&
        file_cache_is_driver_stub(process->loader->files, found.file)) {
        LoadedFile *stub = arena_copy(process->loader->arena, &found.place, sizeof *stub);
        stub->binary = &found.file->binary;
        process_fault(process, (LoadFault){FAULT_STUB, NEED_ESSENTIAL, stub->name, asker, stub,
                                           .bad_file = NULL});
    }
    return add_loaded(process, &(Found){.place = {.name = found.place.name, .via = VIA_DRIVER}},
                      asker);
}

static const LoadedFile *load_found(Load *load, const Found *found, const LoadedFile *asker)
{
    Process *process = load->process;
    if (found->file && process->loader->checks_symbols)
        file_cache_scan(process->loader->files, found->file);
    if (!found->file || found->file->error) {
        report_unloadable(process, found, asker, load->need);
        load->lacks_libraries = true;
        return NULL;
    }
    const LoadedFile *same = process_loaded(process, found->file->binary.path);
    if (same)
        return same;
    if (found->file->is_executable && !load->is_for_program) {
        process_fault(process, (LoadFault){FAULT_DAMAGED, load->need, found->place.name, asker,
                                           .bad_file = &found->file->binary,
                                           .detail = "is a program, which cannot be loaded as a "
                                                     "library"});
        load->lacks_libraries = true;
        return NULL;
    }
    LoadedFile *file = add_loaded(process, found, asker);
    PUSH(process->loader->arena, &load->fresh, file);
    if (found->helper)
        process_fault(process, (LoadFault){FAULT_NEEDS_PRELOAD, load->need, file->name, asker, file,
                                           .detail = found->helper});
    return file;
}

// Only a usual system library is remembered as unknown, since a later load may find any other.
static const LoadedFile *load_unknown(Process *process, const Found *found, const LoadedFile *asker)
{
    const char *name = found->place.name;
    const Binary *unreadable =
        found->passed_over && !found->file ? &found->passed_over->binary : NULL;
    const LoadedFile *file = add_loaded(
        process, &(Found){.place = {name, .via = VIA_UNKNOWN, .unreadable = unreadable}}, asker);
    if (system_supplier(name))
        process_remember(process, name, file);
    return file;
}

static const LoadedFile *load_one(Load *load, const char *name, const LoadedFile *asker)
{
    const LoadedFile *file = process_loaded(load->process, name);
    if (file)
        return file;
    Found found = search(load->process, name, asker);
    bool is_drivers = is_driver_library(name);
    if (!is_drivers && !load->is_for_program &&
        is_search_undecided(load->process->loader, &found, asker))
        return load_unknown(load->process, &found, asker);
    file = is_drivers ? load_driver(load, found, asker) : load_found(load, &found, asker);
    if (file)
        process_remember(load->process, name, file);
    return file;
}

// Breadth first: `fresh` grows as it is walked.
static void load_needs(Load *load)
{
    for (size_t i = 0; i < load->fresh.count; i++) {
        LoadedFile *file = load->fresh.items[i];
        EACH (name, &cached_file_of(file->binary)->links.needed)
            if (!is_loader_name(*name) || process_can_find(load->process, *name, file))
                PUSH(load->process->loader->arena, &file->edges,
                     {*name, load_one(load, *name, file), false});
    }
}

static void finish(Load *load, const LoadedFiles *local_scope)
{
    Process *process = load->process;
    LoadedFiles fresh = {(const LoadedFile **)load->fresh.items, load->fresh.count};
    const Loader *loader = process->loader;
    if (loader->checks_symbols && !loader->unknowns.dependencies && !load->lacks_libraries &&
        !process->lacks_libraries)
        bind_symbols(process, &fresh, local_scope, load->need, load->is_lazy);
    process->lacks_libraries |= load->lacks_libraries && load->need == NEED_ESSENTIAL;
}

// A library in LD_PRELOAD that cannot be loaded costs only a warning.
static void load_preloads(Load *load)
{
    Process *process = load->process;
    Arena *arena = process->loader->arena;
    const FileCache *files = process->loader->files;
    const char *variable = files_variable(files, "LD_PRELOAD");
    const char *file = files_preload_list(arena, files);
    Strings names = str_split(
        arena, str_format(arena, "%s %s", variable ? variable : "", file ? file : ""), ": \t\n");
    EACH (name, &names) {
        Found found = search(process, *name, process->program);
        if (found.file && !found.file->error && !found.file->is_executable)
            load_one(load, *name, process->program);
    }
}

// The kernel opens the program and its interpreter, with no search.
static void load_program(Load *load, const char *path)
{
    Process *process = load->process;
    Loader *loader = process->loader;
    // A program's own $ORIGIN is that of the file behind any links.
    const char *real = files_real_path(loader->arena, loader->files, path);
    load->is_for_program = true;
    process->program = load_one(load, real ? real : path, NULL);
    load->is_for_program = false;
    const char *interpreter = interpreter_of(process);
    if (interpreter && !file_cache_get(loader->files, interpreter) &&
        !may_lie_elsewhere(loader, path_name(interpreter))) {
        process_fault(process, (LoadFault){FAULT_MISSING, NEED_ESSENTIAL, interpreter,
                                           process->program, .is_interpreter = true});
        load->lacks_libraries = true;
    }
}

Process *process_start(Loader *loader, const char *program)
{
    static const char *const any_program[] = {"libc.so.6", "libm.so.6", "libpthread.so.0",
                                              "libdl.so.2", "librt.so.1"};
    Process *process = NEW(loader->arena, Process);
    process->loader = loader;
    Load load = {process, NEED_ESSENTIAL, {0}, false};
    if (program)
        load_program(&load, program);
    load_preloads(&load);
    EACH_ROW (name, any_program)
        if (!program && process_can_find(process, *name, NULL))
            load_one(&load, *name, NULL);
    load_needs(&load);
    process_make_global(process, &process->loaded);
    finish(&load, &(LoadedFiles){0});
    return process;
}

const LoadedFile *process_open(Process *process, Opening opening)
{
    Load load = {process, opening.need, .is_lazy = opening.lazy};
    const LoadedFile *root = load_one(&load, opening.name, opening.opener);
    if (load.fresh.count)
        load.fresh.items[0]->opened_at_run_time = true;
    load_needs(&load);
    SCRATCH(scratch, process->loader->arena);
    bool needs_scope =
        root && (opening.global || (load.fresh.count && process->loader->checks_symbols));
    LoadedFiles scope = needs_scope ? load_closure(scratch, root) : (LoadedFiles){0};
    finish(&load, &scope);
    if (opening.global)
        process_make_global(process, &scope);
    return root;
}
