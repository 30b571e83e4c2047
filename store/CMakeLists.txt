folder_library(store USES proto)
