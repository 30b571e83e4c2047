folder_library(launch USES compute store MPI::MPI_C)
target_compile_definitions(launch PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
