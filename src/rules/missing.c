// library-missing: absent, lost from its package, or present and out of reach.
#include "base/path.h"
#include "base/text.h"
#include "rules/fault_group.h"
#include "rules/rules.h"
#include "tables/libraries.h"
#include "tables/module_suppliers.h"
#include "tables/suppliers.h"

enum { MAX_NAMED = 8 };

static bool is_ffmpeg_library(const char *soname)
{
    return safe_fnmatch("lib@(av@(codec|device|filter|format|util)|sw@(resample|scale)).so*",
                        path_name(soname), FNM_EXTMATCH) == 0;
}

const char *missing_cause(Arena *arena, const LoadFault *fault)
{
    if (!fault->requester || fault->is_interpreter)
        return fault->name;
    if (fault->lost_by)
        return str_format(arena, "lost by %s", fault->lost_by->name);
    if (fault->copy_elsewhere)
        return "out of reach";
    if (is_framework_gpu_library(fault->name))
        return "a framework's";
    if (is_ffmpeg_library(fault->name))
        return "FFmpeg's";
    if (comes_with_rocm(fault->name))
        return "AMD's";
    return library_name(fault->name).info ? "NVIDIA's" : "others";
}

static Strings names_of(const FaultGroup *group)
{
    Strings names = {0};
    EACH (fault, &group->faults)
        strings_add_new(group->context->arena, &names, path_name((*fault)->name));
    return names;
}

// The fix that installs the missing libraries. NULL unless each has a known supplier, and
// installing them breaks no other package.
static const Fix *install_advice(const FaultGroup *group, const Binary *user)
{
    Arena *arena = group->context->arena;
    Strings packages = {0}, folders = {0};
    EACH (fault, &group->faults) {
        if (!(*fault)->supplier || (*fault)->supplier_breaks)
            return NULL;
        Strings specs = str_split(arena, (*fault)->supplier, " ");
        EACH (spec, &specs)
            strings_add_new(arena, &packages, *spec);
        if ((*fault)->supplier_folder)
            strings_add_new(arena, &folders, (*fault)->supplier_folder);
    }
    const Fix *install =
        fix_install(arena, installer_for(group, user ? user->package : NULL), &packages);
    if (!folders.count)
        return install;
    return fix_then(arena, install,
                    fix_prepend_path(arena, "LD_LIBRARY_PATH", str_join(arena, &folders, ":")));
}

// The missing library that best identifies a ROCm release. The HIP runtime's soname changes with
// each major release, while some other libraries keep theirs.
static const char *versioned_rocm_library(const FaultGroup *group)
{
    EACH (fault, &group->faults)
        if (str_starts(path_name((*fault)->name), "libamdhip64."))
            return path_name((*fault)->name);
    return path_name(group->first->name);
}

static const Profile *framework_of_library(const Inventory *inventory, const char *soname)
{
    EACH (profile, &inventory->frameworks)
        if ((*profile)->libraries && safe_fnmatch((*profile)->libraries, soname, FNM_EXTMATCH) == 0)
            return *profile;
    return NULL;
}

bool is_in_unread_framework(const Inventory *inventory, const LoadFault *fault)
{
    if (fault->kind != FAULT_MISSING || is_framework_gpu_library(fault->name))
        return false;
    EACH (package, &inventory->packages) {
        const char *libraries = package_profile(*package)->libraries;
        if ((*package)->is_unread && libraries &&
            safe_fnmatch(libraries, fault->name, FNM_EXTMATCH) == 0)
            return true;
    }
    return false;
}

// The framework that one of the libraries belongs to, if the environment lacks it altogether.
static const Profile *absent_framework(const FaultGroup *group)
{
    const Profile *framework = NULL;
    EACH (fault, &group->faults)
        if (!framework && !(*fault)->copy_elsewhere && !(*fault)->lost_by)
            framework = framework_of_library(group->inventory, (*fault)->name);
    EACH (package, &group->inventory->packages)
        if (framework && str_equal(package_profile(*package)->module, framework->module))
            return NULL;
    return group->inventory->packages.count ? framework : NULL;
}

