add_subdirectory(parquet)
folder_library(data FOLDERS io text dataset schema encode batch sequence
                    USES parquet_reader proto absl::flat_hash_map PkgConfig::isal PkgConfig::zstd)
