#include "tables/dll_names.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/span.h"
#include "base/text.h"

static const struct {
    const char *names, *supplier;
} system_dlls[] = {
    {"@(api|ext)-ms-*", "Windows"},
    {"@(kernel32|kernelbase|ntdll|user32|gdi32|advapi32|shell32|shlwapi|ole32|oleaut32|combase|"
     "comctl32|comdlg32|ws2_32|wsock32|mswsock|iphlpapi|winhttp|wininet|bcrypt|bcryptprimitives|"
     "ncrypt|crypt32|secur32|wintrust|rpcrt4|userenv|psapi|dbghelp|imagehlp|version|winmm|setupapi|"
     "cfgmgr32|powrprof|pdh|netapi32|normaliz|imm32|dwmapi|uxtheme|msvcrt|ucrtbase|opengl32|glu32|"
     "dxgi|dxcore|d3d9|d3d11|d3d12|d3dcompiler_47|mfplat|mf|mfreadwrite).dll",
     "Windows"},
    {"@(vcruntime|msvcp|vcomp|concrt)140?(_*).dll", "the Visual C++ runtime"},
    {"python3*([0-9t]).dll", "python"},
};

bool is_dll_name(const char *name)
{
    size_t length = strlen(name);
    return length > 4 && strcasecmp(name + length - 4, ".dll") == 0;
}

// As in cudart64_110, nvrtc64_120_0.alt, nvinfer_10, and delvewheel's cudnn64_9-3f2a...
Version dll_stem(const char *name, char *stem, size_t size)
{
    Span rest = span_of(name);
    span_take(&rest, "lib");
    size_t length = strcspn(rest.chars, ".");
    const char *dash = memrchr(rest.chars, '-', length);
    if (dash && strspn(dash + 1, DIGITS "abcdef") >= 8)
        length = (size_t)(dash - rest.chars);
    Version version = {0};
    for (size_t at = 1; at + 1 < length && !version.count; at++) {
        if (rest.chars[at] == '_' && (version = version_scan(rest.chars + at + 1, NULL)).count)
            length = at;
    }
    Span base = {rest.chars, length};
    if (span_compare_folded(base, span_of("amdhip64")) != 0)
        span_take_last(&base, "64");
    bool is_driver = span_compare_folded(base, span_of("nvcuda")) == 0;
    bool is_not_the_driver = span_compare_folded(base, span_of("cuda")) == 0;
    if (is_not_the_driver || snprintf(stem, size, "lib%.*s", is_driver ? 4 : (int)base.length,
                                      is_driver ? "cuda" : base.chars) >= (int)size)
        *stem = '\0';
    unsigned number = version.part[0];
    if (number >= 1000) // a year, in CUPTI's
        return (Version){0};
    return number >= 80 ? (Version)V2(number / 10, number % 10) : version_cut(version, 1);
}

const char *dll_as_soname(Arena *arena, const char *name)
{
    char stem[64];
    if (!is_dll_name(name))
        return name;
    Version version = dll_stem(name, stem, sizeof stem);
    version = version_cut(version, version.part[0] <= 11 ? 2 : 1);
    return version.count ? str_format(arena, "%s.so.%s", stem, version_text(arena, version))
                         : str_format(arena, "%s.so", stem);
}

const char *system_dll_supplier(const char *name)
{
    EACH_ROW (row, system_dlls)
        if (glob_matches(row->names, name))
            return row->supplier;
    return NULL;
}
