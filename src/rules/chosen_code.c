#include "rules/chosen_code.h"

#include "rules/driver.h"
#include "rules/kernel_evidence.h"
#include "tables/cuda_releases.h"

static Answer driver_reads_ptx(const Trial *trial, const CodeForm *form)
{
    const CudaRelease *release = cuda_release_for_ptx(form->ptx_isa);
    if (release)
        return driver_has_level(trial, release->cuda);
    bool may_be_later = trial->driver.cuda_is_floor || driver_is_beyond_tables(&trial->driver);
    return may_be_later ? ANSWER_UNSURE : ANSWER_NO;
}

static Answer reads_chosen_ptx(const Trial *trial, const Fate *fate)
{
    if (fate->choice.form->target.kind != CODE_PTX)
        return ANSWER_YES;
    Answer answer = driver_reads_ptx(trial, fate->choice.form);
    // It is unconfirmed whether the driver passes over PTX that is too new for an older piece.
    EACH (form, &fate->set->forms)
        if (form->target.kind == CODE_PTX && driver_reads_ptx(trial, form) == ANSWER_YES &&
            target_fits(form->target, (Version){0}, (Socket){.arch = trial->arch}))
            answer = MAX(answer, ANSWER_UNSURE);
    return answer;
}

static Answer reads_chosen_compression(const Trial *trial, const Fate *fate)
{
    return fate->choice.form->compression == COMPRESSION_ZSTD
               ? driver_has_level(trial, cuda_release_for_zstd()->cuda)
               : ANSWER_YES;
}

bool loads_as_it_is(const Trial *trial, const Fate *fate)
{
    if (is_amd_trial(trial))
        return fate->choice.form->target.kind == CODE_GFX;
    return fate->choice.form->target.kind == CODE_CUBIN &&
           reads_chosen_compression(trial, fate) == ANSWER_YES;
}

// The containers that one cause affects.
typedef struct {
    Fates fates;
    Answer surest; // NO if the driver is sure to refuse one of them
    Version newest_ptx;
} Affected;

static void affect(const Trial *trial, Affected *affected, const Fate *fate, Answer answer)
{
    affected->surest = affected->fates.count ? MIN(affected->surest, answer) : answer;
    affected->newest_ptx = version_max(affected->newest_ptx, fate->choice.form->ptx_isa);
    PUSH(trial->arena, &affected->fates, *fate);
}

typedef struct {
    const Binary *binary;
    Fates all, loading;
    Affected compressed, too_new, compiled;
} Tally;

static Finding *report_unreadable(const Trial *trial, const Tally *tally, const Affected *affected,
                                  Rule rule, const char *form, Outcome *outcome)
{
    bool is_all =
        tally->compressed.fates.count + tally->too_new.fates.count == tally->loading.count;
    Finding *finding = report(
        trial, outcome, rule,
        effect_if_sure(affected->surest, is_all ? VERDICT_FAILS : VERDICT_PARTIAL), tally->binary,
        "for %s, %s has %s only as %s, which %s %s", arch_name(trial->arena, trial->gpu.arch),
        subject_of(trial, tally->binary), share_of_containers(trial, &affected->fates, &tally->all),
        form, driver_label(trial->arena, &trial->driver),
        affected->surest == ANSWER_NO ? "cannot read" : "may not read");
    finding->cause = is_all ? form : NULL;
    if (is_all)
        add_evidence(trial, finding, "has", describe_targets(trial, &affected->fates));
    else
        add_lost_kernels(trial, finding, tally->binary, &affected->fates);
    return finding;
}

static void report_ptx_too_new(const Trial *trial, const Tally *tally, Outcome *outcome)
{
    Arena *arena = trial->arena;
    const CudaRelease *release = cuda_release_for_ptx(tally->too_new.newest_ptx);
    Finding *finding = report_unreadable(
        trial, tally, &tally->too_new, RULE_PTX_TOO_NEW,
        str_format(arena, "PTX %s", version_text(arena, tally->too_new.newest_ptx)), outcome);
    finding->no_known_driver_helps = !release;
    finding->fix = upgrade_advice(trial, release ? release->driver : (Version){0},
                                  str_format(arena, "use a build that has machine code for %s",
                                             arch_name(arena, trial->gpu.arch)));
}

