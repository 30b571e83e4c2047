folder_library(scheduler USES data metrics ps)
