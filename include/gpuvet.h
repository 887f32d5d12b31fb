/* libgpuvet: what was this GPU software built with, and will it run on that machine?
 *
 * Each question is one function. It returns NULL and sets a result, or returns an error and sets
 * the result to NULL. A result is immutable and owns everything in it. Its contents are the JSON
 * document that the command prints, and the gpuvet_value functions walk it.
 *
 * The library never prints, exits or keeps global state, and runs the user's software only where a
 * function says so. Any function may be called from several threads at once. The first archive that
 * is read loads libarchive or libzip into the process, where it stays.
 *
 * An options struct begins with its own size, so that it can grow:
 *
 *     gpuvet_check_options options = {.size = sizeof options, .paths = paths, .gpus = gpus};
 *
 * A zeroed field means the default. A list is an array of strings that ends with NULL.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef GPUVET_H
#define GPUVET_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Of the library that is loaded, as in "0.1.0". */
const char *gpuvet_version(void);

/* Errors */

typedef struct gpuvet_error gpuvet_error;

typedef enum {
    GPUVET_ERROR_USAGE = 1,       /* an option makes no sense, such as an unknown GPU */
    GPUVET_ERROR_UNREADABLE = 2,  /* a path is missing, or the system will not read it */
    GPUVET_ERROR_DAMAGED = 3,     /* a file is empty, cut short or malformed */
    GPUVET_ERROR_UNSUPPORTED = 4, /* a file is not of a kind that gpuvet reads */
    GPUVET_ERROR_LIMIT = 5,       /* a file is past a stated limit */
    GPUVET_ERROR_MEMORY = 6
} gpuvet_error_code;

gpuvet_error_code gpuvet_error_get_code(const gpuvet_error *error);
/* Names the file and the cause. It is UTF-8, and safe to print on a terminal. */
const char *gpuvet_error_get_message(const gpuvet_error *error);
void gpuvet_error_free(gpuvet_error *error); /* takes NULL too */

/* Results */

typedef struct gpuvet_result gpuvet_result;

typedef enum {
    GPUVET_FORMAT_TEXT = 0, /* for people; its wording may change */
    GPUVET_FORMAT_COLOR_TEXT = 1,
    GPUVET_FORMAT_JSON = 2,
    /* Only for a result of gpuvet_find() in which nothing is missing: */
    GPUVET_FORMAT_SHELL = 3,
    GPUVET_FORMAT_CMAKE = 4,
    GPUVET_FORMAT_TENSORFLOW = 5, /* needs GPUVET_FIND_AS_TENSORFLOW */
    /* For gpuvet_diff(), gpuvet_run(), gpuvet_fix(), and a gpuvet_check() about a machine: */
    GPUVET_FORMAT_MARKDOWN = 6,
    GPUVET_FORMAT_HTML = 7,
    GPUVET_FORMAT_SARIF = 8,
    GPUVET_FORMAT_JUNIT = 9
} gpuvet_format;

/* Sets `text` to a string that the caller releases with free(). */
gpuvet_error *gpuvet_result_render(const gpuvet_result *result, gpuvet_format format, char **text);
/* The same, with the words of the command that asked, which the HTML shows. They end with NULL. */
gpuvet_error *gpuvet_result_render_command(const gpuvet_result *result, gpuvet_format format,
                                           const char *const *command, char **text);
void gpuvet_result_free(gpuvet_result *result); /* takes NULL too */

/* A part of a result, valid until the result is freed. NULL stands for a value that is absent or
 * null, and every function here takes it, so calls can be chained. */
typedef struct gpuvet_value gpuvet_value;

typedef enum {
    GPUVET_TYPE_NULL = 0, /* or absent */
    GPUVET_TYPE_BOOLEAN = 1,
    GPUVET_TYPE_INTEGER = 2,
    GPUVET_TYPE_STRING = 3,
    GPUVET_TYPE_LIST = 4,
    GPUVET_TYPE_OBJECT = 5,
    GPUVET_TYPE_REAL = 6 /* only where a user wrote one, in gpuvet_read_config() */
} gpuvet_type;