static void report_compression(const Trial *trial, const Tally *tally, Outcome *outcome)
{
    Finding *finding = report_unreadable(trial, tally, &tally->compressed, RULE_COMPRESSION_TOO_NEW,
                                         "zstd-compressed code", outcome);
    finding->fix = upgrade_advice(trial, cuda_release_for_zstd()->driver,
                                  "rebuild with --compress-mode=speed");
}

static void report_jit(const Trial *trial, const Tally *tally, Outcome *outcome)
{
    const char *arch = arch_name(trial->arena, trial->gpu.arch);
    Finding *finding =
        report(trial, outcome, RULE_NEEDS_JIT, VERDICT_JIT, tally->binary,
               "for %s, %s has %s only as PTX, which the driver compiles at first use", arch,
               subject_of(trial, tally->binary),
               share_of_containers(trial, &tally->compiled.fates, &tally->all));
    finding->cause = "";
    finding->fix = str_format(trial->arena,
                              "to avoid the wait, use a build that has machine code for %s", arch);
    add_evidence(trial, finding, "has", describe_targets(trial, &tally->compiled.fates));
}

static void raise_to_release(Outcome *outcome, const CudaRelease *release, const Binary *binary,
                             const char *reason)
{
    if (release)
        floor_raise(&outcome->min_driver, (Floor){release->driver, binary->name, reason});
}

static void raise_floor(const Trial *trial, const Binary *binary, const CodeForm *form,
                        Outcome *outcome)
{
    if (form->compression == COMPRESSION_ZSTD)
        raise_to_release(outcome, cuda_release_for_zstd(), binary, "zstd-compressed code");
    if (form->target.kind == CODE_PTX)
        raise_to_release(
            outcome, cuda_release_for_ptx(form->ptx_isa), binary,
            str_format(trial->arena, "PTX %s", version_text(trial->arena, form->ptx_isa)));
    if (is_borrowed_cubin(form->target, trial->arch))
        raise_to_release(outcome, cuda_release_find(trial->arch->joins_major_from), binary,
                         "another GPU's machine code on a Jetson");
}

static Tally tally_of(const Trial *trial, const Binary *binary, const Fates *fates)
{
    Tally tally = {.binary = binary, .all = *fates};
    EACH (fate, fates) {
        if (fate->choice.fits != ANSWER_YES)
            continue;
        PUSH(trial->arena, &tally.loading, *fate);
        // PTX first: a driver that reads it is the higher need, and reads zstd too.
        Answer ptx = reads_chosen_ptx(trial, fate),
               compression = reads_chosen_compression(trial, fate);
        if (ptx != ANSWER_YES && ptx <= compression)
            affect(trial, &tally.too_new, fate, ptx);
        else if (compression != ANSWER_YES)
            affect(trial, &tally.compressed, fate, compression);
        else if (fate->choice.form->target.kind == CODE_PTX)
            affect(trial, &tally.compiled, fate, ANSWER_YES);
    }
    return tally;
}

void judge_chosen_code(const Trial *trial, const Binary *binary, const Fates *fates,
                       Outcome *outcome)
{
    Tally tally = tally_of(trial, binary, fates);
    Version cubin_toolkit = {0};
    EACH (fate, &tally.loading) {
        raise_floor(trial, binary, fate->choice.form, outcome);
        if (fate->choice.form->target.kind == CODE_CUBIN)
            cubin_toolkit = version_max(cubin_toolkit, fate->set->toolkit);
    }
    judge_cubin_toolkit(trial, binary, cubin_toolkit, outcome);
    if (tally.too_new.fates.count)
        report_ptx_too_new(trial, &tally, outcome);
    if (tally.compressed.fates.count)
        report_compression(trial, &tally, outcome);
    if (tally.compiled.fates.count)
        report_jit(trial, &tally, outcome);
}
