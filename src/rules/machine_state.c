// The rules about a machine itself, whatever runs on it: no-gpu, driver-stub and driver-mismatch.
#include <string.h>

#include "base/path.h"
#include "rules/judge.h"
#include "tables/cuda_releases.h"
#include "tables/tables.h"

enum { SYSTEM_NOT_READY = 802, MISMATCH = 803, COMPAT_REFUSED = 804 };

#define OTHER_MACHINE "to check for another machine, pass --gpu, as in --gpu A100"

static MachineFault no_gpu(const char *message, const char *fix)
{
    return (MachineFault){RULE_NO_GPU, VERDICT_FAILS, message, NULL, fix};
}

static const char *subject(const MachineGroup *group)
{
    return group->is_live ? "this machine" : "the machine";
}

// The fix that takes the wrong libcuda off the search path. It names the folder that the loader
// searched and not the library's real one, since the library may be a link.
static const Fix *remove_libcuda_fix(Arena *arena, const MachineGroup *group)
{
    const char *library = group->libcuda ? group->libcuda : group->state.library;
    const char *folder = library ? path_folder(arena, library) : "the stubs folder";
    const char *path = group->path_without_libcuda;
    if (!path)
        return fix_advice(arena, "take %s off LD_LIBRARY_PATH and out of /etc/ld.so.conf.d",
                          folder);
    return fix_new(arena, (Fix){FIX_SET_VARIABLE, .variable = "LD_LIBRARY_PATH",
                                .value = *path ? path : NULL, .dropped = folder});
}

static MachineFault absent_driver(Arena *arena, const MachineGroup *group)
{
    if (group->platform == PLATFORM_WSL)
        return no_gpu("libcuda.so.1 cannot be loaded under WSL",
                      "install NVIDIA's driver on Windows, never a Linux one inside WSL, and see "
                      "that /usr/lib/wsl/lib is on the library path; " OTHER_MACHINE);
    if (group->platform == PLATFORM_JETSON)
        return no_gpu("libcuda.so.1 cannot be loaded on this Jetson",
                      "install JetPack, or start the container with --runtime nvidia");
    const char *module = driver_version_text(arena, driver_number(&group->driver));
    if (module)
        return no_gpu(
            str_format(arena, "kernel module %s is loaded, but libcuda.so.1 cannot be", module),
            "install the driver's libraries, or start the container with --gpus all");
    if (group->has_no_gpu)
        return no_gpu(str_format(arena, "%s has no NVIDIA GPU and no driver", subject(group)),
                      OTHER_MACHINE);
    return no_gpu(str_format(arena, "%s has an NVIDIA GPU, but no driver", subject(group)),
                  "install NVIDIA's driver; to see which would do, pass --gpu");
}

static MachineFault unseen_gpus(Arena *arena, const MachineGroup *group)
{
    const char *visible = group->state.visible_devices;
    if (group->hidden.count && visible)
        return no_gpu(str_format(arena, "CUDA_VISIBLE_DEVICES=%s hides every GPU: %s",
                                 str_shell_word(arena, visible), gpus_label(arena, &group->hidden)),
                      "unset it, list each GPU in it once, or ask the scheduler for a GPU");
    if (group->hidden.count && group->hidden.items[0].has_mig_on)
        return no_gpu(str_format(arena, "%s is in MIG mode, and no instance of it can be used",
                                 gpus_label(arena, &group->hidden)),
                      "create one with `nvidia-smi mig -cgi PROFILE -C`, or turn MIG off");
    if (!group->has_no_gpu || group->hidden.count)
        return no_gpu(
            str_format(arena, "%s has an NVIDIA GPU, but CUDA finds none", subject(group)),
            "see whether `nvidia-smi -L` lists it, and whether this process may open "
            "/dev/nvidia*");
    if (visible)
        return no_gpu(str_format(arena, "CUDA finds no GPU with CUDA_VISIBLE_DEVICES=%s",
                                 str_shell_word(arena, visible)),
                      "unset it and try again; " OTHER_MACHINE);
    return no_gpu(str_format(arena, "%s has no NVIDIA GPU", subject(group)), OTHER_MACHINE);
}

static MachineFault mismatch(Arena *arena, const MachineGroup *group)
{
    const DriverState *state = &group->state;
    const char *own = driver_version_text(arena, libcuda_file_version(state->library));
    const char *module = driver_version_text(arena, driver_number(&group->driver));
    const char *library = own ? str_format(arena, "libcuda %s", own) : "the driver's library";
    MachineFault fault = {RULE_DRIVER_MISMATCH, VERDICT_FAILS,
                          str_format(arena, "%s does not match the loaded kernel module%s%s",
                                     library, module ? ", " : "", module ? module : ""),
                          "\"Driver/library version mismatch\"",
                          "reboot, to load the module that came with it; if that does not help, "
                          "reinstall the driver"};
    if (state->error == MISMATCH)
        fault.symptom = "\"system has unsupported display driver / cuda driver combination\" (803)";
    if (state->error == COMPAT_REFUSED) {
        fault.message = str_format(arena, "%s, and this GPU does not allow forward compatibility",
                                   fault.message);
        fault.symptom = "\"forward compatibility was attempted on non supported HW\" (804)";
    }
    if (group->platform == PLATFORM_WSL) {
        fault.message = "a Linux libcuda loads in place of the one that WSL supplies";
        fault.symptom = "\"no CUDA-capable device is detected\", although nvidia-smi works";
        fault.fix = "put /usr/lib/wsl/lib first on LD_LIBRARY_PATH, and remove the Linux driver";
    } else if (state->library && strstr(state->library, "compat")) {
        fault.steps = remove_libcuda_fix(arena, group);
    }
    return fault;
}

