# shellcheck shell=bash disable=SC2034,SC2154  # It shares variables with those who source it.
# Gets compilers and libraries without root, into a folder beside the build. Sourced after setup.sh.

dependencies=$(realpath -m "${HPCSAMPLE_DEPENDENCIES_DIR:-$build-dependencies}")
conda_prefix=$dependencies/conda
# The packages of conda-forge's compiler are named after the platform, and its programs so.
conda_platform=linux-$(uname -m | sed s/x86_64/64/)
conda_tool_prefix=$conda_prefix/bin/$(uname -m)-conda-linux-gnu
aarch64_tool_prefix=$dependencies/cross/bin/aarch64-conda-linux-gnu

find_conda() {
  # Once a shell is set up for them, these are functions, and the variables name the programs.
  { type -P micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}" || true; } | sed -n 1p | grep .
}

# run_conda ARG...: keeps its downloads out of the home folder, whose quota is often small. It prints
# only if it fails, since micromamba's --quiet would hide the cause too.
run_conda() {
  local conda home=$dependencies log=$dependencies/conda.log
  conda=$(find_conda) || set_up_failed "this needs micromamba, mamba or conda on PATH."
  mkdir -p "$dependencies"
  if [[ -w ${HOME:-} ]]; then home=$HOME; fi # It may have the site's proxy in .condarc.
  HOME=$home CONDA_PKGS_DIRS=${CONDA_PKGS_DIRS:-$dependencies/downloads} XDG_CACHE_HOME=$dependencies/cache \
    "$conda" "$@" --yes --override-channels -c conda-forge </dev/null >"$log" 2>&1 ||
    { tail -n 20 "$log" >&2 && return 1; }
}

# conda_packages LIST...: prints what .ci/packages/conda/LIST.txt names.
conda_packages() {
  local list
  for list in "$@"; do sed "s/PLATFORM/$conda_platform/" "$root/.ci/packages/conda/$list.txt"; done
}