const gpuvet_value *gpuvet_result_root(const gpuvet_result *result);
gpuvet_type gpuvet_value_type(const gpuvet_value *value);
const gpuvet_value *gpuvet_value_member(const gpuvet_value *object, const char *key);
/* How many items a list has, or members an object. */
size_t gpuvet_value_count(const gpuvet_value *value);
const gpuvet_value *gpuvet_value_item(const gpuvet_value *list, size_t index);
const char *gpuvet_value_key(const gpuvet_value *object, size_t index);
/* NULL for anything but a string. */
const char *gpuvet_value_string(const gpuvet_value *value);
/* 1 for true, and 0 for anything else that is not a number. */
int64_t gpuvet_value_integer(const gpuvet_value *value);

/* From best to worst. */
typedef enum {
    GPUVET_VERDICT_NONE = 0, /* the result or value has no verdict */
    GPUVET_VERDICT_RUNS = 1,
    GPUVET_VERDICT_JIT = 2,
    GPUVET_VERDICT_UNKNOWN = 3,
    GPUVET_VERDICT_CPU_ONLY = 4,
    GPUVET_VERDICT_PARTIAL = 5,
    GPUVET_VERDICT_FAILS = 6
} gpuvet_verdict;

/* The worst of a check. */
gpuvet_verdict gpuvet_result_verdict(const gpuvet_result *result);
/* Of an object that has a "verdict", such as one result or package, or of that string itself. */
gpuvet_verdict gpuvet_value_verdict(const gpuvet_value *value);
/* As the JSON spells it. NULL for GPUVET_VERDICT_NONE. */
const char *gpuvet_verdict_name(gpuvet_verdict verdict);

/* The numbers are the command's exit statuses. */
typedef enum {
    GPUVET_STATUS_PASSES = 0,
    GPUVET_STATUS_FAILS = 1,
    GPUVET_STATUS_ERROR = 2, /* the result is NULL */
    GPUVET_STATUS_UNKNOWN = 3
} gpuvet_status;

/* Whether the result of any question passes, as the command decides it. */
gpuvet_status gpuvet_result_status(const gpuvet_result *result);

/* The system that a question is about. Wherever one is asked for, NULL means this process's. */
typedef struct {
    size_t size;
    const char *root;               /* a folder that stands for "/", such as an unpacked image */
    const char *const *environment; /* "NAME=VALUE"; NULL means this process's */
    /* Called now and then during a long scan, on the calling thread. */
    void (*progress)(void *data, size_t done, size_t total);
    void *progress_data;
    /* For questions that call the GPU driver. With 0 it is loaded into this process, where it stays
     * and reads this process's variables. Otherwise it runs in forked children, which get
     * `environment` and this long to answer, so that a hang or crash becomes part of the result. */
    uint64_t driver_timeout_ms;
} gpuvet_host;

/* check: will this run on that machine? */

enum {
    GPUVET_CHECK_STRICT = 1 << 0,      /* every container of kernels must load, not just enough */
    GPUVET_CHECK_NO_DEPS = 1 << 1,     /* do not resolve libraries or symbols */
    GPUVET_CHECK_FAIL_ON_JIT = 1 << 2, /* the verdict `jit` does not pass */
    GPUVET_CHECK_VERBOSE = 1 << 3,     /* the text and the Markdown leave nothing out */
    GPUVET_CHECK_DOWNLOAD = 1 << 4,    /* for a lock: run uv or pip, to resolve and fetch wheels */
    GPUVET_CHECK_BUILD = 1 << 5,       /* can the toolchain compile CUDA code for these GPUs? */
    GPUVET_CHECK_ISOLATED = 1 << 6     /* leave out this system's CUDA libraries and compilers */
};

