// Reads the record. Any process of the command may have written anything in it.
#include <signal.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/path.h"
#include "base/span.h"
#include "tables/libraries.h"
#include "trace/events.h"
#include "trace/trace.h"

enum { MAX_EXCEPTIONS = 64, MAX_STACK = 16, MAX_PATH = 4096, MAX_VARIABLES = 16 };

typedef struct {
    EventKind kind;
    const char *writer, *first, *second;
} Event;

// What one process id is doing.
typedef struct {
    RecordedProcess *process;
    RecordedLoad *load; // its latest load
    bool is_mapping;    // a request now is for a library that this load needs
    bool is_crashing;
} Writer;

typedef struct {
    Arena *arena;
    Record record;
    Map writers, modules, named_modules;
    Text python_output;
} Reader;

// Moves `rest` past the next event. A write that a full disk cut short spoils only what is near it.
static bool next_event(Span *rest, Event *event)
{
    const char *end = rest->chars + rest->length;
    for (const char *at = rest->chars; (at = memchr(at, '\n', (size_t)(end - at))); at++) {
        const char *fields[4] = {at + 1};
        if (end - at < 3 || at[1] < 'A' || at[1] > 'Z')
            continue;
        const char *digits = at + 2;
        while (digits < end && *digits >= '0' && *digits <= '9')
            digits++;
        if (digits == at + 2 || digits == end || *digits)
            continue;
        for (size_t i = 1; i < COUNT(fields); i++) {
            const char *nul = memchr(fields[i - 1], '\0', (size_t)(end - fields[i - 1]));
            if (!nul)
                return false;
            fields[i] = nul + 1;
        }
        *event = (Event){(EventKind)at[1], at + 2, fields[1], fields[2]};
        *rest = (Span){fields[3], (size_t)(end - fields[3])};
        return true;
    }
    return false;
}

static void begin_process(Reader *reader, Writer *writer, const char *program)
{
    *writer = (Writer){NEW(reader->arena, RecordedProcess)};
    writer->process->program = program;
    PUSH(reader->arena, &reader->record.processes, writer->process);
}

static void take_request(Reader *reader, Writer *writer, const Event *event)
{
    bool is_start = event->kind == EVENT_LINK;
    if (!writer->is_mapping) {
        writer->load = NEW(reader->arena, RecordedLoad);
        writer->load->is_start = writer->is_mapping = is_start;
        writer->load->outcome = is_start ? LOAD_INCOMPLETE : LOAD_NOT_FOUND;
        PUSH(reader->arena, &writer->process->loads, writer->load);
    }
    PUSH(reader->arena, &writer->load->files, {event->first, event->second});
}

static void take_open(Writer *writer, const char *path)
{
    RecordedLoad *load = writer->load;
    if (!load || (!writer->is_mapping && load->outcome != LOAD_NOT_FOUND))
        return;
    load->files.items[load->files.count - 1].path = path;
    load->outcome = LOAD_INCOMPLETE;
    writer->is_mapping = true;
}

static void take_close(Writer *writer, const char *path)
{
    RecordedLoad *load = writer->load;
    if (load && !load->is_start && load->outcome == LOAD_OPENED &&
        str_equal(load->files.items[0].path, path))
        load->outcome = LOAD_UNDONE;
    writer->is_mapping = false;
}

// The library whose failed load caused the crash, or NULL. cuDNN aborts if one of its parts is
// absent, and mapping a truncated file is a bus error.
static const char *failed_library(const RecordedLoad *load, int number)
{
    if (!load || load->outcome == LOAD_OPENED || load->outcome == LOAD_UNDONE)
        return NULL;
    const char *name = path_name(load->files.items[load->files.count - 1].name);
    bool is_vendors = library_name(name).info && !is_driver_library(name);
    return number == SIGBUS || (number == SIGABRT && is_vendors) ? name : NULL;
}

static void take_frame(Reader *reader, Writer *writer, const Event *event)
{
    Crash *crash = &reader->record.crash;
    if (!writer->is_crashing)
        *crash = (Crash){(int)(strtoul(event->second, NULL, 10) % 128)};
    writer->is_crashing = true;
    crash->failed_library = failed_library(writer->load, crash->signal);
    if (crash->stack.count < MAX_STACK)
        PUSH(reader->arena, &crash->stack, *event->first ? event->first : writer->process->program);
}

