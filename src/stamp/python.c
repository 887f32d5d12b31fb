#include <string.h>
#include <strings.h>

#include "formats/stamp.h"
#include "stamp/generate.h"
#include "tables/components.h"

// A literal for any UTF-8 text. NULL becomes None.
static const char *quoted(Arena *arena, const char *string)
{
    if (!string)
        return "None";
    Text text = {.arena = arena};
    text_add(&text, "'");
    for (const unsigned char *at = (const unsigned char *)string; *at; at++)
        if (*at < ' ' || *at == 0x7F)
            text_add(&text, "\\x%02x", *at);
        else
            text_add(&text, "%s%c", *at == '\'' || *at == '\\' ? "\\" : "", *at);
    text_add(&text, "'");
    return text.chars;
}

static const char *truth_literal(Truth truth)
{
    return truth == TRUTH_UNKNOWN ? "None" : truth == TRUTH_YES ? "True" : "False";
}

static const char *target_list(Arena *arena, const Build *build)
{
    Strings names = target_names(arena, &build->targets);
    return names.count ? str_format(arena, "['%s']", str_join(arena, &names, "', '")) : "[]";
}

static const char *digits(Arena *arena, const Build *build, Component component, uint32_t count)
{
    return version_text(arena, version_cut(build->components[component], count));
}

const char *short_version(Arena *arena, const Build *build, Component component)
{
    return digits(arena, build, component, component == COMPONENT_CUDA ? 2 : 1);
}

static Text begin_module(Arena *arena)
{
    Text text = {.arena = arena};
    text_add(&text,
             "# " STAMP_BANNER "\n# flake8: noqa\n\"\"\"How this package was built.\"\"\"\n\n");
    return text;
}

// At the end, since Python looks for an encoding in the comments of the first two lines.
static const char *end_module(Text *text, const char *json)
{
    text_add(text, "\n\n# " STAMP_LABEL "%s\n", json);
    return text->chars;
}

static void add_function(Text *text, const char *name, const char *type, const char *value)
{
    text_add(text, "\n\ndef %s() -> %s:\n    return %s\n", name, type, value);
}

// Our own

static const char own_show[] = "\n\ndef show() -> None:\n"
                               "    \"\"\"Prints the version of a release or else the commit, and "
                               "what it was built with.\"\"\"\n"
                               "    if is_tagged:\n"
                               "        print('version:', version)\n"
                               "    else:\n"
                               "        print('commit:', commit or 'unknown')\n"
                               "    if dirty:\n"
                               "        print('dirty:', dirty)\n"
                               "    print('cuda:', cuda())\n"
                               "    print('cudnn:', cudnn())\n"
                               "    print('nccl:', nccl())\n"
                               "    print('tensorrt:', tensorrt())\n"
                               "    print('cuda_archs:', cuda_archs())\n"
                               "    print('min_driver:', min_driver)\n"
                               "    for key, value in extra.items():\n"
                               "        print(key + ':', value)\n";

static void add_own_variables(Text *text, const Build *build)
{
    static const char *const part_names[] = {"major", "minor", "patch"};
    Arena *arena = text->arena;
    VersionParts parts = version_parts(build->version);
    text_add(text, "name: Optional[str] = %s\n", quoted(arena, build->name));
    text_add(text, "version: Optional[str] = %s\n", quoted(arena, build->version));
    for (size_t i = 0; i < COUNT(part_names); i++)
        text_add(text, "%s: Optional[int] = %s\n", part_names[i],
                 parts.numbers.count ? str_format(arena, "%u", parts.numbers.part[i]) : "None");
    text_add(text, "suffix: Optional[str] = %s\n",
             quoted(arena, *parts.suffix ? parts.suffix : NULL));
    text_add(text, "commit: Optional[str] = %s\n", quoted(arena, build->commit));
    text_add(text, "is_tagged: bool = %s\n",
             truth_literal(truth_of(build->is_tagged == TRUTH_YES)));
    text_add(text, "dirty: Optional[bool] = %s\n", truth_literal(build->dirty));
    text_add(text, "min_driver: Optional[str] = %s\n",
             quoted(arena, version_text(arena, build->min_driver)));
    text_add(text, "components: Dict[str, str] = {\n");
    EACH_COMPONENT (component)
        if (build->components[component].count)
            text_add(text, "    '%s': '%s',\n", component_info(component)->name,
                     version_text(arena, build->components[component]));
    text_add(text, "}\nextra: Dict[str, str] = {\n");
    EACH (extra, &build->extra)
        text_add(text, "    %s: %s,\n", quoted(arena, extra->key), quoted(arena, extra->value));
    text_add(text, "}\n");
}