static const Fix *other_release_of(Arena *arena, const LoadFault *fault, const Binary *user,
                                   const char *condition)
{
    if (!user->package || !user->package->version)
        return fix_advice(arena, "install a build of %s that %s",
                          user->package ? user->package->name : path_name(user->name), condition);
    const Package *package = user->package;
    const char *present = fault->other_release;
    Version cuda = present ? library_name_cuda(library_name(present)) : (Version){0};
    const char *twin = build_for_cuda(arena, package_key(arena, package->name), cuda.part[0]);
    if (twin && !package->is_conda_record)
        return fix_replace(arena, package, str_format(arena, "%s>=%s", twin, package->version));
    MoveDirection direction = !present                                          ? MOVE_EITHER_WAY
                              : strverscmp(present, path_name(fault->name)) > 0 ? MOVE_NEWER
                                                                                : MOVE_OLDER;
    return fix_new(arena,
                   (Fix){FIX_MOVE, condition, package->installer, .package = package, direction});
}

// Each major release of FFmpeg has its own sonames: libavcodec 58 is FFmpeg 4's, and 62 is 8's.
static const Fix *ffmpeg_advice(const FaultGroup *group, const Binary *user)
{
    enum { FIRST_MAJOR = 4, ITS_AVCODEC = 58 };
    Arena *arena = group->context->arena;
    unsigned major = 0;
    EACH (fault, &group->faults) {
        const char *name = path_name((*fault)->name);
        unsigned number = str_starts(name, "libavcodec.so.")
                              ? version_scan(name + strlen("libavcodec.so."), NULL).part[0]
                              : 0;
        major = number >= ITS_AVCODEC ? number - ITS_AVCODEC + FIRST_MAJOR : major;
    }
    if (group->inventory->installer >= INSTALLER_CONDA)
        return fix_install_one(arena, group->inventory->installer,
                               major ? str_format(arena, "ffmpeg=%u", major) : "ffmpeg");
    const char *name = user ? path_stem(arena, user->name) : "";
    // torchcodec and torchaudio ship one library for each major, such as libtorchcodec_core7.
    bool takes_several = *name && name[strlen(name) - 1] == (char)('0' + major);
    return major && !takes_several
               ? fix_system_package(
                     arena, str_format(arena, "the shared libraries of FFmpeg %u", major), NULL)
               : fix_system_package(arena, "FFmpeg's shared libraries", "ffmpeg");
}

static const Fix *framework_build_advice(const FaultGroup *group, const Profile *framework)
{
    Arena *arena = group->context->arena;
    bool is_for_amd = library_vendor(group->first->name) == VENDOR_AMD;
    const Fix *install = NULL;
    EACH (package, &group->inventory->packages)
        if (framework && !is_for_amd && (*package)->build.is_cpu_only &&
            (*package)->installer < INSTALLER_CONDA &&
            str_equal((*package)->build.framework, framework->module))
            install = gpu_build_fix(arena, *package);
    return fix_or(
        arena, install,
        fix_advice(arena, "install a %s build of %s, of the release that this was built for",
                   is_for_amd ? "ROCm" : "CUDA", framework ? framework->module : "its framework"));
}

// The Debian packages for libraries that slim images lack, and that wheels such as opencv-python
// take from the system. NULL if any missing library is not among them.
static const Fix *system_library_advice(const FaultGroup *group)
{
    static const struct {
        const char *soname, *debian_package;
    } libraries[] = {
        {"libGL.so.1", "libgl1"},
        {"libEGL.so.1", "libegl1"},
        {"libglib-2.0.so.0", "libglib2.0-0"},
        {"libgthread-2.0.so.0", "libglib2.0-0"},
        {"libX11.so.6", "libx11-6"},
        {"libXext.so.6", "libxext6"},
        {"libxcb.so.1", "libxcb1"},
        {"libSM.so.6", "libsm6"},
        {"libICE.so.6", "libice6"},
        {"libgomp.so.1", "libgomp1"},
    };
    Arena *arena = group->context->arena;
    Strings names = names_of(group), packages = {0};
    size_t known = 0;
    EACH (name, &names)
        EACH_ROW (row, libraries)
            if (str_equal(*name, row->soname)) {
                strings_add_new(arena, &packages, row->debian_package);
                known++;
            }
    return known == names.count ? fix_system_package(arena, str_join(arena, &names, ", "),
                                                     str_join(arena, &packages, " "))
                                : NULL;
}

