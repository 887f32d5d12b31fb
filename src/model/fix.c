#include "model/fix.h"

const Fix *fix_new(Arena *arena, Fix fix)
{
    return arena_copy(arena, &fix, sizeof fix);
}

const Fix *fix_advice(Arena *arena, const char *format, ...)
{
    Text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    return fix_from_text(arena, text_string(&text));
}

const Fix *fix_from_text(Arena *arena, const char *text)
{
    return text ? fix_new(arena, (Fix){FIX_ADVICE, text}) : NULL;
}

const Fix *fix_nothing(Arena *arena, const char *text)
{
    return fix_new(arena, (Fix){FIX_NOTHING, text});
}

static Strings one_string(Arena *arena, const char *string)
{
    Strings strings = {0};
    PUSH(arena, &strings, string);
    return strings;
}

const Fix *fix_install(Arena *arena, Installer installer, const Strings *requirements)
{
    return fix_new(arena,
                   (Fix){FIX_INSTALL, .installer = installer, .requirements = *requirements});
}

const Fix *fix_install_one(Arena *arena, Installer installer, const char *requirement)
{
    Strings requirements = one_string(arena, requirement);
    return fix_install(arena, installer, &requirements);
}

const Fix *fix_reinstall(Arena *arena, const Package *package)
{
    if (!package || !package->version)
        return NULL;
    return fix_new(arena,
                   (Fix){FIX_REINSTALL, .installer = package->installer, .package = package});
}

const Fix *fix_remove(Arena *arena, Installer installer, const Strings *names)
{
    return fix_new(arena, (Fix){FIX_REMOVE, .installer = installer, .requirements = *names});
}

const Fix *fix_replace(Arena *arena, const Package *package, const char *requirement)
{
    return fix_new(arena, (Fix){FIX_REPLACE, .installer = package->installer, .package = package,
                                .requirements = one_string(arena, requirement)});
}

const Fix *fix_move(Arena *arena, const Package *package, MoveDirection direction,
                    const Package *suits)
{
    return fix_new(arena, (Fix){FIX_MOVE, .installer = package->installer, .package = package,
                                .direction = direction, .suits = suits});
}

const Fix *fix_set_variable(Arena *arena, const char *variable, const char *value)
{
    return fix_new(arena, (Fix){FIX_SET_VARIABLE, .variable = variable, .value = value});
}

const Fix *fix_prepend_path(Arena *arena, const char *variable, const char *folders)
{
    return fix_new(arena, (Fix){FIX_PREPEND_PATH, .variable = variable, .value = folders});
}

const Fix *fix_system_package(Arena *arena, const char *title, const char *debian_package)
{
    return fix_new(arena, (Fix){FIX_SYSTEM_PACKAGE, title, .value = debian_package});
}

const Fix *fix_then(Arena *arena, const Fix *first, const Fix *second)
{
    if (!first || !second)
        return first ? first : second;
    Fix joined = *first;
    joined.then = fix_then(arena, first->then, second);
    return fix_new(arena, joined);
}

const Fix *fix_or(Arena *arena, const Fix *first, const Fix *second)
{
    if (!first || !second)
        return first ? first : second;
    Fix joined = *first;
    joined.otherwise = fix_or(arena, first->otherwise, second);
    return fix_new(arena, joined);
}

const Fix *fix_with_remark(Arena *arena, const Fix *fix, const char *format, ...)
{
    Text remark = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&remark, format, arguments);
    va_end(arguments);
    Fix remarked = *fix;
    remarked.remark = text_string(&remark);
    return fix_new(arena, remarked);
}

const Fix *fix_way_of_kind(const Fix *fix, FixKind kind)
{
    EACH_WAY (way, fix)
        if (way->kind == kind)
            return way;
    return NULL;
}

Version fix_driver(const Fix *fix)
{
    const Fix *way = fix_way_of_kind(fix, FIX_DRIVER);
    return way ? way->version : (Version){0};
}
