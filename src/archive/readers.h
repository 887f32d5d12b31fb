// The reader of each kind of archive and image, for archive.c.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "archive/image_store.h"
#include "archive/listing.h"
#include "base/map.h"
#include "base/text.h"
#include "io/source.h"

// tar.c: tar files, plain or compressed, and the ar file around a Debian package, through
// libarchive.

// The members of a plain tar are read in place, and those of a compressed one go to the spool. Some
// tools end an image's layer without the closing blocks, so those are required only with
// `is_download`.
const Error *tar_unpack(Unpacking *unpacking, Source file, bool is_download, Listing *listing);

// zip.c: zip files. libzip lists the members, and reads those of the rarer methods.

// Inflates the members into the spool, on all cores, and tests every checksum.
// A link has its target both as text and as its bytes.
const Error *zip_unpack(Unpacking *unpacking, Source file, Listing *listing);

// squashfs.c: lists a squashfs image. Its files are read where they lie, so nothing goes to the
// spool.

#define SQUASHFS_MAGIC "hsqs"

// `name` is for the error that a damaged block of data gives, when it is read later on.
const Error *squashfs_list(Unpacking *unpacking, const char *name, Source image, Listing *listing);

// lzo.c: decompresses one block of LZO1X, which enroot long used. liblzo2 is under the GPL.

// `size` comes as the room in `plain`. False if the block is malformed or does not fit.
bool lzo_decompress(const void *stored, size_t stored_size, void *plain, size_t *size);

// sif.c: the Singularity Image Format, of Apptainer and Singularity.

#define SIF_MAGIC "SIF_MAGIC"
enum { SIF_MAGIC_OFFSET = 32 };

// The squashfs partition that is the container's root. Any other kind is refused by name.
const Error *sif_root(Arena *arena, Source file, Source *root);

// image.c: container images that are made of layers.

typedef struct {
    Tree *tree;             // all the layers, applied in order
    Strings environment;    // "NAME=VALUE"
    const char *unfollowed; // a command of its scripts that may set more of them; or NULL
    bool has_other_platforms;
    bool is_for_apptainer;
} ImageFiles;

// `folder` is an inner path of `store`. Takes the image for `cpu`; failing that, the first.
const Error *image_unpack(Unpacking *unpacking, const Host *store, const char *folder, Cpu cpu,
                          ImageFiles *image);

// standard_input.c: an archive that comes through standard input, as from `docker save`.

// A redirected file is read in place, and a pipe is copied to the spool. `is_archive` is asked
// about the first bytes, so that any other stream is not read to its end.
const Error *open_standard_input(Unpacking *unpacking, bool (*is_archive)(Source head),
                                 Source *file);

// shell_settings.c: the variables that shell scripts plainly set, read without running them.

typedef struct {
    Arena *arena;
    Map variables; // name -> its value, and whether it is exported
    Strings names; // in the order in which they were first set
    // The first command that was not followed and may change where libraries are found, or NULL.
    const char *unfollowed;
} ShellSettings;

// Follows assignments and `export`, with quotes, $NAME, ${NAME}, ${NAME:-word} and ${NAME:+word}.
// What stands in a condition, a loop or a function is not followed.
void shell_settings_read(ShellSettings *settings, const char *script);
// "NAME=VALUE" for each one that is exported.
Strings shell_settings_exported(const ShellSettings *settings);
