#include "model/target.h"

#include <string.h>

const char *arch_name(Arena *arena, Arch arch)
{
    return target_name(arena, (Target){CODE_CUBIN, arch, 0});
}

const char *target_name(Arena *arena, Target target)
{
    static const char *const prefixes[] = {
        [CODE_CUBIN] = "sm",
        [CODE_PTX] = "compute",
        [CODE_LTO_IR] = "lto",
        [CODE_UNKNOWN] = "unknown",
    };
    const char suffix[] = {target.suffix, '\0'};
    return str_format(arena, "%s_%u%s", prefixes[target.kind], target.arch, suffix);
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
    EACH (target, targets)
        text_add(&text, "%s%s", text.length ? " " : "", target_name(arena, *target));
    return text_string(&text);
}
