# The build step of kernelveil_protect: replaces FILE with its protected form, and keeps the linker's file as ORIGINAL.
cmake_minimum_required(VERSION 3.18)

get_filename_component(name "${ORIGINAL}" NAME)
get_filename_component(originals "${ORIGINAL}" DIRECTORY)
get_filename_component(private "${originals}" DIRECTORY)
set(unverified "${private}/unverified/${name}")
set(record "${private}/protected.txt")

# For a library with a version, Ninja also runs this step without a link before it.
set(last "")
if(EXISTS "${record}")
  file(READ "${record}" last)
endif()
file(SHA256 "${FILE}" hash)
if(last STREQUAL "${hash} ${OPTIONS}")
  return()
elseif(NOT last MATCHES "^${hash} ")
  file(MAKE_DIRECTORY "${originals}")
  configure_file("${FILE}" "${ORIGINAL}" COPYONLY)
endif()

# The file is absent until it is verified, so a failure leaves nothing to ship, and the next build links again.
file(REMOVE "${FILE}" "${record}")
execute_process(COMMAND ${KERNELVEIL} protect "${ORIGINAL}" -o "${unverified}" --verify ${OPTIONS} RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "${name} could not be protected (${status}), and is removed")
endif()
configure_file("${unverified}" "${FILE}" COPYONLY)
file(REMOVE "${unverified}")
file(SHA256 "${FILE}" hash)
file(WRITE "${record}" "${hash} ${OPTIONS}")
