#include "rules/fault_group.h"

#include <string.h>

#include "base/path.h"
#include "base/python_packaging.h"
#include "tables/libraries.h"

Finding *report_group(const FaultGroup *group, Rule rule, const Binary *binary, const char *message)
{
    static const Verdict effects[] = {[NEED_UNSEEN] = VERDICT_RUNS,
                                      [NEED_OPTIONAL] = VERDICT_RUNS,
                                      [NEED_FEATURE] = VERDICT_PARTIAL,
                                      [NEED_ESSENTIAL] = VERDICT_FAILS};
    const char *softening = group->first->comes_late
                                ? "; that matters unless another package loads it first"
                                : "; only some features need that";
    return report(group->context, group->outcome, rule, effects[group->need], binary, "%s%s",
                  message, group->need <= NEED_OPTIONAL ? softening : "");
}

const char *asker_of(const FaultGroup *group)
{
    const LoadedFile *asker = group->first->requester;
    return asker ? subject_of(group->context, asker->binary) : "the program";
}

const Binary *user_of(const LoadedFile *file)
{
    while (file && file->binary->library.name && file->requester)
        file = file->requester;
    return file ? file->binary : NULL;
}

void add_culprit(const FaultGroup *group, Finding *finding)
{
    Arena *arena = group->context->arena;
    const LoadedFile *culprit = group->first->culprit;
    const Package *package = culprit->binary->package;
    add_evidence(group->context, finding, "loads",
                 str_format(arena, "%s (%s%s%s)", path_collapse(arena, culprit->path),
                            via_text(arena, culprit), package ? "; from " : "",
                            package ? package_label(arena, package) : ""));
    if (group->first->requester)
        add_evidence(group->context, finding, "for", group->first->requester->binary->name);
}

const Fix *path_advice(const FaultGroup *group)
{
    Arena *arena = group->context->arena;
    const char *path = group->first->better_library_path, *dropped = group->first->dropped_folder;
    EACH (fault, &group->faults)
        if (!path || (*fault)->better_library_path != path)
            return NULL;
    enum { MAX_PATH_BYTES = 16 << 10 }; // a longer value would be repeated in many findings
    if (!dropped && strnlen(path, MAX_PATH_BYTES) == MAX_PATH_BYTES)
        return fix_advice(arena, "put the folders of these libraries on LD_LIBRARY_PATH");
    return fix_new(arena, (Fix){FIX_SET_VARIABLE, .variable = "LD_LIBRARY_PATH",
                                .value = *path ? path : NULL, .dropped = dropped});
}

Installer installer_for(const FaultGroup *group, const Package *package)
{
    return package ? package->installer : group->inventory->installer;
}

// An upper bound such as "<9.12" if later releases of the library have dropped this GPU; or "".
static const char *bound_for_gpu(const RuleContext *context, const Binary *library)
{
    Version latest = V2(library->library.version.part[0], UINT16_MAX);
    const GpuRefusal *refusal =
        context->arch && library->library.name
            ? library_refusal(library->library.name, latest, context->gpu.arch, NULL)
            : NULL;
    return refusal ? str_format(context->arena, "<%s", version_text(context->arena, refusal->first))
                   : "";
}

const Fix *newer_library_advice(const FaultGroup *group, const Binary *library)
{
    Arena *arena = group->context->arena;
    const Package *package = library->package;
    if (!package || !package->version)
        return fix_advice(arena, "install a newer %s", path_name(library->name));
    const char *key = package_key(arena, package->name),
               *bound = bound_for_gpu(group->context, library);
    EACH (user, &group->inventory->packages) {
        EACH (line, &(*user)->requirements) {
            SCRATCH(scratch, arena);
            PythonRequirement pin;
            if ((*user)->is_conda_record || !str_equal(package_key(scratch, *line), key) ||
                !python_requirement_parse(scratch, *line, &pin) ||
                !str_starts(pin.specifiers, "=="))
                continue;
            if (python_version_satisfies(package->version, pin.specifiers) != ANSWER_NO)
                return fix_with_remark(arena, fix_move(arena, package, MOVE_NEWER, NULL),
                                       "but %s pins this one", package_label(arena, *user));
            const char *spec = str_format(arena, "%s%s", key, pin.specifiers);
            return fix_install_one(arena, package->installer, spec);
        }
    }
    if (!*bound)
        return fix_move(arena, package, MOVE_NEWER, NULL);
    const char *spec = str_format(arena, "%s>%s,%s", package->name, package->version, bound);
    return fix_install_one(arena, package->installer, spec);
}