static const Fix *absent_advice(const FaultGroup *group, const Binary *user)
{
    Arena *arena = group->context->arena;
    const LoadFault *fault = group->first;
    const Fix *install = group->inventory->packages.count ? install_advice(group, user) : NULL;
    const Profile *framework = framework_of_library(group->inventory, fault->name);
    if (is_framework_gpu_library(fault->name))
        return framework_build_advice(group, framework);
    if (is_ffmpeg_library(fault->name))
        return ffmpeg_advice(group, user);
    if (fault->supplier_breaks && user)
        return fix_with_remark(
            arena, other_release_of(arena, fault, user, "uses what is installed"),
            "%s would break %s", fault->supplier, package_label(arena, fault->supplier_breaks));
    if (fault->other_release && user) {
        const Fix *move = other_release_of(arena, fault, user,
                                           str_format(arena, "uses %s", fault->other_release));
        return install ? fix_or(arena, move, install)
                       : fix_with_remark(arena, move, "a link to it will not do");
    }
    if (comes_with_rocm(fault->name))
        return fix_advice(
            arena,
            "install a release of ROCm that has %s, and put its lib folder on LD_LIBRARY_PATH",
            versioned_rocm_library(group));
    if (!install && group->inventory->installer < INSTALLER_CONDA)
        install = system_library_advice(group);
    if (names_of(group).count > 1 && !install)
        return fix_advice(
            arena,
            "install the packages that supply these, or put their folders on LD_LIBRARY_PATH");
    return install ? install
                   : fix_advice(arena, "install %s, or put its folder on LD_LIBRARY_PATH",
                                path_name(fault->name));
}

// For an extension module that is itself absent, as opposed to a library that it needs.
static void report_missing_module(const FaultGroup *group)
{
    const LoadFault *fault = group->first;
    const EntryPoint *absent = NULL;
    EACH (entry, &group->inventory->entry_points)
        if (str_equal(entry->request->binary->path, fault->name))
            absent = entry;
    const Binary *module = absent ? absent->request->binary : NULL;
    Finding *finding = report_group(
        group, RULE_LIBRARY_MISSING, module,
        str_format(group->context->arena, "the module %s is %s", path_name(fault->name),
                   fault->lost_by ? "gone from its package"
                                  : "absent, or there only for another version of Python"));
    if (absent && absent->request->for_another_python)
        add_evidence(group->context, finding, "found", absent->request->for_another_python);
    finding->symptom = "\"ModuleNotFoundError\" or \"ImportError\"";
    finding->fix = module ? fix_reinstall(group->context->arena, module->package) : NULL;
    finding->fix = finding->fix ? finding->fix
                                : fix_advice(group->context->arena,
                                             "install the package again, for this Python");
}

static void report_missing_interpreter(const FaultGroup *group)
{
    Arena *arena = group->context->arena;
    const LoadFault *fault = group->first;
    Finding *finding = report_group(
        group, RULE_LIBRARY_MISSING, fault->requester->binary,
        str_format(arena, "%s is started by %s, which is absent", asker_of(group), fault->name));
    finding->symptom = "\"No such file or directory\", although the program is there";
    finding->fix =
        fix_advice(group->context->arena,
                   "install the C library that it was built for, or use a build for this system");
}

