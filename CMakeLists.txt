cmake_minimum_required(VERSION 3.20)
project(hpcsample VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Call-path profiler for Linux and HPC that works from outside the program")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/.cmake")
option(BUILD_TESTING "Build the tests and benchmarks" OFF)
option(HPCSAMPLE_WERROR "Treat compiler warnings as errors" OFF)
option(HPCSAMPLE_WITH_LIBPFM "Know libpfm4's event names, if it is found" ON)
option(HPCSAMPLE_WITH_MPI "Build the programs that merge over MPI, for each MPI that is found" ON)
set(HPCSAMPLE_SANITIZE "" CACHE STRING "Sanitizers for our own code: address,undefined or thread")

include(GNUInstallDirs)
include(Targets)
include(Architecture)
include(Dependencies)

hpcsample_add_subfolders(fnbounds unwind output tracer)
include(Install)

add_executable(example EXCLUDE_FROM_ALL docs/example.c)
target_compile_options(example PRIVATE -O1 -g)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
endif()
