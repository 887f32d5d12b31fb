#include "model/links.h"

#include <elf.h>

enum { VERSION_HIDDEN = 0x8000, VERSION_INDEX = 0x7FFF, FIRST_VERSION = 2 };

bool links_bind_at_once(const Links *links)
{
    return links->flags & DF_BIND_NOW || links->flags_1 & DF_1_NOW;
}

bool links_shun_system_folders(const Links *links)
{
    return links->flags_1 & DF_1_NODEFLIB;
}

bool links_mark_a_program(const Links *links)
{
    enum { FLAG_PIE = 0x8000000 }; // DF_1_PIE, which the headers of glibc 2.17 lack
    return links->flags_1 & FLAG_PIE;
}

uint32_t symbol_hash(const char *name, size_t length)
{
    uint32_t hash = 5381;
    for (size_t i = 0; i < length; i++)
        hash = hash * 33 + (unsigned char)name[i];
    return hash;
}

Import import_of(const Symbols *symbols, const char *name, unsigned mark)
{
    Import import = {name, .hash = symbol_hash(name, strlen(name))};
    unsigned index = mark & VERSION_INDEX;
    EACH (need, &symbols->version_needs)
        if (index >= FIRST_VERSION && need->index == index)
            import.version = need;
    return import;
}

bool export_suits(const Symbols *symbols, unsigned mark, const Import *import)
{
    unsigned index = mark & VERSION_INDEX;
    const char *version = index < symbols->versions.count ? symbols->versions.items[index] : NULL;
    if (!import->version)
        return !(mark & VERSION_HIDDEN) || index <= FIRST_VERSION;
    return version ? str_equal(version, import->version->name) : !(mark & VERSION_HIDDEN);
}

bool symbols_have_version(const Symbols *symbols, const char *version)
{
    EACH (defined, &symbols->versions)
        if (str_equal(*defined, version))
            return true;
    return symbols->versions.count == 0;
}

bool symbols_import(const Symbols *symbols, const char *name)
{
    for (size_t i = 0; symbols && i < symbols->imports.count; i++)
        if (str_equal(symbols->imports.items[i].name, name))
            return true;
    return false;
}
