from typing import List

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import depends_on, version


class Protozero(CMakePackage):
    """Header-only protocol buffer encoder and decoder, which Spack's own repository lacks."""

    homepage = "https://github.com/mapbox/protozero"
    git = "https://github.com/mapbox/protozero.git"

    version("1.7.1", tag="v1.7.1")

    depends_on("c", type="build")
    depends_on("cxx", type="build")

    def cmake_args(self) -> List[str]:
        return [self.define("BUILD_TESTING", False), self.define("WERROR", False)]