typedef struct {
    size_t size;
    uint64_t flags;
    const char *const *paths;  /* NULL means the host's active venv or conda environment */
    const char *const *gpus;   /* "H100", "8.6", "aws:p5" */
    const char *driver;        /* "570", "570.86.15" or "12.8"; NULL allows any */
    const char *min_driver;    /* the same, but raised to each GPU's first driver */
    const char *const *ignore; /* "RULE" or "RULE:GLOB" */
    /* Files as for gpuvet_machine. With neither these nor `gpus`, the machine is this one. */
    const char *const *on;
    const char *glibc; /* "2.28" */
    const char *cpu;   /* "x86_64" or "aarch64" */
    /* "cuda=12,cudnn=9": ask only whether each path is a library that fits those versions. */
    const char *compatible_with;
    const gpuvet_host *host;
    const char *into; /* an environment: judge it as if the packages in `paths` were installed */
    /* A result of gpuvet_machine(), as well as or in place of `on`, so that machines are read once
     * for many checks. It may be freed before this check's result. */
    const gpuvet_result *machines;
    /* For images: "hook" or "cdi". With NULL, a result that differs between them is unknown. */
    const char *container_runtime;
    const char *const *packages; /* the verdict is for these, and for what they load */
    const char *const *profiles; /* folders of package profiles, beside the built-in ones */
    const char *python; /* "3.12": for a lock. With NULL, one that the lock names or allows */
    const char *const *extras; /* for a project: its extras to install, as in uv */
    const char *const *groups; /* and its dependency groups, beside the default ones */
} gpuvet_check_options;

gpuvet_error *gpuvet_check(const gpuvet_check_options *options, gpuvet_result **result);

/* run: why did this program fail, or fall back on the CPU? It runs the command, with this
 * process's streams, and waits for it. */

enum {
    /* Pass on to the command the signals that this process gets. It must have no other thread. */
    GPUVET_RUN_FORWARD_SIGNALS = 1 << 0,
    /* Leave "results" empty, and read no file, if the run can have shown no error. */
    GPUVET_RUN_SKIP_HEALTHY = 1 << 1,
    /* Once the command has started, turn each descriptor that it inherited, apart from standard
     * error, into /dev/null in this process. A pipe then closes when the command closes it. */
    GPUVET_RUN_GIVE_UP_STREAMS = 1 << 2
};

typedef struct {
    size_t size;
    uint64_t flags;
    /* NULL imports each asked-for package, and runs a small computation for each framework. */
    const char *const *command;
    const char *environment; /* NULL means the command's own, or with no command the active one */
    /* For machines, packages, waivers and the host, whose variables the command gets. Or NULL. */
    const gpuvet_check_options *check;
} gpuvet_run_options;

/* That the command fails, or cannot start, is no error: the result has its "status". */
gpuvet_error *gpuvet_run(const gpuvet_run_options *options, gpuvet_result **result);

/* fix: which one change mends this environment? With any flag or a command, it locks the
 * environment and works in its folder .gpuvet, and puts off SIGHUP, SIGINT and SIGTERM until it
 * has cleaned up. It then runs the user's installer, and the command several times. */

enum {
    GPUVET_FIX_DOWNLOAD = 1 << 0, /* have uv, pip or conda install each candidate in a copy */
    GPUVET_FIX_APPLY = 1 << 1,    /* carry the plan out; packages need GPUVET_FIX_DOWNLOAD too */
    GPUVET_FIX_UNDO = 1 << 2      /* take the last plan back */
};

typedef struct {
    size_t size;
    uint64_t flags;
    const char *environment;    /* NULL means the command's own, the active one, or .venv */
    const char *const *command; /* that must pass in the copy; may be NULL */
    /* For machines, packages, waivers and the host, whose variables the command gets. Or NULL. */
    const gpuvet_check_options *check;
    uint64_t timeout_seconds; /* for each run of the command; 0 means 300 */
    uint64_t trials;          /* the most candidates to try in the copy; 0 means 12 */
    /* Called on the calling thread before each trial, with a printable line that describes it. */
    void (*progress)(void *data, const char *line);
    void *progress_data;
} gpuvet_fix_options;

/* That there is no plan is no error: the result's "outcome" says so. */
gpuvet_error *gpuvet_fix(const gpuvet_fix_options *options, gpuvet_result **result);

/* pick: which are the newest releases that run on that machine? */

