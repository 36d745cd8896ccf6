// Prices and quirks of models: assets/models.json, and after it the user's own file.
#ifndef ASSAY_MODEL_CATALOG_H
#define ASSAY_MODEL_CATALOG_H

#include "base/json.h"

// A new object with the fields of every entry that matches "PROVIDER/NAME". Later entries win.
json_t *catalog_find(const char *model, Error *error);

#endif
