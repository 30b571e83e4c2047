# What `cmake --install`, `cpack` and `pip` take.

# Installs the program in `home`, with the modules that it looks for beside itself. Arrow is always
# in home/libraries, and a tarball or a wheel has the other libraries there too.
function(install_program home licences component cuda_component)
  install(TARGETS clickmill clickmill_parquet DESTINATION ${home} COMPONENT ${component} ${ARGN})
  install(FILES ${arrow_libraries} DESTINATION ${home}/libraries COMPONENT ${component} ${ARGN})
  install(DIRECTORY ${pyarrow_licences}/ DESTINATION ${licences}/arrow COMPONENT ${component} ${ARGN})
  if(TARGET clickmill_cuda)
    install(TARGETS clickmill_cuda DESTINATION ${home} COMPONENT ${cuda_component} ${ARGN})
  endif()
endfunction()

function(bundle_libraries home licences component)
  install(CODE "set(program $<TARGET_FILE:clickmill>)
                set(home ${home})
                set(licences ${licences})" COMPONENT ${component} EXCLUDE_FROM_ALL)
  install(SCRIPT cmake/bundle_libraries.cmake COMPONENT ${component} EXCLUDE_FROM_ALL)
endfunction()

# The old kind of search path also serves the libraries' own needs.
function(find_libraries_in folder target)
  set_property(TARGET ${target} PROPERTY INSTALL_RPATH $ORIGIN/${folder} ${CMAKE_BUILD_RPATH})
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endfunction()

find_libraries_in(libraries clickmill)
find_libraries_in(libraries clickmill_parquet)
find_libraries_in(clickmill/libraries capi)
if(TARGET clickmill_cuda)
  set_target_properties(clickmill_cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

install_program(lib/clickmill share/doc/clickmill/licences program cuda)
bundle_libraries(lib/clickmill share/doc/clickmill/licences libraries)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/link)
file(CREATE_LINK ../lib/clickmill/clickmill ${PROJECT_BINARY_DIR}/link/clickmill SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/link/clickmill DESTINATION bin COMPONENT program)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION share/doc/clickmill COMPONENT program)
install(DIRECTORY docs examples DESTINATION share/doc/clickmill COMPONENT program)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(clickmill-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS capi EXPORT clickmill-config DESTINATION lib COMPONENT program)
install(FILES capi/clickmill.h DESTINATION include COMPONENT program)
install(EXPORT clickmill-config NAMESPACE clickmill:: DESTINATION lib/cmake/clickmill COMPONENT program)
install(FILES ${PROJECT_BINARY_DIR}/clickmill-config-version.cmake DESTINATION lib/cmake/clickmill
        COMPONENT program)

if(TARGET _native)
  find_libraries_in(libraries _native)
  install(TARGETS _native DESTINATION clickmill COMPONENT python EXCLUDE_FROM_ALL)
  install(DIRECTORY ${nanobind_licences}/ DESTINATION clickmill/licences/nanobind COMPONENT python
          EXCLUDE_FROM_ALL)
  install_program(clickmill clickmill/licences python python EXCLUDE_FROM_ALL)
  bundle_libraries(clickmill clickmill/licences python)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/package_contents.cmake)
set(CPACK_PACKAGE_FILE_NAME clickmill-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "parameter-server trainer for click and conversion models")
set(CPACK_PACKAGE_DESCRIPTION
    "Trains on one host or under mpirun, and reports on, serves and exports the models.")
set(CPACK_PACKAGE_CONTACT "The clickmill project" CACHE STRING "The packages' maintainer")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME clickmill)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${pyarrow_folder})
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS openmpi-bin)
# cuBLAS comes under many packages' names, or from none, so it cannot be declared.
set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "clickmill (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_CUDA_DESCRIPTION
    "The module for --device cuda. It needs cuBLAS of the CUDA that it was built with.")
include(CPack)
