folder_library(serve USES worker httplib simdjson::simdjson)
