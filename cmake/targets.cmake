add_library(project_options INTERFACE)
target_include_directories(project_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(project_options INTERFACE CLICKMILL_VERSION="${PROJECT_VERSION}")
# Loading a library costs each command time, even if only its headers are used.
target_link_options(project_options INTERFACE LINKER:--as-needed)
target_compile_options(project_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-math-errno
  # The code goes into shared libraries too, and must still be inlined as in a program.
  -fno-semantic-interposition
  # GCC 12 warns falsely about std::string (its bug 105329), and about unity builds.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-subobject-linkage>
  $<$<BOOL:${CLICKMILL_WERROR}>:-Werror>)

if(CLICKMILL_SANITIZER)
  # Not the kernels, which share nothing between threads and would take minutes to compile.
  set(is_kernels $<STREQUAL:$<TARGET_PROPERTY:TYPE>,OBJECT_LIBRARY>)
  target_compile_options(project_options INTERFACE
    "$<$<NOT:${is_kernels}>:-fsanitize=${CLICKMILL_SANITIZER};-O1;-g1>")
  target_link_options(project_options INTERFACE -fsanitize=${CLICKMILL_SANITIZER})
endif()

# One library from the .cpp files of this folder and of the subfolders named after FOLDERS.
function(folder_library name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;USES" ${ARGN})
  list(TRANSFORM ARG_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${ARG_FOLDERS})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC project_options ${ARG_USES})
endfunction()

# Keeps a shared library's other symbols from meeting those of the process that loads it.
function(export_only target pattern)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.exports)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${pattern}; local: *; };\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
endfunction()

# Makes FOLDER/FILE.h, which holds the text of a file of this folder as the constant `name`.
function(embed_text file name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${folder}/${file}.h @ONLY CONTENT
       "#pragma once\ninline constexpr const char* ${name} = R\"embedded(@text@)embedded\";\n")
endfunction()
