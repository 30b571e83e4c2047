add_subdirectory(cells)
add_subdirectory(parquet)
folder_library(data FOLDERS io text dataset split kinds labels schema encode batch sequence
                    USES cells parquet_reader proto absl::flat_hash_map PkgConfig::isal PkgConfig::zstd
                         simdjson::simdjson)
