folder_library(serve USES worker httplib simdjson::simdjson nlohmann_json::nlohmann_json)
