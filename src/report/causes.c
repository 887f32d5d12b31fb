#include "report/causes.h"

#include <string.h>

#include "report/fix_text.h"

Map blamed_packages(Arena *arena, const Judgements *judgements)
{
    Map names = {0};
    EACH (judgement, judgements)
        EACH (finding, &judgement->findings)
            if (finding->package && finding->severity == SEVERITY_ERROR && !finding->ignored)
                map_add(arena, &names, finding->package->name);
    return names;
}

const char *with_word_replaced(Arena *arena, const char *text, const char *arch,
                               const char *replacement)
{
    Text replaced = {.arena = arena};
    for (const char *found; arch && (found = strstr(text, arch)); text = found + strlen(arch)) {
        bool is_whole = (found == text || strchr(" (=", found[-1])) &&
                        strchr(" ,;:)", found[strlen(arch)]); // not sm_90a, nor a file's name
        text_add(&replaced, "%.*s%s", (int)(found - text), text, is_whole ? replacement : arch);
    }
    text_add(&replaced, "%s", text);
    return text_string(&replaced);
}

const char *with_arch_replaced(Arena *arena, const char *text, const Judgement *judgement,
                               const char *replacement)
{
    return with_word_replaced(arena, text, gpu_arch_name(arena, &judgement->gpu), replacement);
}

static Urgency urgency_of(const Finding *finding, bool fails_on_jit)
{
    if (finding->ignored)
        return URGENCY_NONE;
    if (!verdict_passes(finding->effect, fails_on_jit))
        return URGENCY_BLOCKS;
    bool asks_nothing = !finding->fix || finding->fix->kind == FIX_NOTHING;
    return asks_nothing || finding->severity == SEVERITY_NOTE ? URGENCY_NONE : URGENCY_ADVICE;
}

// Rules whose findings come from how the package was built, whichever file or GPU shows them.
static bool is_about_the_build(Rule rule)
{
    return rule == RULE_NO_KERNEL_IMAGE || rule == RULE_KERNELS_MISSING || rule == RULE_NEEDS_JIT ||
           rule == RULE_PTX_TOO_NEW || rule == RULE_COMPRESSION_TOO_NEW ||
           rule == RULE_DRIVER_TOO_OLD || rule == RULE_DRIVER_SYMBOL_MISSING;
}

// The package's worst verdict for missing code on this GPU. It keeps a feature that lacks code
// apart from a whole package that does.
static Verdict lack_of_code(Occurrence occurrence)
{
    const Finding *finding = occurrence.finding;
    if (finding->rule != RULE_NO_KERNEL_IMAGE)
        return VERDICT_RUNS;
    Verdict worst = finding->effect;
    EACH (other, &occurrence.judgement->findings)
        if (other->rule == finding->rule && other->package == finding->package && other->package &&
            other->ignored == finding->ignored)
            worst = MAX(worst, other->effect);
    return worst;
}

// The key by which findings are grouped. Outside the rules about a build, findings with one fix are
// one cause.
static const char *key_of(Arena *arena, Occurrence occurrence, Urgency urgency, bool exactly)
{
    const Finding *finding = occurrence.finding;
    const char *path = finding->path ? finding->path : "",
               *fix = finding->fix ? fix_text(arena, finding->fix) : "";
    const char *kind = str_format(arena, "%d %d %d %d", finding->rule, finding->severity,
                                  finding->ignored, urgency);
    if (exactly)
        return str_format(arena, "%s\n%s\n%s\n%s\n%s", kind, occurrence.judgement->inventory->input,
                          path, finding->message, fix);
    const char *owner = finding->package ? package_label(arena, finding->package) : path;
    if (*owner && is_about_the_build(finding->rule))
        return str_format(arena, "%s %d\n%s", kind, lack_of_code(occurrence), owner);
    return str_format(arena, "%s\n%s\n%s", kind, owner,
                      with_arch_replaced(arena, fix, occurrence.judgement, ""));
}

static void add_occurrence(Arena *arena, Cause *cause, Occurrence occurrence)
{
    PUSH(arena, &cause->occurrences, occurrence);
    Occurrence *all = cause->occurrences.items;
    if (occurrence.finding->effect > all[0].finding->effect) {
        memmove(all + 1, all, (cause->occurrences.count - 1) * sizeof *all);
        all[0] = occurrence;
    }
}

static Causes worst_first(Arena *arena, const Causes *causes)
{
    Causes sorted = {0};
    for (int urgency = URGENCY_BLOCKS; urgency >= URGENCY_NONE; urgency--)
        for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
            for (int effect = VERDICT_FAILS; effect >= VERDICT_RUNS; effect--)
                EACH (cause, causes)
                    if ((int)(*cause)->urgency == urgency &&
                        (int)cause_finding(*cause)->severity == severity &&
                        (int)cause_finding(*cause)->effect == effect)
                        PUSH(arena, &sorted, *cause);
    return sorted;
}

Causes causes_of(Arena *arena, const CheckReport *report, bool exactly)
{
    Causes causes = {0};
    Map by_key = {0};
    EACH (judgement, &report->judgements) {
        EACH (finding, &judgement->findings) {
            Occurrence occurrence = {finding, judgement};
            Urgency urgency = urgency_of(finding, report->fails_on_jit);
            const char *key = key_of(arena, occurrence, urgency, exactly);
            Cause *cause = map_get(&by_key, key);
            if (!cause) {
                cause = arena_copy(arena, &(Cause){.urgency = urgency}, sizeof *cause);
                map_put(arena, &by_key, key, cause);
                PUSH(arena, &causes, cause);
            }
            add_occurrence(arena, cause, occurrence);
        }
    }
    return worst_first(arena, &causes);
}
