#include "loader/symbols.h"

#include "formats/demangle.h"
#include "loader/unknowns.h"
#include "tables/libraries.h"

const ElfExports *exports_of(const LoadedFile *file)
{
    return file->binary ? cached_file_of(file->binary)->exports : NULL;
}

static LoadFault *add_fault(const Binding *binding, LoadFault fault)
{
    LoadFault *kept = arena_copy(binding->loader->arena, &fault, sizeof fault);
    PUSH(binding->loader->arena, binding->faults, kept);
    return kept;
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
    EACH (version, &exports_of(file)->dynamic.version_needs) {
        const LoadedFile *provider = needed_as(file, version->file);
        if (version->weak || !provider || !exports_of(provider) ||
            elf_exports_version(exports_of(provider), version->name))
            continue;
        add_fault(binding, (LoadFault){FAULT_VERSION, binding->need, .name = version->file, file,
                                       provider, .detail = version->name});
        all_there = false;
    }
    return all_there;
}

static bool provides(const LoadedFile *file, const ElfImport *import)
{
    const ElfExports *exports = exports_of(file);
    return exports ? elf_exports_symbol(exports, import)
                   : file->via == VIA_DRIVER && driver_library_has(file->name, import->name);
}

// Which file gives a symbol does not matter here. Nearly always one that is needed directly can,
// and the whole scope may be thousands of files.
static bool in_needed_file(const LoadedFile *file, const ElfImport *import)
{
    EACH (edge, &file->edges)
        if (edge->file && !edge->at_run_time && provides(edge->file, import))
            return true;
    return false;
}

static bool in_scope(const LoadedFiles *scope, const ElfImport *import)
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
    const ElfExports *exports = exports_of(file);
    if (!file->binary || !exports || !map_add(arena, &index->indexed, file->binary->path))
        return;
    EACH (symbol, &exports->dynamic.symbols) {
        const char *name = elf_string(exports->dynamic.symbols.names, symbol->st_name);
        Provider provider = {cached_file_of(file->binary), map_get(&index->providers, name)};
        if (symbol->st_shndx != SHN_UNDEF)
            map_put(arena, &index->providers, name, arena_copy(arena, &provider, sizeof provider));
    }
}

