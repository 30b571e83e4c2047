# Installs the libraries that `program` needs in `home`, with their licences where dpkg knows them.
# The C and C++ runtimes stay the host's, since a GPU's driver is loaded beside the program.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so")

foreach(library ${libraries})
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} real) # A wheel cannot hold links.
  file(INSTALL ${real} DESTINATION ${CMAKE_INSTALL_PREFIX}/${home}/libraries RENAME ${name})
  # A library's own search path would hide the program's.
  file(RPATH_REMOVE FILE $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${home}/libraries/${name})
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" owner "${owner}")
  if(EXISTS /usr/share/doc/${owner}/copyright)
    file(REAL_PATH /usr/share/doc/${owner}/copyright licence)
    file(INSTALL ${licence} DESTINATION ${CMAKE_INSTALL_PREFIX}/${licences}/${owner})
  endif()
endforeach()
