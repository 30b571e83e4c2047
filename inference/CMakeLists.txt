folder_library(inference USES data metrics models store)
