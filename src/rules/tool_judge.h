// What the rules on a toolchain share.
#pragma once

#include "rules/context.h"

typedef struct {
    const RuleContext *context;
    const Inventory *inventory;
    const EntryPoint *entry;
    const ToolUse *use;
    bool sees_the_system; // the system that was read is the one that will run the tool
    Outcome outcome;
} ToolJudge;

// Reports "demo 1.0 compiles with nvcc 12.9, " followed by the formatted text.
Finding *report_tool(ToolJudge *judge, Rule rule, Verdict effect, const char *format, ...)
    PRINTF_LIKE(4, 5);
void report_unread_tool(ToolJudge *judge, const char *path);
// Whether the compiler has a target for this arch, and with this suffix unless it is 0.
bool compiler_knows(const Compiler *compiler, Arch arch, char suffix);
// Whether the driver reads the compiler's PTX.
void judge_ptx(ToolJudge *judge);

// rules/nvcc.c

void judge_nvcc_parts(ToolJudge *judge);
// False if the build does not serve the GPU with machine code.
bool judge_target_list(ToolJudge *judge);

// rules/tool_fixes.c

// The fix that installs NVIDIA's wheel of a part, such as "cuda-nvrtc", in one CUDA release.
// NULL where wheels are not how this environment gets CUDA.
const Fix *wheel_fix(const ToolJudge *judge, const char *part, Version cuda);
// The fix that installs another release of the tool. NULL unless the tool is a package of its own
// that no other package pins, as NVRTC's wheel may be.
const Fix *other_release_fix(const ToolJudge *judge, const char *specifier);
// `limit` is "", " or later" or " or older".
const Fix *toolkit_fix(const ToolJudge *judge, Version cuda, const char *limit);
const Fix *absent_tool_fix(const ToolJudge *judge);
// For a compiler that lacks the GPU. `wanted` is the first CUDA release that has the GPU or, with
// `is_dropped`, the last.
const Fix *target_fix(const ToolJudge *judge, Version wanted, bool is_dropped);
