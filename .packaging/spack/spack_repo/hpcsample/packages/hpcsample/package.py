from pathlib import Path
from typing import List

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import conflicts, depends_on, requires, variant, version


class Hpcsample(CMakePackage):
    """Call-path profiler for Linux and HPC that works from outside the program and writes
    HPCToolkit measurement files."""

    # The checkout that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    version("main", branch="main")

    variant("libpfm", default=True, description="Know libpfm4's names for counter events")
    variant("mpi", default=False, description="Merge measurements over MPI")

    requires("platform=linux")
    requires("target=x86_64:", "target=aarch64:", msg="hpcsample runs on x86-64 and AArch64")
    conflicts("%gcc@:11", msg="hpcsample needs GCC 12 or later")
    conflicts("%clang@:13", msg="hpcsample needs Clang 14 or later")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.20:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("boost@1.74:", type="build")
    depends_on("nlohmann-json@3.10:", type="build")
    depends_on("protozero", type="build")
    depends_on("elfutils@0.186:")
    depends_on("expat")
    depends_on("fmt@8:")
    depends_on("libarchive@3.3:")
    depends_on("libiberty+pic")
    depends_on("libmd")
    depends_on("libpfm4", when="+libpfm")
    depends_on("libunwind@1.3:")
    depends_on("mpi", when="+mpi")
    depends_on("utf8proc")
    depends_on("xz")
    depends_on("zlib-api")
    depends_on("zstd")
    depends_on("zycore-c", when="target=x86_64:")
    depends_on("zydis@4:", when="target=x86_64:")

    def cmake_args(self) -> List[str]:
        return [
            self.define("CMAKE_UNITY_BUILD", True),
            self.define_from_variant("HPCSAMPLE_WITH_LIBPFM", "libpfm"),
            self.define_from_variant("HPCSAMPLE_WITH_MPI", "mpi"),
        ]
