// The installers' commands that carry a recipe out. Reports print them, and `gpuvet fix` runs them.
#pragma once

#include "model/fix_plan.h"

typedef enum { TOOL_PIP, TOOL_UV_PIP, TOOL_CONDA, TOOL_UV, TOOL_POETRY, TOOL_PIXI } PackageTool;

typedef struct {
    PackageTool tool;
    Strings words; // that follow the tool's name
    bool installs; // otherwise it removes
} PlanCommand;

typedef VEC(PlanCommand) PlanCommands;

// Removals come first, since removing a package deletes the files that it shares with another.
// With a NULL `project`, the commands are for a copy, where conda stands in for pixi.
PlanCommands plan_commands(Arena *arena, const Recipe *recipe, const ManagedProject *project);
// As a user types it: "uv pip".
const char *package_tool_name(PackageTool tool);
