// Static libraries, as GNU ar writes them.
#include <ar.h>
#include <string.h>

#include "formats/formats.h"

enum { MAX_MEMBERS = 1 << 20 };

static uint64_t decimal_field(const char *field, size_t width)
{
    uint64_t value = 0;
    for (size_t i = 0; i < width && field[i] >= '0' && field[i] <= '9'; i++)
        value = value * 10 + (uint64_t)(field[i] - '0');
    return value;
}

static const char *member_name(Arena *arena, const struct ar_hdr *header, Source long_names)
{
    char name[256] = "";
    if (header->ar_name[0] == '/')
        source_peek_text(long_names, decimal_field(header->ar_name + 1, sizeof header->ar_name - 1),
                         name, sizeof name);
    else
        memcpy(name, header->ar_name, sizeof header->ar_name);
    name[strcspn(name, "\n")] = '\0';
    char *trimmed = str_trim(arena, name);
    if (str_ends(trimmed, "/"))
        trimmed[strlen(trimmed) - 1] = '\0';
    return trimmed;
}

// The index holds each symbol's member offset, so it reveals a file that was cut between two
// members.
static bool index_fits(Source index, Source archive)
{
    uint32_t count, last_member;
    if (!source_read(index, 0, sizeof count, &count) || count == 0)
        return true;
    uint64_t last_at = 4 * (uint64_t)__builtin_bswap32(count);
    return source_read(index, last_at, sizeof last_member, &last_member) &&
           __builtin_bswap32(last_member) < archive.size;
}

const Error *ar_members(Arena *arena, Source archive, ArMembers *members)
{
    const Error *cut_short = error_new(arena, ERROR_DAMAGED, "is cut short: a member is missing");
    Source long_names = {0};
    for (uint64_t offset = SARMAG, count = 0; offset < archive.size; count++) {
        struct ar_hdr header;
        if (count == MAX_MEMBERS)
            return error_new(arena, ERROR_LIMIT, "has more than %d members", MAX_MEMBERS);
        if (!source_read(archive, offset, sizeof header, &header))
            return cut_short;
        if (memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) != 0)
            return error_new(arena, ERROR_DAMAGED, "is damaged: a member's header is malformed");
        offset += sizeof header;
        uint64_t size = decimal_field(header.ar_size, sizeof header.ar_size);
        Source bytes = source_slice(archive, offset, size);
        bool is_index = memcmp(header.ar_name, "/ ", 2) == 0;
        // Windows' libraries have a second index, in another form.
        if (bytes.size != size || (is_index && count == 0 && !index_fits(bytes, archive)))
            return cut_short;
        if (memcmp(header.ar_name, "//", 2) == 0)
            long_names = bytes;
        else if (!is_index && memcmp(header.ar_name, "/SYM64/", 7) != 0)
            PUSH(arena, members, {member_name(arena, &header, long_names), bytes});
        offset += size + size % 2;
    }
    return NULL;
}
