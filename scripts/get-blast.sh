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
  type -P apt-get dpkg >/dev/null || return 1
  # The machine's own package lists may be missing or stale, and only root can renew them.
  local apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache"
    -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=1)
  mkdir -p "$work/lists/partial" "$work/cache/archives/partial" "$prefix/root"
  "${apt[@]}" update || return 1
  # Of what it depends on, blastn needs only the libraries, and not Perl or Python.
  local packages
  mapfile -t packages < <("${apt[@]}" --simulate --no-install-recommends install ncbi-blast+ |
    awk '$1 == "Inst" && $2 ~ /^(ncbi-blast|lib|zlib)/ && $2 !~ /perl|python|^libc6/ {print $2}')
  [ "${#packages[@]}" -gt 0 ] && (cd "$work" && "${apt[@]}" download "${packages[@]}") || return 1
  for package in "$work"/*.deb; do
    dpkg -x "$package" "$prefix/root" || return 1
  done

  local folders
  folders=$(find "$prefix/root" -name '*.so*' -printf '%h\n' | sort -u | paste -s -d :)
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
