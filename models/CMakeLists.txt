folder_library(models USES compute proto)