static void take_modules(Arena *arena, const char *names, Map *known, Strings *modules)
{
    if (map_get(known, names))
        return; // forked workers repeat the same list
    Strings list = str_split(arena, names, " ");
    EACH (name, &list)
        if (map_add(arena, known, *name))
            PUSH(arena, modules, *name);
    map_add(arena, known, names);
}

static Fate fate_named(const char *name)
{
    return str_equal(name, "fatal")    ? FATE_FATAL
           : str_equal(name, "worker") ? FATE_WORKER
           : str_equal(name, "logged") ? FATE_LOGGED
                                       : FATE_WARNING;
}

static void take_event(Reader *reader, Writer *writer, const Event *event)
{
    RecordedProcess *process = writer->process;
    switch (event->kind) {
    case EVENT_VARIABLE:
        if (strchr(event->first, '=') && process->variables.count < MAX_VARIABLES)
            PUSH(reader->arena, &process->variables, event->first);
        break;
    case EVENT_LINK:
    case EVENT_REQUEST:
        take_request(reader, writer, event);
        break;
    case EVENT_OPEN:
        take_open(writer, event->first);
        break;
    case EVENT_MAPPED:
        if (writer->is_mapping)
            writer->load->outcome = LOAD_OPENED;
        writer->is_mapping = false;
        break;
    case EVENT_CLOSE:
        take_close(writer, event->first);
        break;
    case EVENT_FRAME:
        take_frame(reader, writer, event);
        break;
    case EVENT_RESTART:
        process->loads.count = 0;
        process->is_unaudited = *event->first;
        *writer = (Writer){process};
        break;
    case EVENT_PYTHON:
        process->python_prefix = event->first;
        process->site_folder = event->second;
        break;
    case EVENT_MODULES:
        take_modules(reader->arena, event->first, &reader->modules, &reader->record.modules);
        take_modules(reader->arena, event->second, &reader->named_modules,
                     &reader->record.named_modules);
        break;
    case EVENT_EXCEPTION:
        PUSH(reader->arena, &reader->record.exceptions,
             {event->first, fate_named(event->second), process});
        break;
    case EVENT_OUTPUT:
        text_add(&reader->python_output, "%s\n", event->first);
        break;
    default:
        break;
    }
}

static bool has_long_path(const Event *event)
{
    bool holds_text = event->kind == EVENT_VARIABLE || event->kind == EVENT_MODULES ||
                      event->kind == EVENT_EXCEPTION || event->kind == EVENT_OUTPUT;
    return !holds_text && (strlen(event->first) > MAX_PATH || strlen(event->second) > MAX_PATH);
}

static Writer *writer_of(Reader *reader, const Event *event)
{
    Writer *writer = map_get(&reader->writers, event->writer);
    const Writer *parent =
        event->kind == EVENT_FORK ? map_get(&reader->writers, event->first) : NULL;
    if (!writer)
        map_put(reader->arena, &reader->writers, event->writer,
                writer = NEW(reader->arena, Writer));
    if (parent)
        *writer = (Writer){parent->process};
    if (event->kind == EVENT_PROGRAM || !writer->process)
        begin_process(reader, writer, event->kind == EVENT_PROGRAM ? event->first : "");
    return writer;
}

Record record_read(Arena *arena, const char *bytes, size_t size)
{
    Reader reader = {arena, .python_output.arena = arena};
    Span rest = {bytes, size};
    for (Event event; size && next_event(&rest, &event);)
        if (!has_long_path(&event))
            take_event(&reader, writer_of(&reader, &event), &event);
    Record *record = &reader.record;
    if (record->exceptions.count > MAX_EXCEPTIONS) {
        record->exceptions.items += record->exceptions.count - MAX_EXCEPTIONS;
        record->exceptions.count = record->exceptions.capacity = MAX_EXCEPTIONS;
    }
    size_t length = reader.python_output.length;
    record->python_output =
        text_string(&reader.python_output) + length - MIN(length, MAX_OUTPUT_TAIL);
    return *record;
}
