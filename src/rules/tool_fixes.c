// The fixes for faults of a toolchain.
#include "rules/compilers.h"
#include "rules/tool_judge.h"

// The newest CUDA release that both the driver and the GPU can have.
static Version cuda_for_machine(const RuleContext *context)
{
    Version cuda = version_cut(context->driver.cuda, 2), last = context->arch->last_toolkit;
    return last.count && version_compare(last, cuda) < 0 ? last : cuda;
}

const Fix *profile_install_fix(const RuleContext *context, Installer installer,
                               const Strings *requirements, Version cuda)
{
    static const char field[] = "{cuda}";
    Arena *arena = context->arena;
    unsigned major = (cuda.count ? cuda : cuda_for_machine(context)).part[0];
    Strings filled = {0};
    EACH (text, requirements) {
        const char *at = strstr(*text, field);
        if (installer >= INSTALLER_CONDA) // conda has no extras, so take the bare name
            PUSH(arena, &filled, package_key(arena, *text));
        else
            PUSH(arena, &filled,
                 at ? str_format(arena, "%.*s%u%s", (int)(at - *text), *text, major,
                                 at + strlen(field))
                    : *text);
    }
    return filled.count ? fix_install(arena, installer, &filled) : NULL;
}

const Fix *wheel_fix(const ToolJudge *judge, const char *part, Version cuda)
{
    Arena *arena = judge->context->arena;
    const Inventory *inventory = judge->inventory;
    if (!part || cuda.part[0] < 11 || !inventory->is_environment ||
        inventory->installer >= INSTALLER_CONDA)
        return NULL;
    const char *suffix = cuda.part[0] < 13 ? str_format(arena, "-cu%u", cuda.part[0]) : "";
    return fix_install_one(arena, inventory->installer,
                           str_format(arena, "nvidia-%s%s==%s.*", part, suffix,
                                      version_text(arena, version_cut(cuda, 2))));
}

const Fix *other_release_fix(const ToolJudge *judge, const char *specifier)
{
    Arena *arena = judge->context->arena;
    const Package *package = judge->use->package;
    if (!package || !package->version || !package_profile(package)->role || package->is_pinned)
        return NULL;
    const char *spec = str_format(arena, "%s%s", package->name, specifier);
    return fix_install_one(arena, package->installer, spec);
}

const Fix *toolkit_fix(const ToolJudge *judge, Version cuda, const char *limit)
{
    Arena *arena = judge->context->arena;
    const char *release = version_text(arena, cuda);
    const char *variable = judge->use->variable                ? judge->use->variable
                           : judge->use->rule.toolkit_variable ? judge->use->rule.toolkit_variable
                                                               : "CUDA_HOME";
    const Fix *by_hand = fix_advice(arena, "install the CUDA %s toolkit%s, and point %s at it",
                                    release, limit, variable);
    if (judge->inventory->installer < INSTALLER_CONDA || judge->use->variable)
        return by_hand;
    const char *specs[] = {"cuda-nvcc", str_format(arena, "cuda-version=%s", release)};
    return fix_or(arena, fix_install(arena, judge->inventory->installer, &(Strings){specs, 2, 2}),
                  by_hand);
}

const Fix *absent_tool_fix(const ToolJudge *judge)
{
    Arena *arena = judge->context->arena;
    const ToolUse *use = judge->use;
    const ToolRule *rule = &use->rule;
    if (use->variable && rule->belongs_to == TOOL_OF_SYSTEM && !rule->compiler)
        return fix_or(arena, fix_set_variable(arena, use->variable, NULL),
                      fix_from_text(arena, rule->fix));
    if (rule->compiler == COMPILER_NVCC && !rule->fix)
        return use->cuda.count ? toolkit_fix(judge, version_cut(use->cuda, 2), "")
                               : toolkit_fix(judge, cuda_for_machine(judge->context), " or older");
    const Fix *fix = wheel_fix(judge, rule->wheel, use->cuda);
    if (!fix)
        fix = profile_install_fix(judge->context, judge->inventory->installer, &rule->install,
                                  use->cuda);
    if (!fix && rule->system_package)
        fix = fix_system_package(arena, rule->name, rule->system_package);
    return fix_or(arena, fix, fix_from_text(arena, rule->fix));
}

const Fix *target_fix(const ToolJudge *judge, Version wanted, bool is_dropped)
{
    Arena *arena = judge->context->arena;
    const ToolUse *use = judge->use;
    if (use->compiler.kind == COMPILER_NVCC)
        return toolkit_fix(judge, wanted, is_dropped ? " or older" : " or later");
    const char *release = version_text(arena, wanted);
    const Fix *fix =
        is_dropped || wanted.part[0] != use->compiler.version.part[0]
            ? NULL
            : other_release_fix(judge, str_format(arena, ">=%s,<%u", release, wanted.part[0] + 1));
    if (fix)
        return fix;
    const char *tool =
        str_format(arena, "the %s of CUDA %s or %s", compiler_kind_name(use->compiler.kind),
                   release, is_dropped ? "older" : "later");
    if (!use->package || use->package != judge->entry->request->package)
        return fix_advice(arena, "use %s", tool);
    Fix move = *fix_move(arena, use->package, is_dropped ? MOVE_OLDER : MOVE_NEWER, NULL);
    move.text = str_format(arena, "brings %s", tool);
    return fix_new(arena, move);
}
