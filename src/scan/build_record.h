// What frameworks record about their own builds.
#pragma once

#include "scan/environment.h"
#include "scan/file_cache.h"

typedef struct {
    const char *folder;      // the entry of sys.path that holds the framework
    Package *package;        // with its build record and its profile filled in
    Version cudnn_floor;     // the lowest cuDNN that the framework accepts; may be not known
    bool uses_wheels;        // this release loads libraries from NVIDIA's wheels itself
    Strings wheel_libraries; // globs for the libraries that must then be in those wheels
    Strings named_libraries; // the same, plus the libraries that are loaded only if present
} InstalledFramework;

typedef VEC(InstalledFramework) InstalledFrameworks;

InstalledFrameworks read_frameworks(Environment *environment, FileCache *files);
// One framework by its record alone, in an environment that has not been read. Its package is NULL
// if it is not installed.
InstalledFramework read_framework_record(const Environment *environment, const char *name);
