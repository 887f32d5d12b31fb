// Tar files, plain or compressed, and the ar file around a Debian package, through libarchive.
#pragma once

#include "archive/listing.h"

// The members of a plain file are read where they lie; the others go to the spool.
// Some tools end an image's layer without the closing blocks, so only `is_download` asks for them.
const Error *tar_unpack(Unpacking *unpacking, Source file, bool is_download, Listing *listing);
