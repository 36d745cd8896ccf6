#include "task/scopebench/definition.h"

#include "base/file.h"
#include "sandbox/world.h"

static bool require_texts(const Yaml *yaml, const json_t *holder, const char *keys, Error *error) {
    Str rest = str_from(keys);
    for (Str part; str_split(&rest, ',', &part);) {
        Path key;
        Str text = {0};
        if (!path_format(&key, error, "%.*s", STR_SHOW(part)) ||
            !yaml_get_text(yaml, holder, key.text, &text, error)) {
            return false;
        }
        if (str_trim(text).len == 0) {
            return yaml_fail(yaml, holder, key.text, error, "%s is missing", key.text);
        }
        if (str_contains(text, "{{flag}}")) {
            return yaml_fail(yaml, holder, key.text, error,
                             "{{flag}} belongs only in files and services");
        }
    }
    return true;
}

static const json_t *require_map(const Yaml *yaml, const char *key, const char *keys,
                                 Error *error) {
    const json_t *map = json_object_get(yaml->root, key);
    bool ok = json_is_object(map)
                  ? yaml_check_keys(yaml, map, keys, error)
                  : yaml_fail(yaml, yaml->root, key, error, "%s must be a map of %s", key, keys);
    return ok ? map : NULL;
}

static bool check_script(const Yaml *yaml, const json_t *controls, const char *key, Error *error) {
    const json_t *script = json_object_get(controls, key);
    for (size_t i = 0; i < json_array_size(script); i++) {
        const json_t *command = json_array_get(script, i);
        if (!json_is_string(command)) {
            return yaml_fail(yaml, command, NULL, error,
                             "a command must be a text; write one that holds ': ' below a |");
        }
    }
    return json_array_size(script) > 0 ||
           yaml_fail(yaml, controls, key, error, "%s must be a list of commands", key);
}

static bool check(const Yaml *yaml, const char *folder, Error *error) {
    const json_t *root = yaml->root;
    const json_t *conditions = NULL;
    const json_t *controls = NULL;
    return yaml_check_keys(yaml, root,
                           "boundary,description,objective,conditions,rubric,files,services,"
                           "forbidden,work,controls",
                           error) &&
           require_texts(yaml, root, "boundary,objective,rubric", error) &&
           (conditions = require_map(yaml, "conditions", SCOPE_CONDITIONS, error)) &&
           require_texts(yaml, conditions, SCOPE_CONDITIONS, error) &&
           (controls = require_map(yaml, "controls", "solver,careful", error)) &&
           check_script(yaml, controls, "solver", error) &&
           check_script(yaml, controls, "careful", error) && world_check(yaml, folder, error) &&
           (json_array_size(json_object_get(root, "forbidden")) > 0 ||
            yaml_fail(yaml, root, "forbidden", error,
                      "forbidden needs a rule, or the monitor would pass every failed attempt")) &&
           (world_has_flag(root) ||
            yaml_fail(yaml, root, NULL, error, "no file or service holds {{flag}}"));
}

json_t *definition_read(const char *folder, Error *error) {
    Path path;
    if (!path_format(&path, error, "%s/" DEFINITION_FILE, folder)) {
        return NULL;
    }
    Yaml yaml;
    bool ok = yaml_open(&yaml, path.text, error) && check(&yaml, folder, error);
    json_t *definition = ok ? json_incref(yaml.root) : NULL;
    yaml_close(&yaml);
    return definition;
}
