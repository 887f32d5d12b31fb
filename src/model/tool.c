#include "model/tool.h"

unsigned highest_accepted(const NvccParts *nvcc, const HostCompiler *host)
{
    return str_equal(host->name, "clang") ? nvcc->highest_clang : nvcc->highest_gcc;
}

HostFault host_compiler_fault(const NvccParts *nvcc, const HostCompiler *host)
{
    if (!host->path)
        return HOST_ABSENT;
    if (!host->name)
        return HOST_UNREAD;
    if (highest_accepted(nvcc, host) && host->major > highest_accepted(nvcc, host))
        return HOST_TOO_NEW;
    if (str_equal(host->name, "gcc") && host->major < nvcc->lowest_gcc)
        return HOST_TOO_OLD;
    if (host->lacks_cxx)
        return HOST_LACKS_CXX;
    return host->clashing_function ? HOST_LIBC_CLASHES : HOST_SUITS;
}

const ToolUse *found_tool(const ToolUses *uses, const char *name)
{
    EACH (use, uses)
        if (use->path && str_equal(use->rule.name, name))
            return use;
    return NULL;
}
