target_link_libraries(hpcsample_fnbounds PRIVATE dep::zydis)