const char *python_module(Arena *arena, const Build *build, const char *json)
{
    Text text = begin_module(arena);
    text_add(&text, "from typing import Dict, List, Optional\n\n");
    add_own_variables(&text, build);
    EACH_ROW (component, main_components) {
        const char *name = component_info(*component)->name;
        add_function(&text, name, "Optional[str]", str_format(arena, "components.get('%s')", name));
    }
    add_function(&text, "cuda_archs", "List[str]", target_list(arena, build));
    text_add(&text, "%s", own_show);
    return end_module(&text, json);
}

// Paddle's

static const char paddle_show[] =
    "\n\ndef show() -> None:\n"
    "    labels = ['full_version', 'major', 'minor', 'patch', 'rc'] if is_tagged else ['commit']\n"
    "    for label in labels:\n"
    "        print(label + ':', globals()[label])\n"
    "    for fact in (cuda, cudnn, nccl, xpu_xre, xpu_xccl, xpu_xhpc, cinn, tensorrt, "
    "cuda_archs):\n"
    "        print(fact.__name__ + ':', fact())\n";

// NCCL moved its major to the ten thousands in 2.9. A major alone cannot be packed.
static const char *packed_nccl(Arena *arena, Version nccl)
{
    if (nccl.count < 2)
        return version_text(arena, nccl);
    uint32_t scale = version_compare(nccl, (Version)V2(2, 9)) < 0 ? 1000 : 10000;
    return str_format(arena, "%u", nccl.part[0] * scale + nccl.part[1] * 100 + nccl.part[2]);
}

static const char *paddle_archs(Arena *arena, const Build *build)
{
    Targets archs = {0};
    EACH (target, &build->targets)
        if (arch_vendor(target->arch) == VENDOR_NVIDIA)
            targets_add(arena, &archs, (Target){.arch = target->arch});
    Strings numbers = {0};
    EACH (target, &archs)
        PUSH(arena, &numbers, str_format(arena, "%u", target->arch));
    return str_join(arena, &numbers, ", ");
}

