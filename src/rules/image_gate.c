#include "rules/image_gate.h"

#include <string.h>

#include "base/text.h"
#include "tables/tables.h"

#define PREFIX "NVIDIA_REQUIRE_"

const char *image_variable(const Strings *environment, const char *name)
{
    const char *value = NULL;
    EACH (setting, environment)
        if (str_starts(*setting, name) && (*setting)[strlen(name)] == '=')
            value = *setting + strlen(name) + 1;
    return value;
}

static bool is_set(const Strings *environment, const char *name)
{
    const char *value = image_variable(environment, name);
    return value && *value;
}

bool image_is_legacy(const Strings *environment)
{
    return is_set(environment, "CUDA_VERSION") && !is_set(environment, PREFIX "CUDA");
}

void add_runtime_doubt(const RuleContext *context, Finding *finding, Answer has_hook)
{
    if (has_hook == ANSWER_UNSURE)
        add_evidence(context, finding, "runtime",
                     "CDI does not do this; say which is in use with --container-runtime hook or "
                     "cdi");
}

static bool order_fits(int order, const char *relation)
{
    if (str_equal(relation, "!="))
        return order != 0;
    return strchr(relation, order < 0 ? '<' : order > 0 ? '>' : '=') != NULL;
}

// A driver given as 570 or 570.86 stands for the newest release that begins so.
static Version newest_release(Version driver)
{
    if (driver.count < 3)
        driver.part[driver.count++] = UINT32_MAX;
    return driver;
}

// Sets `is_malformed` for a condition that the runtime cannot parse, at which it stops.
static Answer condition_holds(const RuleContext *context, const char *brand, const char *condition,
                              bool *is_malformed)
{
    Arena *arena = context->arena;
    const char *key = str_slice(arena, condition, strcspn(condition, "<>=!"));
    const char *rest = condition + strlen(key);
    const char *relation = str_slice(arena, rest, strspn(rest, "<>=!"));
    const char *value = rest + strlen(relation);
    Version wanted = version_parse(value);
    bool is_brand = str_equal(key, "brand");
    *is_malformed =
        safe_fnmatch(is_brand ? "?(!)=" : "@(=|!=|[<>]?(=))", relation, FNM_EXTMATCH) != 0 ||
        safe_fnmatch("@(brand|cuda|driver|arch)", key, FNM_EXTMATCH) != 0 ||
        (!is_brand && !wanted.count);
    if (*is_malformed)
        return ANSWER_NO;
    if (is_brand)
        return order_fits(strcmp(brand, value), relation) ? ANSWER_YES : ANSWER_NO;
    Arch arch = context->gpu.arch;
    Version own = str_equal(key, "cuda") ? context->driver.cuda
                  : str_equal(key, "driver")
                      ? driver_number(&context->driver)
                      : (Version){arch ? 2 : 0, {arch_major(arch), arch % 10}};
    if (!own.count)
        return ANSWER_UNSURE;
    int order = version_compare(str_equal(key, "driver") ? newest_release(own) : own, wanted);
    if (str_equal(key, "cuda") && context->driver.cuda_is_floor && order < 0)
        return ANSWER_UNSURE;
    return order_fits(order, relation) ? ANSWER_YES : ANSWER_NO;
}

// Spaces separate alternatives. Within an alternative, commas separate conditions that must all
// hold.
static Answer holds_for_brand(const RuleContext *context, const char *brand, const char *expression)
{
    Strings alternatives = str_split(context->arena, expression, " ");
    Answer best = alternatives.count ? ANSWER_NO : ANSWER_YES;
    for (size_t i = 0; i < alternatives.count && best != ANSWER_YES; i++) {
        Strings conditions = str_split(context->arena, alternatives.items[i], ",");
        Answer all = ANSWER_YES;
        for (size_t n = 0; n < conditions.count && all != ANSWER_NO; n++) {
            bool is_malformed;
            Answer one = condition_holds(context, brand, conditions.items[n], &is_malformed);
            if (is_malformed)
                return best;
            all = MIN(all, one);
        }
        best = MAX(best, all);
    }
    return best;
}

// Sure only if every brand that the GPU may report agrees.
static Answer holds(const RuleContext *context, const char *expression)
{
    SCRATCH(scratch, context->arena);
    RuleContext brief = *context;
    brief.arena = scratch;
    Strings brands = str_split(scratch, brands_of(&context->gpu).names, " ");
    Answer least = ANSWER_YES, most = ANSWER_NO;
    EACH (brand, &brands) {
        Answer answer = holds_for_brand(&brief, *brand, str_lower(scratch, expression));
        least = MIN(least, answer);
        most = MAX(most, answer);
    }
    return least == most ? least : ANSWER_UNSURE;
}

static void consider(const RuleContext *context, Gate *gate, const char *variable,
                     const char *expression)
{
    Answer answer = holds(context, expression);
    if (answer < gate->admits || !gate->variable)
        *gate = (Gate){answer, variable, expression};
}

Gate image_gate(const RuleContext *context, const Strings *environment)
{
    Arena *arena = context->arena;
    Gate gate = {.admits = ANSWER_YES};
    const char *disabled = image_variable(environment, "NVIDIA_DISABLE_REQUIRE");
    if (disabled && safe_fnmatch("@(1|t|T|true|True|TRUE)", disabled, FNM_EXTMATCH) == 0)
        return gate;
    EACH (setting, environment) {
        const char *equals = strchr(*setting, '=');
        if (equals && equals[1] && str_starts(*setting, PREFIX) &&
            !str_starts(*setting, PREFIX "JETPACK"))
            consider(context, &gate, str_slice(arena, *setting, (size_t)(equals - *setting)),
                     equals + 1);
    }
    const char *implied = image_variable(environment, "CUDA_VERSION");
    Version cuda = implied ? version_cut(version_scan(implied, NULL), 2) : (Version){0};
    if (cuda.count && image_is_legacy(environment))
        consider(context, &gate, "CUDA_VERSION",
                 str_format(arena, "cuda>=%s", version_text(arena, cuda)));
    return gate;
}
