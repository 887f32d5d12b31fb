// The state that the files of the outline reader share.
#pragma once

#include "python/statement.h"

typedef struct {
    Arena *arena, *scratch;
    const char *text;
    SplitSource source;
    Tokens *tokens; // of each line, once it has been asked for
    size_t token_count, bytes_before;
    Outline *outline;
    PythonSteps steps;    // of the module's body or the function that is being read
    StepWriter blank;     // what each body begins with
    bool *is_sure_to_run; // by line, for the inner functions that have been met
} Parser;

typedef struct {
    StepWriter writer;
    const char *class_name;
    int depth;        // within its module or function
    bool is_optional; // it is a handler or an `else` of `try`
} Block;

// A line that begins a compound statement, and the lines under it.
typedef struct {
    const Token *keyword;
    Tokens head, rest; // before and after its colon
    size_t line, end;
} Clause;

// outline.c

bool is_past_limit(const Parser *parser);
Tokens tokens_of(Parser *parser, size_t line);
const char *text_of(Parser *parser, const Token *token);
// The first line that is not under this one.
size_t end_of_body(const Parser *parser, size_t line);
void read_lines(Parser *parser, size_t line, size_t end, Block *block);

// compound.c

bool begins_compound(Tokens line);
Clause clause_at(Parser *parser, size_t line);
// Returns the line after the statement.
size_t read_compound(Parser *parser, size_t line, Block *block);
// Returns whether the body is sure to end by raising.
bool read_body(Parser *parser, const Clause *clause, Block *outer, Truth runs, unsigned catches);

// spellings.c

// Fills in the outline's `spelled` and `finder_strings`, if it computes names or defines an import
// hook.
void list_spellings(Parser *parser);

// syntax.c

// Writes a STEP_RAISE for the releases of Python that cannot compile the file.
void write_syntax_errors(Parser *parser);
