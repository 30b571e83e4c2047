folder_library(base FOLDERS os settings text
                    USES absl::strings FastFloat::fast_float fmt::fmt glog::glog
                         nlohmann_json::nlohmann_json PkgConfig::xxhash Threads::Threads
                         tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})
