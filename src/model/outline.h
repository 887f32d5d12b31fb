// What a Python file does that bears on its import: what it imports, binds and uses, and enough of
// its calls and assignments to tell which names reach a call such as ctypes.CDLL().
#pragma once

#include <stdint.h>

#include "base/answer.h"
#include "base/text.h"

typedef enum {
    STEP_IMPORT,
    STEP_CALL,
    STEP_ASSIGN,
    STEP_RETURN,
    STEP_USE,    // a module's body reads an attribute of something that it imported
    STEP_CLASS,  // the words are the bases, the metaclass and the decorators
    STEP_GLOBAL, // one name of a `global` statement
    STEP_RAISE,  // the name is the exception's; the word is TABLE, of `Error(TABLE[key])`
    STEP_TEST,   // an `if` that the installed packages decide; see TEST_FOUND
} StepKind;

// The errors that a `try` or `with` around a step swallows.
enum {
    CATCHES_ABSENT_MODULE = 1,
    CATCHES_IMPORT_ERROR = 2,
    CATCHES_OS_ERROR = 4,
    CATCHES_ALL = 7,   // of the errors that a failed import or load raises
    CATCHES_OTHER = 8, // such as RuntimeError
};

// A STEP_TEST with one of these names holds if a module is, or is not, installed. Its words are the
// module's name as a string, or a variable, or a function and "()". TEST_ABSENT may list several of
// these, and holds if any does. Any other name is a specifier such as ">=2.1", which the version
// that the words lead to must meet.
#define TEST_FOUND "found"
#define TEST_ABSENT "absent"

// A word that begins with this is a string's value, with * for each part that is computed.
// Any other word is a dotted name.
enum { LITERAL_MARK = '"' };

// A set of the ways in which a file may be imported. Bit N stands for a top-level module under
// Python 3.(FIRST_MINOR + N), and bit MINOR_COUNT + N for a module in a package.
typedef uint32_t ImportCases;

enum { FIRST_MINOR = 6, MINOR_COUNT = 16 };
#define ALL_CASES UINT32_MAX
#define IN_A_PACKAGE (ALL_CASES << MINOR_COUNT)

// A clause whose steps run or not as the installed packages decide: the handler or the `else` of a
// `try` around imports, or the block under a STEP_TEST.
typedef enum { BRANCH_NONE, BRANCH_HANDLER, BRANCH_ELSE, BRANCH_TEST } Branch;

typedef struct {
    uint8_t kind, reach, catches, branch;
    uint32_t line;
    // These refine ANSWER_UNSURE. With a branch, `sure_in` holds only once that is taken.
    ImportCases sure_in, never_in;
    uint16_t tried_from, tried_to; // the indexes of the steps under `try`, or that of the test
    bool is_in_class : 1;
    bool
        is_in_context : 1; // under a `with` that may put imports off, as etils' lazy_imports() does
    bool is_statement : 1; // a call whose value is not used
    bool is_probe : 1;     // the value is find_spec() of the last word
    bool is_item : 1;      // the target is subscripted
    const char *name;      // the module, with a relative import's dots; the callee; or the target
    const char *member;    // what `from` takes from the module; NULL otherwise
    const char *alias;     // after `as`; may be NULL
    Strings words; // of the arguments or the value; of the key, for sys.modules and globals()
} PythonStep;

typedef VEC(PythonStep) PythonSteps;

typedef enum { FUNCTION_PLAIN, FUNCTION_METHOD, FUNCTION_INNER } FunctionScope;

// See python/words.h.
typedef struct {
    const uint16_t *hashes;
    uint32_t count;
} WordIndex;

// Where a function lies in its file, with the functions inside it.
typedef struct {
    uint32_t offset, length, line;
    uint32_t inner_count; // they follow it in the outline's list
    bool may_not_run;     // it is async or wrapped, or another definition may stand in its place
    WordIndex words;      // empty until it is needed
} FunctionText;

// A class's __init__ is listed as a plain function with the class's name.
typedef struct {
    const char *name;
    uint8_t scope;
    bool is_pending;      // the fields below are empty until outline_function() is called
    bool is_match;        // of the latest search by words
    bool ends_by_raising; // unless it has returned
    Strings parameters;
    PythonSteps steps;
    const char *packed; // the parameters and steps as facts keep them; see python/packed.h
    FunctionText text;  // not saved, and empty for an inner function
} PythonFunction;

typedef struct {
    PythonSteps steps; // of the module's own body, and of its classes' bodies
    VEC(PythonFunction) functions;
    bool is_incomplete; // it does not tokenize, or is past a limit; no step of it is sure
    bool binds_names;   // every name that it binds has a step or a function; older facts lack that
    bool has_main_test; // `if __name__ == "__main__"`
    bool has_typing_block; // `if TYPE_CHECKING`
    // Every word of its code and strings, if it has a __getattr__ or replaces itself.
    Strings spelled;
    Strings finder_strings; // the strings of an import hook that it defines
    const char *packed;     // the steps as facts keep them
    size_t bytes;           // that it takes so far; not saved
} Outline;

// The cases under one Python. `minor` is 0 if the release is not known.
static inline ImportCases cases_of(unsigned minor, bool is_in_package)
{
    enum { OLDEST_IN_USE = 9, ALL_MINORS = (1 << MINOR_COUNT) - 1 };
    unsigned place = MIN(MAX(minor, FIRST_MINOR) - FIRST_MINOR, MINOR_COUNT - 1);
    ImportCases minors =
        minor ? 1U << place : ALL_MINORS & ALL_CASES << (OLDEST_IN_USE - FIRST_MINOR);
    return is_in_package ? minors << MINOR_COUNT : minors;
}

static inline ImportCases cases_before(unsigned minor)
{
    ImportCases minors = (1U << (minor - FIRST_MINOR)) - 1;
    return minors | minors << MINOR_COUNT;
}

static inline Answer step_reach(const PythonStep *step, ImportCases cases, bool takes_branch)
{
    if (step->reach != ANSWER_UNSURE)
        return (Answer)step->reach;
    if ((step->never_in & cases) == cases)
        return ANSWER_NO;
    bool is_sure = (step->sure_in & cases) == cases && (!step->branch || takes_branch);
    return is_sure ? ANSWER_YES : ANSWER_UNSURE;
}
