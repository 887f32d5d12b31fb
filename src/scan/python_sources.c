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
    bool is_loaded;
    const char *text; // NULL if it cannot be read
    size_t size;
} SourceReader;

static bool open_source(const SourceReader *reader, Source *file)
{
    const char *outer = host_outer_path(reader->scratch, reader->host, reader->module->path);
    return outer && !str_ends(outer, ".pyc") &&
           !outer_open(reader->scratch, reader->scratch, reader->host, outer, file) &&
           file->size <= PYTHON_MAX_BYTES;
}

static const char *whole_text(SourceReader *reader)
{
    Source file;
    if (!reader->is_loaded && open_source(reader, &file)) {
        reader->text = source_load(reader->scratch, file, 0, file.size);
        reader->size = file.size;
    }
    reader->is_loaded = true;
    return reader->text;
}

// False if the file has shrunk since its body was read.
static bool holds_function(SourceReader *reader, const FunctionText *text)
{
    return whole_text(reader) && (size_t)text->offset + text->length <= reader->size;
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
    const FunctionText *text = &function->text;
    outline_function(reader->arena, outline, function,
                     holds_function(reader, text) ? reader->text + text->offset : NULL);
}

// The planner is likely to ask for these, and their text is at hand.
static void read_called_functions(SourceReader *reader)
{
    Outline *outline = reader->module->outline;
    Map called = {0};
    EACH (step, &outline->steps)
        if (step->kind == STEP_CALL && step->reach == REACH_ALWAYS && outline->functions.count)
            map_add(reader->scratch, &called, step->name);
    EACH (function, &outline->functions)
        if (function->scope == FUNCTION_PLAIN && map_get(&called, function->name))
            read_function(reader, function);
}

static void read_body(SourceReader *reader)
{
    PythonModule *module = reader->module;
    if (module->outline)
        return;
    Outline *outline = module->outline = NEW(reader->arena, Outline);
    if (module->kind != MODULE_SOURCE)
        return;
    const char *outer = host_outer_path(reader->scratch, reader->host, module->path);
    const SavedFile *saved = outer ? outer_saved(reader->scratch, reader->host, outer) : NULL;
    if (saved) {
        *outline = unpack_outline(reader->arena, saved_outline(reader->arena, saved));
        module->is_unsaved = !saved->python && !saved->packed_python && !str_ends(outer, ".pyc");
    } else if (whole_text(reader)) {
        *outline = outline_python(reader->arena, reader->text, reader->size);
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
    read_body(&(SourceReader){environment->arena, scratch, environment->host, module});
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

static void index_function(SourceReader *reader, PythonFunction *function)
{
    FunctionText *text = &function->text;
    if (function->packed) {
        *text = (FunctionText){.length = (uint32_t)strlen(function->packed)};
        index_words(reader->arena, reader->scratch, text, function->packed);
    } else if (holds_function(reader, text)) {
        index_words(reader->arena, reader->scratch, text, reader->text);
    } else {
        read_function(reader, function);
    }
}

static void read_functions_with(SourceReader *reader, const WordSet *words)
{
    PythonModule *module = reader->module;
    EACH (function, &module->outline->functions) {
        if (!function->is_pending || (function->scope == FUNCTION_INNER && !function->packed))
            continue;
        if (!module->is_indexed)
            index_function(reader, function);
        if (may_hold_word(&function->text, words))
            read_function(reader, function);
    }
    module->is_indexed = true;
}

typedef struct {
    const Host *host;
    const PythonModules *modules; // no two are the same
    const WordSet *words;         // may be NULL
} Reading;

static void read_job(Arena *arena, void *context, size_t index)
{
    const Reading *reading = context;
    SCRATCH(scratch, arena);
    SourceReader reader = {arena, scratch, reading->host, reading->modules->items[index]};
    read_body(&reader);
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
    run_reading(finder->environment->arena, (Reading){finder->environment->host, modules});
}

Bodies functions_that_mention(Arena *arena, ModuleFinder *finder, const PythonModules *modules,
                              const Strings *words)
{
    WordSet set = {0};
    EACH (word, words)
        word_set_add(&set, *word);
    run_reading(finder->environment->arena, (Reading){finder->environment->host, modules, &set});
    Bodies bodies = {0};
    EACH (module, modules) {
        const Outline *outline = (*module)->outline;
        PUSH(arena, &bodies, {*module, NULL, &outline->steps});
        EACH (function, &outline->functions)
            if (function->steps.count)
                PUSH(arena, &bodies, {*module, function, &function->steps});
    }
    return bodies;
}
