cmake_minimum_required(VERSION 3.13)
project(consumer C)

set(WANTED 0.1 CACHE STRING "The least version of pglzx to accept")
find_package(pglzx ${WANTED} REQUIRED)

foreach(library pglzx static compat)
  add_executable(with_${library} value.c)
  target_link_libraries(with_${library} PRIVATE pglzx::${library})
  get_target_property(headers pglzx::${library} INTERFACE_INCLUDE_DIRECTORIES)
  if(NOT EXISTS "${headers}/pglzx.h")
    message(FATAL_ERROR "pglzx::${library} has no header in ${headers}")
  endif()
endforeach()
