add_library(capi SHARED clickmill.cpp)
target_link_libraries(capi PRIVATE inference)
target_include_directories(capi INTERFACE $<INSTALL_INTERFACE:include>)
set_target_properties(capi PROPERTIES OUTPUT_NAME clickmill EXPORT_NAME clickmill SOVERSION 0
                                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
export_only(capi clickmill_*)
