// The machine that software is judged against.
#pragma once

#include "base/version.h"
#include "model/binary.h"
#include "model/driver_version.h"
#include "model/target.h"

enum { MAX_GPUS = 256, MAX_MACHINES = 100 * 1000, MAX_CLUSTER_GPUS = 1000 * 1000 };

enum { NVIDIA_PCI_VENDOR = 0x10DE };

typedef struct {
    const char *name;           // NULL when only the arch is known
    Arch arch;                  // 0: not known
    unsigned documented_branch; // if this product is documented later than its generation
    const char *product;        // its name in the tables, if it was found there
    const char *uuid, *pci_bus_id;
    unsigned pci_device; // 0: not known
    bool is_listed;      // the machine's own driver lists it, and so supports it
    bool is_hidden;      // the process cannot use it
    bool is_prohibited;  // by its compute mode
    bool has_mig_on;
    bool is_tentative; // read from text that may not have been about a GPU at all

    // Of an AMD GPU:
    bool is_amd;        // needed only while its arch is not known
    Arch passed_off_as; // the arch that HSA_OVERRIDE_GFX_VERSION gives it, or 0
    Modes modes;
} Gpu;

typedef VEC(Gpu) Gpus;

// Bits. With both set, the driver loads neither machine code nor PTX.
typedef enum { JIT_AS_NEEDED = 0, JIT_FORCED = 1, JIT_FORBIDDEN = 2, JIT_MODE_COUNT = 4 } JitMode;

typedef struct {
    Version version;    // missing parts mean the newest release that has the rest
    Version cuda;       // its CUDA level; not known: any driver is allowed
    bool cuda_is_floor; // the level may be higher than `cuda`
    // On a Jetson or with cuda-compat, the machine's own number says nothing of what libcuda can
    // do. Then `version` is the branch that goes with `cuda`, and the number is in `reported`.
    bool follows_level;
    Version reported;
    JitMode jit;
} Driver;

typedef enum {
    DRIVER_WORKS,
    DRIVER_ABSENT,
    DRIVER_FINDS_NO_GPU,
    DRIVER_IS_STUB,
    DRIVER_MISMATCHED,
    DRIVER_FAILS, // with an error that says no more
    DRIVER_HANGS,
    DRIVER_CRASHES,
    DRIVER_STATUS_COUNT,
} DriverStatus;

typedef enum { PLATFORM_LINUX, PLATFORM_WSL, PLATFORM_JETSON, PLATFORM_COUNT } Platform;

// What came of starting the driver.
typedef struct {
    DriverStatus status;
    unsigned error;              // from cuInit
    const char *library;         // the libcuda that answered
    const char *visible_devices; // CUDA_VISIBLE_DEVICES; if AMD GPUs are hidden, NAME=VALUE
    bool nvml_is_mismatched;
} DriverState;

typedef struct {
    const char *name; // NULL for one that is made of options
    Gpus gpus;        // one for each physical GPU; in a group, one for each distinct GPU to judge
    Driver driver;
    bool driver_is_minimum; // a GPU that needs a newer driver is judged on its own first driver
    DriverState state;
    Platform platform;
    Version glibc;                    // not known: not given
    Cpu cpu;                          // CPU_NONE: not given
    const char *libcuda;              // the path that the loader gave the live probe, else NULL
    const char *path_without_libcuda; // LD_LIBRARY_PATH less that folder, if it is on it
    bool is_live;
    bool gpus_are_named;    // options named them, so they need not be in one machine
    bool gpus_are_untold;   // its description says nothing of GPUs, so it may have some
    bool is_cpu_node;       // a scheduler lists it, with no GPU
    const char *why_unread; // for a node whose output says nothing: "printed ...", "is empty"
    const char *features;   // a scheduler's tags, separated by commas; one may name the GPU

    // Set in a group, which stands for all the machines that are alike.
    Strings members;
    Gpus hidden;
    bool has_no_gpu;           // there is no GPU to judge, so `gpus` holds one blank item
    size_t cpu_nodes_left_out; // of the whole check
} Machine;

typedef VEC(Machine) Machines;

// One machine that stands for all those that get the same verdicts.
typedef Machine MachineGroup;
typedef Machines MachineGroups;

// The driver's version as its machine reports it.
Version driver_number(const Driver *driver);
// "driver 570.124 (CUDA 12.8)", or "any driver"
const char *driver_label(Arena *arena, const Driver *driver);
// "RTX 5090 (sm_120)", "sm_120", or "RX 6700 XT (gfx1031 as gfx1030)"
const char *gpu_label(Arena *arena, const Gpu *gpu);
Vendor gpu_vendor(const Gpu *gpu);
Vendors gpus_vendors(const Gpus *gpus);
// What the runtime matches code against. For an AMD GPU, its modes and any override are in it.
Target gpu_target(const Gpu *gpu);
// The name of that, or NULL if it says no more than the arch.
const char *gpu_target_name(Arena *arena, const Gpu *gpu);
// Whether the two get the same verdicts, under the same name.
bool gpus_are_alike(const Gpu *a, const Gpu *b);
// "2 x A100 (sm_80), T4 (sm_75)"
const char *gpus_label(Arena *arena, const Gpus *gpus);
// NULL when not known.
const char *gpu_arch_name(Arena *arena, const Gpu *gpu);
// Takes the names of uname, Debian and Kubernetes. CPU_NONE for any other, or for NULL.
Cpu cpu_from_name(const char *name);

// The words of a saved machine. The first of each is the default, and is not written.
extern const char *const jit_mode_names[JIT_MODE_COUNT];
extern const char *const driver_status_names[DRIVER_STATUS_COUNT];
extern const char *const platform_names[PLATFORM_COUNT];
