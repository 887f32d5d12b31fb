// Binds the symbols of newly loaded files, all at once, as Python's imports do.
#include "base/text.h"
#include "loader/process.h"
#include "loader/search.h"
#include "tables/libraries.h"

typedef struct {
    Process *process;
    const Loader *loader;
    const LoadedFiles *local_scope;
    Need need;
    bool is_lazy;
    Map members; // the paths in the local scope; filled only if the scopes are large
} Binding;

const Symbols *symbols_of(const LoadedFile *file)
{
    return file->binary ? cached_file_of(file->binary)->symbols : NULL;
}

static const LoadedFile *needed_as(const LoadedFile *file, const char *name)
{
    EACH (edge, &file->edges)
        if (str_equal(edge->name, name))
            return edge->file;
    return NULL;
}

static bool check_versions(const Binding *binding, const LoadedFile *file)
{
    bool all_there = true;
    EACH (version, &symbols_of(file)->version_needs) {
        const LoadedFile *provider = needed_as(file, version->file);
        if (version->weak || !provider || !symbols_of(provider) ||
            symbols_have_version(symbols_of(provider), version->name))
            continue;
        process_fault(binding->process,
                      (LoadFault){FAULT_VERSION, binding->need, .name = version->file, file,
                                  provider, .detail = version->name});
        all_there = false;
    }
    return all_there;
}

static bool provides(const LoadedFile *file, const Import *import)
{
    const Symbols *symbols = symbols_of(file);
    return symbols ? symbols->exports(symbols, import)
                   : file->via == VIA_DRIVER && driver_library_has(file->name, import->name);
}

// A direct dependency provides nearly every symbol, so those are tried before the whole scope,
// which may be thousands of files. It does not matter which file would win.
static bool in_needed_file(const LoadedFile *file, const Import *import)
{
    EACH (edge, &file->edges)
        if (edge->file && !edge->at_run_time && provides(edge->file, import))
            return true;
    return false;
}

static bool in_scope(const LoadedFiles *scope, const Import *import)
{
    EACH (file, scope)
        if (provides(*file, import))
            return true;
    return false;
}

typedef struct Provider {
    const CachedFile *file;
    const struct Provider *next;
} Provider;

static void index_file(const Loader *loader, const LoadedFile *file)
{
    Arena *arena = loader->files->arena;
    SymbolIndex *index = loader->symbols;
    const Symbols *symbols = symbols_of(file);
    if (!symbols || !file->binary || !map_add(arena, &index->indexed, file->binary->path))
        return;
    Strings names = symbols->export_names(arena, symbols);
    EACH (name, &names) {
        Provider provider = {cached_file_of(file->binary), map_get(&index->providers, *name)};
        map_put(arena, &index->providers, *name, arena_copy(arena, &provider, sizeof provider));
    }
}

// Many loads share the global scope, so each indexes only the files that are new in it.
static void index_scopes(Binding *binding, Arena *scratch)
{
    size_t *indexed = &binding->process->indexed_globals;
    for (; *indexed < binding->process->global_scope.count; ++*indexed)
        index_file(binding->loader, binding->process->global_scope.items[*indexed]);
    if (binding->members.count)
        return;
    EACH (file, binding->local_scope) {
        map_add(scratch, &binding->members,
                (*file)->binary ? (*file)->binary->path : (*file)->name);
        index_file(binding->loader, *file);
    }
}

static bool is_member(const Binding *binding, const char *name)
{
    return map_get(&binding->members, name) || process_has_global(binding->process, name);
}

// Indexing every export costs more than searching any real process, which has at most hundreds.
static bool in_either_scope(Binding *binding, Arena *scratch, const Import *import)
{
    enum { MOST_SEARCHED_ONE_BY_ONE = 400 };
    if (binding->process->global_scope.count + binding->local_scope->count <=
        MOST_SEARCHED_ONE_BY_ONE)
        return in_scope(&binding->process->global_scope, import) ||
               in_scope(binding->local_scope, import);
    index_scopes(binding, scratch);
    const Provider *provider = map_get(&binding->loader->symbols->providers, import->name);
    for (; provider; provider = provider->next)
        if (is_member(binding, provider->file->binary.path) &&
            provider->file->symbols->exports(provider->file->symbols, import))
            return true;
    return is_member(binding, "libcuda.so.1") && driver_library_has("libcuda.so.1", import->name);
}

// Whether an unknown library may provide the symbol. ld.so is in every process, even if its file
// was not found.
static bool is_undecided(const Binding *binding, const LoadedFile *file, const Import *import)
{
    if (!import->version)
        return may_come_from_unknown(binding->loader, file, import->name);
    const LoadedFile *provider = needed_as(file, import->version->file);
    return provider ? provider->via == VIA_UNKNOWN : is_loader_name(import->version->file);
}

