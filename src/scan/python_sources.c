// Reads the outlines of modules, and each function's only when something asks for it.
#include "scan/python_modules.h"

#include "facts/read.h"
#include "io/files.h"
#include "io/workers.h"
#include "python/outline.h"
#include "python/packed.h"
#include "python/words.h"

// One module, while one thread reads it.
typedef struct {
    Arena *arena, *scratch;
    const Host *host;
    PythonModule *module;
    const ModuleFinder *earlier; // may be NULL
    bool was_opened, is_open;
    Source file;
    const char *text; // NULL until the whole file has been read
} SourceReader;

static const char *outer_path_of(const SourceReader *reader)
{
    const PythonModule *module = reader->module;
    return module->is_plain ? module->path
                            : host_outer_path(reader->scratch, reader->host, module->path);
}

static bool open_source(SourceReader *reader)
{
    Arena *scratch = reader->scratch;
    const char *outer = reader->was_opened ? NULL : outer_path_of(reader);
    reader->was_opened = true;
    if (!outer || str_ends(outer, ".pyc"))
        return reader->is_open;
    const Error *error = reader->module->is_plain && !reader->host->tree
                             ? source_open_listed(scratch, scratch, outer, &reader->file)
                             : outer_open(scratch, scratch, reader->host, outer, &reader->file);
    reader->is_open = !error && reader->file.size <= PYTHON_MAX_BYTES;
    return reader->is_open;
}

// NULL if it cannot be read.
static const char *whole_text(SourceReader *reader)
{
    if (!reader->text && open_source(reader)) {
        char *text = arena_buffer(reader->scratch, reader->file.size + WORD_PADDING);
        memset(text + reader->file.size, 0, WORD_PADDING);
        reader->text = source_read(reader->file, 0, reader->file.size, text) ? text : NULL;
    }
    return reader->text;
}

// NULL if the file has shrunk or gone since its body was read.
static const char *text_of(SourceReader *reader, const FunctionText *text)
{
    if (!open_source(reader) || !source_holds(reader->file, text->offset, text->length))
        return NULL;
    return reader->text ? reader->text + text->offset
                        : source_load(reader->scratch, reader->file, text->offset, text->length);
}

static void read_function(SourceReader *reader, PythonFunction *function)
{
    Outline *outline = reader->module->outline;
    if (!function->is_pending)
        return;
    if (function->packed) {
        unpack_function(reader->arena, outline, function);
        return;
    }
    while (function->scope == FUNCTION_INNER)
        function--;
    outline_function(reader->arena, outline, function, text_of(reader, &function->text));
}

// Reads the functions that the module's body calls: the planner is likely to ask for them, and
// their text is at hand.
static void read_called_functions(SourceReader *reader)
{
    Outline *outline = reader->module->outline;
    Map called = {0};
    EACH (step, &outline->steps)
        if (step->kind == STEP_CALL && step->reach == ANSWER_YES && outline->functions.count)
            map_add(reader->scratch, &called, step->name);
    EACH (function, &outline->functions)
        if (function->scope == FUNCTION_PLAIN && map_get(&called, function->name))
            read_function(reader, function);
}

// NULL for a file on disk. A fork of a world shares the members that it has not replaced.
static const Member *member_at(const Host *host, const char *path)
{
    return host->tree ? tree_find(host->tree, path) : NULL;
}

// Takes over what was read of the same file in the earlier world. That outline is left as it is, so
// its functions, which are filled in on demand, are copied.
static bool reuse_outline(SourceReader *reader)
{
    PythonModule *module = reader->module;
    const PythonModule *known =
        reader->earlier ? map_get(&reader->earlier->by_path, module->path) : NULL;
    if (!known || !known->outline || known->outline->is_incomplete || !known->is_plain ||
        !module->is_plain ||
        member_at(reader->earlier->environment->host, module->path) !=
            member_at(reader->host, module->path))
        return false;
    *module->outline = *known->outline;
    KEEP_IN(reader->arena, &module->outline->functions);
    module->is_indexed = known->is_indexed;
    module->words = known->words;
    return true;
}

static void read_body(SourceReader *reader)
{
    PythonModule *module = reader->module;
    if (module->outline)
        return;
    Outline *outline = module->outline = NEW(reader->arena, Outline);
    if (module->kind != MODULE_SOURCE || reuse_outline(reader))
        return;
    const char *outer = outer_path_of(reader);
    const SavedFile *saved = outer ? outer_saved(reader->scratch, reader->host, outer) : NULL;
    if (saved) {
        *outline = unpack_outline(reader->arena, saved_outline(reader->arena, saved));
        module->is_unsaved = !saved->python && !saved->packed_python && !str_ends(outer, ".pyc");
    } else if (whole_text(reader)) {
        *outline = outline_python(reader->arena, reader->text, reader->file.size);
        read_called_functions(reader);
    } else {
        outline->is_incomplete = true;
    }
}

