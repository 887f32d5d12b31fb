// A recorded run as a second source of requests and results. The record says what loaded and what
// did not; the loader's model takes the same steps, and says why.
#include "plan/planner.h"

#include <ctype.h>

#include "base/path.h"
#include "tables/libraries.h"

struct Observation {
    Arena *arena;
    const Run *run;
    FileCache *files;
    GpuUses *uses;
    Map loaded;     // a file's path -> CachedFile
    Map by_name;    // a soname, file name or request -> the CachedFile that loaded for it
    Map missed;     // the names for which the loader found no file
    Map families;   // of the files that loaded; see family_of()
    Map gpu_owners; // owner_key() -> the file that best shows that the owner has GPU code loaded
    Packages packages;
};

static const CachedFile *file_at(const Observation *seen, const char *path)
{
    return path && *path == '/' ? file_cache_get(seen->files, path) : NULL;
}

static const char *owner_key(Arena *arena, const CachedFile *file)
{
    return file->binary.package ? file->binary.package->name : path_folder(arena, file->inner_path);
}

// Files whose names differ only in digits are builds of one thing, of which the program takes the
// first that loads: libtorchcodec_core7.so, or cuda_v12/libggml-cuda.so.
static const char *family_of(Arena *arena, const CachedFile *file)
{
    Text family = {.arena = arena};
    for (const char *at = file->inner_path; *at; at++)
        text_add_bytes(&family, at, !isdigit((unsigned char)*at));
    return text_string(&family);
}

static void note_loaded(Observation *seen, const char *request, const CachedFile *file)
{
    Arena *arena = seen->arena;
    const char *names[] = {request, path_name(file->inner_path), file->binary.soname};
    EACH_ROW (name, names)
        if (*name)
            map_put(arena, &seen->by_name, *name, file);
    if (map_get(&seen->loaded, file->binary.path))
        return;
    map_put(arena, &seen->loaded, file->binary.path, file);
    map_add(arena, &seen->families, family_of(arena, file));
    const CachedFile *best = map_get(&seen->gpu_owners, owner_key(arena, file));
    if (shows_gpu_use(file) && (!best || file->has_fatbin))
        map_put(arena, &seen->gpu_owners, owner_key(arena, file), file);
}

static void note_load(Observation *seen, const RecordedProcess *process, const RecordedLoad *load,
                      Map *owners)
{
    const CachedFile *program = load->is_start ? file_at(seen, process->program) : NULL;
    if (program && load->outcome == LOAD_OPENED)
        note_loaded(seen, NULL, program);
    if (program && program->binary.package)
        PUSH(seen->arena, &seen->packages, program->binary.package);
    EACH (item, &load->files) {
        const CachedFile *file = file_at(seen, item->path ? item->path : item->name);
        const Package *package = file ? file->binary.package : NULL;
        if (package && map_add(seen->arena, owners, package->name))
            PUSH(seen->arena, &seen->packages, package);
        if (file && item->path && load->outcome == LOAD_OPENED)
            note_loaded(seen, item->name, file);
    }
    const RecordedFile *last = &load->files.items[load->files.count - 1];
    if (!last->path && load->outcome != LOAD_OPENED)
        map_add(seen->arena, &seen->missed, last->name);
}

static bool has_loaded(const Observation *seen, const Binary *binary)
{
    return binary && map_get(&seen->loaded, binary->path);
}

// Whether the command failed, and the end of its output names the file or the absent library.
static bool ended_command(const Observation *seen, const RecordedLoad *load)
{
    if (!run_has_failed(seen->run))
        return false;
    const RecordedFile *first = load->files.items, *last = first + load->files.count - 1;
    return load->is_start || run_ends_with(seen->run, path_name(first->name)) ||
           (!last->path && run_ends_with(seen->run, path_name(last->name)));
}

