#include <string.h>
#include <strings.h>

#include "base/text.h"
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

// `example` goes in the module's docstring.
static Text begin_module(Arena *arena, const char *example)
{
    Text text = {.arena = arena};
    text_add(&text,
             "# " STAMP_BANNER
             "\n# flake8: noqa\n\"\"\"How this package was built.\n\n%s\n\"\"\"\n\n",
             example);
    return text;
}

static void add_all(Text *text, const char *names)
{
    Strings words = str_split(text->arena, names, " ");
    text_add(text, "__all__ = ['%s']\n\n", str_join(text->arena, &words, "', '"));
}

// The stamp goes last, since Python looks for an encoding in the comments of the first two lines.
static const char *end_module(Text *text, const char *json)
{
    text_add(text, "\n\n# " STAMP_LABEL "%s\n", json);
    return text->chars;
}

typedef struct {
    const char *name, *type, *expression, *summary;
    const char *value; // what it returns, as a literal
} Function;

// A value can be any text, so the docstring's example shows it only if it is plain.
static void add_function(Text *text, Function function)
{
    bool is_plain = safe_fnmatch("@(None|'*([-+._a-zA-Z0-9])'|\\[*([-+:_a-z0-9', ])\\])",
                                 function.value, FNM_EXTMATCH) == 0;
    text_add(text, "\n\ndef %s() -> %s:\n    \"\"\"%s\n\n", function.name, function.type,
             function.summary);
    if (str_equal(function.value, "None"))
        text_add(text, "    >>> %s() is None\n    True\n", function.name);
    else if (is_plain)
        text_add(text, "    >>> %s()\n    %s\n", function.name, function.value);
    else
        text_add(text, "    >>> bool(%s())\n    True\n", function.name);
    text_add(text, "    \"\"\"\n    return %s\n", function.expression);
}

static void add_show(Text *text, const char *first_label, const char *body)
{
    text_add(text,
             "\n\ndef show() -> None:\n"
             "    \"\"\"Prints the version of a release or else the commit, and what it was built "
             "with.\n\n    >>> show()  # doctest: +ELLIPSIS\n    %s: ...\n    \"\"\"\n%s",
             first_label, body);
}

static const char *built_with(Arena *arena, const char *title, const char *absent)
{
    return str_format(arena, "The version of %s that it was built with, or %s.", title, absent);
}

// gpuvet's own module

static const char own_show[] = "    if is_tagged:\n"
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
    Text text = begin_module(arena, ">>> cuda() == components.get('cuda')\nTrue");
    text_add(&text, "from typing import Dict, List, Optional\n\n");
    add_all(&text, "name version major minor patch suffix commit is_tagged dirty min_driver "
                   "components extra cuda cudnn nccl tensorrt cuda_archs show");
    add_own_variables(&text, build);
    EACH_ROW (component, main_components) {
        const ComponentInfo *info = component_info(*component);
        add_function(&text,
                     (Function){info->name, "Optional[str]",
                                str_format(arena, "components.get('%s')", info->name),
                                built_with(arena, info->title, "None"),
                                quoted(arena, version_text(arena, build->components[*component]))});
    }
    const char *targets = target_list(arena, build);
    add_function(&text, (Function){"cuda_archs", "List[str]", targets,
                                   "The targets that its device code was compiled for.", targets});
    add_show(&text, build->is_tagged == TRUTH_YES ? "version" : "commit", own_show);
    return end_module(&text, json);
}

// Paddle's version module

static const char paddle_show[] =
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

// A variable of paddle.version, and the function that returns it, if there is one.
typedef struct {
    const char *variable, *function, *title, *absent, *value;
} PaddleFact;

typedef VEC(PaddleFact) PaddleFacts;

