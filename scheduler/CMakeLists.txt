folder_library(scheduler FOLDERS membership dispatch train score USES inference net)
