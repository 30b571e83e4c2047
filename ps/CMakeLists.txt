folder_library(ps USES store )
