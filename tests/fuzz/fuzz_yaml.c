// Any text is read as YAML, or refused as bad input.
#include "base/yaml.h"
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Yaml yaml;
    Error error;
    if (yaml_open_text(&yaml, "fuzz.yaml", (Str){(const char *)data, size}, &error)) {
        fuzz_require(json_is_object(yaml.root) && yaml_line(&yaml, yaml.root, NULL) > 0);
        (void)yaml_check_keys(&yaml, yaml.root, "name,data", &error);
    } else {
        fuzz_require(error.code == ERROR_INPUT);
    }
    yaml_close(&yaml);
    return 0;
}
