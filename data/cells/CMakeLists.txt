folder_library(cells USES base absl::time Eigen3::Eigen)
