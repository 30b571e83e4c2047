folder_library(metrics USES proto)
