#!/usr/bin/env bash
# Unpacks the distribution's BLAST+ into PREFIX and puts a `blastn` for it in BIN. It needs no root
# and changes nothing else on the machine. Where that cannot be done, it says so and succeeds:
# only gene coverage needs BLAST.
# usage: get-blast.sh PREFIX BIN
set -euo pipefail
prefix=$(realpath -m "$1")
launcher=$2/blastn

is_settled() {
  type -P blastn >/dev/null || [ -x "$launcher" ] || [ -e "$prefix/unavailable" ]
}

unpack() {
  # Of what it depends on, blastn needs only the libraries, and not Perl or Python.
  local folders
  folders=$("$(dirname "$0")/unpack-package.sh" "$prefix/root" '^(ncbi-blast|lib|zlib)' \
    ncbi-blast+) || return 1
  printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' \
    "$folders" "$prefix/root/usr/bin/blastn" >"$work/blastn"
  chmod +x "$work/blastn"
  BLAST_USAGE_REPORT=false "$work/blastn" -version >/dev/null && mv "$work/blastn" "$launcher"
}

is_settled && exit 0
mkdir -p "$prefix"
exec 9>"$prefix.lock"
flock 9
is_settled && exit 0

work=$(mktemp -d "$prefix/work.XXXXXX")
trap 'rm -rf "$work"' EXIT
echo "Unpacking the system's package ncbi-blast+ into $prefix (nothing is installed system-wide)" >&2
if ! unpack; then
  touch "$prefix/unavailable"
  echo "BLAST+ could not be had, so gene coverage will be null. Put its blastn on PATH, or remove" \
    "$prefix to try again." >&2
fi
