// The names that frameworks give to devices.
#include <string.h>

#include "machine/machine.h"

static DeviceName parse_device(const char *part)
{
    if (str_starts(part, "device:"))
        part += strlen("device:");
    static const struct {
        const char *word;
        DeviceType type;
    } types[] = {{"cpu", DEVICE_CPU}, {"gpu", DEVICE_GPU}, {"cuda", DEVICE_GPU}};
    EACH_ROW (row, types) {
        if (!str_starts(part, row->word))
            continue;
        const char *rest = part + strlen(row->word);
        if (!*rest || str_equal(rest, ":*"))
            return (DeviceName){.type = row->type};
        Version id = *rest == ':' ? version_parse(rest + 1) : (Version){0};
        if (id.count == 1)
            return (DeviceName){row->type, true, id.part[0]};
    }
    return (DeviceName){0};
}

DeviceName device_name_parse(Arena *arena, const char *text)
{
    DeviceName name = {0};
    Strings parts = str_split(arena, str_lower(arena, str_trim(arena, text)), "/");
    EACH (part, &parts) {
        if (str_starts(*part, "job:") || str_starts(*part, "replica:") ||
            str_starts(*part, "task:"))
            continue;
        bool is_second = name.type != DEVICE_UNKNOWN;
        name = parse_device(*part);
        if (is_second || name.type == DEVICE_UNKNOWN)
            return (DeviceName){0};
    }
    return name;
}