static bool is_from_unknown_python(const Binding *binding, const char *name)
{
    return !binding->process->program && (str_starts(name, "Py") || str_starts(name, "_Py"));
}

// The library that should have had the symbol, if its version or its name tells.
static const LoadedFile *blame(const LoadedFile *file, const Import *import)
{
    if (import->version)
        return needed_as(file, import->version->file);
    const LibraryInfo *maker = library_of_function(import->name);
    EACH (edge, &file->edges)
        if (maker && edge->file && edge->file->binary && library_name(edge->name).info == maker)
            return edge->file;
    return NULL;
}

// One fault for each culprit, however many symbols it lacks.
static void report_symbol(const Binding *binding, const LoadedFile *file, const Import *import,
                          size_t first_fault)
{
    const LoadedFile *culprit = blame(file, import);
    LoadFault *fault = NULL;
    for (size_t i = first_fault; i < binding->process->faults.count; i++)
        if (binding->process->faults.items[i]->culprit == culprit)
            fault = binding->process->faults.items[i];
    Arena *arena = binding->loader->arena;
    Need need = binding->is_lazy && !links_bind_at_once(&cached_file_of(file->binary)->links)
                    ? NEED_OPTIONAL
                    : binding->need;
    if (!fault)
        fault =
            process_fault(binding->process,
                          (LoadFault){FAULT_SYMBOL, need, .name = culprit ? culprit->name : NULL,
                                      file, culprit, .detail = demangle(arena, import->name)});
    PUSH(arena, &fault->symbols, import->name);
}

typedef VEC(const Import *) Imports;

// The imports that the file's direct dependencies do not provide. Cached, as most files are loaded
// many times with the same dependencies.
static const Imports *imports_left(const Loader *loader, Arena *scratch, const LoadedFile *file)
{
    Arena *arena = loader->files->arena;
    Strings parts = {0};
    PUSH(scratch, &parts, str_address(scratch, symbols_of(file)));
    EACH (edge, &file->edges)
        if (edge->file && !edge->at_run_time)
            PUSH(scratch, &parts,
                 symbols_of(edge->file) ? str_address(scratch, symbols_of(edge->file))
                                        : edge->file->name);
    const char *key = str_join(scratch, &parts, "\n");
    Imports *left = map_get(&loader->symbols->imports_left, key);
    if (left)
        return left;
    left = NEW(arena, Imports);
    map_put(arena, &loader->symbols->imports_left, str_copy(arena, key), left);
    EACH (import, &symbols_of(file)->imports) {
        const LoadedFile *named = import->version ? needed_as(file, import->version->file) : NULL;
        if (!import->is_weak && !(named && named->via == VIA_UNKNOWN) &&
            !in_needed_file(file, import))
            PUSH(arena, left, import);
    }
    return left;
}

static bool is_rare_export(const Binding *binding, const Import *import)
{
    const LoadedFiles *scopes[] = {binding->local_scope, &binding->process->global_scope};
    EACH_ROW (scope, scopes) {
        EACH (file, *scope) {
            const Symbols *symbols = symbols_of(*file);
            if (symbols && symbols->exports_rarely && symbols->exports_rarely(symbols, import))
                return true;
        }
    }
    return false;
}

static void bind_file(Binding *binding, Arena *scratch, const LoadedFile *file)
{
    const Imports *imports = imports_left(binding->loader, scratch, file);
    size_t first_fault = binding->process->faults.count;
    EACH (item, imports) {
        const Import *import = *item;
        if (is_from_unknown_python(binding, import->name) ||
            in_either_scope(binding, scratch, import) || is_undecided(binding, file, import))
            continue;
        // These two checks read more of the files, so they come last.
        if (file_cache_is_looked_up(binding->loader->files, cached_file_of(file->binary), import) &&
            (symbols_of(file)->imports_nothing_rare || !is_rare_export(binding, import)))
            report_symbol(binding, file, import, first_fault);
    }
}

void bind_symbols(Process *process, const LoadedFiles *fresh, const LoadedFiles *local_scope,
                  Need need, bool is_lazy)
{
    SCRATCH(scratch, process->loader->arena);
    Binding binding = {process, process->loader, local_scope, need, is_lazy};
    bool has_versions = true;
    EACH (file, fresh)
        has_versions &= check_versions(&binding, *file);
    // The loader stops at a missing version, and starts with the files that were loaded last.
    for (size_t i = fresh->count; has_versions && i > 0; i--)
        bind_file(&binding, scratch, fresh->items[i - 1]);
}