// The global scope is shared by many loads, so each takes only what is new in it.
static void index_scopes(Binding *binding, Arena *scratch)
{
    size_t *indexed = &binding->process->indexed_globals;
    for (; *indexed < binding->global_scope->count; ++*indexed)
        index_file(binding->loader, binding->global_scope->items[*indexed]);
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
static bool in_either_scope(Binding *binding, Arena *scratch, const ElfImport *import)
{
    enum { MOST_SEARCHED_ONE_BY_ONE = 400 };
    if (binding->global_scope->count + binding->local_scope->count <= MOST_SEARCHED_ONE_BY_ONE)
        return in_scope(binding->global_scope, import) || in_scope(binding->local_scope, import);
    index_scopes(binding, scratch);
    const Provider *provider = map_get(&binding->loader->symbols->providers, import->name);
    for (; provider; provider = provider->next)
        if (is_member(binding, provider->file->binary.path) &&
            elf_exports_symbol(provider->file->exports, import))
            return true;
    return is_member(binding, "libcuda.so.1") && driver_library_has("libcuda.so.1", import->name);
}

// The loader is in the process even if its file was not found.
static bool is_undecided(const Binding *binding, const LoadedFile *file, const ElfImport *import)
{
    if (!import->version)
        return may_come_from_unknown(binding->loader, file, import->name);
    const LoadedFile *provider = needed_as(file, import->version->file);
    return provider ? provider->via == VIA_UNKNOWN : is_loader_name(import->version->file);
}

static bool is_from_unknown_python(const Binding *binding, const char *name)
{
    return !binding->knows_program && (str_starts(name, "Py") || str_starts(name, "_Py"));
}

// The library that should have had the symbol, if its version or its name tells.
static const LoadedFile *blame(const LoadedFile *file, const ElfImport *import)
{
    if (import->version)
        return needed_as(file, import->version->file);
    const LibraryInfo *maker = library_of_function(import->name);
    EACH (edge, &file->edges)
        if (maker && edge->file && edge->file->binary && library_name(edge->name).info == maker)
            return edge->file;
    return NULL;
}

static bool binds_at_once(const LoadedFile *file)
{
    const ElfDynamic *dynamic = &exports_of(file)->dynamic;
    return elf_dynamic_tag(dynamic, DT_FLAGS) & DF_BIND_NOW ||
           elf_dynamic_tag(dynamic, DT_FLAGS_1) & DF_1_NOW;
}

// One fault for each culprit, however many symbols it lacks.
static void report_symbol(const Binding *binding, const LoadedFile *file, const ElfImport *import,
                          size_t first_fault)
{
    const LoadedFile *culprit = blame(file, import);
    LoadFault *fault = NULL;
    for (size_t i = first_fault; i < binding->faults->count; i++)
        if (binding->faults->items[i]->culprit == culprit)
            fault = binding->faults->items[i];
    Arena *arena = binding->loader->arena;
    Need need = binding->is_lazy && !binds_at_once(file) ? NEED_OPTIONAL : binding->need;
    if (!fault)
        fault = add_fault(binding,
                          (LoadFault){FAULT_SYMBOL, need, .name = culprit ? culprit->name : NULL,
                                      file, culprit, .detail = demangle(arena, import->name)});
    PUSH(arena, &fault->symbols, import->name);
}

typedef VEC(const Elf64_Sym *) Symbols;

// The imports that no file which it needs directly gives. Most files are loaded many times, beside
// the same ones.
static const Symbols *imports_left(const Loader *loader, Arena *scratch, const LoadedFile *file)
{
    Arena *arena = loader->files->arena;
    Strings parts = {0};
    PUSH(scratch, &parts, str_address(scratch, exports_of(file)));
    EACH (edge, &file->edges)
        if (edge->file && !edge->at_run_time)
            PUSH(scratch, &parts,
                 exports_of(edge->file) ? str_address(scratch, exports_of(edge->file))
                                        : edge->file->name);
    const char *key = str_join(scratch, &parts, "\n");
    Symbols *left = map_get(&loader->symbols->imports_left, key);
    if (left)
        return left;
    left = NEW(arena, Symbols);
    map_put(arena, &loader->symbols->imports_left, str_copy(arena, key), left);
    const ElfDynamic *dynamic = &exports_of(file)->dynamic;
    EACH (symbol, &dynamic->symbols) {
        if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) != STB_GLOBAL)
            continue;
        ElfImport import = elf_import_of(dynamic, symbol);
        const LoadedFile *named = import.version ? needed_as(file, import.version->file) : NULL;
        if (!(named && named->via == VIA_UNKNOWN) && !in_needed_file(file, &import))
            PUSH(arena, left, symbol);
    }
    return left;
}

static void bind_file(Binding *binding, Arena *scratch, const LoadedFile *file)
{
    const Symbols *symbols = imports_left(binding->loader, scratch, file);
    size_t first_fault = binding->faults->count;
    EACH (symbol, symbols) {
        ElfImport import = elf_import_of(&exports_of(file)->dynamic, *symbol);
        if (is_from_unknown_python(binding, import.name) ||
            in_either_scope(binding, scratch, &import) || is_undecided(binding, file, &import))
            continue;
        // This is costly, so it is asked last.
        if (file_cache_is_relocated(binding->loader->files, cached_file_of(file->binary), *symbol))
            report_symbol(binding, file, &import, first_fault);
    }
}

void bind_symbols(Binding *binding)
{
    SCRATCH(scratch, binding->loader->arena);
    bool has_versions = true;
    EACH (file, &binding->fresh)
        has_versions &= check_versions(binding, *file);
    // The loader stops at a missing version, and starts with the files that were loaded last.
    for (size_t i = binding->fresh.count; has_versions && i > 0; i--)
        bind_file(binding, scratch, binding->fresh.items[i - 1]);
}
