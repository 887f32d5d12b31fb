// The parts that several commands' reports share.
#pragma once

#include <stdint.h>

#include "base/text.h"
#include "model/binary.h"
#include "model/check_report.h"
#include "report/causes.h"
#include "report/json.h"
#include "report/page.h"
#include "tables/tables.h"

// cause_text.c: one root cause, as text.

typedef enum {
    DETAIL_NONE,
    DETAIL_LINE,  // what is wrong, on one line
    DETAIL_SHORT, // what is wrong, where, and the fix
    DETAIL_USUAL, // and the main evidence
    DETAIL_ALL,   // for a cause that was gathered exactly
} Detail;

// Which details are needed to tell the results of a check apart.
typedef struct {
    bool has_machines, has_inputs;
    bool is_told_by_gpu; // the machines have long names, and no two have the same GPU
    size_t places;
} Spread;

Spread spread_of(Arena *arena, const Judgements *judgements);
// The cause begins with an empty line, unless it takes only one line.
void write_cause(Page *page, const Cause *cause, Spread spread, Detail detail);

// details.c: what follows the verdicts of `check`: each root cause once, in as much detail as there
// is room for.

// Takes at most `lines`, unless the report is verbose or the worst cause alone needs more.
void write_check_details(Page *page, const CheckReport *report, size_t lines);
void write_unused_waivers(Page *page, const Strings *waivers);

// grid_text.c: the verdicts of several results, as text.

// A grid of packages or inputs against machines. For one binary or wheel, a line for each machine.
void write_grid_text(Page *page, const CheckReport *report);

// lock.c: how a lock was judged, and what it cannot tell.

// These write nothing unless an input is a lock.
void write_unread_summary(Page *page, const Judgements *judgements);
void write_lock_notes(Page *page, const Judgements *judgements);
void put_lock(Json result, const Inventory *inventory);

// requirements.c: the libraries that a package needs from elsewhere.

// A line for each supplier, after an empty one. Nothing if there are no requirements.
void write_requirements(Page *page, const Inventory *inventory);
// Adds to `list`.
void put_requirements(Json list, const Inventory *inventory);

// tree.c: for `inspect --tree`, which copy of each library wins, and why.

void write_tree(Page *page, const Inventory *inventory);
// Adds an item to `list` for each entry point.
void put_tree(Json list, const Inventory *inventory);

// code_summary.c: a file's device code, added up by section and by target.

typedef struct {
    Target target;
    size_t entries;
    uint64_t stored_bytes, plain_bytes;
    Strings compressions;
    Version ptx_isa; // the highest
} TargetSummary;

typedef struct {
    const char *targets;
    size_t containers;
} TargetMix;

typedef struct {
    const char *section;
    size_t containers, bare_pieces;
    VEC(TargetSummary) targets;
    VEC(TargetMix) mixes; // the commonest first
} SectionSummary;

typedef VEC(SectionSummary) SectionSummaries;

SectionSummaries summarise_code(Arena *arena, const Binary *binary);

// sizes.c: sizes for people.

// "1.5 MiB"
const char *size_text(Arena *arena, uint64_t bytes);

// In a table of sizes, unless a name is longer.
enum { TARGET_COLUMN_WIDTH = 13 };

// markup.c: text for HTML and XML, in an element or in an attribute within double quotes.

// Made printable too, so it has no line breaks.
const char *markup_escaped(Arena *arena, const char *raw);
// For the text of a page, which is printable already.
const char *markup_escaped_lines(Arena *arena, const char *lines);

// sarif.c: SARIF 2.1.0, which code scanning services show as alerts.

typedef struct {
    const RuleText *rule;
    Severity level;
    const char *input; // as it was given
    Strings files;     // within it
    const char *lines; // the text of a page
} Alert;

typedef VEC(Alert) Alerts;

void write_sarif(Page *page, const Alerts *alerts, const Strings *unused_waivers);

// junit.c: JUnit's XML, which CI systems show as tests.

typedef enum { TEST_PASSED, TEST_FAILED, TEST_UNDECIDED } TestOutcome;

typedef struct {
    const char *suite; // cases of one suite follow each other
    const char *name;
    TestOutcome outcome;
    const char *type, *message; // of one that did not pass
    const char *lines;          // the text of a page
} TestCase;

typedef VEC(TestCase) TestCases;

// A waiver that matched nothing becomes a skipped case.
void write_junit(Page *page, const TestCases *cases, const Strings *unused_waivers);
