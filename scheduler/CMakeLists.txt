folder_library(scheduler FOLDERS membership dispatch train score USES data metrics models net store)