static void report_absent_framework(const FaultGroup *group, const Profile *framework)
{
    Arena *arena = group->context->arena;
    const Binary *user = user_of(group->first->requester);
    Strings names = names_of(group);
    Finding *finding =
        report_group(group, RULE_LIBRARY_MISSING, user,
                     str_format(arena, "%s is built on %s, and %s is not installed",
                                asker_of(group), framework->module, framework->module));
    add_evidence(group->context, finding, "lacks", str_join_some(arena, &names, MAX_NAMED));
    finding->cause = framework->module;
    finding->symptom = str_format(arena, "\"No module named '%s'\"", framework->module);
    Installer installer = installer_for(group, user ? user->package : NULL);
    // A profile lists PyPI's name first, and conda's last.
    size_t place = installer >= INSTALLER_CONDA ? framework->packages.count - 1 : 0;
    Fix install = *fix_install_one(arena, installer, framework->packages.items[place]);
    install.suits = user ? user->package : NULL;
    finding->fix = fix_new(arena, install);
}

static const Fix *missing_advice(const FaultGroup *group)
{
    const LoadFault *fault = group->first;
    if (fault->lost_by)
        return fix_reinstall(group->context->arena, fault->lost_by);
    if (path_advice(group))
        return path_advice(group);
    if (fault->copy_elsewhere)
        return fix_advice(
            group->context->arena,
            "putting that folder on LD_LIBRARY_PATH would not be enough, or would break "
            "something else; install matching packages");
    return absent_advice(group, user_of(fault->requester));
}

void report_missing(const FaultGroup *group)
{
    if (absent_framework(group)) {
        report_absent_framework(group, absent_framework(group));
        return;
    }
    if (group->first->is_interpreter) {
        report_missing_interpreter(group);
        return;
    }
    if (!group->first->requester && group->first->name[0] == '/') {
        report_missing_module(group);
        return;
    }
    const RuleContext *context = group->context;
    Arena *arena = context->arena;
    const LoadFault *fault = group->first;
    Strings names = names_of(group);
    const char *verb = names.count > 1 ? "are" : "is";
    const char *state = fault->lost_by          ? str_format(arena, "gone from the package %s",
                                                             package_label(arena, fault->lost_by))
                        : fault->copy_elsewhere ? "installed, but not where the loader looks"
                                                : "absent";
    Finding *finding = report_group(
        group, RULE_LIBRARY_MISSING, fault->requester ? fault->requester->binary : NULL,
        is_ffmpeg_library(fault->name)
            ? str_format(arena, "%s needs FFmpeg (%s), which is %s", asker_of(group),
                         str_join_some(arena, &names, 2), state)
            : str_format(arena, "%s needs %s, which %s %s", asker_of(group),
                         str_join_some(arena, &names, MAX_NAMED), verb, state));
    finding->symptom = str_format(
        arena, "\"%s: cannot open shared object file: No such file or directory\"", fault->name);
    strings_sort(&names);
    finding->cause = str_format(arena, "%s %s", group->cause, str_join(arena, &names, " "));
    if (fault->copy_elsewhere)
        add_evidence(context, finding, "found", fault->copy_elsewhere);
    else if (fault->other_release && !fault->lost_by)
        add_evidence(context, finding, "found",
                     str_format(arena, "only %s, of another release", fault->other_release));
    finding->fix = missing_advice(group);
    if (fault->loads_after)
        finding->fix = fix_or(arena, finding->fix,
                              fix_advice(arena, "import %s first, which loads %s",
                                         fault->loads_after, names.count > 1 ? "them" : "it"));
}

void report_needs_preload(const FaultGroup *group)
{
    Arena *arena = group->context->arena;
    Strings names = names_of(group);
    const LoadFault *fault = group->first;
    Finding *finding =
        report(group->context, group->outcome, RULE_LIBRARY_MISSING, VERDICT_RUNS,
               user_of(fault->requester), "%s finds %s only after %s", asker_of(group),
               str_join_some(arena, &names, MAX_NAMED), fault->detail);
    finding->symptom =
        str_format(arena, "\"%s: cannot open shared object file\", and the work stays on the CPU",
                   fault->name);
    finding->fix = fix_advice(arena, "run %s before the first use of the GPU", fault->detail);
}
