// Text as people paste it.
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "base/text.h"
#include "base/version.h"
#include "model/machine.h"

// UTF-8 with \n line ends, and without byte-order marks, colour codes or typographic characters.
const Error *paste_clean(Arena *arena, const Text *bytes, const char **text);

// The lines that are not empty, with single spaces, and without the marks of a quotation or list.
// Tabs stay, as they may separate cells.
Strings paste_lines(Arena *arena, const char *text);

// What follows "KEY:" at the start of the line, in any letter case. NULL for another line.
const char *line_value(const char *line, const char *key);
// The same for a key that stands anywhere in the line.
const char *line_find_value(const char *line, const char *key);
// These take NULL, and give an unknown version for anything that cannot be one of their kind.
Version scan_driver_version(const char *text);
Version scan_cuda_level(const char *text);
// From "0x218410DE", which also holds NVIDIA's vendor id. 0 for anything else.
unsigned scan_pci_device(const char *text);
// From "8.6". 0 for anything else.
unsigned scan_capability(const char *text);
// NULL for "N/A" and its like.
const char *known_text(const char *text);
// Whether a compute mode lets no process use the GPU. It takes NULL.
bool is_prohibited_mode(const char *mode);

// pattern.c: patterns for the lines that programs print, so that each new form is a row and not a
// parser.
//
//   space  one or more spaces         ~  any spaces and tabs, or none
//   #      digits                     %  a word of letters, digits, dots, dashes and underscores
//   @      a time's fraction and zone, or nothing
//   *      the least text after which the pattern matches, up to its next `*`
//   $      the end of the line        {} what is between them is captured
//
// Anything else stands for itself, in any letter case, and so does what follows a backslash.
// Nothing is tried twice, and no part takes more than a few hundred bytes.

typedef struct {
    const char *start;
    size_t length;
} Capture;

// Matches the start of `text`, within its first line. Returns what follows, or NULL.
const char *pattern_match(const char *pattern, const char *text, Capture *capture);

// csv.c: rows of separated values, quoted as RFC 4180 says.

// The cells of the row that starts at line `*at`, trimmed, with the empty ones. A quoted cell may
// go on for some lines; `*at` is left at the last.
Strings csv_row(Arena *arena, const Strings *lines, size_t *at, char separator);
// The first of a comma, a semicolon, a tab and a bar that the line has outside quotes; else a
// comma.
char csv_separator(const char *line);

// hostlist.c: lists of nodes as Slurm, pdsh and clush fold them: "gpu[01-04,07],login".

// A text that is no such list is one name.
const Error *hostlist_expand(Arena *arena, const char *list, Strings *names);

// kfd.c: the files of /sys/class/kfd/kfd/topology: one "name number" pair a line.

// 0 if there is no such line. The lines are from paste_lines().
uint64_t kfd_property(const Strings *lines, const char *name);
// From the properties of one node. False if it is a CPU.
bool kfd_read_gpu(Arena *arena, const Strings *lines, Gpu *gpu);
