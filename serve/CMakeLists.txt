folder_library(serve USES inference httplib simdjson::simdjson)
