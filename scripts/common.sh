# Shared by the other scripts, which source it. It leaves the working folder as it is.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_folder=$root/build

build_packages=(
  g++ cmake ninja-build clang bpftool
  libcaf-dev libpfm4-dev libboost-program-options-dev libbpf-dev libfmt-dev
  libncurses-dev libprotozero-dev libjs-chart.js
  libsimdjson-dev nlohmann-json3-dev libeigen3-dev libmuparser-dev libcurl4-openssl-dev
  zlib1g-dev libsqlite3-dev libzstd-dev libelf-dev libdw-dev libdebuginfod-dev libiberty-dev
  libmicrohttpd-dev libre2-dev
)
# shellcheck disable=SC2034
test_packages=(
  tmux golang-1.19-go chromium
  doctest-dev librapidcheck-dev util-linux
  python3-dev pybind11-dev git pkgconf dpkg-dev file groff-base zsh
  systemd libcap2-bin
)
# shellcheck disable=SC2034
lint_packages=(
  clang-format-19 clang-tidy-22 shellcheck mypy python3-pyflakes black
  node-typescript node-chart.js eslint
)

# What the tests and lint configure. The module is for the Python that apt installs.
# shellcheck disable=SC2034
test_settings=(ERGON_TESTS=ON ERGON_WERROR=ON ERGON_PYTHON=ON Python_EXECUTABLE=/usr/bin/python3)

# Runs a command as the checkout's owner when root came through sudo, so that build/ stays theirs.
as_owner() {
  if [[ $EUID == 0 && -n ${SUDO_USER-} && $(stat -c %U "$root") == "$SUDO_USER" ]]; then
    runuser -u "$SUDO_USER" -- "$@"
  else
    "$@"
  fi
}

# Installs those of the build's Debian packages, and of the ones named, that are missing.
install_packages() {
  local wanted=("${build_packages[@]}" "$@") missing=() installed package sudo=()
  if ! command -v apt-get >/dev/null; then
    [[ -f $build_folder/build.ninja && $# == 0 ]] ||
      echo "There is no apt here. Install your system's equivalents of: ${wanted[*]}" >&2
    return
  fi
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "${wanted[@]}" 2>/dev/null || true)
  for package in "${wanted[@]}"; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if [[ $EUID != 0 ]]; then
    if ! command -v sudo >/dev/null; then
      echo "Ask root to run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    sudo=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq >&2 </dev/null
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# Unpacks into build/servers those of these packages that are not installed. Installing one would
# start its daemon, now and at every boot.
unpack_servers() {
  local package folder=$build_folder/servers
  command -v apt-get >/dev/null || return 0
  for package in "$@"; do
    [[ -d /usr/share/doc/$package || -d $folder/usr/share/doc/$package ]] && continue
    echo "Unpacking $package into $folder" >&2
    as_owner mkdir -p "$folder"
    (cd "$folder" && as_owner apt-get download -qq "$package") >&2
    as_owner dpkg-deb -x "$folder/${package}_"*.deb "$folder"
    rm "$folder/${package}_"*.deb
  done
}

# Configures build/ if it is new, or if any of the settings given, as NAME=VALUE, differs.
configure() {
  local setting stale=
  for setting in "$@"; do
    grep -qs "^${setting%%=*}:[A-Z]*=${setting#*=}\$" "$build_folder/CMakeCache.txt" || stale=yes
  done
  if [[ $stale || ! -f $build_folder/build.ninja ]]; then
    as_owner cmake -S "$root" -B "$build_folder" -G Ninja --log-level=WARNING "${@/#/-D}" >&2
  fi
}

# Builds targets. It shows progress on standard error, and nothing if they are up to date.
build() {
  as_owner ninja -C "$build_folder" -j "$(nproc)" "$@" </dev/null |
    sed -uE '/^ninja: (Entering|no work)|Re-checking globbed/d' >&2
}
