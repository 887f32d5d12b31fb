#include "formats/pe_tables.h"

#include <string.h>

enum {
    MAX_IMPORTS = 4096,
    MAX_FUNCTIONS = 4096, // of one library
    NAME_BYTES = 260,
    MAX_VERSION_BYTES = 64 * 1024,
};

// The two kinds of import differ only in which of their 32-bit fields hold what.
static const struct {
    PeTable table;
    size_t fields, name, functions, other_functions;
} layouts[] = {{PE_IMPORTS, 5, 3, 0, 4}, {PE_DELAYED_IMPORTS, 8, 1, 4, 4}};

typedef struct {
    uint32_t unused[3], name, first_ordinal, function_count, name_count, functions, names;
} ExportTable;

static Source table_of(const Pe *pe, PeTable table)
{
    return pe->tables[table] ? pe_bytes_at(pe, pe->tables[table]) : source_slice(pe->source, 0, 0);
}

static const char *name_at(Arena *arena, const Pe *pe, uint64_t address)
{
    char name[NAME_BYTES];
    source_peek_text(pe_bytes_at(pe, address), 0, name, sizeof name);
    return *name ? str_copy(arena, name) : NULL;
}

const Error *pe_imports(Arena *arena, const Pe *pe, PeImports *imports)
{
    EACH_ROW (layout, layouts) {
        Source rest = table_of(pe, layout->table);
        uint32_t fields[8];
        size_t size = layout->fields * sizeof *fields;
        for (; pe->tables[layout->table]; rest = source_from(rest, size)) {
            bool is_read = source_read(rest, 0, size, fields);
            if (is_read && !fields[layout->name])
                break;
            const char *library = is_read ? name_at(arena, pe, fields[layout->name]) : NULL;
            if (!library)
                return error_new(arena, ERROR_DAMAGED, "is damaged: its imports cannot be read");
            if (imports->count == MAX_IMPORTS)
                return error_new(arena, ERROR_LIMIT, "imports more than %d DLLs", MAX_IMPORTS);
            uint32_t functions = fields[layout->functions];
            PUSH(arena, imports,
                 {library, layout->table == PE_DELAYED_IMPORTS,
                  functions ? functions : fields[layout->other_functions]});
        }
    }
    return NULL;
}

Strings pe_imported_functions(Arena *arena, const Pe *pe, const PeImport *import)
{
    enum { HINT_BYTES = 2 };
    Strings names = {0};
    Source list = pe_bytes_at(pe, import->functions);
    uint64_t address;
    for (size_t i = 0; i < MAX_FUNCTIONS; i++) {
        if (!source_read(list, i * sizeof address, sizeof address, &address) || !address)
            break;
        bool is_by_number = address >> 63;
        const char *name = is_by_number ? NULL : name_at(arena, pe, address + HINT_BYTES);
        if (name)
            PUSH(arena, &names, name);
    }
    return names;
}

const char *pe_export_name(Arena *arena, const Pe *pe)
{
    ExportTable table;
    bool is_read = source_read(table_of(pe, PE_EXPORTS), 0, sizeof table, &table);
    return is_read ? name_at(arena, pe, table.name) : NULL;
}

// The names are sorted, since Windows uses a binary search too.
bool pe_exports_prefix(const Pe *pe, const char *prefix)
{
    ExportTable table;
    if (!source_read(table_of(pe, PE_EXPORTS), 0, sizeof table, &table))
        return false;
    Source names = pe_bytes_at(pe, table.names);
    for (uint64_t low = 0, high = table.name_count; low < high;) {
        uint64_t middle = (low + high) / 2;
        uint32_t address;
        char name[NAME_BYTES];
        if (!source_read(names, middle * sizeof address, sizeof address, &address))
            return false;
        source_peek_text(pe_bytes_at(pe, address), 0, name, sizeof name);
        int order = strncmp(name, prefix, strlen(prefix));
        if (order == 0)
            return true;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

// Resources are a tree by type, name and language. Returns the offset of a child, or 0.
static uint32_t resource_child(Source tree, uint32_t folder, uint32_t id)
{
    enum { ANY = 0, MOST_TYPES = 256, OFFSET_MASK = 0x7FFFFFFF };
    struct {
        uint32_t unused[3];
        uint16_t named, numbered;
    } header;
    struct {
        uint32_t id, offset;
    } child;
    if (!source_read(tree, folder, sizeof header, &header))
        return 0;
    for (size_t i = 0; i < MIN(header.named + header.numbered, (size_t)MOST_TYPES); i++)
        if (source_read(tree, folder + sizeof header + i * sizeof child, sizeof child, &child) &&
            (id == ANY || child.id == id))
            return child.offset & OFFSET_MASK;
    return 0;
}

static Source version_resource(const Pe *pe)
{
    enum { TYPE_VERSION = 16 };
    Source tree = table_of(pe, PE_RESOURCES);
    uint32_t at = resource_child(tree, 0, TYPE_VERSION);
    for (int level = 0; level < 2 && at; level++)
        at = resource_child(tree, at, 0);
    struct {
        uint32_t address, size;
    } leaf = {0};
    if (at)
        source_read(tree, at, sizeof leaf, &leaf);
    return source_slice(pe_bytes_at(pe, leaf.address), 0, MIN(leaf.size, MAX_VERSION_BYTES));
}

// Each text is its key and then its value, in UTF-16, with the value at a multiple of four bytes.
const char *pe_version_text(Arena *arena, const Pe *pe, const char *key)
{
    SCRATCH(scratch, arena);
    Source resource = version_resource(pe);
    const uint16_t *wide = source_load(scratch, resource, 0, resource.size);
    size_t length = wide ? resource.size / 2 : 0;
    char *narrow = arena_array(scratch, length + 2, 1);
    for (size_t i = 0; i < length; i++)
        narrow[i] = (char)(wide[i] < 0x80 ? wide[i] : '?');
    const char *found = memmem(narrow, length, key, strlen(key) + 1);
    if (!found)
        return NULL;
    size_t value_at = (size_t)(found - narrow) + strlen(key) + 1;
    return str_copy(arena, narrow + value_at + value_at % 2);
}
