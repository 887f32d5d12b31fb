#include <string.h>

#include "api/call.h"
#include "io/host_paths.h"
#include "report/report.h"
#include "rules/diagnosis.h"
#include "rules/failure.h"
#include "scan/installed.h"
#include "scan/locate.h"

enum { MAX_TEXT_SIZE = 16 << 20 };

static void write_text(Page *page, const void *explanation)
{
    write_explain(page, explanation);
}

// The packages of the traceback's environment, if that is on this machine.
static Inventory *packages_here(Arena *arena, const char *text)
{
    Inventory *inventory = NEW(arena, Inventory);
    Host *host = NEW(arena, Host);
    Environment *environment = NEW(arena, Environment);
    const char *site = last_site(arena, text);
    if (!site || !is_folder(site) || !environment_locate(arena, host, site, environment))
        return inventory;
    environment->profiles = profiles_built_in(arena);
    environment_read(environment);
    inventory->installer = environment->installer;
    APPEND(arena, &inventory->packages, &environment->packages);
    return inventory;
}

static const char *read_source(Arena *arena, const char *path)
{
    enum { MAX_SOURCE_BYTES = 1 << 20 };
    bool is_installed = *path == '/' && strstr(path, "-packages/") && str_ends(path, ".py");
    return is_installed ? host_read_text(arena, &(Host){0}, path, MAX_SOURCE_BYTES) : NULL;
}

// Adds the packages at fault. The rules from the table of errors stay first, being more specific.
static void add_blame(Arena *arena, const char *text, Explanation *explanation)
{
    Inventory *inventory = packages_here(arena, text);
    Owners owners = owners_create(arena, inventory);
    owners.read_source = inventory->packages.count ? read_source : NULL;
    Blame blame = blame_text(&owners, text);
    Diagnosis *diagnosis = &explanation->diagnosis;
    bool is_known = blame.kind == BLAME_KNOWN_ERROR;
    if (!blame.line ||
        (is_known ? !blame.provider && !blame.user
                  : blame.kind < BLAME_IMPORT && !(is_definite(&blame) && blame.place)))
        return;
    explanation->blame = blame;
    explanation->cause = blame_message(arena, &blame);
    explanation->fix = is_known ? NULL : fix_for_blame(arena, inventory, &blame);
    bool is_same_line = diagnosis->line && strstr(diagnosis->line, blame.line);
    if (!is_known && !is_same_line && (!diagnosis->is_sure || diagnosis->is_warning))
        *diagnosis = (Diagnosis){.line = blame.line,
                                 .check = next_check(arena, blame.rule, blame.line, text)};
    bool is_new = true;
    EACH (rule, &diagnosis->rules)
        is_new &= *rule != blame.rule;
    if (is_new)
        PUSH(arena, &diagnosis->rules, blame.rule);
}

static const Error *explain(const void *text, gpuvet_result *result)
{
    Arena *arena = result->arena;
    Explanation *explanation = NEW(arena, Explanation);
    Rule rule;
    if (!text) {
        for (rule = 0; rule < RULE_COUNT; rule++)
            PUSH(arena, &explanation->rules, rule_text(rule));
    } else if (rule_from_id(arena, text, &rule)) {
        explanation->question = EXPLAIN_RULE;
        PUSH(arena, &explanation->rules, rule_text(rule));
    } else {
        if (strnlen(text, MAX_TEXT_SIZE + 1) > MAX_TEXT_SIZE)
            return error_new(arena, ERROR_LIMIT, "the text is longer than %d MiB",
                             MAX_TEXT_SIZE >> 20);
        explanation->question = EXPLAIN_ERROR;
        explanation->diagnosis = diagnose(arena, text);
        add_blame(arena, text, explanation);
        EACH (cause, &explanation->diagnosis.rules)
            PUSH(arena, &explanation->rules, rule_text(*cause));
    }
    if (!explanation->rules.count)
        return error_new(arena, ERROR_USAGE,
                         "'%.80s' is neither a rule nor an error that one predicts; `gpuvet "
                         "explain` lists the rules",
                         (const char *)text);
    put_explain(result->document, explanation);
    result->answer = explanation;
    result->write_text = write_text;
    return NULL;
}

gpuvet_error *gpuvet_explain(const char *text, gpuvet_result **result)
{
    return ask(explain, text, result);
}