static MachineFault failing_driver(Arena *arena, const MachineGroup *group)
{
    unsigned error = group->state.error;
    MachineFault fault = no_gpu(
        error ? str_format(arena, "the driver does not start: cuInit gives error %u", error)
              : "nvidia-smi cannot reach the driver",
        error == SYSTEM_NOT_READY
            ? "on a machine with NVSwitch, start nvidia-fabricmanager, of the driver's version"
            : "see whether the kernel module is loaded, and what `dmesg | grep NVRM` "
              "says; " OTHER_MACHINE);
    fault.symptom = error == SYSTEM_NOT_READY ? "\"system not yet initialized\""
                                              : "an error at the first CUDA call";
    return fault;
}

#define NO_HIP_DEVICE "\"no ROCm-capable device is detected\""

static MachineFault unseen_amd_gpus(Arena *arena, const MachineGroup *group)
{
    const char *setting = group->state.visible_devices, *gpus = gpus_label(arena, &group->hidden);
    MachineFault fault = no_gpu(
        str_format(arena, "this process may not open /dev/kfd, or the render node of %s", gpus),
        "add the user to the render group, or start the container with --device /dev/kfd "
        "--device /dev/dri");
    if (setting)
        fault = no_gpu(str_format(arena, "%s hides every GPU: %s", setting, gpus),
                       str_starts(setting, OVERRIDE_VARIABLE)
                           ? "unset it, or give it three numbers, as in 10.3.0"
                           : "unset it, list a GPU in it, or ask the scheduler for a GPU");
    fault.symptom = NO_HIP_DEVICE;
    return fault;
}

// For ROCm software on a machine with no usable GPU, where the state of NVIDIA's driver is
// irrelevant.
static MachineFault no_amd_gpu(Arena *arena, const MachineGroup *group)
{
    if (group->platform == PLATFORM_WSL)
        return (MachineFault){RULE_NO_GPU, VERDICT_UNKNOWN,
                              "under WSL, AMD's GPUs do not show to gpuvet", NO_HIP_DEVICE,
                              "run `rocminfo | gpuvet check PATH --on -`"};
    return (MachineFault){RULE_NO_GPU, VERDICT_FAILS,
                          str_format(arena, "%s has no AMD GPU that ROCm can use", subject(group)),
                          NO_HIP_DEVICE,
                          "see whether `rocminfo` lists one; to check for another machine, pass "
                          "--gpu, as in --gpu MI300X"};
}

MachineFault machine_fault(Arena *arena, const MachineGroup *group)
{
    if (group->has_no_gpu && gpus_vendors(&group->hidden) == VENDOR_AMD)
        return unseen_amd_gpus(arena, group);
    switch (group->state.status) {
    case DRIVER_ABSENT:
        return absent_driver(arena, group);
    case DRIVER_FINDS_NO_GPU:
        return unseen_gpus(arena, group);
    case DRIVER_IS_STUB:
        return (MachineFault){RULE_DRIVER_STUB, VERDICT_FAILS,
                              "the libcuda that loads is the toolkit's stub, not a driver", NULL,
                              .steps = remove_libcuda_fix(arena, group)};
    case DRIVER_MISMATCHED:
        return mismatch(arena, group);
    case DRIVER_FAILS:
        return failing_driver(arena, group);
    case DRIVER_HANGS: // it may only be slow, as with many GPUs and no persistence mode
        return (MachineFault){RULE_NO_GPU, VERDICT_UNKNOWN,
                              "the driver did not answer in time, so it may hang",
                              "a program that stalls at its first CUDA call",
                              "try again; if `nvidia-smi` is slow too, turn on persistence mode, "
                              "and look for Xid errors in `dmesg`"};
    case DRIVER_CRASHES:
        return (MachineFault){RULE_NO_GPU, VERDICT_FAILS, "the driver crashed when it was started",
                              "a crash at the first CUDA call", "reinstall the driver"};
    default:
        return group->has_no_gpu && !group->gpus_are_untold ? unseen_gpus(arena, group)
                                                            : (MachineFault){0};
    }
}

