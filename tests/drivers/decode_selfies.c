// Decodes each line of standard input, and prints its SMILES string, or "!" if it is malformed.
#include <stdio.h>

#include "base/file.h"
#include "metric/selfies.h"

int main(void) {
    Error error;
    Buffer input = {0};
    Buffer smiles = {0};
    bool ok = file_read("/dev/stdin", &input, &error);
    Str rest = buffer_str(&input);
    for (Str line; ok && str_split(&rest, '\n', &line);) {
        buffer_clear(&smiles);
        ok = puts(selfies_decode(line, &smiles) ? buffer_text(&smiles) : "!") >= 0;
    }
    buffer_free(&smiles);
    buffer_free(&input);
    return !ok;
}
