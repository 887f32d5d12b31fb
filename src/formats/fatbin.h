// NVIDIA's fatbin containers. NVIDIA does not publish the layout; this one holds for CUDA 9.2 to
// 13.5. A container is a header and then its entries, each a header and a payload that is padded to
// 8 bytes. Integers are little-endian, and an entry's arch is major * 10 + minor.
//
// .nv_fatbin holds the containers that are registered at start-up, and __nv_relfatbin the inputs of
// a device link. Libraries also keep containers in ordinary data (.ldata in cuFFT, .cask_resource
// in cuBLASLt, .rodata in TensorFlow), where cuobjdump does not look. So every loaded data section
// is searched.
//
// Each registered container has a 24-byte wrapper: the magic 0x466243B1, a version and a pointer.
// Version 2 marks the output of a device link.
#pragma once

#include "io/source.h"
#include "model/code.h"

#define FATBIN_MAGIC "\x50\xED\x55\xBA"
// What registers a device-linked container; a pointer to the container follows.
#define FATBIN_LINKED_WRAPPER "\xB1\x43\x62\x46\x02\0\0\0"

// Reads the headers of the container at the start of `source`. Its entries must fill it exactly.
const Error *fatbin_read(Arena *arena, Source source, Container *container);
// An error if the entry is a cubin or PTX that is past a limit, and so would not be decoded.
const Error *fatbin_check_size(Arena *arena, const Entry *entry);
// The plain bytes of such an entry of `file`. False if they cannot be decoded.
bool fatbin_payload(Arena *arena, Source file, const Entry *entry, Source *payload);
// The start of a large compressed payload, with a NUL after its `size` bytes. Empty for any other.
const char *fatbin_payload_start(Arena *arena, Source file, const Entry *entry, size_t *size);