static Finding *report_unknown_gpu(const RuleContext *context, const MachineGroup *group,
                                   Outcome *outcome)
{
    const char *name = context->gpu.name, *why;
    if (group->why_unread)
        why = str_format(context->arena, "the node %s", group->why_unread);
    else if (group->has_no_gpu)
        why = "the description names no GPU";
    else if (!name)
        why = "the model of the GPU is not given";
    else if (str_ends(name, "..."))
        why = str_format(context->arena,
                         "the name '%s' is cut off, and may be that of several GPUs", name);
    else
        why = str_format(context->arena, "'%s' is not the name of one known GPU", name);
    Finding *finding = report(context, outcome, RULE_NO_KERNEL_IMAGE, VERDICT_UNKNOWN, NULL,
                              "cannot tell: %s", why);
    finding->symptom = NULL;
    finding->is_unread = group->why_unread != NULL;
    // The advice avoids --query-gpu=compute_cap, which driver 470 refuses.
    finding->fix =
        fix_advice(context->arena,
                   "run `nvidia-smi -L` or `gpuvet machine --json` there and pass that to --on, "
                   "or name the GPU with --gpu");
    if (group->why_unread)
        finding->fix =
            fix_advice(context->arena, "collect this node's output again, or take its lines out");
    if (is_amd_context(context))
        finding->fix =
            fix_advice(context->arena,
                       "run `rocminfo` there and pass that to --on, or name its processor, as in "
                       "--gpu gfx1100");
    return finding;
}

static void report_prohibited(const RuleContext *context, Outcome *outcome)
{
    Finding *finding = report(context, outcome, RULE_NO_GPU, VERDICT_FAILS, NULL,
                              "%s is in the compute mode \"prohibited\", so no process may use it",
                              gpu_label(context->arena, &context->gpu));
    finding->symptom = "\"CUDA-capable device(s) is/are busy or unavailable\"";
    finding->fix =
        fix_advice(context->arena,
                   "as root, run `nvidia-smi --compute-mode=DEFAULT`; or leave this GPU out of "
                   "CUDA_VISIBLE_DEVICES");
}

static void report_nvml_mismatch(const RuleContext *context, Outcome *outcome)
{
    Finding *finding = report(context, outcome, RULE_DRIVER_MISMATCH, VERDICT_RUNS, NULL,
                              "CUDA starts, but NVML does not match the loaded kernel module");
    finding->symptom = "\"Driver/library version mismatch\", from nvidia-smi and NCCL";
    finding->fix = fix_advice(context->arena, "reboot, to load the module that came with it");
}

// Reports a driver that is older than the tables. It has no CUDA level, which the other rules would
// take to mean "any driver".
static void judge_ancient_driver(const RuleContext *context, const Driver *driver, Outcome *outcome)
{
    const CudaRelease *oldest = cuda_release_oldest();
    if ((!driver->version.count && !driver->cuda.count) ||
        version_compare(driver->cuda, oldest->cuda) >= 0)
        return;
    report(context, outcome, RULE_DRIVER_TOO_OLD, VERDICT_UNKNOWN, NULL,
           "the driver is older than gpuvet's tables, which begin at %u (CUDA %s)",
           oldest->driver.part[0], version_text(context->arena, oldest->cuda));
}

void judge_machine_state(const RuleContext *context, const MachineGroup *group,
                         const Inventory *inventory, Outcome *outcome)
{
    // `group->state` describes NVIDIA's driver, unless the machine's only GPUs are hidden AMD ones.
    bool is_about_nvidia = !is_amd_context(context);
    MachineFault fault = is_about_nvidia ? machine_fault(context->arena, group) : (MachineFault){0};
    if (fault.message && group->has_no_gpu && !group->gpus_are_untold &&
        gpus_vendors(&group->hidden) != VENDOR_AMD && inventory_vendors(inventory) == VENDOR_AMD) {
        fault = no_amd_gpu(context->arena, group);
        is_about_nvidia = false;
    }
    if (is_about_nvidia && !fault.message && group->state.nvml_is_mismatched)
        report_nvml_mismatch(context, outcome);
    if (is_about_nvidia && !fault.message && context->gpu.is_prohibited)
        report_prohibited(context, outcome);
    if (is_about_nvidia)
        judge_ancient_driver(context, &group->driver, outcome);
    Finding *finding = NULL;
    if (fault.message) {
        finding = report(context, outcome, fault.rule, fault.effect, NULL, "%s", fault.message);
        finding->symptom = fault.symptom ? fault.symptom : finding->symptom;
        finding->fix = fault.steps ? fault.steps : fix_from_text(context->arena, fault.fix);
        if (is_about_nvidia && group->state.library)
            add_evidence(context, finding, "libcuda", group->state.library);
    }
    bool is_explained = fault.message && group->has_no_gpu && !group->gpus_are_untold;
    if (!context->gpu.arch && !is_explained)
        finding = report_unknown_gpu(context, group, outcome);
    if (finding)
        finding->lacks_gpu = !context->gpu.arch;
}
