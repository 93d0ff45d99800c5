# Every dependency is the system's or the site's. Folders link them as dep::NAME.

find_package(Threads REQUIRED)
include(FindDependency)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  hpcsample_lacks("GCC: ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}, but 12 is needed"
                  gcc g++-12)
endif()

hpcsample_dependency(elfutils PACKAGE Elfutils HEADER elfutils/libdw.h LIBRARIES dw elf MODULE libdw
  DEBIAN libdw-dev libelf-dev SPACK elfutils
  VERSION_IN elfutils/version.h VERSION_PATTERN "_ELFUTILS_VERSION[ \t]+([0-9]+)"
  VERSION_PREFIX "0." AT_LEAST 0.186
  SYMBOL dwfl_linux_kernel_report_offline CARRIES z bz2 lzma zstd intl iconv argp fts obstack)
# LLVM has a library of the same name, which cannot unwind another process and lacks this header.
# libunwind.so itself stays out of the link: it would take over C++ exceptions.
hpcsample_dependency(unwind PACKAGE Libunwind HEADER libunwind-ptrace.h
  LIBRARIES unwind-ptrace unwind-generic MODULE libunwind-ptrace
  DEBIAN libunwind-dev SPACK libunwind
  VERSION_IN libunwind-common.h
  VERSION_PATTERN "UNW_VERSION_MAJOR[ \t]+([0-9]+)[^#]*#define UNW_VERSION_MINOR[ \t]+([0-9]+)"
  AT_LEAST 1.3 SYMBOL _UPT_find_proc_info CARRIES unwind lzma z)
# The decoder of this processor's instructions.
include("${PROJECT_SOURCE_DIR}/fnbounds/arch/${HPCSAMPLE_ARCH}/dependencies.cmake" OPTIONAL)
hpcsample_dependency(fmt PACKAGE fmt HEADER fmt/core.h LIBRARIES fmt MODULE fmt
  DEBIAN libfmt-dev SPACK fmt
  VERSION_IN fmt/base.h fmt/core.h VERSION_PATTERN "define FMT_VERSION ([0-9]+)0([0-9])0([0-9])\n"
  AT_LEAST 8.0)
hpcsample_dependency(zlib PACKAGE ZLIB HEADER zlib.h LIBRARIES z MODULE zlib
  DEBIAN zlib1g-dev SPACK zlib VERSION_IN zlib.h VERSION_PATTERN "ZLIB_VERSION \"([0-9.]+[0-9])")
hpcsample_dependency(lzma PACKAGE LibLZMA HEADER lzma.h LIBRARIES lzma MODULE liblzma
  DEBIAN liblzma-dev SPACK xz VERSION_IN lzma/version.h
  VERSION_PATTERN "LZMA_VERSION_MAJOR ([0-9]+)[^#]*#define LZMA_VERSION_MINOR ([0-9]+)")
hpcsample_dependency(zstd PACKAGE Zstd HEADER zstd.h LIBRARIES zstd MODULE libzstd
  DEBIAN libzstd-dev SPACK zstd VERSION_IN zstd.h
  VERSION_PATTERN "ZSTD_VERSION_MAJOR +([0-9]+)[^#]*#define ZSTD_VERSION_MINOR +([0-9]+)")
hpcsample_dependency(expat PACKAGE EXPAT HEADER expat.h LIBRARIES expat MODULE expat
  DEBIAN libexpat1-dev SPACK expat VERSION_IN expat.h
  VERSION_PATTERN "XML_MAJOR_VERSION ([0-9]+)[^#]*# *define XML_MINOR_VERSION ([0-9]+)")
hpcsample_dependency(utf8proc PACKAGE Utf8proc HEADER utf8proc.h LIBRARIES utf8proc
  MODULE libutf8proc DEBIAN libutf8proc-dev SPACK utf8proc
  VERSION_IN utf8proc.h
  VERSION_PATTERN "UTF8PROC_VERSION_MAJOR ([0-9]+)[^#]*#define UTF8PROC_VERSION_MINOR ([0-9]+)")
hpcsample_dependency(archive PACKAGE LibArchive HEADER archive.h LIBRARIES archive
  MODULE libarchive DEBIAN libarchive-dev SPACK libarchive
  VERSION_IN archive.h VERSION_PATTERN "ARCHIVE_VERSION_ONLY_STRING \"([0-9.]+[0-9])" AT_LEAST 3.3
  SYMBOL archive_read_support_format_zip CARRIES crypto lz4 zstd lzma bz2 z iconv)
hpcsample_dependency(md PACKAGE Libmd HEADER sha2.h LIBRARIES md MODULE libmd
  DEBIAN libmd-dev SPACK libmd)
hpcsample_dependency(iberty PACKAGE Libiberty HEADER libiberty/demangle.h LIBRARIES iberty
  DEBIAN libiberty-dev SPACK libiberty)
hpcsample_dependency(json PACKAGE nlohmann_json HEADER nlohmann/json.hpp MODULE nlohmann_json
  DEBIAN nlohmann-json3-dev SPACK nlohmann-json
  VERSION_IN nlohmann/detail/abi_macros.hpp nlohmann/json.hpp
  VERSION_PATTERN "define NLOHMANN_JSON_VERSION_MAJOR ([0-9]+)[^#]*#define [A-Z_]+MINOR ([0-9]+)"
  AT_LEAST 3.10)
hpcsample_dependency(asio PACKAGE Boost HEADER boost/asio/io_context.hpp
  DEBIAN libboost-dev SPACK boost
  VERSION_IN boost/version.hpp VERSION_PATTERN "define BOOST_LIB_VERSION \"([0-9]+)_([0-9]+)"
  AT_LEAST 1.74)
hpcsample_dependency(protozero PACKAGE Protozero HEADER protozero/pbf_writer.hpp
  DEBIAN libprotozero-dev SPACK protozero
  VERSION_IN protozero/version.hpp VERSION_PATTERN "PROTOZERO_VERSION_STRING \"([0-9.]+)")
if(HPCSAMPLE_WITH_LIBPFM)
  hpcsample_dependency(pfm PACKAGE Libpfm HEADER perfmon/pfmlib.h LIBRARIES pfm OPTIONAL
    DEBIAN libpfm4-dev SPACK libpfm4
    VERSION_IN perfmon/pfmlib.h VERSION_PATTERN "define LIBPFM_VERSION[ \t]+.([0-9]+)")
endif()

if(BUILD_TESTING)
  find_package(GTest QUIET)
  if(NOT TARGET GTest::gmock)
    hpcsample_lacks("GoogleTest with GoogleMock, which only the tests need, was not found"
                    googletest libgtest-dev libgmock-dev)
  endif()
endif()

hpcsample_require_dependencies()
target_compile_definitions(dep::asio INTERFACE BOOST_ASIO_NO_DEPRECATED)
# From fmt 12.2 on, <fmt/core.h> declares fmt::format only when asked to.
target_compile_definitions(dep::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
list(JOIN HPCSAMPLE_DEPENDENCIES ", " HPCSAMPLE_BUILT_WITH)