// How much the program needed a file that did not load. NEED_UNSEEN if it lost nothing.
static Need need_of_failed(const Observation *seen, const RecordedLoad *load,
                           const CachedFile *file)
{
    Arena *arena = seen->arena;
    if (!file) { // the loader found no file for the name
        const char *name = load->files.items[0].name;
        bool is_absent =
            !strchr(name, '/') && !map_get(&seen->by_name, name) && !is_driver_library(name);
        return is_absent && ended_command(seen, load) ? NEED_ESSENTIAL : NEED_UNSEEN;
    }
    if (has_loaded(seen, &file->binary) || map_get(&seen->families, family_of(arena, file)))
        return NEED_UNSEEN;
    if (ended_command(seen, load))
        return NEED_ESSENTIAL;
    // MPI and UCX try plug-ins for CUDA in every program, and hold no kernels.
    bool is_for_gpu = file->has_fatbin || (file->binary.package && !is_vendors_library(file) &&
                                           gpu_use_of(seen->uses, file)->evidence == GPU_SURE);
    const CachedFile *working = map_get(&seen->gpu_owners, owner_key(arena, file));
    if (is_for_gpu && (!working || (file->has_fatbin && !working->has_fatbin)))
        return NEED_FEATURE;
    return run_has_failed(seen->run) && load->outcome == LOAD_UNDONE ? NEED_OPTIONAL : NEED_UNSEEN;
}

static bool brings_gpu_file(const Observation *seen, const RecordedLoad *load)
{
    EACH (item, &load->files)
        if (file_at(seen, item->path) && shows_gpu_use(file_at(seen, item->path)))
            return true;
    return false;
}

// One program's loads, each once, from all its processes.
typedef struct {
    const char *program;
    VEC(const RecordedLoad *) loads;
    Map known;
} ProgramLoads;

// If a name led to no file, the request is for the file that asked for the name.
static Request request_for(const Observation *seen, const char *program, const RecordedLoad *load)
{
    const RecordedFile *root = load->files.items;
    const char *path = load->is_start ? program : root->path ? root->path : root->name;
    const CachedFile *file = file_at(seen, path);
    bool has_opened = load->outcome == LOAD_OPENED;
    Need need = !has_opened ? need_of_failed(seen, load, file)
                : brings_gpu_file(seen, load) || (file && shows_gpu_use(file)) ? NEED_ESSENTIAL
                                                                               : NEED_UNSEEN;
    const CachedFile *start = file ? file : file_at(seen, *root->asker ? root->asker : program);
    if (!start || need == NEED_UNSEEN)
        return (Request){.path = path};
    Request request = {&start->binary,
                       start->binary.package,
                       has_opened || (file && gpu_use_of(seen->uses, file)->evidence == GPU_SURE),
                       need,
                       .path = path,
                       .observed = load};
    if (has_opened && package_profile(request.package)->role == ROLE_VENDOR_LIBRARIES)
        request.package = NULL; // a framework's preload, which gets no verdict of its own
    if (need == NEED_FEATURE)
        request.feature = "its GPU code, without which the program went on";
    if (!has_opened && file)
        request.variant = (Variant){family_of(seen->arena, file), file->inner_path};
    return request;
}

static bool is_in_load(const void *load, const char *name)
{
    EACH (item, &((const RecordedLoad *)load)->files)
        if (item->path && str_equal(item->name, name))
            return true;
    return false;
}

// A preload that makes the model find the files that the run found. A child process may have had
// another search path, as Ollama's runner does.
static Action finding_same_files(Arena *arena, const RecordedLoad *load)
{
    Preloads preloads = {.serves = is_in_load, .context = load};
    EACH (item, &load->files)
        if (item->path)
            strings_add_new(arena, &preloads.folders, path_folder(arena, item->path));
    return (Action){ACTION_PRELOAD, .preloads = arena_copy(arena, &preloads, sizeof preloads)};
}

