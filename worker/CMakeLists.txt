folder_library(worker USES inference ps)
