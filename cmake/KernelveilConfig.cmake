# find_package(Kernelveil) defines kernelveil_protect and kernelveil_embed. docs/integration.md describes them.
if(CMAKE_VERSION VERSION_LESS 3.18)
  message(FATAL_ERROR "kernelveil needs CMake 3.18 or later")
endif()

# This file lies in an archive's share/cmake/Kernelveil, or in a checkout's cmake.
find_program(KERNELVEIL_COMMAND kernelveil HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" "${CMAKE_CURRENT_LIST_DIR}/..")
if(NOT KERNELVEIL_COMMAND)
  set(Kernelveil_FOUND FALSE)
  set(Kernelveil_NOT_FOUND_MESSAGE "Put kernelveil on PATH, or set KERNELVEIL_COMMAND, as in java;-jar;kernelveil.jar")
  return()
endif()

# Reads the keywords that both functions take into `options` and `config`.
macro(_kernelveil_options caller)
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "${caller}: cannot use '${arg_UNPARSED_ARGUMENTS}${arg_KEYWORDS_MISSING_VALUES}'")
  endif()
  set(options ${arg_OPTIONS})
  foreach(glob IN LISTS arg_KEEP)
    list(APPEND options "--keep=${glob}")
  endforeach()
  if(DEFINED arg_MAP)
    get_filename_component(map "${arg_MAP}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    list(APPEND options "--map=${map}")
  endif()
  set(config "")
  if(DEFINED arg_CONFIG)
    get_filename_component(config "${arg_CONFIG}" ABSOLUTE)
    list(APPEND options "--config=${config}")
  endif()
endmacro()

function(kernelveil_protect target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MAP;CONFIG" "KEEP;OPTIONS")
  _kernelveil_options(kernelveil_protect)
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "^(EXECUTABLE|(SHARED|MODULE|STATIC)_LIBRARY)$")
    message(FATAL_ERROR "kernelveil_protect: ${target} is an ${type}, which has no file to protect")
  endif()
  get_target_property(earlier ${target} KERNELVEIL_ORIGINAL)
  if(earlier)
    message(FATAL_ERROR "kernelveil_protect: ${target} is already protected")
  endif()

  set(original "${CMAKE_CURRENT_BINARY_DIR}/kernelveil/${target}/$<CONFIG>/original/$<TARGET_FILE_NAME:${target}>")
  set_property(TARGET ${target} PROPERTY KERNELVEIL_ORIGINAL "${original}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${config})
  add_custom_command(
    TARGET ${target} POST_BUILD
    COMMAND "${CMAKE_COMMAND}" "-DKERNELVEIL=${KERNELVEIL_COMMAND}" "-DFILE=$<TARGET_FILE:${target}>"
            "-DORIGINAL=${original}" "-DOPTIONS=${options}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/KernelveilAfterLink.cmake"
    VERBATIM)
endfunction()

function(kernelveil_embed target input header)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "MAP;CONFIG" "KEEP;OPTIONS;DEPENDS")
  _kernelveil_options(kernelveil_embed)
  if(NOT input MATCHES "^\\$<")
    get_filename_component(input "${input}" ABSOLUTE)
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/kernelveil/${target}")
  add_custom_command(
    OUTPUT "${folder}/include/${header}"
    COMMAND ${KERNELVEIL_COMMAND} protect "${input}" -o "${folder}/unverified/${header}" --verify ${options}
    COMMAND "${CMAKE_COMMAND}" -E rename "${folder}/unverified/${header}" "${folder}/include/${header}"
    DEPENDS "${input}" ${config} ${arg_DEPENDS}
    VERBATIM)
  get_filename_component(parent "${folder}/include/${header}" DIRECTORY)
  file(MAKE_DIRECTORY "${parent}")
  target_sources(${target} PRIVATE "${folder}/include/${header}")
  target_include_directories(${target} PRIVATE "${folder}/include")
endfunction()
