hpcsample_library(web USES analysis PRIVATE hpcsample_export hpcsample_findings hpcsample_terminal dep::fmt)
set_target_properties(hpcsample_web PROPERTIES UNITY_BUILD ON)

# The page's files become one template. Its modules are joined without their imports, so their
# top-level names have to differ, and only the last one may do anything as it loads.
file(GLOB modules CONFIGURE_DEPENDS page/*.js)
list(FILTER modules EXCLUDE REGEX "/main\\.js$")
list(APPEND modules "${CMAKE_CURRENT_SOURCE_DIR}/page/main.js")
set(script "")
foreach(module IN LISTS modules)
  file(READ "${module}" text)
  string(REGEX REPLACE "(^|\n)import [^\n]*" "" text "${text}")
  string(APPEND script "${text}")
endforeach()
file(READ page/style.css style)
file(READ page/index.html page)
string(REPLACE "<link rel=\"stylesheet\" href=\"style.css\">" "<style>\n${style}</style>" page "${page}")
string(REPLACE " src=\"main.js\">" ">\n${script}" page "${page}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/index.html page/style.css ${modules})

file(CONFIGURE OUTPUT page_template.inc CONTENT "R\"template(@page@)template\"\n" @ONLY)
target_include_directories(hpcsample_web PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
