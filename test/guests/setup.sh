# shellcheck shell=bash disable=SC2154  # .ci/setup.sh has set root, build and jobs.
# What test/guest needs before it can boot: QEMU, a kernel, an initial file system, and hpcsample.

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

# fetch_kernel SUITE FOLDER: unpacks the suite's kernel there. The system's apt state is not touched.
fetch_kernel() {
  local suite=$1 state=$2/apt mirror package
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || die "apt knows no Debian archive; set HPCSAMPLE_DEBIAN_MIRROR to the URL of one"
  mkdir -p "$state"/{lists/partial,cache,none}
  : >"$state/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" \
    >"$state/sources.list"
  local options=(-o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/none"
    -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state/cache"
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3)
  apt-get -qq "${options[@]}" update || die "cannot read the package lists of $mirror"
  package=$(LC_ALL=C apt-cache "${options[@]}" depends linux-image-amd64 |
    awk '$1 == "Depends:" { print $2; exit }')
  (cd "$state" && apt-get -qq "${options[@]}" download "$package") ||
    die "cannot download the kernel of $suite from $mirror"
  dpkg-deb -x "$state"/*.deb "$2"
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

# set_up_guest KIT: does what is still to do, and leaves KIT/vmlinuz and KIT/initrd.
set_up_guest() {
  local kit=$1 tool PATH=$PATH:/usr/sbin:/sbin
  mkdir -p "$kit"
  exec 9>"$kit/lock"
  flock 9
  install_packages guest
  for tool in qemu-system-x86_64 busybox modprobe; do
    command -v "$tool" >/dev/null || die "$tool is missing; install $(xargs <"$root/.ci/packages/guest.txt")"
  done
  if [[ ! -x $build/bin/hpcsample ]]; then
    install_packages build
    configure "$build"
    cmake --build "$build" -j "$jobs"
  fi
  if [[ ! -f $kit/vmlinuz ]]; then
    echo "Fetching the guest's kernel into $kit"
    rm -rf "$kit/unpacked" "$kit/initrd"
    fetch_kernel bullseye "$kit/unpacked"
    keep_kernel "$kit/unpacked" "$kit"
    rm -rf "$kit/unpacked"
  fi
  if [[ ! $kit/initrd -nt $root/test/guests/init ]]; then
    install -D "$(command -v busybox)" "$kit/files/bin/busybox"
    install "$root/test/guests/init" "$kit/files/init"
    (cd "$kit/files" && find . | busybox cpio -o -H newc 2>/dev/null) >"$kit/initrd.new"
    mv "$kit/initrd.new" "$kit/initrd"
  fi
  exec 9>&-
}
