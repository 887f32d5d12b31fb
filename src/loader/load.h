// Loads files into a process, as glibc does at a program's start and in dlopen().
#pragma once

#include "loader/process.h"

typedef struct {
    const char *name;
    const LoadedFile *opener; // NULL: the program
    Need need;
    bool global;       // RTLD_GLOBAL
    bool lazy;         // RTLD_LAZY
    bool is_own_entry; // the file is judged apart, and not as one that the opener loads
} Opening;

// Loads a program, LD_PRELOAD, and what they need. With no program, one that has only libc.
Process *process_start(Loader *loader, const char *program);
// dlopen(). NULL if the file itself does not load. What does load stays, even after a fault.
const LoadedFile *process_open(Process *process, Opening opening);
// Whether dlopen() would find a file by that name.
bool process_can_find(Process *process, const char *name, const LoadedFile *opener);

// run_time.c

// process_open(), followed by cuDNN's parts and the runtime's search for the driver.
const LoadedFile *open_and_follow(Process *process, Opening opening);
// process_start(), followed by those files.
Process *start_and_follow(Loader *loader, const char *program);
// Records a fault if the cuDNN in the process is older than the one that `user` was built with.
void check_cudnn_release(Process *process, const LoadedFile *user, Version built_with);
