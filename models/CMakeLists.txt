folder_library(models FOLDERS towers USES compute proto)
