# A build whose compiler is in a conda environment takes its libraries from there too, and its
# programs find them whether or not the environment is active.

# The environment that holds `path`, or nothing.
function(conda_env_of path result)
  set(${result} "" PARENT_SCOPE)
  while(path MATCHES "^(/.+)/")
    set(path ${CMAKE_MATCH_1})
    if(IS_DIRECTORY ${path}/conda-meta)
      file(REAL_PATH ${path} path)
      set(${result} ${path} PARENT_SCOPE)
      break()
    endif()
  endwhile()
endfunction()

conda_env_of(${CMAKE_CXX_COMPILER} CONDA_ENV)
if(CONDA_ENV)
  list(PREPEND CMAKE_PREFIX_PATH ${CONDA_ENV})
  list(APPEND CMAKE_BUILD_RPATH ${CONDA_ENV}/lib)
  # The libraries may need a newer libstdc++ than the one beside the compiler, which comes first.
  add_link_options(-L${CONDA_ENV}/lib)
endif()
