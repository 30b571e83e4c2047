folder_library(scheduler USES data metrics net store)
