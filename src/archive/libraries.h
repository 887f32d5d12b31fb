// libarchive and libzip, which are loaded when the first archive is opened. With the libraries that
// they bring, such as libxml2, ICU and libcrypto, they would double the time of every start.
//
// Call libzip.fread() for zip_fread(), and so on. A direct call would link the library again.
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <zip.h>

#include "base/error.h"
#include "io/source.h"

// clang-format off
#define LIBARCHIVE_FUNCTIONS(F) \
    F(entry_filetype) F(entry_free) F(entry_hardlink) F(entry_new2) F(entry_pathname) \
    F(entry_size) F(entry_sparse_count) F(entry_symlink) F(error_string) F(filter_bytes) \
    F(format) F(read_data) F(read_data_block) F(read_free) F(read_new) F(read_next_header2) \
    F(read_open1) F(read_set_callback_data) F(read_set_options) F(read_set_read_callback) \
    F(read_set_skip_callback) F(read_support_filter_bzip2) F(read_support_filter_xz) \
    F(read_support_format_ar) F(read_support_format_raw) F(read_support_format_tar) F(set_error)

#define LIBZIP_FUNCTIONS(F) \
    F(close) F(delete) F(discard) F(error_code_zip) F(error_fini) F(error_init) F(error_set) \
    F(error_strerror) F(error_to_data) F(fclose) F(file_add) F(file_get_error) \
    F(file_get_external_attributes) F(file_set_external_attributes) F(file_set_mtime) \
    F(fopen_index) F(fread) F(get_error) F(get_name) F(get_num_entries) F(name_locate) \
    F(open_from_source) F(source_buffer) F(source_free) F(source_function_create) \
    F(source_seek_compute_offset) F(stat) F(stat_index) F(strerror)
// clang-format on

#define LIBARCHIVE_POINTER(name) __typeof__(archive_##name) *(name);
#define LIBZIP_POINTER(name) __typeof__(zip_##name) *(name);

typedef struct {
    LIBARCHIVE_FUNCTIONS(LIBARCHIVE_POINTER)
} Libarchive;

typedef struct {
    LIBZIP_FUNCTIONS(LIBZIP_POINTER)
} Libzip;

// Each is filled once, by its function below, and then never changes.
extern Libarchive libarchive;
extern Libzip libzip;

// Any thread may call these, any number of times. A failure is also the arena's fatal error, so
// that no caller takes it for a fault of the archive.
const Error *libarchive_load(Arena *arena);
const Error *libzip_load(Arena *arena);

typedef struct {
    struct archive *archive;
    struct archive_entry *entry; // for read_next_header2()
} ArchiveReader;

// Starts a reader that lasts as long as the arena; libarchive's own shortcuts for that crash when
// an allocation fails. `skip` may be NULL. Open it with read_open1().
ArchiveReader archive_reader_create(Arena *arena, archive_read_callback *read,
                                    archive_skip_callback *skip, void *context);

// zip_source.c

// The zip file serves one thread, and lasts as long as `owner`. NULL if it cannot be opened, and
// then `error` says why.
zip_t *zip_open_source(Arena *owner, Source file, zip_error_t *error);
