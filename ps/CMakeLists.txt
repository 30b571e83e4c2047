folder_library(ps USES net store)
