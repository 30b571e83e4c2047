folder_library(serve USES inference httplib)
