folder_library(launch USES compute net store MPI::MPI_C)
target_compile_definitions(launch PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
