# shellcheck shell=bash disable=SC2034  # Its variables are for those who source it.
# What quickstart, test/run and the CI share. Sourced.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${HPCSAMPLE_BUILD_DIR:-$root/build}

# A compiler needs up to 2 GB for one of our translation units.
jobs=$(awk -v cpus="$(nproc)" '/^MemAvailable:/ {
  fit = int($2 / 2000000); print (fit < 1 ? 1 : fit < cpus ? fit : cpus) }' /proc/meminfo)

is_installed() {
  # Node.js often comes from elsewhere, and Debian's package would conflict with that.
  if [[ $1 == npm ]] && command -v npm >/dev/null; then return; fi
  [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# install_packages LIST...: installs what is missing of .ci/packages/LIST*.txt.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here: using the libraries that CMake finds (see docs/install.md)."
    return
  fi
  local list package missing=() as_root=()
  for list in "$@"; do
    while read -r package; do
      is_installed "$package" || missing+=("$package")
    done < <(sort -u "$root/.ci/packages/$list"*.txt)
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null || ! { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }; then
      echo "Not root, so not installing: ${missing[*]}"
      echo "Using the libraries that CMake finds (see docs/install.md)."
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
  "${apt[@]}" install -y --no-install-recommends "${available[@]}" </dev/null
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
