// The SELFIES decoder, whose output must be printable and have balanced brackets.
#include "metric/selfies.h"
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Str text = {(const char *)data, size};
    Buffer smiles = {0};
    bool is_decoded = selfies_decode(text, &smiles);
    fuzz_require(is_decoded || (smiles.len == 0 && !selfies_is_likely(text)));
    fuzz_require(smiles.len <= 2 * size);
    int depth = 0;
    for (size_t i = 0; i < smiles.len; i++) {
        char c = smiles.data[i];
        depth += (c == '(' || c == '[') - (c == ')' || c == ']');
        fuzz_require(c > ' ' && c <= '~' && depth >= 0);
    }
    fuzz_require(depth == 0);
    buffer_free(&smiles);
    return 0;
}
