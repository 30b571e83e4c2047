folder_library(data USES proto PkgConfig::isal)
