// What frameworks record about their own builds.
#pragma once

#include "scan/environment.h"
#include "tables/frameworks.h"

typedef struct {
    const Framework *framework;
    const char *folder; // the entry of sys.path that it is in
    Package *package;   // with its build record filled in
} InstalledFramework;

typedef VEC(InstalledFramework) InstalledFrameworks;

InstalledFrameworks read_frameworks(Environment *environment);
