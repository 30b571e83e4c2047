folder_library(worker USES data metrics models ps)
