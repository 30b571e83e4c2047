folder_library(data USES proto absl::flat_hash_map PkgConfig::isal)
