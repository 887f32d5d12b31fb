// `check --for`: do these libraries go with that CUDA and cuDNN?
#pragma once

#include "api/call.h"

// `versions` is "cuda=12,cudnn=9". Fills in the result.
const Error *check_for(const gpuvet_host *host, const Strings *paths, const char *versions,
                       gpuvet_result *result);
