// `check --for`: whether each library goes with a given CUDA and cuDNN.
#pragma once

#include "api/call.h"
#include "rules/judge.h"

const Error *check_stacks(Arena *arena, const Host *host, const Strings *paths,
                          const char *versions, const Waivers *waivers, StackChecks *checks);
// Whether the options name a machine, in which case the usual check is made as well.
bool names_machine(const gpuvet_check_options *options);
// Sets the result when no machine is named. It never fails.
const Error *set_stack_result(gpuvet_result *result, const StackChecks *checks,
                              const Waivers *waivers);
