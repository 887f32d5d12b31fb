#include "facts/catalogue.h"

#include <string.h>
#include <zstd.h>

#include "base/json.h"
#include "base/span.h"
#include "base/text.h"
#include "facts/read.h"

// The bytes of a file in catalogue/, and a NUL.
#define EMBED(symbol, file)                                                                        \
    __asm__(".pushsection .rodata\n.balign 8\n" #symbol ":\n.incbin \"" GPUVET_CATALOGUE "/" file  \
            "\"\n.byte 0\n.popsection");                                                           \
    extern const char symbol[] __attribute__((visibility("hidden"))) // NOLINT

EMBED(catalogue_bytes, "catalogue.bin");
EMBED(names_without_gpu_code, "without-gpu-code.txt");

enum { INDEX_PART = 1 };

// The catalogue begins with a table of its parts. The first row holds only their count.
typedef struct {
    uint32_t offset, size, plain_size;
    uint32_t base; // if not 0, this part is a bit mask over the words of part `base`
} Part;

static Part part_at(uint32_t number)
{
    Part part;
    memcpy(&part, catalogue_bytes + number * sizeof part, sizeof part);
    return part;
}

static char *unpack(Arena *arena, Part part)
{
    char *plain = arena_buffer(arena, (size_t)part.plain_size + 1);
    // The bytes are the build's own, so only memory can be lacking.
    if (ZSTD_decompress(plain, part.plain_size, catalogue_bytes + part.offset, part.size) !=
        part.plain_size)
        arena_out_of_memory(arena);
    plain[part.plain_size] = '\0';
    return plain;
}

Strings catalogue_words(Arena *arena, uint32_t number)
{
    SCRATCH(scratch, arena);
    Part part = part_at(number), base = part_at(part.base);
    const uint8_t *bits = (const uint8_t *)unpack(scratch, part);
    const char *coded = unpack(scratch, base), *end = coded + base.plain_size;
    Text word = {.arena = scratch};
    Strings words = {0};
    for (size_t i = 0; coded < end; i++) {
        uint16_t shared;
        memcpy(&shared, coded, sizeof shared);
        size_t rest = strlen(coded + sizeof shared);
        word.length = shared;
        text_add_bytes(&word, coded + sizeof shared, rest);
        coded += sizeof shared + rest + 1;
        if (bits[i / 8] >> i % 8 & 1)
            PUSH(arena, &words, str_slice(arena, word.chars, word.length));
    }
    return words;
}

const Error *catalogue_facts(Arena *arena, const CatalogueWheel *wheel, SavedPackage *package)
{
    Part part = part_at(wheel->part);
    return facts_read_packed(arena, unpack(arena, part), part.plain_size, package);
}

Strings catalogue_requirements(Arena *arena, const CatalogueWheel *wheel)
{
    return wheel->requires_part
               ? str_split(arena, unpack(arena, part_at(wheel->requires_part)), "\n")
               : (Strings){0};
}

const CatalogueWheels *catalogue_wheels_of(const Catalogue *catalogue, const char *name)
{
    static const CatalogueWheels none;
    const CatalogueWheels *wheels = map_get(&catalogue->by_name, name);
    return wheels ? wheels : &none;
}

static void index_by_name(Arena *arena, Catalogue *catalogue)
{
    CatalogueWheels *same = NULL;
    EACH (wheel, &catalogue->wheels) {
        if (!same || !str_equal(same->items->name, wheel->name)) {
            same = NEW(arena, CatalogueWheels);
            same->items = wheel;
            map_put(arena, &catalogue->by_name, wheel->name, same);
        }
        same->count++;
    }
}

static CatalogueWheel wheel_of(Arena *arena, const json_t *item)
{
    CatalogueWheel wheel = {
        json_text_at(item, "name"),
        json_text_at(item, "version"),
        json_text_at(item, "file_name"),
        json_text_at(item, "sha256"),
        (uint64_t)json_integer_value(json_object_get(item, "size")),
        (uint32_t)json_integer_value(json_object_get(item, "part")),
        json_texts_at(arena, item, "pythons"),
        (uint32_t)json_integer_value(json_object_get(item, "requires")),
    };
    return wheel;
}

const Catalogue *catalogue_open(Arena *arena)
{
    const json_t *index = json_parse(arena, unpack(arena, part_at(INDEX_PART)), 0, NULL);
    const json_t *wheels = json_object_get(index, "wheels");
    Catalogue *catalogue = NEW(arena, Catalogue);
    catalogue->date = json_text_at(index, "date");
    catalogue->roots = json_texts_at(arena, index, "roots");
    catalogue->asked = json_texts_at(arena, index, "asked");
    for (size_t i = 0; i < json_array_size(wheels); i++)
        PUSH(arena, &catalogue->wheels, wheel_of(arena, json_array_get(wheels, i)));
    index_by_name(arena, catalogue);
    return catalogue;
}

bool is_known_without_gpu_code(const char *name)
{
    // A name that mentions a GPU never matches a listed prefix.
    if (safe_fnmatch("*@(cuda|gpu|rocm|-cu1[0-9])*", name, FNM_EXTMATCH) == 0)
        return false;
    size_t length = strlen(name);
    for (const char *at = names_without_gpu_code; *(at += strspn(at, BLANKS));) {
        size_t word = strcspn(at, *at == '#' ? "\n" : BLANKS);
        bool is_family = at[word - 1] == '*';
        if (is_family ? strncmp(at, name, word - 1) == 0
                      : word == length && memcmp(at, name, word) == 0)
            return true;
        at += word;
    }
    return false;
}
