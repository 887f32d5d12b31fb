#include "model/target.h"

#include <string.h>

const char *arch_name(Arena *arena, Arch arch)
{
    return target_name(arena, (Target){arch & ARCH_AMD ? CODE_GFX : CODE_CUBIN, arch, 0});
}

#define SPIRV_NAME "amdgcnspirv"
#define UNKNOWN_GFX_NAME "gfx-unknown"

static void add_mode(Text *text, const char *name, uint8_t mode)
{
    if (mode != MODE_ANY)
        text_add(text, ":%s%c", name, mode == MODE_ON ? '+' : '-');
}

static void add_amd_name(Text *text, Target target)
{
    unsigned major = arch_major(target.arch), minor = gfx_minor(target.arch);
    if (target.arch == ARCH_AMD)
        text_add(text, target.kind == CODE_SPIRV ? SPIRV_NAME : UNKNOWN_GFX_NAME);
    else if (minor == GFX_ANY)
        text_add(text, "gfx%u-generic", major);
    else if (gfx_step(target.arch) == GFX_ANY)
        text_add(text, "gfx%u-%u-generic", major, minor);
    else
        text_add(text, "gfx%u%x%x", major, minor, gfx_step(target.arch));
    add_mode(text, "sramecc", target.modes.sramecc);
    add_mode(text, "xnack", target.modes.xnack);
}

// Without printf: a large library needs a hundred thousand of these.
static void add_name(Text *text, Target target)
{
    static const char *const prefixes[] = {
        [CODE_CUBIN] = "sm_",
        [CODE_PTX] = "compute_",
        [CODE_LTO_IR] = "lto_",
        [CODE_UNKNOWN] = "unknown_",
    };
    if (arch_vendor(target.arch) == VENDOR_AMD) {
        add_amd_name(text, target);
        return;
    }
    char digits[10], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + target.arch % 10);
    while (target.arch /= 10);
    text_add_bytes(text, prefixes[target.kind], strlen(prefixes[target.kind]));
    text_add_bytes(text, first, (size_t)(digits + sizeof digits - first));
    text_add_bytes(text, &target.suffix, target.suffix ? 1 : 0);
}

const char *target_name(Arena *arena, Target target)
{
    Text text = {.arena = arena};
    add_name(&text, target);
    return text.chars;
}

const char *target_scan_arch(const char *text, Target *target)
{
    size_t digits = strspn(text, "0123456789");
    if (digits < 2 || digits > 3 || text[0] == '0')
        return NULL;
    target->arch = (Arch)strtoul(text, NULL, 10);
    text += digits;
    target->suffix = '\0';
    if (*text == 'a' || *text == 'f')
        target->suffix = *text++;
    return text;
}

Arch gfx_of_numbers(uint64_t major, uint64_t minor, uint64_t step)
{
    return major >= 6 && major < 100 && minor < 10 && step < 16 ? GFX(major, minor, step) : 0;
}

// What follows "gfx".
static const char *scan_processor(const char *text, Arch *arch)
{
    size_t digits = strspn(text, "0123456789"), length = strspn(text, "0123456789abcdef");
    if (!digits || text[0] == '0' || length > 4 || digits + 1 < length)
        return NULL;
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    if (length > 2) {
        number = digits == length ? number / 10 : number;
        unsigned long step = strtoul((char[]){text[length - 1], '\0'}, NULL, 16);
        *arch = gfx_of_numbers(number / 10, number % 10, step);
        return *arch ? text + length : NULL;
    }
    bool has_minor = end[0] == '-' && end[1] >= '0' && end[1] <= '9';
    *arch = GFX(number, has_minor ? (unsigned)(end[1] - '0') : GFX_ANY, GFX_ANY);
    end += has_minor ? 2 : 0;
    return str_starts(end, "-generic") ? end + strlen("-generic") : NULL;
}

// Returns how many bytes it took.
static size_t scan_mode(const char *text, const char *name, uint8_t *mode)
{
    size_t length = strlen(name);
    if (*mode != MODE_ANY || !str_starts(text, name) || !strspn(text + length, "+-"))
        return 0;
    *mode = text[length] == '+' ? MODE_ON : MODE_OFF;
    return length + 1;
}

const char *target_scan_gfx(const char *text, Target *target)
{
    *target = (Target){str_starts(text, SPIRV_NAME) ? CODE_SPIRV : CODE_GFX, ARCH_AMD};
    if (target->kind == CODE_SPIRV)
        return text + strlen(SPIRV_NAME);
    if (str_starts(text, UNKNOWN_GFX_NAME))
        return text + strlen(UNKNOWN_GFX_NAME);
    text = str_starts(text, "gfx") ? scan_processor(text + strlen("gfx"), &target->arch) : NULL;
    for (size_t taken = 1; text && taken; text += taken) {
        taken = scan_mode(text, ":sramecc", &target->modes.sramecc);
        taken += scan_mode(text + taken, ":xnack", &target->modes.xnack);
    }
    return text;
}

const char *target_scan_processor(const char *text, Target *target)
{
    const char *end = target_scan_gfx(text, target);
    return target->arch != ARCH_AMD && gfx_step(target->arch) != GFX_ANY ? end : NULL;
}

int target_compare(Target a, Target b)
{
    if (a.kind != b.kind)
        return a.kind < b.kind ? -1 : 1;
    if (a.arch != b.arch)
        return a.arch < b.arch ? -1 : 1;
    if (a.modes.sramecc != b.modes.sramecc)
        return a.modes.sramecc - b.modes.sramecc;
    return a.modes.xnack != b.modes.xnack ? a.modes.xnack - b.modes.xnack : a.suffix - b.suffix;
}

void targets_add(Arena *arena, Targets *targets, Target target)
{
    size_t place = 0;
    while (place < targets->count && target_compare(targets->items[place], target) < 0)
        place++;
    if (place < targets->count && target_compare(targets->items[place], target) == 0)
        return;
    PUSH(arena, targets, target);
    memmove(targets->items + place + 1, targets->items + place,
            (targets->count - 1 - place) * sizeof target);
    targets->items[place] = target;
}

Vendors targets_vendors(const Targets *targets)
{
    Vendors vendors = 0;
    EACH (target, targets)
        vendors |= arch_vendor(target->arch);
    return vendors;
}

const char *targets_text(Arena *arena, const Targets *targets)
{
    Text text = {.arena = arena};
    EACH (target, targets) {
        text_add_bytes(&text, " ", text.length ? 1 : 0);
        add_name(&text, *target);
    }
    return text_string(&text);
}
