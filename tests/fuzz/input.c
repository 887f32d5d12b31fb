#include "input.h"

#include <archive.h>
#include <archive_entry.h>
#include <ftw.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define OPENING "\n==> "
#define CLOSING " <==\n"
#define BLOBS "blobs/sha256/"

enum { MAX_PARTS = 64, DIGITS = 2 * SHA256_DIGEST_SIZE };

typedef struct {
    char name[NAME_MAX];
    char *bytes;
    size_t size;
} Part;

typedef char Digests[UCHAR_MAX + 1][DIGITS + 1];

_Noreturn void give_up(const char *why, const char *detail)
{
    fprintf(stderr, "%s: %s\n", why, detail);
    abort();
}

static bool write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wbe");
    if (!file)
        return false;
    fwrite(bytes, 1, size, file);
    return fclose(file) == 0;
}

// A tar within a tar lies on whole blocks too, so this mends both.
static void mend_tar_headers(char *bytes, size_t size)
{
    enum { BLOCK = 512, SUM_AT = 148, SUM_SIZE = 8, MAGIC_AT = 257 };
    for (char *block = bytes; size >= BLOCK; block += BLOCK, size -= BLOCK) {
        if (memcmp(block + MAGIC_AT, "ustar", strlen("ustar")) != 0)
            continue;
        unsigned sum = 0;
        memset(block + SUM_AT, ' ', SUM_SIZE);
        for (size_t i = 0; i < BLOCK; i++)
            sum += (unsigned char)block[i];
        snprintf(block + SUM_AT, SUM_SIZE, "%06o", sum & 0777777);
    }
}

static size_t split_parts(char *bytes, size_t size, Part parts[MAX_PARTS])
{
    char *end = bytes + size, *at = memmem(bytes, size, OPENING, strlen(OPENING));
    size_t count = 0;
    while (at && count < MAX_PARTS) {
        char *name = at + strlen(OPENING);
        char *start = memmem(name, (size_t)(end - name), CLOSING, strlen(CLOSING));
        if (!start)
            break;
        Part *part = &parts[count++];
        snprintf(part->name, sizeof part->name, "%.*s", (int)(start - name), name);
        part->bytes = start + strlen(CLOSING);
        at = memmem(part->bytes, (size_t)(end - part->bytes), OPENING, strlen(OPENING));
        part->size = (size_t)((at ? at : end) - part->bytes);
    }
    return count;
}

// The caller frees the part's new bytes.
static void fill_in_digests(Part *part, Digests digests)
{
    static const char mark[] = "sha256:";
    const char *at = part->bytes, *end = at + part->size;
    FILE *filled = open_memstream(&part->bytes, &part->size);
    for (const char *found; (found = memmem(at, (size_t)(end - at), mark, strlen(mark)));) {
        found += strlen(mark);
        const char *digits = found < end ? digests[(unsigned char)*found] : "";
        fwrite(at, 1, (size_t)(found - at), filled);
        fputs(digits, filled);
        at = found + (*digits != '\0');
    }
    fwrite(at, 1, (size_t)(end - at), filled);
    fclose(filled);
}

static void name_by_digest(Part *part, Digests digests)
{
    char *digits = digests[(unsigned char)part->name[strlen(BLOBS)]];
    uint8_t digest[SHA256_DIGEST_SIZE];
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, part->size, (const uint8_t *)part->bytes);
    sha256_digest(&hash, sizeof digest, digest);
    base16_encode_update(digits, sizeof digest, digest);
    memcpy(part->name + strlen(BLOBS), digits, DIGITS + 1);
}

// A name that cannot be written, or that could leave the folder, is passed over.
static void write_part(const char *folder, const Part *part)
{
    char path[PATH_MAX + NAME_MAX];
    if (strstr(part->name, ".."))
        return;
    snprintf(path, sizeof path, "%s/%.*s", folder, NAME_MAX - 1, part->name);
    for (char *slash = path + strlen(folder); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    write_file(path, part->bytes, part->size);
}

static void write_folder(const char *path, Part *parts, size_t count)
{
    Digests digests = {{0}};
    mkdir(path, 0700);
    for (Part *part = parts; part < parts + count; part++) {
        fill_in_digests(part, digests);
        mend_tar_headers(part->bytes, part->size);
        if (strncmp(part->name, BLOBS, strlen(BLOBS)) == 0)
            name_by_digest(part, digests);
        write_part(path, part);
        free(part->bytes);
    }
}

static void write_zip(const char *path, const Part *parts, size_t count)
{
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    archive_write_open_filename(zip, path);
    for (const Part *part = parts; part < parts + count; part++) {
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, part->name);
        archive_entry_set_mode(entry, AE_IFREG | 0644);
        archive_entry_set_size(entry, (la_int64_t)part->size);
        if (*part->name && archive_write_header(zip, entry) >= ARCHIVE_WARN)
            archive_write_data(zip, part->bytes, part->size);
        archive_entry_free(entry);
    }
    archive_write_free(zip);
}

void input_create(Input *input, Form form, const uint8_t *bytes, size_t size)
{
    const char *place = getenv("TMPDIR");
    snprintf(input->scratch, sizeof input->scratch, "%s/gpuvet-XXXXXX", place ? place : "/tmp");
    input->text = calloc(1, size + 1);
    if (!input->text || !mkdtemp(input->scratch))
        give_up("cannot make", input->scratch);
    memcpy(input->text, bytes, size);
    snprintf(input->file, sizeof input->file, "%s/input", input->scratch);
    snprintf(input->output, sizeof input->output, "%s/output", input->scratch);
    snprintf(input->path, sizeof input->path, "%s/%s", input->scratch,
             form == FORM_FOLDER  ? "folder"
             : form == FORM_WHEEL ? "ops-1.0-py3-none-manylinux_2_17_x86_64.whl"
                                  : "input");
    if (form == FORM_TAR)
        mend_tar_headers(input->text, size);
    if (!write_file(input->file, input->text, size))
        give_up("cannot write", input->file);
    Part parts[MAX_PARTS];
    if (form == FORM_FOLDER)
        write_folder(input->path, parts, split_parts(input->text, size, parts));
    if (form == FORM_WHEEL)
        write_zip(input->path, parts, split_parts(input->text, size, parts));
}

void input_load(Input *input, Form form, const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "rbe");
    uint8_t *bytes = file && !fstat(fileno(file), &status) ? malloc((size_t)status.st_size + 1) : 0;
    if (!bytes)
        give_up("cannot read", path);
    input_create(input, form, bytes, fread(bytes, 1, (size_t)status.st_size, file));
    fclose(file);
    free(bytes);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void input_remove(Input *input)
{
    enum { OPEN_FOLDERS = 16 };
    nftw(input->scratch, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(input->text);
}
