// What stands between an image and the machine: the runtime's gate, and cuda-compat.
#pragma once

#include "rules/trial.h"
#include "rules/waivers.h"

// The trial as the software meets it. In an image, that is with the image's own glibc, and with
// its cuda-compat where that is sure to work.
Trial trial_inside(const Trial *trial, const Inventory *inventory);
// `outcome` comes with the findings for the contents. `trial` is the machine's own.
void judge_image(const Trial *trial, const Waivers *waivers, const Inventory *inventory,
                 Outcome *outcome);
