// The images that clusters run: Apptainer's SIF files and sandboxes, and enroot's squashfs files.
#pragma once

#include "archive/readers.h"

// `folder` is an inner path of `host`.
bool is_sandbox(Arena *arena, const Host *host, const char *folder);
// Its files stay on disk, and are opened when they are read.
const Error *sandbox_list(Unpacking *unpacking, const char *outer, Listing *listing);
// Whether it has a system of its own, and is not just a packed folder.
bool is_root_file_system(const Listing *listing);
// `is_sif` says that it is Apptainer's even without /.singularity.d.
ImageFiles cluster_image_of(Arena *arena, const Listing *listing, bool is_sif);
// For a host whose root is a sandbox: its variables become those that the sandbox's scripts set.
void enter_sandbox(Arena *arena, Host *host);
