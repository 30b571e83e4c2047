# What the build takes from PyPI: Arrow's C++ libraries, which Debian 12 lacks, and nanobind. Their
# versions are those of pyproject.toml.
set(Python_FIND_UNVERSIONED_NAMES FIRST)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter
             OPTIONAL_COMPONENTS Development.Module ${SKBUILD_SABI_COMPONENT})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml)

# Puts a package in the build's folder, and sets NAME_folder and NAME_licences. It copies one that
# Python already has, so that pip's own builds and those with no network need no download.
function(need_wheel name)
  file(READ ${PROJECT_SOURCE_DIR}/pyproject.toml project)
  string(REGEX MATCH "\"${name}==([0-9.]+)\"" pin "${project}")
  set(version ${CMAKE_MATCH_1})
  set(folder ${PROJECT_BINARY_DIR}/wheels/${name}-${version})
  set(notes ${name}-${version}.dist-info)
  if(NOT EXISTS ${folder})
    file(REMOVE_RECURSE ${folder}.part)
    execute_process(COMMAND ${Python_EXECUTABLE} -c
                    "import importlib.metadata as m; print(m.distribution('${name}').locate_file(''))"
                    OUTPUT_VARIABLE own OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    if(EXISTS "${own}/${notes}")
      file(COPY ${own}/${name} ${own}/${notes} DESTINATION ${folder}.part)
    else()
      execute_process(COMMAND ${Python_EXECUTABLE} -m pip install --quiet --no-deps --no-compile
                              --only-binary=:all: --disable-pip-version-check
                              --target ${folder}.part ${name}==${version}
                      COMMAND_ERROR_IS_FATAL ANY)
    endif()
    file(RENAME ${folder}.part ${folder})
  endif()
  set(${name}_folder ${folder}/${name} PARENT_SCOPE)
  set(${name}_licences ${folder}/${notes}/licenses PARENT_SCOPE)
endfunction()

need_wheel(pyarrow)
file(GLOB arrow_libraries ${pyarrow_folder}/libparquet.so.* ${pyarrow_folder}/libarrow.so.*)
add_library(arrow_headers INTERFACE)
target_include_directories(arrow_headers SYSTEM INTERFACE ${pyarrow_folder}/include)
add_library(parquet INTERFACE)
target_link_libraries(parquet INTERFACE arrow_headers ${arrow_libraries})
