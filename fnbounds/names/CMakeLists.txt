hpcsample_library(symbols USES base fnbounds
                  PRIVATE dep::elfutils dep::iberty dep::lzma dep::zlib Threads::Threads
                          ${CMAKE_DL_LIBS})
