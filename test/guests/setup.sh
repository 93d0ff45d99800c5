# shellcheck shell=bash disable=SC2154  # .ci/setup.sh has set root, build and jobs.
# What test/guest needs before it can boot: QEMU, a kernel, an initial file system, and hpcsample.

# shellcheck source=test/guests/aarch64.sh
source "$root/test/guests/aarch64.sh"

die() {
  echo "guest: $*" >&2
  exit 125
}

# The Debian archive that this machine's apt uses, unless HPCSAMPLE_DEBIAN_MIRROR names one.
debian_mirror() {
  # shellcheck disable=SC2016  # apt expands it.
  echo "${HPCSAMPLE_DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' |
    sed -n 1p)}"
}

# open_archive SUITE ARCHITECTURE FOLDER: sets apt_options, with which apt keeps its state in that
# folder and does not touch the system's.
open_archive() {
  local state=$3 mirror
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || die "apt knows no Debian archive; set HPCSAMPLE_DEBIAN_MIRROR to the URL of one"
  mkdir -p "$state"/{lists/partial,cache/archives/partial,none}
  : >"$state/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" \
    >"$state/sources.list"
  apt_options=(-o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/none"
    -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state/cache"
    -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o Acquire::Languages=none
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3)
  apt-get -qq "${apt_options[@]}" update || die "cannot read the package lists of $mirror"
}

# fetch_kernel SUITE FLAVOUR FOLDER: unpacks the suite's kernel there. A flavour is like arm64-16k.
fetch_kernel() {
  local package
  open_archive "$1" "${2%-*}" "$3/apt"
  package=$(LC_ALL=C apt-cache "${apt_options[@]}" depends "linux-image-$2" |
    awk '$1 == "Depends:" { print $2; exit }')
  (cd "$3/apt" && apt-get -qq "${apt_options[@]}" download "$package") ||
    die "cannot download the kernel of $1 from $(debian_mirror)"
  # All the other modules would only take time.
  dpkg-deb --fsys-tarfile "$3"/apt/*.deb |
    tar -x -C "$3" --wildcards './boot' '*/modules.*' '*/virtio/*' '*/9p/*' '*/fs/*'
}

# keep_kernel UNPACKED KIT: keeps the kernel, and the modules for 9p in the order of loading.
keep_kernel() {
  local kernel=("$1"/boot/vmlinuz-*) number=10 module
  local version=${kernel[0]##*/vmlinuz-}
  depmod -b "$1" "$version"
  mkdir -p "$2/files/modules"
  while read -r module; do
    cp "$module" "$2/files/modules/$((number++)).ko"
  done < <(modprobe -d "$1" -S "$version" -C /dev/null --show-depends -a virtio_pci 9pnet_virtio 9p |
    awk '$1 == "insmod" && !seen[$2]++ { print $2 }')
  mv "${kernel[0]}" "$2/vmlinuz"
}

# need_tools LIST TOOL...
need_tools() {
  local tool
  for tool in "${@:2}"; do
    command -v "$tool" >/dev/null || die "$tool is missing; install $(xargs <"$root/.ci/packages/$1.txt")"
  done
}

# make_bootable KIT SUITE FLAVOUR BUSYBOX: leaves KIT/vmlinuz and KIT/initrd.
make_bootable() {
  local kit=$1 cpio=(cpio)
  if [[ ! -f $kit/vmlinuz ]]; then
    echo "Fetching the guest's kernel into $kit"
    rm -rf "$kit/unpacked" "$kit/initrd"
    fetch_kernel "$2" "$3" "$kit/unpacked"
    keep_kernel "$kit/unpacked" "$kit"
    rm -rf "$kit/unpacked"
  fi
  if [[ ! $kit/initrd -nt $root/test/guests/init ]]; then
    install -D "$4" "$kit/files/bin/busybox"
    install "$root/test/guests/init" "$kit/files/init"
    command -v cpio >/dev/null || cpio=(busybox cpio)
    (cd "$kit/files" && find . | "${cpio[@]}" -o -H newc 2>/dev/null) >"$kit/initrd.new"
    mv "$kit/initrd.new" "$kit/initrd"
  fi
}

# set_up_old_kernel KIT
set_up_old_kernel() {
  install_packages guest
  need_tools guest qemu-system-x86_64 busybox modprobe
  if [[ ! -x $build/bin/hpcsample ]]; then
    install_packages build
    configure "$build"
    cmake --build "$build" -j "$jobs"
  fi
  make_bootable "$1" bullseye amd64 "$(command -v busybox)"
}

# set_up_aarch64 KIT SUITE FLAVOUR [PACKAGE...]: all such guests share one system and one build.
set_up_aarch64() {
  set_up_aarch64_system "${@:4}"
  need_tools cross-aarch64 qemu-system-aarch64 cpio modprobe
  make_bootable "$1" "$2" "$3" "$aarch64_system/bin/busybox"
  if [[ ! -x $build-aarch64/bin/hpcsample ]]; then
    configure_for_aarch64 "$build-aarch64"
    cmake --build "$build-aarch64" -j "$jobs" --target hpcsample hpcfnbounds hpcunpack
  fi
}

# set_up_guest FUNCTION KIT [ARGUMENT...]: lets the function do what is still to do, one at a time.
set_up_guest() {
  local PATH=$PATH:/usr/sbin:/sbin
  mkdir -p "$2"
  exec 9>"$2/lock"
  flock 9
  "$@"
  exec 9>&-
}
