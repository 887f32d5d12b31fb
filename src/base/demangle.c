// C++ names, for display.
#include <setjmp.h>
#include <string.h>

#include "base/text.h"

// A name refers back to its own parts, so that 400 bytes can stand for terabytes.
enum { MAX_MANGLED_BYTES = 1024, MAX_PLAIN_BYTES = 64 << 10 };

// From libsupc++. Unlike __cxa_demangle() it allocates nothing, so it can be left at any point.
int __gcclibcxx_demangle_callback(const char *name, // NOLINT(bugprone-reserved-*,cert-dcl*)
                                  void (*take)(const char *, size_t, void *), void *context);

typedef struct {
    Text text;
    jmp_buf too_long;
} Output;

static void take_piece(const char *piece, size_t length, void *context)
{
    Output *output = context;
    if (output->text.length + length > MAX_PLAIN_BYTES)
        longjmp(output->too_long, 1);
    text_add_bytes(&output->text, piece, length);
}

static bool write_plain(const char *name, Output *output)
{
    output->text.length = 0;
    if (setjmp(output->too_long) != 0)
        return false;
    return __gcclibcxx_demangle_callback(name, take_piece, output) == 0;
}

// "DpT_" or "DpRKT1_": nothing lies between the expansion and its pack.
static bool is_bare_pack(const char *at)
{
    at += 2 + strspn(at + 2, "OPRK");
    const char *end = *at == 'T' ? at + 1 + strspn(at + 1, "0123456789") : at;
    return *at == 'T' && end[0] == '_' && end[1] != 'I';
}

// The demangler searches all of a pack expansion before it writes anything, so the limit on output
// cannot stop it. This makes a trial name, with a qualifier or a plain operator in place of each
// expansion. NULL if the name needs no trial.
static const char *without_packs(Arena *arena, const char *name)
{
    enum { FEW_REFERENCES = 24 }; // each begins with S, and at most doubles the length
    static const char *const swaps[][2] = {{"Dp", "VK"}, {"sp", "ng"}, {"sZ", "sz"}};
    size_t references = 0;
    for (const char *at = name; (at = strchr(at, 'S')); at++)
        references++;
    char *copy = str_copy(arena, name);
    EACH_ROW (swap, swaps)
        for (char *at = copy; references > FEW_REFERENCES && (at = strstr(at, (*swap)[0])); at++)
            if (!is_bare_pack(at))
                memcpy(at, (*swap)[1], 2);
    return str_equal(copy, name) ? NULL : copy;
}

const char *demangle(Arena *arena, const char *name)
{
    // Without the test for "_Z", a kernel called "f" would be demangled as the type float.
    if (!str_starts(name, "_Z") || strlen(name) > MAX_MANGLED_BYTES)
        return str_copy(arena, name);
    SCRATCH(scratch, arena);
    Output output = {.text.arena = scratch};
    const char *context = without_packs(scratch, name);
    bool is_plain = (!context || write_plain(context, &output)) && write_plain(name, &output);
    return str_copy(arena, is_plain ? text_string(&output.text) : name);
}
