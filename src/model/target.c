#include "model/target.h"

#include <string.h>

const char *arch_name(Arena *arena, Arch arch)
{
    return target_name(arena, (Target){CODE_CUBIN, arch, 0});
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

int target_compare(Target a, Target b)
{
    if (a.kind != b.kind)
        return a.kind < b.kind ? -1 : 1;
    if (a.arch != b.arch)
        return a.arch < b.arch ? -1 : 1;
    return a.suffix - b.suffix;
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

const char *targets_text(Arena *arena, const Targets *targets)
{
    Text text = {.arena = arena};
    EACH (target, targets) {
        text_add_bytes(&text, " ", text.length ? 1 : 0);
        add_name(&text, *target);
    }
    return text_string(&text);
}
