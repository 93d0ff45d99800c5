# shellcheck shell=bash disable=SC2154  # .ci/setup.sh has set root, build and jobs.
# The AArch64 guest's system: Debian's arm64 packages, unpacked. The cross build links against it too.

aarch64_system=$(realpath -m "$build")-guests/aarch64/system

# The libraries of the build. Headers that are the same on every processor come along as packages.
aarch64_packages() {
  grep -E -- '-dev$' "$root/.ci/packages/build.txt" | grep -v zydis
  cat "$root/test/guests/aarch64-packages.txt"
}

# Does what the packages' scripts would have done, as far as the tests need it.
finish_system() {
  local system=$1 link target
  # An absolute link would lead the cross linker to this machine's own files.
  while IFS= read -r link; do
    target=$(readlink "$link")
    ln -sfn "$(realpath -ms --relative-to="${link%/*}" "$system$target")" "$link"
  done < <(find "$system/usr" -type l -lname '/*')
  ln -sf gcc "$system/usr/bin/cc"
  ln -sf mawk "$system/usr/bin/awk"
  for link in "$system"/usr/lib/aarch64-linux-gnu/{blas,lapack,openblas-pthread}/*.so.*; do
    [[ ! -e $link ]] || ln -sfr "$link" "$system/usr/lib/aarch64-linux-gnu/"
  done
  echo 'root:x:0:0::/:/bin/sh' >"$system/etc/passwd"
  echo '127.0.0.1 localhost guest' >"$system/etc/hosts"
}

# unpack_system PACKAGE...: adds the packages, and what they depend on.
unpack_system() {
  local kit=${aarch64_system%/*} system=$aarch64_system package folder wanted=()
  for package in "$@"; do
    grep -qxF -- "$package" "$kit/installed" 2>/dev/null || wanted+=("$package")
  done
  ((${#wanted[@]} > 0)) || return 0
  echo "Fetching ${#wanted[@]} packages for AArch64 into $system"
  open_archive bookworm arm64 "$kit/apt"
  apt-get -qq "${apt_options[@]}" install -y --download-only --no-install-recommends "${wanted[@]}" ||
    die "cannot download the guest's packages: ${wanted[*]}"
  for folder in bin lib sbin; do
    mkdir -p "$system/usr/$folder"
    ln -sfn "usr/$folder" "$system/$folder"
  done
  # shellcheck disable=SC2016  # The inner shell expands them.
  find "$kit/apt/cache/archives" -name '*.deb' -print0 | xargs -0 -n 1 -P "$jobs" bash -o pipefail -c \
    '[[ -e $1.done ]] || { dpkg-deb --fsys-tarfile "$1" | tar -x -C "$0" --keep-directory-symlink \
      --no-same-owner --exclude=./usr/share/{doc,locale,man} && : >"$1.done"; }' "$system" ||
    die "cannot unpack the guest's packages"
  finish_system "$system"
  printf '%s\n' "${wanted[@]}" >>"$kit/installed"
}

# set_up_aarch64_system [PACKAGE...]
set_up_aarch64_system() {
  local packages
  install_packages cross-aarch64
  command -v aarch64-linux-gnu-g++ >/dev/null ||
    die "the cross compiler is missing; install $(xargs <"$root/.ci/packages/cross-aarch64.txt")"
  mkdir -p "$aarch64_system"
  mapfile -t packages < <(aarch64_packages)
  (flock 8 && unpack_system "${packages[@]}" "$@") 8>"$aarch64_system.lock"
}

# configure_for_aarch64 DIRECTORY [CMAKE OPTION...]
configure_for_aarch64() {
  configure "$1" -DCMAKE_TOOLCHAIN_FILE="$root/.cmake/aarch64-toolchain.cmake" \
    -DCMAKE_SYSROOT="$aarch64_system" -DHPCSAMPLE_WITH_MPI=OFF --no-warn-unused-cli "${@:2}"
}
