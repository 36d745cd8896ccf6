// What people said of a run's replies, against which its judge is measured.
#ifndef ASSAY_STORE_LABELS_H
#define ASSAY_STORE_LABELS_H

#include "store/store.h"

typedef struct {
    Str metric;
    int64_t position;
    int epoch;
    int attempt; // a label is about one attempt's reply, and says nothing of a later one
    Str labeller;
    bool value;     // what the sample's score should be
    bool from_file; // else it was given one sample at a time, and exists nowhere else
} LabelRecord;

// Takes the place of the same labeller's earlier label.
bool store_put_label(Store *store, const LabelRecord *label, Error *error);
// Removes the label with the same key, if there is one.
bool store_drop_label(Store *store, const LabelRecord *label, Error *error);
bool store_drop_file_labels(Store *store, Str metric, Error *error);

typedef bool LabelVisitor(void *context, const LabelRecord *label, Error *error);
bool store_visit_labels(Store *store, LabelVisitor *visit, void *context, Error *error);

// For a run that holds the same replies. Its own labels and draw stay.
bool store_copy_labels(Store *from, Store *to, Error *error);

// -1 if no item has the id.
bool store_find_position(Store *store, Str id, int64_t *position, Error *error);

#endif
