// Judges the code that the driver chose: whether the driver can read it, and must compile it.
#include "rules/coverage.h"

#include "rules/driver.h"
#include "rules/kernel_evidence.h"
#include "rules/rules.h"
#include "tables/cuda_releases.h"

static Answer driver_reads_ptx(const RuleContext *context, const CodeForm *form)
{
    const CudaRelease *release = cuda_release_for_ptx(form->ptx_isa);
    if (release)
        return driver_has_level(context, release->cuda);
    bool may_be_later = context->driver.cuda_is_floor || driver_is_beyond_tables(&context->driver);
    return may_be_later ? ANSWER_UNSURE : ANSWER_NO;
}

// The driver takes the PTX of the nearest arch. If it cannot read that PTX, it does not fall back
// to an older one.
static Answer reads_chosen_ptx(const RuleContext *context, const CodeSetFit *set_fit)
{
    const CodeForm *form = set_fit->choice.form;
    return form->target.kind == CODE_PTX ? driver_reads_ptx(context, form) : ANSWER_YES;
}

static Answer reads_chosen_compression(const RuleContext *context, const CodeSetFit *set_fit)
{
    return set_fit->choice.form->compression == COMPRESSION_ZSTD
               ? driver_has_level(context, cuda_release_for_zstd()->cuda)
               : ANSWER_YES;
}

bool loads_without_jit(const RuleContext *context, const CodeSetFit *set_fit)
{
    if (is_amd_context(context))
        return set_fit->choice.form->target.kind == CODE_GFX;
    return set_fit->choice.form->target.kind == CODE_CUBIN &&
           reads_chosen_compression(context, set_fit) == ANSWER_YES;
}

// The containers that one cause affects.
typedef struct {
    CodeSetFits set_fits;
    Answer surest; // ANSWER_NO if the driver is sure to refuse one of them
    Version newest_ptx;
} Affected;

static void add_affected(const RuleContext *context, Affected *affected, const CodeSetFit *set_fit,
                         Answer answer)
{
    affected->surest = affected->set_fits.count ? MIN(affected->surest, answer) : answer;
    affected->newest_ptx = version_max(affected->newest_ptx, set_fit->choice.form->ptx_isa);
    PUSH(context->arena, &affected->set_fits, *set_fit);
}

typedef struct {
    const Binary *binary;
    CodeSetFits all, loading;
    Affected compressed, too_new, compiled;
} ChosenCode;

static Finding *report_unreadable(const RuleContext *context, const ChosenCode *chosen,
                                  const Affected *affected, Rule rule, const char *form,
                                  Outcome *outcome)
{
    bool is_all =
        chosen->compressed.set_fits.count + chosen->too_new.set_fits.count == chosen->loading.count;
    Finding *finding =
        report(context, outcome, rule,
               effect_if_sure(affected->surest, is_all ? VERDICT_FAILS : VERDICT_PARTIAL),
               chosen->binary, "for %s, %s has %s only as %s, which %s %s",
               arch_name(context->arena, context->gpu.arch), subject_of(context, chosen->binary),
               share_of_containers(context, &affected->set_fits, &chosen->all), form,
               driver_label(context->arena, &context->driver),
               affected->surest == ANSWER_NO ? "cannot read" : "may not read");
    finding->cause = is_all ? form : NULL;
    if (is_all)
        add_evidence(context, finding, "has", describe_targets(context, &affected->set_fits));
    else
        add_lost_kernels(context, finding, chosen->binary, &affected->set_fits);
    return finding;
}

// When only some kernels are lost, their names tell the reader which feature is.
static void name_lost_feature(const RuleContext *context, const ChosenCode *chosen,
                              const char *form, Finding *finding)
{
    const char *kernels = name_of_kernels(context, finding);
    if (!kernels || finding->effect != VERDICT_PARTIAL || !fix_driver(finding->fix).count)
        return;
    finding->message = str_format(context->arena, "%s's %s need driver %s on %s (%s)",
                                  subject_of(context, chosen->binary), kernels,
                                  driver_version_text(context->arena, fix_driver(finding->fix)),
                                  arch_name(context->arena, context->gpu.arch), form);
}

static void report_ptx_too_new(const RuleContext *context, const ChosenCode *chosen,
                               Outcome *outcome)
{
    Arena *arena = context->arena;
    const CudaRelease *release = cuda_release_for_ptx(chosen->too_new.newest_ptx);
    const char *form = str_format(arena, "PTX %s", version_text(arena, chosen->too_new.newest_ptx));
    Finding *finding =
        report_unreadable(context, chosen, &chosen->too_new, RULE_PTX_TOO_NEW, form, outcome);
    finding->no_known_driver_helps = !release;
    finding->fix = driver_fix(
        context, release ? cuda_release_driver(release, chosen->binary->is_windows) : (Version){0},
        fix_advice(arena, "use a build that has machine code for %s",
                   arch_name(arena, context->gpu.arch)));
    name_lost_feature(context, chosen, form, finding);
}

