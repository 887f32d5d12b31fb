#include "stamp/wheel.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/libraries.h"
#include "base/text.h"
#include "stamp/draft.h"

enum { MAX_TEXT_BYTES = 64 << 20 };

// A libzip source that reads from the wheel, and writes to a draft of the output.
struct WheelFile {
    Source input;
    uint64_t position;
    Draft *draft;
    zip_t *zip; // NULL once it is closed
    zip_error_t error;
};

static zip_int64_t failed(WheelFile *file, int code, int cause)
{
    libzip.error_set(&file->error, code, cause);
    return -1;
}

static zip_int64_t serve_reading(WheelFile *file, void *data, zip_uint64_t size,
                                 zip_source_cmd_t command)
{
    if (command == ZIP_SOURCE_READ) {
        size = MIN(size, file->input.size - file->position);
        if (size && !source_read(file->input, file->position, size, data))
            return failed(file, ZIP_ER_READ, EIO);
        file->position += size;
        return (zip_int64_t)size;
    }
    if (command == ZIP_SOURCE_STAT) {
        *(zip_stat_t *)data = (zip_stat_t){.valid = ZIP_STAT_SIZE, .size = file->input.size};
        return sizeof(zip_stat_t);
    }
    zip_int64_t place = libzip.source_seek_compute_offset(file->position, file->input.size, data,
                                                          size, &file->error);
    file->position = place < 0 ? file->position : (uint64_t)place;
    return MIN(place, 0);
}

static zip_int64_t serve(void *context, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
    WheelFile *file = context;
    const zip_source_args_seek_t *seek = data;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_READ:
    case ZIP_SOURCE_STAT:
    case ZIP_SOURCE_SEEK:
        return serve_reading(file, data, size, command);
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)file->position;
    case ZIP_SOURCE_WRITE:
        return draft_write(file->draft, data, size) ? (zip_int64_t)size
                                                    : failed(file, ZIP_ER_WRITE, errno);
    case ZIP_SOURCE_SEEK_WRITE:
        return lseek(file->draft->descriptor, seek->offset, seek->whence) < 0
                   ? failed(file, ZIP_ER_SEEK, errno)
                   : 0;
    case ZIP_SOURCE_TELL_WRITE:
        return lseek(file->draft->descriptor, 0, SEEK_CUR);
    case ZIP_SOURCE_ERROR:
        return libzip.error_to_data(&file->error, data, size);
    default: // opening, committing and closing are done around libzip's calls
        return 0;
    }
}

static void close_wheel(void *resource)
{
    WheelFile *file = resource;
    libzip.discard(file->zip);
    libzip.error_fini(&file->error);
}

static const Error *list_members(Arena *arena, Wheel *wheel)
{
    zip_int64_t count = libzip.get_num_entries(wheel->zip, 0);
    for (zip_int64_t i = 0; i < count; i++) {
        const char *name = str_copy(arena, libzip.get_name(wheel->zip, (zip_uint64_t)i, 0));
        if (!name)
            return error_new(arena, ERROR_DAMAGED, "is damaged: %s", libzip.strerror(wheel->zip));
        PUSH(arena, &wheel->names, name);
        if (safe_fnmatch("*.dist-info/METADATA", name, FNM_PATHNAME) != 0)
            continue;
        if (wheel->dist_info)
            return error_new(arena, ERROR_DAMAGED, "is damaged: it has two .dist-info folders");
        wheel->dist_info = str_slice(arena, name, strcspn(name, "/"));
    }
    return wheel->dist_info ? NULL
                            : error_new(arena, ERROR_UNSUPPORTED,
                                        "is not a wheel: it has no .dist-info/METADATA");
}

const Error *wheel_open(Arena *arena, const char *path, Wheel *wheel)
{
    WheelFile *file = NEW(arena, WheelFile);
    *wheel = (Wheel){.file = file};
    TRY(source_open(arena, arena, path, &file->input));
    char start[sizeof "PK"];
    if (!str_equal(source_peek_text(file->input, 0, start, sizeof start), "PK"))
        return error_new(arena, ERROR_UNSUPPORTED, "is not a wheel: it is not a zip file");
    TRY(libzip_load(arena));
    libzip.error_init(&file->error);
    arena_defer(arena, close_wheel, file);
    zip_source_t *source = libzip.source_function_create(serve, file, &file->error);
    wheel->zip = file->zip = source ? libzip.open_from_source(source, 0, &file->error) : NULL;
    if (wheel->zip)
        return list_members(arena, wheel);
    libzip.source_free(source);
    return error_new(arena, ERROR_DAMAGED, "is damaged or cut short: %s",
                     libzip.error_strerror(&file->error));
}

const Error *wheel_read(Arena *arena, const Wheel *wheel, const char *name, char **text)
{
    zip_stat_t member;
    *text = NULL;
    if (libzip.stat(wheel->zip, name, 0, &member) != 0)
        return NULL;
    if (member.size > MAX_TEXT_BYTES)
        return error_new(arena, ERROR_LIMIT, "%s is over %d MiB", name, MAX_TEXT_BYTES >> 20);
    char *bytes = arena_buffer(arena, member.size + 1);
    zip_file_t *file = libzip.fopen_index(wheel->zip, member.index, 0);
    // libzip compares the checksum only in a read that reaches the end.
    bool is_whole = file && libzip.fread(file, bytes, member.size) == (zip_int64_t)member.size &&
                    libzip.fread(file, bytes + member.size, 1) == 0;
    if (file)
        libzip.fclose(file);
    if (!is_whole)
        return error_new(arena, ERROR_DAMAGED, "is damaged: %s cannot be unpacked", name);
    bytes[member.size] = '\0';
    *text = bytes;
    return NULL;
}

static bool put_last(zip_t *zip, const NewMember *member, time_t time)
{
    zip_int64_t index = libzip.name_locate(zip, member->name, 0);
    if (index >= 0 && libzip.delete(zip, (zip_uint64_t)index) != 0)
        return false;
    zip_source_t *text = libzip.source_buffer(zip, member->text, strlen(member->text), 0);
    index = text ? libzip.file_add(zip, member->name, text, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0) {
        libzip.source_free(text);
        return false;
    }
    return libzip.file_set_mtime(zip, (zip_uint64_t)index, time, 0) == 0 &&
           libzip.file_set_external_attributes(zip, (zip_uint64_t)index, 0, ZIP_OPSYS_UNIX,
                                               (S_IFREG | 0644U) << 16) == 0;
}

const Error *wheel_rewrite(Arena *arena, Wheel *wheel, const NewMember *members, size_t count,
                           const char *model, const char *output)
{
    TRY(draft_open(arena, output, &wheel->file->draft));
    zip_stat_t dated;
    bool is_ready = libzip.stat(wheel->zip, model, 0, &dated) == 0;
    for (size_t i = 0; is_ready && i < count; i++)
        is_ready = put_last(wheel->zip, &members[i], dated.mtime);
    if (!is_ready || libzip.close(wheel->zip) != 0)
        return error_new(arena, ERROR_UNREADABLE, "cannot write %s: %s", output,
                         libzip.strerror(wheel->zip));
    wheel->zip = wheel->file->zip = NULL;
    return draft_commit(arena, wheel->file->draft);
}
