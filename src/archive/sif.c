// Source: pkg/sif of github.com/apptainer/sif.
#include "archive/readers.h"

enum { DESCRIPTOR_FIELDS_OFFSET = 88, MAX_DESCRIPTORS = 65536 };
enum { DATA_PARTITION = 0x4004, DATA_OCI_INDEX = 0x400A, DATA_OCI_BLOB = 0x400B };
enum { SYSTEM_SQUASHFS = 1, SYSTEM_EXT3, SYSTEM_ENCRYPTED = 5, SYSTEM_GOCRYPTFS };
enum { ROLE_ROOT = 2, ROLE_OVERLAY = 4 };

typedef struct __attribute__((packed)) {
    uint32_t type;
    uint8_t is_used;
    uint32_t id, group, link;
    uint64_t offset, size;
    char unused[168];
    uint32_t file_system, role; // of a partition
    char rest[376];
} Descriptor;

_Static_assert(sizeof(Descriptor) == 585, "as in the file");

// NULL if nothing stands in the way.
static const char *obstacle_in(const Descriptor *descriptor)
{
    if (descriptor->type == DATA_OCI_INDEX || descriptor->type == DATA_OCI_BLOB)
        return "holds OCI blobs; check the image that it was made from";
    if (descriptor->type != DATA_PARTITION)
        return NULL;
    if (descriptor->role == ROLE_OVERLAY)
        return descriptor->file_system == SYSTEM_EXT3
                   ? "has an ext3 overlay partition, which may change any file"
                   : "has an overlay partition, which may change any file";
    if (descriptor->role != ROLE_ROOT || descriptor->file_system == SYSTEM_SQUASHFS)
        return NULL;
    if (descriptor->file_system == SYSTEM_ENCRYPTED || descriptor->file_system == SYSTEM_GOCRYPTFS)
        return "is encrypted; check it before it is";
    return descriptor->file_system == SYSTEM_EXT3 ? "has an ext3 partition, which is not read"
                                                  : "has a root partition that is not squashfs";
}

const Error *sif_root(Arena *arena, Source file, Source *root)
{
    uint64_t fields[2] = {0}; // how many descriptors there are, and where
    bool is_whole = source_read(file, DESCRIPTOR_FIELDS_OFFSET, sizeof fields, fields);
    size_t roots = 0;
    if (fields[0] > MAX_DESCRIPTORS)
        return error_new(arena, ERROR_LIMIT, "has more than %d SIF descriptors", MAX_DESCRIPTORS);
    Source table = source_from(file, fields[1]);
    for (uint64_t i = 0; is_whole && i < fields[0]; i++) {
        Descriptor descriptor;
        is_whole = source_read(table, i * sizeof descriptor, sizeof descriptor, &descriptor);
        if (!is_whole || !descriptor.is_used)
            continue;
        if (obstacle_in(&descriptor))
            return error_new(arena, ERROR_UNSUPPORTED, "is a SIF image that %s",
                             obstacle_in(&descriptor));
        is_whole = source_holds(file, descriptor.offset, descriptor.size);
        if (descriptor.type == DATA_PARTITION && descriptor.role == ROLE_ROOT && !roots++)
            *root = source_slice(file, descriptor.offset, descriptor.size);
    }
    TRY(source_failure(arena, file));
    if (!is_whole)
        return error_new(arena, ERROR_DAMAGED, "is cut short");
    return roots == 1 ? NULL
                      : error_new(arena, ERROR_UNSUPPORTED, "is a SIF file with %s root partition",
                                  roots ? "more than one" : "no");
}
