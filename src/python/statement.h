// Turns simple statements, and the heads of compound ones, into the steps of an outline.
#pragma once

#include "base/map.h"
#include "python/expression.h"
#include "python/guards.h"

// What the statements of a module's body have shown so far.
typedef struct {
    Map imported;            // the names that imports bind
    Map used;                // the dotted names that have a STEP_USE
    bool defers_annotations; // `from __future__ import annotations`
} ModuleScope;

// Writes the statements of one block.
typedef struct {
    Arena *arena, *scratch;
    PythonSteps *steps;    // the list is in `scratch`, and what its steps point to in `arena`
    size_t most_bytes;     // of the arena; past that, the rest is left out
    ModuleScope *module;   // NULL in a function
    Truth runs;            // of the next statement
    PythonStep place;      // the line and guards of the next statement
    bool is_interruptible; // an error ends the block in silence, so only its start is sure
    bool raises;           // the block is sure to end by raising
    bool ends_by_raising;  // its last statement raises, if that is reached
    bool may_leave;        // it holds a return, break or continue that may run
    bool may_return;       // it holds a return, which also leaves an enclosing loop
} StepWriter;

bool writer_is_full(const StepWriter *writer);
void write_step(StepWriter *writer, StepKind kind, const char *name, Strings words);
// If the installed packages may decide the condition, writes a STEP_TEST, puts the later steps
// under it and returns true. `reached` is for the earlier clauses of the same `if`.
bool write_test(StepWriter *writer, Truth reached, Tokens condition, bool holds);
// A STEP_RAISE that runs only in these cases.
void write_failure(StepWriter *writer, const char *exception, ImportCases cases);
// A line of statements, with semicolons between.
void write_statements(StepWriter *writer, Tokens line);
// The calls, the attributes and the `:=` of an expression that is evaluated.
void write_expression(StepWriter *writer, Tokens expression);
// `head` is what follows `for`.
void write_loop_variables(StepWriter *writer, Tokens head);
// Binds each name that follows `as`; with `binds_all`, every name, for the pattern of a `case`.
void write_captures(StepWriter *writer, Tokens head, bool binds_all);
// The attributes that are read as a function is defined. `head` is what follows `def`.
void write_signature_uses(StepWriter *writer, Tokens head);
void write_uses(StepWriter *writer, Tokens expression);
// Call after each statement. Under `suppress`, only a block's first statement is sure to run.
void note_statement(StepWriter *writer);
// Records a return, break or continue, after which no statement is sure to run.
void note_leaving(StepWriter *writer, bool may_return);
