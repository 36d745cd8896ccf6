#!/usr/bin/env bash
# Unpacks the distribution's headless Chromium into PREFIX, as PREFIX/chromium, for the tests of
# the pages. Where that cannot be done, it says so and succeeds, and those tests skip.
# usage: get-chromium.sh PREFIX
set -euo pipefail
prefix=$(realpath -m "$1")
root=$prefix/root
draft=$prefix/chromium.part

unpack() {
  local folders
  folders=$("$(dirname "$0")/unpack-package.sh" "$root" '^(chromium|lib|zlib)' \
    chromium-headless-shell fonts-dejavu-core) || return 1
  printf '<fontconfig><include ignore_missing="yes">%s</include><dir>%s</dir><cachedir>%s</cachedir></fontconfig>\n' \
    /etc/fonts/fonts.conf "$root/usr/share/fonts" "$prefix/font-cache" >"$prefix/fonts.conf"
  printf '#!/usr/bin/env bash\nFONTCONFIG_FILE=%q LD_LIBRARY_PATH=%q exec %q "$@"\n' \
    "$prefix/fonts.conf" "$folders" "$root/usr/lib/chromium/chromium-headless-shell" >"$draft"
  chmod +x "$draft"
  "$draft" --version >/dev/null && mv "$draft" "$prefix/chromium"
}

mkdir -p "$prefix"
exec 9>"$prefix.lock"
flock 9
if [ -x "$prefix/chromium" ] || [ -e "$prefix/unavailable" ]; then
  exit 0
fi
echo "Unpacking the system's package chromium-headless-shell into $prefix (nothing is installed system-wide)" >&2
if ! unpack; then
  touch "$prefix/unavailable"
  echo "Chromium could not be had. Put a chromium on PATH for the tests of the pages, or remove" \
    "$prefix to try again." >&2
fi