// The record does not tell which files were opened as global, so all are taken to be. Only a
// failure can depend on the files that use no GPU, so without one they are not read.
static PlannedImport plan_program(const Observation *seen, const ProgramLoads *program)
{
    Arena *arena = seen->arena;
    size_t count = program->loads.count, last_failure = 0;
    Request *requests = NEW_ARRAY(arena, Request, count);
    for (size_t i = 0; i < count; i++) {
        requests[i] = request_for(seen, program->program, program->loads.items[i]);
        if (requests[i].binary && program->loads.items[i]->outcome != LOAD_OPENED)
            last_failure = i;
    }
    PlannedImport import = {.program = file_at(seen, program->program) ? program->program : NULL,
                            .actions = {NEW_ARRAY(arena, Action, 2 * count), 0, 2 * count}};
    for (size_t i = 0; i < count; i++) {
        const RecordedLoad *load = program->loads.items[i];
        bool has_opened = load->outcome == LOAD_OPENED;
        if (!load->is_start && (requests[i].binary || (has_opened && i < last_failure))) {
            PUSH(arena, &import.actions, finding_same_files(arena, load));
            PUSH(arena, &import.actions,
                 {ACTION_DLOPEN, .global = true, .lazy = load->outcome != LOAD_UNDONE,
                  .path = requests[i].path});
            requests[i].action = &import.actions.items[import.actions.count - 1];
        }
        if (requests[i].binary)
            PUSH(arena, &import.requests, requests[i]);
    }
    return import;
}

const Observation *plan_observed(const Run *run, const PackageGraph *graph, const Loader *loader,
                                 Plan *plan)
{
    Arena *arena = plan->arena;
    Observation *seen = NEW(arena, Observation);
    *seen = (Observation){arena, run, loader->files, gpu_uses_create(graph, loader)};
    VEC(ProgramLoads *) programs = {0};
    Map by_path = {0}, owners = {0};
    EACH (process, &run->record.processes) {
        ProgramLoads *program = map_get(&by_path, (*process)->program);
        if (!program) {
            program = arena_copy(arena, &(ProgramLoads){(*process)->program}, sizeof *program);
            map_put(arena, &by_path, program->program, program);
            PUSH(arena, &programs, program);
        }
        EACH (load, &(*process)->loads) {
            const RecordedFile *root = (*load)->files.items;
            if (!map_add(arena, &program->known,
                         str_format(arena, "%d %s", (*load)->outcome,
                                    root->path ? root->path : root->name)))
                continue;
            note_load(seen, *process, *load, &owners);
            PUSH(arena, &program->loads, *load);
        }
    }
    EACH (program, &programs) {
        PlannedImport import = plan_program(seen, *program);
        if (import.requests.count)
            PUSH(arena, &plan->imports, import);
    }
    return seen;
}

Packages observed_packages(const Observation *seen)
{
    return seen->packages;
}

// Whether another copy of this library is the one that really loaded.
static bool is_other_copy(const Observation *seen, const LoadedFile *file)
{
    return file && file->binary && !has_loaded(seen, file->binary) &&
           map_get(&seen->by_name, file->name);
}

static bool is_refuted(const Observation *seen, const LoadFault *fault)
{
    bool asker_has_loaded = fault->requester && has_loaded(seen, fault->requester->binary);
    if (is_other_copy(seen, fault->culprit))
        return true;
    // A function is bound at its first call, so its file may load and the program fail later.
    if (fault->kind == FAULT_SYMBOL)
        return asker_has_loaded && !run_ends_with(seen->run, "symbol lookup error");
    if (fault->kind == FAULT_VERSION || fault->kind == FAULT_NEEDS_PRELOAD)
        return asker_has_loaded;
    return fault->kind < FAULT_SYMBOL &&
           (map_get(&seen->by_name, path_name(fault->name)) ||
            (asker_has_loaded && strings_contain(&fault->requester->binary->needed, fault->name)));
}

