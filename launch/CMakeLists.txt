folder_library(launch USES report scheduler worker MPI::MPI_C)
target_compile_definitions(launch PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
