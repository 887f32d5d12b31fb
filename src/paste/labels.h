// The labels by which launchers and loggers say whose output a line is.
#pragma once

#include "base/text.h"

// In the order in which they are tried.
typedef enum {
    LABELS_OF_LAUNCHER, // a line above each output that only Ansible or pssh writes
    LABELS_IN_FRAME,    // a line above it, between rules: "=== n1 ===", clush -b
    LABELS_IN_BRACKETS, // before each line: "[pod/a/main] ", "[rank0]: "
    LABELS_WITH_COLON,  // "n1: ", from pdsh, clush and srun
    LABELS_OF_LOGGER,   // "web-1 | " from Compose, and the host in a system log
    LABELS_BY_EXAMPLE,  // whatever stands before a line that only a tool writes
    LABELS_AS_TITLE,    // a name alone on a line, as a loop echoes it
    LABEL_STYLE_COUNT,
} LabelStyle;

typedef struct {
    const char *label;
    Text text;
    size_t first_paragraph, last_paragraph;
    bool may_be_key; // as in "GPU: A100"
} LabelledText;

typedef struct {
    VEC(LabelledText *) parts; // it stops one past MAX_MACHINES
    Text unlabelled;
} SplitText;

// Without the time stamps, log levels and quotation marks at the start of each line.
const char *paste_without_prefixes(Arena *arena, const char *text);
// Only reading the parts shows whether these really are labels: "main: " may be a function.
SplitText paste_split(Arena *arena, const char *text, LabelStyle style);

// A launcher's own line about nodes on which the command failed.
typedef struct {
    const char *hosts; // a host list
    const char *task;  // srun's last, or NULL
    const char *line;
} LaunchFailure;

typedef VEC(LaunchFailure) LaunchFailures;

LaunchFailures paste_launch_failures(Arena *arena, const char *text);
