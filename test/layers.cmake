# Holds the direction of includes: tracer -> {unwind, output} -> fnbounds, and inside each of them.

cmake_minimum_required(VERSION 3.16)

# Lowest first. A folder may include itself and what is on an earlier level. Folders that share a
# level are joined by "|", and may not include each other. "." stands for the files beside them.
set(levels_of_project fnbounds "unwind|output" tracer test)
set(levels_of_fnbounds base arch . "names|loops" helper)
set(levels_of_output format pack names loops "record|analysis" findings "export|terminal" web)
set(levels_of_tracer
    options arguments proc events arch ptrace perf policy resources jit capture python samples repair
    screening counters engine supervisor mpi stacks doctor unpack cli_report "cli|report_mpi")

# The policy is replayed in tests, so it has no way to ask the kernel anything.
set(impure_headers
    "<(sys|linux|asm)/" "<(unistd|fcntl|dirent|poll|pthread|sched|signal|time|stdio)\\.h>"
    "<(csignal|ctime|cstdio|filesystem|fstream|iostream|thread)>" "<boost/asio"
    "\"tracer/(arch|ptrace|perf)/" "\"tracer/proc/(budget|cpus|procfs|thread_probe)"
    "\"fnbounds/base/file\\.hpp\"")
list(JOIN impure_headers "|" impure_headers)

# The folder directly under the top of `path`, and the rest of the path.
function(split_path path folder_variable rest_variable)
  if(path MATCHES "^([^/]+)/(.*)$")
    set(${folder_variable} "${CMAKE_MATCH_1}" PARENT_SCOPE)
    set(${rest_variable} "${CMAKE_MATCH_2}" PARENT_SCOPE)
  else()
    set(${folder_variable} . PARENT_SCOPE)
    set(${rest_variable} "${path}" PARENT_SCOPE)
  endif()
endfunction()

# -1 for a folder that `parent` does not list.
function(find_level parent folder result)
  set(number 0)
  foreach(level IN LISTS levels_of_${parent})
    string(REPLACE "|" ";" folders "${level}")
    if(folder IN_LIST folders)
      set(${result} ${number} PARENT_SCOPE)
      return()
    endif()
    math(EXPR number "${number} + 1")
  endforeach()
  set(${result} -1 PARENT_SCOPE)
endfunction()

function(check_direction file header parent from to)
  find_level(${parent} "${from}" from_level)
  find_level(${parent} "${to}" to_level)
  if(NOT from STREQUAL to AND NOT to_level LESS from_level)
    message(SEND_ERROR "${file} includes ${header}, but ${to} is not below ${from}")
  endif()
endfunction()

function(check_file file)
  split_path("${file}" layer inside)
  split_path("${inside}" folder ignored)
  find_level(${layer} "${folder}" level)
  if(DEFINED levels_of_${layer} AND level EQUAL -1)
    message(SEND_ERROR "${file}: give ${layer}/${folder} its level in test/layers.cmake")
    return()
  endif()
  if(file MATCHES "^tracer/policy/")
    file(STRINGS "${SOURCE_DIR}/${file}" readings REGEX "::now\\(|to_wall_time")
    if(readings)
      message(SEND_ERROR "${file} reads a clock, but the policy is told the time: ${readings}")
    endif()
  endif()
  file(STRINGS "${SOURCE_DIR}/${file}" lines REGEX "^ *# *include *[\"<]")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^[^\"<]*[\"<]([^\">]*).*" "\\1" header "${line}")
    split_path("${header}" header_layer header_inside)
    split_path("${header_inside}" header_folder ignored)
    if(header MATCHES "(^|/)\\.\\./")
      message(SEND_ERROR "${file} includes ${header}: a relative path gets around the layers")
    elseif(file MATCHES "^tracer/policy/" AND line MATCHES "${impure_headers}")
      message(SEND_ERROR "${file} includes ${header}, but the policy makes no system call")
    elseif(NOT header_layer STREQUAL layer)
      check_direction("${file}" "${header}" project "${layer}" "${header_layer}")
    elseif(DEFINED levels_of_${layer})
      check_direction("${file}" "${header}" ${layer} "${folder}" "${header_folder}")
    endif()
  endforeach()
endfunction()

foreach(layer fnbounds unwind output tracer)
  file(GLOB_RECURSE files RELATIVE "${SOURCE_DIR}" "${SOURCE_DIR}/${layer}/*.cpp"
       "${SOURCE_DIR}/${layer}/*.hpp")
  if(NOT files)
    message(FATAL_ERROR "No sources under ${SOURCE_DIR}/${layer}")
  endif()
  foreach(file IN LISTS files)
    check_file("${file}")
  endforeach()
endforeach()