// Drops the predicted faults that the run refutes, and marks those that it shows. A failed load
// keeps all its faults, as the run stops at the first.
static void weigh_results(const Observation *seen, EntryPoint *entry)
{
    const RecordedLoad *load = entry->request->observed;
    bool has_failed = load && load->outcome != LOAD_OPENED;
    bool found_all = has_failed && load->files.items[load->files.count - 1].path;
    LoadFaults faults = {0};
    EACH (item, &entry->faults) {
        LoadFault *fault = *item;
        if (!has_failed && is_refuted(seen, fault))
            continue;
        fault->is_observed |= fault->kind < FAULT_VERSION
                                  ? map_get(&seen->missed, fault->name) != NULL
                                  : fault->kind <= FAULT_SYMBOL && found_all;
        PUSH(seen->arena, &faults, fault);
    }
    entry->faults = faults;
    LoadedFiles loaded = {0};
    EACH (file, &entry->loaded)
        if (load || !is_other_copy(seen, *file))
            PUSH(seen->arena, &loaded, *file);
    entry->loaded = loaded;
}

static void outrank(Arena *arena, const EntryPoint *observed, EntryPoint *predicted)
{
    const Request *seen = observed->request;
    Request *merged = derive_request(arena, predicted);
    bool has_opened = seen->observed->outcome == LOAD_OPENED;
    if (has_opened) {
        if (merged->need == NEED_UNSEEN && !merged->is_optional)
            merged->need = NEED_FEATURE;
        predicted->loaded.capacity = predicted->loaded.count;
        EACH (file, &observed->loaded) {
            bool is_new = (*file)->binary;
            EACH (known, &predicted->loaded)
                is_new &= (*known)->binary != (*file)->binary;
            if (is_new)
                PUSH(arena, &predicted->loaded, *file);
        }
    } else {
        predicted->faults = observed->faults;
        merged->feature = seen->need > merged->need ? seen->feature : merged->feature;
        merged->need = MAX(merged->need, seen->need);
        merged->is_optional = merged->may_fail_to_load = false;
    }
    merged->is_dependency &= !has_opened && seen->need < NEED_FEATURE;
    merged->is_needed_later &= !has_opened;
    merged->observed = seen->observed;
}

// The rules expect a package's entries to be adjacent.
static void insert_entry(Arena *arena, EntryPoints *entries, EntryPoint entry)
{
    size_t place = entries->count;
    for (size_t i = 0; i < entries->count; i++)
        place = entries->items[i].request->package == entry.request->package ? i + 1 : place;
    PUSH(arena, entries, entry);
    memmove(entries->items + place + 1, entries->items + place,
            (entries->count - 1 - place) * sizeof entry);
    entries->items[place] = entry;
}

EntryPoints reconcile_entries(const Observation *seen, const EntryPoints *entries)
{
    Arena *arena = seen->arena;
    EntryPoints merged = {0};
    Map judged = {0};
    EACH (entry, entries) {
        weigh_results(seen, entry);
        if (entry->request->observed)
            continue;
        PUSH(arena, &merged, *entry);
        EACH (file, &entry->loaded)
            if ((*file)->binary && entry->request->need != NEED_UNSEEN)
                map_add(arena, &judged, (*file)->binary->path);
    }
    EACH (entry, entries) {
        if (!entry->request->observed)
            continue;
        bool has_opened = entry->request->observed->outcome == LOAD_OPENED, is_predicted = false;
        if (!has_opened && !entry->faults.count)
            continue; // the program only probed for the file, or lacked only the driver
        EACH (predicted, &merged) {
            if (predicted->request->binary != entry->request->binary ||
                predicted->request->is_whole_package || !entry->roots.count)
                continue;
            outrank(arena, entry, predicted);
            is_predicted = true;
        }
        if (!is_predicted && !(has_opened && map_get(&judged, entry->request->binary->path)))
            insert_entry(arena, &merged, *entry);
    }
    return merged;
}
