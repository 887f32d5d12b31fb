// Reads the record that an installer keeps of one package.
#pragma once

#include "formats/python_records.h"
#include "scan/environment.h"

typedef struct {
    const char *path; // a dist-info or egg-info folder, or a file in conda-meta
    Package package;  // has no name if the record cannot be read
    RecordRows rows;  // of the files that may be loaded or begin an import, with whole paths
    UnreadFiles unread;
} PackageRecord;

// `record` comes with its path set. Several threads may read records at once.
void package_record_read(Arena *arena, const Environment *environment, PackageRecord *record);
bool is_cuda_source(const char *path);
