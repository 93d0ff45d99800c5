hpcsample_test(install USES test_support NEEDS hpcsample hpcfnbounds hpcunpack man_pages example)
target_compile_definitions(test_install PRIVATE HPCSAMPLE_CMAKE="${CMAKE_COMMAND}"
  HPCSAMPLE_CPACK="${CMAKE_CPACK_COMMAND}")
