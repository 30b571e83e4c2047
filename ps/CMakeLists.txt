folder_library(ps USES store Eigen3::Eigen)
