// Zip files, through libzip.
#pragma once

#include "archive/listing.h"

// Inflates every member into the spool, on all cores, and so tests every checksum.
// A link has its target both as text and as its bytes.
const Error *zip_unpack(Unpacking *unpacking, Source file, Listing *listing);
