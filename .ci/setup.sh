# shellcheck shell=bash disable=SC2034  # Its variables are for those who source it.
# What quickstart, test/run and the CI share. Sourced.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${HPCSAMPLE_BUILD_DIR:-$root/build}

# A compiler needs up to 2 GB for one of our translation units.
jobs=$(awk -v cpus="$(nproc)" '/^MemAvailable:/ {
  fit = int($2 / 2000000); print (fit < 1 ? 1 : fit < cpus ? fit : cpus) }' /proc/meminfo)

# set_up_failed LINE...
set_up_failed() {
  printf '\nSet-up failed: %s\n' "$1" >&2
  if (($# > 1)); then printf '%s\n' "${@:2}" >&2; fi
  exit 1
}

is_installed() {
  # Node.js often comes from elsewhere, and Debian's package would conflict with that.
  if [[ $1 == npm ]] && command -v npm >/dev/null; then return; fi
  [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# missing_packages LIST...: prints those of .ci/packages/LIST*.txt that dpkg has not installed.
missing_packages() {
  local list package
  for list in "$@"; do cat "$root/.ci/packages/$list"*.txt; done | sort -u |
    while read -r package; do is_installed "$package" || echo "$package"; done
}

# install_packages LIST...: installs the missing ones, where there is apt and the right to use it.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing as_root=()
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null || ! { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }; then
      echo "You are not root, so these system packages stay uninstalled: ${missing[*]}"
      return
    fi
    as_root=(sudo)
  fi
  echo "Installing: ${missing[*]}"
  if [[ " ${missing[*]} " == *" libunwind-dev "* ]] && is_installed libc++-dev; then
    echo "libunwind-dev conflicts with LLVM's libunwind headers: apt removes them and libc++-dev."
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
    apt-get -qq -o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3)
  "${apt[@]}" update </dev/null || echo "apt-get update failed; trying the lists at hand."
  local available=()
  for package in "${missing[@]}"; do
    if [[ $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]]; then
      available+=("$package")
    else
      echo "This distribution has no package $package."
    fi
  done
  "${apt[@]}" install -y --no-install-recommends "${available[@]}" </dev/null ||
    set_up_failed "apt-get could not install the packages. Its own message is above."
}

# configure DIRECTORY [CMAKE OPTION...]
configure() {
  local directory=$1 first_time=()
  shift
  if [[ ! -f $directory/CMakeCache.txt ]]; then
    first_time=(-DCMAKE_UNITY_BUILD=ON)
    if command -v ninja >/dev/null; then first_time+=(-G Ninja); fi
  fi
  cmake -S "$root" -B "$directory" "${first_time[@]}" "$@"
}
