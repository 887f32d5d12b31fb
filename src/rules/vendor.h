// Software that is built for the other vendor's GPUs.
#pragma once

#include "rules/context.h"

// Whether an entry point is built for the vendor of the GPU that is judged.
typedef enum {
    SIDE_OWN,
    SIDE_NEITHER, // the entry point is not particular to a vendor
    SIDE_DOUBTED, // it opens the other vendor's libraries by name, and may open this one's too
    SIDE_OTHER,
} Side;

typedef struct {
    Side side;
    const Binary *witness; // the file that shows the vendor
} VendorMatch;

VendorMatch vendor_match_of(const RuleContext *context, const EntryPoint *entry);
// For SIDE_DOUBTED and SIDE_OTHER. `is_spare` says that the input can do without the file on this
// GPU.
void report_other_vendor(const RuleContext *context, VendorMatch match, bool is_spare,
                         Outcome *outcome);
// For CUDA software on a machine whose NVIDIA GPU is hidden or whose driver is broken, returns the
// machine without its AMD GPUs, so that the real cause is reported. Otherwise returns `group`.
const Machine *machine_for_input(Arena *arena, const Machine *group, const Inventory *inventory);
// A process uses one vendor's GPUs. Among the results from `first` on, which are of one input on
// one machine, this drops those of a vendor that the input is not built for. It also drops AMD's if
// the input does better on NVIDIA's.
void keep_better_vendor(Judgements *judgements, size_t first);
