// `check --for`: whether each library goes with a given CUDA and cuDNN.
#pragma once

#include "api/call.h"
#include "rules/judge.h"

const Error *check_stacks(Arena *arena, const Host *host, const Strings *paths,
                          const char *versions, const Waivers *waivers, StackChecks *checks);
// If so, the usual question is asked as well.
bool names_machine(const gpuvet_check_options *options);
// For when there is no machine. It never fails.
const Error *set_stack_result(gpuvet_result *result, const StackChecks *checks,
                              const Waivers *waivers);
