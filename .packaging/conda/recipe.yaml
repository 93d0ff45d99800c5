# For rattler-build. .packaging/conda/build runs it, and sets the two variables.
package:
  name: hpcsample
  version: ${{ env.get("HPCSAMPLE_VERSION") }}

source:
  - path: ../..
  # Zydis, libpfm, libiberty and Protozero.
  - path: ${{ env.get("HPCSAMPLE_OTHER_LIBRARIES") }}
    target_directory: other-libraries
    use_gitignore: false

build:
  number: 0
  script:
    - cmake -B build -G Ninja ${CMAKE_ARGS} -DCMAKE_UNITY_BUILD=ON -DHPCSAMPLE_WITH_MPI=OFF
      -DCMAKE_PREFIX_PATH="$SRC_DIR/other-libraries;$PREFIX"
      -DCMAKE_FIND_ROOT_PATH="$SRC_DIR/other-libraries;$PREFIX;$CONDA_BUILD_SYSROOT"
    - cmake --build build -j "$CPU_COUNT"
    - cmake --install build --strip
    - mkdir -p "$PREFIX/lib/hpcsample"
    - cp -P other-libraries/lib/lib*.so.* "$PREFIX/lib/hpcsample"
    - .packaging/licenses "$PREFIX/lib/hpcsample/licenses" other-libraries/lib/lib*
      other-libraries/include/protozero/pbf_writer.hpp
      "$PREFIX/include/nlohmann/json.hpp" "$PREFIX/include/boost/version.hpp"

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.20
    - ninja
  host:
    - elfutils
    - expat
    - fmt
    - libarchive
    - libboost-headers
    - liblzma-devel
    - libmd
    - libunwind
    - libutf8proc
    - nlohmann_json
    - zlib
    - zstd

tests:
  - script:
      - hpcsample -o measured bash -c 'until ((SECONDS > 1)); do :; done'
      - hpcsample report measured -o page.html
      - grep -q '<html' page.html

about:
  summary: Call-path profiler for Linux and HPC that works from outside the program
