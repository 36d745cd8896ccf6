#include "net/handle.h"

#include <stdlib.h>

// libcurl reads none of these variables itself.
static bool trust_user_authorities(CURL *handle) {
    static const char *const names[] = {"CURL_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"};
    const char *folder = getenv("SSL_CERT_DIR");
    if (folder && *folder && curl_easy_setopt(handle, CURLOPT_CAPATH, folder) != CURLE_OK) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *file = getenv(names[i]);
        if (file && *file) {
            return curl_easy_setopt(handle, CURLOPT_CAINFO, file) == CURLE_OK;
        }
    }
    return true;
}

CURL *handle_new(Error *error) {
    CURL *handle = curl_easy_init();
    if (!handle || curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https") != CURLE_OK ||
        curl_easy_setopt(handle, CURLOPT_USERAGENT, "assay/" ASSAY_VERSION) != CURLE_OK ||
        curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L) != CURLE_OK ||
        !trust_user_authorities(handle)) {
        curl_easy_cleanup(handle);
        error_set(error, ERROR_FAILED, "cannot set up libcurl");
        return NULL;
    }
    return handle;
}
