# Every dependency is the system's. Folders link them as dep::NAME.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

function(hpcsample_dependency name)
  add_library(dep_${name} INTERFACE)
  target_link_libraries(dep_${name} INTERFACE ${ARGN})
  add_library(dep::${name} ALIAS dep_${name})
endfunction()

foreach(pair elfutils=libdw unwind=libunwind-ptrace unwind_generic=libunwind-generic fmt=fmt
             zlib=zlib lzma=liblzma md=libmd)
  string(REPLACE "=" ";" pair "${pair}")
  list(GET pair 0 name)
  list(GET pair 1 module)
  pkg_check_modules(PC_${name} REQUIRED IMPORTED_TARGET GLOBAL ${module})
  hpcsample_dependency(${name} PkgConfig::PC_${name})
endforeach()
hpcsample_dependency(zydis Zydis)
hpcsample_dependency(iberty iberty)
hpcsample_dependency(pfm pfm)
hpcsample_dependency(asio Threads::Threads)
hpcsample_dependency(json)
hpcsample_dependency(cli11)
hpcsample_dependency(protozero)
