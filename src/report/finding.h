// One finding, as text and as JSON.
#pragma once

#include "report/json.h"
#include "report/page.h"

// `where` says which results it belongs to, and may be NULL.
void write_finding(Page *page, const Finding *finding, const char *where);
// The parts of write_finding(). The heading begins with an empty line, and the fields follow it.
void write_heading(Page *page, const Finding *finding, const char *message);
void write_one_line(Page *page, const Finding *finding, const char *message);
void write_finding_fields(Page *page, const Finding *finding);
void write_kernel_families(Page *page, const Strings *kernels);
void write_symptom(Page *page, const Finding *finding);
void put_findings(Json parent, const Findings *findings);
// "libx.so: CUDA 12.9"
const char *floor_cause(Arena *arena, const Floor *floor);
// A line for each package.
void write_packages(Page *page, const PackageVerdicts *packages, size_t indent);
void put_packages(Json parent, const PackageVerdicts *packages);
