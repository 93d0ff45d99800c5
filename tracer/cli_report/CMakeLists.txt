hpcsample_library(cli_report USES arguments events mpi pack
                  PRIVATE hpcsample_analysis hpcsample_export hpcsample_loops
                          hpcsample_terminal hpcsample_web dep::fmt)
set_target_properties(hpcsample_cli_report PROPERTIES UNITY_BUILD ON)