enum {
    GPUVET_PICK_DOWNLOAD = 1 << 0,   /* run uv, to resolve and fetch what the catalogue lacks */
    GPUVET_PICK_FAIL_ON_JIT = 1 << 1 /* pass over releases whose verdict is `jit` */
};

typedef struct {
    size_t size;
    uint64_t flags;
    const char *const *requirements; /* "torch", "torchvision<0.25" */
    const char *python;              /* NULL means "3.12" */
    /* The rest are as for gpuvet_check(). */
    const char *const *gpus;
    const char *driver, *min_driver, *glibc, *cpu;
    const char *const *on;
    const gpuvet_result *machines;
    const char *const *profiles;
    const gpuvet_host *host;
    const char *const *files;  /* requirements files or projects, beside `requirements` */
    const char *const *extras; /* of those projects */
    const char *const *groups;
    const char *torch_backend; /* "auto" or "cu126": take torch from PyTorch's index */
} gpuvet_pick_options;

/* That none runs is no error: the result's "picks" is then empty. With GPUVET_PICK_DOWNLOAD, a
 * SIGHUP, SIGINT or SIGTERM that would end the process ends the search, and takes effect once the
 * result, which has what was known by then, is freed. */
gpuvet_error *gpuvet_pick(const gpuvet_pick_options *options, gpuvet_result **result);

/* inspect: what was this built with, and which GPUs does it cover? */

enum {
    GPUVET_INSPECT_KERNELS = 1 << 0,    /* list each kernel, which decompresses all the code */
    GPUVET_INSPECT_CONTAINERS = 1 << 1, /* list each container */
    GPUVET_INSPECT_TREE = 1 << 2        /* show which copy of each library would load, and why */
};

typedef struct {
    size_t size;
    uint64_t flags;
    const char *const *paths;
    const gpuvet_host *host;
} gpuvet_inspect_options;

gpuvet_error *gpuvet_inspect(const gpuvet_inspect_options *options, gpuvet_result **result);

/* diff: which GPUs, drivers or systems did a new build gain or lose? */

typedef struct {
    size_t size;
    const char *old_path, *new_path;
    const gpuvet_host *host;
    /* The rest are as for gpuvet_check(), but with no machine every known GPU is compared. */
    uint64_t flags; /* GPUVET_CHECK_STRICT and GPUVET_CHECK_FAIL_ON_JIT */
    const char *const *gpus;
    const char *driver, *min_driver, *glibc;
    const char *const *on;
    const gpuvet_result *machines;
    const char *const *ignore;
} gpuvet_diff_options;

gpuvet_error *gpuvet_diff(const gpuvet_diff_options *options, gpuvet_result **result);

/* facts: save what a check reads from a package, to judge it later without its bytes. The other
 * questions take the file in the package's place. */

typedef struct {
    size_t size;
    const char *path;            /* a wheel, conda package, archive, folder or binary */
    const char *output;          /* the file to write */
    const char *const *profiles; /* as for gpuvet_check(); the records that they name are kept */
    const gpuvet_host *host;     /* with no root */
} gpuvet_facts_options;

gpuvet_error *gpuvet_facts(const gpuvet_facts_options *options, gpuvet_result **result);

/* find: which CUDA, cuDNN, NCCL and TensorRT are installed, and which copies win? */

enum {
    GPUVET_FIND_AS_TENSORFLOW = 1 << 0 /* search as TensorFlow's find_cuda_config.py does */
};

typedef struct {
    size_t size;
    uint64_t flags;
    const gpuvet_host *host;
    const char *const *components; /* "cudnn", "cudnn=9", "nccl>=2.20"; NULL means all */
    const char *compatible_with;   /* "cuda=12,cudnn=9": the newest copies that fit these */
    const char *const *paths;      /* look only under these folders */
    const char *const *prefer;     /* look under these first */
} gpuvet_find_options;

/* A component that is absent is no error: the result lists it under "missing". */
gpuvet_error *gpuvet_find(const gpuvet_find_options *options, gpuvet_result **result);

