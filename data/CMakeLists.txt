add_subdirectory(cells)
add_subdirectory(parquet)
folder_library(data FOLDERS io text frames dataset split kinds labels schema encode batch sequence
                    USES cells proto arrow_headers absl::flat_hash_map PkgConfig::isal
                         PkgConfig::zstd simdjson::simdjson)
target_sources(data PRIVATE parquet/load_module.cpp)