const Outline *read_outline(Arena *arena, const Host *host, const char *path)
{
    SCRATCH(scratch, arena);
    PythonModule module = {MODULE_SOURCE, path};
    SourceReader reader = {arena, scratch, host, &module};
    read_body(&reader);
    EACH (function, &module.outline->functions)
        read_function(&reader, function);
    return module.outline;
}

const Outline *module_outline(ModuleFinder *finder, PythonModule *module)
{
    if (module->outline)
        return module->outline;
    const Environment *environment = finder->environment;
    SCRATCH(scratch, environment->arena);
    read_body(&(SourceReader){environment->arena, scratch, environment->host, module,
                              environment->earlier_modules});
    return module->outline;
}

const PythonFunction *module_function(ModuleFinder *finder, PythonModule *module,
                                      const PythonFunction *function)
{
    if (!function->is_pending)
        return function;
    const Environment *environment = finder->environment;
    SCRATCH(scratch, environment->arena);
    PythonFunction *functions = module->outline->functions.items;
    read_function(&(SourceReader){environment->arena, scratch, environment->host, module},
                  &functions[function - functions]);
    return function;
}

static WordIndex index_text(SourceReader *reader, WordIndexer *indexer, Text *text)
{
    static const char padding[WORD_PADDING];
    size_t length = text->length;
    text_add_bytes(text, padding, sizeof padding);
    text->length = 0;
    return index_words(reader->arena, indexer, text->chars, length);
}

static void add_spelling(Text *text, const char *name)
{
    if (name)
        text_add_bytes(text, name, strlen(name) + 1);
}

static void spell_steps(Text *text, const PythonSteps *steps)
{
    EACH (step, steps) {
        add_spelling(text, step->kind == STEP_IMPORT   ? "import"
                           : step->kind == STEP_GLOBAL ? "global"
                                                       : NULL);
        add_spelling(text, step->name);
        add_spelling(text, step->member);
        EACH (word, &step->words)
            add_spelling(text, *word);
    }
}

// An inner function that is read from source shares the index of the function around it.
static void index_module(SourceReader *reader)
{
    PythonModule *module = reader->module;
    WordIndexer *indexer = word_indexer_create(reader->scratch);
    Text spelled = {.arena = reader->scratch};
    spell_steps(&spelled, &module->outline->steps);
    module->words = index_text(reader, indexer, &spelled);
    const FunctionText *outer = NULL;
    EACH (function, &module->outline->functions) {
        FunctionText *text = &function->text;
        if (outer && function->scope == FUNCTION_INNER) {
            text->words = outer->words;
        } else if (text->length && whole_text(reader) && text_of(reader, text)) {
            text->words =
                index_words(reader->arena, indexer, reader->text + text->offset, text->length);
            outer = text;
        } else {
            if (!function->packed)
                read_function(reader, function);
            add_spelling(&spelled, function->packed);
            spell_steps(&spelled, &function->steps);
            text->words = index_text(reader, indexer, &spelled);
        }
    }
    module->is_indexed = true;
}

static void read_functions_with(SourceReader *reader, const WordSet *words)
{
    PythonModule *module = reader->module;
    module->has_match = module->is_match = may_hold_word(module->words, words);
    EACH (function, &module->outline->functions) {
        function->is_match = may_hold_word(function->text.words, words);
        module->has_match |= function->is_match;
        if (function->is_match)
            read_function(reader, function);
    }
}

typedef struct {
    const Environment *environment;
    const PythonModules *modules; // no two are the same
    const WordSet *words;         // may be NULL
} Reading;

static void read_job(Arena *arena, void *context, size_t index)
{
    const Reading *reading = context;
    SCRATCH(scratch, arena);
    SourceReader reader = {arena, scratch, reading->environment->host,
                           reading->modules->items[index], reading->environment->earlier_modules};
    read_body(&reader);
    // Most modules are searched in the end, so one whose text is at hand is indexed at once.
    if (!reader.module->is_indexed && (reading->words || reader.text))
        index_module(&reader);
    if (reading->words)
        read_functions_with(&reader, reading->words);
}

static void run_reading(Arena *arena, Reading reading)
{
    if (reading.modules->count == 1) // a job would keep an arena of its own
        read_job(arena, &reading, 0);
    else if (reading.modules->count)
        run_jobs(arena, NULL, read_job, &reading, reading.modules->count);
}

void read_outlines(ModuleFinder *finder, const PythonModules *modules)
{
    run_reading(finder->environment->arena, (Reading){finder->environment, modules});
}

Bodies functions_that_mention(Arena *arena, ModuleFinder *finder, const PythonModules *modules,
                              const Strings *words)
{
    WordSet set = {0};
    EACH (word, words)
        word_set_add(arena, &set, *word);
    run_reading(finder->environment->arena, (Reading){finder->environment, modules, &set});
    Bodies bodies = {0};
    EACH (module, modules) {
        if (!(*module)->has_match)
            continue;
        const Outline *outline = (*module)->outline;
        if ((*module)->is_match)
            PUSH(arena, &bodies, {*module, NULL, &outline->steps});
        EACH (function, &outline->functions)
            if (function->is_match)
                PUSH(arena, &bodies, {*module, function, &function->steps});
    }
    return bodies;
}
