#include "rules/context.h"

#include "base/path.h"
#include "tables/tables.h"

void outcome_absorb(Arena *arena, Outcome *whole, const Outcome *part)
{
    APPEND(arena, &whole->findings, &part->findings);
    floor_raise(&whole->min_driver, part->min_driver);
}

static Severity severity_of(Verdict effect)
{
    return effect >= VERDICT_CPU_ONLY ? SEVERITY_ERROR : SEVERITY_WARNING;
}

Finding *report(const RuleContext *context, Outcome *outcome, Rule rule, Verdict effect,
                const Binary *binary, const char *format, ...)
{
    Text message = {.arena = context->arena};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);
    Finding finding = {
        .rule = rule,
        .severity = severity_of(effect),
        .effect = effect,
        .message = text_string(&message),
        .symptom = rule_text(rule)->symptom,
        .fix = fix_from_text(context->arena, rule_text(rule)->fix),
        .no_known_driver_helps = rule == RULE_NO_KERNEL_IMAGE || rule == RULE_LIBRARY_DROPPED_GPU,
    };
    if (is_amd_context(context) && rule_text(rule)->amd_symptom)
        finding.symptom = rule_text(rule)->amd_symptom;
    if (binary) {
        finding.path = binary->path;
        finding.package = binary->package;
        // Rank the user's own software above the vendors' libraries that came with it.
        finding.weight = binary->size + (binary->library.name ? 0 : SIZE_MAX / 2);
        PUSH(context->arena, &finding.files, binary->name);
    }
    PUSH(context->arena, &outcome->findings, finding);
    return &outcome->findings.items[outcome->findings.count - 1];
}

void add_evidence(const RuleContext *context, Finding *finding, const char *label, const char *text)
{
    PUSH(context->arena, &finding->evidence, {label, text});
}

const char *subject_of(const RuleContext *context, const Binary *binary)
{
    const char *version = library_version_text(context->arena, &binary->library);
    if (binary->library.name && version)
        return str_format(context->arena, "%s %s", binary->library.title, version);
    return binary->package ? package_label(context->arena, binary->package)
                           : path_name(binary->name);
}

bool is_readers_own(const RuleContext *context, const Binary *binary)
{
    const Package *package = binary->package;
    if (binary->library.name)
        return false;
    if (context->strict || !package || !package->version)
        return true;
    return !context->is_installed && !package->profile;
}

Answer driver_has_level(const RuleContext *context, Version cuda)
{
    if (version_compare(context->driver.cuda, cuda) >= 0)
        return ANSWER_YES;
    return context->driver.cuda_is_floor ? ANSWER_UNSURE : ANSWER_NO;
}

Verdict effect_if_sure(Answer answer, Verdict effect)
{
    return answer == ANSWER_UNSURE ? VERDICT_UNKNOWN : effect;
}
