folder_library(compute FOLDERS ops passes cpu cuda
               USES base dnnl OpenMP::OpenMP_CXX PkgConfig::hwy)
add_subdirectory(cuda)
# GCC 13 warns falsely about a push_back in cuda/fuser.cpp.
target_compile_options(compute PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)

# Only tests use the reference, so it stays out of the program.
add_library(reference STATIC EXCLUDE_FROM_ALL reference/reference.cpp)
target_link_libraries(reference PUBLIC compute Eigen3::Eigen)

function(kernels_for instructions table)
  add_library(kernels_${instructions} OBJECT cpu/kernels/table.cpp)
  target_link_libraries(kernels_${instructions} PRIVATE project_options PkgConfig::hwy)
  # Optimised in every build, so that no inline function is left for the linker to share.
  target_compile_options(kernels_${instructions} PRIVATE -O3 -ffp-contract=fast ${ARGN})
  target_compile_definitions(kernels_${instructions} PRIVATE HWY_COMPILE_ONLY_STATIC
    CLICKMILL_KERNELS=${table} CLICKMILL_INSTRUCTIONS="${instructions}")
  target_sources(compute PRIVATE $<TARGET_OBJECTS:kernels_${instructions}>)
  set_property(GLOBAL APPEND PROPERTY KERNEL_OBJECTS $<TARGET_OBJECTS:kernels_${instructions}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  kernels_for(baseline kBaselineKernels -mssse3)
  kernels_for(avx2 kAvx2Kernels -march=x86-64-v3 -maes -mpclmul)
  kernels_for(avx512 kAvx512Kernels -march=x86-64-v4 -mavx512vnni -maes -mpclmul -mprefer-vector-width=512)
else()
  # Highway's NEON functions ask for the extension, though no kernel uses its instructions.
  kernels_for(baseline kBaselineKernels -march=armv8-a+crypto)
endif()