# fetch_from_conda PREFIX PACKAGE...: adds the packages to that environment, or makes it.
fetch_from_conda() {
  local prefix=$1 action=install package wanted=()
  for package in "${@:2}"; do
    grep -qsxF "$package" "$prefix/fetched.txt" || wanted+=("$package")
  done
  ((${#wanted[@]} > 0)) || return 0
  # What an interrupted first attempt has left is of no use.
  if [[ ! -f $prefix/fetched.txt ]]; then action=create && rm -rf "$prefix"; fi
  echo "Fetching from conda-forge into $prefix: ${wanted[*]}"
  run_conda "$action" -p "$prefix" "${@:2}" ||
    set_up_failed "the packages could not be fetched from conda-forge. The cause is above." \
      "Compute nodes often have no network. If this is one, try a login node."
  printf '%s\n' "${wanted[@]}" >>"$prefix/fetched.txt"
}

fetch_aarch64_compiler() {
  fetch_from_conda "$dependencies/cross" gxx_impl_linux-aarch64=14 sysroot_linux-aarch64=2.28
}

# fetch_from_debian PREFIX ARCHITECTURE PACKAGE...: unpacks the packages, and the libraries named
# like them, into PREFIX/{include,lib,share}. apt keeps its lists there too, and so needs no root.
fetch_from_debian() {
  local prefix=$1 state=$1/apt file libraries
  [[ $(cat "$prefix/fetched.txt" 2>/dev/null) != "${*:2}" ]] || return 0
  echo "Fetching from this system's package archive into $prefix: ${*:3}"
  rm -rf "$prefix"
  mkdir -p "$state"/{lists/partial,cache} "$prefix/lib"
  : >"$state/status"
  local options=(-o "Dir::State=$state" -o "Dir::State::status=$state/status"
    -o "Dir::Cache=$state/cache" -o "APT::Architecture=$2" -o "APT::Architectures=$2"
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3 -o Acquire::Languages=none)
  # A source that fails matters only if the download then fails too.
  apt-get -qq "${options[@]}" update </dev/null >"$state/log" 2>&1 || true
  mapfile -t libraries < <(LC_ALL=C apt-cache "${options[@]}" depends "${@:3}" 2>/dev/null |
    awk '/^[^ ]/ { stem = $1; sub(/-dev$/, "", stem) } $1 == "Depends:" && index($2, stem) == 1 { print $2 }')
  if ! (cd "$state" && apt-get -qq "${options[@]}" download "${@:3}" "${libraries[@]}"); then
    cat "$state/log" >&2
    return 1
  fi
  for file in "$state"/*.deb; do
    dpkg-deb -x "$file" "$state/files"
    # For .packaging/licenses.
    dpkg-deb -c "$file" | awk '{ sub(".*/", "", $6); print $6 }' >"$prefix/$(basename "$file" .deb).files"
  done
  mv "$state/files/usr/include" "$state/files/usr/share" "$prefix"
  find "$state/files" -name 'lib*.[as]*' -path '*-linux-gnu/lib*' ! -type d -exec mv -t "$prefix/lib" {} +
  rm -rf "$state"
  echo "${*:2}" >"$prefix/fetched.txt"
}

# fetch_the_rest [PREFIX ARCHITECTURE PACKAGE...]: what the build needs and conda-forge does not have.
fetch_the_rest() {
  local packages
  mapfile -t packages <"$root/.ci/packages/conda/from-debian.txt"
  command -v apt-get >/dev/null &&
    fetch_from_debian "${1:-$dependencies/debian}" "${2:-$(dpkg --print-architecture)}" \
      "${packages[@]}" "${@:3}"
}

# The same, for the scripts that build packages.
require_the_rest() {
  fetch_the_rest "$@" || set_up_failed "Zydis, libiberty, libpfm and Protozero could not be fetched." \
    "They come from the package archive of Debian 12 or later, so run this on such a system."
}

has_cmake() {
  [[ $(cmake --version 2>/dev/null) =~ version\ ([0-9]+)\.([0-9]+) ]] &&
    ((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] >= 320)) && [[ -n $(type -P ninja make) ]]
}

has_compiler() {
  # shellcheck disable=SC2086  # CXX may hold options.
  ${CXX:-c++} -std=c++20 -x c++ -fsyntax-only - 2>/dev/null <<'END'
#include <version>
#if _GLIBCXX_RELEASE < 12 && _LIBCPP_VERSION < 14000
#error too old
#endif
END
}

# Only these, so that the environment's other programs hide none of the system's.
use_fetched_tools() {
  local tool
  mkdir -p "$dependencies/bin"
  for tool in cmake cpack ctest ninja node npm; do
    if [[ -x $conda_prefix/bin/$tool ]]; then ln -sf "$conda_prefix/bin/$tool" "$dependencies/bin"; fi
  done
  PATH=$dependencies/bin:$PATH
}

# try_to_configure [CMAKE OPTION...]: fails, with the reason in $build/missing.txt, if something has
# to be installed first.
try_to_configure() {
  mkdir -p "$build"
  rm -f "$build/missing.txt"
  if configure "$build" "$@" >"$build/configure.log" 2>&1; then
    cat "$build/configure.log"
  elif [[ -f $build/missing.txt ]]; then
    return 1
  else
    cat "$build/configure.log" >&2
    set_up_failed "CMake could not configure the build. Its own message is above."
  fi
}

# name_missing_tools LIST...: for when CMake cannot even start.
name_missing_tools() {
  echo "hpcsample cannot be built with what is here."
  has_cmake || echo "  CMake 3.20 or later, with make or ninja, was not found"
  has_compiler || echo "  GCC 12 or later, or Clang 14 or later, was not found (CXX and CC name one)"
  echo "Load the modules that have these and the libraries that docs/install.md lists, or install them:"
  echo "  with Spack:            spack repo add $root/.packaging/spack/spack_repo/hpcsample && spack install hpcsample"
  if command -v apt-get >/dev/null; then
    echo "  on Debian and Ubuntu:  apt-get install $(missing_packages build | xargs)"
  fi
}

# set_up build|test: configures $build with the system's packages if they are there or can be
# installed, and otherwise with conda-forge's. It may add to PATH.
set_up() {
  local lists=(build) options=() packages missing
  if [[ $1 == test ]]; then lists+=(test) options=(-DBUILD_TESTING=ON); fi
  install_packages "${lists[@]}"
  if grep -qsF "$conda_prefix" "$build/CMakeCache.txt"; then use_fetched_tools; fi
  if has_cmake && { [[ -f $build/CMakeFiles/cmake.check_cache ]] || has_compiler; }; then
    if try_to_configure "${options[@]}"; then return; fi
    missing=$(<"$build/missing.txt")
  else
    missing=$(name_missing_tools)
  fi
  find_conda >/dev/null || set_up_failed "$missing" \
    "Or put micromamba, mamba or conda on PATH: this command then fetches them, without root."

  # The system's compiler is better if it will do, since it can link the site's MPI.
  if ! has_compiler; then
    lists+=(compiler)
    options+=(-DCMAKE_C_COMPILER="$conda_tool_prefix-gcc" -DCMAKE_CXX_COMPILER="$conda_tool_prefix-g++"
      -DHPCSAMPLE_WITH_MPI=OFF)
  fi
  mapfile -t packages < <(conda_packages "${lists[@]}")
  fetch_from_conda "$conda_prefix" "${packages[@]}"
  fetch_the_rest || true # CMake may still find the site's, and otherwise names them.
  use_fetched_tools
  # The libraries that the first attempt found must not be mixed with these.
  if ! grep -qsF "$conda_prefix/lib" "$build/CMakeCache.txt"; then
    rm -rf "$build/CMakeCache.txt" "$build/CMakeFiles"
  fi
  # The libraries come with a newer libstdc++ than the one that the system's linker sees.
  try_to_configure "${options[@]}" -DCMAKE_PREFIX_PATH="$dependencies/debian;$conda_prefix" \
    -DCMAKE_EXE_LINKER_FLAGS="${LDFLAGS:-} -Wl,--allow-shlib-undefined" ||
    set_up_failed "$(<"$build/missing.txt")" "Everything else has been fetched from conda-forge."
}