static void report_compression(const RuleContext *context, const ChosenCode *chosen,
                               Outcome *outcome)
{
    Finding *finding = report_unreadable(context, chosen, &chosen->compressed,
                                         RULE_COMPRESSION_TOO_NEW, "zstd-compressed code", outcome);
    finding->fix = driver_fix(
        context, cuda_release_driver(cuda_release_for_zstd(), chosen->binary->is_windows),
        fix_advice(context->arena, "rebuild with --compress-mode=speed"));
    name_lost_feature(context, chosen, "zstd-compressed code", finding);
}

static void report_jit(const RuleContext *context, const ChosenCode *chosen, Outcome *outcome)
{
    const char *arch = arch_name(context->arena, context->gpu.arch);
    Finding *finding =
        report(context, outcome, RULE_NEEDS_JIT, VERDICT_JIT, chosen->binary,
               "for %s, %s has %s only as PTX, which the driver compiles at first use", arch,
               subject_of(context, chosen->binary),
               share_of_containers(context, &chosen->compiled.set_fits, &chosen->all));
    finding->cause = "";
    finding->fix = fix_advice(context->arena,
                              "to avoid the wait, use a build that has machine code for %s", arch);
    add_evidence(context, finding, "has", describe_targets(context, &chosen->compiled.set_fits));
}

static void raise_to_release(Outcome *outcome, const CudaRelease *release, const Binary *binary,
                             const char *reason)
{
    if (release)
        floor_raise(&outcome->min_driver, (Floor){cuda_release_driver(release, binary->is_windows),
                                                  binary->name, reason});
}

static void raise_floor(const RuleContext *context, const Binary *binary, const CodeForm *form,
                        Outcome *outcome)
{
    if (form->compression == COMPRESSION_ZSTD)
        raise_to_release(outcome, cuda_release_for_zstd(), binary, "zstd-compressed code");
    if (form->target.kind == CODE_PTX)
        raise_to_release(
            outcome, cuda_release_for_ptx(form->ptx_isa), binary,
            str_format(context->arena, "PTX %s", version_text(context->arena, form->ptx_isa)));
    if (is_borrowed_cubin(form->target, context->arch))
        raise_to_release(outcome, cuda_release_find(context->arch->joins_major_from), binary,
                         "another GPU's machine code on a Jetson");
}

static ChosenCode sort_chosen_code(const RuleContext *context, const Binary *binary,
                                   const CodeSetFits *set_fits)
{
    ChosenCode chosen = {.binary = binary, .all = *set_fits};
    EACH (set_fit, set_fits) {
        if (set_fit->choice.fits != ANSWER_YES)
            continue;
        PUSH(context->arena, &chosen.loading, *set_fit);
        // Report PTX before compression: a driver that is new enough for the PTX also reads zstd.
        Answer ptx = reads_chosen_ptx(context, set_fit),
               compression = reads_chosen_compression(context, set_fit);
        if (ptx != ANSWER_YES && ptx <= compression)
            add_affected(context, &chosen.too_new, set_fit, ptx);
        else if (compression != ANSWER_YES)
            add_affected(context, &chosen.compressed, set_fit, compression);
        else if (set_fit->choice.form->target.kind == CODE_PTX)
            add_affected(context, &chosen.compiled, set_fit, ANSWER_YES);
    }
    return chosen;
}

void judge_chosen_code(const RuleContext *context, const Binary *binary,
                       const CodeSetFits *set_fits, Outcome *outcome)
{
    ChosenCode chosen = sort_chosen_code(context, binary, set_fits);
    Version cubin_toolkit = {0};
    EACH (set_fit, &chosen.loading) {
        raise_floor(context, binary, set_fit->choice.form, outcome);
        if (set_fit->choice.form->target.kind == CODE_CUBIN)
            cubin_toolkit = version_max(cubin_toolkit, set_fit->set->toolkit);
    }
    judge_cubin_toolkit(context, binary, cubin_toolkit, outcome);
    if (chosen.too_new.set_fits.count)
        report_ptx_too_new(context, &chosen, outcome);
    if (chosen.compressed.set_fits.count)
        report_compression(context, &chosen, outcome);
    if (chosen.compiled.set_fits.count)
        report_jit(context, &chosen, outcome);
}