const char *paddle_module(Arena *arena, const Build *build, const char *json)
{
    Version numbers = version_parts(build->version).numbers;
    const struct {
        const char *variable, *function, *absent, *value;
    } rows[] = {
        {"full_version", NULL, "0.0.0", build->version},
        {"major", .value = str_format(arena, "%u", numbers.part[0])},
        {"minor", .value = str_format(arena, "%u", numbers.part[1])},
        {"patch", .value = str_format(arena, "%u", numbers.part[2])},
        {"rc", .absent = "0"},
        {"commit", NULL, "Unknown", build->commit},
        {"cuda_version", "cuda", "False", digits(arena, build, COMPONENT_CUDA, 2)},
        {"cudnn_version", "cudnn", "False", digits(arena, build, COMPONENT_CUDNN, 3)},
        {"nccl_version", "nccl", "0", packed_nccl(arena, build->components[COMPONENT_NCCL])},
        {"tensorrt_version", "tensorrt", "None", digits(arena, build, COMPONENT_TENSORRT, 3)},
        {"xpu_xre_version", "xpu_xre", "False", build_extra(build, "xpu_xre")},
        {"xpu_xccl_version", "xpu_xccl", "False", build_extra(build, "xpu_xccl")},
        {"xpu_xhpc_version", "xpu_xhpc", "False", build_extra(build, "xpu_xhpc")},
        {"cinn_version", "cinn", "False", build_extra(build, "cinn")},
        {"with_mkl", "mkl", "OFF", build_extra(build, "mkl")},
        {"with_pip_cuda_libraries", .absent = "OFF"},
        {"with_pip_tensorrt", .absent = "OFF"},
    };
    Text text = begin_module(arena);
    text_add(&text, "from typing import List\n\n");
    EACH_ROW (row, rows) {
        const char *given = build_extra(build, row->variable);
        text_add(&text, "%s = %s\n", row->variable,
                 quoted(arena, given        ? given
                               : row->value ? row->value
                                            : row->absent));
    }
    text_add(&text, "is_tagged = %s\n", truth_literal(truth_of(build->is_tagged == TRUTH_YES)));
    text_add(&text, "compiled_cuda_archs: List[int] = [%s]\n", paddle_archs(arena, build));
    EACH_ROW (row, rows)
        if (row->function)
            add_function(&text, row->function, "str", row->variable);
    add_function(&text, "xpu", "str", "xpu_xhpc_version");
    add_function(&text, "cuda_archs", "List[int]", "compiled_cuda_archs");
    text_add(&text, "%s", paddle_show);
    return end_module(&text, json);
}

// TensorFlow's

// Its `extra` holds the keys of build_info, in order, with Python literals as their values.
static Build tensorflow_pairs(Arena *arena, const Build *build)
{
    static const Component listed[] = {COMPONENT_CUDA, COMPONENT_CUDNN, COMPONENT_TENSORRT};
    bool has_cuda = build->components[COMPONENT_CUDA].count;
    Build pairs = {0};
    build_set_extra(arena, &pairs, "cpu_compiler", "''");
    build_set_extra(arena, &pairs, "is_cuda_build", truth_literal(truth_of(has_cuda)));
    build_set_extra(arena, &pairs, ROCM_BUILD_KEY, "False");
    build_set_extra(arena, &pairs, "is_tensorrt_build",
                    truth_literal(truth_of(build->components[COMPONENT_TENSORRT].count)));
    Build nvidias = {0};
    EACH (target, &build->targets)
        if (arch_vendor(target->arch) == VENDOR_NVIDIA)
            PUSH(arena, &nvidias.targets, *target);
    if (has_cuda || nvidias.targets.count)
        build_set_extra(arena, &pairs, "cuda_compute_capabilities", target_list(arena, &nvidias));
    EACH_ROW (component, listed) {
        const ComponentInfo *info = component_info(*component);
        const char *version = digits(arena, build, *component, info->tensorflow_digits);
        if (version)
            build_set_extra(arena, &pairs, str_format(arena, "%s_version", info->name),
                            quoted(arena, version));
    }
    EACH (extra, &build->extra)
        build_set_extra(arena, &pairs, extra->key,
                        strcasecmp(extra->value, "true") == 0    ? "True"
                        : strcasecmp(extra->value, "false") == 0 ? "False"
                                                                 : quoted(arena, extra->value));
    return pairs;
}

const char *tensorflow_module(Arena *arena, const Build *build, const char *json)
{
    Text text = begin_module(arena);
    Build pairs = tensorflow_pairs(arena, build);
    text_add(&text, "import collections\n\nbuild_info = collections.OrderedDict([\n");
    EACH (pair, &pairs.extra)
        text_add(&text, "    (%s, %s),\n", quoted(arena, pair->key), pair->value);
    text_add(&text, "])\n\ncuda_build_info = {\n");
    EACH_ROW (component, main_components)
        text_add(&text, "    '%s_version': %s,\n", component_info(*component)->name,
                 quoted(arena, short_version(arena, build, *component)));
    text_add(&text, "}\n");
    return end_module(&text, json);
}
