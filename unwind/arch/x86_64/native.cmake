target_link_libraries(hpcsample_unwind PRIVATE dep::zydis)
