add_subdirectory(parquet)
folder_library(data USES parquet_reader proto absl::flat_hash_map PkgConfig::isal PkgConfig::zstd)