/* machine: describe this machine, or those in some files, in the form that `on` takes. */

enum { GPUVET_MACHINE_REDACT = 1 << 0 /* leave out host names and UUIDs */ };

typedef struct {
    size_t size;
    uint64_t flags;
    /* Saved machines, pasted tool output, folders of them, or "-" for standard input. */
    const char *const *files;
    const gpuvet_host *host;
} gpuvet_machine_options;

gpuvet_error *gpuvet_machine(const gpuvet_machine_options *options, gpuvet_result **result);

/* devices: which devices does this process see? One that is not there has the type "UNKNOWN". */

/* From the n of "GPU:n" to CUDA ordinals. It must not change while another thread uses it. */
typedef struct gpuvet_device_map gpuvet_device_map;

gpuvet_device_map *gpuvet_device_map_new(void); /* empty, or NULL if there is no memory */
/* It is an error to give one logical id two ordinals. */
gpuvet_error *gpuvet_device_map_insert(gpuvet_device_map *map, uint32_t logical_id,
                                       uint32_t ordinal);
void gpuvet_device_map_reset(gpuvet_device_map *map);
void gpuvet_device_map_free(gpuvet_device_map *map); /* takes NULL too */

enum { GPUVET_DEVICES_BY_ORDINAL = 1 << 0 /* only the GPU with this `ordinal` */ };

typedef struct {
    size_t size;
    uint64_t flags;
    const char *name;             /* only "CPU", "/device:GPU:1" or "cuda:1"; NULL lists all */
    const gpuvet_device_map *map; /* for `name`; NULL takes each id as its own ordinal */
    uint64_t ordinal;
    const gpuvet_host *host;
} gpuvet_devices_options;

gpuvet_error *gpuvet_devices(const gpuvet_devices_options *options, gpuvet_result **result);

/* stamp: record how a package was built, in generated files or in a wheel. It runs git. */

enum { GPUVET_STAMP_VERSION_FROM_TAG = 1 << 0 /* a tag such as v1.0.0rc1 completes 1.0.0 */ };

typedef struct {
    size_t size;
    const char *format; /* "python", "paddle", "tensorflow", "c" or "json"; or else: */
    const char *wheel;
    const char *output; /* for a wheel, NULL replaces it */
    const char *name, *version;
    const char *source;          /* the git checkout; NULL means the current folder */
    const char *const *binaries; /* built files, or folders of them */
    const char *const *archs;    /* "8.0;9.0+PTX", as a build tool spells them */
    const char *dialect; /* that tool: "pytorch", "cmake", "tensorflow", "paddle" or "nvcc" */
    const char *const *components; /* that the build used: "cuda,cudnn", or "none" */
    const char *const *settings;   /* "KEY=VALUE" */
    const gpuvet_host *host;       /* with no root */
    const char *const *wheels;     /* more of them; `output` must then be NULL or a folder */
    uint64_t flags;
} gpuvet_stamp_options;

gpuvet_error *gpuvet_stamp(const gpuvet_stamp_options *options, gpuvet_result **result);

/* show: what does a wheel, module, binary or installed package record about its build? */

enum { GPUVET_SHOW_VERIFY = 1 << 0 /* list its "differences" from the binaries */ };

typedef struct {
    size_t size;
    uint64_t flags;
    const char *path;            /* or the name of a package in the host's active environment */
    const char *const *binaries; /* to verify with; NULL means the package's own */
    const gpuvet_host *host;     /* with no root */
} gpuvet_show_options;

gpuvet_error *gpuvet_show(const gpuvet_show_options *options, gpuvet_result **result);

/* The policy that the command takes its options from: the [tool.gpuvet] table of a TOML file, or
 * all of a file that has no [tool]. NULL means ./pyproject.toml, which may be absent or have no
 * such table. The result has "file", and "options" with the keys as they were written. */

gpuvet_error *gpuvet_read_config(const char *path, gpuvet_result **result);

/* explain: what does this rule id, or this run-time error, mean? NULL lists every rule. */

gpuvet_error *gpuvet_explain(const char *text, gpuvet_result **result);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
