# What `cmake --install` and `cpack` take.
#
# The program looks for the CUDA module beside itself, so both lie in lib/clickmill, and bin/ has a
# link.
set(home lib/clickmill)
install(TARGETS clickmill DESTINATION ${home} COMPONENT program)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/link)
file(CREATE_LINK ../${home}/clickmill ${PROJECT_BINARY_DIR}/link/clickmill SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/link/clickmill DESTINATION bin COMPONENT program)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION share/doc/clickmill COMPONENT program)
install(DIRECTORY docs examples DESTINATION share/doc/clickmill COMPONENT program)
if(TARGET clickmill_cuda)
  install(TARGETS clickmill_cuda DESTINATION ${home} COMPONENT cuda)
  set_target_properties(clickmill_cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

# The tarball has the libraries too. The old kind of search path also serves their own needs.
set_property(TARGET clickmill PROPERTY INSTALL_RPATH $ORIGIN/libraries ${CMAKE_BUILD_RPATH})
target_link_options(clickmill PRIVATE LINKER:--disable-new-dtags)
install(CODE "set(program $<TARGET_FILE:clickmill>)" COMPONENT libraries EXCLUDE_FROM_ALL)
install(SCRIPT cmake/bundle_libraries.cmake COMPONENT libraries EXCLUDE_FROM_ALL)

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
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS openmpi-bin)
# cuBLAS comes under many packages' names, or from none, so it cannot be declared.
set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "clickmill (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_CUDA_DESCRIPTION
    "The module for --device cuda. It needs cuBLAS of the CUDA that it was built with.")
include(CPack)
