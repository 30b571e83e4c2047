folder_library(base USES absl::strings FastFloat::fast_float fmt::fmt glog::glog
                         PkgConfig::xxhash Threads::Threads tomlplusplus::tomlplusplus)
