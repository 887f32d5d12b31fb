#include "rules/diagnosis.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "rules/phrases.h"
#include "tables/runtime_errors.h"
#include "tables/tables.h"

enum { MAX_CAUSES = 3 };

// Whether Python or glog marks the line as a warning. Many warnings are harmless.
static bool is_warning(const char *line)
{
    const char *word = strcasestr(line, "warn"), *error = strstr(line, "Error: ");
    return (word && (!error || word < error)) || strstr(line, ": W ") ||
           (line[0] == 'W' && isdigit((unsigned char)line[1]));
}

typedef struct {
    const RuntimeError *error;
    const char *at, *line; // NULL: the text does not have this error
    bool is_warning;
} Sighting;

// Keeps the best sighting: an error over a warning, and otherwise the later one, since that is what
// ended the program.
static void note_sighting(Arena *arena, const char *text, const char *at, Sighting *best)
{
    const char *line = line_around(arena, text, at);
    bool warns = is_warning(line);
    if (is_harmless_line(line))
        return;
    if (!best->at || warns < best->is_warning || (warns == best->is_warning && at > best->at))
        *best = (Sighting){best->error, at, line, warns};
}

static void find_phrase(Arena *arena, const ReducedText *reduced, const char *phrase,
                        Sighting *best)
{
    Strings places = phrase_places(arena, reduced, phrase);
    EACH (place, &places)
        note_sighting(arena, reduced->text, *place, best);
}

// Finds a CUDA error by its number: "209" alone, "error 209" or "code=209". In a longer text, the
// line must also be about CUDA.
static void find_code(Arena *arena, const ReducedText *reduced, unsigned code, Sighting *best)
{
    enum { SHORT = 24, MAX_TRIES = 1000 };
    const char *digits = str_format(arena, "%u", code);
    size_t tries = 0;
    for (const char *at = reduced->letters; (at = strstr(at, digits)) && tries < MAX_TRIES; at++) {
        size_t index = (size_t)(at - reduced->letters);
        const char *place = reduced->text + reduced->places[index];
        bool follows_key = (index >= 5 && str_starts(at - 5, "error")) ||
                           (index >= 4 && str_starts(at - 4, "code") &&
                            !(index >= 8 && str_starts(at - 8, "exit")));
        if (!(follows_key || reduced->count == strlen(digits)) || !str_starts(place, digits) ||
            isalnum((unsigned char)place[strlen(digits)]))
            continue;
        tries++;
        const char *line = line_around(arena, reduced->text, place);
        if (reduced->count <= SHORT ||
            safe_fnmatch("*@([cC][uU][dD][aA]|cu[A-Z]|GPU)*", line, FNM_EXTMATCH) == 0)
            note_sighting(arena, reduced->text, place, best);
    }
}

// Finds "undefined symbol: cuXxx". The table cannot, because phrases ignore case and libcuda's
// functions are known by "cu" and a capital.
static Sighting find_driver_symbol(Arena *arena, const char *text)
{
    static const RuntimeError error = {"driver-symbol-missing"};
    Sighting best = {&error};
    for (const char *at = text; !best.at && (at = strcasestr(at, "undefined symbol")); at++) {
        const char *symbol = at + strlen("undefined symbol");
        symbol += strspn(symbol, ": \t\r\n");
        if (str_starts(symbol, "cu") && isupper((unsigned char)symbol[2]))
            note_sighting(arena, text, at, &best);
    }
    return best;
}

typedef VEC(Sighting) Sightings;

static Sightings find_errors(Arena *arena, const char *text)
{
    Sightings sightings = {0};
    Sighting sighting = find_driver_symbol(arena, text);
    if (sighting.at)
        PUSH(arena, &sightings, sighting);
    ReducedText reduced = reduce_text(arena, text);
    RuntimeErrors errors = runtime_errors();
    EACH (error, &errors) {
        sighting = (Sighting){error};
        Strings phrases = str_split(arena, error->phrases, "|");
        EACH (phrase, &phrases)
            find_phrase(arena, &reduced, *phrase, &sighting);
        EACH_ROW (code, error->cuda_codes)
            if (*code)
                find_code(arena, &reduced, *code, &sighting);
        if (sighting.at)
            PUSH(arena, &sightings, sighting);
    }
    return sightings;
}

// Lower is better. An error that names its cause ranks first. A warning that names its cause comes
// next, since it often precedes a vague error.
static unsigned rank_of(const Sighting *sighting)
{
    return 2 * sighting->error->weight + sighting->is_warning;
}

// Whether Python ended with an exception that has nothing to do with GPUs or with loading.
static bool ends_in_other_exception(Arena *arena, const char *text)
{
    const char *frame = NULL;
    for (const char *at = text; (at = strstr(at, "File \"")); at++)
        frame = at;
    const char *error = frame ? strstr(frame, "Error: ") : NULL;
    return error && !glob_matches("*@(cu[dbfs]|gpu|hip|nccl|triton|kernel|device|import|module|"
                                  "oserror|dnn|xla|attribute|notimplemented)*",
                                  line_around(arena, text, error));
}

// Whether a rule cannot apply to an AMD GPU, although HIP's errors are worded like CUDA's.
static bool is_nvidia_only_rule(const char *id)
{
    return str_starts(id, "driver-") || str_ends(id, "-too-new");
}

static void add_rules(Arena *arena, const Sighting *sighting, Diagnosis *diagnosis)
{
    bool is_hip_error =
        strcasestr(sighting->line, "hip error") || strcasestr(sighting->line, "hipError");
    Strings ids = str_split(arena, sighting->error->rules, " ");
    EACH (id, &ids) {
        Rule rule;
        bool is_new =
            rule_from_id(arena, *id, &rule) && !(is_hip_error && is_nvidia_only_rule(*id));
        EACH (known, &diagnosis->rules)
            is_new &= *known != rule;
        if (is_new)
            PUSH(arena, &diagnosis->rules, rule);
    }
}

Diagnosis diagnose(Arena *arena, const char *text)
{
    enum { WORST_RANK = 2 * RESEMBLES_CAUSE + 1 };
    Sightings sightings = find_errors(arena, text);
    bool has_error = false;
    EACH (sighting, &sightings)
        has_error |= !sighting->is_warning;
    Diagnosis diagnosis = {0};
    if (!has_error && ends_in_other_exception(arena, text))
        return diagnosis;
    size_t causes = 0;
    for (unsigned rank = 0; rank <= WORST_RANK; rank++)
        EACH (sighting, &sightings) {
            bool adds_nothing = causes && sighting->error->weight == RESEMBLES_CAUSE;
            if (rank_of(sighting) != rank || adds_nothing || causes++ >= MAX_CAUSES)
                continue;
            add_rules(arena, sighting, &diagnosis);
            if (diagnosis.line || !diagnosis.rules.count)
                continue;
            diagnosis.line = sighting->line;
            diagnosis.is_sure = sighting->error->weight == NAMES_CAUSE;
            diagnosis.is_warning = sighting->is_warning;
            diagnosis.note = sighting->error->note;
            if (!sighting->error->is_of_windows)
                diagnosis.check = next_check(arena, diagnosis.rules.items[0], sighting->line, text);
        }
    return diagnosis;
}
