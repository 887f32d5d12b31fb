#include "pick/from_catalogue.h"

#include "base/python_version.h"

bool is_catalogued(const Catalogue *catalogue, const char *name)
{
    EACH (wheel, &catalogue->wheels)
        if (wheel->part && str_equal(wheel->name, name))
            return true;
    return false;
}

bool stack_lock(Arena *arena, const CatalogueStack *stack, const LockedPackages *requested,
                const PythonPlatform *platform, Map *seen, Lock *lock)
{
    *lock = (Lock){LOCK_REQUIREMENTS, "the catalogue"};
    Text key = {.arena = arena};
    EACH (wanted, requested) {
        LockedPackage package = *wanted;
        package.version = package.marker = NULL;
        EACH (wheel, stack)
            if (str_equal((*wheel)->name, wanted->name) &&
                python_version_satisfies((*wheel)->version, wanted->specifiers) == ANSWER_YES &&
                catalogue_wheel_serves(arena, *wheel, platform))
                package.version = (*wheel)->version;
        if (!package.version)
            return false;
        PUSH(arena, &lock->packages, package);
        text_add(&key, "%s ", package.version);
    }
    return map_add(arena, seen, text_string(&key));
}
