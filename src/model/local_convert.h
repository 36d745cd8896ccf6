// From safetensors to GGUF, with llama.cpp's own converter.
#ifndef ASSAY_MODEL_LOCAL_CONVERT_H
#define ASSAY_MODEL_LOCAL_CONVERT_H

#include "base/error.h"

// Converts the model in `folder`, unless `destination` is there or another process makes it
// meanwhile. `type` is "q8_0", "f16", "bf16" or "f32", and `name` goes into the file. The file
// appears whole or not at all, and no code from the folder is run. `python` is from
// python_env_find.
bool local_convert(const char *python, const char *folder, const char *name, const char *type,
                   const char *destination, Error *error);

#endif
