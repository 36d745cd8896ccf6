// A run's samples in formats that other programs read.
#ifndef ASSAY_REPORT_EXPORT_H
#define ASSAY_REPORT_EXPORT_H

#include "base/output.h"
#include "store/samples.h"

// `out` is a path, or NULL for standard output.
typedef bool Exporter(Store *store, const char *out, Error *error);

bool export_run(const char *folder, const char *format, const char *out, Error *error);

// The formats, each in a file of its own.
Exporter export_jsonl;
Exporter export_csv;
Exporter export_safetybench;
Exporter export_atif;
Exporter export_inspect;

// What every row of an export says about its run: the data's label, the judge, the rubric and its
// hash. An object with those that the run has, or NULL.
json_t *export_run_labels(Store *store, Error *error);

#endif