static PaddleFacts paddle_facts(Arena *arena, const Build *build)
{
    Version numbers = version_parts(build->version).numbers;
    const PaddleFact rows[] = {
        {"full_version", .absent = "0.0.0", build->version},
        {"major", .value = str_format(arena, "%u", numbers.part[0])},
        {"minor", .value = str_format(arena, "%u", numbers.part[1])},
        {"patch", .value = str_format(arena, "%u", numbers.part[2])},
        {"rc", .absent = "0"},
        {"commit", .absent = "Unknown", build->commit},
        {"cuda_version", "cuda", "CUDA", "False", digits(arena, build, COMPONENT_CUDA, 2)},
        {"cudnn_version", "cudnn", "cuDNN", "False", digits(arena, build, COMPONENT_CUDNN, 3)},
        {"nccl_version", "nccl", "NCCL", "0",
         packed_nccl(arena, build->components[COMPONENT_NCCL])},
        {"tensorrt_version", "tensorrt", "TensorRT", "None",
         digits(arena, build, COMPONENT_TENSORRT, 3)},
        {"xpu_xre_version", "xpu_xre", "XPU's XRE", "False", build_extra(build, "xpu_xre")},
        {"xpu_xccl_version", "xpu_xccl", "XPU's XCCL", "False", build_extra(build, "xpu_xccl")},
        {"xpu_xhpc_version", "xpu_xhpc", "XPU's XHPC", "False", build_extra(build, "xpu_xhpc")},
        {"cinn_version", "cinn", "CINN", "False", build_extra(build, "cinn")},
        {"with_mkl", "mkl", NULL, "OFF", build_extra(build, "mkl")},
        {"with_pip_cuda_libraries", .absent = "OFF"},
        {"with_pip_tensorrt", .absent = "OFF"},
    };
    PaddleFacts facts = {0};
    EACH_ROW (row, rows) {
        PaddleFact fact = *row;
        const char *given = build_extra(build, row->variable);
        fact.value = quoted(arena, given ? given : row->value ? row->value : row->absent);
        PUSH(arena, &facts, fact);
    }
    return facts;
}

const char *paddle_module(Arena *arena, const Build *build, const char *json)
{
    PaddleFacts facts = paddle_facts(arena, build);
    const char *archs = str_format(arena, "[%s]", paddle_archs(arena, build));
    Text text =
        begin_module(arena, ">>> all(part.isdigit() for part in (major, minor, patch))\nTrue");
    text_add(&text, "from typing import List\n\n");
    add_all(&text, "cuda cudnn nccl show xpu xpu_xre xpu_xccl xpu_xhpc tensorrt cuda_archs");
    EACH (fact, &facts)
        text_add(&text, "%s = %s\n", fact->variable, fact->value);
    text_add(&text, "is_tagged = %s\n", truth_literal(truth_of(build->is_tagged == TRUTH_YES)));
    text_add(&text, "compiled_cuda_archs: List[int] = %s\n", archs);
    EACH (fact, &facts) {
        Function function = {fact->function, "str", fact->variable,
                             fact->title
                                 ? built_with(arena, fact->title, quoted(arena, fact->absent))
                                 : "Whether it was built with MKL: 'ON' or 'OFF'.",
                             fact->value};
        if (function.name)
            add_function(&text, function);
        function.name = "xpu";
        if (str_equal(fact->function, "xpu_xhpc"))
            add_function(&text, function);
    }
    add_function(&text, (Function){"cuda_archs", "List[int]", "compiled_cuda_archs",
                                   "The compute capabilities that it was compiled for.", archs});
    add_show(&text, build->is_tagged == TRUTH_YES ? "full_version" : "commit", paddle_show);
    return end_module(&text, json);
}

// TensorFlow's build_info module

// The result's `extra` holds the keys of build_info in order, with Python literals as their values.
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
    Text text = begin_module(arena, ">>> list(build_info) == sorted(build_info)\nTrue");
    Build pairs = tensorflow_pairs(arena, build);
    text_add(&text, "import collections\n\n");
    add_all(&text, "build_info cuda_build_info");
    text_add(&text, "build_info = collections.OrderedDict([\n");
    EACH (pair, &pairs.extra)
        text_add(&text, "    (%s, %s),\n", quoted(arena, pair->key), pair->value);
    text_add(&text, "])\n\ncuda_build_info = {\n");
    EACH_ROW (component, main_components)
        text_add(&text, "    '%s_version': %s,\n", component_info(*component)->name,
                 quoted(arena, short_version(arena, build, *component)));
    text_add(&text, "}\n");
    return end_module(&text, json);
}
